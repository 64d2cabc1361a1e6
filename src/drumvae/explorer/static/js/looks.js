// The colours and the wording of classes, pads and values.

const COLOURS = {
  kick: "#ff6f5e",
  snare: "#5cb8ff",
  clap: "#ff8fc7",
  hihat: "#f7d154",
  percussion: "#b79cff",
  tom_floor: "#2fbf9b",
  tom_mid: "#62d883",
  tom_high: "#b1e36b",
  crash: "#ffa24d",
  ride: "#72e2e8",
};
const WORDS = {
  hihat: "hi-hat",
  hihat_closed: "closed hat",
  hihat_open: "open hat",
  tom_floor: "floor tom",
  tom_mid: "mid tom",
  tom_high: "high tom",
};
const NOTES = ["C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B"];
export const NEUTRAL = "#8b90a0";

let palette = [];

/** Give the usual classes their colours, and other islands those that are left. */
export function colourIslands(islands) {
  const usual = new Map(Object.entries(COLOURS));
  const taken = islands.map((island) => usual.get(island.label));
  const spare = [...usual.values()].filter((colour) => !taken.includes(colour));
  palette = taken.map((own, n) => own ?? spare.shift() ?? `hsl(${(n * 137.5) % 360} 75% 72%)`);
}

export const colourOf = (thing) => palette[thing?.island] ?? NEUTRAL;

export const wording = (name) =>
  Object.hasOwn(WORDS, name) ? WORDS[name] : name.replaceAll("_", " ");

export const titleOf = (card) => (card.own ? card.name : wording(card.name));

export const time = (seconds) =>
  seconds < 0.9995 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`;

export const midiOf = (hz) => 69 + 12 * Math.log2(hz / 440);

export function noteName(midi) {
  const note = Math.round(midi);
  return `${NOTES[note % 12]}${Math.floor(note / 12) - 1}`;
}
