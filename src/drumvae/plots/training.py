"""Figures of a training run and of the library that it learns from."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from drumvae.errors import ArgumentError
from drumvae.plots import canvas

if TYPE_CHECKING:
    from drumvae.data import Library


def loss_curves(history: Sequence[Mapping[str, float]], *, ax: Axes | None = None) -> Figure:
    """Draw the training and validation losses by epoch, and mark the best epoch.

    Parameters
    ----------
    history
        A pipeline's ``history``: for each epoch, its "epoch", "train" and "validation".
    """
    if not history:
        raise ArgumentError("There is no loss history to draw: fit the pipeline first.")
    figure, axes = canvas.single(ax)
    epochs, train, validation = (
        np.array([row.get(key) for row in history], float)
        for key in ("epoch", "train", "validation")
    )
    axes.plot(epochs, train, ".-", markersize=3, label="training")
    if np.isfinite(validation).any():
        best = np.nanargmin(validation)
        axes.plot(epochs, validation, ".-", markersize=3, label="validation")
        axes.plot(epochs[best], validation[best], "ko", label=f"best: {validation[best]:.4g}")
    if train.min() > 0 and train.max() > 5 * train.min():
        axes.set_yscale("log")
    axes.set(xlabel="epoch", ylabel="loss")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend()
    return figure


def class_counts(library: "Library", *, ax: Axes | None = None) -> Figure:
    """Draw how many usable files each class of a scanned library has."""
    durations = _durations_by_class(library)
    figure, axes = canvas.single(ax)
    names = [canvas.plain(name) for name in durations]
    counts = [len(values) for values in durations.values()]
    axes.bar_label(axes.barh(names, counts, color=canvas.colours(durations).values()), padding=2)
    axes.set(xlabel="files", xlim=(0, 1.1 * max(counts)))
    axes.yaxis.set_inverted(True)
    return figure


def durations(library: "Library", *, ax: Axes | None = None) -> Figure:
    """Draw the duration of every usable file of a scanned library, by class, with the medians."""
    by_class = _durations_by_class(library)
    figure, axes = canvas.single(ax)
    rng = np.random.default_rng(0)
    for row, (name, colour) in enumerate(canvas.colours(by_class).items()):
        values = by_class[name]
        axes.scatter(
            values, row + rng.uniform(-0.3, 0.3, len(values)), s=6, color=colour, alpha=0.6
        )
        axes.vlines(np.median(values), row - 0.4, row + 0.4, color="black")
    axes.set_yticks(range(len(by_class)), [canvas.plain(name) for name in by_class])
    axes.set(xscale="log", xlabel="duration (s)")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_inverted(True)
    return figure


def _durations_by_class(library: "Library") -> dict[str, list[float]]:
    found = defaultdict(list)
    for entry in library.usable:
        found[entry.label or canvas.UNLABELLED].append(entry.duration_s)
    if not found:
        raise ArgumentError("The library has no usable sounds to draw.")
    return dict(sorted(found.items()))
