// Playing the pads from a MIDI controller.

import { $, toast } from "./dom.js";
import { kit, strike } from "./kit.js";

const NOTE_ON = 0x9;

function receive({ data: [status, note, velocity] }) {
  if (status >> 4 !== NOTE_ON || !velocity) return;
  // Controllers differ in the notes that they send, so one with no pad plays the nearest.
  const miss = (pad) => Math.abs(pad.note - note);
  const [pad] = kit.pads.filter(({ card }) => card).sort((one, other) => miss(one) - miss(other));
  if (pad) strike(pad, { velocity: velocity / 127 });
}

$("midi").onclick = async () => {
  if (!navigator.requestMIDIAccess)
    return toast("This browser has no MIDI. Chrome, Edge and Firefox do.");
  const access = await navigator.requestMIDIAccess().catch(() => {
    throw new Error("The browser did not allow MIDI. Allow it in this page's site settings.");
  });
  access.onstatechange = () => {
    const inputs = [...access.inputs.values()];
    for (const input of inputs) input.onmidimessage = receive;
    $("midi").ariaPressed = inputs.length > 0;
    $("midi").lastChild.textContent = inputs.map(({ name }) => name).join(", ") || "No MIDI device";
  };
  access.onstatechange();
};
