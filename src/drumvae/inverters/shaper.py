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
RUN = 24  # frames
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
        length = self.knots[count - 1] + FRAME
        drawn = [carriers.draw(seed, length, FRAME // 2, FRAME // 2 + 1) for seed in seeds]
        signals, powers, draws = (
            torch.stack(parts).to(power.device) for parts in zip(*drawn, strict=True)
        )
        depth = RIPPLE_GAIN * (ripple.square() - CHANCE_RIPPLE**2).relu().sqrt()
        colour = self.from_ripple(depth @ self.to_ripple * draws)
        colour = torch.stack([NOISE_RIPPLE * colour, colour], 1).exp()
        held = self.gather(colour * powers)
        gains = (self._split(power, peakiness) / held[..., None]).sqrt() * self.rise[:, :count]
        gains, shape = gains.mT, colour.sqrt().to(torch.complex64)[:, :, None]
        frames = signals.unfold(2, FRAME, HOP)

        spectra = torch.fft.rfft(frames[:, :, : self.first + 1]).mul_(shape)
        head = self._filtered(spectra.index_select(2, self.frame_of), gains[:, :, : self.head + 1])
        outgoing, incoming = head.flatten(1).index_select(1, self.picks).chunk(2, dim=1)
        pieces, falling = [outgoing.lerp(incoming, self.head_fade)], head[:, -1:, _AFTER]
        # A run of frames at a time stays in the cache.
        for start in range(1, count - self.head, RUN):
            spectra = torch.fft.rfft(frames[:, :, self.first + start :][:, :, :RUN]).mul_(shape)
            run = self._filtered(spectra, gains[:, :, self.head + start :][:, :, :RUN])
            falling = torch.cat([falling[:, -1:], run[:, :, _AFTER]], 1)
            pieces.append(falling[:, :-1].lerp(run[:, :, _BEFORE], self.tail_fade).flatten(1))
        return torch.cat(pieces, 1)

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
