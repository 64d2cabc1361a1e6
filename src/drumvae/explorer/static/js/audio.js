// Decoding and playing sounds.

import { request } from "./api.js";

const HEADROOM = 0.55; // for a kick, a snare and a cymbal on one step
const CHOKE_S = 0.005;
const MAX_BUFFERS = 128;

// At the models' usual rate, decoding needs no resampling.
export const context = new AudioContext({ latencyHint: "interactive", sampleRate: 44100 });
const master = new GainNode(context, { gain: HEADROOM });
master.connect(context.destination);

// Browsers keep a page silent until it is touched.
for (const type of ["pointerdown", "pointerup", "keydown"]) {
  addEventListener(type, () => context.state === "running" || context.resume(), true);
}

const buffers = new Map();
const ringing = new Map();

async function decode(response) {
  const card = JSON.parse(response.headers.get("x-card"));
  buffers.set(card.id, await context.decodeAudioData(await response.arrayBuffer()));
  if (buffers.size > MAX_BUFFERS) buffers.delete(buffers.keys().next().value);
  return { card, buffer: buffers.get(card.id) };
}

/** Ask the server for a sound, which comes with its card. */
export const fetchSound = async (...args) => decode(await request(...args));

export async function soundOf(card) {
  const buffer = buffers.get(card.id);
  return buffer ? { card, buffer } : fetchSound("GET", `sounds/${card.id}`);
}

/** Play a buffer. It cuts off the last one of its `group`, if it is given one. */
export function play(buffer, { when = 0, gain = 1, group } = {}) {
  const level = new GainNode(context, { gain });
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(level).connect(master);
  source.start(when);
  if (!group) return;
  ringing.get(group)?.gain.setTargetAtTime(0, Math.max(when, context.currentTime), CHOKE_S);
  ringing.set(group, level);
}
