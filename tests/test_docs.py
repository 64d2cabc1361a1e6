"""Every code block of the README and the docs, and every example, runs as it is written."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import drums
import pytest
import soundfile
from click.testing import CliRunner
from matplotlib import pyplot

from drumvae import data, frontends, inverters, models, samplers
from drumvae.cli import main

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text("utf-8"))
]
SCRIPTS = {"make_pack.py": ["out"], "thesis_study.py": ["Samples", "--toy", "-o", "out"]}


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A user's folder, with the files that the docs speak of."""
    drums.write_library(tmp_path / "Samples")
    hits = {"my_snare": drums.snare(), "my_kick": drums.kick(), "a": drums.kick(60)}
    for name, audio in (hits | {"b": drums.kick(90, 0.25)}).items():
        soundfile.write(tmp_path / f"{name}.wav", audio, drums.RATE)
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE", "DRUMVAE_CACHE"):
        monkeypatch.setenv(variable, str(tmp_path))
    for kind in (frontends, models, inverters, samplers):  # pages register parts of their own
        monkeypatch.setattr(kind._registry, "_classes", dict(kind._registry._classes))
    yield tmp_path
    pyplot.close("all")


def run(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, home):
    names = {"__name__": "__main__"}
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in filter(None, code.replace("\\\n", " ").splitlines()):
            program, *arguments = map(os.path.expanduser, shlex.split(line, comments=True))
            result = CliRunner().invoke(main, arguments, catch_exceptions=False)
            assert (program, result.exit_code) == ("drumvae", 0), f"{line}\n{result.output}"


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example(script, home):
    run(script, *SCRIPTS[script.name])
    assert any((home / "out").iterdir())


def test_the_example_labels_file(tmp_path):
    [table] = re.findall(
        r"```text\n(.*?)```", (ROOT / "docs/libraries.md").read_text("utf-8"), re.S
    )
    (tmp_path / "labels.csv").write_text(table)
    (tmp_path / "odd").mkdir()
    for name, audio in (("001", drums.kick()), ("002", drums.hihat())):
        soundfile.write(tmp_path / "odd" / f"{name}.wav", audio, drums.RATE)
    found = [(entry.label, entry.tags) for entry in data.scan(tmp_path).usable]
    assert found == [("kick", ("acoustic",)), ("hihat", ("electronic", "open"))]


def test_the_example_plugin_installs_and_works_by_name(tmp_path):
    install = ["-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation"]
    run(*install, "--target", tmp_path / "site", ROOT / "examples" / "plugin")
    code = """if True:
        from drumvae import DrumVAE, samplers, testing

        testing.check_pipeline(DrumVAE(sampler="hybrid"))
        vae = DrumVAE.from_pretrained(sampler=samplers.create("hybrid", {"share": 0.4}))
        loaded = DrumVAE.from_pretrained(vae.save_pretrained("crossed"))
        ours, theirs = (each.sample("snare", seed=1).audio for each in (vae, loaded))
        print(type(loaded.sampler).__name__, loaded.sampler.share, (ours == theirs).all())
    """
    plugged = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    assert run("-c", code, cwd=tmp_path, env=plugged).split() == ["Hybrid", "0.4", "True"]
    result = CliRunner().invoke(main, ["sample", "--model", str(tmp_path / "crossed")])
    assert "'hybrid'" in result.output
    assert "plugin" in result.output
