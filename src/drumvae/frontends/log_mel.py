"""The thesis's log-mel spectrogram, by nnAudio or by FFT."""

import torch
from torch import Tensor

from drumvae import dsp
from drumvae.arguments import whole
from drumvae.banded import Banded
from drumvae.errors import PartError
from drumvae.frontends.base import Frontend, View

EPSILON = 1e-8
MAX_FRAMES = 16_384


class LogMel(Frontend):
    """The natural logarithm of mel power, [n_mels, frames]. The defaults are the `29k` preset."""

    window: Tensor

    def __init__(
        self,
        *,
        sample_rate: int = 44_100,
        length: int = 20_400,
        n_fft: int = 2048,
        hop: int = 80,
        n_mels: int = 128,
    ) -> None:
        self.n_fft = whole("n_fft", n_fft, 64, 16_384)
        self.hop = whole("hop", hop, 1, n_fft // 2)
        self.n_mels = whole("n_mels", n_mels, 4, 1024)
        whole("sample_rate", sample_rate, 4000, 192_000)
        whole("length", length, n_fft, MAX_FRAMES * hop)
        if n_fft % 4:
            raise PartError(f"n_fft must be a multiple of 4, not {n_fft}.")
        super().__init__(sample_rate, length, (n_mels, length // hop + 1))
        self.register_buffer("window", torch.hann_window(n_fft), persistent=False)
        filters = dsp.mel_filters(sample_rate, n_fft, n_mels)
        self.to_mel = Banded(filters.T)
        if not filters.any(1).all():
            raise PartError(
                f"An FFT of {n_fft} points cannot fill {n_mels} mel bands at {sample_rate} Hz. "
                "Use fewer bands or a larger n_fft."
            )

    def analyze(self, audio: Tensor) -> Tensor:
        # One sound at a time stays in the cache.
        return (
            torch.cat([self._mel_power(one) for one in audio.split(1)])
            .add_(EPSILON)
            .log_()
            .contiguous()
        )

    def _mel_power(self, audio: Tensor) -> Tensor:
        spectrum = torch.fft.rfft(dsp.frames(audio, self.n_fft, self.hop) * self.window)
        return self.to_mel(dsp.power(spectrum)).mT

    def view(self, features: Tensor) -> View:
        return View(
            power=(self.denormalize(features).exp() - EPSILON).clamp(min=0),
            hz=dsp.mel_corners(self.sample_rate, self.n_mels)[1:-1].float(),
            seconds=torch.arange(self.shape[1]) * self.hop / self.sample_rate,
        )


class NnAudioLogMel(LogMel):
    """The same features from nnAudio's convolutions, as the thesis computes them."""

    def _mel_power(self, audio: Tensor) -> Tensor:
        # The kernels are 17 MB: they are built on first use and kept out of the state_dict.
        if "_transform" not in self.__dict__:
            from nnAudio.features import MelSpectrogram

            self.__dict__["_transform"] = MelSpectrogram(
                sr=self.sample_rate,
                n_fft=self.n_fft,
                n_mels=self.n_mels,
                hop_length=self.hop,
                pad_mode="constant",  # reflection would change the attack
                verbose=False,
            )
        return self.__dict__["_transform"].to(audio.device)(audio)
