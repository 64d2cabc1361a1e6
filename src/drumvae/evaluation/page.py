"""A report as one HTML file, with its pictures and sounds inside it."""

import base64
import io
import math
from collections.abc import Iterator
from importlib import resources
from typing import Any, NamedTuple

import jinja2
from matplotlib import pyplot
from matplotlib.figure import Figure

from drumvae import plots
from drumvae.engine import Engine
from drumvae.evaluation.defects import FAULTS
from drumvae.evaluation.reconstruction import HEAD_S
from drumvae.evaluation.report import GENERATED, REAL, Report, Row
from drumvae.evaluation.statistics import Estimate
from drumvae.plots import canvas
from drumvae.sound import Sound

_MAX_PICTURED = 10


class Column(NamedTuple):
    title: str
    form: str
    meaning: str


_LIKENESS = {
    "kernel_distance": Column(
        "Distance",
        ".2f",
        "Kernel distance to the training sounds. 0 is as close as new drums from the same "
        "source; below 0, closer still.",
    ),
    "coverage": Column(
        "Coverage",
        ".2f",
        "The share of training sounds with one of these nearby. About 0.97 is perfect for 100 "
        "sounds; fewer sounds cover less.",
    ),
    "held_out_kernel_distance": Column(
        "Distance, held out", ".2f", "Kernel distance to the held-out sounds."
    ),
    "held_out_coverage": Column("Coverage, held out", ".2f", "Coverage of the held-out sounds."),
    "class_accuracy": Column(
        "Right class",
        ".0%",
        "By a classifier of the real training sounds, with the toms as one class.",
    ),
    "detectability": Column(
        "Told from real",
        ".2f",
        "The area under the ROC curve of a classifier of these against the training sounds. "
        "0.5 is chance.",
    ),
    "copies": Column(
        "Copies",
        ".1%",
        "The share that are as close to a training sound as two hits of one drum are.",
    ),
    "nearest": Column(
        "Nearest",
        ".2f",
        "The median distance to the nearest training sound, in standard deviations.",
    ),
    "different_of_ten": Column(
        "Different of ten", ".1f", "Of ten in a row, how many are not a twin of an earlier one."
    ),
    "starts_upward": Column(
        "Start upward",
        ".0%",
        "Kicks and toms whose first swing is positive. They layer well if all agree.",
    ),
}
_ERRORS = {
    "reconstruction_error_db": Column(
        "Error (dB)", ".2f", f"The mean of the next three, which compare the first {HEAD_S} s."
    ),
    "short_error_db": Column(
        "5 ms", ".2f", "Mean level difference in half octaves, with a short window."
    ),
    "medium_error_db": Column("21 ms", ".2f", "The same in sixths of an octave."),
    "long_error_db": Column("85 ms", ".2f", "The same in semitones, with a long window."),
    "whole_error_db": Column(
        "Whole sound",
        ".2f",
        "The 21 ms error over 1.95 s and up to 15 kHz, whatever a pipeline's length and rate.",
    ),
    "attack_error_db": Column(
        "Attack (dB)", ".2f", "Mean level difference over the first 30 ms, by the millisecond."
    ),
    "pitch_error_cents": Column("Pitch (cents)", ".0f", "The median error of kicks and toms."),
}


def render(report: Report) -> str:
    """Return the page."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "audio": _audio,
        "picture": _picture,
        "number": _number,
        "interval": _interval,
    }
    template = resources.files(__package__).joinpath("report.html").read_text("utf-8")
    return environment.from_string(template).render(
        about=report.to_dict(),
        rows=report.rows,
        likeness=_LIKENESS,
        errors=_ERRORS,
        faults=FAULTS,
        overview=lambda: _overview(report),
        library=lambda: _library(report),
        figures=lambda name: _figures(report, name, report.pipelines[name]),
    )


def _overview(report: Report) -> Figure:
    rows = [row for row in report.rows if row.kind in (REAL, GENERATED)]
    labels = list(report.yardstick.training)
    names = ("kernel_distance", "coverage", "detectability")
    figure, (axes,) = canvas.grid(
        1, len(names), (4, 1.4 + 0.11 * len(labels) * len(rows)), sharey=True
    )
    for ax, name in zip(axes, names, strict=True):
        for index, row in enumerate(rows):
            _intervals(ax, row, name, labels, offset=0.7 * ((index + 0.5) / len(rows) - 0.5))
        ax.set_title(_LIKENESS[name].title)
        ax.axvline(
            {"kernel_distance": 0, "coverage": 1, "detectability": 0.5}[name], color="0.8", zorder=0
        )
    axes[0].set_yticks(range(len(labels)), map(canvas.plain, labels))
    axes[0].set_ylim(len(labels) - 0.5, -0.5)
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False
    )
    return figure


def _intervals(ax: Any, row: Row, name: str, labels: list[str], *, offset: float) -> None:
    places = [labels.index(label) + offset for label in row.classes]
    values, lows, highs = zip(*(one.measures[name] for one in row.classes.values()), strict=True)
    colour = {"color": "0.45"} if row.kind == REAL else {}
    (dots,) = ax.plot(values, places, "o", markersize=5, label=canvas.plain(row.title), **colour)
    ax.hlines(places, lows, highs, color=dots.get_color(), linewidth=1)


def _library(report: Report) -> Figure:
    figure, ((left, right),) = canvas.grid(1, 2, (6, 3.5))
    plots.class_counts(report.library, ax=left)
    plots.durations(report.library, ax=right)
    return figure


def _figures(report: Report, name: str, pipeline: Engine) -> Iterator[tuple[str, Figure]]:
    """Yield captions and figures one at a time, so that each is closed before the next opens."""
    generated = report.row(name).examples
    firsts = [sounds[0] for sounds in generated.values()][:_MAX_PICTURED]
    yield "The first generated sound of each class", plots.sound_grid(pipeline, firsts, columns=5)
    held_out = report.yardstick.held_out
    if originals := [held_out[label][0] for label in generated if held_out[label]][:_MAX_PICTURED]:
        yield (
            "Held-out sounds above their reconstructions",
            plots.reconstructions(pipeline, originals),
        )
    figure, ((left, middle, right),) = canvas.grid(1, 3, (4.4, 3.6))
    plots.latent_map(pipeline, method="pca", ax=left)
    plots.latent_map(pipeline, method="tsne", ax=middle)
    left.get_legend().remove()
    if pipeline.history:
        plots.loss_curves(pipeline.history, ax=right)
    else:
        right.remove()
    yield "The training sounds' latents, and the losses", figure


def _audio(sound: Sound) -> str:
    return _data_url("audio/flac", sound.to_bytes(".flac", bit_depth=16))


def _picture(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100)
    pyplot.close(figure)
    return _data_url("image/png", image.getvalue())


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _interval(estimate: Estimate, form: str) -> str:
    return "?" if math.isnan(estimate.low) else f"{estimate.low:{form}} to {estimate.high:{form}}"


def _number(value: float, form: str) -> str:
    return "?" if math.isnan(value) else format(value, form)
