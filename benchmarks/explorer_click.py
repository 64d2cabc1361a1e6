"""Time the explorer in real Chromium: start-up, click to sound, and frames with 10,000 points.

    python benchmarks/explorer_click.py [FOLDER] [--model NAME] [--clicks N]

It needs Playwright and a ``chromium`` on PATH. With a folder, the clicks are timed while its
samples are still being read, if it is large enough.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from playwright.sync_api import Page, sync_playwright

POINTS = 10_000
WINDOW = {"width": 1440, "height": 900}

# From the time stamp of the pointer's event to the call that starts the sound.
TIME_CLICKS = """
    window.delays = [];
    let pressed;
    addEventListener("pointerdown", (event) => (pressed = event.timeStamp), true);
    const start = AudioBufferSourceNode.prototype.start;
    AudioBufferSourceNode.prototype.start = function (...args) {
        start.apply(this, args);
        delays.push(performance.now() - pressed);
    };
"""
# Every frame zooms a little, so every frame draws all the points again.
TIME_FRAMES = """async (count) => {
    const canvas = document.getElementById("scenery");
    const times = [];
    for (let frame = 0; frame <= count; frame++) {
        const wheel = { deltaY: frame % 20 < 10 ? -8 : 8, clientX: 500, clientY: 300 };
        canvas.dispatchEvent(new WheelEvent("wheel", wheel));
        await new Promise(requestAnimationFrame);
        times.push(performance.now());
    }
    return times.slice(1).map((time, frame) => time - times[frame]);
}"""


def measure(model: str = "studio", folder: str | None = None, clicks: int = 60) -> dict[str, Any]:
    """Start ``drumvae explore`` with nothing saved, beside an open browser, and time the page."""
    chromium = shutil.which("chromium")
    if chromium is None:
        raise FileNotFoundError("The explorer's benchmark needs chromium on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport=WINDOW)
        page.add_init_script(TIME_CLICKS)
        started = time.perf_counter()
        with _explorer(model, folder) as address:
            page.goto(address)
            page.wait_for_selector("body[data-ready]")
            ready_s = time.perf_counter() - started
            page.wait_for_selector(".pad")
            kit_s = time.perf_counter() - started
            delays_ms = _clicks(page, clicks)
            status = page.text_content("#folder-status")
            frames_ms = _frames(page, 2 * clicks)
        return {
            "model": model,
            "browser": f"Chromium {browser.version}, headless",
            "ready_s": round(ready_s, 2),
            "first_kit_s": round(kit_s, 2),
            "click_to_sound_ms": _summary(delays_ms),
            "folder_after_clicks": status or None,
            "points": POINTS,
            "frame_ms": _summary(frames_ms),
        }


@contextmanager
def _explorer(model: str, folder: str | None) -> Iterator[str]:
    command = [sys.executable, "-m", "drumvae", "explore", "--no-browser", "--port", "0"]
    command += ["--model", model, *([folder] if folder else [])]
    with tempfile.TemporaryDirectory() as data:
        environment = {**os.environ, "DRUMVAE_DATA": data}
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=environment
        ) as server:
            try:
                if not (address := re.search(r"http://\S+", server.stdout.readline())):
                    raise RuntimeError("drumvae explore did not start.")
                yield address[0]
            finally:
                server.terminate()


def _clicks(page: Page, count: int) -> list[float]:
    box, rng = page.locator("#scenery").bounding_box(), np.random.default_rng(0)
    for across, down in rng.uniform(0.15, 0.85, (count, 2)):
        page.evaluate("document.querySelector('#history .chosen')?.classList.remove('chosen')")
        page.mouse.click(box["x"] + across * box["width"], box["y"] + down * box["height"])
        page.wait_for_selector("#history .chosen")
        page.wait_for_timeout(200)
    return page.evaluate("delays")


def _frames(page: Page, count: int) -> list[float]:
    """Reload with made-up samples among the islands, since drawing does not depend on audio."""
    model = page.request.get(f"{page.url}api/model").json()
    rng = np.random.default_rng(0)
    dots = np.concatenate([island["points"] for island in model["islands"]])
    sizes = [len(island["points"]) for island in model["islands"]]
    owners, rows = np.repeat(range(len(sizes)), sizes), np.sort(rng.choice(len(dots), POINTS))
    places = dots[rows] + rng.normal(0, 0.015, (POINTS, 2))
    samples = [
        {"name": "sample", "island": int(owners[row]), "at": at}
        for row, at in zip(rows, places.tolist(), strict=True)
    ]
    folder = {"samples": samples, "total": POINTS, "skipped": 0, "done": True}
    page.route("**/api/model", lambda route: route.fulfill(json={**model, "folder": "Samples"}))
    page.route("**/api/folder/*", lambda route: route.fulfill(json=folder))
    page.reload()
    page.wait_for_selector(f"#folder-status:has-text('{POINTS:,} on the map')")
    page.wait_for_selector(".pad")
    return page.evaluate(TIME_FRAMES, count)


def _summary(values: list[float]) -> dict[str, float]:
    median, high = np.percentile(values, [50, 95]).round(1).tolist()
    return {"median": median, "p95": high, "count": len(values)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", help="samples to load in the background")
    parser.add_argument("--model", default="studio")
    parser.add_argument("--clicks", type=int, default=60)
    print(json.dumps(measure(**vars(parser.parse_args())), indent=2))
