"""Putting a drum on a note.

Most drums glide down as they fade, and an acoustic one has other modes beside its main partial.
So no one speed tunes them: each way of measuring, or of listening, finds another pitch. Here the
glide is taken out by playing the body at a changing speed, and then the main partial is steadied.
"""

import math

import numpy as np

from drumvae import dsp, measures
from drumvae.editing import levels, timing
from drumvae.editing.levels import mono

TONAL_SHARE = 0.15  # of the body's energy, for a partial to be worth following

_STEP = 32  # frames between the points of a partial
_BAND_OCTAVES = 1.25  # either way to where nothing passes; half of that passes in full
_PURIFYING_CYCLES = 1.5
_SETTLING_FROM = 0.4  # of the time at which the body starts
_MAX_BEND_OCTAVES = 0.8
_MIN_GLIDE_OCTAVES = 0.03
_GLIDE_TIMES = np.geomspace(0.03, 2, 10)  # as shares of the time at which the body ends


def tuned(audio: np.ndarray, rate: int, hz: float) -> np.ndarray | None:
    """Bring the body's strongest partial to ``hz``, without its glide. None if it has no such."""
    own_hz, share = measures.strongest_partial(mono(audio), rate)
    if share < TONAL_SHARE:
        return None
    if (level := _without_glide(audio, rate, own_hz)) is not audio:
        level_hz, level_share = measures.strongest_partial(mono(level), rate)
        # What looked like a glide may have been one mode giving way to another.
        if level_share > 0.98 * share:
            audio, own_hz = level, level_hz
    return timing.sped(audio, rate, hz / own_hz)


def steadied(audio: np.ndarray, rate: int, hz: float) -> np.ndarray:
    """After the attack, make what lies near ``hz`` one tone of that pitch and the same envelope."""
    partial = _Partial(audio, rate, hz)
    turned = partial.turned(-np.cumsum(partial.slips * partial.settled))
    carrier = _phasor(partial.step_angle * np.arange(len(partial.slips)))
    width = round(_PURIFYING_CYCLES * rate / hz / _STEP)
    pure = levels.smoothed(levels.smoothed(turned * carrier.conj(), width), width) * carrier
    return partial.replaced(turned + (pure - turned) * partial.settled)


def in_step(pair: list[np.ndarray], rate: int, hz: float, shares: np.ndarray) -> list[np.ndarray]:
    """Give the partials near ``hz`` of two sounds one phase, so that their mix does not beat.

    The sounds have one length. Where one is weaker, or has the smaller share, it gives way.
    """
    first, last = partials = [_Partial(audio, rate, hz) for audio in pair]
    weights = shares[:, None] * [partial.amplitude for partial in partials] + 1e-12
    slips = last.slips - first.slips
    drift = np.cumsum(slips)
    # Without the drift they are a constant angle apart. Half a turn of it is only polarity.
    apart = (last.turned(-drift) * first.phasors.conj()).sum()
    polarity = math.copysign(1, apart.real)
    offset = np.angle(polarity * apart) * np.minimum(first.seconds * hz, 1)
    angles = np.cumsum(slips * weights[1] / weights.sum(0)) + shares[1] * offset
    signs = (1, polarity) if shares[0] >= shares[1] else (polarity, 1)
    return [
        signs[0] * first.replaced(first.turned(angles)),
        signs[1] * last.replaced(last.turned(angles - drift - offset)),
    ]


class _Partial:
    """What a sound holds around ``hz``, as a phasor for each channel every few frames.

    Attributes
    ----------
    seconds, amplitude, slips, settled : np.ndarray
        At each point: the time, the amplitude, the phase gained on a steady ``hz`` since the last,
        and from 0 to 1 how far the attack is over.
    """

    def __init__(self, audio: np.ndarray, rate: int, hz: float) -> None:
        self.audio, self.rate = audio, rate
        points = dsp.fast_size((audio.shape[-1] + 6 * rate / hz) / _STEP)
        self.size, bin_hz = points * _STEP, rate / (points * _STEP)
        lowest = max(round(hz / bin_hz) - points // 2, 1)
        self.bins = np.arange(lowest, min(lowest + points, self.size // 2))
        spectrum = dsp.rfft(np.atleast_2d(audio), self.size)
        away = np.abs(np.log2(self.bins * bin_hz / hz)) / _BAND_OCTAVES
        passed = np.cos(np.pi / 2 * np.clip(2 * away - 1, 0, 1, dtype=np.float32)) ** 2
        band = np.zeros((len(spectrum), points), np.complex64)
        # A bin that keeps its place modulo the points keeps its phase at every point.
        band[:, self.bins % points] = spectrum[:, self.bins] * passed
        self.phasors = np.fft.ifft(band)

        self.step_angle = 2 * math.pi * hz * _STEP / rate
        turns = (self.phasors * np.roll(self.phasors, 1, axis=1).conj()).sum(0)
        self.slips = np.angle(turns * _phasor(-np.array(self.step_angle))).astype(float)
        self.amplitude = np.sqrt(np.abs(turns))
        self.seconds = np.arange(points) * _STEP / rate
        start_s, self.end_s = measures.fall_times_s(mono(audio), rate, measures.BODY_DB)
        start_s = max(start_s, 1 / hz)
        self.settled = np.interp(self.seconds, [_SETTLING_FROM * start_s, start_s], [0, 1])

    def turned(self, angles: np.ndarray) -> np.ndarray:
        """The phasors, each moved on by an angle."""
        return self.phasors * _phasor(angles)

    def replaced(self, phasors: np.ndarray) -> np.ndarray:
        """The sound with other phasors in place of the partial's."""
        frames = self.audio.shape[-1]
        # The last points hold what the filter smeared to before the hit.
        change = np.fft.fft((phasors - self.phasors) * (self.seconds * self.rate < frames))
        spectrum = np.zeros((len(change), self.size // 2 + 1), np.complex64)
        spectrum[:, self.bins] = change[:, self.bins % change.shape[1]]
        added = levels.fitted(np.fft.irfft(spectrum), self.rate, frames)
        return self.audio + added.reshape(self.audio.shape)


def _phasor(angles: np.ndarray) -> np.ndarray:
    angles = (angles % (2 * math.pi)).astype(np.float32)
    return np.cos(angles) + 1j * np.sin(angles)


def _without_glide(audio: np.ndarray, rate: int, hz: float) -> np.ndarray:
    """Fit the pitch with an exponential fall, and undo the part of it that follows the attack."""
    heard_s = measures.decay_s(mono(audio), rate) + 2 / hz
    partial = _Partial(audio[..., : round(heard_s * rate)], rate, hz)
    octaves = np.log2(np.clip(1 + partial.slips / partial.step_angle, 0.5, 2))
    weights = partial.amplitude * partial.settled * (partial.seconds < partial.end_s)
    weights /= weights.sum() + 1e-30
    shapes = np.exp(-partial.seconds / (_GLIDE_TIMES[:, None] * partial.end_s))
    shapes -= (shapes @ weights)[:, None]
    shapes /= np.sqrt(shapes**2 @ weights)[:, None] + 1e-9
    depths = shapes @ (weights * octaves)
    if depths.max() < _MIN_GLIDE_OCTAVES:
        return audio
    glide = weights @ octaves + depths.max() * shapes[depths.argmax()]
    bend = partial.settled * glide.clip(-_MAX_BEND_OCTAVES, _MAX_BEND_OCTAVES)
    bend = bend[np.minimum(np.arange(audio.shape[-1] // _STEP + 1), len(bend) - 1)]
    arrivals = np.concatenate([[0], np.cumsum(2**bend)]) * _STEP
    positions = np.interp(np.arange(int(arrivals[-1])), arrivals, np.arange(len(arrivals)) * _STEP)
    return timing.warped(audio, positions)
