"""What both decompositions, exact and Monte Carlo, arrive at."""

from dataclasses import dataclass, field

import numpy as np

from tradeoff.base.types import Arrays, Floats
from tradeoff.risk.experiment import Experiment


@dataclass(frozen=True, eq=False)
class Moments:
    """The first axis of every array runs over candidates.

    `averaged` and `pointwise` hold the columns of the two tables that are not sums of others.
    """

    mean: Floats  # the expected prediction, (candidates, points, targets)
    averaged: Arrays
    pointwise: Arrays
    coefficient_mean: Floats | None = None  # (candidates, 1 + features, targets)
    coefficient_covariance: Floats | None = (
        None  # (candidates, 1 + features, 1 + features, targets)
    )
    excess: Floats | None = None  # of each replicate, (candidates, replicates)
    failures: dict[int, str] = field(default_factory=dict)


def corners(experiment: Experiment) -> Floats:
    """The origin and the unit vectors, where a linear model's predictions give its coefficients."""
    features = len(experiment.domain)
    return np.eye(features + 1, features, -1)


def as_coefficients(at_corners: Floats) -> Floats:
    """From predictions at the `corners`, along the first axis: the intercept, then the slopes."""
    return np.concatenate([at_corners[:1], at_corners[1:] - at_corners[:1]])
