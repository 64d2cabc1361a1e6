"""The bands and time cells on which a hit is described, and power measured on them."""

import math
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import pad

from drumvae import dsp

RATE = 44_100
WINDOW_S = 1.95  # many sample libraries fade their cymbals at 2 s


def warped(first: float, last: float, knee: float, count: int) -> Tensor:
    """Points spaced evenly below ``knee`` and logarithmically above it."""
    steps = torch.linspace(
        math.log(first + knee), math.log(last + knee), count, dtype=torch.float64
    )
    return (steps.exp() - knee).clamp(min=first).float()


SECONDS = warped(0.0, 1.85, 0.015, 64)  # 1.2 ms apart at the onset, 140 ms at the end
HZ = warped(30.0, 20_000.0, 300.0, 64)  # 22 Hz apart at the bottom, a tenth of an octave above

# Slower subband signals would show as steps in the first cells.
_SLOWEST_HZ = 600


@cache
def pooling(count: int, step_s: float, *, circular: bool = False) -> Tensor:
    """The matrix that averages values ``step_s`` apart into the cells [count, cells].

    If ``circular``, the last values lie before the onset. They hold what a filter has smeared
    there, and are mirrored back.
    """
    steps = torch.arange(count)
    wrapped = (steps > count - count // 8) & circular
    seconds = torch.where(wrapped, count - steps, steps) * step_s
    weights = dsp.interpolation(SECONDS, seconds) * (seconds < WINDOW_S)
    weights[:, 0] /= 1 + circular
    whole = torch.gradient(SECONDS)[0] / step_s
    whole[0] /= 2
    whole[-1] = whole[-1] / 2 + (WINDOW_S - SECONDS[-1]) / step_s
    return (weights / whole[:, None]).T.contiguous()


class Bank:
    """Zero-phase band filters for signals of ``size`` samples, given as power gains [bands, bins].

    Each band is cut from one long FFT and brought back to time at a rate that suits its width.
    """

    def __init__(self, gains: Tensor, size: int) -> None:
        passed = (gains > 0).int()
        first = passed.argmax(1)
        widths = passed.sum(1).clamp(min=_SLOWEST_HZ * size // RATE)
        lengths = 2 ** widths.log2().ceil().int()
        self.order = lengths.argsort(stable=True).argsort()
        self.widest = int(lengths.max())
        self.groups = []
        for length in lengths.unique().tolist():
            bands = (lengths == length).nonzero()[:, 0]
            bins = first[bands, None] + torch.arange(length)
            response = pad(gains[bands], (0, length)).gather(1, bins).sqrt() * 2**0.5 / size
            pool = pooling(length, size / length / RATE, circular=True)
            self.groups.append((first[bands], response.to(torch.complex64), pool))

    def __call__(self, spectrum: Tensor) -> Tensor:
        """The mean square [bands, cells] of the signal whose real FFT is ``spectrum``."""
        spectrum, powers = pad(spectrum, (0, self.widest)), []
        for starts, response, pool in self.groups:
            cuts = spectrum.unfold(0, len(pool), 1).index_select(0, starts).mul_(response)
            powers.append(dsp.power(torch.fft.ifft(cuts, norm="forward")) @ pool)
        return torch.cat(powers)[self.order]


def shares(centres: Tensor, hz: Tensor) -> Tensor:
    """How each frequency divides between the two nearest bands [centres, hz], smoothly."""
    return (dsp.interpolation(centres, hz) * math.pi / 2).sin().square()


_STRIDES = (1, 3, 9)


@cache
def _bank(size: int) -> Bank:
    hz = torch.fft.rfftfreq(size, 1 / RATE)
    return Bank(torch.cat([shares(HZ[::stride], hz) for stride in _STRIDES]), size)


def band_power(spectrum: Tensor) -> Tensor:
    """A signal's mean square in each band and cell [bands, cells], from its real FFT.

    Narrow bands smear an attack, so wider ones then move their power to the right time.
    """
    levels = _bank(2 * len(spectrum) - 2)(spectrum).split([len(HZ[::step]) for step in _STRIDES])
    power = levels[0]
    for stride, wide in zip(_STRIDES[1:], levels[1:], strict=True):
        members = shares(HZ[::stride], HZ)
        power = power * (members.T @ (wide / (members @ power + 1e-14)))
    return power
