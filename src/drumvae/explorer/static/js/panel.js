// The current sound's panel: its waveform, its controls, and more like it.

import { ask, wavUrl } from "./api.js";
import { fetchSound } from "./audio.js";
import { audition, choose, current, replay, settle } from "./current.js";
import { $, busy, clamp } from "./dom.js";
import { Knob } from "./knob.js";
import { colourOf, midiOf, noteName, time, titleOf, wording } from "./looks.js";
import { carry, highlight, tile } from "./tile.js";
import { drawWaveform } from "./waveform.js";

const same = (value) => value;
const percent = {
  step: 0.02,
  toKnob: same,
  fromKnob: same,
  format: (v) => `${Math.round(100 * v)}`,
};

// Pitch turns in semitones and decay in octaves, so that equal turns sound equal. Their ranges stay
// within what the controls take: A0 to A6, and 31 ms to 8 s.
const CONTROLS = {
  pitch: {
    label: "Pitch",
    step: 1,
    toKnob: midiOf,
    fromKnob: noteName,
    format: noteName,
    range: (own) => [-12, 12].map((way) => clamp(Math.round(own) + way, 21, 93)),
  },
  decay_s: {
    label: "Decay",
    step: 0.1,
    toKnob: Math.log2,
    fromKnob: (value) => +(2 ** value).toPrecision(3),
    format: (value) => time(2 ** value),
    range: (own) => [clamp(own - 2, -5, 2), clamp(own + 1, -4, 3)],
  },
  brightness: { label: "Bright", ...percent, range: () => [0, 1] },
  punch: { label: "Punch", ...percent, range: () => [0, 1] },
};

const canvas = $("wave").querySelector("canvas");
const knobs = Object.entries(CONTROLS).map(([name, control]) => {
  const done = () => settle().then(showKnobs);
  const knob = new Knob({ ...control, turn: (value) => edit(name, value), done });
  $("knobs").append(knob.node);
  return { name, control, knob };
});

function edit(name, value) {
  const { base, pad } = current;
  const settings = { ...current.settings, [name]: value };
  const given = Object.entries(settings).filter(([, own]) => own !== undefined);
  const controls = Object.fromEntries(
    given.map(([key, own]) => [key, CONTROLS[key].fromKnob(own)]),
  );
  audition(() => fetchSound("POST", "edit", { id: base.id, controls }), { base, settings, pad });
}

function facts({ controls, blend, duration_s }) {
  const shares = blend?.map(([label, share]) => `${Math.round(100 * share)}% ${wording(label)}`);
  const pitch = controls.pitch && `${Math.round(controls.pitch)} Hz`;
  return [shares?.join(" + "), time(duration_s), pitch].filter(Boolean).join("  ·  ");
}

function redraw() {
  if (current.sound) drawWaveform(canvas, current.sound.buffer, colourOf(current.sound.card));
}

function showKnobs() {
  const { sound, base, settings } = current;
  for (const { name, control, knob } of knobs) {
    const natural = base.controls[name];
    if (natural === null) {
      knob.show(null);
      continue;
    }
    const [low, high] = control.range(control.toKnob(natural));
    const value = settings[name] ?? control.toKnob(sound.card.controls[name] ?? natural);
    knob.show({ value, low, high, set: settings[name] !== undefined });
  }
}

current.addEventListener("change", () => {
  const { card } = current.sound;
  $("sound").inert = false;
  $("sound").style.setProperty("--colour", colourOf(card));
  $("name").textContent = $("name").title = titleOf(card);
  $("name").classList.toggle("own", card.own);
  $("facts").textContent = facts(card);
  $("download").href = wavUrl(card);
  highlight($("variations"), card);
  redraw();
  showKnobs();
});

current.addEventListener("play", () => {
  const sweep = { translate: ["0", `${canvas.clientWidth}px`], opacity: [0.9, 0.2] };
  $("playhead").animate(sweep, 1000 * current.sound.buffer.duration);
});

$("more").onclick = () =>
  busy($("more"), async () => {
    const wish = { id: current.sound.card.id, amount: $("amount").valueAsNumber };
    const pick = (card) => choose(card).then(settle);
    const cards = await ask("POST", "more", wish);
    $("variations").replaceChildren(...cards.map((card) => tile(card, () => pick(card))));
  });

$("wave").onclick = replay;
$("wave").ondragstart = (event) => carry(event, current.sound.card);
new ResizeObserver(redraw).observe(canvas);
