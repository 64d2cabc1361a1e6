"""The two random signals that the tone-noise inverter filters, and its random resonances."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from drumvae.frontends import grid, texture

PERIOD = 65_536  # of the partials, which therefore lie on a grid of 0.7 Hz

# One partial in each slot: one to a band at the bottom, then 40 to 90 Hz apart, as in a plate.
_SLOTS_HZ = torch.cat(
    [grid.warped(20.0, 300.0, 300.0, 11)[:-1], grid.warped(300.0, 21_000.0, 16_000.0, 335)]
).numpy()
_WIDTHS_HZ = np.diff(_SLOTS_HZ)
_PARTIAL_SPREAD = 0.8  # the standard deviation of their log powers

# A stick's click is one impulse, not a burst of noise: this share of the first cells' noise is.
_CLICK_SHARE = 0.4
_CLICK_SPAN, _CLICK_AT = 80, 44  # samples


class Carriers(NamedTuple):
    """Signals with a mean square of about 1, and the random numbers that shape them.

    ``signals`` [batch, 2, samples] are white noise and a sum of steady partials, ``powers``
    [batch, 2, bins] is the mean square of each by FFT bin, and ``ripple`` [batch, points] is
    standard normal at ``RIPPLE_HZ``.
    """

    signals: Tensor
    powers: Tensor
    ripple: Tensor


def draw(
    seeds: Sequence[int], length: int, *, onset: int, bins: int, device: torch.device
) -> Carriers:
    """Carriers for hits at the sample ``onset``. A greater ``length`` only continues them."""
    signals = np.empty((len(seeds), 2, length), np.float32)
    powers = np.full((len(seeds), 2, bins), 1 / bins, np.float32)
    ripple = np.empty((len(seeds), len(texture.RIPPLE_HZ)), np.float32)
    for row, rng in enumerate(map(np.random.default_rng, seeds)):
        rng.standard_normal(dtype=np.float32, out=ripple[row])
        powers[row, 1] = _fill_partials(signals[row, 1], bins, rng)
        _fill_noise(signals[row, 0], onset, rng)
    drawn = signals, powers, ripple.clip(-2.5, 2.5)
    return Carriers(*(torch.from_numpy(values).to(device) for values in drawn))


def _fill_partials(signal: np.ndarray, bins: int, rng: np.random.Generator) -> np.ndarray:
    """Write a sum of steady partials, and return its mean square by FFT bin."""
    place, turn = rng.random((2, len(_WIDTHS_HZ)))
    cycles = (_SLOTS_HZ[:-1] + _WIDTHS_HZ * (0.15 + 0.7 * place)) / grid.RATE
    level = _PARTIAL_SPREAD * rng.standard_normal(len(cycles)).clip(-2.3, 2.3)
    power = np.exp(level) * _WIDTHS_HZ * 2 / grid.RATE
    phasors = PERIOD * np.sqrt(power / 2) * np.exp(2j * np.pi * turn)
    spectrum = np.zeros(PERIOD // 2 + 1, np.complex64)
    spectrum[(cycles * PERIOD).astype(int)] = phasors
    period = np.fft.irfft(spectrum)
    for start in range(0, len(signal), PERIOD):
        signal[start : start + PERIOD] = period[: len(signal) - start]
    # The tenth that is added keeps a band that no partial fell into from getting a huge gain.
    return 0.1 / bins + np.bincount(np.rint(cycles * 2 * (bins - 1)).astype(int), power, bins)


def _fill_noise(signal: np.ndarray, onset: int, rng: np.random.Generator) -> None:
    rng.random(dtype=np.float32, out=signal)
    signal -= 0.5
    signal *= 12**0.5
    signal[onset : onset + _CLICK_SPAN] *= (1 - _CLICK_SHARE) ** 0.5
    signal[onset + _CLICK_AT] += (_CLICK_SPAN * _CLICK_SHARE) ** 0.5
