// Playing the map: the pointer, the keys, zooming, and the marker on the current sound.

import { fetchSound } from "./audio.js";
import { audition, current, settle } from "./current.js";
import { $, clamp } from "./dom.js";
import { colourOf } from "./looks.js";
import { draw, survey } from "./scenery.js";
import { Viewport } from "./viewport.js";

const SNAP_PX = { both: 6, new: 0, own: Infinity };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ARROW_PX = 8;
const TREMOR_PX = 3;

const canvas = $("scenery");
const pointers = new Map();
export const samples = [];
let view, islands, hash, frame, last;
let marked = null;

const layers = () => $("layers").querySelector(":checked").value;
const spotOf = (event) => [event.offsetX, event.offsetY];
const gap = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);

export function startMap(model) {
  hash = model.hash;
  islands = survey(model.islands);
  const all = islands.flatMap((island) => island.points);
  view = new Viewport([0, 1].map((n) => Math.max(0.3, ...all.map((at) => Math.abs(at[n])))));
  const resize = () => {
    view.resize(canvas.clientWidth, canvas.clientHeight);
    paint();
  };
  resize();
  new ResizeObserver(resize).observe(canvas);

  canvas.onpointerdown = press;
  canvas.onpointermove = slide;
  canvas.onpointerup = canvas.onpointercancel = release;
  canvas.onpointerleave = () => ($("tip").hidden = true);
  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.onkeydown = step;
  canvas.onkeyup = (event) => event.key in ARROWS && settle();
  canvas.onwheel = (event) => {
    event.preventDefault();
    move(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), spotOf(event));
  };
  $("zoom-in").onclick = () => move(1.6, marked ? view.toScreen(marked) : undefined, view.middle);
  $("zoom-out").onclick = () => move(1 / 1.6);
  $("zoom-fit").onclick = () => move(0);
  $("layers").onchange = redraw;
  current.addEventListener("change", follow);
  current.addEventListener("play", () => ($("hint").hidden = true));
}

export function redraw() {
  frame ??= requestAnimationFrame(paint);
}

function paint() {
  frame = null;
  draw(canvas, view, islands, samples, layers());
  mark(marked);
}

function move(...how) {
  view.move(...how);
  redraw();
}

function press(event) {
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, { spot: spotOf(event), pans: event.button > 0 || event.shiftKey });
  last = null;
  if (pointers.size > 1) pointers.forEach((pointer) => (pointer.pans = true));
  else if (!pointers.get(event.pointerId).pans) hear(spotOf(event));
}

function slide(event) {
  const [spot, pointer] = [spotOf(event), pointers.get(event.pointerId)];
  name(sampleNear(spot));
  if (!pointer) return;
  const other = [...pointers.values()].find((one) => one !== pointer)?.spot;
  if (other) {
    const between = (one) => one.map((value, n) => (value + other[n]) / 2);
    move(gap(spot, other) / (gap(pointer.spot, other) || 1), between(pointer.spot), between(spot));
  } else if (pointer.pans) {
    move(1, pointer.spot, spot);
  } else if (gap(spot, last.spot) >= TREMOR_PX) {
    hear(spot);
  }
  pointer.spot = spot;
}

function release(event) {
  if (pointers.get(event.pointerId)?.pans === false) settle();
  pointers.delete(event.pointerId);
}

function step(event) {
  if (!(event.key in ARROWS)) return;
  event.preventDefault();
  const from = marked ? view.toScreen(marked) : view.middle;
  hear(
    from.map((value, n) => value + ARROW_PX * ARROWS[event.key][n]),
    false,
  );
}

function hear(anywhere, snaps = true) {
  const spot = anywhere.map((value, n) => clamp(value, 0, 2 * view.middle[n]));
  const sample = snaps ? sampleNear(spot) : null;
  const repeated = sample && sample === last?.sample;
  last = { spot, sample };
  if (repeated) return;
  const at = sample?.at ?? view.toMap(spot).map((value) => +value.toFixed(4));
  if (sample) audition(() => fetchSound("GET", `samples/${samples.indexOf(sample)}`));
  else audition(() => fetchSound("POST", "point", { at }));
  mark(at);
}

function sampleNear(spot) {
  const [[x, y], [across, up]] = [view.toMap(spot), view.scale];
  let [nearest, least] = [null, SNAP_PX[layers()] ** 2];
  for (const sample of samples) {
    const square = ((sample.at[0] - x) * across) ** 2 + ((sample.at[1] - y) * up) ** 2;
    if (square < least) [nearest, least] = [sample, square];
  }
  return nearest;
}

function put(node, at) {
  node.hidden = !at;
  if (at)
    node.style.translate = view
      .toScreen(at)
      .map((value) => `${value}px`)
      .join(" ");
}

function name(sample) {
  put($("tip"), sample?.at);
  $("tip").textContent = sample?.name ?? "";
}

function mark(at) {
  put($("marker"), (marked = at));
}

function follow() {
  const { card } = current.sound;
  $("marker").style.setProperty("--colour", colourOf(card));
  $("marker").animate(
    { scale: [1, 3.5], opacity: [1, 0] },
    { duration: 450, pseudoElement: "::after" },
  );
  // A retrained model has another map, on which an old sound's point means nothing.
  if (!pointers.size) mark(card.hash === hash ? card.at : null);
}
