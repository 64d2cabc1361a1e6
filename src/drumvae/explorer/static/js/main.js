// Starting the page.

import { ask, change } from "./api.js";
import { choose, current } from "./current.js";
import { $, toast } from "./dom.js";
import { acceptFiles } from "./drop.js";
import { followFolder } from "./folder.js";
import { showHistory } from "./history.js";
import { kit, newKit, showKit } from "./kit.js";
import { colourIslands } from "./looks.js";
import { showLoop } from "./loop.js";
import { startMap } from "./map.js";
import "./keys.js";
import "./midi.js";
import "./panel.js";

addEventListener("unhandledrejection", ({ reason }) => toast(reason.message));

async function restore() {
  const { history, pads, loop } = await change("GET", "session");
  showHistory(history);
  showLoop(loop);
  await (pads.length ? showKit(pads) : newKit());
  return history;
}

async function start() {
  const model = await ask("GET", "model");
  $("model").textContent = model.name;
  colourIslands(model.islands);
  startMap(model);
  acceptFiles(model.max_upload_mb);
  if (model.folder !== null) followFolder(model.folder);
  document.body.dataset.ready = "";

  const [newest] = await restore();
  const first = newest ?? kit.pads[0].card;
  if (first && !current.touched) choose(first, { silent: true });
  // Another tab may have changed the kit meanwhile.
  document.onvisibilitychange = () => document.hidden || restore();
}

start();
