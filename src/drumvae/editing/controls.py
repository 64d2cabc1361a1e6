"""The four controls, from what a user types to targets for the measures."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from drumvae import measures
from drumvae.arguments import number
from drumvae.errors import ArgumentError
from drumvae.latents import Latents

Classes = Mapping[str, float]  # weights that sum to 1; empty for any drum

_NOTES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
_A4_HZ, _A4_MIDI = 440.0, 69
_PITCH_RANGE_HZ = (27.0, 1_800.0)
_DECAY_RANGE_S = (0.03, 8.0)
_MIN_PITCHED_SHARE = 0.15  # of a class's training sounds
_ENDS = (0.03, 0.97)  # the quantiles that 0 and 1 stand for
_MIN_SPAN = {"centroid_hz": 0.3, "punch_db": 3.0}  # in log Hz and dB, for a very uniform class
_CONTROL_OF = dict(zip(measures.NAMES, ("pitch", "decay_s", "brightness", "punch"), strict=True))


class Controls:
    """Checked values of ``pitch``, ``decay_s``, ``brightness`` and ``punch``, each optional.

    Attributes
    ----------
    settings : dict
        Those that are set, fit for JSON.
    """

    def __init__(
        self,
        latents: Latents,
        pitch: float | str | None,
        decay_s: float | None,
        brightness: float | None,
        punch: float | None,
    ) -> None:
        self.latents = latents
        self.settings: dict[str, Any] = {}
        self._fixed = {}
        if pitch is not None:
            hz = _hz_of(pitch) if isinstance(pitch, str) else pitch
            self._fixed["pitch_hz"] = hz = number("pitch in Hz", hz, *_PITCH_RANGE_HZ)
            self.settings["pitch"] = pitch if isinstance(pitch, str) else hz
        if decay_s is not None:
            decay_s = number("decay_s", decay_s, *_DECAY_RANGE_S)
            self._fixed["decay_s"] = self.settings["decay_s"] = decay_s
        for name, value in (("brightness", brightness), ("punch", punch)):
            if value is not None:
                self.settings[name] = number(name, value, 0, 1)

    @property
    def info(self) -> dict[str, str]:
        """The note, for the name of a tuned sound's file."""
        return {"note": note_of(self._fixed["pitch_hz"])} if "pitch" in self.settings else {}

    def targets(self, classes: Classes) -> dict[str, float]:
        """The values that the measures of a sound of those classes should have."""
        targets = dict(self._fixed)
        blend: list[tuple[str | None, float]] = [*classes.items()] or [(None, 1.0)]
        for name in _MIN_SPAN:
            if (place := self.settings.get(_CONTROL_OF[name])) is not None:
                scale = np.sum([w * _scale(self.latents, c, name) for c, w in blend], axis=0)
                value = float(np.interp(place, np.linspace(0, 1, len(scale)), scale))
                targets[name] = math.exp(value) if name == "centroid_hz" else value
        return targets

    def pitch_fault(self, label: str | None) -> str | None:
        """Why new sounds of a class cannot have the pitch, or None if they can."""
        if "pitch_hz" not in self._fixed:
            return None
        values = _column(self.latents, label, "pitch_hz")
        pitches = values[np.isfinite(values)]
        if len(pitches) < _MIN_PITCHED_SHARE * len(values):
            return f"a {label or 'drum'} of this model has no clear pitch"
        low, high = pitches.min(), pitches.max()
        if not low / 2 <= self._fixed["pitch_hz"] <= 2 * high:
            return f"it is over an octave from any {label or 'drum'} ({low:.0f} to {high:.0f} Hz)"
        return None

    def refusal(self, name: str, reason: str) -> ArgumentError:
        """The error for the control of a measure that cannot be met."""
        control = _CONTROL_OF[name]
        return ArgumentError(
            f"{control}={self.settings[control]!r} cannot be met: {reason}. "
            "Ask for another value, or set fewer controls."
        )

    def shortfall(self, missed: Mapping[str, float], targets: Mapping[str, float]) -> ArgumentError:
        """The error for a sound whose measures stopped at the values ``missed``."""
        name, value = next(iter(missed.items()))
        if math.isnan(value):
            return self.refusal(name, "the sound has no clear pitch that lasts long enough")
        return self.refusal(
            name, f"the sound's {name} stops at {value:.4g}, not {targets[name]:.4g}"
        )


def note_of(hz: float) -> str:
    """The nearest note, such as "A1", with the cents if it is not quite that: "A1+20"."""
    semitones = _A4_MIDI + 12 * math.log2(hz / _A4_HZ)
    midi = round(semitones)
    cents = round(100 * (semitones - midi))
    return f"{_NOTES[midi % 12]}{midi // 12 - 1}" + (f"{cents:+}" if cents else "")


def _hz_of(note: str) -> float:
    if not (parts := re.fullmatch(r"([A-Ga-g])([#♯b♭]?)(\d)", note.strip())):
        raise ArgumentError(
            f"pitch must be in Hz or a note with its octave, such as 'A1' or 'F#2', not {note!r}."
        )
    letter, accidental, octave = parts.groups()
    shift = (accidental in ("#", "♯")) - (accidental in ("b", "♭"))
    midi = 12 * (int(octave) + 1) + _NOTES.index(letter.upper()) + shift
    return _A4_HZ * 2 ** ((midi - _A4_MIDI) / 12)


@lru_cache(64)
def _column(latents: Latents, label: str | None, name: str) -> np.ndarray:
    return latents.measures[latents.of(label), measures.NAMES.index(name)].double().numpy()


@lru_cache(64)
def _scale(latents: Latents, label: str | None, name: str) -> np.ndarray:
    """A measure's values, the centroid's as logarithms, at even steps of a control from 0 to 1."""
    values = _column(latents, label, name)
    values = np.log(values) if name == "centroid_hz" else values
    scale = np.quantile(values, np.linspace(*_ENDS, 5))
    lack = max(_MIN_SPAN[name] - (scale[-1] - scale[0]), 0)
    return scale + lack * np.linspace(-0.5, 0.5, len(scale))
