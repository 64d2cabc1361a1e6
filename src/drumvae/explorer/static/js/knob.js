// A rotary control, for the pointer and the keyboard.

import { clamp, element, vector } from "./dom.js";

const TRAVEL_PX = 160;
const SWEEP_DEGREES = 270;
const KEYS = { ArrowUp: 1, ArrowRight: 1, ArrowDown: -1, ArrowLeft: -1 };

export class Knob {
  #held = null;
  #turned = false;

  /** `turn` gets each new value, or undefined for a reset; `done` is called after the last. */
  constructor({ label, step, format, turn, done }) {
    Object.assign(this, { step, format, turn, done });
    const track = { d: "M9.15 38.85A21 21 0 1 1 38.85 38.85", pathLength: 1 };
    this.arc = vector("path", { ...track, class: "arc" });
    this.needle = vector("path", { d: "M24 12v7", class: "needle" });
    this.readout = element("output");
    const cap = vector("circle", { cx: 24, cy: 24, r: 15 });
    const dial = vector(
      "svg",
      { viewBox: "0 0 48 44" },
      vector("path", track),
      this.arc,
      cap,
      this.needle,
    );
    this.node = element(
      "div",
      {
        className: "knob",
        tabIndex: 0,
        role: "slider",
        ariaLabel: label,
        title: "Double-click to reset",
      },
      element("span", { textContent: label }),
      dial,
      this.readout,
    );
    Object.assign(this.node, {
      onpointerdown: (event) => this.#grab(event),
      onpointermove: (event) => this.#drag(event),
      onlostpointercapture: () => this.#finish(),
      onkeydown: (event) => this.#nudge(event),
      onkeyup: (event) => event.key in KEYS && this.#finish(),
      ondblclick: () => {
        turn(undefined);
        done();
      },
    });
    this.show(null);
  }

  /** Show a `value` from `low` to `high`, or with null, that the sound has no such thing. */
  show(state) {
    if (this.#turned) return;
    this.node.inert = !state;
    this.node.classList.toggle("set", Boolean(state?.set));
    Object.assign(this, state ?? { value: null, low: 0, high: 1 });
    this.#draw();
  }

  #draw() {
    const { value, low, high } = this;
    const share = value === null ? 0 : clamp((value - low) / (high - low), 0, 1);
    this.arc.style.strokeDasharray = `${share} 2`;
    this.needle.setAttribute("transform", `rotate(${(share - 0.5) * SWEEP_DEGREES} 24 24)`);
    this.readout.value = value === null ? "–" : this.format(value);
    const aria = { ariaValueMin: low, ariaValueMax: high, ariaValueNow: value };
    Object.assign(this.node, aria, { ariaValueText: this.readout.value });
  }

  #set(wanted) {
    const value = clamp(Math.round(wanted / this.step) * this.step, this.low, this.high);
    if (value === this.value) return;
    this.value = value;
    this.#turned = true;
    this.#draw();
    this.turn(value);
  }

  #grab(event) {
    this.node.setPointerCapture(event.pointerId);
    this.#held = { origin: event.clientX - event.clientY, value: this.value };
  }

  #drag(event) {
    if (!this.#held) return;
    const moved = (event.clientX - event.clientY - this.#held.origin) / TRAVEL_PX;
    if (moved) this.#set(this.#held.value + moved * (this.high - this.low));
  }

  #nudge(event) {
    if (!(event.key in KEYS)) return;
    event.preventDefault();
    this.#set(this.value + KEYS[event.key] * this.step);
  }

  #finish() {
    if (this.#turned) this.done();
    this.#held = null;
    this.#turned = false;
  }
}
