"""Statistics of sounds that come in groups: several hits of each instrument."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

_RESAMPLES = 400
_MIN_TO_RESAMPLE = 4  # fewer instruments give intervals that are far too narrow
_COVERED_SHARE = 0.04


class Estimate(NamedTuple):
    """A figure and its 95% interval. NaN where there are too few instruments to say."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: np.ndarray) -> "Estimate":
        """Summarise a figure, followed by its values in bootstrap resamples."""
        resampled = draws[1:][np.isfinite(draws[1:])]
        low, high = np.percentile(resampled, [2.5, 97.5]) if len(resampled) else [math.nan] * 2
        return cls(float(draws[0]), float(low), float(high))


class Groups:
    """Which instrument each sound is a hit of. Every instrument weighs the same.

    Attributes
    ----------
    index : np.ndarray
        Each sound's instrument as a number, from 0 to ``count``.
    weights : np.ndarray
        Each sound's weight. They add up to one.
    """

    def __init__(self, instruments: Sequence[object] | np.ndarray) -> None:
        self.names = np.array([str(name) for name in instruments])
        _, self.index, sizes = np.unique(self.names, return_inverse=True, return_counts=True)
        self.count = len(sizes)
        self.weights = 1 / (sizes[self.index] * self.count)

    def apart(self, other: "Groups") -> np.ndarray:
        """Return which pairs of sounds, ``[these, other's]``, are of different instruments."""
        return self.names[:, None] != other.names

    def resample(self, seed: int = 0) -> np.ndarray:
        """Return the weights, then those of instruments drawn with replacement, as rows."""
        if self.count < _MIN_TO_RESAMPLE:
            return self.weights[None]
        shares = np.full(self.count, 1 / self.count)
        counts = np.random.default_rng(seed).multinomial(self.count, shares, _RESAMPLES)
        return np.vstack([self.weights, counts[:, self.index] * self.weights])

    def mean(self, values: np.ndarray) -> Estimate:
        """Return the mean of one value per sound."""
        return Estimate.of(self.resample() @ values)

    def median(self, values: np.ndarray) -> Estimate:
        """Return the median of one value per sound."""
        return Estimate.of(weighted_median(values, self.resample()))


def weighted_median(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the median of ``values`` under each row of ``weights``."""
    order = np.argsort(values)
    total = np.cumsum(weights[..., order], axis=-1)
    return values[order][(total >= total[..., -1:] / 2).argmax(axis=-1)]


def pair_mean(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, kept: np.ndarray
) -> np.ndarray:
    """Return the mean over pairs, each counted ``kept`` times, for each row of the weights."""
    total, weight = (((rows @ matrix) * columns).sum(axis=1) for matrix in (values * kept, kept))
    return (total / np.where(weight > 0, weight, math.nan))[: min(len(rows), len(columns))]


def kernel_distance(
    points: np.ndarray, groups: Groups, real: np.ndarray, real_groups: Groups, bandwidth: float
) -> Estimate:
    """Return 100 times the unbiased squared MMD, leaving out pairs of the same instrument.

    The kernel is the mean of two Gaussians, whose deviations are ``bandwidth`` and half of it.
    """
    ours, theirs = (
        (points, groups, groups.resample(1)),
        (real, real_groups, real_groups.resample(2)),
    )

    def likeness(a: tuple, b: tuple) -> np.ndarray:
        wide = np.exp(-cdist(a[0], b[0], "sqeuclidean") / (2 * bandwidth**2))
        return pair_mean((wide + wide**4) / 2, a[2], b[2], a[1].apart(b[1]))

    between = likeness(ours, theirs)
    draws = sum(likeness(side, side)[: len(between)] for side in (ours, theirs)) - 2 * between
    return Estimate.of(100 * draws)


def neighbourhoods(points: np.ndarray, groups: Groups) -> np.ndarray:
    """Return the radius around each sound that holds one other instrument and 4% more of them.

    That makes the chance that 100 new sounds from the same source reach into it about 0.97,
    however many instruments there are.
    """
    distances = np.where(groups.apart(groups), cdist(points, points), np.inf)
    order = np.argsort(distances, axis=1)
    held = np.cumsum(groups.weights[order], axis=1)
    enough = (held >= _COVERED_SHARE + 1 / groups.count - 1e-9).argmax(axis=1)
    finite = np.where(np.isfinite(distances), distances, 0)
    radii = distances[np.arange(len(points)), order[np.arange(len(points)), enough]]
    return np.minimum(radii, finite.max(axis=1))
