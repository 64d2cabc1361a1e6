// The current sound: what the panel shows, the knobs edit and the pads take.

import { play, soundOf } from "./audio.js";
import { toast } from "./dom.js";

const RETRIGGER_MS = 90; // any faster, and a drag is a buzz rather than a roll

/**
 * `sound` has a card and a buffer. The knobs make it from `base` with `settings`, and `pad` names
 * the pad that it was taken from. Events: "change", "play", and "settle" when a gesture ends on it.
 */
export const current = Object.assign(new EventTarget(), { sound: null, touched: false });

let waiting = null;
let latest = null;
let draining = null;
let choices = 0;
let notBefore = 0;

const tell = (type) => current.dispatchEvent(new Event(type));

function become(sound, { base = sound.card, settings = {}, pad = null, silent = false } = {}) {
  Object.assign(current, { sound, base, settings, pad });
  if (!silent) replay();
  tell("change");
}

export function replay() {
  play(current.sound.buffer, { group: "audition" });
  tell("play");
}

/** Make a known card the current sound, in place of any that is on its way. */
export async function choose(card, options) {
  current.touched = true;
  const choice = ++choices;
  latest = waiting = null;
  const sound = await soundOf(card);
  if (choice === choices) become(sound, options);
}

/** Play the sound that `fetcher` brings. One request is out at a time; only the newest waits. */
export function audition(fetcher, options) {
  current.touched = true;
  latest = waiting = { fetcher, options };
  draining ??= drain().finally(() => (draining = null));
}

async function drain() {
  while (waiting) {
    const early = notBefore - performance.now();
    if (early > 0) await new Promise((resolve) => setTimeout(resolve, early));
    const [job, choice] = [waiting, choices];
    if (!job) return;
    waiting = null;
    notBefore = performance.now() + RETRIGGER_MS;
    try {
      const sound = await job.fetcher();
      if (choice !== choices) continue;
      become(sound, job.options);
      if (job.final) tell("settle");
    } catch (error) {
      toast(error.message);
      if (current.sound) tell("change");
    } finally {
      if (latest === job) latest = null;
    }
  }
}

/** End a gesture: the sound that it stops on, now or once it has come, is worth keeping. */
export async function settle() {
  if (latest) {
    latest.final = true;
    await draining;
  } else if (current.sound) {
    tell("settle");
  }
}
