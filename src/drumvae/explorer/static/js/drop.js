// Files that are dropped or opened, and sounds that are dragged to a pad.

import { fetchSound } from "./audio.js";
import { audition, settle } from "./current.js";
import { $, toast } from "./dom.js";
import { fill } from "./kit.js";
import { CARD_TYPE } from "./tile.js";

let lit = null;

function light(node) {
  lit?.classList.remove("dropping");
  lit = node;
  lit?.classList.add("dropping");
}

async function open(files, pad, maxMb) {
  for (const file of files) {
    if (file.size > maxMb * 1e6) {
      toast(`Cannot use ${file.name}: larger than the limit of ${maxMb} MB.`);
      continue;
    }
    audition(() => fetchSound("POST", `upload?name=${encodeURIComponent(file.name)}`, file), {
      pad,
    });
    await settle();
    pad = null;
  }
}

export function acceptFiles(maxMb) {
  addEventListener("dragover", (event) => {
    const pad = event.target.closest?.(".pad");
    const { types } = event.dataTransfer;
    const own = types.includes(CARD_TYPE);
    light(own ? pad : types.includes("Files") ? (pad ?? $("map")) : null);
    if (lit) event.preventDefault();
  });
  addEventListener("dragleave", () => light(null));
  addEventListener("drop", (event) => {
    event.preventDefault();
    light(null);
    const pad = event.target.closest?.(".pad")?.dataset.name;
    const card = event.dataTransfer.getData(CARD_TYPE);
    if (!card) open([...event.dataTransfer.files], pad, maxMb);
    else if (pad) fill(pad, JSON.parse(card));
  });
  $("open").onclick = () => $("file").click();
  $("file").onchange = () => {
    open([...$("file").files], null, maxMb);
    $("file").value = "";
  };
}
