"""The interface of a frontend."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from drumvae.parts import Part


class View(NamedTuple):
    """Features in physical units: ``power`` [batch, bands, cells] at ``hz`` and ``seconds``."""

    power: Tensor
    hz: Tensor
    seconds: Tensor


class Frontend(Part):
    """Turns ``length`` samples of mono audio at ``sample_rate`` into features of ``shape``.

    A subclass defines `analyze` and `view`. Calling the frontend analyses and normalises.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, sample_rate: int, length: int, shape: tuple[int, int]) -> None:
        super().__init__()
        self.sample_rate = sample_rate
        self.length = length
        self.shape = shape
        self.register_buffer("mean", torch.tensor(0.0))
        self.register_buffer("std", torch.tensor(1.0))

    def analyze(self, audio: Tensor) -> Tensor:
        """Audio [batch, length] to raw features [batch, rows, cells], unaffected by `fit`."""
        raise NotImplementedError

    def view(self, features: Tensor) -> View:
        """Features [batch, rows, cells] as power over frequency and time, for plots and edits."""
        raise NotImplementedError

    def window_of(self, audio: np.ndarray) -> Tensor:
        """Prepared mono audio, cut or padded with zeros to [length]."""
        kept = torch.tensor(audio[: self.length])
        return torch.nn.functional.pad(kept, (0, self.length - len(kept)))

    def fit(self, raw: Tensor) -> None:
        """Learn the normalisation from training sounds' raw features [sounds, rows, cells]."""
        self.mean.copy_(raw.mean())
        self.std.copy_(raw.std().clamp(min=1e-6))

    def normalize(self, raw: Tensor) -> Tensor:
        """Raw features to the features that a model sees."""
        return (raw - self.mean) / self.std

    def denormalize(self, features: Tensor) -> Tensor:
        """The inverse of `normalize`."""
        return features * self.std + self.mean

    def forward(self, audio: Tensor) -> Tensor:
        """Audio [batch, length] to features [batch, rows, cells]."""
        return self.normalize(self.analyze(audio))

    def augment(self, features: Tensor, generator: torch.Generator) -> Tensor:
        """Features of other plausible sounds, for a training step. By default, the same ones."""
        return features

    def distance(self, estimate: Tensor, target: Tensor) -> Tensor:
        """How far reconstructed features are from their targets [batch]: mean squared error."""
        return (estimate - target).square().flatten(1).mean(1)
