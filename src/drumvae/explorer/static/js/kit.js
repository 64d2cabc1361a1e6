// The kit: what is on each pad, changing it, and playing it.

import { change } from "./api.js";
import { play, soundOf } from "./audio.js";
import { current } from "./current.js";
import { $, busy, element } from "./dom.js";

/** Each pad has a name, a card, a buffer, a gain and a note. Events: "change", "hit". */
export const kit = Object.assign(new EventTarget(), { pads: [] });

const undoable = [];
let queue = Promise.resolve();

const snapshot = () =>
  Object.fromEntries(kit.pads.map(({ name, card, locked }) => [name, { id: card?.id, locked }]));

export async function showKit(pads) {
  const held = new Map(kit.pads.map((pad) => [pad.card?.id, pad.buffer]));
  const bufferOf = async (card) => card && (held.get(card.id) ?? (await soundOf(card)).buffer);
  kit.pads = await Promise.all(
    pads.map(async (pad) => ({ ...pad, buffer: await bufferOf(pad.card) })),
  );
  $("undo").disabled = !undoable.length;
  kit.dispatchEvent(new Event("change"));
}

/** Make one change to the pads, on top of every change before it. */
function alter(send, { remember = true } = {}) {
  const done = queue.then(async () => {
    const before = snapshot();
    const { pads } = await send(before);
    if (remember && kit.pads.length) undoable.push(before);
    await showKit(pads);
  });
  queue = done.catch(() => {});
  return done;
}

const save = (pads) => change("PATCH", "session", { pads });

export const setPad = (name, fields) =>
  alter((pads) => save({ ...pads, [name]: { ...pads[name], ...fields } }));

export const fill = (name, card) => setPad(name, { id: card.id, locked: true });

export function newKit() {
  current.pad = null;
  return busy($("new-kit"), () => alter(() => change("POST", "kit")));
}

export function undo() {
  const pads = undoable.pop();
  current.pad = null;
  if (pads) alter(() => save(pads), { remember: false });
}

/** The pad that the current sound belongs on: its own, or the nearest in length of its class. */
export function target() {
  if (!current.sound) return undefined;
  const { card } = current.sound;
  const miss = (pad) =>
    Math.abs(Math.log((pad.card?.controls.decay_s ?? 1) / card.controls.decay_s));
  const fits = ({ name, card: own }) =>
    card.label
      ? name === card.label || name.startsWith(`${card.label}_`)
      : own?.island === card.island;
  return (
    kit.pads.find((pad) => pad.name === current.pad) ??
    kit.pads.filter(fits).sort((one, other) => miss(one) - miss(other))[0] ??
    kit.pads.find((pad) => !pad.card) ??
    kit.pads.findLast((pad) => !pad.locked) ??
    kit.pads.at(-1)
  );
}

/** Play a pad, or with `standIn`, that sound at the pad's level. */
export function strike(pad, { velocity = 1, when = 0, standIn } = {}) {
  const buffer = standIn?.buffer ?? pad.buffer;
  if (!buffer) return;
  const gain = standIn ? pad.peak / standIn.card.peak : pad.peak / pad.card.peak;
  play(buffer, { when, gain: gain * velocity, group: pad.chokes ? "hats" : null });
  kit.dispatchEvent(new CustomEvent("hit", { detail: { pad, when } }));
}

// The knobs act on the pad itself while its sound is the current one.
current.addEventListener("settle", () => {
  const pad = kit.pads.find(({ name }) => name === current.pad);
  if (pad && pad.card?.id !== current.sound.card.id) fill(pad.name, current.sound.card);
});

$("new-kit").onclick = newKit;
$("undo").onclick = undo;
$("download-kit").onclick = async () => {
  await queue;
  element("a", { href: "api/kit.zip", download: "" }).click();
};
