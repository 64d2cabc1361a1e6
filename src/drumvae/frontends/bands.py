"""Measuring a signal's power in bands, over the grid's cells."""

from functools import cache

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from drumvae import dsp
from drumvae.frontends import grid

_SLOWEST_HZ = 600  # slower subband signals would show as steps in the first cells

# Beside the grid's bands, bands that are this many times wider, and who belongs to each.
_STRIDES = (3, 9)
_MEMBERS = [grid.shares(grid.HZ[::stride], grid.HZ).numpy() for stride in _STRIDES]


class Pooling:
    """Averages up to ``count`` values that lie ``step_s`` apart into the cells.

    If ``circular``, the last eighth lie before the onset. They hold what a filter has smeared
    there, and are mirrored back.
    """

    def __init__(self, count: int, step_s: float, *, circular: bool = False) -> None:
        self.wrapped = (count // 8 - 1) * circular
        seconds = torch.arange(count - self.wrapped) * step_s
        cell, share = dsp.locate(grid.SECONDS, seconds[seconds < grid.WINDOW_S])
        self.share = share.numpy()
        self.cells, self.starts = np.unique(cell.numpy(), return_index=True)
        whole = grid.WIDTHS_S.numpy() / step_s
        whole[0] /= 2
        whole[-1] = whole[-1] / 2 + (grid.WINDOW_S - float(grid.SECONDS[-1])) / step_s
        self.whole = whole

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Values [..., steps] to means [..., cells]. If circular, ``values`` are overwritten."""
        if self.wrapped:
            values[..., 0] /= 2
            values[..., 1 : self.wrapped + 1] += values[..., : -self.wrapped - 1 : -1]
        values = values[..., : len(self.share)]
        used = slice(self.starts.searchsorted(values.shape[-1]))
        onward = np.add.reduceat(values * self.share[: values.shape[-1]], self.starts[used], -1)
        own = np.add.reduceat(values, self.starts[used], -1) - onward
        sums = np.zeros((*values.shape[:-1], len(self.whole)), values.dtype)
        sums[..., self.cells[used]] = own
        sums[..., self.cells[used] + 1] += onward
        return sums / self.whole


pooling = cache(Pooling)


class Bank:
    """Zero-phase band filters for signals of ``size`` samples, given as power gains [bands, bins].

    Each band is cut from one long FFT and brought back to time at a rate that suits its width.
    """

    def __init__(self, gains: Tensor, size: int) -> None:
        passed = gains.numpy() > 0
        self.starts = passed.argmax(1)
        widths = np.maximum(passed.sum(1), _SLOWEST_HZ * size // grid.RATE)
        lengths = 2 ** np.ceil(np.log2(widths)).astype(int)
        self.spare = np.zeros(lengths.max(), np.complex64)
        self.groups = []
        for length in np.unique(lengths).tolist():
            bands = np.flatnonzero(lengths == length)
            bands = bands[self.starts[bands].argsort()]
            bins = self.starts[bands, None] + np.arange(length)
            rows = np.pad(gains.numpy()[bands], ((0, 0), (0, length)))
            response = np.sqrt(2 * np.take_along_axis(rows, bins, 1)) / size
            pool = pooling(length, size / length / grid.RATE, circular=True)
            self.groups.append((bands, response, pool))

    def __call__(self, spectrum: np.ndarray, *, below: float = np.inf) -> np.ndarray:
        """The mean square [bands, cells] of the signal whose real FFT is ``spectrum``.

        Bands that start at the bin ``below`` or higher are left at zero.
        """
        windows = sliding_window_view(np.concatenate([spectrum, self.spare]), len(self.spare))
        power = np.zeros((len(self.starts), len(grid.SECONDS)), np.float32)
        for bands, response, pool in self.groups:
            if count := int((self.starts[bands] < below).sum()):
                cuts = windows[self.starts[bands[:count]], : response.shape[1]]
                cuts *= response[:count]
                size = np.abs(torch.fft.ifft(torch.from_numpy(cuts), norm="forward").numpy())
                power[bands[:count]] = pool(np.square(size, out=size))
        return power


def power_without(spectrum: np.ndarray, tone: np.ndarray) -> np.ndarray:
    """The mean square [bands, cells] of a signal less its tone, from the real FFTs of the two.

    The tone's has only the low bins, or none. Taking it away never adds to a band.
    """
    bank = _bank(2 * len(spectrum) - 2)
    whole = bank(spectrum)
    if not len(tone):
        return _timed(whole)
    rest = np.concatenate([spectrum[: len(tone)] - tone, spectrum[len(tone) :]])
    changed = bank.starts[:, None] < len(tone)
    return np.minimum(_timed(np.where(changed, bank(rest, below=len(tone)), whole)), _timed(whole))


@cache
def _bank(size: int) -> Bank:
    hz = torch.fft.rfftfreq(size, 1 / grid.RATE)
    return Bank(torch.cat([grid.shares(grid.HZ[::step], hz) for step in (1, *_STRIDES)]), size)


def _timed(powers: np.ndarray) -> np.ndarray:
    """Narrow bands smear an attack, so let the wider ones move their power to the right time."""
    power, powers = np.split(powers, [len(grid.HZ)])
    for members in _MEMBERS:
        wide, powers = np.split(powers, [len(members)])
        power = power * (members.T @ (wide / (members @ power + 1e-14)))
    return power
