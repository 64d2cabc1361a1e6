"""A frontend shaped like a drum hit: a tone, band powers, and their fine texture."""

import math

import numpy as np
import torch
from torch import Tensor

from drumvae import dsp
from drumvae.frontends import bands, grid, layers, texture, tone
from drumvae.frontends.base import Frontend, View
from drumvae.frontends.layers import BANDS, FLOOR, POWERS, Layers

# A sound that stops later than this was cut by whoever trimmed it, not by the drum.
CUT_AFTER_S = 1.4
CUT_MARGIN_S = 0.14

_FADE = 128  # samples at the end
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
        return torch.stack([_analyze(one) for one in audio.numpy(force=True)]).to(audio.device)

    def fit(self, raw: Tensor) -> None:
        self.mean.copy_(raw.mean((0, 2))[:, None])

    def layers(self, features: Tensor) -> Layers:
        """Features [batch, rows, cells] in their own units."""
        return Layers(*self.denormalize(features).split(_ROWS, dim=1))

    def view(self, features: Tensor) -> View:
        hit = self.layers(features)
        power, harmonics = hit.power.tensor_split([BANDS], dim=1)
        hz = hit.hz * features.new_tensor(tone.HARMONICS)[:, None]
        band, share = dsp.locate(grid.HZ.to(hz.device), hz)
        power = power.scatter_add(1, band, harmonics * (1 - share))
        return View(power.scatter_add(1, band + 1, harmonics * share), grid.HZ, grid.SECONDS)

    def augment(self, features: Tensor, generator: torch.Generator) -> Tensor:
        return self.normalize(torch.cat(layers.varied(self.layers(features), generator), 1))

    def distance(self, estimate: Tensor, target: Tensor) -> Tensor:
        return layers.distance(self.layers(estimate), self.layers(target))


def _analyze(audio: np.ndarray) -> Tensor:
    """Raw features [rows, cells], in a time that follows the hit's length, not the window's."""
    length = max(len(audio) - int(np.argmax(audio[::-1] != 0)), 256)
    audio = audio[:length].copy()
    audio[-_FADE:] *= np.arange(_FADE)[::-1] * (length / _FADE / (length - 1))
    size = max(2 ** math.ceil(math.log2(length * 1.2 + 4096)), 16_384)
    spectrum = dsp.rfft(audio, size)
    fundamental = tone.extract(spectrum, length)
    power = np.concatenate([bands.power_without(spectrum, fundamental.spectrum), fundamental.power])
    levels = torch.from_numpy(np.log(power + 1e-14, dtype=np.float32))
    if length > CUT_AFTER_S * grid.RATE:
        last = int(torch.searchsorted(grid.SECONDS, length / grid.RATE - CUT_MARGIN_S)) - 1
        since = grid.SECONDS[last:] - grid.SECONDS[last]
        rates = layers.decay_rates(levels, last)
        levels[:, last:] = levels[:, last, None] - rates[:, None] * since
    if len(fundamental.spectrum):
        audio -= np.fft.irfft(fundamental.spectrum, size)[:length]
    peakiness, ripple = texture.measure(torch.from_numpy(audio))
    return torch.cat(
        Layers(
            levels=(levels.exp() + FLOOR).log(),
            peakiness=peakiness,
            ripple=ripple[:, None].expand_as(peakiness),
            pitch=torch.from_numpy(np.log(fundamental.hz, dtype=np.float32))[None],
        )
    )
