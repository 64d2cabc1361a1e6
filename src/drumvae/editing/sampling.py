"""New sounds: drawn by the sampler, and brought to the controls."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import torch

from drumvae import blocks, measures, seeds, shaping, threads
from drumvae.arguments import number
from drumvae.conditions import Label, Request
from drumvae.editing import correcting, records, stereo, timing
from drumvae.editing.controls import Controls
from drumvae.editing.correcting import Measures
from drumvae.engine import Engine
from drumvae.samplers import Condition, Sampler
from drumvae.sound import Sound

# The first draws are only corrected if the change is at most this many times a mild one.
_PATIENCE = (1.0, 2.0, 3.0, *[math.inf] * 9)
_HOLDING_ATTEMPTS = 5  # after which the measures that were not asked for are let go
_MILD_PITCH_OCTAVES = 0.5
_MILD_LONGER_OCTAVES, _MILD_SHORTER_OCTAVES = 1.0, 2.0


def sample(
    pipeline: Engine,
    indices: range,
    *,
    label: Label = None,
    seed: int | None = None,
    tags: str | Iterable[str] = (),
    temperature: float = 1.0,
    pitch: float | str | None = None,
    decay_s: float | None = None,
    brightness: float | None = None,
    punch: float | None = None,
    width: float = 0.0,
    sampler: str | Sampler | None = None,
) -> Iterator[Sound]:
    """Check a request of `drumvae.DrumVAE.sample` now, and make its sounds when they are taken."""
    controls = Controls(pipeline.latents, pitch, decay_s, brightness, punch)
    width, seed = number("width", width, 0, 1), seeds.choose(seed)
    drawer = pipeline.sampler if sampler is None else pipeline.fitted_sampler(sampler)
    request = Request(
        pipeline.latents, label, tags, temperature, seed=seed, by_class="classes" in drawer.supports
    )
    _keep_tunable(request, controls)
    if isinstance(label, Mapping):
        # A file gives the blend back sorted, and the order decides who gets which random numbers.
        request.shares.sort()
        label = {name: float(weight) for name, weight in label.items()}
    maker = _Maker(pipeline, drawer, request, controls)
    drawer.check(request.condition(indices[0]))

    settings = {"label": label, "tags": request.tags, "temperature": request.temperature}
    settings |= {"width": width, **controls.settings}
    if sampler is not None:
        settings["sampler"] = records.named(drawer)
    record = records.Record(pipeline, "sample", seed, settings)

    def sounds() -> Iterator[Sound]:
        for index, condition, audio in maker.run(indices):
            if width:
                own_seed = seeds.derive(seed, index, seeds.EDIT)
                audio = stereo.widened(audio, pipeline.sample_rate, width, own_seed).T
            name = max(condition.classes, key=condition.classes.__getitem__, default=None)
            yield Sound(audio, pipeline.sample_rate, name, record.info(index) | controls.info)

    return sounds()


class _Maker:
    def __init__(
        self, pipeline: Engine, drawer: Sampler, request: Request, controls: Controls
    ) -> None:
        self.pipeline, self.drawer, self.request = pipeline, drawer, request
        self.controls, self.seed, self.rate = controls, request.seed, pipeline.sample_rate

    def run(self, indices: range) -> Iterator[tuple[int, Condition, np.ndarray]]:
        for run in blocks.split(indices, self.pipeline.block):
            block = {index: self.request.condition(index) for index in run}
            for (index, condition), audio in zip(block.items(), self._drawn(block), strict=True):
                if self.controls.settings:
                    audio = self._controlled(audio, index, condition)
                yield index, condition, audio

    def _drawn(self, conditions: Mapping[int, Condition], attempt: int = 0) -> Iterator[np.ndarray]:
        latents = [
            self.drawer.sample(condition, [seeds.derive(self.seed, index, seeds.LATENT) + attempt])
            for index, condition in conditions.items()
        ]
        audio_seeds = [seeds.derive(self.seed, index, seeds.AUDIO) for index in conditions]
        first = 0 if attempt else min(conditions)  # a second attempt is always made alone
        features = self.pipeline.features(torch.cat(latents), first=first)
        return self.pipeline.render(features, audio_seeds)

    @threads.single()
    def _controlled(self, audio: np.ndarray, index: int, condition: Condition) -> np.ndarray:
        """Correct the seed's own sound, or if that is far off, another with its other measures."""
        targets = self.controls.targets(condition.classes)
        own = held = measures.measure(audio, self.rate)
        missed: dict[str, float] = {}
        for attempt, patience in enumerate(_PATIENCE):
            if attempt:
                holding = attempt < _HOLDING_ATTEMPTS
                goals = {**held, **targets} if holding else targets
                audio = self._redrawn(index, condition, goals, attempt)
                own = measures.measure(audio, self.rate)
                held = held if holding else own
            if _strain(own, targets) > patience:
                continue
            speed = held["pitch_hz"] / own["pitch_hz"]
            if "pitch_hz" not in targets and 0.5 < speed < 2:
                audio = timing.sped(audio, self.rate, speed)
            audio, missed = correcting.corrected(audio, self.rate, targets, held)
            if not missed:
                audio = shaping.finish(audio, self.rate)
                if not (missed := correcting.misses(audio, self.rate, targets)):
                    return audio
        raise self.controls.shortfall(missed, targets)

    def _redrawn(
        self, index: int, condition: Condition, goals: Measures, attempt: int
    ) -> np.ndarray:
        if "targets" in self.drawer.supports:
            known = {name: value for name, value in goals.items() if not math.isnan(value)}
            condition = replace(condition, targets=known)
        return next(self._drawn({index: condition}, attempt))


def _strain(own: Measures, targets: Measures) -> float:
    """How much a sound must be retuned and drawn out or damped, where 1 is mild."""
    longer = math.log2(targets.get("decay_s", own["decay_s"]) / own["decay_s"])
    strain = max(longer / _MILD_LONGER_OCTAVES, -longer / _MILD_SHORTER_OCTAVES)
    if "pitch_hz" in targets:
        octaves = correcting.miss("pitch_hz", own["pitch_hz"], targets["pitch_hz"])
        return max(strain, octaves / _MILD_PITCH_OCTAVES)
    return strain


def _keep_tunable(request: Request, controls: Controls) -> None:
    """Where a name stands for several classes, leave only those that can have the pitch."""
    if not request.shares and (fault := controls.pitch_fault(None)):
        raise controls.refusal("pitch_hz", fault)
    tunable = [
        [one for one in names if not controls.pitch_fault(one)] for names, _ in request.shares
    ]
    if tunable and not any(tunable):
        raise controls.refusal("pitch_hz", str(controls.pitch_fault(request.shares[0][0][0])))
    request.shares = [
        (kept or names, share) for kept, (names, share) in zip(tunable, request.shares, strict=True)
    ]
