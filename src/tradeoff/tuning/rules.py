"""Which scored candidate to take: the simplest that cannot be told from the leader."""

import math
from typing import Literal, NamedTuple, Self, get_args

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.estimate import standard_error_of_mean
from tradeoff.validation.scores import Scores

Rule = Literal["paired", "1se", "min"]
RULES: tuple[Rule, ...] = get_args(Rule)

_SAME_ERROR = 1e-10  # relative: errors this close differ only by the order of their sums
_SAME_RANK = 1e-7


class Preference(NamedTuple):
    """What may be taken in place of the leader, and how far behind it may be."""

    leader: int
    ranks: Floats  # for each candidate, lower if it is simpler; NaN if it may not be taken
    limit: float = math.inf  # the largest gap in the error that one standard error may excuse
    luck: Floats | float = 0.0  # the largest that two may, as the best of many leads by luck

    @classmethod
    def by_edf(cls, scores: Scores) -> Self:
        """Candidates that have none come last, and compete on error."""
        ranks = np.nan_to_num(scores.edf, nan=np.inf)
        return cls(scores.best, np.where(scores.contradicted, np.nan, ranks))


def pick(
    rule: Rule, scores: Scores, preference: Preference, weights: Floats, floor: float
) -> list[int]:
    """Several candidates if they tie in rank and in error.

    `weights` are those of the units, and errors within `floor` of each other are equal.
    """
    leader, ranks, limit, luck = preference
    least, errors = scores.cv_error[leader], _standard_errors(rule, scores, leader, weights)
    allowed = np.fmax(np.minimum(errors, limit), np.minimum(2 * errors, luck))
    within = scores.cv_error - least <= np.fmax(allowed, 0) + floor + _SAME_ERROR * least
    near = np.flatnonzero(within & ~np.isnan(ranks))
    if not len(near):
        return [leader]
    simplest = near[ranks[near] <= ranks[near].min() + _SAME_RANK]
    own = scores.cv_error[simplest]
    return simplest[own <= own.min() * (1 + _SAME_ERROR) + floor].tolist()


def _standard_errors(rule: Rule, scores: Scores, leader: int, weights: Floats) -> Floats:
    """What the rule takes for that of each candidate's gap from the leader."""
    errors, known = np.zeros(len(scores.edf)), scores.has_losses
    if rule == "1se":
        errors[:] = scores.cv_se[leader]
    elif rule == "paired":
        with np.errstate(over="ignore", invalid="ignore"):
            gaps = np.column_stack(list(scores.losses[known])) - scores.losses[leader][:, None]
            # When one wild row makes the whole gap, the gap equals its own standard error. Such a
            # candidate must not pass, so this falls just short.
            errors[known] = standard_error_of_mean(gaps, weights) * (1 - 1e-3)
    return errors


def unjudged(rule: Rule, scores: Scores, picked: list[int]) -> Ints:
    """Candidates that might displace those `picked` if their losses were known, simplest first."""
    if rule != "paired":
        return np.array([], dtype=int)
    edf = np.nan_to_num(scores.edf[picked], nan=np.inf).min()
    as_simple = (scores.edf <= edf + _SAME_RANK) & np.isfinite(scores.cv_error)
    found = np.flatnonzero(as_simple & ~scores.has_losses)
    return found[np.argsort(scores.edf[found], kind="stable")]
