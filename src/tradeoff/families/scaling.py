"""Centring and scaling of features and targets."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.data.dataset import Dataset

_ENOUGH_FOR_MEDIAN = 63  # this many rows give a centre that lies among the bulk of the values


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
