"""From latents to points of the map, and back."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from drumvae import measures
from drumvae.errors import ArgumentError
from drumvae.latent_map import layout
from drumvae.latents import Latents

# Laying out an island takes the square of its dots, so a large model shows only some of them.
_MAX_DOTS, _MAX_PER_ISLAND = 4_800, 300
_MAX_UNNAMED, _SOUNDS_PER_UNNAMED = 8, 60
_STRAIT = 2.6  # the sea around an island, where its radius is about the root of its dots
_BLENDED = 5
_SHORE_SHARPNESS = 4
_REACH = 10.0
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Island:
    """The training sounds of one class, or a group of like sounds that have none.

    Attributes
    ----------
    label
        The class, or None.
    values, points
        Each dot's latent [dots, latent_size], and its place on the map [dots, 2].
    """

    label: str | None
    values: np.ndarray
    points: np.ndarray


class LatentMap:
    """A model's classes as islands, within -1 to 1 both ways.

    Within an island, like sounds lie together, the longer ones mostly to the right and the
    brighter ones mostly above. The same latents always give the same map.

    Parameters
    ----------
    latents
        A pipeline's ``latents``.

    Examples
    --------
    >>> chart = LatentMap(vae.latents)
    >>> vae.decode(chart.latent_at((0.2, -0.1)))
    """

    def __init__(self, latents: Latents) -> None:
        values = latents.values.float().numpy()
        columns = [measures.NAMES.index(name) for name in ("decay_s", "centroid_hz")]
        bearings = np.nan_to_num(latents.measures.numpy()[:, columns])
        labels, rows = zip(*_members(latents), strict=True)

        radii = np.sqrt([len(own) for own in rows])
        typical = np.stack([np.median(bearings[own], axis=0) for own in rows])
        centres = layout.pack(radii + _STRAIT, typical)
        points = [
            centre + radius * layout.spread(values[own], bearings[own])
            for own, centre, radius in zip(rows, centres, radii, strict=True)
        ]
        low, high = (centres - radii[:, None]).min(0), (centres + radii[:, None]).max(0)
        self.islands = tuple(
            Island(label, values[own], (2 * dots - low - high) / (high - low).max())
            for label, own, dots in zip(labels, rows, points, strict=True)
        )

    def shares_at(self, point: Sequence[float]) -> np.ndarray:
        """How much of each island is in the sound at a point [islands]. They sum to 1."""
        shores = np.array([_distances(island, point).min() for island in self.islands]) + _TINY
        shares = (shores.min() / shores) ** _SHORE_SHARPNESS
        return shares / shares.sum()

    def latent_at(self, point: Sequence[float]) -> Tensor:
        """The latent at any point [latent_size]. It changes without jumps as the point moves.

        On a dot it is that sound's. Between dots it is a blend of the nearest few, and at sea a
        blend of the shores around.
        """
        own = [_blend(_distances(island, point)) @ island.values for island in self.islands]
        return torch.from_numpy(self.shares_at(point) @ np.stack(own)).float()

    def place(self, latent: Tensor, label: str | None = None) -> tuple[Island, np.ndarray]:
        """The island and the point [2] for a new latent, among the dots that are most like it.

        A ``label`` that is one of the model's classes decides the island.
        """
        named = [island for island in self.islands if label and island.label == label]
        value = latent.numpy()
        gaps = {one: np.linalg.norm(one.values - value, axis=1) for one in named or self.islands}
        island = min(gaps, key=lambda one: gaps[one].min())
        return island, _blend(gaps[island]) @ island.points


def _members(latents: Latents) -> list[tuple[str | None, np.ndarray]]:
    """Each island's class and rows. Every drum gets a dot before any gets a second."""
    labels = np.array(latents.labels, dtype=object)
    members: list[tuple[str | None, np.ndarray]]
    members = [(label, np.flatnonzero(labels == label)) for label in latents.classes]
    unnamed = np.flatnonzero([not label for label in latents.labels])
    if len(unnamed):
        count = min(len(unnamed) // _SOUNDS_PER_UNNAMED + 1, _MAX_UNNAMED)
        group = layout.groups(latents.values.float().numpy()[unnamed], count)
        members += [(None, unnamed[group == number]) for number in np.unique(group)]

    instruments = latents.instruments.numpy()
    order = instruments.argsort(kind="stable")
    turn = np.empty(len(latents))
    turn[order] = np.arange(len(order)) - instruments[order].searchsorted(instruments[order])
    # The fraction breaks ties evenly across the library, rather than in favour of its first folder.
    turn += np.arange(len(turn)) * 0.618 % 1
    most = min(_MAX_PER_ISLAND, max(_MAX_DOTS // len(members), 1))
    return [(label, rows[turn[rows].argsort()[:most]]) for label, rows in members]


def _distances(island: Island, point: Sequence[float]) -> np.ndarray:
    if len(point) != 2 or not all(abs(value) <= _REACH for value in point):
        raise ArgumentError(f"A point is two numbers from {-_REACH} to {_REACH}, not {point!r}.")
    return np.linalg.norm(island.points - point, axis=1)


def _blend(distances: np.ndarray) -> np.ndarray:
    """Weights for the nearest few, which fall to zero just as one gives way to the next."""
    reach = np.partition(distances, _BLENDED)[_BLENDED] if len(distances) > _BLENDED else np.inf
    weights = np.square(np.maximum(1 / (distances + _TINY) - 1 / (reach + 2 * _TINY), 0))
    weights += _TINY * (distances == distances.min())
    return weights / weights.sum()
