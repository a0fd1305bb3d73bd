"""Shuffled splits that give each part its share of every class, and keep clusters whole."""

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.data.dataset import Dataset


def folds(data: Dataset, count: int, rng: np.random.Generator) -> Ints:
    """Each row's fold. Without groups, a class's counts in two folds differ by at most 1."""
    if data.clusters is None:
        fold_of = np.empty(len(data), dtype=int)
        fold_of[_shuffled_within(data.y.argmax(axis=1), rng)] = np.arange(len(data)) % count
        return fold_of
    groups, counts = _by_group(data)
    # A group's share of each class, and of all rows, which leaves no fold empty.
    shares = np.column_stack([counts, counts.sum(axis=1)])
    shares /= np.maximum(shares.sum(axis=0), 1)
    order = _shuffled_within(-shares.max(axis=1), rng)
    fold_of, filled = np.empty(len(shares), dtype=int), np.zeros((count, shares.shape[1]))
    for group in order:  # the largest first, each where it adds least to the sum of squared shares
        fold_of[group] = (filled @ shares[group]).argmin()
        filled[fold_of[group]] += shares[group]
    return np.asarray(fold_of[groups])


def held_out(data: Dataset, held: int, rng: np.random.Generator) -> Bools:
    """Which rows are in `held` of the rows or groups. A group counts under its rarest class."""
    units, counts = (np.arange(len(data)), data.y) if data.clusters is None else _by_group(data)
    rarest = np.where(counts > 0, counts.sum(axis=0), np.inf).argmin(axis=1)
    evenly = ((np.arange(held) + 0.5) * len(counts) / held).astype(int)
    return np.isin(units, _shuffled_within(rarest, rng)[evenly])


def _shuffled_within(keys: Ints | Floats, rng: np.random.Generator) -> Ints:
    """The order that sorts the keys, with equal ones in random order."""
    order = rng.permutation(len(keys))
    return order[np.argsort(keys[order], kind="stable")]


def _by_group(data: Dataset) -> tuple[Ints, Floats]:
    """Each row's group, counted from 0, and the rows of each class in it, (groups, classes)."""
    assert data.clusters is not None
    groups = np.unique(data.clusters, return_inverse=True)[1]
    return groups, np.column_stack([np.bincount(groups, column) for column in data.y.T])
