"""Playing a hit's tone: a sine that may sweep, with its harmonics."""

import math

import torch
from torch import Tensor, nn

from drumvae import dsp
from drumvae.frontends import grid
from drumvae.frontends.layers import BANDS, Layers
from drumvae.frontends.tone import HARMONICS
from drumvae.parts import constants

STEP = 16  # samples between the values that control it
INAUDIBLE = 1e-8  # mean square

SETTLED_CELL = 8  # from here on, 13 ms in, the pitch may only fall
# Bells, blocks and cymbals hold their pitch. A glide in so high a tone is the decoder's error,
# unless it is as wide as a zap's.
RIGID_FROM_HZ = 380.0
MEANT_OCTAVES = 0.8


class Oscillator(nn.Module):
    """Follows a frequency and the harmonics' powers, which are given at the samples ``knots``."""

    widths_s: Tensor
    knot: Tensor
    share: Tensor

    def __init__(self, knots: list[int]) -> None:
        super().__init__()
        self.steps = [knot // STEP + 1 for knot in knots]
        knot, share = dsp.locate(torch.tensor(knots), torch.arange(0, knots[-1] + 1, STEP))
        constants(self, widths_s=grid.WIDTHS_S, knot=knot, share=share)

    def steadied(self, layers: Layers) -> Tensor:
        """The tone's Hz [batch, cells], free to sweep down but not to wobble."""
        pitch = layers.hz[:, 0].log2()
        weights = (layers.levels[:, BANDS] / 2).exp() * self.widths_s
        weights = weights / weights.sum(1, keepdim=True)
        pitch[:, SETTLED_CELL:] = dsp.falling(pitch[:, SETTLED_CELL:], weights[:, SETTLED_CELL:])
        mean = (weights * pitch).sum(1, keepdim=True)
        octaves = (weights * (pitch - mean).square()).sum(1, keepdim=True).sqrt()
        rigid = (mean - math.log2(RIGID_FROM_HZ)).clamp(0, 0.5) * 2
        rigid = rigid * (2 - 2 * octaves / MEANT_OCTAVES).clamp(0, 1)
        return pitch.lerp(mean, rigid).exp2()

    def forward(self, power: Tensor, hz: Tensor) -> Tensor:
        """Audio [batch, samples] for as long as any harmonic can be heard.

        ``power`` is [batch, harmonics, knots], ending in zeros, and ``hz`` is [batch, knots].
        """
        heard = power > INAUDIBLE
        amplitudes, ends = (2 * power * heard).sqrt_(), dsp.extents(heard.any(0))
        phase = self._phase(self._stepped(hz, max(ends)))
        tone = torch.zeros_like(phase)
        for row, (harmonic, end) in enumerate(zip(HARMONICS, ends, strict=True)):
            if end:
                amplitude = dsp.ramps(self._stepped(amplitudes[:, row], end), STEP)
                part = slice(amplitude.shape[1])
                tone[:, part].addcmul_(amplitude, (phase[:, part] * harmonic).sin_())
        return tone

    def _stepped(self, values: Tensor, end: int) -> Tensor:
        """Values at the knots [batch, knots] to values at each step up to the knot ``end``."""
        steps = self.steps[end]
        knot = self.knot[:steps].expand(len(values), -1)
        slopes = values.diff(append=values[:, -1:])
        return values.gather(1, knot).addcmul_(slopes.gather(1, knot), self.share[:steps])

    def _phase(self, hz: Tensor) -> Tensor:
        """Radians [batch, samples] from the Hz at each step."""
        turns = hz[:, :-1] * (STEP / grid.RATE)
        # Apple's GPUs have no float64, which a sum over thousands of cycles needs.
        exact = turns.to("cpu" if turns.is_mps else turns.device).double()
        starts = (exact.cumsum(1) - exact).frac_().to(turns)
        shares = torch.arange(STEP, device=hz.device) / STEP
        return torch.addcmul(starts[..., None], turns[..., None], shares).flatten(1).mul_(math.tau)
