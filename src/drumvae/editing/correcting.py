"""Changing a sound until its measures are the wanted ones."""

import math
from collections.abc import Mapping

import numpy as np

from drumvae import measures
from drumvae.editing import filtering, timing, tuning

Measures = Mapping[str, float]

# How far a measure may be from its target: in octaves, or in dB for punch.
TOLERANCES = {"pitch_hz": 5 / 1200, "decay_s": 0.07, "centroid_hz": 0.03, "punch_db": 0.3}

_PASSES = 4
_OVERSTRETCH = 1.03  # damping then takes off the rest, more exactly
_HOLDING_SLACK = 2  # times the tolerance, for a measure that was not asked for
_MOST_TILT_DB = 14.0  # per octave
_TILT_OCTAVES = (-1.5, 1.5)  # around the centroid
_ATTACK_S = (0.014, 0.026)
_MOST_ATTACK_DB = 30.0
_SILENT_DB = 120.0
_MOST_HOLDING_DB = 6.0
_ROUNDS = 5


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
            audio = tuning.tuned(audio, rate, goals["pitch_hz"])
        audio = _tilted(audio, rate, goals["centroid_hz"], "centroid_hz" in targets)
        audio = _enveloped(audio, rate, goals, "punch_db" in targets)
        slack = 1 if "decay_s" in targets else _HOLDING_SLACK
        if (
            math.log2(goals["decay_s"] / measures.decay_s(timing.mono(audio), rate))
            > slack * TOLERANCES["decay_s"]
        ):
            audio = timing.stretched(audio, rate, _OVERSTRETCH * goals["decay_s"])
            audio = _enveloped(audio, rate, goals, "punch_db" in targets)
        if not (missed := misses(timing.mono(audio), rate, targets)):
            break
    return audio, missed


def with_decay(audio: np.ndarray, rate: int, decay_s: float) -> np.ndarray:
    """Draw a sound out or damp it until it has that decay."""
    if decay_s > _OVERSTRETCH * measures.decay_s(timing.mono(audio), rate):
        audio = timing.stretched(audio, rate, _OVERSTRETCH * decay_s)
    amplitude, slow_rate = measures.envelope(timing.mono(audio), rate)
    gain = _damping(np.append(amplitude, 0), slow_rate, decay_s)
    return audio * timing.ramps(gain, round(rate / slow_rate), audio.shape[-1])


def misses(audio: np.ndarray, rate: int, targets: Measures) -> dict[str, float]:
    """The value of each measure of mono audio that is off its target."""
    values = {name: getattr(measures, name)(audio, rate) for name in targets}
    return {
        name: v for name, v in values.items() if miss(name, v, targets[name]) > TOLERANCES[name]
    }


def _enveloped(audio: np.ndarray, rate: int, goals: Measures, punch_asked: bool) -> np.ndarray:
    """Set decay and punch together, by a gain on the attack and a damping of the tail."""
    amplitude, slow_rate = measures.envelope(timing.mono(audio), rate)
    amplitude = np.append(amplitude, 0)
    attack = np.interp(np.arange(len(amplitude)) / slow_rate, _ATTACK_S, [1, 0])
    most_db = _MOST_ATTACK_DB if punch_asked else _MOST_HOLDING_DB
    attack_db, tail = 0.0, np.ones(1)
    for _ in range(_ROUNDS):
        struck = amplitude * 10 ** (attack_db * attack / 20) if attack_db else amplitude
        tail = _damping(struck, slow_rate, goals["decay_s"])
        error_db = goals["punch_db"] - measures.punch_db(struck * tail, slow_rate)
        step_db = min(max(attack_db + error_db, -most_db), most_db) - attack_db
        if abs(step_db) < TOLERANCES["punch_db"] / 3:
            break
        attack_db += step_db
    gain = tail * 10 ** (attack_db * attack / 20)
    return audio * timing.ramps(gain, round(rate / slow_rate), audio.shape[-1])


def _damping(amplitude: np.ndarray, rate: float, decay_s: float) -> np.ndarray:
    """The gain that runs an envelope through its own shape ever faster, to end at ``decay_s``."""
    seconds, fallen_db = measures.fall_curve(amplitude, rate)
    excess_s = np.interp(measures.DECAY_DB, fallen_db, seconds) - decay_s
    if excess_s < 0.01 * decay_s:
        return np.ones(1)
    ahead = seconds + excess_s * (seconds / decay_s) ** 2
    fallen_db = np.minimum(fallen_db, _SILENT_DB)
    loss_db = np.maximum.accumulate(np.interp(ahead, seconds, fallen_db) - fallen_db)
    loss_db = timing.smoothed(loss_db, round(max(decay_s / 6, 0.01) * rate))
    # The level at a time is that of the window after it, whose weight lies this much later.
    loss_db = np.interp(seconds - min(0.008, decay_s / 10), seconds, loss_db - loss_db[0])
    for _ in range(2):
        reached_db = np.interp(
            decay_s, *measures.fall_curve(amplitude * 10 ** (-loss_db / 20), rate)
        )
        at_end_db = np.interp(decay_s, seconds, loss_db) + 1e-3
        loss_db *= np.clip(1 + (measures.DECAY_DB - reached_db) / at_end_db, 0.5, 2)
    return 10 ** (-loss_db / 20)


def _tilted(audio: np.ndarray, rate: int, centroid_hz: float, asked: bool) -> np.ndarray:
    """Tilt the octaves around the centroid until it is at ``centroid_hz``."""
    hz, amplitude = measures.spectrum(timing.mono(audio), rate)
    own_hz = amplitude @ hz / amplitude.sum()
    if miss("centroid_hz", own_hz, centroid_hz) < TOLERANCES["centroid_hz"] * (
        0.5 if asked else _HOLDING_SLACK
    ):
        return audio
    tilt = (filtering.HZ / math.sqrt(own_hz * centroid_hz)).log2().clamp(*_TILT_OCTAVES)
    most_db = _MOST_TILT_DB if asked else _MOST_HOLDING_DB
    slopes = np.linspace(-most_db, most_db, 29, dtype=np.float32)
    curve = np.interp(np.log(hz + 1e-3), filtering.HZ.log(), tilt).astype(np.float32)
    options = amplitude * np.exp(slopes[:, None] * curve * np.float32(math.log(10) / 20))
    slope = np.interp(math.log(centroid_hz), np.log(options @ hz / options.sum(1)), slopes)
    return filtering.Equaliser(audio, rate)(float(slope) * tilt[None])
