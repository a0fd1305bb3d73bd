"""Which scored candidate to take."""

from typing import Literal, get_args

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.estimate import standard_error_of_mean
from tradeoff.validation.scores import Scores

Rule = Literal["paired", "1se", "min"]
RULES: tuple[Rule, ...] = get_args(Rule)

_SAME_ERROR = 1e-10  # relative: errors this close differ only by the order of their sums
_SAME_EDF = 1e-7
_LUCKY_ERRORS = 2  # standard errors by which the best of many may lead the constant by luck
_LUCKY_SHARE = 0.15  # of the constant's error: a larger lead is never put down to luck


def pick(rule: Rule, scores: Scores, weights: Floats, floor: float) -> list[int]:
    """The simplest candidate that the rule cannot tell from the best; several if they tie.

    Simplest is the lowest edf. Candidates without one come last, and compete on error. `weights`
    are those of the units, and errors within `floor` of each other are equal.
    """
    least = scores.cv_error[scores.best]
    allowance = _allowance(rule, scores, weights) + floor + _SAME_ERROR * least
    near = np.flatnonzero(scores.cv_error - least <= allowance)
    edf = np.nan_to_num(scores.edf[near], nan=np.inf)
    simplest = near[edf <= edf.min() + _SAME_EDF]
    errors = scores.cv_error[simplest]
    return simplest[errors <= errors.min() * (1 + _SAME_ERROR) + floor].tolist()


def _allowance(rule: Rule, scores: Scores, weights: Floats) -> Floats | float:
    """How far each candidate may be behind the best."""
    if rule == "min":
        return 0.0
    if rule == "1se":
        return float(scores.cv_se[scores.best])
    allowance, known = np.zeros(len(scores.edf)), scores.has_losses
    with np.errstate(over="ignore", invalid="ignore"):
        gaps = np.column_stack(list(scores.losses[known]))
        gaps -= scores.losses[scores.best][:, None]
        # When one wild row makes the whole gap, the gap equals its own standard error. Such a
        # candidate must not pass, so the allowance falls just short.
        allowance[known] = standard_error_of_mean(gaps, weights) * (1 - 1e-3)
    return allowance


def unjudged(rule: Rule, scores: Scores, picked: list[int]) -> Ints:
    """Candidates that might displace those `picked` if their losses were known, simplest first."""
    if rule != "paired":
        return np.array([], dtype=int)
    edf = np.nan_to_num(scores.edf[picked], nan=np.inf).min()
    as_simple = (scores.edf <= edf + _SAME_EDF) & np.isfinite(scores.cv_error)
    found = np.flatnonzero(as_simple & ~scores.has_losses)
    return found[np.argsort(scores.edf[found], kind="stable")]


def barely_beaten(scores: Scores, constant: int, weights: Floats) -> bool:
    """Whether the best of many candidates leads the constant by no more than luck would give."""
    lead = scores.cv_error[constant] - scores.cv_error[scores.best]
    error = standard_error_of_mean(scores.losses[constant] - scores.losses[scores.best], weights)
    return bool(lead <= min(_LUCKY_ERRORS * error, _LUCKY_SHARE * scores.cv_error[constant]))
