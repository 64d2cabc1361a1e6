"""The real sounds of a class, described once, and how other sounds compare with them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from drumvae.errors import ArgumentError, DataError
from drumvae.evaluation import statistics
from drumvae.evaluation.classifiers import detectability
from drumvae.evaluation.descriptors import NAMES, STEPS, describe_all
from drumvae.evaluation.statistics import Estimate, Groups, weighted_median
from drumvae.sound import Sound

Described = Sequence[Sound] | np.ndarray
Instruments = Sequence[str] | None

_RUN = 10
_TWIN_SHARE = 0.4  # of the way to the nearest other drum, if no drum was recorded twice


class Giveaway(NamedTuple):
    """How one descriptor differs from that of real sounds.

    ``shift`` is the difference of the means, in real standard deviations; ``spread`` is the
    ratio of the standard deviations; ``gap`` is the mean distance between their quantiles, in
    real standard deviations, which grows with either.
    """

    name: str
    shift: float
    spread: float
    gap: float


class Reference:
    """Real sounds of one class, against which others are scored. It can be pickled.

    Wherever it takes sounds it also takes their descriptors, from :func:`describe_all`.

    Parameters
    ----------
    sounds
        Real sounds that start at their hits.
    instruments
        The instrument of each. By default each sound is one of its own.
    like
        A reference whose scale and bandwidth to use, when this one has few instruments.

    Examples
    --------
    >>> reference = Reference(real_kicks, instruments)
    >>> reference.score(vae.sample("kick", n=100))["kernel_distance"].value
    """

    def __init__(
        self, sounds: Described, instruments: Instruments = None, *, like: "Reference | None" = None
    ) -> None:
        self.vectors, self.groups = _described(sounds, instruments, "real")
        if like is None and self.groups.count < 2:
            raise DataError("A reference needs real sounds of at least two different instruments.")
        weights = self.groups.weights
        self.centre: np.ndarray = like.centre if like else weights @ self.vectors
        self.scale: np.ndarray = like.scale if like else _deviation(self.vectors, weights)
        self._points = self._place(self.vectors)

        distances = cdist(self._points, self._points)
        apart = self.groups.apart(self.groups)
        self.bandwidth: float = (
            like.bandwidth
            if like
            else max(
                float(weighted_median(distances[apart], np.outer(weights, weights)[apart])), 1e-3
            )
        )
        self._radii = statistics.neighbourhoods(self._points, self.groups)
        self._to_other = np.where(apart, distances, np.inf).min(axis=1)
        np.fill_diagonal(distances, np.inf)
        to_twin = np.where(apart, np.inf, distances).min(axis=1)
        # An open and a closed hit of one hi-hat are no twins: another drum lies nearer.
        has_twin = to_twin < self._to_other
        self.twin_distance = float(
            weighted_median(to_twin[has_twin], weights[has_twin])
            if has_twin.any()
            else _TWIN_SHARE * weighted_median(self._to_other, weights)
        )

    def score(self, sounds: Described, instruments: Instruments = None) -> dict[str, Estimate]:
        """Return the quick measures of sounds: all but :meth:`detectability`.

        Give ``instruments`` for real sounds, or for sounds made from them.

        Returns
        -------
        dict
            ``kernel_distance``: 0 for new sounds from the same source, and more the further off.
            ``coverage``: the share of real sounds that have one of these nearby.
            ``copies``: the share as close to a real sound as two hits of one drum are.
            ``nearest``: the median distance to the nearest real sound.
            ``different_of_ten``: of ten in a row, how many are not that close to an earlier one.
        """
        vectors, groups = _described(sounds, instruments, "scored")
        points = self._place(vectors)
        distances = cdist(points, self._points)
        nearest = distances.min(axis=1)
        alike = cdist(points, points) <= self.twin_distance
        others = groups.apart(groups) * groups.weights
        repeats = (alike * others).sum(axis=1) / np.maximum(others.sum(axis=1), 1e-12)
        return {
            "kernel_distance": statistics.kernel_distance(
                points, groups, self._points, self.groups, self.bandwidth
            ),
            "coverage": self.groups.mean(distances.min(axis=0) <= self._radii),
            "copies": groups.mean(nearest <= self.twin_distance),
            "nearest": groups.median(nearest),
            "different_of_ten": groups.mean(
                ((1 - repeats[:, None]) ** np.arange(_RUN)).sum(axis=1)
            ),
        }

    def detectability(self, sounds: Described, instruments: Instruments = None) -> Estimate:
        """Return how well a classifier tells sounds from the real ones: 0.5 is chance, 1 always."""
        vectors, groups = _described(sounds, instruments, "scored")
        points = self._place(vectors)
        distances = np.where(groups.apart(self.groups), cdist(points, self._points), 0)
        is_twin = distances.min(axis=1) <= (self.twin_distance if instruments is None else 0)
        kin = np.where(is_twin, self.groups.index[distances.argmin(axis=1)], -1)
        steps = self._place(self.centre + STEPS)
        return detectability(points, groups, self._points, self.groups, kin=kin, steps=steps)

    def giveaways(self, sounds: Described, instruments: Instruments = None) -> list[Giveaway]:
        """Return every descriptor, those that differ most from the real sounds' first."""
        vectors, groups = _described(sounds, instruments, "scored")
        shift = (groups.weights @ vectors - self.groups.weights @ self.vectors) / self.scale
        spread = _deviation(vectors, groups.weights) / _deviation(self.vectors, self.groups.weights)
        gap = np.abs(_quantiles(vectors, groups) - _quantiles(self.vectors, self.groups))
        columns = (shift, spread, gap.mean(axis=0) / self.scale)
        found = map(Giveaway, NAMES, *(column.tolist() for column in columns))
        return sorted(found, key=lambda giveaway: -giveaway.gap)

    def _place(self, vectors: np.ndarray) -> np.ndarray:
        """Return points whose distance is the RMS difference in standard deviations."""
        return (vectors - self.centre) / self.scale / len(NAMES) ** 0.5


def _described(sounds: Described, instruments: Instruments, side: str) -> tuple[np.ndarray, Groups]:
    vectors = sounds if isinstance(sounds, np.ndarray) else describe_all(sounds)
    if not len(vectors):
        raise ArgumentError("There are no sounds to compare: give at least one.")
    if instruments is None:
        instruments = [f"{side} sound {index}" for index in range(len(vectors))]
    if len(instruments) != len(vectors):
        raise ArgumentError(
            f"Got {len(instruments)} instruments for {len(vectors)} sounds: give one for each."
        )
    return vectors, Groups(instruments)


def _deviation(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return each descriptor's standard deviation, which is never less than its step."""
    return np.sqrt(weights @ (vectors - weights @ vectors) ** 2 + STEPS**2)


def _quantiles(vectors: np.ndarray, groups: Groups) -> np.ndarray:
    order = np.argsort(vectors, axis=0)
    below = np.cumsum(groups.weights[order], axis=0)
    ranks = (below >= np.linspace(0.025, 0.975, 20)[:, None, None]).argmax(axis=1)
    return np.take_along_axis(np.take_along_axis(vectors, order, 0), ranks, 0)
