"""What every figure shares: its axes, its colours and its way of showing names."""

from collections.abc import Iterable
from typing import Any

from matplotlib import colormaps, pyplot
from matplotlib.figure import Figure

from drumvae.classes import ALIASES

UNLABELLED = "unlabelled"

_USUAL = [name for name in ALIASES if name != "tom"]


def grid(rows: int, columns: int, size: tuple[float, float], **options: Any) -> tuple[Figure, Any]:
    """Return a new figure, ``size`` inches for each panel, and its axes ``[rows, columns]``."""
    figure, axes = pyplot.subplots(
        rows,
        columns,
        figsize=(columns * size[0], rows * size[1]),
        squeeze=False,
        layout="constrained",
        **options,
    )
    return figure, axes


def single(ax: Any, size: tuple[float, float] = (6, 4), **options: Any) -> tuple[Figure, Any]:
    """Return the given axes with their figure, or new ones."""
    if ax is None:
        figure, axes = grid(1, 1, size, **options)
        return figure, axes[0, 0]
    return ax.figure, ax


def colours(labels: Iterable[str]) -> dict[str, Any]:
    """Return a colour for each class. The usual classes have the same one in every figure."""
    names = sorted(set(labels))
    order = _USUAL + [name for name in names if name not in _USUAL]
    palette = [colormaps["tab10"](i) for i in range(10)] + [colormaps["Set3"](i) for i in range(12)]
    return {name: palette[order.index(name) % len(palette)] for name in names}


def plain(text: str) -> str:
    """Return text that matplotlib will not take for mathematics."""
    return text.replace("$", r"\$")
