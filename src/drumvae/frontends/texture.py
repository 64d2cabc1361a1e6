"""What a spectrum holds that is finer than the bands: steady partials, and resonances."""

from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import pad

from drumvae import dsp
from drumvae.frontends import grid

HZ = torch.tensor([150.0, 400.0, 800.0, 1500.0, 2800.0, 5000.0, 9000.0, 15000.0])
# Resonances are described at these frequencies: 35 Hz apart at the bottom, 1% at the top.
RIPPLE_HZ = grid.warped(0.0, grid.RATE / 2, 3000.0, 184)

FRAME = 8192
HOP = FRAME // 2
EULER_GAMMA = 0.5772  # how far the mean log of a noise spectrum lies below the log of its mean
NOISE_FLOOR = 1e-7


def _averaging(knots: Tensor, hz: Tensor) -> Tensor:
    """The matrix that averages a spectrum at ``hz`` around each knot [hz, knots]."""
    weights = dsp.interpolation(knots, hz) * (hz < 16_000)  # lossy files stop there
    return (weights / weights.sum(1, keepdim=True).clamp(min=1e-9)).T


@cache
def _matrices() -> tuple[Tensor, ...]:
    hz = torch.fft.rfftfreq(FRAME, 1 / grid.RATE)
    hz = hz[hz < 16_000]
    wide = grid.warped(0.0, 16_000.0, 3000.0, 24)
    ripple = RIPPLE_HZ[RIPPLE_HZ < 16_000]
    return (
        torch.hann_window(FRAME),
        _averaging(wide, hz),
        dsp.interpolation(wide, hz),
        _averaging(HZ, hz),
        _averaging(ripple, hz),
        _averaging(wide, ripple) @ dsp.interpolation(wide, ripple),
        _averaging(HZ, ripple),
    )


def measure(audio: Tensor) -> tuple[Tensor, Tensor]:
    """Peakiness [bands, cells] and ripple [bands] of a hit.

    Peakiness is minus the log of the share of the power that is noise rather than partials.
    Ripple is the standard deviation of the log spectrum between the bands' and the partials' scale.
    """
    window, to_wide, from_wide, to_bands, to_ripple, trend, ripple_to_bands = _matrices()
    frames = pad(audio, (HOP // 2, FRAME)).unfold(0, FRAME, HOP) * window
    fine = dsp.power(torch.fft.rfft(frames)[:, : len(to_wide)]) + NOISE_FLOOR
    white = fine.log()
    white -= white @ to_wide @ from_wide
    peakiness = ((white.exp() @ to_bands).log() - white @ to_bands - EULER_GAMMA).clamp(0, 6)

    # A frame speaks for the cells near it, as far as it is loud enough to be measured.
    level = fine @ to_bands
    heard = (level / level.amax(0)).clamp(max=1e-3) * (level > 100 * NOISE_FLOOR) + 1e-9
    centres_s = (torch.arange(len(frames)) + 0.5) * HOP / grid.RATE
    apart = (centres_s + 0.05).log() - (grid.SECONDS[:, None] + 0.05).log()
    near = (1 + (apart / 0.4).square()).pow(-3)

    total = fine.sum(1, keepdim=True)
    lasting = ((fine / total.sqrt()).sum(0) @ to_ripple).log()
    ripple = ((lasting - lasting @ trend).square() @ ripple_to_bands).sqrt()
    return (near @ (peakiness * heard) / (near @ heard)).T, ripple
