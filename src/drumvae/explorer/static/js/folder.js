// Following the server as it places the user's samples on the map.

import { ask } from "./api.js";
import { $, toast } from "./dom.js";
import { redraw, samples } from "./map.js";

const POLL_MS = 500;

export async function followFolder(name) {
  for (;;) {
    const {
      samples: placed,
      total,
      skipped,
      problem,
      done,
    } = await ask("GET", `folder/${samples.length}`);
    samples.push(...placed);
    if (placed.length) redraw();
    $("layers").hidden = !samples.length;
    $("folder-status").classList.toggle("working", !done);
    $("folder-status").textContent = `${name}: ${describe(total, skipped, done)}`;
    if (problem) toast(problem);
    if (done) return;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

function describe(total, skipped, done) {
  const count = samples.length.toLocaleString("en");
  if (done) {
    return `${count} on the map${skipped ? `, ${skipped.toLocaleString("en")} left out` : ""}`;
  }
  return total === null ? "reading…" : `${count} of ${(total - skipped).toLocaleString("en")}`;
}
