"""Figures of pipelines, sounds and libraries. Each function returns its matplotlib figure."""

from drumvae.plots.training import class_counts, durations, loss_curves

__all__ = ["class_counts", "durations", "loss_curves"]
