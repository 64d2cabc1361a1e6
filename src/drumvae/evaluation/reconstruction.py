"""How far a rebuilt sound is from its original."""

import math

import numpy as np
from scipy import fft, signal

from drumvae.evaluation.hearing import LEAD_MS, RATE, TOP_HZ, Hearing, decibels, loudness, smooth
from drumvae.evaluation.pitch import Partial
from drumvae.sound import Sound, resample

HEAD_S = 0.25

_ATTACK_MS = 30
# A window's length at RATE, and bands per octave: fine in time or fine in frequency.
_RESOLUTIONS = {"short": (256, 2), "medium": (1_024, 6), "long": (4_096, 12)}


def errors(original: Sound, rebuilt: Sound, *, sample_rate: int | None = None) -> dict[str, float]:
    """Return the errors of ``rebuilt``, once the onsets and levels of the two are matched.

    Parameters
    ----------
    sample_rate
        The lowest rate among the pipelines that are compared. All errors but ``whole_error_db``
        leave out what that rate cannot hold and what follows the first ``HEAD_S`` seconds.
    """
    whole = Hearing(original), Hearing(rebuilt)
    shared = whole
    if sample_rate is not None and sample_rate < 2 * TOP_HZ:
        shared = _heard_at(original, sample_rate), _heard_at(rebuilt, sample_rate)
    heads = _matched(*(hearing.audio[: round(HEAD_S * RATE)] for hearing in shared))
    spectral = {
        f"{name}_error_db": _spectral_error(heads, *resolution)
        for name, resolution in _RESOLUTIONS.items()
    }
    attacks = [smooth(one.registers, 2)[:, LEAD_MS - 2 : LEAD_MS + _ATTACK_MS] for one in shared]
    wholes = _matched(*(hearing.audio for hearing in whole))
    return {
        "reconstruction_error_db": float(np.mean(list(spectral.values()))),
        **spectral,
        "whole_error_db": _spectral_error(wholes, *_RESOLUTIONS["medium"]),
        "attack_error_db": _level_error(*attacks),
        "pitch_error_cents": abs(1200 * math.log2(Partial(whole[1]).hz / Partial(whole[0]).hz)),
    }


def _heard_at(sound: Sound, rate: int) -> Hearing:
    return Hearing(Sound(resample(sound.audio, sound.sample_rate, rate), rate))


def _matched(original: np.ndarray, rebuilt: np.ndarray) -> np.ndarray:
    """Stack the two, with the second scaled to the first's energy over ``HEAD_S``."""
    first, second = (np.linalg.norm(audio[: round(HEAD_S * RATE)]) for audio in (original, rebuilt))
    return np.stack([original, rebuilt * first / (second + 1e-12)])


def _spectral_error(pair: np.ndarray, size: int, bands_per_octave: int) -> float:
    window = signal.windows.hann(size, sym=False).astype(np.float32)
    padded = np.pad(pair, ((0, 0), (size // 2, 0)))
    frames = np.lib.stride_tricks.sliding_window_view(padded, size, axis=1)[:, :: size // 4]
    power = np.abs(fft.rfft(frames * window)) ** 2 * 2 / (size * window @ window)
    edges_hz = TOP_HZ / 2 ** np.arange(0, 9.5, 1 / bands_per_octave)
    edges = np.unique((edges_hz * size / RATE).astype(int))
    return _level_error(*np.add.reduceat(power, edges, axis=-1)[..., :-1])


def _level_error(first: np.ndarray, second: np.ndarray) -> float:
    """Return the mean difference in dB, each cell counting by the louder of its two values."""
    weight = loudness(np.maximum(first, second))
    return float(
        (weight * np.abs(decibels(first) - decibels(second))).sum() / (weight.sum() + 1e-9)
    )
