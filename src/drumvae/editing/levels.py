"""Audio's level over time: what is measured of it, and the gains that shape it."""

import numpy as np
import torch

from drumvae import dsp, shaping

_FADE_S = 0.01
_LIMITER_BLOCK = 64


def mono(audio: np.ndarray) -> np.ndarray:
    """What is measured of audio with any number of channels."""
    return shaping.mono(audio.T)


def fitted(audio: np.ndarray, rate: int, frames: int) -> np.ndarray:
    """A copy that is cut or padded to ``frames``, and fades out where the audio ends."""
    kept = min(frames, audio.shape[-1])
    fade = min(round(_FADE_S * rate), kept // 4)
    result = np.zeros((*audio.shape[:-1], frames), np.float32)
    result[..., :kept] = audio[..., :kept]
    result[..., kept - fade : kept] *= np.linspace(1, 0, fade, dtype=np.float32)
    return result


def ramps(values: np.ndarray, step: int, frames: int) -> np.ndarray:
    """Join values that lie ``step`` frames apart by straight lines, and hold the last."""
    values = values[np.minimum(np.arange(frames // step + 2), len(values) - 1)].astype(np.float32)
    return dsp.ramps(torch.from_numpy(values), step).numpy()[:frames]


def limiting(allowed: np.ndarray) -> np.ndarray:
    """A smooth gain, at most 1, that stays below what is ``allowed`` at each frame."""
    least = np.minimum.reduceat(allowed, np.arange(0, len(allowed), _LIMITER_BLOCK))
    least = np.pad(least.clip(0, 1), 1, "edge")
    return ramps(np.minimum(least[:-1], least[1:]), _LIMITER_BLOCK, len(allowed))


def limited(audio: np.ndarray, peak: float) -> np.ndarray:
    """Turn all channels down together wherever one would pass ``peak``."""
    gain = limiting(peak / (np.abs(np.atleast_2d(audio)).max(0) + 1e-9))
    return (audio * gain).clip(-peak, peak)  # the gain is rounded


def smoothed(values: np.ndarray, width: int) -> np.ndarray:
    """A moving average that narrows at the ends."""
    count = values.shape[-1]
    low = np.maximum(np.arange(count) - width // 2, 0)
    high = np.minimum(np.arange(count) + width // 2 + 1, count)
    total = np.zeros((*values.shape[:-1], count + 1), values.dtype)
    values.cumsum(-1, out=total[..., 1:])
    return (total[..., high] - total[..., low]) / (high - low)
