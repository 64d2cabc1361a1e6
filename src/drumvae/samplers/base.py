"""The interface of a sampler."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from drumvae.errors import ArgumentError
from drumvae.latents import Latents
from drumvae.parts import Part


@dataclass(frozen=True)
class Condition:
    """What a new sound should be.

    Attributes
    ----------
    classes
        Weights that sum to 1, by class. Empty for any drum.
    tags
        Tags that it should have, all of them.
    targets
        Values to lie near, by the names in ``drumvae.measures.NAMES``.
    temperature
        The spread of the latents: 1 is that of the training sounds.
    turn
        From 0 to 1, and far from that of the sounds just before. A sampler may use it to visit a
        class's drums evenly rather than at random.
    """

    classes: Mapping[str, float] = field(default_factory=dict)
    tags: tuple[str, ...] = ()
    targets: Mapping[str, float] = field(default_factory=dict)
    temperature: float = 1.0
    turn: float | None = None


class Sampler(Part):
    """Draws latents, on the CPU. A subclass defines `draw`, and `fit` if it learns anything.

    ``supports`` names the fields of a `Condition` that it can honour, of
    "classes", "tags" and "targets".
    """

    supports: ClassVar[frozenset[str]] = frozenset()
    latents: Latents

    def bind(self, latents: Latents) -> None:
        """Attach to the training sounds' latents. This precedes both `fit` and `restore`."""
        self.latents = latents

    def fit(self) -> None:
        """Learn from ``self.latents``. What `register_buffer` is given here is saved."""

    def restore(self, state: Mapping[str, Tensor]) -> None:
        # The buffers' shapes depend on the data, so they do not exist before `fit`.
        for name, value in state.items():
            if "." not in name and name not in self._parameters:
                self.register_buffer(name, value)
        super().restore(state)

    def draw(self, label: str | None, condition: Condition, rng: np.random.Generator) -> Tensor:
        """One latent [latent_size] of the class ``label``, or of any drum if that is None."""
        raise NotImplementedError

    def check(self, condition: Condition) -> None:
        """Refuse a condition that cannot be honoured."""
        for name in ("classes", "tags", "targets"):
            if getattr(condition, name) and name not in self.supports:
                raise ArgumentError(
                    f"The sampler {type(self).__name__} cannot choose by {name}. "
                    "Leave that out, or use the sampler 'mixture'."
                )

    def sample(self, condition: Condition, seeds: Sequence[int]) -> Tensor:
        """One latent for each seed [seeds, latent_size]. Several classes are blended."""
        self.check(condition)
        blend: list[tuple[str | None, float]] = [*condition.classes.items()] or [(None, 1.0)]
        return torch.stack(
            [
                reduce(add, (share * self.draw(label, condition, rng) for label, share in blend))
                for rng in map(np.random.default_rng, seeds)
            ]
        )
