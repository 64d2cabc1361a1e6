// Height lines around an island's dots, by marching squares over their density.

const CELLS = 56;

/** One path for each of `levels`, in the map's units. A lone dot is a hill of height 1. */
export function contours(points, width, levels) {
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  const margin = 4.5 * width;
  const [left, bottom] = [Math.min(...xs) - margin, Math.min(...ys) - margin];
  const cell = (Math.max(Math.max(...xs) - left, Math.max(...ys) - bottom) + margin) / CELLS;
  const line = (start, at) =>
    Float32Array.from({ length: CELLS + 1 }, (_, n) =>
      Math.exp(-(((start + n * cell - at) / width) ** 2) / 2),
    );

  const heights = Array.from({ length: CELLS + 1 }, () => new Float32Array(CELLS + 1));
  for (const [x, y] of points) {
    const across = line(left, x);
    line(bottom, y).forEach((up, row) => {
      if (up < 1e-5) return;
      for (let column = 0; column <= CELLS; column++) heights[row][column] += up * across[column];
    });
  }

  return levels.map((level) => {
    const path = new Path2D();
    for (let row = 0; row < CELLS; row++) {
      for (let column = 0; column < CELLS; column++) {
        crossings(heights, row, column, level).forEach(([x, y], n) => {
          path[n % 2 ? "lineTo" : "moveTo"](left + x * cell, bottom + y * cell);
        });
      }
    }
    return path;
  });
}

/** Where a level crosses the sides of one cell, in pairs. */
function crossings(heights, row, column, level) {
  const corners = [
    [column, row],
    [column + 1, row],
    [column + 1, row + 1],
    [column, row + 1],
  ];
  const above = corners.map(([x, y]) => Math.log((heights[y][x] + 1e-9) / level));
  return corners.flatMap(([x, y], n) => {
    const next = (n + 1) % 4;
    if (above[n] > 0 === above[next] > 0) return [];
    const share = above[n] / (above[n] - above[next]);
    return [[x + share * (corners[next][0] - x), y + share * (corners[next][1] - y)]];
  });
}
