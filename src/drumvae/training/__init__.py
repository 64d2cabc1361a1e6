"""Training and fine-tuning on a folder of sounds."""

from drumvae.training.run import fit

__all__ = ["fit"]
