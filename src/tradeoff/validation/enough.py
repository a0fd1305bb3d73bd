"""How many folds a large table needs. Past some point, more held-out rows change no answer."""

import math
from dataclasses import replace

import numpy as np

from tradeoff.base.arrays import Ints
from tradeoff.base.estimate import NORMAL_KURTOSIS
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds


def effective_test_size(data: Dataset) -> float:
    """How many rows with normal errors would measure a mean loss as precisely as the table does.

    Groups, uneven weights, heavy tails and rare classes all make it smaller than the rows. It is
    Kish's effective sample size of the losses of the best constant.
    """
    loss = data.target.loss
    with np.errstate(over="ignore", invalid="ignore"):
        losses = data.weights * loss.of(data.y, loss.best_constant(data.y, data.weights))
        if data.clusters is not None:
            losses = np.bincount(np.unique(data.clusters, return_inverse=True)[1], losses)
        shares = losses / losses.sum()
    if not np.isfinite(shares).all():  # the constant is exact
        return len(losses)
    return min(len(losses), NORMAL_KURTOSIS / float(shares @ shares))


def folds_needed(data: Dataset, folds: int, enough: int) -> int:
    """How many of the equal `folds`, at least one, test an effective sample size of `enough`."""
    if len(data) <= enough:
        return folds
    return min(folds, math.ceil(folds * enough / effective_test_size(data)))


def first_folds(folds: Folds, count: int) -> Folds:
    """Only the first few splits of a partition."""
    trains = [folds.train(fold) for fold in range(count)]
    name = f"{folds.name} (the first {'fold' if count == 1 else f'{count} folds'})"
    return replace(folds, tests=folds.tests[:count], trains=trains, name=name, first_only=True)


def copies_dominate(data: Dataset) -> bool:
    """Whether rows that were copied many times would halve the effective number of rows."""
    if data.copies is None or data.clusters is not data.copies:
        return False
    sizes = np.unique(data.copies, return_counts=True)[1]
    return bool(sizes @ sizes > 2 * len(data))


def copies_once(folds: Folds, copies: Ints) -> Folds:
    """The same training rows, with one of each set of `copies` held out."""
    tests = [test[np.sort(np.unique(copies[test], return_index=True)[1])] for test in folds.tests]
    trains = [folds.train(fold) for fold in range(len(folds))]
    return replace(folds, tests=tests, trains=trains, first_only=False)
