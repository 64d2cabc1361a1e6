// Which part of the map is on screen. The map's y runs upwards, the screen's downwards.

import { clamp } from "./dom.js";

const MARGIN_PX = 34;
const MAX_ZOOM = 16;
const MAX_STRETCH = 1.4; // one way more than the other, to fill a wide or a tall window

export class Viewport {
  zoom = 1;
  centre = [0, 0];
  scale = [1, 1]; // pixels to a unit of the map, across and up

  /** `reach` is how far the map goes from its middle, across and up. */
  constructor(reach) {
    this.reach = reach;
  }

  resize(width, height) {
    this.middle = [width / 2, height / 2];
    const full = this.middle.map((half, n) => (half - MARGIN_PX) / this.reach[n]);
    this.fit = full.map((scale) => Math.min(scale, MAX_STRETCH * Math.min(...full)));
    this.move(1);
  }

  toScreen([x, y]) {
    const { middle, centre, scale } = this;
    return [middle[0] + (x - centre[0]) * scale[0], middle[1] - (y - centre[1]) * scale[1]];
  }

  toMap([x, y]) {
    const { middle, centre, scale } = this;
    return [centre[0] + (x - middle[0]) / scale[0], centre[1] - (y - middle[1]) / scale[1]];
  }

  /** Zoom by `factor`, and bring what was at the screen point `from` to `to`. */
  move(factor, from = this.middle, to = from) {
    const held = this.toMap(from);
    this.zoom = clamp(this.zoom * factor, 1, MAX_ZOOM);
    this.scale = this.fit.map((scale) => scale * this.zoom);
    const now = this.toMap(to);
    this.centre = this.centre.map((value, n) => {
      const most = this.reach[n] * Math.min(this.zoom - 1, 1);
      return clamp(value + held[n] - now[n], -most, most);
    });
  }
}
