"""Stereo from mono, such that the mean of the two channels is the mono sound."""

import numpy as np

from drumvae import dsp
from drumvae.editing import levels

_CEILING = 0.99
_ECHOES_S = (0.001, 0.02)
_CENTRED_BELOW_HZ = 200.0
_SIDE_LEVEL = 0.8  # at width 1, which leaves the channels a correlation of about 0.2


def widened(audio: np.ndarray, rate: int, width: float, seed: int) -> np.ndarray:
    """Add a burst of faint echoes to one channel and take it from the other [2, frames]."""
    first, last = (round(seconds * rate) for seconds in _ECHOES_S)
    echoes = np.zeros(last, np.float32)
    echoes[first:] = np.random.default_rng(seed).standard_normal(last - first)
    echoes[first:] *= np.geomspace(1, 0.03, last - first)
    echoes *= _SIDE_LEVEL * width / np.linalg.norm(echoes)

    size = dsp.fast_size(len(audio) + 3 * last)
    # A causal high-pass of the second order keeps the bass in the centre.
    s = (1j * np.fft.rfftfreq(size, 1 / rate) / _CENTRED_BELOW_HZ).astype(np.complex64)
    response = dsp.rfft(echoes, size) * s * s / (s * s + 2**0.5 * s + 1)
    side = levels.fitted(np.fft.irfft(dsp.rfft(audio, size) * response), rate, len(audio))
    side *= levels.limiting((_CEILING - np.abs(audio)) / (np.abs(side) + 1e-9))
    return np.stack([audio + side, audio - side])
