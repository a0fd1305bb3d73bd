"""What the checks for groups and for time share: a bounded sample, and a quick fit to it."""

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats, Ints
from tradeoff.data.dataset import Dataset
from tradeoff.losses.tweedie import Gamma

SAMPLE_ROWS = 4000  # enough to show any dependence that would move an error by much
_MOST_TARGETS = 5  # this and the next three limits keep the fit to a few milliseconds
_MOST_COLUMNS = 60
_MOST_TERMS = 40
_MOST_LEVELS = 12
_FEWEST_CASES = 10  # fewer rows of a class may fall together by chance
_ROWS_A_TERM = 5  # with fewer, the fit would absorb the dependence that is looked for
_WILD_SPREADS = 5  # features are clipped here, so that one cell does not decide a cubic
_RIDGE = 1e-9  # makes dependent terms of unit length solvable
_EXACT = 1e-6  # residuals under this share of the target's spread are rounding


def sampled(count: int, most: int) -> Ints:
    """Up to `most` of the numbers below `count`, in order, and the same on every call."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def other_columns(data: Dataset, index: int | None) -> list[int]:
    """The leading columns, without the one at `index`."""
    return [each for each in range(min(len(data.schema.columns), _MOST_COLUMNS)) if each != index]


def targets(data: Dataset, rows: Ints) -> Floats:
    """A few columns that stand for the target, and whose noise is about alike in every row."""
    if data.target.classes:
        counts = data.y[rows].sum(axis=0)
        commonest = np.argsort(-counts, kind="stable")[: min(_MOST_TARGETS, len(counts) - 1)]
        indicators = data.y[rows[:, None], commonest]
        cases = np.minimum(counts[commonest], len(rows) - counts[commonest])
        return np.where(cases >= _FEWEST_CASES, indicators, 0.0)
    y = data.y[rows, :_MOST_TARGETS]
    if isinstance(data.target.loss, Gamma):
        return np.log(y)
    if data.exposure is None:
        return y
    precision = data.weights[rows] / data.given_weights()[rows]  # of a rate, by its exposure
    return (y - np.average(y, axis=0, weights=precision)) * np.sqrt(precision)[:, None]


def standardised(values: Floats) -> Floats:
    """Columns with mean 0 and variance 1. A constant column and an empty cell become 0."""
    filled = ~np.isnan(values)
    shifted = np.where(filled, values - np.fmin.reduce(values, axis=0), 0)
    centred = np.where(filled, shifted - shifted.sum(0) / np.maximum(filled.sum(0), 1), 0)
    spreads = centred.std(axis=0)
    return np.asarray(centred / np.where(spreads > 0, spreads, 1))


def scores(data: Dataset, values: Floats) -> Floats:
    """Targets or residuals on a scale on which a few wild rows cannot pass for a pattern.

    That is their ranks, but not for classes or counts: among equal targets, the ranks of the
    residuals are those of the fit, and would show every pattern that the features have.
    """
    if data.target.linked:
        return standardised(standardised(values).clip(-_WILD_SPREADS, _WILD_SPREADS))
    return standardised(pd.DataFrame(values).rank().to_numpy())


def means_by(codes: Ints, values: Floats) -> Floats:
    """(codes, columns). Every code up to the largest must occur."""
    sums = np.column_stack([np.bincount(codes, column) for column in values.T])
    return np.asarray(sums / np.bincount(codes)[:, None])


def residuals(data: Dataset, rows: Ints, columns: list[int], curve: Floats | None = None) -> Floats:
    """(rows, targets): what an additive fit on these columns leaves of the standardised targets.

    A quantity enters as a cubic, and a category by its first levels. Of those terms, the ones most
    correlated with a target are used, and beside them all the terms of `curve`.
    """
    y = standardised(targets(data, rows))
    values = data.values[rows[:, None], columns]
    is_category = np.array([data.schema.columns[i].kind == "category" for i in columns], bool)
    x = standardised(values[:, ~is_category]).clip(-_WILD_SPREADS, _WILD_SPREADS)
    indicators = [
        cells[:, None] == np.unique(cells)[:_MOST_LEVELS] for cells in values[:, is_category].T
    ]
    terms = _unit_length(np.hstack([x, x * x, x * x * x, *indicators]))
    strongest = np.argsort(-np.abs(terms.T @ y).max(axis=1), kind="stable")
    terms = terms[:, strongest[: min(_MOST_TERMS, len(rows) // _ROWS_A_TERM)]]
    if curve is not None:
        terms = np.hstack([terms, _unit_length(curve)])
    gram = terms.T @ terms + _RIDGE * np.eye(terms.shape[1])
    left = y - terms @ np.linalg.solve(gram, terms.T @ y)
    return np.where(left.std(axis=0) > _EXACT, left, 0.0)


def _unit_length(terms: Floats) -> Floats:
    centred = terms - terms.mean(axis=0)
    lengths = np.sqrt(np.einsum("ij,ij->j", centred, centred))
    return np.asarray(centred / np.where(lengths > 0, lengths, 1))
