// The strip of every sound that a gesture ended on.

import { change } from "./api.js";
import { choose, current } from "./current.js";
import { $ } from "./dom.js";
import { highlight, tile } from "./tile.js";

const strip = $("history");
const tileOf = (card) => tile(card, () => choose(card));

export function showHistory(cards) {
  strip.replaceChildren(...cards.map(tileOf));
  if (current.sound) highlight(strip, current.sound.card);
}

current.addEventListener("change", () => highlight(strip, current.sound.card));

current.addEventListener("settle", async () => {
  const { card } = current.sound;
  const { count } = await change("POST", "history", { id: card.id });
  strip.querySelector(`[data-id="${card.id}"]`)?.remove();
  strip.prepend(tileOf(card));
  while (strip.children.length > count) strip.lastChild.remove();
  strip.scrollLeft = 0;
  highlight(strip, current.sound.card);
});

strip.onwheel = (event) => {
  event.preventDefault();
  strip.scrollLeft += event.deltaX + event.deltaY;
};
