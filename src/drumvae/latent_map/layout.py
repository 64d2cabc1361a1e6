"""Arranging dots in an island, and islands in a sea. Nothing here is random."""

import numpy as np

_STEPS = 120
_NEIGHBOURS = 6.0
_PULL = (40.0, 5.0)  # between neighbours, at the first step and at the last
_PULL_REACH = 0.25  # in island radii; a longer spring would drag every dot to the middle
_BEARING_PULL = 0.3
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)

_PACKING_STEPS = 300
_ASPECT = 1.9


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From each of ``rows`` to each of ``others`` [rows, others]."""
    norms = np.square(rows).sum(1)[:, None] + np.square(others).sum(1)
    return np.maximum(norms - 2 * rows @ others.T, 0)


def sunflower(count: int) -> np.ndarray:
    """Points that fill the unit disc evenly [count, 2]."""
    turn = np.arange(count)
    angle, radius = _GOLDEN_ANGLE * turn, np.sqrt((turn + 0.5) / count)
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], 1).astype(np.float32)


def groups(values: np.ndarray, count: int) -> np.ndarray:
    """Each row's number among at most ``count`` groups of like rows, by k-means."""
    centres = values[np.linspace(0, len(values) - 1, count).astype(int)]
    for _ in range(12):
        member = squared_distances(values, centres).argmin(1)
        centres = np.stack([values[member == group].mean(0) for group in np.unique(member)])
    return member


def spread(values: np.ndarray, bearings: np.ndarray) -> np.ndarray:
    """Lay latents out in about the unit disc, like beside like [sounds, 2].

    All dots repel, which spaces them evenly. Springs hold each to its nearest latents, and a
    weaker one draws it towards its ``bearings`` [sounds, 2], which turns every island the same way.
    """
    count = len(values)
    ranks = _ranks(squared_distances(values, values), axis=1)
    springs = np.exp(-ranks / _NEIGHBOURS) * (ranks > 0)
    springs = (springs + springs.T) / (2 * _NEIGHBOURS)
    homes = _evenly(bearings)
    points = homes + 0.05 * sunflower(count)
    for pull, stride in zip(
        np.geomspace(*_PULL, _STEPS).tolist(),
        np.geomspace(0.15, 0.004, _STEPS).tolist(),
        strict=True,
    ):
        gaps = squared_distances(points, points)
        push = 1 / (count * gaps + 0.02) - pull * springs / (1 + gaps / _PULL_REACH**2)
        force = push.sum(1, keepdims=True) * points - push @ points
        force += _BEARING_PULL * homes - points
        points += stride * force / (np.linalg.norm(force, axis=1, keepdims=True) + 0.1)
    points -= points.mean(0)
    return points / max(float(np.linalg.norm(points, axis=1).max()), 1e-3)


def pack(radii: np.ndarray, bearings: np.ndarray) -> np.ndarray:
    """Centres for discs that touch but do not overlap, each towards its bearings [discs, 2]."""
    size = np.sqrt(np.square(radii).sum())
    homes = _evenly(bearings) * size * [_ASPECT, 1 / _ASPECT]
    centres = homes + 0.01 * size * sunflower(len(radii))
    for pull in np.geomspace(0.1, 0.0005, _PACKING_STEPS):
        centres += pull * (0.6 * homes - centres) * [1 / _ASPECT, _ASPECT]
        apart = centres[:, None] - centres
        gaps = np.linalg.norm(apart, axis=2) + 1e-9
        overlaps = np.maximum(radii[:, None] + radii - gaps, 0)
        centres += 0.4 * (apart * (overlaps / gaps)[..., None]).sum(1)
    return centres


def _ranks(values: np.ndarray, axis: int) -> np.ndarray:
    return values.argsort(axis, kind="stable").argsort(axis).astype(np.float32)


def _evenly(values: np.ndarray) -> np.ndarray:
    """Each column's ranks, spread over -1 to 1."""
    return (2 * _ranks(values, axis=0) + 1) / len(values) - 1
