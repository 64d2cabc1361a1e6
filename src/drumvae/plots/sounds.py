"""Figures of sounds as a pipeline's frontend sees them, in seconds, Hz and dB."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullLocator
from torch import Tensor

from drumvae import shaping
from drumvae.arguments import whole
from drumvae.engine import Engine, Source, as_sound
from drumvae.errors import ArgumentError
from drumvae.plots import canvas
from drumvae.sound import Sound

MAX_SOUNDS = 64

_RANGE_DB = 80
_COLOURS = "magma"
_LOWEST_HZ = 25


def spectrogram(pipeline: Engine, sound: Source, *, ax: Axes | None = None) -> Figure:
    """Draw a sound's features as level over time and frequency."""
    sound = as_sound(sound)
    figure, axes = canvas.single(ax)
    _features(axes, pipeline, pipeline.analyze(sound), sound.duration_s)
    _finish(figure, np.array([[axes]]))
    return figure


def reconstructions(pipeline: Engine, sounds: Sequence[Source]) -> Figure:
    """Draw the features of sounds above what the model makes of them, on one scale of level."""
    loaded = _load(sounds)
    originals, rebuilt = pipeline.analyze(loaded), pipeline.features(pipeline.encode(loaded))
    figure, axes = canvas.grid(
        2, len(loaded), (max(1.6, 6 / len(loaded)), 2.2), sharex="col", sharey=True
    )
    for (above, below), sound, original, ours in zip(
        axes.T, loaded, originals, rebuilt, strict=True
    ):
        loudest = _features(above, pipeline, original, sound.duration_s)
        _features(below, pipeline, ours, sound.duration_s, loudest)
        above.set_title(canvas.plain(sound.label or ""))
    _finish(figure, axes)
    for ax, name in zip(axes[:, 0], ("original", "reconstructed"), strict=True):
        ax.set_ylabel(f"{name}\n{ax.get_ylabel()}")
    return figure


def sound_grid(pipeline: Engine, sounds: Sequence[Source], *, columns: int = 4) -> Figure:
    """Draw sounds in rows of ``columns``, each as its waveform above its spectrogram."""
    loaded = _load(sounds)
    columns = min(whole("columns", columns, 1), len(loaded))
    rows = -(-len(loaded) // columns)
    figure, axes = canvas.grid(2 * rows, columns, (2.7, 1.4), height_ratios=[1, 2.2] * rows)
    waves, spectra = axes[::2], axes[1::2]
    for above, below, sound in zip(waves.flat, spectra.flat, loaded, strict=False):
        _features(below, pipeline, pipeline.analyze(sound), sound.duration_s)
        _waveform(above, _prepared(pipeline, sound), color="0.2")
        above.set(title=canvas.plain(sound.label or ""), xlim=below.get_xlim(), ylim=(-1, 1))
        above.set(xticks=[], yticks=[-1, 0, 1])
    _finish(figure, spectra)
    for unused in (*waves.flat[len(loaded) :], *spectra.flat[len(loaded) :]):
        unused.set_visible(False)
    return figure


def inversion(
    pipeline: Engine, sound: Source, *, seconds: float = 0.1, seed: int = 0, ax: Axes | None = None
) -> Figure:
    """Draw the first ``seconds`` of a waveform before and after the frontend and the inverter."""
    before = _prepared(pipeline, as_sound(sound))
    after = pipeline.synthesize(pipeline.analyze(before), seed=seed)
    figure, axes = canvas.single(ax, (8, 3))
    _waveform(axes, before, color="0.6", label="original")
    _waveform(axes, after, color="C3", label="after inversion")
    axes.set(xlim=(0, seconds), xlabel="time (s)", ylabel="amplitude")
    axes.legend(loc="upper right")
    return figure


def _load(sounds: Sequence[Source]) -> list[Sound]:
    listed = sounds if isinstance(sounds, Sequence) and not isinstance(sounds, str) else [sounds]
    if not 0 < len(listed) <= MAX_SOUNDS:
        raise ArgumentError(f"Give from 1 to {MAX_SOUNDS} sounds to draw, not {len(listed)}.")
    return [as_sound(sound) for sound in listed]


def _prepared(pipeline: Engine, sound: Sound) -> Sound:
    return Sound(shaping.prepare(sound, pipeline.sample_rate), pipeline.sample_rate)


def _waveform(ax: Axes, sound: Sound, **style: Any) -> None:
    ax.plot(np.arange(len(sound.audio)) / sound.sample_rate, sound.audio, linewidth=0.7, **style)


def _features(
    ax: Axes, pipeline: Engine, features: Tensor, duration_s: float, loudest: float | None = None
) -> float:
    """Draw features in dB below ``loudest``, by default their own greatest power; return that."""
    view = pipeline.frontend.view(features[None].to(pipeline.device))
    (power,), hz, seconds = (part.cpu().numpy() for part in view)
    loudest = loudest or float(power.max()) + 1e-30
    level_db = 10 * np.log10(power / loudest + 1e-12)
    ax.pcolormesh(seconds, hz, level_db, vmin=-_RANGE_DB, vmax=0, cmap=_COLOURS, rasterized=True)
    ax.set(
        yscale="log", ylim=(max(hz[0], _LOWEST_HZ), hz[-1]), xlim=(0, min(duration_s, seconds[-1]))
    )
    ax.yaxis.set_major_formatter(EngFormatter(sep=""))
    ax.yaxis.set_minor_locator(NullLocator())
    ax.locator_params("x", nbins=3)
    return loudest


def _finish(figure: Figure, spectra: np.ndarray) -> None:
    for ax in spectra[-1]:
        ax.set_xlabel("time (s)")
    for ax in spectra[:, 0]:
        ax.set_ylabel("frequency (Hz)")
    scale = ScalarMappable(Normalize(-_RANGE_DB, 0), _COLOURS)
    figure.colorbar(scale, ax=spectra, label="level (dB)", aspect=30, pad=0.01)
