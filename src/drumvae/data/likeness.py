"""Telling from the audio whether a file is a loop, and which files are nearly the same."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

RATE = 44_100  # of the prepared audio that these functions take

_STEP = 441  # 10 ms
_BEFORE_HIT = 4  # steps: longer than a cycle of the lowest drum
_HIT_RISE_DB = 6
_HIT_RANGE_DB = 12  # a one-shot's echoes fall further than this
_MIN_HITS = 4
_SHORTEST_LOOP_S = 0.7  # from the first hit to the last

_WINDOW, _HOP = 2048, 1024
_CELL_STARTS = (0, 1, 2, 3, 5, 8, 12, 18)  # frames
_FRAMES = 26
_BAND_EDGES_HZ = np.geomspace(30, 10_000, 41)
_NEAR = 0.15  # between fingerprints, whose length is 1
_ROWS = 256


def is_loop(audio: np.ndarray) -> bool:
    """Whether there are four or more hits of like strength, spread over time."""
    if len(audio) < _SHORTEST_LOOP_S * RATE:
        return False
    # The difference of neighbouring samples hears a hat over a ringing kick.
    hits = np.flatnonzero(_hits(audio[1:]) | _hits(np.diff(audio)))
    hits = hits[np.diff(hits, prepend=-RATE) > _BEFORE_HIT]
    return len(hits) >= _MIN_HITS and (hits[-1] - hits[0]) * _STEP >= _SHORTEST_LOOP_S * RATE


def fingerprint(audio: np.ndarray) -> np.ndarray:
    """Sum up the first 0.6 s in a way that level, polarity, rate and format hardly change."""
    padded = np.zeros((_FRAMES + 1) * _HOP, np.float32)
    padded[_HOP:][: len(audio)] = audio[: _FRAMES * _HOP]
    window, band_starts = _analysis()
    spectra = np.fft.rfft(sliding_window_view(padded, _WINDOW)[::_HOP] * window)
    power = np.add.reduceat(np.abs(spectra) ** 2, _CELL_STARTS)
    cells = np.add.reduceat(power, band_starts, axis=1)[:, :-1].ravel() ** 0.3
    return (cells / np.linalg.norm(cells)).astype(np.float32)


def groups(fingerprints: np.ndarray) -> np.ndarray:
    """Number ``(files, values)`` fingerprints so that any two near ones share a number."""
    # Near fingerprints are near along any axis, so after sorting along the widest one each is
    # compared only with those that follow closely.
    centred = fingerprints - fingerprints.mean(axis=0)
    position = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    order = np.argsort(position)
    ordered, position = fingerprints[order], position[order]
    group = np.arange(len(order))
    for first in range(0, len(order), _ROWS):
        last = np.searchsorted(position, position[first : first + _ROWS][-1] + _NEAR, "right")
        near = ordered[first : first + _ROWS] @ ordered[first:last].T > 1 - _NEAR**2 / 2
        one, other = np.nonzero(near)
        group = joined(group, order[first + one], order[first + other])
    return group


def joined(group: np.ndarray, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Renumber ``group`` so that files ``one[i]`` and ``other[i]`` share a number."""
    # Imported late: editing reads class names through this package, and must start quickly.
    from scipy.sparse import coo_array, csgraph

    links = np.ones(len(one), bool), (group[one], group[other])
    graph = coo_array(links, shape=(len(group), len(group)))
    return csgraph.connected_components(graph, directed=False)[1][group]


def _hits(audio: np.ndarray) -> np.ndarray:
    steps = audio[: len(audio) // _STEP * _STEP].reshape(-1, _STEP)
    level_db = 10 * np.log10(np.einsum("ij,ij->i", steps, steps) + 1e-12)
    history = np.pad(level_db, (_BEFORE_HIT + 1, 0), constant_values=-120)
    before = sliding_window_view(history, _BEFORE_HIT)[: len(level_db)].max(axis=1)
    return (level_db > before + _HIT_RISE_DB) & (level_db > level_db.max() - _HIT_RANGE_DB)


@cache
def _analysis() -> tuple[np.ndarray, np.ndarray]:
    starts = np.unique(np.round(_BAND_EDGES_HZ * _WINDOW / RATE).astype(int))
    return np.hanning(_WINDOW).astype(np.float32), starts
