"""Which scored candidate to take."""

import numpy as np

from tradeoff.base.estimate import mean_error
from tradeoff.base.types import Floats
from tradeoff.validation.scores import Scores

RULES = ("paired", "1se", "min")


def rounding_floor(y: Floats) -> float:
    """Mean squared errors closer than this differ only by rounding."""
    return float(np.sum((2e-15 * np.abs(y).max(axis=0)) ** 2 + 1e-24 * y.var(axis=0)))


def pick(rule: str, scores: Scores, weights: Floats, floor: float) -> int:
    """The simplest candidate that the rule cannot tell from the best.

    Simplest is the lowest edf. Candidates without one come last, and compete on error.
    """
    best = int(np.nanargmin(scores.cv_mse))
    lowest = scores.cv_mse[best]
    allowance: Floats | float = 0.0
    if rule == "1se":
        allowance = scores.cv_se[best]
    elif rule == "paired":
        with np.errstate(over="ignore", invalid="ignore"):
            gaps = scores.losses - scores.losses[:, [best]]
            # When one wild row makes the whole gap, the gap equals its own standard error.
            allowance = mean_error(gaps, weights) * (1 - 1e-3)
    near = np.flatnonzero(scores.cv_mse - lowest <= allowance + floor + 1e-10 * lowest)
    edf = np.nan_to_num(scores.edf[near], nan=np.inf)
    simplest = near[edf <= edf.min() + 1e-7]
    errors = scores.cv_mse[simplest]
    return int(simplest[np.argmax(errors <= errors.min() * (1 + 1e-10) + floor)])


def barely_beaten(scores: Scores, constant: int, weights: Floats) -> bool:
    """Whether the best of many candidates leads the constant by no more than luck would give."""
    best = int(np.nanargmin(scores.cv_mse))
    lead = scores.cv_mse[constant] - scores.cv_mse[best]
    error = mean_error(scores.losses[:, constant] - scores.losses[:, best], weights)
    return bool(lead <= min(2 * error, 0.15 * scores.cv_mse[constant]))
