"""Where a model puts the sounds that it was trained on."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Latents:
    """One row for each training sound, with no audio and no file names.

    Attributes
    ----------
    values
        The latents [sounds, latent_size].
    labels
        Each sound's class, or None.
    tags
        Each sound's tags.
    instruments
        A number that hits of one drum share [sounds].
    measures
        The columns of ``drumvae.measures.NAMES`` [sounds, measures]; pitch is NaN if unpitched.
    """

    values: Tensor
    labels: tuple[str | None, ...]
    tags: tuple[tuple[str, ...], ...]
    instruments: Tensor
    measures: Tensor

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """The classes that occur, sorted."""
        return self.classes_with(())

    def classes_with(self, tags: tuple[str, ...]) -> tuple[str, ...]:
        """The classes in which some sound has all of ``tags``, sorted."""
        kinds = set(zip(self.labels, self.tags, strict=True))
        return tuple(sorted({label for label, own in kinds if label and set(tags) <= set(own)}))

    @property
    def weights(self) -> Tensor:
        """Weights that sum to 1 over each instrument's hits in each class [sounds]."""
        pairs = list(zip(self.labels, self.instruments.tolist(), strict=True))
        counts = Counter(pairs)
        return torch.tensor([1 / counts[pair] for pair in pairs])

    def of(self, label: str | None) -> Tensor:
        """Which rows are of a class [sounds]; None stands for every row."""
        return torch.tensor([label is None or label == own for own in self.labels])
