"""`evaluate`: pipelines against a folder of real sounds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Protocol, cast
from zlib import crc32

import numpy as np
from tqdm.auto import tqdm

from drumvae import data, seeds
from drumvae.arguments import whole
from drumvae.classes import family
from drumvae.engine import Engine
from drumvae.errors import ArgumentError, DataError, ModelError
from drumvae.evaluation import reconstruction
from drumvae.evaluation.report import GENERATED, REAL, REBUILT, RESYNTHESIZED, Report, Row
from drumvae.evaluation.statistics import Groups
from drumvae.evaluation.yardstick import ANY, PITCHED, Yardstick
from drumvae.files import StrPath
from drumvae.sound import Sound

MAX_SOUNDS = 2_000

_EXAMPLES = {REAL: 2, GENERATED: 5, REBUILT: 2, RESYNTHESIZED: 2}


class _Sampling(Protocol):
    def sample(self, label: str | None, *, n: int, seed: int) -> Sequence[Sound]: ...


def evaluate(
    pipelines: Engine | Mapping[str, Engine],
    folder: StrPath | data.Library,
    *,
    split: str = "test",
    n: int = 100,
    seed: int = 0,
    reconstruct: bool = True,
    progress: bool = False,
) -> Report:
    """Measure how close the sounds of pipelines come to a folder's real ones, class by class.

    If a pipeline cannot be asked for a class, or the folder has no classes, all sounds are
    compared as one class named "any".

    Parameters
    ----------
    pipelines
        A trained pipeline, or several by name.
    folder
        A sample library, or the result of scanning one.
    split
        The held-out sounds: "test", or "validation", which is also used if there is no test split.
    n
        How many sounds to generate for each class, and the most held-out ones to use.
    seed
        The same seed gives the same report.
    reconstruct
        Also pass the held-out sounds through each pipeline, with and without its model.
    progress
        Show progress on stderr.

    Examples
    --------
    >>> report = evaluate(DrumVAE.from_pretrained(), "~/Samples")
    >>> report.row("studio").mean.measures["coverage"].value
    >>> report.save("report")
    """
    named = _named(pipelines)
    n, seed = whole("n", n, 2, MAX_SOUNDS), seeds.choose(seed)
    library = folder if isinstance(folder, data.Library) else data.scan(folder, progress=progress)
    library.check()
    pool = _pool(list(named.values()), library)
    yardstick = Yardstick(library, split=split, most_held_out=n, pool=pool)
    classes = {
        name: [label for label in yardstick.training if label in (ANY, *pipeline.classes)]
        for name, pipeline in named.items()
    }
    shared = [label for label in yardstick.training if all(label in c for c in classes.values())]
    if not shared:
        known = "; ".join(f"{name}: {', '.join(p.classes)}" for name, p in named.items())
        raise DataError(
            f"No class is in every model ({known}) and has two instruments in {library.folder} "
            f"({', '.join(yardstick.training)}). Give a folder of the sounds that they make."
        )

    kinds = (GENERATED, REBUILT, RESYNTHESIZED) if reconstruct else (GENERATED,)
    rows = [Row(None, REAL, shared), *(Row(name, kind, shared) for name in named for kind in kinds)]
    jobs = [
        (row, label)
        for row in rows
        for label in classes.get(row.pipeline or "", yardstick.training)
        if row.kind == GENERATED or yardstick.held_out[label]
    ]
    lowest_rate = min(pipeline.sample_rate for pipeline in named.values())
    for row, label in tqdm(jobs, "Evaluating", leave=False, disable=not progress):
        originals = yardstick.held_out[label]
        sounds: Sequence[Sound] = originals
        if row.pipeline and row.kind == GENERATED:
            sounds = _generate(named[row.pipeline], label, n, seed, library)
        elif row.pipeline:
            sounds = _remake(named[row.pipeline], row.kind, originals, seed)
        row.classes[label] = yardstick.judge(sounds, label, held_out=row.kind != GENERATED)
        row.examples[label] = list(sounds[: _EXAMPLES[row.kind]])
        if row.kind in (REBUILT, RESYNTHESIZED):
            pairs = zip(originals, sounds, strict=True)
            errors = [reconstruction.errors(a, b, sample_rate=lowest_rate) for a, b in pairs]
            _record(row, label, errors, yardstick.held_out_instruments[label])
    return Report(named, library, yardstick, [row for row in rows if row.classes], n, seed)


def _named(pipelines: Engine | Mapping[str, Engine]) -> dict[str, Engine]:
    if not isinstance(pipelines, Mapping):
        pipelines = {getattr(pipelines, "name", ""): pipelines}
    if not pipelines or not all(hasattr(one, "sample") for one in pipelines.values()):
        raise ArgumentError("Give a DrumVAE, or a dictionary of them by name, to evaluate.")
    for name, pipeline in pipelines.items():
        if not pipeline.trained:
            raise ModelError(f"{name!r} is not trained, so it cannot be evaluated. Call fit first.")
    return {str(name) or "model": pipeline for name, pipeline in pipelines.items()}


def _pool(pipelines: Sequence[Engine], library: data.Library) -> set[str] | None:
    """Return the classes to compare as one (none: all sounds), or None to keep classes apart."""
    labels = {entry.label for entry in library.usable if entry.label}
    if labels and all(map(_by_class, pipelines)):
        return None
    return labels.intersection(*(pipeline.classes for pipeline in pipelines))


def _by_class(pipeline: Engine) -> bool:
    return bool(pipeline.classes) and "classes" in pipeline.sampler.supports


def _generate(
    pipeline: Engine, label: str, n: int, seed: int, library: data.Library
) -> list[Sound]:
    """Make sounds of a class. For ``ANY``, ask for classes as often as the library has them."""
    counts: Mapping[str | None, int] = {None if label == ANY else label: n}
    if label == ANY and _by_class(pipeline):
        drums = {(entry.label, entry.instrument) for entry in library.split("train")}
        if labels := sorted(name for name, _ in drums if name and name in pipeline.classes):
            counts = Counter(labels[index * len(labels) // n] for index in range(n))
    sounds: list[Sound] = []
    for name, count in counts.items():
        # Otherwise the nth sound of every class would come from the same random numbers.
        own_seed = seeds.derive(seed, crc32(str(name).encode()), seeds.CLASS)
        sounds += cast(_Sampling, pipeline).sample(name, n=count, seed=own_seed)
    return sounds


def _remake(pipeline: Engine, kind: str, originals: list[Sound], seed: int) -> Sequence[Sound]:
    if kind == REBUILT:
        return pipeline.decode(pipeline.encode(originals), seed=seed)
    return pipeline.synthesize(pipeline.analyze(originals), seed=seed)


def _record(row: Row, label: str, errors: list[dict[str, float]], instruments: list[str]) -> None:
    groups, measures = Groups(instruments), row.classes[label].measures
    columns = {name: np.array([one[name] for one in errors]) for name in errors[0]}
    cents = columns.pop("pitch_error_cents")
    measures |= {name: groups.mean(values) for name, values in columns.items()}
    if family(label) in PITCHED:
        measures["pitch_error_cents"] = groups.median(cents)
        row.pitch_errors[label] = (cents, instruments)
