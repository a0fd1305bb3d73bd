"""Splits for a small designed experiment: one feature, with replicates at a few levels.

A shuffled fold may hold every replicate of the top standard. Its fit must then extrapolate, and
that one error swamps the rest, or not, by the luck of the seed. These splits use no chance, and
every training set spans all the levels' range.
"""

import numpy as np

from tradeoff.base.arrays import Ints
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds

_FEWEST_LEVELS = 3
_MOST_LEVELS = 15  # a dilution series seldom has more than twelve
_MOST_ROWS = 200  # two plates of 96 wells; with more, a shuffled fold loses no level
_LEVELS_TO_SPARE_ONE = 5  # with fewer, a curve cannot be fitted without one of them
_MOST_END_FOLDS = 4  # the most folds that test the replicates of the two end levels
_FOLDS = 10  # as for any small table


def are_standards(data: Dataset) -> bool:
    """Whether the rows are independent, and at least half of a lone feature's levels repeat."""
    if [column.kind for column in data.schema.columns] != ["number"] or not data.complete:
        return False
    dependent = data.groups is not None or data.time is not None
    if dependent or data.target.classes or len(data) > _MOST_ROWS:
        return False
    counts = np.bincount(_levels(data))
    return _FEWEST_LEVELS <= len(counts) <= _MOST_LEVELS and bool(np.mean(counts > 1) >= 0.5)


def across_replicates(data: Dataset, count: int) -> Folds:
    """The rows dealt into folds level by level, so that replicates train for each other."""
    levels = _levels(data)
    rows = np.argsort(levels, kind="stable")
    counts = np.bincount(levels)
    at_end = np.isin(levels[rows], [0, len(counts) - 1])
    rows = rows[~(at_end & (counts[levels[rows]] == 1))]  # a lone row at an end always trains
    count = min(count, len(rows))
    tests = [np.sort(rows[fold::count]) for fold in range(count)]
    return _folds(data, tests, f"{count}-fold validation across replicates")


def for_choosing(data: Dataset) -> Folds:
    """Where the levels are unevenly spaced, each inner level is held out whole.

    Replicates cannot tell a sound curve from one that passes through every level and swings in
    the wide gaps between them. Evenly spaced levels have no such gaps, and may be all that occur.
    """
    levels, gaps = _levels(data), np.diff(np.unique(data.values))
    if len(gaps) + 1 < _LEVELS_TO_SPARE_ONE or np.allclose(gaps, gaps[0], rtol=0.01, atol=0):
        return across_replicates(data, _FOLDS)
    low, *inner, high = (np.flatnonzero(levels == level) for level in range(len(gaps) + 1))
    ends = np.concatenate([rows if len(rows) > 1 else rows[:0] for rows in (low, high)])
    splits = min(max(len(low), len(high)), _MOST_END_FOLDS, len(ends))
    tests = inner + [np.sort(ends[fold::splits]) for fold in range(splits)]
    return _folds(data, tests, f"validation between {len(gaps) + 1} levels")


def _levels(data: Dataset) -> Ints:
    return np.asarray(np.unique(data.values[:, 0], return_inverse=True)[1])


def _folds(data: Dataset, tests: list[Ints], name: str) -> Folds:
    if sum(map(len, tests)) == len(data):
        return Folds(len(data), tests, None, name)
    trains = [np.delete(np.arange(len(data)), test) for test in tests]
    return Folds(len(data), tests, trains, name)
