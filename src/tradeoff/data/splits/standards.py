"""Splits for a small designed experiment: one feature, with replicates at a few levels.

A shuffled fold may hold every replicate of the top standard. Its fit must then extrapolate, and
that one error swamps the rest, or not, by the luck of the seed. These splits use no chance, and
every training set spans all the levels' range. With conditions, that holds for each of them.
"""

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Bools, Ints
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds

_FEWEST_LEVELS = 3
_MOST_LEVELS = 15  # a dilution series seldom has more than twelve
_MOST_ROWS = 200  # two plates of 96 wells; with more, a shuffled fold loses no level
_LEVELS_TO_SPARE_ONE = 5  # with fewer, a curve cannot be fitted without one of them
_MOST_END_FOLDS = 4  # the most folds that test the replicates of the two end levels
_FOLDS = 10  # as for any small table


def are_standards(data: Dataset) -> bool:
    """Whether the rows are independent, and at least half of a lone feature's levels repeat.

    Conditions need no replicates, since a shuffled fold would soon take most of one's rows.
    """
    dependent = data.groups is not None or data.time is not None
    if data.schema.lone_number is None or not data.complete or dependent or data.target.classes:
        return False
    rows = np.bincount(data.conditions)
    if data.schema.conditions is not None:
        return bool(rows.min() <= _MOST_ROWS and _can_be_tested(data).sum() > _FEWEST_LEVELS)
    if len(data) > _MOST_ROWS:
        return False
    counts = np.bincount(_levels(data))
    return _FEWEST_LEVELS <= len(counts) <= _MOST_LEVELS and bool(np.mean(counts > 1) >= 0.5)


def across_replicates(data: Dataset, count: int) -> Folds:
    """The rows dealt into folds level by level, so that replicates train for each other."""
    rows = np.argsort(_levels(data), kind="stable")
    rows = rows[_can_be_tested(data)[rows]]
    count = min(count, len(rows))
    tests = [np.sort(rows[fold::count]) for fold in range(count)]
    across = "across replicates" if data.schema.conditions is None else "within conditions"
    return _folds(data, tests, f"{count}-fold validation {across}")


def _can_be_tested(data: Dataset) -> Bools:
    """All rows but a lone one at an end of its condition's range."""
    levels = _levels(data)
    own = pd.Series(levels).groupby(data.conditions)
    inner = (own.transform("min") < levels) & (levels < own.transform("max"))
    return np.asarray(inner | (np.bincount(levels)[levels] > 1))


def for_choosing(data: Dataset) -> Folds:
    """Where the levels are unevenly spaced, each inner level is held out whole.

    Replicates cannot tell a sound curve from one that passes through every level and swings in
    the wide gaps between them. Evenly spaced levels have no such gaps, and may be all that occur.
    """
    if data.schema.conditions is not None:  # they are for a curve's formula, which does not swing
        return across_replicates(data, _FOLDS if len(data) <= _MOST_ROWS else _FOLDS // 2)
    levels, gaps = _levels(data), np.diff(np.unique(data.values))
    if len(gaps) + 1 < _LEVELS_TO_SPARE_ONE or np.allclose(gaps, gaps[0], rtol=0.01, atol=0):
        return across_replicates(data, _FOLDS)
    low, *inner, high = (np.flatnonzero(levels == level) for level in range(len(gaps) + 1))
    ends = np.concatenate([rows if len(rows) > 1 else rows[:0] for rows in (low, high)])
    splits = min(max(len(low), len(high)), _MOST_END_FOLDS, len(ends))
    tests = inner + [np.sort(ends[fold::splits]) for fold in range(splits)]
    return _folds(data, tests, f"validation between {len(gaps) + 1} levels")


def _levels(data: Dataset) -> Ints:
    """Each row's level, counted in order through one condition after another."""
    ranks = np.unique(data.values[:, data.schema.lone_number], return_inverse=True)[1]
    return np.asarray(np.unique(data.conditions * len(data) + ranks, return_inverse=True)[1])


def _folds(data: Dataset, tests: list[Ints], name: str) -> Folds:
    if sum(map(len, tests)) == len(data):
        return Folds(len(data), tests, None, name)
    trains = [np.delete(np.arange(len(data)), test) for test in tests]
    return Folds(len(data), tests, trains, name)
