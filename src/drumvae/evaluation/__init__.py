"""The yardstick: how close a pipeline's sounds come to real ones, judged from the audio alone."""

from drumvae.evaluation.defects import FAULTS, faults
from drumvae.evaluation.descriptors import NAMES, describe, describe_all
from drumvae.evaluation.reconstruction import errors
from drumvae.evaluation.reference import Giveaway, Reference
from drumvae.evaluation.report import Report, Row
from drumvae.evaluation.run import evaluate
from drumvae.evaluation.statistics import Estimate
from drumvae.evaluation.yardstick import Verdict, Yardstick

__all__ = [
    "FAULTS",
    "NAMES",
    "Estimate",
    "Giveaway",
    "Reference",
    "Report",
    "Row",
    "Verdict",
    "Yardstick",
    "describe",
    "describe_all",
    "errors",
    "evaluate",
    "faults",
]
