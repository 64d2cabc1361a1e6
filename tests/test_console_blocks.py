"""The docs' commands that need a corpus, a server or hours, run on stand-ins and cut short."""

import csv
import os
import re
import runpy
import shlex
import shutil
import socket
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import drums
import pytest
from click.testing import CliRunner
from hub_server import TOKEN, Hub, environment
from starlette.testclient import TestClient

from drumvae import DrumVAE, explorer
from drumvae.cli import main
from drumvae.storage import saving

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMANDS = {
    shlex.join(shlex.split(command.removeprefix("$ "), comments=True))
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    for block in BLOCK.findall(page.read_text("utf-8"))
    for command in re.split(r"\n| && ", re.sub(r"\.venv/bin/(?!activate)", "", block.strip()))
}
# What each script is given besides, to finish in seconds, and a word of what it then prints.
SCRIPTS = {
    "benchmarks/design.py": ("-n 1", "no oscillator"),
    "benchmarks/editing.py": ("--toy -o -", "controls on vary"),
    "benchmarks/explorer_click.py": ("--clicks 2", "click_to_sound_ms"),
    "benchmarks/fine_tuning.py cost": ("--epochs 1", "peak memory"),
    "benchmarks/fine_tuning.py quality": ("--base-epochs 1 --epochs 1 --draws 1 -n 2", "a few"),
    "benchmarks/inversion.py": ("-n 1", "griffin-lim"),
    "examples/thesis_study.py": ("--toy", "The figures are in"),
}
# An environment cannot be made without a network. `.ci/run` makes one, and runs these in it.
IN_CI = (
    "python3 -m venv",
    ". .venv/bin/activate",
    "python -m pytest",
    "python benchmarks/speed.py",
)
CLAIMED = [*IN_CI]


def documented(*starts):
    """Run a test on each documented command that starts with one of these, as a list of words."""
    CLAIMED.extend(starts)
    commands = sorted(command for command in COMMANDS if command.startswith(starts))
    assert commands
    return pytest.mark.parametrize("words", list(map(shlex.split, commands)), ids=commands)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """Generated sounds in the layout of open-drums."""
    folder, vae = tmp_path_factory.mktemp("corpus"), DrumVAE.from_pretrained()
    rows = [("path", "class", "instrument", "source", "split")]
    for label in vae.classes:
        train, test = (12, 6) if label in ("kick", "snare") else (3, 2)
        splits = ["train"] * train + ["validation"] + ["test"] * test
        paths = vae.sample(label, n=len(splits), seed=0).save(folder / label)
        for path, split in zip(paths, splits, strict=True):
            source = "libre" if label == "kick" and path not in paths[:2] else "other"
            rows.append((f"{label}/{path.name}", label, path.stem, source, split))
    with (folder / "manifest.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder


@pytest.fixture(autouse=True)
def home(corpus, tmp_path, monkeypatch):
    shutil.copytree(corpus, tmp_path / "open-drums")
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    return tmp_path


def drumvae(*arguments):
    result = CliRunner().invoke(main, [*map(os.path.expanduser, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@documented("pip install")
def test_an_install_names_extras_that_exist(words):
    extras = re.fullmatch(r"\.\[(.+)\]", words[-1])[1].split(",")
    assert set(extras) <= set(metadata.metadata("drumvae").get_all("Provides-Extra"))


@documented("drumvae sample")
def test_sampling(words):
    assert len(drumvae(*words[1:]).splitlines()) == len([*Path(words[-1]).iterdir()]) > 0


@documented("drumvae train")
def test_training(words):
    drums.write_library(Path(words[2]), per_class=2)
    drumvae(*words[1:], "--epochs", "1")
    assert DrumVAE.from_pretrained(Path(words[4])).about["preset"] == words[-1]


@documented("drumvae evaluate")
def test_evaluating(words):
    for folder in Path("open-drums").iterdir():
        if folder.is_dir() and folder.name != "hihat":  # librosa takes a second for each sound
            shutil.rmtree(folder)
    assert "librosa" in drumvae(*words[1:], "-n", "2", "--no-reconstruct")
    assert Path(words[-1], "report.html").exists()


@documented("drumvae explore")
def test_exploring(words, monkeypatch):
    drums.write_library(Path("Samples"), per_class=1)
    DrumVAE.from_pretrained().save_pretrained("my-model")
    answers = []

    def serve(app, listener):
        answers.append(TestClient(app, base_url="http://127.0.0.1").get("/api/model").json())

    monkeypatch.setattr(explorer, "serve", serve)
    drumvae(*words[1:], "--port", "0", "--no-browser")
    assert answers[0]["folder"] == ("Samples" if "~/Samples" in words else None)


@documented("drumvae push")
def test_pushing(words, home):
    DrumVAE.from_pretrained("tiny-cae").save_pretrained(words[2])
    with Hub() as hub:
        env = environment(home) | {"HF_ENDPOINT": hub.url, "HF_TOKEN": TOKEN}
        subprocess.run([sys.executable, "-m", *words], env=env, check=True)
        hub.shutdown()
    assert "model.safetensors" in hub.repos[words[3]]


@documented("torchrun")
def test_training_in_several_processes(words):
    drums.write_library(Path("Samples"), per_class=2)
    with socket.create_server(("127.0.0.1", 0)) as free:
        local = ["--master-addr=127.0.0.1", f"--master-port={free.getsockname()[1]}"]
    subprocess.run(
        [sys.executable, "-m", "torch.distributed.run", *local, *words[1:], "--epochs=1"],
        env=os.environ | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)},
        check=True,
    )
    assert len(DrumVAE.from_pretrained(Path(words[-1])).history) == 1


@documented("recipes/")
@pytest.mark.skipif(os.name == "nt", reason="It is a shell script.")
def test_the_recipe(words, home):
    shutil.copytree(ROOT / "recipes", "recipes")
    (short := home / "drumvae").write_text(
        f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m drumvae "$@" --epochs 1\n'
    )
    short.chmod(0o755)
    env = os.environ | {"PATH": f"{home}:{os.environ['PATH']}"}
    subprocess.run([*words, "29k-cvae"], env=env, check=True)
    trained = DrumVAE.from_pretrained(home / "src/drumvae/weights/29k-cvae")
    bundled = DrumVAE.from_pretrained("29k-cvae")
    assert saving.described(trained) == saving.described(bundled)


@documented(*(f"python {script}" for script in SCRIPTS))
def test_script(words, monkeypatch, capsys):
    name = next(name for name in SCRIPTS if shlex.join(words).startswith(f"python {name}"))
    if "explorer" in name and not shutil.which("chromium"):
        pytest.skip("It needs chromium.")
    if "cost" in name and not hasattr(os, "wait4"):
        pytest.skip("It needs Unix.")
    extra, expected = SCRIPTS[name]
    arguments = re.sub(r"( --files \d+)+", " --files 6", shlex.join(words[2:]))
    monkeypatch.setattr(sys, "argv", [words[1], *shlex.split(f"{arguments} {extra}")])
    monkeypatch.setattr(sys, "stderr", sys.__stderr__)  # a script may hand it to a process
    try:
        runpy.run_path(str(ROOT / words[1]), run_name="__main__")
    except SystemExit as stop:
        assert not stop.code
    assert expected in capsys.readouterr().out


def test_no_command_is_left_out():
    assert [command for command in COMMANDS if not command.startswith(tuple(CLAIMED))] == []
