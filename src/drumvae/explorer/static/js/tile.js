// A sound's small picture, and dragging a sound to a pad or out of the page.

import { wavUrl } from "./api.js";
import { element, vector } from "./dom.js";
import { colourOf, time, titleOf } from "./looks.js";

export const CARD_TYPE = "application/x-drumvae-card";

export function outline(card) {
  const bars = card.outline.map((peak, n) => `M${4 * n + 2} ${100 - peak}V${100 + peak}`);
  const box = { viewBox: `0 -4 ${4 * bars.length} 208`, preserveAspectRatio: "none" };
  return vector("svg", { class: "outline", ...box }, vector("path", { d: bars.join("") }));
}

export function carry(event, card) {
  event.dataTransfer.effectAllowed = "copy";
  event.dataTransfer.setData(CARD_TYPE, JSON.stringify(card));
  event.dataTransfer.setData("DownloadURL", `audio/wav:${card.file_name}:${wavUrl(card)}`);
}

export function tile(card, onclick) {
  const title = `${titleOf(card)}, ${time(card.controls.decay_s)}`;
  const node = element(
    "button",
    { className: "tile", draggable: true, title, onclick, ondragstart: (e) => carry(e, card) },
    outline(card),
    element("span", { textContent: titleOf(card) }),
  );
  node.dataset.id = card.id;
  node.style.setProperty("--colour", colourOf(card));
  return node;
}

export function highlight(parent, card) {
  parent.querySelector(".chosen")?.classList.remove("chosen");
  parent.querySelector(`[data-id="${card.id}"]`)?.classList.add("chosen");
}
