"""Fitting single sounds into a kit: tuning, damping, softening and levels."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from drumvae import dsp, measures, shaping
from drumvae.kits.pads import arrange
from drumvae.sound import Sound, resample

# Each drum's loudness beside the kick's, as in a plain mix.
LEVELS_DB = {
    "kick": 0.0,
    "snare": -2.0,
    "clap": -5.0,
    "hihat_closed": -13.0,
    "hihat_open": -9.0,
    "tom_floor": -2.0,
    "tom_mid": -2.0,
    "tom_high": -2.0,
    "crash": -5.0,
    "ride": -10.0,
}
_OTHER_LEVEL_DB = -7.0
_MAX_SHORTFALL_DB = 3.0  # that a spiky sound may lack, before the whole kit is turned down for it

_LOUDNESS_S = 0.2  # about as long as the ear sums a sound
_TILT_FROM_HZ = (150.0, 2_000.0)
_RINGING_S = 0.03  # of the tilt
_CLOSED_DECAY_S = (0.07, 0.16)


def balance(sounds: Mapping[str, Sound]) -> dict[str, Sound]:
    """Set each pad's loudness for its place in a mix, with the highest peak at -1 dBFS."""
    targets = {pad.name: LEVELS_DB.get(pad.role or "", _OTHER_LEVEL_DB) for pad in arrange(sounds)}
    gains = {name: 10 ** (targets[name] / 20) / _loudness(sounds[name]) for name in sounds}
    peak = max(gains[name] * _peak(sounds[name]) for name in sounds)
    common = shaping.PEAK / peak * 10 ** (_MAX_SHORTFALL_DB / 20)
    return {name: _scaled(sound, common * gains[name]) for name, sound in sounds.items()}


def matched(sound: Sound, to: Sound, gain: float) -> Sound:
    """Give ``sound`` the loudness of another, times ``gain``."""
    return _scaled(sound, gain * _loudness(to) / _loudness(sound))


def tuned(sound: Sound, semitones: float) -> Sound:
    """A smaller or larger drum of the same make: higher and shorter, or lower and longer."""
    rate = sound.sample_rate
    return _finished(sound, resample(sound.audio, rate * 2 ** (semitones / 12), rate))


def closed(hat: Sound) -> Sound:
    """The same hi-hat with its cymbals held together."""
    open_s = max(measures.decay_s(hat.audio, hat.sample_rate), 1e-3)
    closed_s = min(float(np.clip(open_s / 5, *_CLOSED_DECAY_S)), open_s / 2)
    # An open hat holds its level at first, so the damping is set by how far it has fallen by then.
    falls_db = np.arange(40.0)
    times_s = measures.fall_times_s(hat.audio, hat.sample_rate, tuple(falls_db))
    damping_db_per_s = (40 - np.interp(closed_s, times_s, falls_db)) / closed_s
    time_s = np.arange(len(hat.audio)) / hat.sample_rate
    return _finished(hat, hat.audio * 10 ** (-damping_db_per_s * time_s / 20))


def darkened(sound: Sound, db_per_octave: float) -> Sound:
    """Tilt the spectrum down, as a softer stroke does. The filter is causal, so nothing smears."""
    rate = sound.sample_rate
    size = dsp.fast_size(len(sound.audio) + _RINGING_S * rate)
    corner_hz = np.clip(measures.centroid_hz(sound.audio, rate), *_TILT_FROM_HZ)
    pole, order = math.exp(-math.tau * corner_hz / rate), db_per_octave / 6
    # A low-pass of one pole, raised to a fractional order. Complex powers would be slow.
    angles = math.tau * np.fft.rfftfreq(size).astype(np.float32)
    real, imaginary = 1 - pole * np.cos(angles), pole * np.sin(angles)
    gain = ((1 - pole) ** 2 / (real**2 + imaginary**2)) ** (order / 2)
    lag = order * np.arctan2(imaginary, real)
    response = gain * np.cos(lag) - 1j * (gain * np.sin(lag))
    return _finished(
        sound, np.fft.irfft(dsp.rfft(sound.audio, size) * response)[: len(sound.audio)]
    )


def _loudness(sound: Sound) -> float:
    return measures.loudness(shaping.mono(sound.audio), sound.sample_rate, span_s=_LOUDNESS_S)


def _peak(sound: Sound) -> float:
    return shaping.peak(sound.audio) + 1e-9


def _scaled(sound: Sound, gain: float) -> Sound:
    return replace(sound, audio=sound.audio * min(gain, shaping.PEAK / _peak(sound)))


def _finished(sound: Sound, audio: np.ndarray) -> Sound:
    return replace(sound, audio=shaping.finish(audio, sound.sample_rate))
