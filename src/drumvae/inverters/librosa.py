"""The thesis's inverter."""

from collections.abc import Sequence

import librosa
import numpy as np
import torch
from torch import Tensor

from drumvae.arguments import whole
from drumvae.frontends.log_mel import LogMel
from drumvae.inverters.base import Inverter


class Librosa(Inverter):
    """librosa's ``mel_to_audio``, called as its two halves because it takes no seed."""

    inverts = LogMel

    def __init__(self, *, iterations: int = 32) -> None:
        super().__init__()
        self.iterations = whole("iterations", iterations, 1, 1000)

    def invert(self, features: Tensor, seeds: Sequence[int]) -> Tensor:
        mels = self.frontend.view(features).power.cpu().numpy()
        audio = [self._invert(mel, seed) for mel, seed in zip(mels, seeds, strict=True)]
        return torch.from_numpy(np.stack(audio)).to(features.device)

    def _invert(self, mel: np.ndarray, seed: int) -> np.ndarray:
        frontend = self.frontend
        magnitude = librosa.feature.inverse.mel_to_stft(
            mel, sr=frontend.sample_rate, n_fft=frontend.n_fft
        )
        return librosa.griffinlim(
            magnitude,
            n_iter=self.iterations,
            hop_length=frontend.hop,
            n_fft=frontend.n_fft,
            length=frontend.length,
            random_state=np.random.default_rng(seed),
        )
