"""A mixture that follows the shape of each class."""

import numpy as np
import torch
from torch import Tensor

from drumvae import measures
from drumvae.errors import ArgumentError
from drumvae.latents import Latents
from drumvae.parts import within
from drumvae.samplers.base import Condition, Sampler

# How far a training sound's measure may be from a target, in class standard deviations.
TARGET_WIDTH = 0.3


class Mixture(Sampler):
    """One small Gaussian for each training sound, shaped by the other drums nearest to it.

    A draw picks a training sound, every instrument being equally likely, and moves it within the
    span of its ``neighbours`` nearest other instruments of the class. ``novelty`` is the share of
    the local variance that is drawn afresh: 0 gives the training sound back.
    """

    supports = frozenset({"classes", "tags", "targets"})

    def __init__(self, *, neighbours: int = 8, novelty: float = 0.5) -> None:
        super().__init__()
        self.neighbours = within("neighbours", neighbours, 1, 256)
        self.novelty = within("novelty", novelty, 0.0, 1.0)

    def bind(self, latents: Latents) -> None:
        super().bind(latents)
        self._pools: dict[tuple[str | None, tuple[str, ...]], np.ndarray] = {}
        self._values = latents.values.numpy()
        self._weights = latents.weights.double().numpy()
        self._instruments = latents.instruments.numpy()

    def draw(self, label: str | None, condition: Condition, rng: np.random.Generator) -> Tensor:
        pool = self._pool(label, condition.tags)
        weights = self._weights[pool] * self._closeness(pool, condition)
        anchor = rng.choice(pool, p=weights / weights.sum())
        local = self._values[self._neighbourhood(anchor, pool)]
        centre = local.mean(0)
        fresh = rng.standard_normal(len(local), np.float32) @ (local - centre) / len(local) ** 0.5
        offset = (1 - self.novelty) ** 0.5 * (local[0] - centre) + self.novelty**0.5 * fresh
        return torch.from_numpy(centre + condition.temperature * offset)

    def _pool(self, label: str | None, tags: tuple[str, ...]) -> np.ndarray:
        """The rows of the training sounds that have a class and tags."""
        if (label, tags) not in self._pools:
            rows = self.latents.of(label).nonzero()[:, 0].tolist()
            pool = [row for row in rows if set(tags) <= set(self.latents.tags[row])]
            if not pool:
                known = sorted({tag for row in rows for tag in self.latents.tags[row]})
                raise ArgumentError(
                    f"This model knows no {label or 'sound'} tagged {' and '.join(tags)}. "
                    f"Its tags for that class: {', '.join(known) or 'none'}."
                )
            self._pools[label, tags] = np.array(pool)
        return self._pools[label, tags]

    def _closeness(self, pool: np.ndarray, condition: Condition) -> np.ndarray | float:
        """How well each sound of the pool suits the targets, at most 1."""
        if not condition.targets:
            return 1.0
        misses = np.zeros(len(pool))
        for name, target in condition.targets.items():
            values = self.latents.measures.numpy()[pool, measures.NAMES.index(name)]
            errors = values - target if name.endswith("_db") else np.log((values + 1e-6) / target)
            known = errors[np.isfinite(errors)]
            if len(known):
                scaled = (errors / (TARGET_WIDTH * known.std() + 1e-6)) ** 2
                misses += np.nan_to_num(scaled, nan=np.nanmax(scaled) + 10)
        return np.exp((misses.min() - misses) / 2)

    def _neighbourhood(self, anchor: int, pool: np.ndarray) -> np.ndarray:
        """The anchor's row, then the nearest hit of each of the nearest other instruments."""
        distances = np.square(self._values[pool] - self._values[anchor]).sum(1)
        nearest = pool[np.argsort(distances, kind="stable")]
        firsts = np.sort(np.unique(self._instruments[nearest], return_index=True)[1])
        # With one instrument only, its own hits are all there is to vary between.
        return (nearest[firsts] if len(firsts) > 1 else nearest)[: self.neighbours + 1]
