// The pads on screen, and the keys that play them.

import { context } from "./audio.js";
import { choose, current } from "./current.js";
import { $ } from "./dom.js";
import { fill, kit, setPad, strike, target } from "./kit.js";
import { colourOf, wording } from "./looks.js";
import { carry, outline } from "./tile.js";

const ROWS = ["ASDFGHJK", "QWERTYUI"];

const columns = () => kit.pads.length / 2;
const keyOf = (place) => ROWS[Math.floor(place / columns())][place % columns()];
const nodeOf = (name) => [...$("pads").children].find((node) => node.dataset.name === name);

export const padOfKey = (code) => kit.pads.find((_, place) => code === `Key${keyOf(place)}`);

export function fillWithCurrent(pad) {
  if (current.sound && pad) fill(pad.name, current.sound.card);
}

function build(pad, place) {
  const { name, card, locked, note } = pad;
  const node = $("pad").content.firstElementChild.cloneNode(true);
  const [face, lock, add] = node.children;
  node.dataset.name = name;
  node.draggable = Boolean(card);
  node.classList.toggle("empty", !card);
  node.style.setProperty("--colour", colourOf(card));
  node.style.gridRow = place < columns() ? 2 : 1;
  node.ondragstart = (event) => carry(event, card);

  face.querySelector("kbd").textContent = keyOf(place);
  face.querySelector(".label").textContent = wording(name);
  if (card) face.append(outline(card));
  face.title = card ? `MIDI note ${note}` : "Put the current sound here";
  const hit = () => {
    if (!card) return fillWithCurrent(pad);
    strike(pad);
    choose(card, { pad: name, silent: true });
  };
  face.onpointerdown = (event) => event.button === 0 && hit();
  face.onclick = (event) => event.detail === 0 && hit();

  lock.ariaPressed = locked;
  lock.ariaLabel = `Lock ${wording(name)}`;
  lock.onclick = () => setPad(name, { locked: !locked });
  add.ariaLabel = `Put the current sound on ${wording(name)}`;
  add.onclick = () => fillWithCurrent(pad);
  return node;
}

function showTarget() {
  const pad = target();
  $("pads").querySelector(".target")?.classList.remove("target");
  if (!pad) return;
  nodeOf(pad.name).classList.add("target");
  const there = pad.card?.id === current.sound.card.id;
  $("put").disabled = there;
  $("put").textContent = `${there ? "On" : "Put on"} ${wording(pad.name)}`;
}

kit.addEventListener("change", () => {
  $("pads").style.setProperty("--columns", columns());
  $("pads").replaceChildren(...kit.pads.map(build));
  showTarget();
});

kit.addEventListener("hit", ({ detail: { pad, when } }) => {
  const delay = 1000 * Math.max(when - context.currentTime, 0);
  const flash = { duration: 260, delay, easing: "ease-out", pseudoElement: "::after" };
  nodeOf(pad.name)?.animate({ opacity: [0.55, 0] }, flash);
});

current.addEventListener("change", showTarget);
$("put").onclick = () => fillWithCurrent(target());
