"""The parameters of a short formula, and for a curve what its conditions and more rows do."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from tradeoff.base.estimate import Estimate


@dataclass(frozen=True)
class Parameter:
    target: str
    name: str
    value: float
    standard_error: float | None
    low: float | None  # of its 90% interval, if it has one
    high: float | None

    @property
    def is_outside(self) -> bool:
        """Whether the value lies outside its own interval."""
        if self.low is None or self.high is None or self.standard_error == 0:
            return False
        return bool(self.value < self.low or self.value > self.high)


@dataclass(frozen=True)
class Difference:
    """The F test of "the same in all conditions"."""

    target: str
    parameter: str
    f: float
    df: float
    residual_df: float
    p: float


class Conditions(NamedTuple):
    column: str
    labels: list[str]  # in the order to show them
    shared: list[str]
    chosen: bool  # whether it was `select` that shared them
    differences: list[Difference]  # empty if there can be no test


class ShortFormula(NamedTuple):
    text: str
    parameters: list[Parameter]
    leads: bool  # whether it is a curve that the user asked for, whose parameters come first
    conditions: Conditions | None


class Asked(NamedTuple):
    """A formula of the parameters that the user asked about."""

    expression: str
    target: str
    condition: str  # if it is asked of each
    level: float
    estimate: Estimate


class Narrowing(NamedTuple):
    """A parameter's interval today, and if four times the rows gave the same fit."""

    name: str
    shapes: bool  # whether it bends the curve, rather than only shifting or scaling it
    today: Estimate
    later: Estimate


def is_open(estimate: Estimate) -> bool:
    """Whether the data leave one of its ends unset."""
    return math.isinf(estimate.high - estimate.low)
