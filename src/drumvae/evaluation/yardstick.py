"""A library's real sounds, class by class, ready to judge other sounds."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from drumvae import shaping
from drumvae.classes import family
from drumvae.data import Entry, Library
from drumvae.errors import ArgumentError, DataError
from drumvae.evaluation.classifiers import ClassListener
from drumvae.evaluation.defects import FAULTS, faults, starts_upward
from drumvae.evaluation.descriptors import describe_all
from drumvae.evaluation.reference import Giveaway, Reference
from drumvae.evaluation.statistics import Estimate, Groups
from drumvae.sound import Sound

ANY = "any"
PITCHED = ("kick", "tom")

_MAX_TRAINING_SOUNDS = 1_000  # of a class: comparing them takes the square of their number
_GIVEAWAYS = 6


@dataclass
class Verdict:
    """How some sounds of one class, or the mean of several classes, fared.

    Attributes
    ----------
    sounds
        How many were judged.
    measures
        The figures by name, each with its interval.
    faults
        How many sounds have each fault.
    giveaways
        The descriptors that differ most from the training sounds'.
    """

    sounds: int
    measures: dict[str, Estimate]
    faults: dict[str, int]
    giveaways: list[Giveaway] = field(default_factory=list)


class Yardstick:
    """The training and held-out sounds of a library, described once.

    Parameters
    ----------
    split
        The held-out split. A library with no test split uses its validation split.
    most_held_out
        How many held-out sounds of a class to keep.
    pool
        Treat the sounds of these classes, or all sounds if it is empty, as the one class ``ANY``.
    """

    def __init__(
        self,
        library: Library,
        *,
        split: str = "test",
        most_held_out: int = 100,
        pool: Collection[str] | None = None,
    ) -> None:
        if split not in ("test", "validation"):
            raise ArgumentError(f"split must be 'test' or 'validation', not {split!r}.")
        self.split = split if library.split(split) else "validation"
        held_out = _by_class(library.split(self.split), pool)
        self.training: dict[str, Reference] = {}
        self.held_out: dict[str, list[Sound]] = {}
        self.held_out_instruments: dict[str, list[str]] = {}
        self._unseen: dict[str, Reference] = {}
        for label, entries in _by_class(library.split("train"), pool).items():
            if len({entry.instrument for entry in entries}) < 2:
                continue
            sounds, instruments = _load(entries, _MAX_TRAINING_SOUNDS)
            self.training[label] = Reference(describe_all(sounds), instruments)
            sounds, instruments = _load(held_out.get(label, []), most_held_out)
            self.held_out[label], self.held_out_instruments[label] = list(sounds), instruments
            if len(set(instruments)) > 1:
                like = self.training[label]
                self._unseen[label] = Reference(self.held_out[label], instruments, like=like)
        if not self.training:
            raise DataError(
                f"No class in {library.folder} has two different instruments to train on, "
                "so there is nothing to compare with. Give a larger library."
            )
        real = {label: (ours.vectors, ours.groups) for label, ours in self.training.items()}
        self._listener = ClassListener(real) if len(set(map(family, real))) > 1 else None

    def judge(self, sounds: Sequence[Sound], label: str, *, held_out: bool = False) -> Verdict:
        """Judge sounds of a class.

        Parameters
        ----------
        held_out
            They are the class's held-out sounds, or were made from them one by one.
        """
        training, vectors = self.training[label], describe_all(sounds)
        instruments = self.held_out_instruments[label] if held_out else None
        groups = Groups(instruments or range(len(sounds)))
        measures = training.score(vectors, instruments)
        measures["detectability"] = training.detectability(vectors, instruments)
        if self._listener:
            measures["class_accuracy"] = groups.mean(self._listener.agrees(vectors, label))
        if label in self._unseen and not held_out:
            unseen = self._unseen[label].score(vectors)
            measures |= {
                f"held_out_{name}": unseen[name] for name in ("kernel_distance", "coverage")
            }
        if family(label) in PITCHED:
            measures["starts_upward"] = groups.mean(np.array([*map(starts_upward, sounds)]))
        recorded = sounds is self.held_out[label]
        found = Counter(name for sound in sounds for name in faults(sound, recorded=recorded))
        giveaways = training.giveaways(vectors, instruments)[:_GIVEAWAYS]
        return Verdict(len(sounds), measures, {name: found[name] for name in FAULTS}, giveaways)


def _by_class(entries: Iterable[Entry], pool: Collection[str] | None) -> dict[str, list[Entry]]:
    found = defaultdict(list)
    for entry in entries:
        if pool is None and entry.label:
            found[entry.label].append(entry)
        elif pool is not None and (not pool or entry.label in pool):
            found[ANY].append(entry)
    return dict(sorted(found.items()))


def _load(entries: Sequence[Entry], most: int) -> tuple[Iterable[Sound], list[str]]:
    """Take a hit of every instrument, then a second one, and so on; load them as they are used."""
    seen: Counter[str | None] = Counter()
    turns = []
    for index in np.random.default_rng(0).permutation(len(entries)):
        seen[entries[index].instrument] += 1
        turns.append((seen[entries[index].instrument], entries[index]))
    chosen = [entry for _, entry in sorted(turns, key=lambda turn: turn[0])[:most]]
    return map(_prepared, chosen), [str(entry.instrument) for entry in chosen]


def _prepared(entry: Entry) -> Sound:
    sound = Sound.load(entry.path)
    return Sound(shaping.prepare(sound, sound.sample_rate), sound.sample_rate, entry.label)
