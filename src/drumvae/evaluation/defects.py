"""Faults that would make a producer throw a sound away."""

from functools import cache

import numpy as np
from scipy import ndimage, signal

from drumvae.evaluation.hearing import HEARD_S, ceiling, decibels, peaks_per_ms, smooth
from drumvae.shaping import mono
from drumvae.sound import Sound

FAULTS = ("silent", "clipped", "clicking", "late", "cut_off", "comes_back")

_SILENT = 10 ** (-60 / 20)
_FLAT_SAMPLES = 12
_LATE_S = 0.002
_FADES_MS = (25, 60, 120)
_RUMBLE_HZ, _BODY_HZ, _TREBLE_HZ = 40, 300, 3_000


def faults(sound: Sound, *, recorded: bool = False) -> tuple[str, ...]:
    """Return which of the ``FAULTS`` a sound has.

    Parameters
    ----------
    recorded
        The sound is a library's recording. If it lasts into the fade that libraries put at
        two seconds, it does not count as cut off.
    """
    size = np.abs(sound.audio)
    peak = float(size.max())
    if peak < _SILENT:
        return ("silent",)
    audio, rate = mono(sound.audio) / peak, sound.sample_rate
    padded = np.pad(audio, (0, rate // 20))
    level = smooth(_power_per_ms(padded, rate), 25)
    above_rumble = smooth(_power_per_ms(_filtered(padded, rate, "highpass", _RUMBLE_HZ), rate), 25)
    stops = _stops_dead(padded, rate) or _fades_abruptly(decibels(level / level.max(), 1e-9))
    found = {
        "clipped": peak > 1 or np.count_nonzero(size >= peak * (1 - 1e-6)) >= _FLAT_SAMPLES,
        "clicking": _clicks_at_ends(audio, rate) or _clicks_inside(padded, rate),
        "late": (np.abs(audio) >= 0.01).argmax() > _LATE_S * rate,
        "cut_off": stops and not (recorded and sound.duration_s > HEARD_S),
        "comes_back": _comes_back(decibels(above_rumble / level.max(), 1e-9)),
    }
    return tuple(name for name, present in found.items() if present)


def starts_upward(sound: Sound) -> bool:
    """Return whether the first large swing below 300 Hz is positive: such drums layer well."""
    rate = sound.sample_rate
    low = _filtered(mono(sound.audio)[: rate // 10], rate, "lowpass", _BODY_HZ)
    return bool(low[(np.abs(low) >= 0.3 * np.abs(low).max()).argmax()] > 0)


def _clicks_at_ends(audio: np.ndarray, rate: int) -> bool:
    """Look for a start in the middle of a slow wave, or an end away from zero.

    Noise that starts at full level is an attack, not a click.
    """
    first = audio[: rate // 2_000]
    return bool(first.min() > 0.1 or first.max() < -0.1 or abs(audio[-1]) > 0.003)


def _clicks_inside(audio: np.ndarray, rate: int) -> bool:
    """Look, after the first 50 ms, for a moment of treble 15 dB above all that is around it."""
    treble = _power_per_ms(_filtered(audio, rate, "highpass", min(_TREBLE_HZ, rate // 4)), rate)
    around = np.abs(np.arange(-20, 21)) > 1
    rivals = ndimage.maximum_filter(treble, footprint=around, mode="constant")
    return bool(((treble > 30 * rivals) & (treble > 1e-6))[50:].any())


def _stops_dead(audio: np.ndarray, rate: int) -> bool:
    """Look for a fall from -30 to -60 dB that is quicker than even a straight fade's."""
    envelope = ceiling(peaks_per_ms(audio, rate))
    heard, end = (np.count_nonzero(envelope > 10 ** (db / 20)) for db in (-30, -60))
    return bool(end - heard < 0.025 * end and end > 30)


def _fades_abruptly(level_db: np.ndarray) -> bool:
    """Look for a sound that is plainly heard, and hardly falling, shortly before it is gone.

    Even a straight fade to zero falls 4.4 dB between the two stretches that are compared.
    """
    envelope = ceiling(level_db)
    end = np.count_nonzero(envelope > -60)
    for span in _FADES_MS:
        if end > 4 * span:
            earlier, later = envelope[end - 3 * span : end - span].reshape(2, -1).mean(axis=1)
            if later > -35 and earlier - later < 3:
                return True
    return False


def _comes_back(level_db: np.ndarray) -> bool:
    """Look for a rise of 10 dB after 40 ms below -45 dB. The dips of beating are shorter."""
    held = ndimage.maximum_filter1d(level_db[level_db.argmax() :], 40)
    lowest = np.minimum.accumulate(held)
    return bool(((lowest < -45) & (held > lowest + 10) & (held > -58)).any())


def _power_per_ms(audio: np.ndarray, rate: int) -> np.ndarray:
    starts = np.arange(len(audio) * 1000 // rate) * rate // 1000
    return np.add.reduceat(audio.astype(float) ** 2, starts) * 1000 / rate


def _filtered(audio: np.ndarray, rate: int, kind: str, hz: int) -> np.ndarray:
    # The offset keeps the filter's state from decaying into denormal numbers, which are slow.
    return signal.sosfilt(_butterworth(rate, kind, hz), audio + 1e-12)


@cache
def _butterworth(rate: int, kind: str, hz: int) -> np.ndarray:
    return signal.butter(4, hz, kind, fs=rate, output="sos")
