"""Choosing the validation files, with every instrument wholly on one side."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from drumvae.data import likeness
from drumvae.data.library import Entry

_VALIDATION_SHARE = 0.1
_MAX_HELD_OUT = 0.25  # of a class, so that a big group is trained on instead


def assign(entries: Sequence[Entry], fingerprints: np.ndarray, folder: Path) -> list[Entry]:
    """Fill in each entry's instrument and split where the labels gave none."""
    paths = [entry.path.relative_to(folder).as_posix() for entry in entries]
    firsts: dict[str, int] = {}
    same = [
        firsts.setdefault(e.instrument, i) if e.instrument else i for i, e in enumerate(entries)
    ]
    numbers = likeness.joined(likeness.groups(fingerprints), np.arange(len(same)), np.array(same))

    # A group is named after its first file.
    names: dict[int, str] = {}
    members = defaultdict(list)
    for entry, number, path in zip(entries, numbers, paths, strict=True):
        members[names.setdefault(number, path)].append(entry)
    splits = _splits(members)
    return [
        replace(
            entry,
            instrument=entry.instrument or names[number],
            split=entry.split or splits[names[number]],
        )
        for entry, number in zip(entries, numbers, strict=True)
    ]


def _splits(members: dict[str, list[Entry]]) -> dict[str, str]:
    """Hold out about a tenth of each class, unless the labels hold out files already."""
    entries = [entry for group in members.values() for entry in group]
    sizes = Counter(entry.label for entry in entries)
    held = Counter(entry.label for entry in entries if entry.split == "validation")
    splits = {}
    for name in sorted(members, key=lambda name: hashlib.sha256(os.fsencode(name)).digest()):
        given = next((entry.split for entry in members[name] if entry.split), None)
        counts = Counter(entry.label for entry in members[name])
        fits = all(
            held[label] < _VALIDATION_SHARE * sizes[label]
            and held[label] + count <= _MAX_HELD_OUT * sizes[label]
            for label, count in counts.items()
        )
        splits[name] = given or ("validation" if fits else "train")
        if fits and not given:
            held += counts
    return splits
