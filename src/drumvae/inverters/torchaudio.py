"""torchaudio's route from mel power to audio."""

from collections.abc import Sequence

import torch
from torch import Tensor

from drumvae.arguments import whole
from drumvae.errors import PartError
from drumvae.frontends.log_mel import LogMel
from drumvae.inverters.base import Inverter

try:
    from torchaudio import transforms
except (ImportError, OSError) as error:  # OSError: a CUDA torchaudio beside a CPU torch
    raise PartError(
        "it needs drumvae's torchaudio extra, from the same build (CPU or CUDA) as torch"
    ) from error


class Torchaudio(Inverter):
    """``InverseMelScale``, then ``GriffinLim``."""

    inverts = LogMel

    def __init__(self, *, iterations: int = 32) -> None:
        super().__init__()
        self.iterations = whole("iterations", iterations, 1, 1000)

    def bind(self, frontend: LogMel) -> None:  # type: ignore[override]
        super().bind(frontend)
        # Not submodules: they are fixed by the frontend, so there is nothing to save.
        self._steps = (
            transforms.InverseMelScale(
                frontend.n_fft // 2 + 1,
                frontend.n_mels,
                frontend.sample_rate,
                norm="slaney",
                mel_scale="slaney",
            ),
            transforms.GriffinLim(
                frontend.n_fft, self.iterations, hop_length=frontend.hop, length=frontend.length
            ),
        )

    def invert(self, features: Tensor, seeds: Sequence[int]) -> Tensor:
        to_linear, to_audio = self._steps
        audio = []
        for mel, seed in zip(self.frontend.view(features).power.cpu(), seeds, strict=True):
            with torch.random.fork_rng(devices=[]):  # GriffinLim takes no generator
                torch.default_generator.manual_seed(seed)
                audio.append(to_audio(to_linear(mel)))
        return torch.stack(audio).to(features.device)
