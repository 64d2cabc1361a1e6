"""Synthetic drum hits with known properties, so that the tests need no recordings."""

import numpy as np
import soundfile
from scipy import signal

RATE = 44_100


def _time(length_s, rate):
    return np.arange(round(length_s * rate)) / rate


def _decay(time, decay_s):
    """An envelope that falls 40 dB in ``decay_s``."""
    return 10 ** (-2 * time / decay_s)


def _noise(time, low_hz, high_hz, seed, rate):
    band = signal.butter(2, [low_hz, min(high_hz, 0.48 * rate)], "bandpass", fs=rate, output="sos")
    noise = signal.sosfilt(band, np.random.default_rng(seed).standard_normal(len(time)))
    return noise / noise.std()


def _level(audio):
    return (0.89 * audio / np.abs(audio).max()).astype(np.float32)


def kick(pitch_hz=55.0, decay_s=0.4, sweep=1.5, seed=0, rate=RATE):
    """A sine that settles on ``pitch_hz`` from ``1 + sweep`` times that, with a click."""
    time = _time(1.8 * decay_s, rate)
    phase = 2 * np.pi * pitch_hz * (time + sweep * 0.01 * (1 - np.exp(-time / 0.01)))
    click = 0.1 * _noise(time, 1_000, 5_000, seed, rate) * _decay(time, 0.02)
    return _level(np.sin(phase) * _decay(time, decay_s) + click)


def snare(pitch_hz=190.0, decay_s=0.25, seed=0, rate=RATE):
    time = _time(1.8 * decay_s, rate)
    head = np.sin(2 * np.pi * pitch_hz * time) * _decay(time, 0.7 * decay_s)
    return _level(head + 0.3 * _noise(time, 800, 7_000, seed, rate) * _decay(time, decay_s))


def hihat(low_hz=6_000.0, decay_s=0.12, seed=0, rate=RATE):
    time = _time(1.8 * decay_s, rate)
    return _level(_noise(time, low_hz, 16_000, seed, rate) * _decay(time, decay_s))


def write_library(folder, per_class=8, seed=0):
    """Fill ``folder`` with Kicks/, Snares/ and Hats/ of different drums, and return it."""
    rng = np.random.default_rng(seed)
    makers = {"Kicks": (kick, 60, 0.35), "Snares": (snare, 200, 0.25), "Hats": (hihat, 5_000, 0.12)}
    for name, (make, hz, decay_s) in makers.items():
        (folder / name).mkdir(parents=True)
        for index in range(per_class):
            tuning, length = 2 ** rng.uniform(-0.5, 0.5), 2 ** rng.uniform(-0.8, 0.8)
            audio = make(hz * tuning, decay_s * length, seed=rng.integers(2**31))
            soundfile.write(folder / name / f"{index:02}.wav", audio, RATE)
    return folder
