"""Preparing a recording for a model, and finishing a generated sound for a sampler."""

import numpy as np

from drumvae.audiofile import SILENCE
from drumvae.errors import AudioError
from drumvae.sound import Sound, resample

PEAK = 10 ** (-1 / 20)

# Levels are relative to the sound's peak.
_ONSET_LEVEL = 10 ** (-20 / 20)
_TAIL_LEVEL = 10 ** (-70 / 20)
_FADE_FROM_DB = -60.0

_LEAD_S = 0.001
_LATE_S = 0.0016
_RAMP_S = 0.0002
_FADE_OUT_S = 0.005
_CYCLE_S = 0.025  # long enough to hold a cycle of the lowest drum
_LONGEST_FADE = 0.6  # of the sound's length
_BLOCK = 256
_FAINTEST = 1e-15  # that float32 can still fade and turn up


def prepare(sound: Sound, sample_rate: int) -> np.ndarray:
    """Make a recording what a model expects, so that training and use treat it alike.

    Returns
    -------
    numpy.ndarray
        Mono float32 at ``sample_rate``, with no DC, about 1 ms before the onset, no silence after
        the tail, and its peak at -1 dBFS.
    """
    # Float files can hold values whose squares overflow.
    audio = mono(sound.audio / max(peak(sound.audio), 1.0))
    audio = _without_offset(audio, sound.sample_rate)
    audio = resample(audio, sound.sample_rate, sample_rate)
    if np.ptp(audio) < SILENCE:
        raise AudioError("The sound is silent.")
    return _tidy(audio[_lead(audio, sample_rate)[0] :].copy(), sample_rate)


def finish(audio: np.ndarray, sample_rate: int) -> np.ndarray:
    """Make a generated mono sound ready for a sampler.

    Returns
    -------
    numpy.ndarray
        New float32 audio with the hit in its first 2 ms, no DC, no click at either end, no silence
        after the tail, and its peak at -1 dBFS. A sound that is cut off while loud is faded.
    """
    audio = np.asarray(audio, dtype=np.float32)
    if not _FAINTEST < float(audio.max()) - float(audio.min()) < np.inf:
        raise AudioError(
            "The model made silence or non-finite audio. Lower the temperature, or train it longer."
        )
    audio = _from_onset(_without_offset(audio, sample_rate), sample_rate)
    end_level = peak(audio[-round(_CYCLE_S * sample_rate) :]) / peak(audio)
    loudness = 1 - 20 * np.log10(max(end_level, _TAIL_LEVEL)) / _FADE_FROM_DB
    _fade_out(audio, round(_LONGEST_FADE * len(audio) * max(loudness, 0)))
    return _tidy(audio, sample_rate)


def mono(audio: np.ndarray) -> np.ndarray:
    """Return the channels' mean, or the strongest channel if the mean loses over 6 dB."""
    if audio.ndim == 1:
        return audio
    channels = np.ascontiguousarray(audio.T)
    mean, powers = channels.mean(axis=0), channels.var(axis=1)
    return mean if 4 * mean.var() >= powers.max() else channels[powers.argmax()]


def start(audio: np.ndarray, sample_rate: int) -> int:
    """Return how many frames of leading silence :func:`prepare` cuts from mono audio."""
    return _lead(_without_offset(audio, sample_rate), sample_rate)[0]


def peak(audio: np.ndarray) -> float:
    """Return the greatest amplitude."""
    return float(max(audio.max(), -audio.min()))


def _without_offset(audio: np.ndarray, sample_rate: int) -> np.ndarray:
    """Subtract the level on which the tail settles, if it stays to one side of zero.

    The plain mean would not do: a kick's first half-cycle outweighs the rest, and subtracting
    that would lift the silence around it.
    """
    quarter = max(len(audio) // 16, round(_CYCLE_S * sample_rate / 2))
    if len(audio) < 4 * quarter:
        return audio
    sums = sorted(audio[-4 * quarter :].reshape(4, -1).sum(1).tolist())
    return audio - (sums[1] + sums[2]) / (2 * quarter) if sums[0] > 0 or sums[3] < 0 else audio


def _lead(audio: np.ndarray, sample_rate: int) -> tuple[int, int]:
    """Return where to cut and where the onset is. An onset that is early enough stays put."""
    rise = np.abs(audio[: max(audio.argmax(), audio.argmin()) + 1])
    onset = int((rise >= _ONSET_LEVEL * rise.max()).argmax())
    return (onset - round(_LEAD_S * sample_rate) if onset > _LATE_S * sample_rate else 0), onset


def _from_onset(audio: np.ndarray, sample_rate: int) -> np.ndarray:
    """Copy the audio from just before its onset, starting from zero.

    Only what precedes the onset is faded. If that is too short for a ramp, the attack moves back.
    """
    cut, onset = _lead(audio, sample_rate)
    if audio[cut] == 0:
        return audio[cut:].copy()
    ramp = min(max((onset - cut) // 2, round(_RAMP_S * sample_rate)), len(audio) // 4)
    delay = max(ramp - (onset - cut), 0)
    audio = np.concatenate([np.full(delay, audio[cut]), audio[cut : len(audio) - delay]])
    audio[:ramp] *= np.sin(np.linspace(0, np.pi / 2, ramp, endpoint=False)) ** 2
    return audio


def _fade_out(audio: np.ndarray, frames: int) -> None:
    """Fade in place, gently at first and ever faster in dB, as a damped drum does."""
    if frames:
        gain = 1 - np.square(np.arange(1, frames + 1, dtype=np.float32) / (frames + 1))
        audio[-frames:] *= gain * gain * gain


def _tidy(audio: np.ndarray, sample_rate: int) -> np.ndarray:
    """Trim the tail, fade the end, remove the mean and set the peak, reusing ``audio``."""
    levels = np.maximum.reduceat(np.abs(audio), np.arange(0, len(audio), _BLOCK))
    envelope = np.maximum.accumulate(levels[::-1])[::-1]
    envelope = envelope[envelope >= _TAIL_LEVEL * envelope[0]]
    audio = audio[: (len(envelope) + 1) * _BLOCK]
    _fade_out(audio, min(round(_FADE_OUT_S * sample_rate), len(audio) // 4))
    _remove_mean(audio, envelope)
    audio *= PEAK / peak(audio)
    return audio


def _remove_mean(audio: np.ndarray, envelope: np.ndarray) -> None:
    """Subtract a slow swell that follows the envelope, so the attack and the tail stay put."""
    steps = max(len(audio) // _BLOCK, 2)
    if (width := len(audio) // steps) < 2:
        return
    knots = np.zeros(steps + 1, np.float32)
    knots[1:-1] = envelope[: steps - 1] / envelope[0] * np.minimum(np.arange(1, steps), 4)
    knots *= audio.sum() / (knots.sum() * width)
    ramp = np.arange(width, dtype=np.float32) / width
    swell = np.array([knots[:-1], knots[1:]]).T @ np.array([1 - ramp, ramp])
    audio[: swell.size] -= swell.ravel()
