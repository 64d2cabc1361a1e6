"""Moving a sound in time: playing it at a changing speed, and drawing out its tail."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from drumvae import dsp, measures
from drumvae.editing.levels import mono, ramps, smoothed
from drumvae.sound import resample

_FRAME_S = (0.023, 0.1)
_FRAME_CYCLES = 4  # of the lowest strong partial, for a frame to tell its phase
_LONGEST_TAIL = 2.0  # times the decay
_DEEPEST = 1e-8  # of the loudest power


def sped(audio: np.ndarray, rate: int, speed: float) -> np.ndarray:
    """Play faster and higher, or slower and lower."""
    return resample(audio.T, rate * speed, rate).T


def warped(audio: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Read the audio between its frames, by cubic interpolation. The speed must stay near 1."""
    positions = positions.clip(0, audio.shape[-1] - 1)
    whole = positions.astype(np.intp)
    part = (positions - whole).astype(np.float32)
    padded = pad(torch.tensor(audio), (1, 2)).numpy()
    a, b, c, d = (padded[..., shift:].take(whole, axis=-1) for shift in range(4))
    curve = 2 * a - 5 * b + 4 * c - d + part * (3 * (b - c) + d - a)
    return b + part / 2 * (c - a + part * curve)


def lengthened(frames: int, rate: int, decay_s: float, wanted: float) -> int:
    """The ``wanted`` length, as far as a sound of ``frames`` needs it to have that decay."""
    return round(min(wanted, max(frames, _LONGEST_TAIL * decay_s * rate)))


def stretched(audio: np.ndarray, rate: int, decay_s: float) -> np.ndarray:
    """Draw the tail out until the sound has about that decay. The attack and the pitch stay.

    The decay is taken off before a phase vocoder slows the sound, and put back afterwards:
    otherwise each frame would repeat its own piece of it as a flutter.
    """
    heard = mono(audio)
    hz, spectrum = measures.spectrum(heard, rate)
    energy = np.cumsum(spectrum**2)
    frame_s = np.clip(_FRAME_CYCLES / (np.interp(energy[-1] / 4, energy, hz) + 1), *_FRAME_S)
    hop = 2 ** round(np.log2(frame_s * rate / 4))
    kept = 3 * hop  # frames centred later than this do not hold the attack
    now_s = max(measures.decay_s(heard, rate), (kept + hop) / rate)
    speed = min((now_s * rate - kept) / max(decay_s * rate - kept, 1), 1)
    frames = lengthened(len(heard), rate, decay_s, kept + max(len(heard) - kept, 0) / speed)

    def source(position: np.ndarray) -> np.ndarray:
        return np.minimum(position, kept + (position - kept) * speed)

    centres = source(np.arange(0, frames + hop, hop)).round().astype(int)
    amplitude, slow_rate = measures.envelope(heard, rate)
    step = round(rate / slow_rate)
    power = smoothed(amplitude.astype(float) ** 2, 4 * hop // step)
    level = np.log(power + _DEEPEST * power.max()) / 2
    slow = _vocoded(torch.tensor(audio / ramps(np.exp(level), step, len(heard))), centres, hop)
    # The beats and bumps of the decay would become slow swells, so it is put back without them.
    points = np.arange(len(level)) * step
    trend = smoothed(level, round(now_s / 3 * slow_rate))
    level += (trend - level) * np.interp(points, [kept, kept + now_s * rate / 4], [0, 1])
    level = np.interp(source(np.arange(0, frames, step)), points, level)
    return slow[..., :frames].numpy() * ramps(np.exp(level), step, frames)


def _vocoded(audio: Tensor, centres: np.ndarray, hop: int) -> Tensor:
    """Lay the frames around ``centres`` a hop apart, turning each partial to run on smoothly."""
    size = 4 * hop
    window = torch.hann_window(size)
    frames = dsp.frames(pad(torch.atleast_2d(audio), (0, size)), size, 1)
    spectra = torch.fft.rfft(frames[:, centres] * window)
    onward = torch.fft.rfft(frames[:, centres[:-1] + hop] * window)
    slips = (onward * spectra[:, 1:].conj()).sum(0).numpy()
    # Every bin turns with its nearest peak, which keeps a partial in one piece.
    near = _loudest_near(dsp.power(spectra[:, 1:]).sum(0).numpy())
    peaks = np.take_along_axis(near, near, 1)
    turns = np.zeros(spectra.shape[1:], np.float32)
    for index, (slip, peak) in enumerate(zip(np.angle(slips), peaks, strict=True)):
        turns[index + 1] = (turns[index] + slip)[peak]
    spectra = spectra * torch.from_numpy(np.cos(turns) + 1j * np.sin(turns))
    total = dsp.overlap_add(torch.fft.irfft(spectra) * window, hop)
    overlap = dsp.overlap_add(window.square().expand(1, len(centres), size), hop)
    return (total / overlap)[:, size // 2 :].reshape(*audio.shape[:-1], -1)


def _loudest_near(power: np.ndarray) -> np.ndarray:
    """For each of [frames, bins], the loudest bin within two of it."""
    # Floats that are not negative sort as their bits do, so a bin's number can ride along in the
    # lowest bits of a wider integer. That is several times quicker than an argmax.
    bits = power.astype(np.float32, copy=False).view(np.int32)
    keys = bits.astype(np.int64) << 32 | np.arange(power.shape[1])
    for _ in range(2):
        pairs = np.maximum(keys[:, :-1], keys[:, 1:])
        keys[:, 0], keys[:, -1] = pairs[:, 0], pairs[:, -1]
        np.maximum(pairs[:, :-1], pairs[:, 1:], out=keys[:, 1:-1])
    return keys & 0xFFFF_FFFF
