"""Equalisers that change over a hit. They are minimum-phase, so nothing sounds before its time."""

import math
from functools import lru_cache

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

    def __init__(self, audio: np.ndarray, rate: int, seconds: tuple[float, ...] = (0,)) -> None:
        self.shape, self.rate, self.knots = audio.shape, rate, len(seconds)
        self.taps = 2 ** round(np.log2(_RESPONSE_S * rate))
        self.hop = (_FFT_RESPONSES - 1) * self.taps
        samples = pad(torch.tensor(np.atleast_2d(audio)), (0, -audio.shape[-1] % self.hop))
        blocks = samples.unflatten(1, (-1, self.hop))
        self.count = blocks.shape[1]
        # A piece is the share of one block that goes through one filter.
        block, knot, shares = _crossfades(seconds, rate, self.hop)
        fading = int((block < self.count).sum())
        held = torch.arange(self.count)[int(block[-1]) + 1 if fading else 0 :]
        self.block = torch.cat([block[:fading], held])
        self.knot = pad(knot[:fading], (0, len(held)), value=self.knots - 1)
        pieces = blocks.index_select(1, self.block)
        pieces[:, :fading] *= shares[:fading]
        self.pieces = torch.fft.rfft(pieces, self.hop + self.taps)

    def __call__(self, gains_db: Tensor) -> np.ndarray:
        """The sound under gains [seconds, HZ], at its own length."""
        responses = torch.fft.rfft(self._impulses(gains_db), self.hop + self.taps)
        spectra = self.pieces * responses.index_select(0, self.knot)
        if len(self.block) > self.count:
            summed = spectra.new_zeros(len(spectra), self.count, spectra.shape[2])
            spectra = summed.index_add_(1, self.block, spectra)
        frames = torch.fft.irfft(spectra)
        frames[:, 1:, : self.taps] += frames[:, :-1, self.hop :]
        return frames[..., : self.hop].flatten(1)[:, : self.shape[-1]].numpy().reshape(self.shape)

    def power(self) -> Tensor:
        """The sound's energy in each of the crossfades, around each frequency [seconds, HZ]."""
        bands = _spread(self.rate, self.hop + self.taps)
        pieces = dsp.power(self.pieces).sum(0) @ bands.T
        return pieces.new_zeros(self.knots, len(HZ)).index_add_(0, self.knot, pieces)

    def _impulses(self, gains_db: Tensor) -> Tensor:
        level, phase, taper = _minimum_phase(self.rate, self.taps)
        size, angle = (gains_db @ level).exp(), gains_db @ phase
        impulses = torch.fft.irfft(torch.complex(size * angle.cos(), size * angle.sin()))
        return impulses[:, : self.taps] * taper


@lru_cache(8)
def _crossfades(seconds: tuple[float, ...], rate: int, hop: int) -> tuple[Tensor, Tensor, Tensor]:
    """Up to the last of ``seconds``: each piece's block, its knot, and its gain [pieces, hop]."""
    if len(seconds) == 1:
        return torch.arange(0), torch.arange(0), torch.zeros(0, hop)
    times = torch.arange(math.ceil(seconds[-1] * rate / hop) * hop) / rate
    shares = dsp.interpolation(torch.tensor(seconds), times).unflatten(1, (-1, hop))
    block, knot = shares.amax(2).T.nonzero().T
    return block, knot, shares[knot, block]


@lru_cache(16)
def _spread(rate: int, size: int) -> Tensor:
    """The matrix that takes values at `HZ` to the bins of a real FFT [HZ, bins]."""
    return dsp.interpolation(HZ.log(), torch.fft.rfftfreq(size, 1 / rate).clamp(min=1).log())


@lru_cache(8)
def _minimum_phase(rate: int, taps: int) -> tuple[Tensor, Tensor, Tensor]:
    """The log amplitude and phase that a dB at each of `HZ` adds, and a window for impulses."""
    cepstra = torch.fft.irfft(_spread(rate, 2 * taps) * np.log(10) / 20)
    cepstra[:, 1:taps] *= 2
    cepstra[:, taps + 1 :] = 0
    log = torch.fft.rfft(cepstra)
    return log.real.contiguous(), log.imag.contiguous(), torch.linspace(3, 0, taps).clamp(max=1)
