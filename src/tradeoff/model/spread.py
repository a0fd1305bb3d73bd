"""Prediction intervals from held-out residuals, with a width that follows the local noise.

The size of the residuals is modelled as a product of up to three smooth factors, each along one
feature or along the prediction. The residuals over that size give the quantiles (conformal
prediction, with each row's own residual left out of its size).
"""

import math
from dataclasses import dataclass

import numpy as np

from tradeoff.base.types import Bools, Floats

PREDICTION = -1
_BINS, _MOST_FACTORS, _MOST_SCORES, _MOST_DRIVERS = 60, 3, 2_000, 60
_BANDWIDTHS = 0.02, 0.04, 0.08, 0.16, 0.3  # as shares of the rows


@dataclass(frozen=True, eq=False)
class Factor:
    column: int  # of the schema, or PREDICTION
    knots: Floats
    sizes: Floats


@dataclass(frozen=True, eq=False)
class Spread:
    """For one target. `scores` are evenly spaced order statistics of `count` scaled residuals."""

    factors: tuple[Factor, ...]
    scores: Floats
    count: int

    def half_widths(self, values: Floats, predictions: Floats, level: float) -> Floats:
        widths = np.full(len(predictions), self._quantile(level))
        for factor in self.factors:
            along = predictions if factor.column == PREDICTION else values[:, factor.column]
            widths *= np.nan_to_num(np.interp(along, factor.knots, factor.sizes), nan=1)
        return widths

    def _quantile(self, level: float) -> float:
        rank = math.ceil(level * (self.count + 1) - 1e-9)
        if rank <= self.count:
            return float(np.interp(rank, np.linspace(1, self.count, len(self.scores)), self.scores))
        # Too few residuals to show so rare a one: take their tail to be Gaussian.
        from scipy.special import stdtrit

        tail = stdtrit(self.count, (1 + level) / 2) * np.sqrt(np.square(self.scores).mean())
        return float(max(self.scores[-1], tail))


def _smoothed(column: int, along: Floats, sizes: Floats, category: bool) -> tuple[Factor, Floats]:
    """The likeliest factor along one column, and its value at each row without that row."""
    known, mean = ~np.isnan(along), sizes.mean()
    edges = np.unique(
        along[known]
        if category
        else np.quantile(along[known], np.arange(_BINS) / _BINS, method="lower")
    )
    bins = np.searchsorted(edges, along[known], side="right") - 1
    counts, sums = np.bincount(bins), np.bincount(bins, sizes[known])
    places = (counts.cumsum() - counts / 2) / counts.sum()
    knots, prior = np.bincount(bins, along[known]) / counts, 3.0 if category else 0.3
    options = []
    for bandwidth in [1e-9] if category else _BANDWIDTHS:
        near = np.exp(-0.5 * np.square((places[:, None] - places) / bandwidth))
        totals, weights = near @ sums + prior * mean, near @ counts + prior
        left_out = np.full(len(sizes), mean)
        left_out[known] = (totals[bins] - sizes[known]) / (weights[bins] - 1)
        options.append((totals / weights / mean, left_out / mean))
    curve, left_out = min(options, key=lambda option: _misfit(sizes, option[1] * mean))
    if category:  # an unseen one, whose code is -1, gets the widest
        knots, curve = np.append(-1, knots), np.append(curve.max(), curve)
    return Factor(column, knots, curve), left_out


def _misfit(sizes: Floats, expected: Floats) -> float:
    """Minus the log-likelihood of Laplace residuals, which a few wild ones sway little."""
    return float(np.sum(np.log(expected) + sizes / expected))


def fit_spread(values: Floats, categories: Bools, predictions: Floats, residuals: Floats) -> Spread:
    sizes, factors = np.abs(residuals), list[Factor]()
    usable = np.flatnonzero((~np.isnan(values)).any(axis=0))
    columns = [*usable[:: 1 + len(usable) // _MOST_DRIVERS].tolist(), PREDICTION]
    while len(factors) < _MOST_FACTORS and len(sizes) >= 20 and sizes.any() and columns:
        options = [
            _smoothed(c, predictions, sizes, False)
            if c == PREDICTION
            else _smoothed(c, values[:, c], sizes, categories[c])
            for c in columns
        ]
        factor, left_out = min(options, key=lambda option: _misfit(sizes, option[1] * sizes.mean()))
        gain = _misfit(sizes, np.full(len(sizes), sizes.mean())) - _misfit(
            sizes, left_out * sizes.mean()
        )
        if gain < math.log(2 * len(columns)):
            break
        factors.append(factor)
        columns.remove(factor.column)
        sizes = sizes / left_out
    kept = np.linspace(0, len(sizes) - 1, min(len(sizes), _MOST_SCORES)).round().astype(int)
    return Spread(tuple(factors), np.sort(sizes)[kept], len(sizes))
