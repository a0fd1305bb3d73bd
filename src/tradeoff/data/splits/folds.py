"""Splits as row numbers, and the independent units that their standard errors count."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.data.constant import constant_columns
from tradeoff.data.dataset import Dataset
from tradeoff.runtime.seeds import stream

# More units are pooled at random into this many. That bounds the memory for every candidate's
# losses, and moves a standard error by about 1% of itself.
MOST_UNITS = 10_000
_MOST_FOLDS_POOLED_APART = 100  # with more, as in leave-one-out, a pool may span folds
MIN_TIME_BLOCKS = 5  # a standard error needs several units, even from a single split

# Scores that hold no rows out, and correct the training error instead.
Criterion = Literal["gcv", "aic", "bic", "cp"]
CRITERION_NAMES: dict[Criterion, str] = {
    "gcv": "generalised cross-validation",
    "aic": "AIC",
    "bic": "BIC",
    "cp": "Mallows' Cp",
}


@dataclass(frozen=True, eq=False)
class Folds:
    """The held-out rows of each split.

    With no `trains`, the `tests` cover every row once and each split trains on all the others,
    which is what lets paths share work between splits.
    """

    rows: int
    tests: Sequence[Ints]
    trains: Sequence[Ints] | None
    name: str  # as a report words it, such as "5-fold validation"
    rebuild: bool = False  # whether each split learns its own scaling and knots
    criterion: Criterion | None = None  # if given, one split trains on and tests all rows
    first_only: bool = False  # whether these are the first splits of such a partition

    def __len__(self) -> int:
        return len(self.tests)

    @property
    def one_by_one(self) -> bool:
        """Whether this is leave-one-out on one shared encoding, which has a closed form."""
        return self.trains is None and len(self.tests) == self.rows and not self.rebuild

    @property
    def trains_on_the_rest(self) -> bool:
        """Whether each split trains on all the rows that it does not hold out."""
        return self.trains is None or self.first_only

    @property
    def information_criterion(self) -> Criterion | None:
        """The criterion if it is AIC, BIC or Cp, which unlike GCV mimic no held-out prediction."""
        return None if self.criterion == "gcv" else self.criterion

    def train(self, fold: int) -> Ints:
        if self.trains is not None:
            return self.trains[fold]
        return np.delete(np.arange(self.rows), self.tests[fold])

    def tested(self) -> Ints:
        """The rows that some split holds out, each once and in order."""
        if self.trains is None:
            return np.arange(self.rows)
        return np.flatnonzero(np.bincount(np.concatenate(self.tests)))

    def train_weight(self, weights: Floats) -> float:
        """The mean weight of a training set."""
        if self.criterion:
            return float(weights.sum())
        if self.trains is None:
            return float(weights.sum()) * (1 - 1 / len(self))
        return float(np.mean([weights[rows].sum() for rows in self.trains]))

    def test_weights(self, weights: Floats) -> Floats:
        return np.array([weights[rows].sum() for rows in self.tests])


def all_rows(data: Dataset) -> Folds:
    """One split that trains on and tests every row."""
    rows = np.arange(len(data))
    return Folds(len(data), [rows], [rows], "all rows")


def constant_in_training(data: Dataset, folds: Folds) -> dict[int, Ints]:
    """By split, any quantities that vary in the table, but not in that split's training rows."""
    varying = np.array([each.kind != "category" for each in data.schema.columns]) & ~data.constant
    suspects: Iterable[int] = range(len(folds))
    if folds.one_by_one:  # only a column's lowest or highest row can take its spread away
        values = data.values[:, varying]
        ends = np.append(np.nanargmin(values, axis=0), np.nanargmax(values, axis=0))
        suspects = np.flatnonzero(np.isin(np.ravel(folds.tests), ends)).tolist()
    elif folds.trains is None:  # a split trains on the rows that the one before it holds out
        glanced = (constant_columns(data.values, folds.tests[fold - 1]) for fold in suspects)
        suspects = [fold for fold, constant in enumerate(glanced) if (varying & constant).any()]
    found = {
        fold: np.flatnonzero(varying & constant_columns(data.values, folds.train(fold)))
        for fold in suspects
    }
    return {fold: constant for fold, constant in found.items() if len(constant)}


@dataclass(frozen=True, eq=False)
class Units:
    """Rows, groups or blocks of time: whatever can be taken as independent of the rest."""

    of_row: Ints  # each row's unit, (rows,)
    weights: Floats  # each unit's held-out weight, by which an error divides the summed losses

    def sums(self, rows: Ints, values: Floats) -> Floats:
        """Each unit's total, (units,), of `values`, which has one number for each of `rows`."""
        return np.bincount(self.of_row[rows], values, len(self.weights))


def make_units(data: Dataset, folds: Folds) -> Units:
    tested = np.arange(len(data)) if folds.trains is None else np.concatenate(folds.tests)
    if data.clusters is not None:
        codes = np.unique(data.clusters, return_inverse=True)[1]
    elif data.time is not None:
        codes = _time_blocks(data.time, tested, len(folds))
    else:
        codes = np.arange(len(data))
    if codes.max() >= MOST_UNITS:
        codes = _pooled(codes, folds)
    weights = data.given_weights()[tested]
    if data.target.scale.rule:  # weighted losses are then alike in size, so all rows count equally
        weights = np.full(len(tested), weights.mean())
    return Units(codes, np.bincount(codes[tested], weights, codes.max() + 1))


def _time_blocks(time: Floats, tested: Ints, splits: int) -> Ints:
    """Each row's block. The T distinct times that are tested form about √T runs of equal length."""
    times = np.unique(time[tested])
    count = min(len(times), max(splits, MIN_TIME_BLOCKS, math.isqrt(len(times))))
    return np.asarray(np.minimum(np.searchsorted(times, time) * count // len(times), count - 1))


def _pooled(codes: Ints, folds: Folds) -> Ints:
    """Each row's pool, after its unit is dealt at random into one of about MOST_UNITS."""
    pools: Ints = (stream(0, "units").permutation(codes.max() + 1) % MOST_UNITS)[codes]
    if folds.trains is None and len(folds) <= _MOST_FOLDS_POOLED_APART:
        # Make each pool's number equal to its fold's, modulo the folds, so that none spans two.
        for fold, test in enumerate(folds.tests):
            pools[test] += fold - pools[test] % len(folds)
    return pools
