"""The studio frontend and its inverter, against signals whose properties are known."""

import drums
import numpy as np
import pytest
import torch
from scipy import signal
from sklearn.isotonic import isotonic_regression

from drumvae import DrumVAE, Sound, dsp
from drumvae.evaluation.defects import faults
from drumvae.frontends.bands import Pooling
from drumvae.frontends.grid import SECONDS

RATE = drums.RATE


@pytest.fixture(scope="module")
def vae():
    return DrumVAE.from_preset("studio")


def rebuilt(vae, audio):
    return vae.synthesize(vae.analyze(Sound(audio, RATE)), seed=0).audio


def noise(length_s, seed=0):
    return np.random.default_rng(seed).standard_normal(round(length_s * RATE))


def level_db(audio, start_s, end_s):
    return 10 * np.log10(np.mean(audio[round(start_s * RATE) : round(end_s * RATE)] ** 2))


def flatness(audio):
    hz, power = signal.welch(audio[:RATE], RATE, nperseg=8192)
    power = power[(hz > 2000) & (hz < 6000)]
    return np.exp(np.log(power).mean()) / power.mean()


@pytest.mark.parametrize("pitch_hz", [41, 55, 98, 180])
@pytest.mark.parametrize("polarity", [1, -1])
def test_a_kick_comes_back_cycle_for_cycle_and_always_starts_upwards(vae, pitch_hz, polarity):
    kick = drums.kick(pitch_hz)
    ours = rebuilt(vae, polarity * kick)
    assert np.corrcoef(ours[:6000], kick[:6000])[0, 1] > 0.9


def test_a_clap_keeps_its_bursts(vae):
    seconds = np.arange(RATE // 4) / RATE
    envelope = sum(np.exp(-(seconds - at) / 0.002) * (seconds >= at) for at in (0, 0.012, 0.024))
    ours = rebuilt(vae, noise(0.25) * (envelope + 0.02 * np.exp(-seconds / 0.03)))
    for at in (0.012, 0.024):
        assert level_db(ours, at, at + 0.003) > level_db(ours, at - 0.005, at - 0.003) + 10


def test_partials_ring_and_noise_does_not(vae):
    seconds = np.arange(RATE) / RATE
    rng = np.random.default_rng(0)
    bell = sum(np.sin(2 * np.pi * hz * seconds + hz) for hz in rng.uniform(1000, 9000, 120))
    decay = np.exp(-5 * seconds)
    assert flatness(rebuilt(vae, bell * decay)) < 0.2
    assert flatness(rebuilt(vae, noise(1) * decay)) > 0.4


def test_a_cymbal_that_was_cut_dies_away_at_its_own_rate(vae):
    ours = rebuilt(vae, noise(2) * 10 ** (-15 * np.arange(2 * RATE) / RATE / 20))
    assert level_db(ours, 1, 1.2) - level_db(ours, 3, 3.2) == pytest.approx(30, abs=4)
    assert not faults(Sound(ours, RATE))


def test_a_tail_does_not_come_back(vae):
    echoed = np.concatenate([drums.hihat(), np.zeros(RATE // 4), 0.05 * drums.hihat()])
    assert "comes_back" in faults(Sound(echoed, RATE))
    assert not faults(Sound(rebuilt(vae, echoed), RATE))


def test_the_view_holds_the_sound_s_power_where_it_is(vae):
    kick = drums.kick(110, sweep=0)
    (power,), hz, seconds = vae.frontend.view(vae.analyze([Sound(kick, RATE)]))
    cell = int((seconds - 0.1).abs().argmin())
    assert hz[power[:, cell].argmax()] == pytest.approx(110, abs=15)
    assert 10 * power[:, cell].sum().log10() == pytest.approx(level_db(kick, 0.082, 0.118), abs=1.5)


@pytest.mark.parametrize("length", [3, 40, 300, 2000])
def test_very_short_sounds_give_finite_features(vae, length):
    assert (
        vae.frontend(vae.frontend.window_of(noise(1)[:length].astype("f"))[None]).isfinite().all()
    )


def test_a_wobbling_pitch_is_steadied(vae):
    seconds = np.arange(RATE) / RATE
    phase = 2 * np.pi * np.cumsum(100 + 6 * np.sin(2 * np.pi * 7 * seconds)) / RATE
    ours = rebuilt(vae, np.sin(phase) * np.exp(-6 * seconds))
    rises = np.flatnonzero((ours[:-1] < 0) & (ours[1:] >= 0))[10:40]
    assert np.ptp(RATE / np.diff(rises)) < 6  # the input's is 12


@pytest.mark.parametrize("rate", [700, 11_025])
def test_pooling_gives_the_mean_around_each_cell(rate):
    seconds = np.arange(2 * rate) / rate
    pooled = Pooling(len(seconds), 1 / rate)(np.exp(-3 * seconds).astype(np.float32))
    assert pooled[20:-1] == pytest.approx(np.exp(-3 * SECONDS[20:-1].numpy()), rel=0.03)


def test_falling_is_isotonic_regression():
    values, weights = np.random.default_rng(0).random((2, 30))
    values -= np.linspace(0, 1, 30)
    ours = dsp.falling(torch.tensor(values)[None], torch.tensor(weights)[None])[0]
    assert np.allclose(ours, isotonic_regression(values, sample_weight=weights, increasing=False))


def test_a_bell_does_not_glide(vae):
    seconds = np.arange(RATE // 2) / RATE
    phase = 2 * np.pi * np.cumsum(1200 * (1 + 0.1 * np.exp(-seconds / 0.05))) / RATE
    ours = rebuilt(vae, np.sin(phase) * np.exp(-15 * seconds))
    early, late = (np.abs(np.fft.rfft(ours[at : at + 1000], RATE)).argmax() for at in (0, 6000))
    assert abs(early - late) < 15  # the input's differ by 90 Hz
