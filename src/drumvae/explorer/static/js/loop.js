// The 16-step loop: its grid, and the clock that plays it.

import { change } from "./api.js";
import { context } from "./audio.js";
import { current } from "./current.js";
import { $, element } from "./dom.js";
import { kit, strike, target } from "./kit.js";
import { colourOf, wording } from "./looks.js";

const STEPS = 16;
const LEVELS = [
  { word: "off", velocity: 0, next: 2 },
  { word: "soft", velocity: 0.45, next: 0 },
  { word: "hard", velocity: 1, next: 1 },
];
const FIRST_BEAT = {
  kick: "2000001020200000",
  snare: "0000200000002001",
  hihat_closed: "2010201020102000",
  hihat_open: "0000000000000020",
};
// Timers are late by a few milliseconds, so hits are handed to the audio clock ahead of time.
const TICK_MS = 25;
const AHEAD_S = 0.1;

let loop = { steps: null };
let timer, step, stepTime, brush;

const save = () => change("PATCH", "session", { loop });
const laneOf = (name) =>
  Object.hasOwn(loop.steps, name) ? loop.steps[name] : Array(STEPS).fill(0);

export function showLoop(saved) {
  loop = { ...saved, steps: saved.steps ?? loop.steps };
  for (const name of ["tempo", "swing"]) {
    $(name).value = $(name).nextElementSibling.value = loop[name];
  }
}

/** A plain beat. In a kit without the usual drums, the first pads play it. */
function firstBeat() {
  const others = kit.pads.filter((pad) => pad.card && !(pad.name in FIRST_BEAT));
  const lanes = Object.entries(FIRST_BEAT).map(([usual, line]) => {
    const pad = kit.pads.find(({ name }) => name === usual) ?? others.shift();
    return [pad?.name, [...line].map(Number)];
  });
  return Object.fromEntries(lanes.filter(([name]) => name));
}

function buildLane(pad) {
  const cells = laneOf(pad.name).map((_, place) => {
    const cell = element("button", { className: "step" });
    const set = (level) => {
      loop.steps[pad.name] = laneOf(pad.name).with(place, level);
      cell.dataset.level = level;
      cell.ariaLabel = `${wording(pad.name)}, step ${place + 1}: ${LEVELS[level].word}`;
    };
    const cycle = () => {
      set((brush = LEVELS[cell.dataset.level].next));
      if (!timer && brush) strike(pad, { velocity: LEVELS[brush].velocity });
      save();
    };
    cell.onpointerdown = cycle;
    cell.onclick = (event) => event.detail === 0 && cycle();
    cell.onpointerenter = (event) => {
      if (brush === undefined || event.buttons !== 1 || event.pointerType === "touch") return;
      set(brush);
      save();
    };
    set(laneOf(pad.name)[place]);
    return cell;
  });
  const lane = element(
    "div",
    { className: "lane" },
    element("span", {}, wording(pad.name)),
    ...cells,
  );
  lane.style.setProperty("--colour", colourOf(pad.card));
  return lane;
}

function build() {
  if (!kit.pads.length) return;
  loop.steps ??= firstBeat();
  $("lanes").replaceChildren(...kit.pads.map(buildLane));
}

function schedule() {
  const stepLength = 15 / loop.tempo;
  stepTime = Math.max(stepTime, context.currentTime); // after a sleep, do not catch up
  for (; stepTime < context.currentTime + AHEAD_S; stepTime += stepLength) {
    const when = stepTime + (step % 2) * (loop.swing / 50 - 1) * stepLength;
    const tried = $("try").checked && target();
    for (const pad of kit.pads) {
      const { velocity } = LEVELS[laneOf(pad.name)[step]];
      if (velocity) strike(pad, { velocity, when, standIn: pad === tried ? current.sound : null });
    }
    setTimeout(light, 1000 * (when - context.currentTime), step);
    step = (step + 1) % STEPS;
  }
}

function light(place) {
  for (const cell of $("lanes").querySelectorAll(".now")) cell.classList.remove("now");
  if (timer) for (const lane of $("lanes").children) lane.children[place + 1].classList.add("now");
}

export function toggleLoop() {
  if (timer) {
    timer = clearInterval(timer);
    light();
  } else {
    [step, stepTime] = [0, context.currentTime + 0.02];
    timer = setInterval(schedule, TICK_MS);
    schedule();
  }
  $("play").ariaPressed = Boolean(timer);
  $("play").lastChild.textContent = timer ? "Stop" : "Play";
}

for (const name of ["tempo", "swing"]) {
  $(name).oninput = () => showLoop({ ...loop, [name]: $(name).valueAsNumber });
  $(name).onchange = save;
}
$("play").onclick = toggleLoop;
$("clear").onclick = () => {
  loop.steps = {};
  build();
  save();
};
addEventListener("pointerup", () => (brush = undefined));
kit.addEventListener("change", build);
