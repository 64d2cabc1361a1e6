// Drawing a sound's waveform over a ruler.

import { pen } from "./dom.js";
import { time } from "./looks.js";

const TICKS_S = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10];
const RULER_PX = 14;

export function drawWaveform(canvas, buffer, colour) {
  const { context, width, height } = pen(canvas);
  const middle = (height - RULER_PX) / 2 + 3;

  const tick = TICKS_S.find((seconds) => buffer.duration / seconds < 5);
  context.font = `9.5px ${getComputedStyle(canvas).fontFamily}`;
  for (let seconds = tick; seconds < (1 - 44 / width) * buffer.duration; seconds += tick) {
    const x = Math.round((seconds / buffer.duration) * width);
    context.fillStyle = "#ffffff10";
    context.fillRect(x, 0, 1, height);
    context.fillStyle = "#838897";
    context.fillText(time(seconds), x + 4, height - 5);
  }

  const audio = buffer.getChannelData(0);
  const span = audio.length / canvas.width;
  const column = width / canvas.width;
  context.fillStyle = colour;
  for (let n = 0; n < canvas.width; n++) {
    let [low, high] = [1, -1];
    for (let at = Math.floor(n * span); at <= (n + 1) * span && at < audio.length; at++) {
      if (audio[at] < low) low = audio[at];
      if (audio[at] > high) high = audio[at];
    }
    const reach = middle - 2;
    context.fillRect(n * column, middle - high * reach - 0.5, column, (high - low) * reach + 1);
  }
}
