"""An oscillator, plus noise and steady partials shaped to the band powers."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import max_pool1d

from drumvae import dsp, shaping
from drumvae.frontends import grid
from drumvae.frontends.hit import Hit
from drumvae.frontends.layers import BANDS, FLOOR, SLOWEST_DECAY, Layers, decay_rates
from drumvae.frontends.tone import HARMONICS
from drumvae.inverters.base import Inverter
from drumvae.inverters.shaper import HOP, Shaper
from drumvae.parts import constants

STEP = 16  # samples between the values that control the oscillator and the limiter

# Powers relative to the loudest moment.
FADED = 10 ** (-35 / 10)  # from here on a sound may only fall
SILENT = 10 ** (-70 / 10)
BURSTS_CELL = 24  # until then, 80 ms in, it may rise all the same, as a clap does
# Many samples are trimmed while they still sound. No power falls faster than time ** -RELEASE.
RELEASE = 20.0

INAUDIBLE = 1e-8  # mean square
LIMITING = 0.85  # of the excess, in dB: all of it would flatten the peaks
SETTLED_CELL = 8  # from here on, 13 ms in, the pitch may only fall
# Bells, blocks and cymbals hold their pitch. A glide in so high a tone is the decoder's error,
# unless it is as wide as a zap's.
RIGID_FROM_HZ = 380.0
MEANT_OCTAVES = 0.8


class ToneNoise(Inverter):
    """Direct synthesis of `Hit` features, with no iterations.

    The tone starts as a rising sine, so that all kicks and toms layer. What is still sounding at
    the last cell goes on falling at its own rate, for up to six seconds in all.
    """

    inverts = Hit
    to_knots: Tensor
    beyond_s: Tensor
    may_rise: Tensor
    slowest: Tensor
    ages: Tensor
    widths_s: Tensor
    knot: Tensor
    share: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.shaper = Shaper()
        knots, seconds = torch.tensor(self.shaper.knots), self.shaper.seconds
        knot, share = dsp.locate(knots, torch.arange(0, int(knots[-1]) + 1, STEP))
        constants(
            self,
            to_knots=dsp.interpolation(grid.SECONDS, seconds),
            beyond_s=(seconds - grid.SECONDS[-1]).relu(),
            may_rise=seconds < grid.SECONDS[BURSTS_CELL],
            slowest=(-SLOWEST_DECAY * seconds).exp(),
            ages=grid.SECONDS[BURSTS_CELL:].log(),
            widths_s=torch.gradient(grid.SECONDS)[0],
            knot=knot,
            share=share,
        )

    def invert(self, features: Tensor, seeds: Sequence[int]) -> Tensor:
        layers = self.frontend.layers(features)
        power = self._dying(self._at_knots(layers.power))
        count = max(_extent(power.any(1)), self.shaper.head) + 1
        bands, harmonics = power[..., :count].tensor_split([BANDS], dim=1)
        to_knots = self.to_knots[:, :count]
        audio = self.shaper(bands, layers.peakiness @ to_knots, layers.ripple.mean(2), seeds)
        ceiling = audio.new_full((len(audio), 1), shaping.PEAK)
        if harmonics.max() > INAUDIBLE:
            tone = self._tone(harmonics, self._steady(layers) @ to_knots)
            audio[:, : tone.shape[1]] += tone
            ceiling = ceiling.maximum(tone.abs().amax(1, keepdim=True))
        # The features are those of a sound at the usual peak. Above it, the random layers happen
        # to add up as the real ones did not.
        return _limited(audio, ceiling)

    def _at_knots(self, power: Tensor) -> Tensor:
        """Powers at the cells to powers at the knots, with tails that run on or are let down."""
        levels = ((power - FLOOR).relu() + 1e-14).log()  # a decoder only gets near the floor
        ages = RELEASE * self.ages
        early, late = levels.tensor_split([BURSTS_CELL], dim=2)
        levels = torch.cat([early, (late + ages).cummax(2).values - ages], 2)
        rates = decay_rates(levels, levels.shape[2] - 1)
        return (levels @ self.to_knots - rates[..., None] * self.beyond_s).clamp(min=-40).exp()

    def _dying(self, power: Tensor) -> Tensor:
        """Powers [batch, rows, knots] that do not come back once faint, and that end in zeros."""
        total = power.sum(1)
        loudest, when = total.max(1, keepdim=True)
        rising = self.may_rise | (self.shaper.seconds < self.shaper.seconds[when])
        faded = (~rising & (total < FADED * loudest)).cummax(1).values
        ceiling = torch.where(faded, total / self.slowest, math.inf).cummin(1).values * self.slowest
        gain = (ceiling / total).clamp(max=1) * (ceiling > SILENT * loudest)
        gain[:, -1] = 0
        return power * gain[:, None]

    def _steady(self, layers: Layers) -> Tensor:
        """The tone's Hz [batch, 1, cells], free to sweep down but not to wobble."""
        pitch = layers.hz[:, 0].log2()
        weights = (layers.levels[:, BANDS] / 2).exp() * self.widths_s
        weights = weights / weights.sum(1, keepdim=True)
        attack, body = pitch.tensor_split([SETTLED_CELL], dim=1)
        pitch = torch.cat([attack, dsp.falling(body, weights[:, SETTLED_CELL:])], 1)
        mean = (weights * pitch).sum(1, keepdim=True)
        octaves = (weights * (pitch - mean).square()).sum(1, keepdim=True).sqrt()
        rigid = (mean - math.log2(RIGID_FROM_HZ)).clamp(0, 0.5) * 2
        rigid = rigid * (2 - 2 * octaves / MEANT_OCTAVES).clamp(0, 1)
        return pitch.lerp(mean, rigid).exp2()[:, None]

    def _tone(self, power: Tensor, hz: Tensor) -> Tensor:
        """The oscillator [batch, samples], for as long as it can be heard."""
        heard = power > INAUDIBLE
        controls = torch.cat([hz, (2 * power * heard).sqrt()], 1)
        last = _extent(heard.any(1))
        steps = self.shaper.knots[last] // STEP + 1
        knot, share = self.knot[:steps], self.share[:steps]
        following = (knot + 1).clamp(max=last)
        controls = controls.index_select(2, knot).lerp(controls.index_select(2, following), share)
        # Apple's GPUs have no float64, which a sum over thousands of cycles needs.
        turns = (controls[:, 0] * (STEP / grid.RATE)).cpu().double()
        starts = (turns.cumsum(1) - turns).frac().to(controls)
        ramp = torch.arange(STEP, device=hz.device) / STEP
        phase = torch.addcmul(starts[:, :-1, None], turns.to(controls)[:, :-1, None], ramp)
        phase = phase.flatten(1) * (2 * math.pi)
        tone = torch.zeros_like(phase)
        for row, harmonic in enumerate(HARMONICS):
            if extent := _extent(heard[:, row]):
                amplitude = _upsampled(
                    controls[:, row + 1, : self.shaper.knots[extent] // STEP + 1]
                )
                part = slice(amplitude.shape[1])
                tone[:, part].addcmul_(amplitude, (phase[:, part] * harmonic).sin_())
        return tone


def _extent(flags: Tensor) -> int:
    """How many columns of [batch, columns] it takes to hold every true value."""
    return int((flags * torch.arange(1, flags.shape[1] + 1, device=flags.device)).max())


def _upsampled(values: Tensor) -> Tensor:
    """Straight lines between values that lie ``STEP`` samples apart [batch, samples]."""
    ramp = torch.arange(STEP, device=values.device) / STEP
    return torch.addcmul(values[:, :-1, None], values.diff()[:, :, None], ramp).flatten(1)


def _limited(audio: Tensor, ceiling: Tensor) -> Tensor:
    """Turn down, in place, the moments of audio [batch, samples] above ``ceiling`` [batch, 1]."""
    over = audio.unflatten(1, (-1, HOP)).abs().amax(2) > ceiling
    loud = audio[:, : (_extent(over) + 1) * HOP].abs()
    peaks = max_pool1d(loud, 3 * STEP, STEP, padding=3 * STEP // 2)
    gain = _upsampled((ceiling / peaks).clamp(max=1) ** LIMITING)
    audio[:, : gain.shape[1]] *= gain
    return audio
