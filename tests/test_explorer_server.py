"""The explorer's server, without a browser."""

import io
import json
import os
import socket
import sys
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import drums
import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from starlette.testclient import TestClient

from drumvae import DrumVAE, Sound, measures
from drumvae.cli import main
from drumvae.explorer import create_app, session


@pytest.fixture(scope="module")
def vae():
    return DrumVAE.from_pretrained()


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("DRUMVAE_DATA", str(tmp_path / "data"))
    return tmp_path / "data" / "explorer" / "studio"


def connect(vae, folder=None):
    return TestClient(create_app(vae, folder), base_url="http://127.0.0.1:8808")


@pytest.fixture
def client(vae):
    return connect(vae)


def card_of(response):
    assert response.status_code == 200, response.text
    return json.loads(response.headers["x-card"])


def audio_of(response):
    return soundfile.read(io.BytesIO(response.content), dtype="float32")


def click(client, label, dot=0):
    islands = client.get("/api/model").json()["islands"]
    at = next(island for island in islands if island["label"] == label)["points"][dot]
    return client.post("/api/point", json={"at": at})


def keep(client, dot):
    id = card_of(click(client, "kick", dot))["id"]
    client.post("/api/history", json={"id": id}).raise_for_status()
    return id


def history(client):
    return [card["id"] for card in client.get("/api/session").json()["history"]]


def upload(client, name, audio=None):
    content = Sound(drums.kick() if audio is None else audio, drums.RATE).to_bytes()
    return client.post("/api/upload", params={"name": name}, content=content)


def placed(client):
    while not (progress := client.get("/api/folder/0").json())["done"]:
        time.sleep(0.05)
    return progress


def test_a_point_is_a_drum_of_its_island_and_always_the_same(client):
    kick, hat = click(client, "kick"), click(client, "hihat")
    assert (card_of(kick)["label"], card_of(hat)["label"]) == ("kick", "hihat")
    assert measures.centroid_hz(*audio_of(hat)) > 2 * measures.centroid_hz(*audio_of(kick))
    assert click(client, "kick").content == kick.content


def test_a_dropped_file_is_placed_and_comes_back_whole(client):
    stereo = np.stack([drums.kick(), 0.5 * drums.kick()], axis=1)
    response = upload(client, "../../My Kick.wav", stereo)
    assert (card_of(response)["name"], card_of(response)["label"]) == ("My Kick", "kick")
    assert np.allclose(audio_of(response)[0], stereo, atol=1e-6)


def test_the_controls_edit_the_sound_and_the_card_shows_their_values(client):
    base = card_of(upload(client, "kick.wav"))
    assert base["controls"]["pitch"] == pytest.approx(55, rel=0.02)
    controls = {"pitch": "C2", "decay_s": 0.25, "brightness": 0.6, "punch": 0.4}
    response = client.post("/api/edit", json={"id": base["id"], "controls": controls})
    assert measures.pitch_hz(*audio_of(response)) == pytest.approx(65.41, rel=0.01)
    shown = card_of(response)["controls"]
    assert shown == pytest.approx(controls | {"pitch": 65.41}, rel=0.15)
    assert "C2" in response.headers["content-disposition"]
    assert card_of(client.post("/api/edit", json={"id": base["id"], "controls": {}})) == base


def test_more_like_this_gives_different_sounds_of_the_class(client):
    base = card_of(click(client, "snare"))
    cards = client.post("/api/more", json={"id": base["id"], "amount": 0.4}).json()
    sounds = {audio_of(client.get(f"/api/sounds/{card['id']}"))[0].tobytes() for card in cards}
    assert len(sounds) == 8
    assert {card["label"] for card in cards} == {"snare"}


def test_the_kit_and_the_history_outlive_the_server(vae, client):
    first, second = keep(client, 0), keep(client, 1)
    loop = {"steps": {"kick": [2, 0, 1, 0] * 4}, "tempo": 133, "swing": 60}
    client.patch("/api/session", json={"pads": {"kick": {"id": first, "locked": True}}})
    client.patch("/api/session", json={"loop": loop})
    pads = client.post("/api/kit").json()["pads"]
    assert pads[0]["card"]["id"] == first

    again = connect(vae)
    saved = again.get("/api/session").json()
    assert (history(again), saved["loop"]) == ([second, first], loop)
    assert [pad.get("card") for pad in saved["pads"]] == [pad.get("card") for pad in pads]
    assert again.get(f"/api/sounds/{first}").content == click(client, "kick").content

    archive = zipfile.ZipFile(io.BytesIO(again.get("/api/kit.zip").content))
    sfz = archive.read("drumvae-kit/drumvae-kit.sfz").decode()
    for pad in filter(lambda pad: "card" in pad, pads):
        name = next(name for name in archive.namelist() if f"/{pad['note']}_{pad['name']}" in name)
        audio = soundfile.read(io.BytesIO(archive.read(name)))[0]
        assert np.abs(audio).max() == pytest.approx(pad["peak"], abs=1e-4)
        assert Path(name).name in sfz


def test_a_full_history_drops_its_oldest_unless_a_pad_has_it(client, store, monkeypatch):
    monkeypatch.setattr(session, "MAX_HISTORY", 2)
    on_pad = keep(client, 0)
    client.patch("/api/session", json={"pads": {"kick": {"id": on_pad}}})
    _, *newest = (keep(client, dot) for dot in (1, 2, 3))
    assert history(client) == newest[::-1]
    assert {path.stem for path in store.glob("sounds/*.wav")} == {on_pad, *newest}


def test_damage_to_the_store_loses_only_what_was_damaged(vae, client, store):
    lost, kept = keep(client, 0), keep(client, 1)
    client.patch("/api/session", json={"pads": {"a": {"id": lost}, "b": {"id": kept}}})
    (store / "sounds" / f"{lost}.wav").unlink()
    pads = connect(vae).get("/api/session").json()["pads"]
    assert ["card" in pad for pad in pads] == [False, True]
    (store / "session.json").write_text("{ half")
    assert history(connect(vae)) == [kept]


@pytest.mark.parametrize(
    "relabel", [lambda label: None, {"kick": "zap", "snare": "<b>"}.get], ids=["none", "own"]
)
def test_a_model_with_other_classes_or_none_works(relabel):
    vae = DrumVAE.from_pretrained("29k-cvae", sampler="mixture")
    vae.adopt(replace(vae.latents, labels=tuple(map(relabel, vae.latents.labels))))
    client = connect(vae)
    card = card_of(client.post("/api/point", json={"at": [0.1, 0.1]}))
    card_of(client.post("/api/edit", json={"id": card["id"], "controls": {"decay_s": 0.1}}))
    assert card_of(upload(client, "kick.wav"))["label"] in (*vae.classes, None)
    pads = client.post("/api/kit").json()["pads"]
    assert len(pads) == 12
    assert sum("card" in pad for pad in pads) == (len(vae.classes) or 8)
    assert client.get("/api/kit.zip").status_code == 200


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, and names that are not UTF-8")
def test_a_folder_is_placed_and_nothing_outside_it_is_served(vae, tmp_path):
    folder = drums.write_library(tmp_path / "Samples", per_class=2)
    secret = Sound(drums.snare(pitch_hz=333), drums.RATE).save(tmp_path / "secret.wav")
    (folder / "link.wav").symlink_to(secret)
    (folder / "broken.wav").write_text("not audio")
    (folder / "Kicks/01.wav").rename(folder / "Kicks" / os.fsdecode(b"caf\xe9.wav"))
    with connect(vae, folder) as client:
        progress = placed(client)
        assert (len(progress["samples"]), progress["skipped"]) == (6, 2)
        assert str(tmp_path) not in json.dumps([progress, client.get("/api/model").json()])
        labels = [card_of(client.get(f"/api/samples/{number}"))["label"] for number in range(6)]
        assert labels == ["hihat", "hihat", "kick", "kick", "snare", "snare"]
        assert client.get("/api/samples/6").status_code == 400

        (folder / "Hats/00.wav").unlink()
        (folder / "Hats/00.wav").symlink_to(secret)
        assert "outside the folder" in client.get("/api/samples/0").text


def test_an_empty_folder_says_so(vae, tmp_path):
    with connect(vae, tmp_path) as client:
        assert placed(client)["problem"].startswith("There are no audio files")


def test_only_the_page_itself_is_answered(client):
    own = {"origin": "http://127.0.0.1:8808", "sec-fetch-site": "same-origin"}
    assert client.get("/api/model", headers=own).status_code == 200
    assert client.get("/api/model", headers={"host": "localhost:9000"}).status_code == 200
    for headers in (
        {"host": "example.test"},
        {"host": "localhost.example.test:8808"},
        {"origin": "http://example.test"},
        {"origin": "http://127.0.0.1:9000"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
    ):
        assert client.get("/api/model", headers=headers).status_code == 403
        assert client.post("/api/kit", headers=headers).status_code == 403
    assert "default-src 'self'" in client.get("/").headers["content-security-policy"]
    for path in ("/%2e%2e/server.py", "/js/..%2f..%2fserver.py", "/api/sounds/..%2fsession"):
        assert client.get(path).status_code == 404


def test_bad_requests_are_refused_with_the_reason(client):
    def refusal(response):
        assert response.status_code in (400, 413)
        return response.text

    def send(content):
        return client.post("/api/upload", params={"name": "notes.wav"}, content=content)

    id = card_of(click(client, "kick"))["id"]
    assert refusal(send(b"text")).startswith("Cannot use notes.wav: not audio")
    assert "limit of 32 MB" in refusal(send(bytes(33_000_000)))
    assert "limit of 32 MB" in refusal(send(bytes(10**6) for _ in range(33)))
    assert "limit of 30 seconds" in refusal(upload(client, "song.wav", np.tile(drums.kick(), 50)))
    assert "two numbers" in refusal(client.post("/api/point", json={"at": [1e9, 0]}))
    assert "body is wrong" in refusal(client.post("/api/point", content=b"{"))
    assert "amount" in refusal(client.post("/api/more", json={"id": id, "amount": 7}))
    assert "no longer kept" in refusal(client.post("/api/history", json={"id": "0" * 20}))
    assert "id is wrong" in refusal(client.post("/api/history", json={"id": "../session"}))
    assert "tempo" in refusal(client.patch("/api/session", json={"loop": {"tempo": 0}}))
    assert "pads are empty" in refusal(client.get("/api/kit.zip"))


def test_the_command_says_when_its_port_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["explore", "--port", str(taken.getsockname()[1])])
    assert result.exit_code == 1
    assert "Choose another with --port" in result.output
