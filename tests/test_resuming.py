"""Whatever happens to a run, nothing is lost."""

# ruff: noqa: F811 (imported fixtures)
import errno
import multiprocessing
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import small
import torch
from small import QUIET, cache, library, trained  # noqa: F401

from drumvae import DrumVAE, data
from drumvae.errors import OutputError, TrainingError
from drumvae.frontends.log_mel import LogMel

STEPS = 3  # in an epoch of the small pipeline on the library


def at_step(monkeypatch, number, action):
    """Have ``action`` change the batch of one training step, counted from 1."""
    steps = iter(range(1, 10**6))
    monkeypatch.setattr(
        LogMel, "augment", lambda _, batch, rng: action(batch) if next(steps) == number else batch
    )


def interrupt(batch):
    raise KeyboardInterrupt


@pytest.fixture(scope="module")
def straight(library):
    return small.pipeline().fit(library, epochs=4, **QUIET)


@pytest.mark.parametrize("fine_tuning", [False, True])
def test_two_epochs_and_two_more_equal_four(library, trained, tmp_path, monkeypatch, fine_tuning):
    def fit(epochs, output):
        vae = DrumVAE.from_pretrained(trained) if fine_tuning else small.pipeline()
        vae.fit(library, epochs=epochs, output=output, shifts=[-2], batch_size=8, **QUIET)
        return {file.name: file.read_bytes() for file in output.glob("*.*")}

    whole = fit(4, tmp_path / "a/model")
    assert fit(2, tmp_path / "b/model") != whole
    at_step(monkeypatch, 2 * STEPS + 1, interrupt)  # which starting afresh would reach
    assert fit(4, tmp_path / "b/model") == whole


@pytest.mark.parametrize("step", [1, STEPS + 1, 3 * STEPS - 1])
def test_ctrl_c_then_the_same_call(library, straight, tmp_path, monkeypatch, step):
    vae = small.pipeline()
    at_step(monkeypatch, step, interrupt)
    with pytest.raises(KeyboardInterrupt):
        vae.fit(library, epochs=4, output=tmp_path, **QUIET)
    if done := (step - 1) // STEPS:
        assert DrumVAE.from_pretrained(tmp_path).history == straight.history[:done]
    vae.fit(library, epochs=4, output=tmp_path, **QUIET)
    assert vae.fingerprint == straight.fingerprint and vae.history == straight.history


def test_ctrl_c_with_no_output_leaves_the_best_in_the_pipeline(library, monkeypatch):
    vae = small.pipeline()
    at_step(monkeypatch, 2 * STEPS + 2, interrupt)
    with pytest.raises(KeyboardInterrupt):
        vae.fit(library, **QUIET)
    assert vae.fingerprint == small.pipeline().fit(library, epochs=2, **QUIET).fingerprint


def train_until_third_checkpoint(vae, library, output, pipe):
    replace, checkpoints = Path.replace, []

    def hang(draft, target):
        if Path(target).name == "checkpoint.safetensors":
            checkpoints.append(target)
            if len(checkpoints) == 3:
                pipe.send("writing")
                pipe.recv()
        return replace(draft, target)

    Path.replace = hang
    vae.fit(library, epochs=4, output=output, **QUIET)


def test_a_spawned_run_that_is_killed_while_writing_resumes(library, straight, tmp_path):
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    arguments = (small.pipeline(), library, tmp_path, theirs)
    process = context.Process(target=train_until_third_checkpoint, args=arguments)
    process.start()
    theirs.close()
    try:
        assert ours.recv() == "writing"
        with pytest.raises(OutputError, match="Another run"):
            small.pipeline().fit(library, epochs=4, output=tmp_path, **QUIET)
    finally:
        process.kill()
        process.join()
    assert DrumVAE.from_pretrained(tmp_path).sample("kick", seed=0).label == "kick"
    assert list(tmp_path.rglob("*.tmp"))
    vae = small.pipeline().fit(library, epochs=4, output=tmp_path, **QUIET)
    assert vae.fingerprint == straight.fingerprint and not list(tmp_path.rglob("*.tmp"))


def test_a_nan_mid_run_keeps_the_last_good_model(library, tmp_path, monkeypatch):
    good = small.pipeline().fit(library, epochs=2, **QUIET)
    at_step(monkeypatch, 2 * STEPS + 2, lambda batch: batch * torch.nan)
    with pytest.raises(TrainingError, match=r"diverged in epoch 3.*learning rate below 0\.02"):
        small.pipeline().fit(library, epochs=9, output=tmp_path, **QUIET)
    assert DrumVAE.from_pretrained(tmp_path).fingerprint == good.fingerprint


def test_a_wild_learning_rate_spoils_neither_the_pipeline_nor_the_folder(
    library, trained, tmp_path
):
    vae = DrumVAE.from_pretrained(trained)
    with pytest.raises(TrainingError, match="diverged in epoch 1"):
        vae.fit(library, learning_rate=100, output=tmp_path, **QUIET)
    assert small.same_weights(vae, DrumVAE.from_pretrained(trained))
    vae.fit(library, epochs=1, output=tmp_path, **QUIET)


def test_a_full_disk_keeps_the_model_and_the_run_resumes(library, straight, tmp_path, monkeypatch):
    small.pipeline().fit(library, epochs=2, output=tmp_path, **QUIET)
    before, write = small.contents(tmp_path), Path.write_bytes

    def fill(path, content):
        write(path, content[:10])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OutputError, match="No space"):
        patch.setattr(Path, "write_bytes", fill)
        small.pipeline().fit(library, epochs=4, output=tmp_path, **QUIET)
    assert small.contents(tmp_path) == before
    vae = small.pipeline().fit(library, epochs=4, output=tmp_path, **QUIET)
    assert vae.fingerprint == straight.fingerprint


def test_another_runs_model_is_never_replaced(library, tmp_path):
    small.pipeline().fit(library, epochs=1, output=tmp_path, **QUIET)
    before = small.contents(tmp_path)
    for vae, folder, settings in [
        (small.pipeline(), library, {"seed": 1}),
        (small.pipeline(), library, {"balance": 1}),
        (small.pipeline(), library / "Kicks", {}),
        (small.pipeline(model="cae"), library, {}),
        (DrumVAE.from_pretrained(tmp_path), library, {}),
    ]:
        with pytest.raises(OutputError, match="other files or settings"):
            vae.fit(folder, epochs=2, output=tmp_path, **settings, **QUIET)
    assert small.contents(tmp_path) == before


@pytest.mark.parametrize("output", ["file", "file/model", "."])
def test_a_bad_output_is_refused_before_any_work(library, tmp_path, monkeypatch, output):
    (tmp_path / "file").touch()
    (tmp_path / "README.md").write_text("Mine")
    monkeypatch.delattr(data, "scan")
    with pytest.raises(OutputError):
        small.pipeline().fit(library, output=tmp_path / output)


def test_two_processes_under_torchrun_share_one_run(library, straight, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    small.pipeline().fit(library, epochs=2, output=tmp_path / "model", **QUIET)
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    loopback = {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1), "OMP_NUM_THREADS": "1"}
    subprocess.run(
        [*torchrun, __file__, library], cwd=tmp_path, env=os.environ | loopback, check=True
    )
    saved, first, second = (DrumVAE.from_pretrained(tmp_path / n) for n in ("model", "0", "1"))
    assert saved.fingerprint == first.fingerprint == second.fingerprint
    assert first.history == second.history and first.history[:2] == straight.history[:2]
    assert first.history[2]["train"] != straight.history[2]["train"]  # each drew its own noise
    for ours, theirs in zip(first.history, straight.history, strict=True):
        assert ours["validation"] == pytest.approx(theirs["validation"], rel=0.05)


if __name__ == "__main__":
    shared = small.pipeline().fit(sys.argv[1], epochs=4, output="model", **QUIET)
    shared.save_pretrained(os.environ["RANK"])
