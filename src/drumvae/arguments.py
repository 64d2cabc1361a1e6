"""Checking the numbers that users pass."""

import math
from numbers import Integral, Real
from typing import Any

from drumvae.errors import ArgumentError


def whole(name: str, value: Any, low: int, high: float = math.inf) -> int:
    """Return an argument as an int, or refuse one that is not whole or is out of range."""
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        end = "up" if high == math.inf else f"to {high}"
        raise ArgumentError(f"{name} must be a whole number from {low} {end}, not {value!r}.")
    return int(value)


def number(name: str, value: Any, low: float, high: float) -> float:
    """Return an argument as a float, or refuse one that is no number or is out of range."""
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise ArgumentError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
    return float(value)
