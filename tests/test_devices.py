"""Sampling, edits and training on the machine's GPU, or if it has none, on a pretend one."""

from contextlib import nullcontext

import drums
import numpy as np
import pytest
import torch
from matplotlib import pyplot
from pretend_gpu import PretendGPU

from drumvae import DrumVAE, Sound, plots
from drumvae.devices import choose_device

NAMES = ["studio", "29k-cvae"]
KICK, SNARE = (Sound(audio, drums.RATE) for audio in (drums.kick(), drums.snare()))
VERBS = {
    "sample": lambda vae: vae.sample(n=7, seed=0),
    "controls": lambda vae: vae.sample("snare", n=2, seed=0, brightness=0.6),
    "reconstruct": lambda vae: vae.reconstruct([KICK, SNARE], seed=0),
    "vary": lambda vae: vae.vary(SNARE, n=2, seed=0),
    "morph": lambda vae: vae.morph(KICK, SNARE, steps=3),
}


@pytest.fixture
def gpu(monkeypatch):
    """A context in which the device "auto" is a GPU."""
    if choose_device().type != "cpu":
        return nullcontext
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    return PretendGPU


@pytest.mark.parametrize(
    "mistake",
    [
        lambda there: there + torch.ones(2),
        lambda there: (2 * there).numpy(),
        lambda there: torch.ones(3)[there.long()],
    ],
)
def test_the_gpu_refuses_what_belongs_on_the_cpu(gpu, mistake):
    mistake(torch.ones(2))
    with gpu(), pytest.raises((RuntimeError, TypeError)):
        mistake(torch.ones(2).to(choose_device()))


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("name", NAMES)
def test_batches_on_a_gpu_sound_like_single_sounds_on_the_cpu(gpu, name, verb):
    expected = VERBS[verb](DrumVAE.from_pretrained(name))
    with gpu():
        vae = DrumVAE.from_pretrained(name, device="auto")
        assert vae.device.type != "cpu"
        made = VERBS[verb](vae)
    for one, other in zip(expected, made, strict=True):
        assert one.duration_s == pytest.approx(other.duration_s, rel=0.05)
        assert np.corrcoef(one.audio[:2000], other.audio[:2000])[0, 1] > 0.98


@pytest.mark.parametrize("inverter", ["librosa", "griffin-lim"])
def test_an_inverter_can_be_swapped_on_a_gpu(gpu, inverter):
    with gpu():
        vae = DrumVAE.from_pretrained("tiny-cvae", device="auto")
        vae.inverter = inverter
        assert vae.sample("hihat", seed=0).duration_s > 0.02


def test_figures_are_drawn_from_a_gpu(gpu):
    with gpu():
        figure = plots.reconstructions(DrumVAE.from_pretrained(device="auto"), [KICK])
    assert all(ax.collections for ax in figure.axes)
    pyplot.close(figure)


@pytest.mark.parametrize("start", [DrumVAE.from_preset, DrumVAE.from_pretrained])
@pytest.mark.parametrize("home", ["cpu", "auto"])
def test_a_model_trained_on_a_gpu_resumes_and_opens_on_the_cpu(gpu, start, home, tmp_path):
    library = drums.write_library(tmp_path / "Samples", per_class=3)
    for epochs in (1, 2):
        with gpu():
            vae = start().to(home)
            vae.fit(library, output=tmp_path / "model", epochs=epochs, shifts=(), progress=False)
    loaded = DrumVAE.from_pretrained(tmp_path / "model")
    assert [epoch["epoch"] for epoch in loaded.history] == [1, 2]
    assert {"kick", "snare", "hihat"} <= set(loaded.classes)
