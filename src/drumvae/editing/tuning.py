"""Putting a drum on a note.

Most drums glide down as they fade, so no one speed tunes them: each way of measuring finds
another pitch. The glide is first taken out of the body by playing it at a changing speed. Then
the sound is resampled to the note, and what waver is left is taken out of the main partial alone.
"""

import math

import numpy as np
import torch

from drumvae import measures
from drumvae.editing import timing

_STEP = 32  # frames between the points of a partial
_FOLLOWED_DB = 45
_MOST_BEND_OCTAVES = 0.8
_LEAST_GLIDE_OCTAVES = 0.03
_GLIDE_TIMES = np.geomspace(0.03, 2, 10)  # as shares of the time to the body's end
P = dict(lock=0.7, wide=1.2, early=0.4, cyc=1.0)


def tuned(audio: np.ndarray, rate: int, hz: float) -> np.ndarray:
    """Bring the body's strongest partial to ``hz`` and hold it there. The attack keeps its sweep.

    A sound with no such partial comes back as it is.
    """
    own_hz, share = measures.strongest_partial(timing.mono(audio), rate)
    if share < timing.TONAL_SHARE:
        return audio
    if (steady := _without_glide(audio, rate, own_hz)) is not audio:
        steady_hz, steady_share = measures.strongest_partial(timing.mono(steady), rate)
        # What looked like a glide may have been one mode giving way to another.
        if steady_share > share - 0.02:
            audio, own_hz = steady, steady_hz
    partial = Partial(timing.sped(audio, rate, hz / own_hz), rate, hz, P["lock"])
    return partial.turned(-np.cumsum(partial.slips * partial.settled * partial.heard))


def in_step(pair: list[np.ndarray], rate: int, hz: float, shares: np.ndarray) -> list[np.ndarray]:
    """Give the partials near ``hz`` of two sounds one phase, so that their mix does not beat.

    The sounds have one length. Where one is weaker, or has the smaller share, it gives way.
    """
    first, last = partials = [Partial(audio, rate, hz, P["wide"]) for audio in pair]
    weights = shares[:, None] * [partial.amplitude for partial in partials] + 1e-12
    pull = weights[1] / weights.sum(0)
    apart = last.slips - first.slips
    closing = np.cumsum(apart)
    # What is left between them is constant. Half a turn of it is only a matter of polarity.
    offset = ((last.phasors * first.phasors.conj()).sum(0) * np.exp(-1j * closing)).sum()
    sign = math.copysign(1, offset.real)
    left = np.angle(sign * offset) * np.minimum(first.seconds * hz, 1)
    angles = np.cumsum(pull * apart) + shares[1] * left
    signs = (1, sign) if shares[0] >= shares[1] else (sign, 1)
    return [signs[0] * first.turned(angles), signs[1] * last.turned(angles - closing - left)]


class Partial:
    """What a sound holds within some ``octaves`` of ``hz``, as a phasor every few frames.

    Attributes
    ----------
    seconds, amplitude, slips : np.ndarray
        At each point, the time, the amplitude, and the phase gained on a steady ``hz``.
    settled, heard : np.ndarray
        At each point, from 0 to 1, how far the attack is over and the sound is not.
    """

    def __init__(self, audio: np.ndarray, rate: int, hz: float, octaves: float) -> None:
        self.audio, self.rate = audio, rate
        start_s, self.end_s, last_s = measures.fall_times_s(
            timing.mono(audio), rate, (*measures.BODY_DB, _FOLLOWED_DB)
        )
        points = timing.fast_size((audio.shape[-1] + 6 * rate / hz) / _STEP)
        self.size, bin_hz = points * _STEP, rate / (points * _STEP)
        lowest = max(round(hz / bin_hz) - points // 2, 1)
        self.bins = np.arange(lowest, min(lowest + points, self.size // 2))
        spectrum = torch.fft.rfft(torch.tensor(np.atleast_2d(audio)), self.size).numpy()
        away = np.abs(np.log2(self.bins * bin_hz / hz)) / octaves
        band = np.zeros((len(spectrum), points), np.complex64)
        # A bin that keeps its place modulo the points keeps its phase at every point.
        band[:, self.bins % points] = (
            spectrum[:, self.bins] * np.cos(np.pi / 2 * np.clip(2 * away - 1, 0, 1)) ** 2
        )
        self.phasors = np.fft.ifft(band)

        self.step_angle = 2 * np.pi * hz * _STEP / rate
        turns = (self.phasors * np.roll(self.phasors, 1, axis=1).conj()).sum(0)
        self.slips = np.angle(turns * np.exp(-1j * self.step_angle))
        self.amplitude = np.sqrt(np.abs(turns))
        self.seconds = np.arange(points) * _STEP / rate
        settled_s = max(start_s, P["cyc"] / hz)
        self.settled = np.interp(self.seconds, [P["early"] * settled_s, settled_s], [0, 1])
        self.heard = np.interp(self.seconds, [self.end_s, last_s + 1 / hz], [1, 0])

    def turned(self, angles: np.ndarray) -> np.ndarray:
        """The sound with the partial's phase moved by an angle at each point."""
        change = np.fft.fft(self.phasors * (np.exp(1j * angles) - 1))
        spectrum = np.zeros((len(change), self.size // 2 + 1), np.complex64)
        spectrum[:, self.bins] = change[:, self.bins % len(angles)]
        added = torch.fft.irfft(torch.from_numpy(spectrum)).numpy()
        return self.audio + timing.fitted(
            added[:, : self.audio.shape[-1]], self.rate, self.audio.shape[-1]
        ).reshape(self.audio.shape)


def _without_glide(audio: np.ndarray, rate: int, hz: float) -> np.ndarray:
    """Fit the pitch with an exponential fall, and undo the part of it that follows the attack."""
    end_s = measures.fall_times_s(timing.mono(audio), rate, (_FOLLOWED_DB,))[0]
    partial = Partial(audio[..., : round((end_s + 2 / hz) * rate)], rate, hz, P["wide"])
    octaves = np.log2(np.clip(1 + partial.slips / partial.step_angle, 0.5, 2))
    weights = partial.amplitude * partial.settled * (partial.seconds < partial.end_s)
    weights /= weights.sum() + 1e-30
    shapes = np.exp(-partial.seconds / (_GLIDE_TIMES[:, None] * partial.end_s))
    centred = shapes - (shapes @ weights)[:, None]
    spreads = np.sqrt(centred**2 @ weights) + 1e-9
    explained = centred @ (weights * octaves) / spreads
    best = explained.argmax()
    if explained[best] < _LEAST_GLIDE_OCTAVES:
        return audio
    glide = weights @ octaves + centred[best] * explained[best] / spreads[best]
    return _bent(audio, -partial.settled * glide.clip(-_MOST_BEND_OCTAVES, _MOST_BEND_OCTAVES))


def _bent(audio: np.ndarray, octaves: np.ndarray) -> np.ndarray:
    """Move the pitch by an amount that is given for every point, and holds after the last."""
    frames = audio.shape[-1]
    octaves = octaves[np.minimum(np.arange(frames // _STEP + 1), len(octaves) - 1)]
    arrivals = np.concatenate([[0], np.cumsum(2.0**-octaves)]) * _STEP
    positions = np.interp(np.arange(int(arrivals[-1])), arrivals, np.arange(len(arrivals)) * _STEP)
    return timing.warped(audio, positions)
