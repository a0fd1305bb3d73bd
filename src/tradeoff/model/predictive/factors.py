"""How the size of errors varies: a product of up to three smooth factors.

Each runs along one feature, or along the prediction. A row's own error is left out of its size,
and so are those that go with it: the errors of its group, its copies, or its stretch of time.
"""

import math
from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.data.columns.column import UNSEEN

PREDICTION = -1  # in place of a column: the factor runs along the prediction

# A column is cut into this many bins of equal counts, so that smoothing costs little for any number
# of rows.
_BINS = 60
_BANDWIDTHS = 0.02, 0.04, 0.08, 0.16, 0.3  # as shares of the rows
# Imagined rows of the mean size, which steady a bin. A category has no neighbours, and needs more.
_PRIOR_ROWS = 0.3
_PRIOR_ROWS_OF_CATEGORY = 3.0
_LEAST_ROWS = 20  # fewer residuals cannot show how their size varies
_MOST_FACTORS = 3  # each further one adds noise to the widths
_MOST_UNITS = 100  # more are pooled, as leaving out a hundredth of the rows changes little
_MOST_COLUMNS = 60  # the most that are tried for each factor, which bounds the time on a wide table


@dataclass(frozen=True, eq=False)
class Factor:
    """How the residuals' size, relative to its mean, varies along one column."""

    column: int  # of the schema, or PREDICTION
    knots: Floats
    sizes: Floats


def relative_sizes(factors: tuple[Factor, ...], values: Floats, predictions: Floats) -> Floats:
    """The product of the factors at each row."""
    sizes = np.ones(len(predictions))
    for factor in factors:
        along = predictions if factor.column == PREDICTION else values[:, factor.column]
        sizes *= np.nan_to_num(np.interp(along, factor.knots, factor.sizes), nan=1)
    return sizes


def _smoothed(
    column: int, along: Floats, category: bool, sizes: Floats, weights: Floats, units: Ints | None
) -> tuple[Factor, Floats]:
    """The likeliest factor along one column, and its value at each row without that row's unit."""
    known, mean = ~np.isnan(along), np.average(sizes, weights=weights)
    along, own = along[known], np.array([weights, weights * sizes])[:, known]
    levels = along if category else np.quantile(along, np.arange(_BINS) / _BINS, method="lower")
    bins = np.searchsorted(np.unique(levels), along, side="right") - 1
    unit = np.zeros_like(bins) if units is None else units[known] % _MOST_UNITS
    shape = unit.max() + 1, bins.max() + 1
    cells = np.ravel_multi_index((unit, bins), shape)
    by_unit = np.array([np.bincount(cells, each, math.prod(shape)).reshape(shape) for each in own])
    counts = by_unit[0].sum(axis=0)
    if category:
        smooths, prior_rows = [by_unit], _PRIOR_ROWS_OF_CATEGORY
    else:
        ranks = (counts.cumsum() - counts / 2) / counts.sum()  # of each bin's middle, from 0 to 1
        gaps, prior_rows = ranks[:, None] - ranks, _PRIOR_ROWS
        smooths = [by_unit @ np.exp(-0.5 * np.square(gaps / each)) for each in _BANDWIDTHS]
    options = []
    for smooth in smooths:
        near, totals = smooth.sum(axis=1) + prior_rows * np.array([[1], [mean]])
        own_near, own_totals = own if units is None else smooth[:, unit, bins]
        left_out = np.full(len(sizes), mean)
        left_out[known] = (totals[bins] - own_totals) / (near[bins] - own_near)
        options.append((totals / near / mean, left_out / mean))
    curve, left_out = min(
        options, key=lambda option: _negative_log_likelihood(sizes, weights, option[1])
    )
    if category:  # an unseen one gets the widest
        knots, curve = np.append(UNSEEN, np.unique(levels)), np.append(curve.max(), curve)
    else:
        knots = np.bincount(bins, own[0] * along) / counts
    return Factor(column, knots, curve), left_out


def _negative_log_likelihood(sizes: Floats, weights: Floats, relative: Floats) -> float:
    """Minus the log-likelihood of Laplace residuals, which a few wild ones sway little.

    Each is expected to have the mean size times its entry in `relative`.
    """
    expected = relative * np.average(sizes, weights=weights)
    return float(weights @ (np.log(expected) + sizes / expected))


def fit_factors(
    values: Floats,
    categories: Bools,
    predictions: Floats,
    residuals: Floats,
    weights: Floats,
    units: Ints | None = None,
    long_tailed: bool = False,
    least_gain: float = 0.0,
) -> tuple[tuple[Factor, ...], Floats]:
    """Add the best factor and divide it out of the residuals, for as long as one clearly helps.

    Also returns the residuals so scaled. With `long_tailed`, a factor has to gain more if their
    sizes scatter more than those of Laplace residuals. `least_gain` is in log-likelihood.
    The `weights` add up to the effective sample size. Rows with one code in `units` go together.
    """
    weights = np.minimum(weights, 1)  # however heavy, a row shows only one error
    sizes, factors = np.abs(residuals), list[Factor]()
    usable = np.flatnonzero((~np.isnan(values)).any(axis=0))
    columns = [*usable[:: 1 + len(usable) // _MOST_COLUMNS].tolist(), PREDICTION]
    while len(factors) < _MOST_FACTORS and weights.sum() >= _LEAST_ROWS and sizes.any() and columns:
        options = [
            _smoothed(column, predictions, False, sizes, weights, units)
            if column == PREDICTION
            else _smoothed(column, values[:, column], categories[column], sizes, weights, units)
            for column in columns
        ]
        factor, left_out = min(
            options, key=lambda option: _negative_log_likelihood(sizes, weights, option[1])
        )
        gain = _negative_log_likelihood(
            sizes, weights, np.ones(len(sizes))
        ) - _negative_log_likelihood(sizes, weights, left_out)
        gain_by_chance = math.log(2 * len(columns))  # the best of more columns gains more by luck
        if long_tailed:
            scaled = sizes / left_out / np.average(sizes / left_out, weights=weights)
            gain_by_chance *= max(1, float(np.average(np.square(scaled - 1), weights=weights)))
        if gain < max(gain_by_chance, least_gain):
            break
        factors.append(factor)
        columns.remove(factor.column)
        sizes = sizes / left_out
    return tuple(factors), np.copysign(sizes, residuals)
