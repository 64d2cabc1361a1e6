"""Drum kits: made from one seed or from your own sounds, and saved for samplers."""

from drumvae.kits.building import build
from drumvae.kits.fitting import balance
from drumvae.kits.kit import Kit
from drumvae.kits.pads import Pad

__all__ = ["Kit", "Pad", "balance", "build"]
