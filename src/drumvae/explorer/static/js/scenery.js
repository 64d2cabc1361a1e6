// Drawing the map: islands with their dots and names, and the user's samples.

import { contours } from "./contours.js";
import { clamp, pen } from "./dom.js";
import { colourOf, wording } from "./looks.js";

const SHORE = [
  [0.015, 0.1],
  [0.25, 0.2],
  [1.6, 0.42],
]; // each line's height and strength
const CROWD = 500; // samples, behind which the islands' own dots have faded most
const SEA = "#0c0d11";

/** Work out once what each island needs to be drawn. */
export function survey(islands) {
  const discs = islands.map(({ points }) => {
    const centre = [0, 1].map((n) => points.reduce((sum, at) => sum + at[n], 0) / points.length);
    const radius = Math.max(...points.map(([x, y]) => Math.hypot(x - centre[0], y - centre[1])));
    return { centre, radius };
  });
  const spacings = discs.map(({ radius }, n) => radius / Math.sqrt(islands[n].points.length));
  const spacing = Math.max(...spacings) || 0.3;
  return islands.map((island, n) => ({
    ...island,
    ...discs[n],
    spacing,
    colour: colourOf({ island: n }),
    lines: contours(
      island.points,
      1.25 * spacing,
      SHORE.map(([height]) => height),
    ),
  }));
}

export function draw(canvas, view, islands, samples, layers) {
  const { context, width, height } = pen(canvas);
  const crowd = { new: 0, both: Math.min(samples.length / CROWD, 1), own: 1 }[layers];
  for (const island of islands) drawIsland(context, view, island, 0.95 - 0.65 * crowd);
  if (layers !== "new") drawSamples(context, view, samples, width, height);
  for (const island of islands) drawName(context, view, island);
}

function drawIsland(context, view, { points, centre, radius, spacing, colour, lines }, strength) {
  context.save();
  context.translate(...view.toScreen([0, 0]));
  context.scale(view.scale[0], -view.scale[1]);

  const reach = radius + 3 * spacing;
  const glow = context.createRadialGradient(...centre, 0.3 * reach, ...centre, reach);
  glow.addColorStop(0, colour);
  glow.addColorStop(1, "transparent");
  Object.assign(context, { fillStyle: glow, globalAlpha: 0.13 });
  context.fillRect(centre[0] - reach, centre[1] - reach, 2 * reach, 2 * reach);

  Object.assign(context, { strokeStyle: colour, lineWidth: 0.99 / Math.max(...view.scale) });
  lines.forEach((line, n) => {
    context.globalAlpha = SHORE[n][1];
    context.stroke(line);
  });
  context.restore();

  const size = clamp(0.3 * spacing * view.scale[1], 1.3, 3.5);
  Object.assign(context, { fillStyle: colour, globalAlpha: strength });
  for (const point of points) {
    context.beginPath();
    context.arc(...view.toScreen(point), size, 0, 2 * Math.PI);
    context.fill();
  }
  context.globalAlpha = 1;
}

// Squares on whole pixels, because ten thousand circles would not keep up with a zoom.
function drawSamples(context, view, samples, width, height) {
  const size = Math.round(clamp((150 * view.zoom) / Math.sqrt(samples.length), 2, 5));
  let island;
  context.fillStyle = "#f4f1ea";
  for (const sample of samples) {
    const [x, y] = view.toScreen(sample.at);
    if (x < 0 || y < 0 || x > width || y > height) continue;
    // A few stand out in white. A crowd would hide the classes' colours.
    if (size < 5 && island !== sample.island) {
      island = sample.island;
      context.fillStyle = colourOf(sample);
    }
    context.fillRect(Math.round(x - size / 2), Math.round(y - size / 2), size, size);
  }
}

function drawName(context, view, { label, points, centre, radius, colour }) {
  if (!label) return;
  const [x, top] = view.toScreen([centre[0], Math.max(...points.map(([, y]) => y))]);
  Object.assign(context, {
    font: `650 10.5px ${getComputedStyle(context.canvas).fontFamily}`,
    letterSpacing: "1.2px",
    textAlign: "center",
    lineJoin: "round",
    lineWidth: 7,
    strokeStyle: SEA,
    fillStyle: colour,
  });
  const text = wording(label).toUpperCase();
  const room = 2 * radius * view.scale[0] + 30;
  context.strokeText(text, x, top - 9, room);
  context.fillText(text, x, top - 9, room);
}
