"""A number with its range."""

import math
from dataclasses import dataclass

import numpy as np

from tradeoff.base.types import Floats

# Held-out losses share training rows, so their plain standard error is too small: 1.645 of
# them cover about 85%. A quarter more restores 90%.
REACH = 1.645 * 1.25


@dataclass(frozen=True)
class Estimate:
    """A `value` with a 90% interval, or with bounds, from `low` to `high`."""

    value: float
    low: float
    high: float

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        return f"{self.value:.4g} ({self.low:.4g} to {self.high:.4g})"


def around(value: float, standard_error: float) -> Estimate:
    """The 90% interval of a non-negative quantity, symmetric in its logarithm."""
    factor = math.exp(min(REACH * standard_error / value, 20)) if value > 0 else 1.0
    return Estimate(float(value), float(value / factor), float(value * factor))


def root(estimate: Estimate) -> Estimate:
    return Estimate(math.sqrt(estimate.value), math.sqrt(estimate.low), math.sqrt(estimate.high))


def mean_error(sums: Floats, weights: Floats) -> Floats:
    """Standard error of `sums.sum(0) / weights.sum()` over independent units.

    `sums` is (units, ...) and `weights` is (units,). Units are counted, so the scale of the
    weights does not matter. One unit shows no spread, and gives zero.
    """
    units = int(np.count_nonzero(weights))
    total = weights.sum()
    gaps = sums - np.multiply.outer(weights, sums.sum(axis=0) / total)
    return np.sqrt(units / max(units - 1, 1) * np.square(gaps / total).sum(axis=0))
