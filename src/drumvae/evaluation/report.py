"""The result of an evaluation, as an object, as JSON and as text."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from drumvae import __version__, files
from drumvae.data import Library
from drumvae.engine import Engine
from drumvae.errors import ArgumentError
from drumvae.evaluation.defects import FAULTS
from drumvae.evaluation.statistics import Estimate, Groups
from drumvae.evaluation.yardstick import Verdict, Yardstick
from drumvae.files import StrPath
from drumvae.sound import Sound

REAL, GENERATED, REBUILT, RESYNTHESIZED = "real", "generated", "reconstructed", "resynthesized"

_TITLES = {
    REAL: "real, held out",
    GENERATED: "generated",
    REBUILT: "held out, reconstructed",
    RESYNTHESIZED: "held out, frontend and inverter alone",
}
_PRINTED = {
    "kernel_distance": "distance",
    "coverage": "coverage",
    "class_accuracy": "accuracy",
    "detectability": "detected",
    "copies": "copies",
    "reconstruction_error_db": "error dB",
    "attack_error_db": "attack dB",
    "pitch_error_cents": "cents",
}


@dataclass(repr=False)
class Row:
    """One set of sounds, judged class by class.

    Attributes
    ----------
    pipeline
        The name of the pipeline that made them, or None for the real ones.
    kind
        "real", "generated", "reconstructed", or "resynthesized" by frontend and inverter alone.
    shared
        The classes that every compared pipeline has.
    classes
        The verdict on each class.
    examples
        The first few sounds of each class.
    pitch_errors
        For each pitched class, every sound's error in cents and its instrument.
    """

    pipeline: str | None
    kind: str
    shared: list[str]
    classes: dict[str, Verdict] = field(default_factory=dict)
    examples: dict[str, list[Sound]] = field(default_factory=dict)
    pitch_errors: dict[str, tuple[np.ndarray, list[str]]] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """What tables call the row."""
        return ": ".join(filter(None, [self.pipeline, _TITLES[self.kind]]))

    @property
    def mean(self) -> Verdict:
        """The mean of each measure over the shared classes, and the faults of all classes.

        A kernel distance below zero counts as zero, so that it cannot offset another class's.
        The pitch error is the median over all kicks and toms.
        """
        shared = [self.classes[label].measures for label in self.shared if label in self.classes]
        measures = {
            name: _mean([one[name] for one in shared if name in one])
            for name in dict.fromkeys(chain(*shared))
        }
        if pitched := [
            errors for label, errors in self.pitch_errors.items() if label in self.shared
        ]:
            cents, instruments = (np.concatenate(part) for part in zip(*pitched, strict=True))
            measures["pitch_error_cents"] = Groups(instruments).median(cents)
        verdicts = self.classes.values()
        faults = {name: sum(verdict.faults[name] for verdict in verdicts) for name in FAULTS}
        return Verdict(sum(verdict.sounds for verdict in verdicts), measures, faults)

    def __repr__(self) -> str:
        return f"<Row {self.title}>"


@dataclass(repr=False)
class Report:
    """What :func:`evaluate` found. Print it for a summary, or save it for everything."""

    pipelines: dict[str, Engine]
    library: Library
    yardstick: Yardstick
    rows: list[Row]
    n: int
    seed: int

    def row(self, pipeline: str | None, kind: str = GENERATED) -> Row:
        """Return a pipeline's row of a kind, or with None, that of the real held-out sounds."""
        for row in self.rows:
            if row.pipeline == pipeline and row.kind in (kind, REAL):
                return row
        known = ", ".join(repr((row.pipeline, row.kind)) for row in self.rows)
        raise ArgumentError(f"The report has no row {(pipeline, kind)!r}. Its rows are: {known}.")

    def to_dict(self) -> dict[str, Any]:
        """Return every figure in a form fit for JSON, with None for those that are undefined."""
        real = self.yardstick
        return {
            "drumvae": __version__,
            "library": self.library.folder.name,
            "split": real.split,
            "n": self.n,
            "seed": self.seed,
            "pipelines": {name: _about(pipeline) for name, pipeline in self.pipelines.items()},
            "shared_classes": self.rows[0].shared,
            "classes": {
                label: {
                    "training_sounds": len(reference.vectors),
                    "training_instruments": reference.groups.count,
                    "held_out_sounds": len(real.held_out[label]),
                    "held_out_instruments": len(set(real.held_out_instruments[label])),
                    "bandwidth": _rounded(reference.bandwidth),
                    "twin_distance": _rounded(reference.twin_distance),
                }
                for label, reference in real.training.items()
            },
            "rows": [
                {
                    "pipeline": row.pipeline,
                    "kind": row.kind,
                    "mean": _plain(row.mean),
                    "classes": {label: _plain(verdict) for label, verdict in row.classes.items()},
                }
                for row in self.rows
            ],
        }

    def save(self, folder: StrPath) -> Path:
        """Write ``report.html`` and ``report.json`` into ``folder``, and return the page's path.

        If those names are taken it writes ``report-2.html`` and ``report-2.json``, and so on.
        """
        from drumvae.evaluation import page

        folder = Path(folder).expanduser()
        stems = chain(["report"], (f"report-{number}" for number in count(2)))
        names = (f"{stem}.json" for stem in stems if not (folder / f"{stem}.html").exists())
        figures = json.dumps(self.to_dict(), indent=1, allow_nan=False)
        path = files.write_free(folder, names, figures.encode())
        return files.write(path.with_suffix(".html"), page.render(self).encode(errors="replace"))

    def __repr__(self) -> str:
        width = max(len(row.title) for row in self.rows)
        lines = [" " * width + "".join(f"{name:>10}" for name in (*_PRINTED.values(), "faults"))]
        for row in self.rows:
            mean = row.mean
            values = (
                mean.measures[key].value if key in mean.measures else math.nan for key in _PRINTED
            )
            cells = ["-" if math.isnan(value) else f"{value:.2f}" for value in values]
            cells.append(f"{sum(mean.faults.values())}/{mean.sounds}")
            lines.append(f"{row.title:<{width}}" + "".join(f"{cell:>10}" for cell in cells))
        return "\n".join([*lines, f"Means over {', '.join(self.rows[0].shared)}."])


def _mean(estimates: Sequence[Estimate]) -> Estimate:
    """Average figures that cannot truly be negative, whose errors are independent."""
    rows = np.maximum([one for one in estimates if not math.isnan(one.value)] or estimates, 0)
    value = rows[:, 0].mean()
    # A class with too few instruments for an interval is taken to be as uncertain as the worst.
    squares = (rows[:, 1:] - rows[:, :1]) ** 2
    squares = np.where(np.isnan(squares), np.fmax.reduce(squares), squares)
    below, above = np.sqrt(squares.sum(axis=0)) / len(rows)
    return Estimate(float(value), float(np.maximum(value - below, 0)), float(value + above))


def _about(pipeline: Engine) -> dict[str, Any]:
    return {
        "hash": pipeline.fingerprint,
        "sample_rate": pipeline.sample_rate,
        "length_s": round(pipeline.frontend.length / pipeline.sample_rate, 3),
        "parts": {kind: type(part).__name__ for kind, part in pipeline.parts.items()},
    }


def _plain(verdict: Verdict) -> dict[str, Any]:
    return {
        "sounds": verdict.sounds,
        "measures": {name: _fields(estimate) for name, estimate in verdict.measures.items()},
        "faults": verdict.faults,
        "giveaways": [_fields(giveaway) for giveaway in verdict.giveaways],
    }


def _fields(record: Any) -> dict[str, Any]:
    return {key: v if isinstance(v, str) else _rounded(v) for key, v in record._asdict().items()}


def _rounded(value: float) -> float | None:
    return round(value, 4) if math.isfinite(value) else None
