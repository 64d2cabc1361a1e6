"""Griffin-Lim that matches the mel spectrogram itself."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from drumvae import dsp
from drumvae.arguments import whole
from drumvae.banded import Banded
from drumvae.frontends.log_mel import LogMel
from drumvae.inverters.base import Inverter
from drumvae.parts import constants

OVERLAP = 4
MOMENTUM = 0.9
TINY = 1e-12


class GriffinLim(Inverter):
    """Phase retrieval with no guessed linear spectrogram.

    Each iteration compares the current signal's mel power with the target and spreads the ratio
    back over the FFT bins as a gain. It works on frames a quarter of a window apart, however
    dense the frontend's are.
    """

    inverts = LogMel
    resample: Tensor
    envelope: Tensor

    def __init__(self, *, iterations: int = 24) -> None:
        super().__init__()
        self.iterations = whole("iterations", iterations, 1, 1000)

    def bind(self, frontend: LogMel) -> None:  # type: ignore[override]
        super().bind(frontend)
        self.hop = frontend.n_fft // OVERLAP
        dense = torch.arange(frontend.shape[1]) * float(frontend.hop)
        sparse = torch.arange(frontend.length // self.hop + 1) * float(self.hop)
        filters = dsp.mel_filters(frontend.sample_rate, frontend.n_fft, frontend.n_mels)
        squares = frontend.window.cpu().square().expand(1, len(sparse), -1)
        self.spread = Banded(filters / filters.sum(0).clamp(min=TINY))
        overlap = dsp.overlap_add(squares, self.hop)[0]
        envelope, kept = torch.zeros_like(overlap), slice(frontend.n_fft // 2, None)
        envelope[kept][: frontend.length] = 1 / overlap[kept][: frontend.length]
        constants(self, resample=dsp.interpolation(dense, sparse).T, envelope=envelope)

    def invert(self, features: Tensor, seeds: Sequence[int]) -> Tensor:
        target = self.resample @ self.frontend.view(features).power.mT
        length, margin = self.frontend.length, self.frontend.n_fft // 2
        noise = [np.random.default_rng(seed).random(length, np.float32) - 0.5 for seed in seeds]
        audio = pad(torch.from_numpy(np.stack(noise)).to(target.device), (margin, margin))
        audio = previous = self._project(audio, target)
        for _ in range(self.iterations - 1):
            audio, previous = self._project(previous.lerp(audio, 1 + MOMENTUM), target), audio
        return audio[:, margin : margin + length]

    def _project(self, audio: Tensor, target: Tensor) -> Tensor:
        """Filter audio towards the mel power ``target`` [batch, frames, mels].

        The audio [batch, samples] has and keeps silent margins, out to the ends of the frames.
        """
        window = self.frontend.window
        spectrum = torch.fft.rfft(audio.unfold(1, len(window), self.hop) * window)
        mel = self.frontend.to_mel(dsp.power(spectrum))
        gain = self.spread((target / mel.add_(TINY)).sqrt_())
        framed = torch.fft.irfft(spectrum.mul_(gain)).mul_(window)
        return dsp.overlap_add(framed, self.hop).mul_(self.envelope)
