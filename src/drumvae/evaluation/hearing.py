"""The audible part of a sound, in a form that does not depend on its rate, level or length.

One Fourier transform of the whole sound gives everything: a slice of it is a band, and the
inverse transform of a slice is that band's analytic signal. No frontend is involved.
"""

from functools import cache, cached_property

import numpy as np
from scipy import fft, ndimage

from drumvae.shaping import mono
from drumvae.sound import Sound

HEARD_S = 1.95  # sample libraries often fade whatever is left at two seconds
TOP_HZ = 15_000  # below the low-pass of lossy codecs
FLOOR = 1e-6  # power, relative to the loudest 20 ms: -60 dB
EDGES_HZ = (20, 70, 140, 280, 560, 1_100, 2_200, 4_400, 7_000, 10_500, TOP_HZ)
REGISTERS = {"low": slice(0, 4), "mid": slice(4, 7), "high": slice(7, 10)}

SPAN_S = 2
RATE = 48_000
LEAD_MS = 10
_ONSET = 0.1  # of the peak
_FADE_S = 0.02
_TOP_FADE_BINS = 1_000
_CROSSOVER = 0.15  # a band's edge is spread over this much of its frequency either way


class Hearing:
    """A sound in mono, ``LEAD_MS`` before its onset, scaled so that its loudest 20 ms are 0 dB.

    Attributes
    ----------
    spectrum : np.ndarray
        The Fourier transform up to ``TOP_HZ``, in ``SPAN_S`` bins per Hz.
    bands : np.ndarray
        Power between ``EDGES_HZ``, ``[bands, milliseconds]``.
    level : np.ndarray
        Total power over 20 ms around each millisecond.
    limit : np.ndarray
        The most power that the waveform allows at each millisecond. Filters ring, and their
        ringing must not be taken for a tail.
    """

    def __init__(self, sound: Sound) -> None:
        audio = _from_onset(sound)
        spectrum = np.zeros(TOP_HZ * SPAN_S, np.complex64)
        found = fft.rfft(audio, norm="forward")[: len(spectrum)]
        spectrum[: len(found)] = found
        spectrum[-_TOP_FADE_BINS:] *= np.linspace(1, 0, _TOP_FADE_BINS)
        limit = ceiling(peaks_per_ms(audio, sound.sample_rate)) ** 2
        bands = np.stack([_power(spectrum[bins] * gain) for bins, gain in _filters()])
        bands = np.minimum(bands, limit)
        level = smooth(bands.sum(axis=0), 20)
        loudest = max(float(level.max()), 1e-20)
        self.spectrum = spectrum / loudest**0.5
        self.bands = bands / loudest
        self.level = level / loudest
        self.limit = limit / loudest

    @cached_property
    def audio(self) -> np.ndarray:
        """The waveform at ``RATE``."""
        return fft.irfft(self.spectrum, SPAN_S * RATE, norm="forward") / 2**0.5

    @cached_property
    def registers(self) -> np.ndarray:
        """Power in the ``REGISTERS``, ``[3, milliseconds]``."""
        return np.stack([self.bands[rows].sum(axis=0) for rows in REGISTERS.values()])


def smooth(values: np.ndarray, width: int) -> np.ndarray:
    """Return the moving average along the last axis of values that are not negative."""
    return np.maximum(ndimage.uniform_filter1d(values, width, mode="constant"), 0)


def peaks_per_ms(audio: np.ndarray, rate: int) -> np.ndarray:
    """Return the greatest amplitude in each millisecond."""
    return np.maximum.reduceat(np.abs(audio), np.arange(len(audio) * 1000 // rate) * rate // 1000)


def ceiling(values: np.ndarray) -> np.ndarray:
    """Return the greatest value from each moment on."""
    return np.maximum.accumulate(values[::-1])[::-1]


def decibels(power: np.ndarray, floor: float = FLOOR) -> np.ndarray:
    """Return power in dB, levelling off at ``floor``."""
    return 10 * np.log10(power + floor)


def loudness(power: np.ndarray) -> np.ndarray:
    """Return a loudness that doubles every 12 dB, and is zero at and below ``FLOOR``."""
    return np.maximum(np.sqrt(np.sqrt(power)) - FLOOR**0.25, 0)


def _from_onset(sound: Sound) -> np.ndarray:
    rate = sound.sample_rate
    audio = np.pad(mono(sound.audio)[: round(HEARD_S * rate)], (0, 1))
    size = np.abs(audio)
    onset = int((size >= _ONSET * size.max()).argmax())
    fading = audio[round((HEARD_S - _FADE_S) * rate) :]
    fading *= np.cos(np.pi / 2 * np.arange(len(fading)) / (_FADE_S * rate)) ** 2
    lead = round(LEAD_MS * rate / 1000)
    return np.pad(audio, (lead, SPAN_S * rate))[onset:][: SPAN_S * rate]


def _power(band: np.ndarray) -> np.ndarray:
    cells = 1000 * SPAN_S
    signal = fft.ifft(band, cells * -(-len(band) // cells), norm="forward")
    parts = signal.view(np.float32).reshape(cells, -1)
    return np.einsum("ij,ij->i", parts, parts) * (cells / len(signal))


@cache
def _filters() -> list[tuple[slice, np.ndarray]]:
    """Return each band's bins and gains. The squares of the gains add up to one."""
    hz = np.arange(TOP_HZ * SPAN_S) / SPAN_S
    inner = np.array(EDGES_HZ[1:-1])[:, None]
    above = 0.5 + 0.5 * np.sin(np.pi / 2 * np.clip((hz / inner - 1) / _CROSSOVER, -1, 1))
    shares = -np.diff(above, axis=0, prepend=1, append=0)
    shares[0] *= np.sin(np.pi / 2 * np.clip(hz / EDGES_HZ[0] - 0.5, 0, 1)) ** 2
    filters = []
    for share in shares:
        first, last = np.flatnonzero(share)[[0, -1]]
        bins = slice(first, last + 1)
        filters.append((bins, np.sqrt(share[bins]).astype(np.float32)))
    return filters
