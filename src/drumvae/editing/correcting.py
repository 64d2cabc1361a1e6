"""Changing a sound until its measures are the wanted ones."""

import math
from collections.abc import Mapping

import numpy as np

from drumvae import measures
from drumvae.editing import filtering, levels, timing, tuning
from drumvae.editing.levels import mono
from drumvae.measures import DECAY_DB

Measures = Mapping[str, float]

# How far a measure may be from its target: in octaves, or in dB for punch.
TOLERANCES = {"pitch_hz": 5 / 1200, "decay_s": 0.07, "centroid_hz": 0.03, "punch_db": 0.3}

_PASSES = 4
_HOLDING_SLACK = 2  # times the tolerance, for a measure that was not asked for
_MAX_HOLDING_DB = 6.0  # of attack gain or tilt, to hold such a measure

_MAX_TILT_DB = 14.0  # per octave
_TILT_OCTAVES = (-1.5, 1.5)  # around the centroid

_ATTACK_S = (0.014, 0.026)  # the attack's gain fades out between these
_MAX_ATTACK_DB = 30.0
_ENVELOPE_ROUNDS = 5
_OVERSTRETCH = 1.12  # damping then takes off the rest, more exactly
_GENTLE_FROM_S = 0.15
_FIRM_SLOPE = 1.3  # times that of an exponential decay
_MAX_LIFT_DB = 6.0
_SILENT_DB = 120.0


def miss(name: str, value: float, target: float) -> float:
    """How far a value is from its target, in the units of `TOLERANCES`. Infinite for NaN."""
    error = value - target if name == "punch_db" else math.log2(max(value, 1e-6) / target)
    return math.inf if math.isnan(error) else abs(error)


def corrected(
    audio: np.ndarray, rate: int, targets: Measures, held: Measures
) -> tuple[np.ndarray, dict[str, float]]:
    """Reach ``targets``, and keep the other measures near ``held``.

    Returns the audio, at any level and length, and the value of each target that it misses.
    """
    goals = {**held, **targets}
    missed = dict(targets)
    for _ in range(_PASSES):
        if "pitch_hz" in missed:
            if (tuned := tuning.tuned(audio, rate, goals["pitch_hz"])) is None:
                return audio, {"pitch_hz": math.nan}
            audio = tuned
        audio = _tilted(audio, rate, goals["centroid_hz"], "centroid_hz" in targets)
        audio = _enveloped(audio, rate, goals, targets)
        short = math.log2(goals["decay_s"] / measures.decay_s(mono(audio), rate))
        if short > TOLERANCES["decay_s"] * (0.5 if "decay_s" in targets else _HOLDING_SLACK):
            audio = timing.stretched(audio, rate, _OVERSTRETCH * goals["decay_s"])
            audio = _enveloped(audio, rate, goals, targets)
        if "pitch_hz" in targets:
            audio = tuning.steadied(audio, rate, goals["pitch_hz"])
        if not (missed := misses(mono(audio), rate, targets)):
            break
    return audio, missed


def with_decay(audio: np.ndarray, rate: int, decay_s: float) -> np.ndarray:
    """Draw a sound out or damp it until it has that decay."""
    if decay_s > _OVERSTRETCH * measures.decay_s(mono(audio), rate):
        audio = timing.stretched(audio, rate, _OVERSTRETCH * decay_s)
    amplitude, slow_rate = measures.envelope(mono(audio), rate)
    gain = _damping(np.append(amplitude, 0), slow_rate, decay_s, firm=False)
    return audio * levels.ramps(gain, round(rate / slow_rate), audio.shape[-1])


def misses(audio: np.ndarray, rate: int, targets: Measures) -> dict[str, float]:
    """The value of each measure of mono audio that is off its target."""
    values = {name: getattr(measures, name)(audio, rate) for name in targets}
    return {
        name: v for name, v in values.items() if miss(name, v, targets[name]) > TOLERANCES[name]
    }


def _enveloped(audio: np.ndarray, rate: int, goals: Measures, targets: Measures) -> np.ndarray:
    """Set decay and punch together, by a gain on the attack and a damping of the tail."""
    amplitude, slow_rate = measures.envelope(mono(audio), rate)
    amplitude = np.append(amplitude, 0)
    attack = np.interp(np.arange(len(amplitude)) / slow_rate, _ATTACK_S, [1, 0])
    max_db = _MAX_ATTACK_DB if "punch_db" in targets else _MAX_HOLDING_DB
    attack_db, tail = 0.0, np.ones(1)
    for _ in range(_ENVELOPE_ROUNDS):
        struck = amplitude * 10 ** (attack_db * attack / 20) if attack_db else amplitude
        tail = _damping(struck, slow_rate, goals["decay_s"], firm="decay_s" in targets)
        error_db = goals["punch_db"] - measures.punch_db(struck * tail, slow_rate)
        step_db = min(max(attack_db + error_db, -max_db), max_db) - attack_db
        if abs(step_db) < TOLERANCES["punch_db"] / 3:
            break
        attack_db += step_db
    gain = tail * 10 ** (attack_db * attack / 20)
    return audio * levels.ramps(gain, round(rate / slow_rate), audio.shape[-1])


def _damping(amplitude: np.ndarray, rate: float, decay_s: float, *, firm: bool) -> np.ndarray:
    """The gain that runs an envelope through its own shape ever faster, to end at ``decay_s``.

    If ``firm``, a tail that lingers around 40 dB down is made to pass that level decisively.
    """
    seconds, fallen_db = measures.fall_curve(amplitude, rate)
    excess_s = np.interp(DECAY_DB, fallen_db, seconds) - decay_s
    if excess_s < (-0.05 if firm else 0.01) * decay_s:
        return np.ones(1)
    along, fallen_db = seconds / decay_s, np.minimum(fallen_db, _SILENT_DB)
    # Starting gently leaves the punch alone, but would turn a very short sound into a gate.
    ahead = seconds + max(excess_s, 0) * along ** min(1 + decay_s / _GENTLE_FROM_S, 2)
    loss_db = np.maximum.accumulate(np.interp(ahead, seconds, fallen_db) - fallen_db)
    if firm:
        lacking_db = DECAY_DB * (1 + _FIRM_SLOPE * (along - 1)) - fallen_db - loss_db
        max_lift_db = np.interp(along, [0.3, 0.7, 1], [0, _MAX_LIFT_DB, _MAX_LIFT_DB])
        loss_db += np.where(along < 1, lacking_db.clip(-max_lift_db, 0), lacking_db.clip(0))
    loss_db = levels.smoothed(loss_db, round(decay_s / 6 * rate))
    for _ in range(2):
        curve = measures.fall_curve(amplitude * 10 ** (-loss_db / 20), rate)
        lacking_db = max(DECAY_DB - np.interp(decay_s, *curve), -_MAX_LIFT_DB)
        loss_db += lacking_db * np.minimum(along, 1) ** 2
    return 10 ** (-loss_db / 20)


def _tilted(audio: np.ndarray, rate: int, centroid_hz: float, asked: bool) -> np.ndarray:
    """Tilt the octaves around the centroid until it is at ``centroid_hz``."""
    hz, amplitude = measures.spectrum(mono(audio), rate)
    own_hz = amplitude @ hz / amplitude.sum()
    slack = 0.5 if asked else _HOLDING_SLACK
    if miss("centroid_hz", own_hz, centroid_hz) < slack * TOLERANCES["centroid_hz"]:
        return audio
    tilt = (filtering.HZ / math.sqrt(own_hz * centroid_hz)).log2().clamp(*_TILT_OCTAVES)
    max_db = _MAX_TILT_DB if asked else _MAX_HOLDING_DB
    slopes = np.linspace(-max_db, max_db, 29, dtype=np.float32)
    curve = np.interp(np.log(hz + 1e-3), filtering.HZ.log(), tilt).astype(np.float32)
    options = amplitude * np.exp(slopes[:, None] * curve * np.float32(math.log(10) / 20))
    slope = np.interp(math.log(centroid_hz), np.log(options @ hz / options.sum(1)), slopes)
    return filtering.Equaliser(audio, rate)(float(slope) * tilt[None])
