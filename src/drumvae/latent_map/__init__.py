"""A flat map of a model's latents, on which every point is a sound."""

from drumvae.latent_map.chart import Island, LatentMap

__all__ = ["Island", "LatentMap"]
