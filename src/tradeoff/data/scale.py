"""From the caller's target to the `y` that is fitted, and back."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.data.precision import Precision


@dataclass(frozen=True)
class Scale:
    """What is fitted is the target, its logarithm, or its rate for an exposure of 1.

    Families see only that `y` and its weights, so none needs to know which it is.
    """

    log: bool = False  # whether `y` holds natural logarithms
    exposed: bool = False  # whether it holds rates
    exposure_name: str = ""  # of the caller's column
    rule: str = ""  # if a rule such as "1/x^2" made the weights the inverse variances
    precision: Precision | None = None  # those variances; a loaded model knows only the rule

    def to_fit(self, y: Floats) -> Floats:
        """For an exposure of 1. On logarithms, a value of 0 or less lies below all others."""
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(y, 0)) if self.log else y

    def from_fit(self, values: Floats) -> Floats:
        """Targets, predictions or quantiles in the caller's units, for an exposure of 1."""
        with np.errstate(over="ignore"):
            return np.exp(values) if self.log else values


AS_GIVEN = Scale()
