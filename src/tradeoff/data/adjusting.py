"""A target less what the other columns explain, in which a category's levels show more clearly.

The other columns are fitted to the differences within levels. So the fit takes nothing from the
levels' own effects, and one row's target hardly moves the residuals of the others in its level.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.losses.loss import Loss

_MOST_TERMS, _ROWS_A_TERM = 60, 10  # keep the fit quick, and its own error small
_MOST_KNOTS = 8  # of one column
_SCORING_STEPS = 4
_RIDGE = 1e-3  # in units of a mean row's weight; keeps dependent terms solvable


class Working(NamedTuple):
    """One target on the scale of its link, as the response and weights of least squares."""

    y: Floats
    weights: Floats


def within(levels: Ints, weights: Floats, values: Floats) -> Floats:
    """`values` less the weighted mean of each row's level. `levels` are numbered from 0."""
    shares = weights / np.bincount(levels, weights)[levels]
    means = csr_array((shares, (levels, np.arange(len(levels))))) @ values
    return np.asarray(values - means[levels])


def adjusted(
    y: Floats, weights: Floats, loss: Loss, levels: Ints, others: Floats, curved: Bools
) -> Working:
    """For one target or one class's indicator. `curved` says which of `others` are quantities."""
    terms = _terms(y, weights, levels, others, curved)
    y, weights = _linearised(y, weights, loss, terms)
    slopes = _least_squares(within(levels, weights, terms), within(levels, weights, y), weights)
    return Working(y - terms @ slopes, weights)


def _terms(y: Floats, weights: Floats, levels: Ints, others: Floats, curved: Bools) -> Floats:
    """The columns most correlated with y; then, as far as there is room, products and bends."""
    room = min(_MOST_TERMS, (len(y) - levels.max() - 1) // _ROWS_A_TERM)
    varying = np.ptp(others, axis=0) > 0
    lines, curved = others[:, varying], curved[varying]
    lines = (lines - lines.mean(axis=0)) / lines.std(axis=0)
    strongest = np.argsort(-abs((weights * within(levels, weights, y)) @ lines), kind="stable")
    lines, curved = lines[:, strongest[:room]], curved[strongest[:room]]
    room -= lines.shape[1]
    pairs = list(combinations(lines.T, 2))[: room // 3]
    count = min((room - len(pairs)) // max(curved.sum(), 1), _MOST_KNOTS)
    knots = np.quantile(lines[:, curved], np.arange(1, count + 1) / (count + 1), axis=0)
    bends = [np.maximum(lines[:, curved] - knot, 0) for knot in knots]
    return np.column_stack([lines, *(first * second for first, second in pairs), *bends])


def _linearised(y: Floats, weights: Floats, loss: Loss, terms: Floats) -> Working:
    """Under a link, about a fit to the terms by a few steps of Fisher scoring."""
    if not loss.linked or not np.ptp(y):
        return Working(y, weights)
    columns = np.column_stack([np.ones(len(y)), terms])
    means = (y + np.average(y, weights=weights)) / 2
    for _ in range(_SCORING_STEPS):
        sums = columns @ _least_squares(columns, *_working(y, weights, loss, means))
        means = expit(sums.clip(-10, 10)) if loss.kind == "classes" else loss.inverse_link(sums)
    return _working(y, weights, loss, means)


def _working(y: Floats, weights: Floats, loss: Loss, means: Floats) -> Working:
    if loss.kind == "classes":  # this class against the rest
        slopes = means * (1 - means)
        return Working(np.log(means / (1 - means)) + (y - means) / slopes, weights * slopes)
    return Working(loss.link(means) + y / means - 1, weights * means**2 / loss.variance(means))


def _least_squares(columns: Floats, y: Floats, weights: Floats) -> Floats:
    weighted = columns.T * (weights / weights.mean())
    return np.linalg.solve(weighted @ columns + _RIDGE * np.eye(len(weighted)), weighted @ y)
