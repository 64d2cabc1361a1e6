"""Where a model puts the sounds that it was trained on."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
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
        found = {label for label, own in self._kinds if label and set(tags) <= set(own)}
        return tuple(sorted(found))

    @property
    def weights(self) -> Tensor:
        """Weights that sum to 1 over each instrument's hits in each class [sounds]."""
        return 1 / self._hits

    def of(self, label: str | None) -> Tensor:
        """Which rows are of a class [sounds]; None stands for every row."""
        return torch.from_numpy((self._labels == label) | (label is None))

    @cached_property
    def _hits(self) -> Tensor:
        pairs = list(zip(self.labels, self.instruments.tolist(), strict=True))
        counts = Counter(pairs)
        return torch.tensor([counts[pair] for pair in pairs])

    @cached_property
    def _kinds(self) -> set[tuple[str | None, tuple[str, ...]]]:
        return set(zip(self.labels, self.tags, strict=True))

    @cached_property
    def _labels(self) -> np.ndarray:
        return np.array(self.labels, dtype=object)
