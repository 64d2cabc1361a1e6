"""The explorer as a producer uses it: the real command, in real Chromium."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import drums
import pytest
from playwright.sync_api import expect, sync_playwright

from drumvae import Sound, measures

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")

MARKUP = "<img src=x onerror=alert(1)>"

# Notes what reaches the speakers, and stands in for a MIDI controller.
RIG = """
    window.played = [];
    const { connect, start } = AudioBufferSourceNode.prototype;
    AudioBufferSourceNode.prototype.connect = function (node) {
        this.gain = node.gain.value;
        return connect.call(this, node);
    };
    AudioBufferSourceNode.prototype.start = function (when) {
        const energy = this.buffer.getChannelData(0).reduce((sum, x) => sum + x * x, 0);
        played.push({ when, energy, gain: this.gain });
        start.call(this, when);
    };
    window.controller = { name: "Test pads" };
    navigator.requestMIDIAccess = async () => ({ inputs: new Map([["id", controller]]) });
"""

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    folder = drums.write_library(home / "Samples", per_class=1)
    (folder / "Kicks/00.wav").rename(folder / "Kicks" / f"{MARKUP}.wav")
    command = [sys.executable, "-m", "drumvae", "explore", folder, "--no-browser", "--port", "0"]
    environment = {**os.environ, "DRUMVAE_DATA": str(home / "data")}
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server,
        sync_playwright() as playwright,
    ):
        try:
            browser = playwright.chromium.launch(executable_path=CHROMIUM)
            page = browser.new_page(viewport={"width": 1280, "height": 760})
            page.add_init_script(RIG)
            page.goto(re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0])
            expect(page.locator("#name")).to_have_text("kick")
            expect(page.locator("#folder-status")).to_have_text("Samples: 3 on the map")
            yield page
        finally:
            server.terminate()


@pytest.fixture(autouse=True)
def no_errors_and_no_other_hosts(page):
    yield
    assert page.page_errors() == []
    assert all(request.url.startswith(page.url) for request in page.requests())


def played(page, at_least=1):
    """Wait for sounds, and return those that started since the last call."""
    return page.evaluate(
        """async (count) => {
            for (let tries = 0; played.length < count; tries++) {
                if (tries > 1500) throw new Error("Nothing was played.");
                await new Promise((resolve) => setTimeout(resolve, 20));
            }
            return played.splice(0);
        }""",
        at_least,
    )


def heard(page, action):
    played(page, 0)
    action()
    return played(page)[-1]


def pad(page, name):
    return page.locator(f".pad[data-name={name}]")


def spot(page, across, down):
    box = page.locator("#scenery").bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def click_map(page, across, down):
    with page.expect_response("**/api/history"):
        return heard(page, lambda: page.mouse.click(*spot(page, across, down)))


def download(page, selector, folder):
    with page.expect_download() as pending:
        page.click(selector)
    pending.value.save_as(path := folder / pending.value.suggested_filename)
    return path


def drop(page, selector, name, content):
    page.locator(selector).evaluate(
        """(node, [name, bytes]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
            node.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        [name, list(content)],
    )


def test_a_click_plays_a_sound_that_the_history_keeps_and_the_download_equals(page, tmp_path):
    first, second = click_map(page, 0.3, 0.5), click_map(page, 0.7, 0.4)
    assert first["energy"] != second["energy"]
    expect(page.locator("#history .tile").first).to_contain_class("chosen")
    assert heard(page, page.locator("#history .tile").nth(1).click) == first
    sound = Sound.load(download(page, "#download", tmp_path))
    assert sound.audio @ sound.audio == pytest.approx(first["energy"], rel=1e-3)


def test_a_drag_drops_stale_requests_and_ends_on_its_last_point(page):
    held = []
    page.route("**/api/point", lambda route: held.append(route), times=1)
    played(page, 0)
    page.mouse.move(*spot(page, 0.2, 0.1))
    page.mouse.down()
    page.mouse.move(*spot(page, 0.5, 0.05), steps=10)
    page.mouse.up()
    while not held:
        page.wait_for_timeout(10)
    with page.expect_response("**/api/history"):
        held[0].continue_()
    _, last = played(page, 2)
    assert click_map(page, 0.5, 0.05) == last


def test_a_dropped_file_is_tuned_varied_and_dragged_to_a_pad(page, tmp_path):
    drop(page, "#map", "boom.wav", Sound(drums.kick(decay_s=0.3), drums.RATE).to_bytes())
    expect(page.locator("#name")).to_have_text("boom")
    pitch = page.get_by_role("slider", name="Pitch")
    expect(pitch).to_contain_text("A1")
    with page.expect_response("**/api/history"):
        pitch.hover()
        page.mouse.down()
        box = pitch.bounding_box()
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2 - 20)
        page.mouse.up()
    expect(page.locator("#facts")).to_contain_text("65 Hz")
    tuned = Sound.load(download(page, "#download", tmp_path))
    assert measures.pitch_hz(tuned.audio, tuned.sample_rate) == pytest.approx(65.41, rel=0.01)

    page.click("#more")
    variation = page.locator("#variations .tile").nth(5)
    chosen = heard(page, variation.click)
    variation.drag_to(pad(page, "pad_12"))
    expect(pad(page, "pad_12")).not_to_contain_class("empty")
    assert heard(page, lambda: page.keyboard.press("y"))["energy"] == chosen["energy"]


def test_a_file_that_is_not_audio_is_explained_as_text(page):
    drop(page, "#map", f"{MARKUP}.wav", b"text")
    expect(page.locator("#toast")).to_contain_text(f"Cannot use {MARKUP}.wav: not audio")


def test_own_samples_play_from_the_map_with_their_names_as_text(page):
    page.get_by_text("My samples").click()
    names = set()
    for across, down in ((0.1, 0.8), (0.5, 0.98), (0.9, 0.8), (0.4, 0.02)):
        click_map(page, across, down)
        names.add(page.text_content("#name"))
    page.get_by_text("Both").click()
    assert names == {MARKUP, "00"}
    assert page.locator("main img").count() == 0


def test_keys_and_midi_play_the_same_pads(page):
    kick, snare = (heard(page, lambda key=key: page.keyboard.press(key)) for key in "as")
    assert kick["energy"] != snare["energy"]
    page.click("#midi")
    expect(page.locator("#midi")).to_have_text("Test pads")
    messages = [[0x99, 36, 127], [0x89, 36, 64], [0x90, 38, 0], [0xB0, 38, 9], [0x90, 38, 32]]
    page.evaluate("(all) => all.forEach((data) => controller.onmidimessage({ data }))", messages)
    assert played(page) == [kick, snare | {"gain": pytest.approx(snare["gain"] * 32 / 127)}]


def test_the_loop_keeps_time_and_can_try_the_current_sound(page):
    def hits(count):
        played(page, 0)
        page.keyboard.press("Space")
        found = played(page, count)
        page.keyboard.press("Space")
        expect(page.locator("#play")).to_have_text("Play")
        return found

    page.click("#clear")
    page.fill("#tempo", "240")
    page.fill("#swing", "75")
    for step in (1, 2):
        page.get_by_label(f"kick, step {step}: off").click()
    page.get_by_label("kick, step 2: hard").click()
    hard, soft, *_ = hits(2)
    assert soft["when"] - hard["when"] == pytest.approx(1.5 * 60 / 240 / 4)
    assert soft["gain"] < 0.6 * hard["gain"]

    drop(page, "#map", "kick.wav", Sound(drums.kick(decay_s=0.1), drums.RATE).to_bytes())
    expect(page.locator("#put")).to_have_text("Put on kick")
    tried = played(page)[-1]
    page.get_by_text("Try in loop").click()
    assert hits(1)[0]["energy"] == tried["energy"] != hard["energy"]


def test_a_kit_is_made_undone_reloaded_and_downloaded(page, tmp_path):
    def sound_of(key):
        return heard(page, lambda: page.keyboard.press(key))["energy"]

    mine = click_map(page, 0.4, 0.6)["energy"]
    page.keyboard.press("Shift+S")
    expect(pad(page, "snare").locator(".lock")).to_have_attribute("aria-pressed", "true")
    before = sound_of("a")
    with page.expect_response("**/api/kit"):
        page.click("#new-kit")
    expect(page.locator("#new-kit")).to_be_enabled()
    assert (sound_of("s"), sound_of("a") != before) == (mine, True)

    page.fill("#tempo", "97")
    with page.expect_response(lambda reply: "pads" in (reply.request.post_data or "")):
        page.click("#undo")
    kept = page.locator("#history .tile").count()
    page.reload()
    expect(page.locator(".pad")).to_have_count(12)
    assert (sound_of("s"), sound_of("a")) == (mine, before)
    assert (page.input_value("#tempo"), page.locator("#history .tile").count()) == ("97", kept)

    names = zipfile.ZipFile(download(page, "#download-kit", tmp_path)).namelist()
    assert {"drumvae-kit/38_snare.wav", "drumvae-kit/drumvae-kit.sfz"} <= set(names)


@pytest.mark.parametrize(("width", "height"), [(1024, 768), (820, 1180), (1280, 760)])
def test_everything_is_on_screen_without_scrolling(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    for selector in ("#scenery", "#put", "#download-kit", "#play", ".lane:last-child"):
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)
