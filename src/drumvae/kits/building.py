"""A whole kit from one seed."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from drumvae import measures, seeds
from drumvae.arguments import whole
from drumvae.classes import TOMS
from drumvae.conditions import tidy_tags
from drumvae.errors import ArgumentError
from drumvae.kits import fitting
from drumvae.kits.kit import Kit
from drumvae.kits.pads import MAX_PADS, Layers
from drumvae.latents import Latents
from drumvae.samplers import Sampler
from drumvae.sound import Sound

MAX_LAYERS = MAX_ROUND_ROBINS = 8

_CHARACTERS = ("acoustic", "electronic")
_CANDIDATES = 7
_UNNAMED_PADS = 8
_TOM_STEP_SEMITONES = (3, 4, 5)
_MID_TOM_HZ = 125.0
_ROUND_ROBIN_AMOUNT = 0.12
_SOFTEST_TILT_DB_PER_OCTAVE = 6.0


class Pipeline(Protocol):
    """What making a kit needs of a `drumvae.DrumVAE`."""

    @property
    def latents(self) -> Latents: ...
    @property
    def sampler(self) -> Sampler: ...
    def sample(
        self, label: str | None, *, n: int, seed: int, tags: Iterable[str], sampler: str | None
    ) -> Sequence[Sound]: ...
    def vary(self, sound: Sound, *, amount: float, n: int, seed: int) -> Sequence[Sound]: ...
    def provenance(self, seed: int, index: int, **settings: Any) -> dict[str, Any]: ...


def build(
    pipeline: Pipeline,
    *,
    seed: int | None = None,
    tags: str | Iterable[str] = (),
    round_robins: int = 1,
    layers: int = 1,
) -> Kit:
    """Make a kit with a pad for each of the pipeline's classes, as `drumvae.DrumVAE.kit` does."""
    seed = seeds.choose(seed)
    round_robins = whole("round_robins", round_robins, 1, MAX_ROUND_ROBINS)
    layers = whole("layers", layers, 1, MAX_LAYERS)
    tags = list(tidy_tags(tags))
    rng = np.random.default_rng(seed)
    sounds = fitting.balance(_Audition(pipeline, tags, rng).pads())
    info = pipeline.provenance(seed, 0, tags=tags, round_robins=round_robins, layers=layers)
    info["verb"] = "kit"

    pads: dict[str, Layers] = {}
    for index, (name, sound) in enumerate(sounds.items()):
        turns = [sound]
        if round_robins > 1:
            own_seed = seeds.derive(seed, index, seeds.EDIT)
            turns += pipeline.vary(
                sound, amount=_ROUND_ROBIN_AMOUNT, n=round_robins - 1, seed=own_seed
            )
        pads[name] = [
            [
                replace(
                    _struck(turn, sound, layer / layers),
                    label=sound.label,
                    info=info | {"pad": name, "layer": layer, "round_robin": number},
                )
                for number, turn in enumerate(turns, 1)
            ]
            for layer in range(1, layers + 1)
        ]
    return Kit(pads, info=info)


class _Audition:
    """Picks each drum from a few candidates, by one taste that holds for the whole kit."""

    def __init__(self, pipeline: Pipeline, tags: list[str], rng: np.random.Generator) -> None:
        self.pipeline, self.latents, self.rng = pipeline, pipeline.latents, rng
        supports = pipeline.sampler.supports
        needs = {"classes", "tags"} if tags else {"classes"}
        self.sampler = (
            None if needs <= supports or not (tags or self.latents.classes) else "mixture"
        )
        self.takes_tags = self.sampler is not None or "tags" in supports
        if tags and not any(set(tags) <= set(own) for own in self.latents.tags):
            known = sorted({tag for own in self.latents.tags for tag in own})
            raise ArgumentError(
                f"This model knows no sound tagged {' and '.join(tags)}. "
                f"Its tags: {', '.join(known) or 'none'}."
            )
        # A character is only chosen if it holds for most of the kit.
        characters = [
            tag
            for tag in _CHARACTERS
            if 2 * len(self.latents.classes_with((tag,))) > len(self.latents.classes)
        ]
        self.tags = tuple(tags) or ((str(rng.choice(characters)),) if characters else ())
        # Where among its candidates each drum should lie: tight to roomy, and dark to bright.
        self.taste = rng.uniform(0.15, 0.85, 2)

    def pads(self) -> dict[str, Sound]:
        classes = self.latents.classes
        if not classes:
            drums = sorted(self._candidates(None, n=_UNNAMED_PADS), key=_centroid_hz)
            return {f"drum_{number}": drum for number, drum in enumerate(drums, 1)}
        toms = [label for label in ("tom_mid", "tom", "tom_high", "tom_floor") if label in classes]
        pads = self._toms(toms[0]) if toms else {}
        if "hihat" in classes:
            pads |= self._hats()
        for label in classes:
            if label not in (*toms, "hihat") and len(pads) < MAX_PADS:
                pads[label] = self._pick(self._candidates(label))
        return pads

    def _toms(self, label: str) -> dict[str, Sound]:
        """One tom at three sizes, which keeps the set of one make and in order of pitch."""
        candidates = self._candidates(label)
        pitches = [measures.pitch_hz(tom.audio, tom.sample_rate) for tom in candidates]
        misses = np.nan_to_num(np.abs(np.log2(np.divide(pitches, _MID_TOM_HZ))), nan=math.inf)
        typical = np.argsort(misses, kind="stable")[: _CANDIDATES // 2]
        tom = self._pick([candidates[index] for index in typical])
        step = self.rng.choice(_TOM_STEP_SEMITONES)
        own = TOMS.index(label) if label in TOMS else 1
        return {
            name: replace(fitting.tuned(tom, step * (own - place)), label=name)
            for place, name in enumerate(TOMS)
        }

    def _hats(self) -> dict[str, Sound]:
        # The longer ones are the open ones, whether or not the model has a tag for that.
        candidates = sorted(self._candidates("hihat", "open"), key=_decay_s)
        hat = self._pick(candidates[_CANDIDATES // 2 :])
        return {"hihat_closed": fitting.closed(hat), "hihat_open": hat}

    def _candidates(self, label: str | None, *extra: str, n: int = _CANDIDATES) -> Sequence[Sound]:
        """Sample with as many of the wanted tags as the class has."""
        wishes = [(*self.tags, *extra), self.tags, extra, ()] if self.takes_tags else [()]
        tags = next(w for w in wishes if label is None or label in self.latents.classes_with(w))
        seed = int(self.rng.integers(2**31))
        return self.pipeline.sample(label, n=n, seed=seed, tags=tags, sampler=self.sampler)

    def _pick(self, candidates: Sequence[Sound]) -> Sound:
        values = np.array([(_decay_s(sound), _centroid_hz(sound)) for sound in candidates])
        places = (values.argsort(axis=0).argsort(axis=0) + 0.5) / len(candidates)
        return candidates[int(np.square(places - self.taste).sum(axis=1).argmin())]


def _struck(sound: Sound, like: Sound, strength: float) -> Sound:
    """``sound`` as quiet and as dark as a stroke of that strength on ``like``."""
    if strength < 1:
        sound = fitting.darkened(sound, _SOFTEST_TILT_DB_PER_OCTAVE * (1 - strength))
    return fitting.matched(sound, like, strength)


def _decay_s(sound: Sound) -> float:
    return measures.decay_s(sound.audio, sound.sample_rate)


def _centroid_hz(sound: Sound) -> float:
    return measures.centroid_hz(sound.audio, sound.sample_rate)
