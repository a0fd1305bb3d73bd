"""The independent units that standard errors count: rows, groups or blocks of time."""

import math
from dataclasses import dataclass

import numpy as np

from tradeoff.base.types import Floats, Ints
from tradeoff.data.dataset import Dataset
from tradeoff.data.folds import Folds
from tradeoff.runtime.seeds import stream

# More units are pooled at random into this many. That bounds the memory for every candidate's
# losses, and moves a standard error by about 1% of itself.
MOST_UNITS = 10_000


@dataclass(frozen=True, eq=False)
class Units:
    of_row: Ints
    weights: Floats  # each unit's held-out weight

    def sums(self, rows: Ints, values: Floats) -> Floats:
        """Totals of one value for each of `rows`."""
        return np.bincount(self.of_row[rows], values, len(self.weights))


def make_units(data: Dataset, folds: Folds) -> Units:
    tested = np.arange(len(data)) if folds.trains is None else np.concatenate(folds.tests)
    if data.groups is not None:
        codes = np.unique(data.groups, return_inverse=True)[1]
    elif data.time is not None:
        times = np.unique(data.time[tested])
        count = min(len(times), max(len(folds), 5, math.isqrt(len(times))))
        codes = np.minimum(np.searchsorted(times, data.time) * count // len(times), count - 1)
    else:
        codes = np.arange(len(data))
    if codes.max() >= MOST_UNITS:
        codes = (stream(0, "units").permutation(codes.max() + 1) % MOST_UNITS)[codes]
        if folds.trains is None and len(folds) <= 100:  # no pool then spans two folds
            for fold, test in enumerate(folds.tests):
                codes[test] += fold - codes[test] % len(folds)
    return Units(codes, np.bincount(codes[tested], data.weights[tested], codes.max() + 1))
