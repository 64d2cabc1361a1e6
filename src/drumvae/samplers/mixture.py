"""A mixture that follows the shape of each class."""

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from drumvae import measures
from drumvae.arguments import number, whole
from drumvae.classes import family
from drumvae.errors import ArgumentError
from drumvae.latents import Latents
from drumvae.samplers.base import Condition, Sampler

# How far a training sound's measure may be from a target, in class standard deviations.
TARGET_WIDTH = 0.3

# A sound is typical of its class as far as the nearest few other instruments are of that class.
JURY = 4
MAX_JURORS = 2000
DOUBTFUL_SHARE = 0.55  # of a class, at most, is drawn less often for being untypical


class Mixture(Sampler):
    """One Gaussian for each training sound, shaped by its neighbours and by its class.

    A draw starts from a training sound and moves it. Instruments count the same however many
    files they have, except that those which lie among another class's count less.

    Parameters
    ----------
    neighbours
        How many of the nearest other instruments make a sound's neighbourhood.
    novelty
        The share of the neighbourhood's variance that is drawn afresh.
    reach
        The size of a further random step, in the class's standard deviations. It keeps sounds
        from a tight family of drums, such as one machine's, from being copies.
    """

    supports = frozenset({"classes", "tags", "targets"})

    def __init__(self, *, neighbours: int = 12, novelty: float = 0.3, reach: float = 0.55) -> None:
        super().__init__()
        self.neighbours = whole("neighbours", neighbours, 1, 256)
        self.novelty = number("novelty", novelty, 0.0, 1.0)
        self.reach = number("reach", reach, 0.0, 2.0)

    def bind(self, latents: Latents) -> None:
        super().bind(latents)
        self._pools: dict[tuple[str | None, tuple[str, ...]], _Pool] = {}

    def check(self, condition: Condition) -> None:
        for label in condition.classes or [None]:
            self._pool(label, condition.tags)

    def draw(self, label: str | None, condition: Condition, rng: np.random.Generator) -> Tensor:
        pool = self._pool(label, condition.tags)
        targets = condition.targets
        turn = rng.random() if condition.turn is None or targets else condition.turn
        ends = np.cumsum(pool.weights * pool.closeness(targets) if targets else pool.weights)
        local = pool.around(int(ends.searchsorted(turn * ends[-1])), self.neighbours)
        centre = local.mean(0)
        # A step of fixed length: a Gaussian one in few dimensions is often so short that it copies.
        mix = rng.standard_normal(len(local), np.float32)
        fresh = mix / np.linalg.norm(mix) @ (local - centre)
        offset = (1 - self.novelty) ** 0.5 * (local[0] - centre) + self.novelty**0.5 * fresh
        offset += self.reach * rng.standard_normal(len(pool.values), np.float32) @ pool.spread
        return torch.from_numpy(centre + condition.temperature * offset)

    def _pool(self, label: str | None, tags: tuple[str, ...]) -> "_Pool":
        if (label, tags) not in self._pools:
            self._pools[label, tags] = _Pool(self.latents, label, tags)
        return self._pools[label, tags]


class _Pool:
    """The training sounds that have a class and tags, by instrument from dark to bright."""

    def __init__(self, latents: Latents, label: str | None, tags: tuple[str, ...]) -> None:
        own = latents.of(label).nonzero()[:, 0].tolist()
        rows = np.array([row for row in own if set(tags) <= set(latents.tags[row])])
        if not len(rows):
            known = sorted({tag for row in own for tag in latents.tags[row]})
            raise ArgumentError(
                f"This model knows no {label or 'sound'} tagged {' and '.join(tags)}. "
                f"Its tags for that class: {', '.join(known) or 'none'}."
            )
        _, drums, hits = np.unique(
            latents.instruments.numpy()[rows], return_inverse=True, return_counts=True
        )
        centroids = latents.measures.numpy()[rows, measures.NAMES.index("centroid_hz")]
        order = np.lexsort((drums, (np.bincount(drums, centroids) / hits)[drums]))
        self.drums = drums[order]
        self.weights = 1 / (hits[self.drums] * len(hits))
        self.values = latents.values.numpy()[rows[order]]
        self.measures = latents.measures.numpy()[rows[order]]
        if label is not None:
            self.weights *= _typicality(latents, rows[order], label)
            self.weights /= self.weights.sum()
        # Standard normal noise times this has the pool's covariance.
        centred = self.values - self.weights @ self.values
        self.spread = (np.sqrt(self.weights)[:, None] * centred).astype(np.float32)
        self._neighbourhoods: dict[tuple[int, int], np.ndarray] = {}

    def closeness(self, targets: Mapping[str, float]) -> np.ndarray:
        """How well each sound suits the targets, at most 1."""
        misses = np.zeros(len(self.values))
        for name, target in targets.items():
            values = self.measures[:, measures.NAMES.index(name)]
            errors = values - target if name.endswith("_db") else np.log((values + 1e-6) / target)
            known = errors[np.isfinite(errors)]
            if len(known):
                scaled = (errors / (TARGET_WIDTH * known.std() + 1e-6)) ** 2
                misses += np.nan_to_num(scaled, nan=np.nanmax(scaled) + 10)
        return np.exp((misses.min() - misses) / 2)

    def around(self, index: int, count: int) -> np.ndarray:
        """A sound's latent, then the nearest hit's of each of ``count`` other instruments."""
        if (index, count) not in self._neighbourhoods:
            nearest = np.argsort(np.square(self.values - self.values[index]).sum(1), kind="stable")
            firsts = np.sort(np.unique(self.drums[nearest], return_index=True)[1])
            # With one instrument only, its own hits are all there is to vary between.
            rows = nearest[firsts] if len(firsts) > 1 else nearest
            self._neighbourhoods[index, count] = rows[: count + 1].copy()
        return self.values[self._neighbourhoods[index, count]]


def _typicality(latents: Latents, rows: np.ndarray, label: str) -> np.ndarray:
    """A weight for each of a class's ``rows``: 1, or less if it is more like another class."""
    instruments = latents.instruments.numpy()
    drums = zip(latents.labels, instruments.tolist(), strict=True)
    jurors = list({drum: row for row, drum in enumerate(drums)}.values())
    jurors = jurors[:: math.ceil(len(jurors) / MAX_JURORS)]
    agree = np.array([family(latents.labels[row] or label) == family(label) for row in jurors])
    distances = torch.cdist(latents.values[rows], latents.values[jurors])
    distances[instruments[rows, None] == instruments[jurors]] = math.inf
    jury = distances.topk(min(JURY, len(jurors)), largest=False).indices.numpy()
    votes = agree[jury].sum(1) + 0.3
    return np.minimum(votes / np.quantile(votes, DOUBTFUL_SHARE), 1) ** 2
