"""From what a user asks for to a sampler's condition."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real

import numpy as np

from drumvae import classes, seeds
from drumvae.arguments import number
from drumvae.errors import ArgumentError
from drumvae.latents import Latents
from drumvae.samplers import Condition

Label = str | Mapping[str, float] | None

MAX_TEMPERATURE = 3.0
GOLDEN_RATIO = (1 + 5**0.5) / 2  # steps of this size fill a circle most evenly


class Request:
    """A checked class or blend, with tags and temperature, for the model that ``latents`` is of.

    A name such as "tom" stands for several classes, and None for all of them (or, unless
    ``by_class``, for none), so each sound gets a `condition` of its own.
    """

    def __init__(
        self,
        latents: Latents,
        label: Label,
        tags: str | Iterable[str],
        temperature: float,
        *,
        seed: int,
        by_class: bool,
    ) -> None:
        self.seed, self._first_turn = seed, seeds.derive(seed, 0, seeds.TURN) / 2**32
        self.temperature = number("temperature", temperature, 0, MAX_TEMPERATURE)
        self.tags = tidy_tags(tags)
        self.shares: list[tuple[Sequence[str], float]] = []
        if label is not None:
            self.shares = [
                (classes.resolve(name, latents.classes), share)
                for name, share in _shares(label).items()
            ]
        elif by_class and (tagged := latents.classes_with(self.tags)):
            self.shares = [(tagged, 1.0)]

    def condition(self, index: int) -> Condition:
        """The condition for sound number ``index`` of those that the seed gives."""
        counts = [len(names) for names, _ in self.shares]
        picks = [0] * len(counts)
        if any(count > 1 for count in counts):
            rng = np.random.default_rng(seeds.derive(self.seed, index, seeds.CLASS))
            picks = [int(rng.integers(count)) for count in counts]
        blend: dict[str, float] = {}
        for (names, share), pick in zip(self.shares, picks, strict=True):
            blend[names[pick]] = blend.get(names[pick], 0.0) + share
        turn = (self._first_turn + index * GOLDEN_RATIO) % 1
        return Condition(blend, self.tags, temperature=self.temperature, turn=turn)


def tidy_tags(tags: str | Iterable[str]) -> tuple[str, ...]:
    """One tag or several, in lower case, sorted and without repeats."""
    listed = [*tags] if isinstance(tags, Iterable) and not isinstance(tags, str) else [tags]
    if not all(isinstance(tag, str) for tag in listed):
        raise ArgumentError(f"tags must be a word such as 'open', or several, not {tags!r}.")
    return tuple(sorted({tag.strip().lower() for tag in listed}))


def _shares(label: str | Mapping[str, float]) -> dict[str, float]:
    weights = {label: 1.0} if isinstance(label, str) else label
    if not (
        isinstance(weights, Mapping)
        and all(isinstance(name, str) for name in weights)
        and all(isinstance(weight, Real) and 0 <= weight < math.inf for weight in weights.values())
        and sum(weights.values()) > 0
    ):
        raise ArgumentError(
            "Give a class such as 'snare', or a blend with positive weights such as "
            f"{{'snare': 0.7, 'clap': 0.3}}, not {label!r}."
        )
    total = sum(weights.values())
    return {name: float(weight / total) for name, weight in weights.items() if weight}
