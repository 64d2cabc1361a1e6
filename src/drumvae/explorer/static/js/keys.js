// The computer's keyboard.

import { current, replay } from "./current.js";
import { strike, target, undo } from "./kit.js";
import { toggleLoop } from "./loop.js";
import { fillWithCurrent, padOfKey } from "./pads.js";

const COMMANDS = {
  Space: toggleLoop,
  KeyP: () => fillWithCurrent(target()),
  KeyO: () => current.sound && replay(),
};

addEventListener("keydown", (event) => {
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (modified && event.key === "z") return undo();
  // Keys go by their place, so the pads are two rows on any layout.
  const pad = padOfKey(event.code);
  if (modified || !(pad || event.code in COMMANDS)) return;
  event.preventDefault();
  if (event.repeat) return;
  if (!pad) COMMANDS[event.code]();
  else if (event.shiftKey) fillWithCurrent(pad);
  else strike(pad);
});

// Otherwise Space would also press the button that was clicked last.
addEventListener("keyup", (event) => event.code === "Space" && event.preventDefault());
