"""The real Hub client against a mock, in its own process since it reads its address on import."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hub_server import COMMIT, TOKEN, Hub, environment

MODEL = Path(__file__).parent / "format-1"


def visit(work):
    """Use the Hub in every way, and return what came of each."""
    hub = Hub()
    os.environ["HF_ENDPOINT"] = hub.url
    from click.testing import CliRunner

    from drumvae import DrumVAE, DrumVAEError
    from drumvae.cli import main

    def outcome(action, *args, **options):
        try:
            result = action(*args, **options)
        except DrumVAEError as error:
            return str(error)
        return [result.name, result.fingerprint] if isinstance(result, DrumVAE) else result

    vae, load = DrumVAE.from_pretrained(MODEL), DrumVAE.from_pretrained
    seen = {"url": hub.url, "fingerprint": vae.fingerprint}
    seen["no token"] = outcome(vae.push_to_hub, "me/drums")
    seen["bad id"] = outcome(vae.push_to_hub, "me/my/drums", token=TOKEN)
    seen["pushed"] = outcome(vae.push_to_hub, "me/drums", token=TOKEN)
    outcome(vae.push_to_hub, "me/secret", token=TOKEN, private=True)
    hub.repos["me/drums"]["run_me.py"] = b"raise SystemExit"
    hub.repos["someone/bert"] = {"config.json": b"{}"}
    seen["pulled"] = outcome(load, "me/drums")
    seen["pinned"] = outcome(load, "me/drums", revision=COMMIT)
    seen["bad revision"] = outcome(load, "me/drums", revision="v9")
    seen["private"] = outcome(load, "me/secret")
    seen["private, with token"] = outcome(load, "me/secret", token=TOKEN)
    for name in ("missing", "gated", "bert"):
        seen[name] = outcome(load, f"someone/{name}")

    folder = Path(shutil.copytree(MODEL, work / "model"))
    (folder / "README.md").write_text("My own card")
    (folder / "notes.txt").write_text("Not for sharing")
    run = CliRunner(env={"HF_TOKEN": TOKEN}).invoke
    seen["command"] = run(main, ["push", str(folder), "me/by-hand"]).stdout
    seen["sent"] = sorted(hub.repos["me/by-hand"])
    seen["card"] = hub.repos["me/by-hand"]["README.md"].decode()
    (folder / "model.safetensors").write_bytes(b"")
    seen["broken"] = [run(main, ["push", str(folder), "me/broken"]).exit_code, *hub.repos]

    hub.shutdown()
    hub.server_close()
    seen["offline"] = outcome(load, "me/drums")
    seen["offline, uncached"] = outcome(load, "me/by-hand")
    seen["offline push"] = outcome(vae.push_to_hub, "me/drums", token=TOKEN)
    return {**seen, "fetched": hub.fetched}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    work = tmp_path_factory.mktemp("hub")
    subprocess.run([sys.executable, __file__], cwd=work, env=environment(work), check=True)
    return json.loads((work / "seen.json").read_text())


def test_a_pushed_model_comes_back_the_same(seen):
    assert seen["pushed"] == f"{seen['url']}/me/drums"
    for way in ("pulled", "pinned", "offline"):
        assert seen[way] == ["me/drums", seen["fingerprint"]]
    assert seen["private, with token"] == ["me/secret", seen["fingerprint"]]


def test_only_the_models_own_files_travel(seen):
    assert set(seen["fetched"]) == {"README.md", "config.json", "model.safetensors"}
    assert seen["sent"] == ["README.md", "config.json", "model.safetensors"]


def test_the_command_sends_the_card_as_edited_and_no_broken_model(seen):
    assert seen["command"].strip() == f"{seen['url']}/me/by-hand"
    assert seen["card"] == "My own card"
    assert seen["broken"][0] == 1 and "me/broken" not in seen["broken"]


@pytest.mark.parametrize(
    ("case", "advice"),
    [
        ("no token", "HF_TOKEN"),
        ("bad id", "me/my/drums"),
        ("bad revision", "no such revision"),
        ("private", "unless it is private"),
        ("missing", "no folder and no Hub repository called someone/missing"),
        ("gated", "is gated"),
        ("bert", "not a drumvae model"),
        ("offline, uncached", "cannot be reached"),
        ("offline push", "Cannot use me/drums"),
    ],
)
def test_each_failure_is_explained(seen, case, advice):
    assert advice in seen[case]


if __name__ == "__main__":
    Path("seen.json").write_text(json.dumps(visit(Path.cwd())))
