"""Pitch from the phase of a drum's main partial.

The pitch control reads the peak of a windowed spectrum instead, so each checks the other.
"""

import numpy as np
from scipy import fft

from drumvae.evaluation.hearing import SPAN_S, Hearing, ceiling, smooth

_RANGE_HZ = (30, 1_500)
_STEPS_PER_MS = 4
_BODY_DB = (-6, -30)


class Partial:
    """The strongest partial of a sound's body.

    Attributes
    ----------
    power, track_hz : np.ndarray
        Its power and its frequency, over 10 ms around each millisecond.
    hz : float
        Its median frequency while the sound falls from -6 to -30 dB.
    purity : float
        Its share of the power during that fall, from 0 to 1.
    """

    def __init__(self, hearing: Hearing) -> None:
        cells = len(hearing.level)
        start, end = (int((ceiling(hearing.level) >= 10 ** (db / 10)).sum()) for db in _BODY_DB)
        body = slice(min(start, cells - 1), max(end, start + 1))
        low = hearing.spectrum[: cells * _STEPS_PER_MS]
        hz = np.arange(len(low)) / SPAN_S

        centre = _strongest_hz(low, body)
        octaves = np.log2((hz + 1e-3) / centre)
        # Reaches an octave up, where a sweep comes from, and is nothing at the second harmonic.
        gain = np.cos(np.pi / 2 * np.clip(2 * np.abs(octaves) - 1, 0, 1)) ** 2
        signal = fft.ifft(low * gain.astype(np.float32), norm="forward")
        turns = (np.roll(signal, -1) * signal.conj()).reshape(cells, -1).mean(axis=1)
        turns = np.convolve(turns, np.hanning(21) / 10, "same")
        self.power = np.minimum(np.abs(turns), hearing.limit)
        step_hz = np.angle(turns) % (2 * np.pi) / (2 * np.pi) * 1000 * _STEPS_PER_MS
        self.track_hz = np.clip(step_hz, centre / 2, centre * 2)

        order = np.argsort(self.track_hz[body])
        weight = np.cumsum(np.sqrt(self.power[body])[order])
        self.hz = float(self.track_hz[body][order][np.searchsorted(weight, weight[-1] / 2)])
        self.purity = min(1.0, float(self.power[body].sum() / (hearing.level[body].sum() + 1e-20)))


def _strongest_hz(spectrum: np.ndarray, body: slice) -> float:
    """Return the centre of the quarter octave that holds most of the body's energy."""
    signal = fft.ifft(spectrum)
    gate = np.zeros(len(signal), np.float32)
    gate[body.start * _STEPS_PER_MS : body.stop * _STEPS_PER_MS] = 1
    energy = np.cumsum(np.abs(fft.fft(signal * smooth(gate, 10 * _STEPS_PER_MS))) ** 2.0)
    centres = np.geomspace(*_RANGE_HZ, 280)
    bins = np.arange(len(energy))
    below, above = (np.interp(centres * SPAN_S * 2**side, bins, energy) for side in (-1 / 8, 1 / 8))
    return float(centres[smooth(above - below, 7).argmax()])
