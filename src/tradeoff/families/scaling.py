"""Centring and scaling of features and targets."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.data.dataset import Dataset

_ENOUGH_FOR_MEDIAN = 63  # this many rows give a centre that lies among the bulk of the values
_SKEWED = 1  # the skewness from which a column's long tail is drawn in
_SOFT_LIMIT = 3  # no softened value passes this many standard deviations


@dataclass(frozen=True, eq=False)
class Scaling:
    """(x − centre) / scale, for each column of the encoded matrix."""

    centres: Floats
    scales: Floats

    @classmethod
    def of(cls, data: Dataset, standardize: bool = True) -> "Scaling":
        """Indicators keep their 0 and 1: scaled, a rare category would lie far from all else.

        A constant column has an infinite scale, so that it is 0 in new rows too.
        """
        spreads = data.spread(data.matrix)
        scales = np.where(standardize & data.encoder.continuous, spreads, 1.0)
        return cls(data.mean(data.matrix), np.where(spreads > 0, scales, np.inf))

    def __call__(self, X: Floats) -> Floats:
        scaled = X - self.centres
        scaled /= self.scales
        return scaled


@dataclass(frozen=True, eq=False)
class Softening:
    """Standardised columns in which no row lies far out, where a smooth fit would know nothing.

    A column with a `knee` above 0 first becomes asinh((x − median) / knee).
    """

    medians: Floats
    knees: Floats
    scaling: Scaling

    @classmethod
    def of(cls, data: Dataset) -> "Softening":
        """A column at a time, so that a large table is not copied."""
        scaling = Scaling.of(data)
        centres, scales = scaling.centres, scaling.scales
        medians, knees = np.zeros((2, len(centres)))
        for place in np.flatnonzero(data.encoder.continuous).tolist():
            x = data.matrix[:, place]
            scaled = (x - centres[place]) / scales[place]
            if abs(data.mean(scaled * scaled * scaled)) > _SKEWED:
                lower, median, upper = np.quantile(x, [0.25, 0.5, 0.75])
                knee = (upper - lower) / 2 or abs(x - median).mean()
                drawn = np.arcsinh((x[:, None] - median) / knee)
                [centres[place]], [scales[place]] = data.mean(drawn), data.spread(drawn)
                medians[place], knees[place] = median, knee
        return cls(medians, knees, Scaling(centres, scales))

    def __call__(self, X: Floats) -> Floats:
        skewed, X = self.knees > 0, X.copy()
        X[:, skewed] = np.arcsinh((X[:, skewed] - self.medians[skewed]) / self.knees[skewed])
        scaled = self.scaling(X)
        return scaled / np.hypot(1, scaled / _SOFT_LIMIT)


def some_rows(values: Floats) -> Floats:
    """Evenly spaced rows, enough to show where a column lies."""
    return values[:: max(1, len(values) // _ENOUGH_FOR_MEDIAN)]


def middle(values: Floats) -> Floats:
    """A central value of each column, from a few rows. Unlike the mean, one wild cell leaves it."""
    sample = np.sort(some_rows(values), axis=0)
    return np.asarray(sample[len(sample) // 2])


def count_distinct(x: Floats, enough: int) -> int:
    """Exact below `enough`. Past that it may stop early, and give any larger count."""
    found = len(np.unique(x[: 4 * enough]))
    return found if found >= enough else len(np.unique(x))
