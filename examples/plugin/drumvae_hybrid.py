"""A drumvae sampler that crosses two drums."""

import numpy as np
import torch

from drumvae.samplers import Condition, Sampler


class Hybrid(Sampler):
    """A drum of the class, with ``share`` of the character of any other drum.

    The other drum's character is how it differs from the mean of its own class, so a snare can
    take on a crash's darkness or a kick's distortion and still be a snare.
    """

    supports = frozenset({"classes"})
    characters: torch.Tensor

    def __init__(self, *, share: float = 0.6) -> None:
        super().__init__()
        self.share = share

    def fit(self) -> None:
        values = self.latents.values
        characters = values - values.mean(0)
        for label in self.latents.classes:
            own = self.latents.of(label)
            characters[own] = values[own] - values[own].mean(0)
        self.register_buffer("characters", characters)

    def draw(
        self, label: str | None, condition: Condition, rng: np.random.Generator
    ) -> torch.Tensor:
        drum = rng.choice(self.latents.values[self.latents.of(label)].numpy())
        character = self.characters[rng.integers(len(self.characters))]
        return torch.from_numpy(drum) + condition.temperature * self.share * character
