"""The yardstick: how close a pipeline's sounds come to real ones, judged from the audio alone."""

from drumvae.evaluation.defects import FAULTS, faults
from drumvae.evaluation.descriptors import NAMES, describe, describe_all
from drumvae.evaluation.reference import Giveaway, Reference
from drumvae.evaluation.statistics import Estimate

__all__ = [
    "FAULTS",
    "NAMES",
    "Estimate",
    "Giveaway",
    "Reference",
    "describe",
    "describe_all",
    "faults",
]
