"""The measurements that define the controls: pitch, decay, brightness and punch.

Each takes mono NumPy audio that starts at its hit, and does not depend on its level.
The FFTs are asked to scale, since only then does NumPy stay in single precision.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

NAMES = ("pitch_hz", "decay_s", "centroid_hz", "punch_db")
BODY_DB = (6, 30)
DECAY_DB = 40

_STEP_S = 0.001
_WINDOW_STEPS = 20  # a whole cycle of a 50 Hz kick, so that the envelope does not ripple
_ATTACK_S, _BODY_END_S = 0.02, 0.12
_MAX_PUNCH_DB = 60.0
_PITCH_RANGE_HZ = (25.0, 2_000.0)
_MIN_CYCLES = 2.0
_MIN_TONE_SHARE = 0.4  # of the body's energy, in one partial
_FRAME_S = 2048 / 44_100
_TOP_HZ = 20_000
_RUMBLE_HZ, _PRESENCE_HZ, _PRESENCE_GAIN = 38.0, 1_500.0, 10 ** (4 / 10)
_TINY = 1e-30


def measure(audio: np.ndarray, sample_rate: int) -> dict[str, float]:
    """Return all four measures, under their ``NAMES``."""
    functions = (pitch_hz, decay_s, centroid_hz, punch_db)
    return {name: f(audio, sample_rate) for name, f in zip(NAMES, functions, strict=True)}


def pitch_hz(audio: np.ndarray, sample_rate: int) -> float:
    """Return the strongest partial of the body, where it falls from -6 to -30 dB.

    The result is NaN when no partial between 25 Hz and 2 kHz holds 40% of the body's energy
    for two cycles.
    """
    hz, share = strongest_partial(audio, sample_rate, cycles=_MIN_CYCLES)
    return hz if share >= _MIN_TONE_SHARE else math.nan


def decay_s(audio: np.ndarray, sample_rate: float) -> float:
    """Return the time from the start until the sound stays 40 dB below its loudest 20 ms."""
    return fall_times_s(audio, sample_rate, (DECAY_DB,))[0]


def centroid_hz(audio: np.ndarray, sample_rate: int) -> float:
    """Return the mean frequency of the whole sound's spectrum, weighted by amplitude.

    Weighted by power it would follow a kick's or a tom's pitch, and miss the stick.
    """
    hz, amplitude = spectrum(audio, sample_rate)
    return float(amplitude @ hz / amplitude.sum())


def punch_db(audio: np.ndarray, sample_rate: float) -> float:
    """Return the level of the first 20 ms over that of the next 100 ms, within 60 dB."""
    split, end = round(_ATTACK_S * sample_rate), round(_BODY_END_S * sample_rate)
    attack = float(audio[:split] @ audio[:split]) / split
    body = float(audio[split:end] @ audio[split:end]) / (end - split)
    ratio_db = 10 * math.log10((attack + _TINY) / (body + _TINY))
    return min(max(ratio_db, -_MAX_PUNCH_DB), _MAX_PUNCH_DB)


def loudness(audio: np.ndarray, sample_rate: int, *, span_s: float = 0.4) -> float:
    """Return the amplitude of the sound's start, weighted much as broadcast loudness meters do."""
    size = round(span_s * sample_rate)
    power = np.abs(np.fft.rfft(audio, size, norm="forward")) ** 2
    return math.sqrt((power * _loudness_weights(size, sample_rate)).sum() + _TINY)


def strongest_partial(
    audio: np.ndarray, sample_rate: int, *, cycles: float = 1.0
) -> tuple[float, float]:
    """Return the body's strongest partial in Hz and its share of the body's energy.

    The result is NaN and 0 if the body is shorter than that many ``cycles`` of it.
    """
    start, end = (round(s * sample_rate) for s in fall_times_s(audio, sample_rate, BODY_DB))
    body = audio[start:end]
    factor = max(1, int(sample_rate / (4 * _PITCH_RANGE_HZ[1])))
    count = len(body) // factor
    if count < 8:
        return math.nan, 0.0
    blocks = body[: count * factor].reshape(count, factor)
    window = np.sin(np.arange(count, dtype=np.float32) * (math.pi / (count - 1))) ** 2
    size = 4 << (count - 1).bit_length()
    slow = np.einsum("ij->i", blocks) / factor
    power = np.abs(np.fft.rfft(slow * window, size, norm="ortho")).astype(float) ** 2 + _TINY
    bin_hz = sample_rate / factor / size
    low, high = (math.ceil(hz / bin_hz) for hz in _PITCH_RANGE_HZ)
    peak = low + int(power[low:high].argmax())
    before, at, after = np.log(power[peak - 1 : peak + 2])
    if at <= max(before, after):
        return math.nan, 0.0
    hz = (peak + 0.5 * (before - after) / (before - 2 * at + after)) * bin_hz

    reach = math.ceil(max(2 * size / count, 0.06 * peak))  # the window's main lobe, or a semitone
    tone = 2 * power[max(0, peak - reach) : peak + reach + 1].sum()
    total = np.einsum("ij,ij->i", blocks, blocks) @ window**2 / factor
    if hz * len(body) / sample_rate < cycles:
        return math.nan, 0.0
    return float(hz), float(tone / total)


def spectrum(audio: np.ndarray, sample_rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Return frequencies up to 20 kHz, about 22 Hz apart, and the sound's amplitude at each."""
    hop = 64 * max(round(_FRAME_S * sample_rate / 128), 1)
    padded = np.zeros((len(audio) // hop + 3) * hop, np.float32)
    padded[hop : hop + len(audio)] = audio
    frames = sliding_window_view(padded, 2 * hop)[::hop] * _window(hop)
    power = (np.abs(np.fft.rfft(frames, norm="ortho")) ** 2).sum(axis=0)
    hz = np.fft.rfftfreq(2 * hop, 1 / sample_rate)
    return hz[hz <= _TOP_HZ], np.sqrt(power[hz <= _TOP_HZ] + _TINY)


def fall_times_s(audio: np.ndarray, sample_rate: float, falls_db: tuple[float, ...]) -> list[float]:
    """Return, for each fall, the time after which the sound stays that far below its loudest."""
    seconds, fallen_db = fall_curve(audio, sample_rate)
    return np.interp(falls_db, fallen_db, seconds).tolist()


def fall_curve(audio: np.ndarray, sample_rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Return times a millisecond apart, and how many dB the sound has fallen for good by each.

    The level at a time is that of the 20 ms which follow it, so that an exponential decay
    is measured without bias.
    """
    amplitude, rate = envelope(audio, sample_rate)
    level = np.convolve(amplitude**2, np.ones(_WINDOW_STEPS))[_WINDOW_STEPS - 1 :]
    ceiling = np.maximum.accumulate(level[::-1])[::-1] + _TINY
    return np.arange(len(level)) / rate, 10 * np.log10(ceiling[0] / ceiling)


def envelope(audio: np.ndarray, sample_rate: float) -> tuple[np.ndarray, float]:
    """Return each millisecond's amplitude, and their rate. They have the same decay and punch."""
    step = round(_STEP_S * sample_rate)
    blocks = np.zeros((max(-(-len(audio) // step), 1), step), audio.dtype)
    blocks.ravel()[: len(audio)] = audio
    return np.sqrt(np.einsum("ij,ij->i", blocks, blocks)), sample_rate / step


@lru_cache(8)
def _window(hop: int) -> np.ndarray:
    """Vorbis's window. Its squares add up to one, so every sample counts alike; it leaks little."""
    sine = np.sin(np.pi / 2 * np.arange(2 * hop, dtype=np.float32) / hop)
    return np.sin(np.pi / 2 * sine**2)


@lru_cache(8)
def _loudness_weights(size: int, sample_rate: int) -> np.ndarray:
    square = np.fft.rfftfreq(size, 1 / sample_rate) ** 2
    rumble = (square / (square + _RUMBLE_HZ**2)) ** 2
    return rumble * (_PRESENCE_HZ**4 + _PRESENCE_GAIN * square**2) / (_PRESENCE_HZ**4 + square**2)
