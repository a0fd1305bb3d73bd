"""What every decomposition, exact or Monte Carlo, arrives at."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from tradeoff.base.arrays import Arrays, Floats
from tradeoff.simulation.experiment import Experiment

Method = Literal["exact", "designs", "monte-carlo"]
QUANTILES = {"risk_median": 0.5, "risk_q05": 0.05, "risk_q95": 0.95}  # over training sets


@dataclass(frozen=True, eq=False)
class Moments:
    """The first axis of every array runs over candidates.

    `averaged` and `pointwise` hold the columns of the two tables that are not sums of others.
    The `QUANTILES` among them still lack the noise.
    """

    mean: Floats  # the central prediction, (candidates, points, targets)
    averaged: Arrays  # each (candidates,)
    pointwise: Arrays  # each (candidates, points)
    # Only for a linear truth and linear candidates. The terms are the intercept, then the slopes.
    coefficient_mean: Floats | None = None  # (candidates, terms, targets)
    coefficient_covariance: Floats | None = None  # (candidates, terms, terms, targets)
    # Each replicate's mean loss from the truth, (candidates, replicates); None if exact
    excess: Floats | None = None
    failures: dict[int, str] = field(default_factory=dict)  # the cause, by candidate's index

    def without_rounding(self, floor: float) -> "Moments":
        """With 0 for each mean loss under `floor`.

        Rounding repeats from fit to fit, so standard errors would take it for a real bias, and
        rank exact fits by it.
        """

        def cleared(losses: Floats) -> Floats:
            return np.where(abs(losses) < floor, 0.0, losses)

        return replace(
            self,
            averaged={name: cleared(values) for name, values in self.averaged.items()},
            pointwise={name: cleared(values) for name, values in self.pointwise.items()},
            excess=None if self.excess is None else cleared(self.excess),
        )


def corners(experiment: Experiment) -> Floats:
    """The origin and the unit vectors, where a linear model's predictions give its coefficients."""
    features = len(experiment.domain)
    return np.eye(features + 1, features, -1)


def as_coefficients(at_corners: Floats) -> Floats:
    """From predictions at the `corners`, along the first axis: the intercept, then the slopes."""
    return np.concatenate([at_corners[:1], at_corners[1:] - at_corners[:1]])
