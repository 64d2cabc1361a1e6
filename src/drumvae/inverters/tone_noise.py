"""An oscillator, plus noise and steady partials shaped to the band powers."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from drumvae import dsp
from drumvae.frontends import grid, hit
from drumvae.frontends.hit import Hit, Layers
from drumvae.frontends.tone import HARMONICS
from drumvae.inverters.base import Inverter

FRAME = 4096
HOP = 1536
PERIOD = 65_536  # of the carriers: 1.5 s
LONGEST_S = 6.0
SILENCE = 10 ** (-72 / 10)
PARTIAL_SPACING_HZ = 60.0
PARTIAL_SPREAD = 0.8

P = dict(spacing=60.0, spread=0.8, sharpen=1.0, ramp=4.0)


class ToneNoise(Inverter):
    """Direct synthesis, with no iterations."""

    inverts = Hit

    def __init__(self) -> None:
        super().__init__()
        cells = (grid.SECONDS * grid.RATE).round().long()
        head = cells[: int((cells.diff() < HOP).sum()) + 1]
        knots = torch.cat([head, torch.arange(int(head[-1]) + HOP, int(LONGEST_S * grid.RATE), HOP)])
        seconds = knots / grid.RATE
        samples = torch.arange(int(knots[-1]))
        knot, share = dsp.locate(knots, samples)
        hz = torch.fft.rfftfreq(FRAME, 1 / grid.RATE)
        spread = grid.shares(grid.HZ, hz)
        self.knots = knots.tolist()
        self.__dict__.update(
            starts=knots,
            to_knots=dsp.interpolation(grid.SECONDS, seconds),
            beyond=(seconds - grid.SECONDS[-1]).clamp(min=0),
            knot=knot,
            share=share,
            fade=(share * math.pi / 2).sin().square(),
            outgoing=knot * FRAME + samples - knots[knot] + FRAME // 2,
            incoming=(knot + 1) * FRAME + samples - knots[knot + 1] + FRAME // 2,
            spread=spread,
            widths=spread.sum(1) / spread.sum(),
            ring_bands=dsp.interpolation(hit.RING_HZ, grid.HZ).T,
            seconds=seconds,
        )

    def invert(self, features: Tensor, seeds: Sequence[int]) -> Tensor:
        layers = self.frontend.layers(features)
        power = self._at_knots(torch.cat([layers.bands, layers.harmonics], 1))
        total = power.sum(1)
        alive = total >= SILENCE * total.amax(1, keepdim=True)
        dead = (~alive & (alive.cumsum(1) > 0)).cumsum(1) > 0
        count = min(max(int((~dead).sum(1).max()) + 1, 2), len(self.knots))
        bands, harmonics = (power * ~dead[:, None])[..., :count].split([len(grid.HZ), len(HARMONICS)], 1)
        ring = self.ring_bands @ layers.ring @ self.to_knots[:, :count]
        audio = self._shaped(bands, ring, seeds)
        return audio + self._tone(harmonics, layers.hz @ self.to_knots[:, :count])

    def _at_knots(self, power):
        level = (power + 1e-14).log()
        rates = hit.decay_rates(level, level.shape[-1] - 1)
        return (level @ self.to_knots - rates[..., None] * self.beyond).exp()

    def _tone(self, power, hz):
        length = self.knots[power.shape[-1] - 1]
        knot, share = self.knot[:length], self.share[:length]
        def up(v): return v[..., knot].lerp(v[..., knot + 1], share)
        phase = (up(hz).double().cumsum(-1) / grid.RATE).frac().float() * 2 * math.pi
        return (up((2 * power).sqrt()) * (phase * torch.tensor(HARMONICS)[:, None]).sin()).sum(1)

    def _shaped(self, power, ring, seeds):
        count = power.shape[-1]
        length = self.knots[count - 1]
        carriers = torch.stack([self._carriers(seed) for seed in seeds])
        tiled = carriers.repeat(1, 1, (length + FRAME) // PERIOD + 1)
        spectra = torch.fft.rfft(tiled.unfold(-1, FRAME, 1)[:, :, self.starts[:count]])
        ramp = 1 - torch.exp(-P["ramp"] * grid.HZ[:, None] * self.seconds[:count])
        density = power / self.widths[:, None]
        near = torch.nn.functional.avg_pool1d(density.mT, 5, 1, 2, count_include_pad=False).mT + 1e-20
        sharp = density * (density / near) ** P["sharpen"]
        sharp = sharp * near / (torch.nn.functional.avg_pool1d(sharp.mT, 5, 1, 2, count_include_pad=False).mT + 1e-20)
        gains = (torch.stack([density * (1 - ring), sharp * ring], 1).sqrt() * ramp).mT @ self.spread
        frames = torch.fft.irfft((spectra * gains).sum(1)).flatten(1)
        return frames[:, self.outgoing[:length]].lerp(frames[:, self.incoming[:length]], self.fade[:length])

    def _carriers(self, seed):
        rng = np.random.default_rng(seed)
        noise = (rng.random(PERIOD, np.float32) - 0.5) * 12**0.5
        edges = [20.0]
        while edges[-1] < 21_000:
            edges.append(edges[-1] + min((edges[-1] + 300) / 15.3, P["spacing"] * (1 + edges[-1] / 8000)))
        edges = np.array(edges)
        widths = np.diff(edges)
        hz = edges[:-1] + widths * rng.uniform(0.15, 0.85, len(widths))
        sigma = P["spread"] * np.interp(hz, [300, 2000], [0.2, 1])
        amplitude = np.exp(sigma * rng.standard_normal(len(hz)).clip(-2.3, 2.3) - sigma**2) * np.sqrt(2 * widths / 22050)
        spectrum = np.zeros(PERIOD // 2 + 1, np.complex64)
        spectrum[(hz * PERIOD / grid.RATE).astype(int)] = amplitude / 2 * np.exp(2j * np.pi * rng.random(len(hz)))
        return torch.stack([torch.from_numpy(noise), torch.fft.irfft(torch.from_numpy(spectrum), norm="forward")])
