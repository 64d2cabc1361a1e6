// Which part of the map is on screen. The map's y runs upwards, the screen's downwards.

import { clamp } from "./dom.js";

const MARGIN_PX = 34;
const MOST_ZOOM = 16;

export class Viewport {
  zoom = 1;
  centre = [0, 0];

  /** `reach` is how far the map goes from its middle, across and up. */
  constructor(reach) {
    this.reach = reach;
  }

  resize(width, height) {
    this.middle = [width / 2, height / 2];
    this.fit = Math.min(...this.middle.map((half, n) => (half - MARGIN_PX) / this.reach[n]));
  }

  get scale() {
    return this.fit * this.zoom;
  }

  toScreen([x, y]) {
    const { middle, centre, scale } = this;
    return [middle[0] + (x - centre[0]) * scale, middle[1] - (y - centre[1]) * scale];
  }

  toMap([x, y]) {
    const { middle, centre, scale } = this;
    return [centre[0] + (x - middle[0]) / scale, centre[1] - (y - middle[1]) / scale];
  }

  /** Zoom by `factor`, and bring what was at the screen point `from` to `to`. */
  move(factor, from = this.middle, to = from) {
    const held = this.toMap(from);
    this.zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    const now = this.toMap(to);
    this.centre = this.centre.map((value, n) => {
      const most = this.reach[n] * Math.min(this.zoom - 1, 1);
      return clamp(value + held[n] - now[n], -most, most);
    });
  }
}
