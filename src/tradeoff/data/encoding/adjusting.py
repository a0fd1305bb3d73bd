"""A target less what the other columns explain, in which a category's levels show more clearly.

The other columns are fitted to the differences within levels. So the fit takes nothing from the
levels' own effects, and one row's target hardly moves the residuals of the others in its level.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.losses.loss import Loss
from tradeoff.losses.squared import SQUARED
from tradeoff.solvers.glm.newton import ROUGH
from tradeoff.solvers.glm.objective import information
from tradeoff.solvers.glm.paths import ridge_path

_MOST_TERMS = 60  # keeps the fit quick
_ROWS_A_TERM = 10  # keeps the fit's own error small
_MOST_KNOTS = 8  # for each column
_RIDGE = 1e-3  # in units of a mean row's weight; keeps dependent terms solvable


class WorkingResponse(NamedTuple):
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
) -> WorkingResponse:
    """For one target or one class's indicator. `curved` says which of `others` are quantities."""
    terms = _terms(y, weights, levels, others, curved)
    y, weights = _linearised(y, weights, loss, terms)
    slopes = _least_squares(within(levels, weights, terms), within(levels, weights, y), weights)
    return WorkingResponse(y - terms @ slopes, weights)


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


def _linearised(y: Floats, weights: Floats, loss: Loss, terms: Floats) -> WorkingResponse:
    """The working response. Unless the loss is squared error, it is that of a ridge fit."""
    if loss == SQUARED or not np.ptp(y):
        return WorkingResponse(y, weights)
    columns = np.column_stack([np.ones(len(y)), terms])
    targets = np.column_stack([1 - y, y]) if loss.kind == "classes" else y[:, None]
    constant = loss.best_constant(targets, weights)
    penalty = _RIDGE * weights.mean() * information(loss, constant)
    penalties = penalty * (np.arange(columns.shape[1]) > 0)
    fits = ridge_path(columns, targets, weights, loss, penalties[None], tolerance=ROUGH)
    eta = columns @ fits.coefficients[:, 0]
    eta = np.where(np.isfinite(eta), eta, loss.link(constant))
    curvatures = np.maximum(loss.information(loss.link.inverse(eta)), np.finfo(float).tiny)
    response = eta - loss.cost_and_gradient(targets, eta)[1] / curvatures
    return WorkingResponse(response[:, 0], weights * curvatures[:, 0])


def _least_squares(columns: Floats, y: Floats, weights: Floats) -> Floats:
    weighted = columns.T * (weights / weights.mean())
    return np.linalg.solve(weighted @ columns + _RIDGE * np.eye(len(weighted)), weighted @ y)
