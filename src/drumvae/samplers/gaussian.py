"""The thesis's three samplers: Gaussians with independent dimensions."""

import numpy as np
import torch
from torch import Tensor

from drumvae.latents import Latents
from drumvae.samplers.base import Condition, Sampler


class Unconditioned(Sampler):
    """Standard normal noise."""

    def draw(self, label: str | None, condition: Condition, rng: np.random.Generator) -> Tensor:
        noise = rng.standard_normal(self.latents.values.shape[1], np.float32)
        return condition.temperature * torch.from_numpy(noise)


class Global(Unconditioned):
    """Noise with the mean and standard deviation of the training latents."""

    def draw(self, label: str | None, condition: Condition, rng: np.random.Generator) -> Tensor:
        mean, std = self.statistics[label]
        return mean + std * super().draw(label, condition, rng)

    def bind(self, latents: Latents) -> None:
        super().bind(latents)
        self.statistics = {}
        for label in (None, *latents.classes):
            values = latents.values[latents.of(label)]
            self.statistics[label] = values.mean(0), values.std(0, correction=0)


class PerClass(Global):
    """Noise with the mean and standard deviation of one class's training latents."""

    supports = frozenset({"classes"})
