"""The bands and time cells on which a hit is described."""

import math

import torch
from torch import Tensor

from drumvae import dsp

RATE = 44_100
WINDOW_S = 1.95  # many sample libraries fade their cymbals at 2 s


def warped(first: float, last: float, knee: float, count: int) -> Tensor:
    """Points spaced evenly below ``knee`` and logarithmically above it."""
    steps = torch.linspace(
        math.log(first + knee), math.log(last + knee), count, dtype=torch.float64
    )
    return (steps.exp() - knee).clamp(min=first).float()


SECONDS = warped(0.0, 1.85, 0.015, 64)  # 1.2 ms apart at the onset, 140 ms at the end
WIDTHS_S = torch.gradient(SECONDS)[0]
HZ = warped(30.0, 20_000.0, 300.0, 64)  # 22 Hz apart at the bottom, a tenth of an octave above


def shares(centres: Tensor, hz: Tensor) -> Tensor:
    """How each frequency divides between the two nearest bands [centres, hz], smoothly."""
    return (dsp.interpolation(centres, hz) * math.pi / 2).sin().square()
