"""Pure functions for signal processing."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

# Slaney's mel scale is linear up to a knee and logarithmic above it.
_MEL_KNEE_HZ = 1000.0
_MEL_KNEE = 15.0
_MEL_LOG_STEP = math.log(6.4) / 27


def mel_corners(sample_rate: int, n_mels: int) -> Tensor:
    """The feet and peaks, in Hz, of ``n_mels`` triangles up to the Nyquist rate [n_mels + 2]."""
    top = _MEL_KNEE + math.log(sample_rate / 2 / _MEL_KNEE_HZ) / _MEL_LOG_STEP
    mels = torch.linspace(0, top, n_mels + 2, dtype=torch.float64)
    above = _MEL_KNEE_HZ * torch.exp(_MEL_LOG_STEP * (mels - _MEL_KNEE))
    return torch.where(mels < _MEL_KNEE, mels * _MEL_KNEE_HZ / _MEL_KNEE, above)


def mel_filters(sample_rate: int, n_fft: int, n_mels: int) -> Tensor:
    """Triangular filters of unit area, equal to librosa's [n_mels, n_fft // 2 + 1]."""
    corners = mel_corners(sample_rate, n_mels)
    hz = torch.fft.rfftfreq(n_fft, 1 / sample_rate, dtype=torch.float64)
    triangles = interpolation(corners, hz)[1:-1]
    return (triangles * (2 / (corners[2:] - corners[:-2]))[:, None]).float()


def locate(knots: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """For each point, the knot before it and how far, from 0 to 1, it lies towards the next."""
    before = (torch.searchsorted(knots.contiguous(), points, right=True) - 1).clamp(
        0, len(knots) - 2
    )
    return before, ((points - knots[before]) / knots.diff()[before]).clamp(0, 1)


def interpolation(knots: Tensor, points: Tensor) -> Tensor:
    """The matrix that takes values at ``knots`` linearly to ``points`` [knots, points]."""
    before, share = locate(knots, points)
    matrix = share.new_zeros(len(knots), len(points))
    return matrix.scatter_(0, torch.stack([before, before + 1]), torch.stack([1 - share, share]))


def frames(audio: Tensor, size: int, hop: int) -> Tensor:
    """A view of zero-padded frames centred on multiples of ``hop`` [..., frames, size]."""
    return pad(audio, (size // 2, size // 2)).unfold(-1, size, hop)


def overlap_add(framed: Tensor, hop: int) -> Tensor:
    """Sum frames [batch, frames, size] that lie ``hop`` apart, where hop divides size."""
    pieces = framed.unflatten(2, (-1, hop)).unbind(2)
    count = framed.shape[1]
    total = framed.new_zeros(len(framed), count + len(pieces) - 1, hop)
    for shift, piece in enumerate(pieces):
        total.narrow(1, shift, count).add_(piece)
    return total.flatten(1)


def ramps(values: Tensor, step: int) -> Tensor:
    """Straight lines between values [..., points] that lie ``step`` samples apart, to the last."""
    shares = torch.arange(step, device=values.device) / step
    return torch.addcmul(values[..., :-1, None], values.diff()[..., None], shares).flatten(-2)


def extents(flags: Tensor) -> list[int]:
    """For each row of [rows, columns], how many columns it takes to hold every true value."""
    return (flags * torch.arange(1, flags.shape[1] + 1, device=flags.device)).amax(1).tolist()


def fast_size(least: float) -> int:
    """A size from ``least`` up that a Fourier transform is quick at."""
    unit = 1 << max(int(least).bit_length() - 3, 0)
    return next(unit * factor for factor in (4, 5, 6, 8, 10) if unit * factor >= least)


def rfft(signal: np.ndarray, size: int) -> np.ndarray:
    """The real FFT of the last axis, in single precision.

    For a few long signals NumPy beats torch, which plans each transform anew. It only stays in
    single precision when it is asked to scale.
    """
    spectrum = np.fft.rfft(signal.astype(np.float32, copy=False), size, norm="forward")
    spectrum *= size
    return spectrum.astype(np.complex64, copy=False)


def power(spectrum: Tensor) -> Tensor:
    """The squared magnitude of complex values, without the square root that ``abs`` takes."""
    return torch.add(*torch.view_as_real(spectrum).square().unbind(-1))


def falling(values: Tensor, weights: Tensor) -> Tensor:
    """The curve [batch, steps] that never rises and has the least weighted squared error."""
    count = values.shape[1]
    spans = torch.ones(count, count, dtype=torch.bool, device=values.device).triu()
    weights = weights[:, None] * spans
    means = (weights * values[:, None]).cumsum(2) / weights.cumsum(2)  # from one step to another
    highest = means.flip(2).cummax(2).values.flip(2)
    return torch.where(spans, highest, math.inf).amin(1)
