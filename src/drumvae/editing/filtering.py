"""Equalisers that change over a hit. They are minimum-phase, so nothing sounds before its time."""

from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from drumvae import dsp

# Gains are given at these frequencies: half an octave apart, and closer where cymbals live.
HZ = torch.cat([50 * 2 ** (torch.arange(13) / 2), 4_000 * 2 ** (torch.arange(8) / 3)])

_RESPONSE_S = 0.023
_FFT_RESPONSES = 4


class Equaliser:
    """Filters one sound, as often as wanted, by gains that crossfade between ``seconds``.

    All channels get the same filter, so the stereo image stays. The last gains hold to the end.
    """

    def __init__(self, audio: np.ndarray, rate: int, seconds: Tensor | None = None) -> None:
        self.shape, self.rate = audio.shape, rate
        self.taps = 2 ** round(np.log2(_RESPONSE_S * rate))
        self.hop = (_FFT_RESPONSES - 1) * self.taps
        samples = pad(torch.tensor(np.atleast_2d(audio)), (0, -audio.shape[-1] % self.hop))
        blocks = samples.unflatten(1, (-1, self.hop))
        self.count, self.knots = blocks.shape[1], 1 if seconds is None else len(seconds)
        # A piece is the share of one block that goes through one filter.
        self.block, self.knot = torch.arange(self.count), torch.zeros(self.count, dtype=torch.long)
        if seconds is not None:
            shares = dsp.interpolation(seconds, torch.arange(samples.shape[1]) / rate)
            shares = shares.unflatten(1, (-1, self.hop))
            self.knot, self.block = shares.amax(2).nonzero().T
            blocks = blocks[:, self.block] * shares[self.knot, self.block]
        self.pieces = torch.fft.rfft(blocks, self.hop + self.taps)

    def __call__(self, gains_db: Tensor) -> np.ndarray:
        """The sound under gains [seconds, HZ], at its own length."""
        responses = torch.fft.rfft(self._impulses(gains_db), self.hop + self.taps)
        spectra = self.pieces * responses[self.knot]
        if len(self.block) > self.count:
            summed = spectra.new_zeros(len(spectra), self.count, spectra.shape[2])
            spectra = summed.index_add_(1, self.block, spectra)
        frames = torch.fft.irfft(spectra)
        frames[:, 1:, : self.taps] += frames[:, :-1, self.hop :]
        return frames[..., : self.hop].flatten(1)[:, : self.shape[-1]].numpy().reshape(self.shape)

    def power(self) -> Tensor:
        """The sound's energy in each of the crossfades, around each frequency [seconds, HZ]."""
        bands = spread(torch.fft.rfftfreq(self.hop + self.taps, 1 / self.rate))
        pieces = dsp.power(self.pieces).sum(0) @ bands.T
        return pieces.new_zeros(self.knots, len(HZ)).index_add_(0, self.knot, pieces)

    def _impulses(self, gains_db: Tensor) -> Tensor:
        level, phase, taper = _minimum_phase(self.rate, self.taps)
        size, angle = (gains_db @ level).exp(), gains_db @ phase
        impulses = torch.fft.irfft(torch.complex(size * angle.cos(), size * angle.sin()))
        return impulses[:, : self.taps] * taper


def spread(hz: Tensor) -> Tensor:
    """The matrix that takes values at `HZ` to other frequencies [HZ, hz]."""
    return dsp.interpolation(HZ.log(), hz.float().clamp(min=1).log())


@cache
def _minimum_phase(rate: int, taps: int) -> tuple[Tensor, Tensor, Tensor]:
    """The log amplitude and phase that a dB at each of `HZ` adds, and a window for impulses."""
    cepstra = torch.fft.irfft(spread(torch.fft.rfftfreq(2 * taps, 1 / rate)) * np.log(10) / 20)
    cepstra[:, 1:taps] *= 2
    cepstra[:, taps + 1 :] = 0
    log = torch.fft.rfft(cepstra)
    return log.real.contiguous(), log.imag.contiguous(), torch.linspace(3, 0, taps).clamp(max=1)
