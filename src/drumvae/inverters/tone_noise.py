"""An oscillator, plus noise and steady partials shaped to the band powers."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import max_pool1d

from drumvae import dsp, shaping
from drumvae.frontends import grid
from drumvae.frontends.hit import Hit
from drumvae.frontends.layers import BANDS, FLOOR, SLOWEST_DECAY, decay_rates
from drumvae.inverters.base import Inverter
from drumvae.inverters.oscillator import INAUDIBLE, Oscillator
from drumvae.inverters.shaper import HOP, Shaper
from drumvae.parts import constants

# Powers relative to the loudest moment.
FADED = 10 ** (-35 / 10)  # from here on a sound may only fall
SILENT = 10 ** (-70 / 10)
BURSTS_CELL = 24  # until then, 80 ms in, it may rise all the same, as a clap does
# Many samples are trimmed while they still sound. No power falls faster than time ** -RELEASE.
RELEASE = 20.0

LIMITING = 0.85  # of the excess, in dB: all of it would flatten the peaks
LIMITER_STEP = 16  # samples


class ToneNoise(Inverter):
    """Direct synthesis of `Hit` features, with no iterations.

    The tone starts as a rising sine, so that all kicks and toms layer. What is still sounding at
    the last cell goes on falling at its own rate, for up to six seconds in all.
    """

    inverts = Hit
    to_knots: Tensor
    beyond_s: Tensor
    settled: Tensor
    slowest: Tensor
    ages: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.shaper = Shaper()
        self.oscillator = Oscillator(self.shaper.knots)
        seconds = self.shaper.seconds
        constants(
            self,
            to_knots=dsp.interpolation(grid.SECONDS, seconds),
            beyond_s=(seconds - grid.SECONDS[-1]).relu(),
            settled=seconds >= grid.SECONDS[BURSTS_CELL],
            slowest=(-SLOWEST_DECAY * seconds).exp(),
            ages=grid.SECONDS[BURSTS_CELL:].log(),
        )

    def invert(self, features: Tensor, seeds: Sequence[int]) -> Tensor:
        layers = self.frontend.layers(features)
        power = self._at_knots(layers.power)
        gain = self._dying(power.sum(1))
        count = max(dsp.extents(gain.any(0, keepdim=True))[0], self.shaper.head) + 1
        power = power[..., :count] * gain[:, None, :count]
        bands, harmonics = power[:, :BANDS], power[:, BANDS:]
        to_knots = self.to_knots[:, :count]
        audio = self.shaper(bands, layers.peakiness @ to_knots, layers.ripple.mean(2), seeds)
        ceiling = audio.new_full((len(audio), 1), shaping.PEAK)
        if harmonics.max() > INAUDIBLE:
            tone = self.oscillator(harmonics, self.oscillator.steadied(layers) @ to_knots)
            audio[:, : tone.shape[1]] += tone
            ceiling = ceiling.maximum(tone.abs_().amax(1, keepdim=True))
        # The features are those of a sound at the usual peak. Above it, the random layers happen
        # to add up as the real ones did not.
        return _limited(audio, ceiling)

    def _at_knots(self, power: Tensor) -> Tensor:
        """Powers at the cells to powers at the knots, with tails that run on or are let down."""
        levels = (power - FLOOR).relu_().add_(1e-14).log_()  # a decoder only gets near the floor
        late, ages = levels[..., BURSTS_CELL:], RELEASE * self.ages
        late.copy_(late.add_(ages).cummax(2).values).sub_(ages)
        rates = decay_rates(levels, levels.shape[2] - 1)[..., None]
        return (levels @ self.to_knots).addcmul_(rates, self.beyond_s, value=-1).clamp_(-40).exp_()

    def _dying(self, total: Tensor) -> Tensor:
        """The gain that keeps a power [batch, knots] from coming back once faint, and ends it."""
        loudest, when = total.max(1, keepdim=True)
        falling = self.shaper.seconds >= self.shaper.seconds[when]
        faded = (falling & self.settled & (total < FADED * loudest)).cummax(1).values
        ceiling = torch.where(faded, total / self.slowest, math.inf).cummin(1).values * self.slowest
        gain = (ceiling / total).clamp_(max=1) * (ceiling > SILENT * loudest)
        gain[:, -1] = 0
        return gain


def _limited(audio: Tensor, ceiling: Tensor) -> Tensor:
    """Turn down, in place, the moments of audio [batch, samples] above ``ceiling`` [batch, 1]."""
    size = audio.abs()
    hops = max(dsp.extents(size.unflatten(1, (-1, HOP)).amax(2) > ceiling))
    if hops:
        window = 3 * LIMITER_STEP
        peaks = max_pool1d(size[:, : (hops + 1) * HOP], window, LIMITER_STEP, window // 2)
        gain = dsp.ramps((ceiling / peaks).clamp_(max=1) ** LIMITING, LIMITER_STEP)
        audio[:, : gain.shape[1]] *= gain
    return audio
