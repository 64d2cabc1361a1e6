"""Figures of pipelines, sounds and libraries. Each function returns its matplotlib figure."""

from drumvae.plots.latents import latent_map, project
from drumvae.plots.sounds import inversion, reconstructions, sound_grid, spectrogram
from drumvae.plots.training import class_counts, durations, loss_curves

__all__ = [
    "class_counts",
    "durations",
    "inversion",
    "latent_map",
    "loss_curves",
    "project",
    "reconstructions",
    "sound_grid",
    "spectrogram",
]
