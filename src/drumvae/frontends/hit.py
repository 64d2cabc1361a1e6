"""A frontend shaped like a drum hit: a tone, band powers, and their fine texture."""

import math

import numpy as np
import torch
from torch import Tensor

from drumvae import dsp
from drumvae.frontends import grid, layers, texture, tone
from drumvae.frontends.base import Frontend, View
from drumvae.frontends.layers import BANDS, FLOOR, POWERS, Layers

# A sound that stops later than this was cut by whoever trimmed it, not by the drum.
CUT_AFTER_S = 1.4
CUT_MARGIN_S = 0.14

_ROWS = (POWERS, len(texture.HZ), len(texture.HZ), 1)
_SCALES = (4.0, 1.0, 0.5, 0.5)


class Hit(Frontend):
    """Two seconds at 44.1 kHz, as 86 rows over 64 cells that widen from 1.2 ms at the onset.

    The rows are the power of 64 bands without the tone, the power of five harmonics of the tone,
    two measures of the fine spectrum in eight wide bands each, and the tone's frequency.
    """

    def __init__(self) -> None:
        super().__init__(grid.RATE, 2 * grid.RATE, (sum(_ROWS), len(grid.SECONDS)))
        self.std = torch.tensor(_SCALES).repeat_interleave(torch.tensor(_ROWS))[:, None]
        self.mean = torch.zeros_like(self.std)

    def analyze(self, audio: Tensor) -> Tensor:
        return torch.stack([_analyze(one) for one in audio.cpu()]).to(audio.device)

    def fit(self, raw: Tensor) -> None:
        self.mean.copy_(raw.mean((0, 2))[:, None])

    def layers(self, features: Tensor) -> Layers:
        """Features [batch, rows, cells] in their own units."""
        return Layers(*self.denormalize(features).split(_ROWS, dim=1))

    def view(self, features: Tensor) -> View:
        hit = self.layers(features)
        bands, harmonics = hit.power.tensor_split([BANDS], dim=1)
        hz = hit.hz * features.new_tensor(tone.HARMONICS)[:, None]
        band, share = dsp.locate(grid.HZ.to(hz.device), hz)
        bands = bands.scatter_add(1, band, harmonics * (1 - share))
        return View(bands.scatter_add(1, band + 1, harmonics * share), grid.HZ, grid.SECONDS)

    def augment(self, features: Tensor, generator: torch.Generator) -> Tensor:
        return self.normalize(torch.cat(layers.varied(self.layers(features), generator), 1))

    def distance(self, estimate: Tensor, target: Tensor) -> Tensor:
        return layers.distance(self.layers(estimate), self.layers(target))


def _analyze(audio: Tensor) -> Tensor:
    """Raw features [rows, cells], in a time that follows the hit's length, not the window's."""
    length = max(len(audio) - int(np.argmax(audio.numpy()[::-1] != 0)), 256)
    audio = audio[:length] * torch.linspace(length / 128, 0, length).clamp(max=1)
    size = max(2 ** math.ceil(math.log2(length * 1.2 + 4096)), 16_384)
    spectrum = torch.fft.rfft(audio, size)
    fundamental = tone.extract(spectrum, length)
    rest = spectrum - fundamental.spectrum
    bands = grid.band_power(rest)
    if fundamental.power.any():
        bands = bands.minimum(grid.band_power(spectrum))  # taking the tone away adds nothing
    levels = (torch.cat([bands, fundamental.power]) + 1e-14).log()
    if length > CUT_AFTER_S * grid.RATE:
        last = int(torch.searchsorted(grid.SECONDS, length / grid.RATE - CUT_MARGIN_S)) - 1
        since = grid.SECONDS[last:] - grid.SECONDS[last]
        rates = layers.decay_rates(levels, last)
        levels[:, last:] = levels[:, last, None] - rates[:, None] * since
    peakiness, ripple = texture.measure(torch.fft.irfft(rest)[:length])
    return torch.cat(
        Layers(
            levels=(levels.exp() + FLOOR).log(),
            peakiness=peakiness,
            ripple=ripple[:, None].expand_as(peakiness),
            pitch=fundamental.hz.log()[None],
        )
    )
