"""Filtering noise and partials so that their band powers follow a hit's."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from drumvae import dsp
from drumvae.banded import Banded
from drumvae.frontends import grid, texture
from drumvae.inverters import carriers
from drumvae.parts import constants

FRAME = 4096
HOP = 1536
LONGEST_S = 6.0
RUN = 32  # frames that are filtered together, which stay in the cache
_BEFORE, _AFTER = slice(FRAME // 2 - HOP, FRAME // 2), slice(FRAME // 2, FRAME // 2 + HOP)

# These make the texture of resynthesised training sounds that of the originals, on average.
RING_GAIN = 1.5
RIPPLE_GAIN = 1.8
CHANCE_RIPPLE = 0.3  # what plain noise measures
NOISE_RIPPLE = 0.7  # of the partials' ripple

RING_RISE_S = 0.01  # an attack is noise, whatever rings after it
RISE_CYCLES = 0.25  # a band that starts faster than this clicks


class Shaper(nn.Module):
    """A filter that changes at ``knots``: at first at every cell, later once a hop.

    Each knot filters one frame of the carriers by FFT, and neighbouring knots crossfade.
    """

    seconds: Tensor
    frame_of: Tensor
    picks: Tensor
    head_fade: Tensor
    tail_fade: Tensor
    rise: Tensor
    ring_rise: Tensor
    to_bands: Tensor
    to_ripple: Tensor
    nearby: Tensor

    def __init__(self) -> None:
        super().__init__()
        cells = (grid.SECONDS * grid.RATE).round().long()
        head = cells[: int((cells.diff() < HOP // 2).sum())]
        first = round(int(head[-1]) / HOP + 0.8)
        knots = torch.cat([head, HOP * torch.arange(first, int(LONGEST_S * grid.RATE / HOP))])
        self.knots: list[int] = knots.tolist()
        self.head, self.first = len(head), first
        frame_of, seconds = (knots / HOP).round().long(), knots / grid.RATE
        samples = torch.arange(first * HOP)
        knot, share = dsp.locate(knots, samples)
        pair = torch.stack([knot, knot + 1])
        hz = torch.fft.rfftfreq(FRAME, 1 / grid.RATE)
        band_hz = grid.HZ[:, None]
        nearby = torch.ones(len(grid.HZ), len(grid.HZ)).triu(-2).tril(2)
        shares = grid.shares(grid.HZ, hz)
        self.spread, self.gather = Banded(shares), Banded(shares.T)
        self.from_ripple = Banded(dsp.interpolation(texture.RIPPLE_HZ, hz))
        constants(
            self,
            seconds=seconds,
            frame_of=frame_of[: self.head + 1],
            picks=(pair * FRAME + FRAME // 2 + samples - frame_of[pair] * HOP).flatten(),
            head_fade=(share * math.pi / 2).sin().square(),
            tail_fade=(torch.arange(HOP) / HOP * math.pi / 2).sin().square(),
            rise=1 - torch.exp(-band_hz * seconds / RISE_CYCLES),
            ring_rise=1 - torch.exp(-seconds / RING_RISE_S / (band_hz / 1000).clamp(max=1)),
            to_bands=dsp.interpolation(texture.HZ, grid.HZ).T,
            to_ripple=dsp.interpolation(texture.HZ, texture.RIPPLE_HZ),
            nearby=nearby / nearby.sum(1, keepdim=True),
        )

    def forward(
        self, power: Tensor, peakiness: Tensor, ripple: Tensor, seeds: Sequence[int]
    ) -> Tensor:
        """Audio [batch, samples] up to the last knot given, which lies after the ``head``.

        ``power`` is [batch, bands, knots], ``peakiness`` [batch, texture bands, knots] and
        ``ripple`` [batch, texture bands].
        """
        count = power.shape[2]
        length = self.knots[count - 1]
        drawn = carriers.draw(
            seeds, length + FRAME, onset=FRAME // 2, bins=FRAME // 2 + 1, device=power.device
        )
        colour = self._colour(ripple, drawn.ripple)
        held = self.gather(colour * drawn.powers)
        gains = (self._split(power, peakiness) / held[..., None]).sqrt_() * self.rise[:, :count]
        frames = drawn.signals.unfold(2, FRAME, HOP)
        shape = colour.sqrt_().to(torch.complex64)[:, :, None]

        def spectra(start: int, stop: int) -> Tensor:
            return torch.fft.rfft(frames[:, :, start:stop]).mul_(shape)

        audio = power.new_empty(len(power), length // HOP, HOP)
        early, late = gains.mT.tensor_split([self.head + 1], dim=2)
        framed = self._filtered(spectra(0, self.first + 1).index_select(2, self.frame_of), early)
        outgoing, incoming = framed.flatten(1).index_select(1, self.picks).chunk(2, dim=1)
        audio[:, : self.first] = outgoing.lerp_(incoming, self.head_fade).unflatten(1, (-1, HOP))
        for start in range(0, late.shape[2], RUN):
            hop, previous = self.first + start, framed[:, -1, _AFTER]
            framed = self._filtered(spectra(hop + 1, hop + 1 + RUN), late[:, :, start:][:, :, :RUN])
            run = audio[:, hop : hop + RUN]
            run[:, 0], run[:, 1:] = previous, framed[:, :-1, _AFTER]
            run.lerp_(framed[:, :, _BEFORE], self.tail_fade)
        return audio.flatten(1)

    def _colour(self, ripple: Tensor, draws: Tensor) -> Tensor:
        """Random resonances, as a power gain for each carrier [batch, 2, bins]."""
        depth = RIPPLE_GAIN * (ripple.square() - CHANCE_RIPPLE**2).relu().sqrt()
        level = self.from_ripple(depth @ self.to_ripple * draws)
        return torch.stack([NOISE_RIPPLE * level, level], 1).exp()

    def _filtered(self, spectra: Tensor, gains: Tensor) -> Tensor:
        """Frames [batch, knots, FRAME] of both carriers, whose ``spectra`` are overwritten."""
        noise, partials = self.spread(gains.contiguous()).unbind(1)
        return torch.fft.irfft(spectra[:, 0].mul_(noise).addcmul_(spectra[:, 1], partials))

    def _split(self, power: Tensor, peakiness: Tensor) -> Tensor:
        """The power that is noise, and that which is partials [batch, 2, bands, knots]."""
        ring = self.to_bands @ (1 - (-RING_GAIN * peakiness.relu()).exp())
        ring = ring * self.ring_rise[:, : power.shape[2]]
        # The bands overlap, so a single mode shows in three. Gather it into the loudest again.
        around = self.nearby @ power + 1e-20
        peaks = power * (power / around)
        peaks = peaks * (around / (self.nearby @ peaks + 1e-20))
        return torch.stack([power * (1 - ring), peaks * ring], 1)
