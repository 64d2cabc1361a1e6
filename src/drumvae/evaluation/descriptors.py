"""What a drummer hears in a hit, as a vector of numbers.

Every descriptor fades to a fixed value as its subject becomes inaudible, so that noise floors
and faint tails say nothing.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from scipy import fft, signal

from drumvae.evaluation.hearing import (
    EDGES_HZ,
    FLOOR,
    LEAD_MS,
    RATE,
    REGISTERS,
    SPAN_S,
    Hearing,
    ceiling,
    decibels,
    loudness,
    smooth,
)
from drumvae.evaluation.pitch import Partial
from drumvae.sound import Sound

_BANDS = [f"{hz}hz" for hz in EDGES_HZ[:-1]]
_STAGES_MS = {"attack": (-LEAD_MS, 20), "body": (20, 150), "tail": (150, 2_000)}
_FALLS_DB = (10, 25, 45)
_RING_EDGES_HZ = (250, 1_000, 2_500, 5_000, 9_000, 14_000)
_RING_BANDS = [f"{hz}hz" for hz in _RING_EDGES_HZ[:-1]]
_FAINT = 0.03  # the loudness, about -48 dB, at which something counts half
_NEUTRAL_HZ = 250
_FINE_RATE = 4 * RATE

# Each descriptor with its step: roughly the least change that could matter to a listener.
_STEPS = {
    "rise_oct": 0.4,
    "crest_db": 1.0,
    **{f"snap_{register}_db": 1.0 for register in REGISTERS},
    **{f"punch_{register}_db": 1.0 for register in REGISTERS},
    "bursts_db": 0.3,
    **{f"level_{band}_db": 1.5 for band in _BANDS},
    **{f"brightness_{stage}_oct": 0.1 for stage in _STAGES_MS},
    **{f"fall_{db}db_oct": 0.15 for db in _FALLS_DB},
    **{f"decay_{band}_oct": 0.2 for band in _BANDS},
    **{f"flutter_{register}_db": 0.15 for register in REGISTERS},
    **{f"swell_{register}_db": 0.3 for register in REGISTERS},
    "pitch_oct": 0.05,
    "purity": 0.05,
    "sweep_oct": 0.04,
    "wobble_oct": 0.3,
    "beating_db": 0.3,
    **{f"ring_{band}_db": 0.3 for band in _RING_BANDS},
    **{f"colour_{band}_db": 0.2 for band in _RING_BANDS},
}
NAMES = tuple(_STEPS)
STEPS = np.array(list(_STEPS.values()))


def describe(sound: Sound) -> np.ndarray:
    """Return the descriptors of a sound that starts at its hit, in the order of ``NAMES``.

    A name ends in its unit: ``db``, or ``oct`` for doublings of a time or a frequency.
    """
    hearing = Hearing(sound)
    groups = (_attack, _tone, _decay, _texture, _pitch, _ring)
    return np.array([value for group in groups for value in group(hearing)], float)


def describe_all(sounds: Iterable[Sound]) -> np.ndarray:
    """Return the descriptors of several sounds, ``[sounds, descriptors]``."""
    return np.array([describe(sound) for sound in sounds]).reshape(-1, len(NAMES))


def _attack(hearing: Hearing) -> Iterator[float]:
    # The peaks of a cymbal lie between its samples.
    start = signal.resample(hearing.audio[: RATE // 5], _FINE_RATE // 5)
    reached = np.maximum.accumulate(np.abs(start[LEAD_MS * _FINE_RATE // 1000 :])) + 1e-9
    yield np.log2(0.5 + (1 - reached / reached[-1]).sum() * 1000 / _FINE_RATE)
    yield 20 * np.log10(max(np.abs(hearing.audio).max(), 1))

    def level_db(start_ms: int, end_ms: int) -> np.ndarray:
        cells = hearing.registers[:, LEAD_MS + start_ms : LEAD_MS + end_ms]
        return decibels(cells.mean(axis=1), 10 * FLOOR)

    yield from level_db(-1, 4) - level_db(4, 20)
    yield from level_db(-1, 20) - level_db(20, 100)
    upper = smooth(hearing.registers[1:, : LEAD_MS + 60].sum(axis=0), 3)[LEAD_MS + 1 : -2]
    upper_db = decibels(upper, 100 * FLOOR)
    yield (upper_db - np.minimum.accumulate(upper_db)).mean()


def _tone(hearing: Hearing) -> Iterator[float]:
    audible = np.maximum(smooth(hearing.bands, 20) - FLOOR, 0).sum(axis=1)
    yield from decibels(audible / (audible.sum() + FLOOR), 10 * FLOOR)

    loud = loudness(smooth(hearing.bands, 10))
    octaves = np.log2(EDGES_HZ[1:])
    centroid = np.log2(_NEUTRAL_HZ)
    for start, end in _STAGES_MS.values():
        # A stage that cannot be heard takes the brightness of the one before it.
        weight = loud[:, LEAD_MS + start : LEAD_MS + end].sum(axis=1)
        prior = 30 * _FAINT
        centroid = (weight @ octaves + prior * centroid) / (weight.sum() + prior)
        yield centroid


def _decay(hearing: Hearing) -> Iterator[float]:
    level_db = decibels(hearing.level)
    for fall in _FALLS_DB:
        yield np.log2(1 + np.clip((level_db + fall) / 6 + 0.5, 0, 1).sum())
    loud = loudness(smooth(hearing.bands, 20))
    yield from np.log2((loud.sum(axis=1) + 20 * _FAINT) / (loud.max(axis=1) + _FAINT))


def _texture(hearing: Hearing) -> Iterator[float]:
    """Yield how much the tail flutters from moment to moment, and how much it swells again."""
    quick, slow = (smooth(hearing.registers, ms)[:, LEAD_MS + 40 :] for ms in (3, 41))
    weight = loudness(slow)
    yield from _mean(np.abs(decibels(quick) - decibels(slow)), weight)
    yield from _mean(_regained(decibels(slow)), weight)


def _pitch(hearing: Hearing) -> Iterator[float]:
    partial = Partial(hearing)
    salience = np.clip(10 * np.log10(partial.purity + 1e-9) / 12 + 1.5, 0, 1)  # -18 to -6 dB
    yield np.log2(_NEUTRAL_HZ) + salience * np.log2(partial.hz / _NEUTRAL_HZ)
    yield partial.purity

    track = np.log2(partial.track_hz / partial.hz)
    early = slice(LEAD_MS + 5, LEAD_MS + 40)
    yield salience * _mean(track[early], loudness(partial.power[early]))
    power, track = partial.power[LEAD_MS + 20 :], track[LEAD_MS + 20 :]
    weight = loudness(power / 100)  # a frequency means little 40 dB down
    kept = weight > 0
    risen = _mean(_regained(track[kept]), weight[kept])
    yield salience * np.log2(1 + 1200 * risen / 10)
    yield salience * _mean(_regained(decibels(power)), loudness(power))


def _ring(hearing: Hearing) -> Iterator[float]:
    """Yield how far the spectrum stands out in single partials, then in broader resonances."""
    # Raising the tail brings out what keeps ringing, as the ear does once the attack has passed.
    left = smooth(ceiling(hearing.level), 20)
    gain = np.maximum(1 - 10 * FLOOR / (left + 1e-20), 0) / (left + 1e-3) ** 0.25
    gain = smooth(np.repeat(gain, RATE // 1000), RATE // 1000)
    spectrum = fft.rfft(hearing.audio * gain, norm="forward")
    step_hz = 4
    power = (np.abs(spectrum[: len(hearing.spectrum)]) ** 2).reshape(-1, step_hz * SPAN_S).sum(1)
    floor = FLOOR * float(gain @ gain) / len(gain) * step_hz / 1_000 + 1e-20

    rings, colours = [], []
    for low, high in pairwise(_RING_EDGES_HZ):
        bins = slice(low // step_hz, high // step_hz)
        width = round((low * high) ** 0.5 / 60 / step_hz) + 6
        fine, middle, broad = (
            decibels(smooth(power, size)[bins], floor) for size in (1, width, 8 * width)
        )
        presence = np.clip((broad - 10 * np.log10(floor)) / 15 - 0.3, 0, 1)
        rings.append((presence * (middle - fine)).mean())
        colours.append((presence * np.abs(broad - middle)).mean())
    yield from rings + colours


def _regained(values: np.ndarray) -> np.ndarray:
    """Return how far values lie above their lowest so far, counted from their highest."""
    if not values.size:
        return values
    after_peak = np.arange(values.shape[-1]) >= values.argmax(axis=-1)[..., None]
    lowest = np.minimum.accumulate(np.where(after_peak, values, np.inf), axis=-1)
    return np.maximum(values - lowest, 0)


def _mean(values: np.ndarray, loud: np.ndarray) -> np.ndarray:
    """Return the mean over time by loudness, which tends to zero when little can be heard."""
    return (values * loud).sum(axis=-1) / (loud.sum(axis=-1) + 30 * _FAINT)
