"""The layers of a hit's features: how two hits differ to the ear, and how to vary one."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import avg_pool1d, pad

from drumvae import dsp
from drumvae.frontends import grid, texture, tone

FLOOR = 1e-9  # mean square: -90 dB in each band
BANDS = len(grid.HZ)
POWERS = BANDS + len(tone.HARMONICS)
SLOWEST_DECAY = 12 * math.log(10) / 10  # in log power per second: 12 dB

# Levels are compared as power ** COMPRESSION, so an error 60 dB down counts a sixteenth.
COMPRESSION = 0.1
# What each term of the distance weighs, beside the error of the levels.
FAINT, TEXTURE, PITCH, PEAKS, ROUGHNESS, BURSTS = 0.02, 0.5, 4.0, 1.0, 3.0, 1.0
_SECONDS = grid.SECONDS.tolist()
_ATTACK_CELLS, _BODY_CELLS = slice(28), slice(16, None)  # up to 110 ms; from 35 ms

# Standard deviations of the random changes, in log power.
EQUALISING, DAMPING = 0.5, 0.15

# Beside the bands, their sums: eight wide registers and the whole sound.
_SUMS = torch.cat(
    [pad(grid.shares(grid.HZ[::9], grid.HZ), (0, POWERS - BANDS)), torch.ones(1, POWERS)]
)
_WEIGHTS = torch.tensor([1.0] * BANDS + [6.0] + [0.5] * 4 + [2.0] * 8 + [6.0])[:, None]
_UPPER_SUMS = slice(POWERS + 3, None)
_TO_TEXTURE = dsp.interpolation(texture.HZ, grid.HZ)
_CURVES = dsp.interpolation(torch.linspace(0, 1, 6), torch.linspace(0, 1, BANDS)).T


class Layers(NamedTuple):
    """Features in their own units, each [batch, rows, cells].

    ``levels`` are the log mean squares of the bands and then of the tone's harmonics, ``peakiness``
    and ``ripple`` are those of `texture.measure`, and ``pitch`` is the log of the tone's Hz.
    """

    levels: Tensor
    peakiness: Tensor
    ripple: Tensor
    pitch: Tensor

    @property
    def power(self) -> Tensor:
        """The mean squares of the bands and harmonics, with the floor taken off."""
        return (self.levels.clamp(max=5).exp() - FLOOR).relu()

    @property
    def hz(self) -> Tensor:
        """The tone's frequency."""
        return self.pitch.exp().clamp(10, 6000)


def decay_rates(levels: Tensor, last: int) -> Tensor:
    """How fast log powers [..., cells] fall, per second, on their way to the cell ``last``."""
    first = last - 8
    pairs = levels[..., first - 1 : first + 1] - levels[..., last - 1 : last + 1]
    rates = pairs.sum(-1) / (2 * (_SECONDS[last] - _SECONDS[first]))
    return rates.clamp(min=SLOWEST_DECAY)


def varied(layers: Layers, generator: torch.Generator) -> Layers:
    """Each hit equalised, damped and rebalanced at random, at the level that it had."""
    power = layers.power
    seconds = grid.SECONDS.to(power.device)
    draws = torch.randn(len(power), 8, 1, generator=generator).to(power.device)
    curve, damping, balance = draws.split([6, 1, 1], 1)
    envelope = power.sum(1, keepdim=True) + 1e-20
    energy = envelope * grid.WIDTHS_S.to(power.device)
    centre_s = (energy * seconds).sum(2, keepdim=True) / energy.sum(2, keepdim=True)
    gain = torch.cat([_CURVES.to(power.device) @ curve, balance.expand(-1, POWERS - BANDS, 1)], 1)
    loss = DAMPING * damping.relu() * seconds / (centre_s + 0.01)
    power = power * (EQUALISING * gain).exp() * (-loss).clamp(min=-30).exp()
    power *= envelope.amax(2, True) / (power.sum(1, True).amax(2, True) + 1e-20)
    return layers._replace(levels=(power + FLOOR).log())


def distance(estimate: Layers, target: Layers) -> Tensor:
    """Errors of level, texture and pitch [batch], each counted as far as it can be heard."""
    ours, theirs = _loudness(estimate.levels), _loudness(target.levels)
    power = target.levels.exp()
    heard = (_TO_TEXTURE.to(power.device) @ power[:, :BANDS]) ** 0.12
    fine = (estimate.peakiness - target.peakiness).square() * heard
    fine = fine + (estimate.ripple - target.ripple).square() * 2 * heard.mean(2, True)
    # Absolute down to 50 cents, so that the median error is pressed, not only the worst.
    detuning = ((estimate.pitch - target.pitch).square() + 0.03**2).sqrt()
    error = ours - theirs
    our_peaks, their_peaks = _peaks(ours), _peaks(theirs)
    terms = (
        error.square() * _WEIGHTS.to(power.device),
        FAINT * (estimate.levels - target.levels).square(),
        TEXTURE * fine,
        PITCH * detuning * (power[:, BANDS, None] ** 0.2 + 0.01),
        PEAKS * (our_peaks - their_peaks).square(),
        # Where it cannot tell which bands hold the modes, a model should guess rather than blur.
        ROUGHNESS * (_spread(our_peaks) - _spread(their_peaks)).square(),
        BURSTS * error[:, _UPPER_SUMS, _ATTACK_CELLS].diff().square(),
    )
    return torch.stack([term.mean((1, 2)) for term in terms]).sum(0)


def _loudness(levels: Tensor) -> Tensor:
    """The rows and their sums on a compressed scale [batch, rows + sums, cells]."""
    levels = levels.clamp(max=3)
    sums = (_SUMS.to(levels.device) @ levels.exp() + FLOOR).log()
    return (torch.cat([levels, sums], 1) * COMPRESSION).exp() / COMPRESSION


def _peaks(loudness: Tensor) -> Tensor:
    """How far each band stands above its two neighbours, in four stretches of the body."""
    lasting = loudness[:, :BANDS, _BODY_CELLS].unflatten(2, (4, -1)).mean(3)
    return lasting.diff(n=2, dim=1) / -2


def _spread(peaks: Tensor) -> Tensor:
    return (avg_pool1d(peaks.square().mT, 10, 4) + 1e-4).sqrt()
