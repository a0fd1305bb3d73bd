"""Columns that predict the target too well to be known before it."""

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.findings import Finding
from tradeoff.data.dataset import Dataset

# (rows sampled, rank correlation to exceed). The first round clears most columns cheaply, and a
# column that passes both is reported.
_ROUNDS = ((40, 0.8), (5000, 0.995))
_MIN_ROWS = 20  # fewer rows can fall in the same order by chance
_TINY = 1e-300  # gives a constant column the correlation 0, not 0/0

_CLASS_ROWS = 5000  # a sample this large holds 50 rows of a class of 1%
# If chance would change the class between neighbours fewer times than this, seeing no change may be
# luck.
_CHANCE_CHANGES = 15
_STRAY_CHANGES = 0.01  # the changes allowed, as a share of those expected by chance
_ROWS_A_LEVEL = 20  # smaller levels that each hold one class are groups, such as patients


def leaks(data: Dataset) -> dict[int, Finding]:
    """By column. A lone feature that tracks the target is a calibration curve, not a leak."""
    if len(data.schema.columns) < 2:
        return {}
    if data.target.classes:
        suspects, sign = _separating_columns(data), "tells the class almost without fail"
    else:
        suspects, sign = (
            _correlated_columns(data, data.y),
            "rises and falls almost exactly with the target",
        )
    if data.exposure is not None:  # large counts follow their exposure, which is known in advance
        sizes = _correlated_columns(data, data.exposure[:, None])
        suspects |= _correlated_columns(data, data.exposed(data.y)) - sizes
    return {
        index: Finding(
            "possible-leak",
            f"Column '{data.schema.names[index]}' {sign}. "
            "If it is computed from the target, or not known for new rows, leave it out.",
        )
        for index in sorted(suspects)
    }


def _correlated_columns(data: Dataset, y: Floats) -> set[int]:
    """The quantities whose filled cells rank the rows as a column of y does."""
    quantities = [i for i, column in enumerate(data.schema.columns) if column.kind != "category"]
    gaps = set() if data.complete else set(np.flatnonzero(np.isnan(data.values).any(axis=0)))
    complete = [index for index in quantities if index not in gaps]
    suspects = _ranking_alike(data.values, y, np.arange(len(data)), complete)
    for index in gaps:
        filled = np.flatnonzero(~np.isnan(data.values[:, index]))
        suspects += _ranking_alike(data.values, y, filled, [int(index)])
    return set(suspects)


def _ranking_alike(values: Floats, y: Floats, rows: Ints, columns: list[int]) -> list[int]:
    if len(rows) < _MIN_ROWS:
        return []
    for sample_rows, threshold in _ROUNDS:
        if columns:
            sample = rows[:: max(1, len(rows) // sample_rows)]
            correlations = _rank_correlations(values[sample[:, None], columns], y[sample])
            columns = [columns[index] for index in np.flatnonzero(correlations > threshold)]
    return columns


def _rank_correlations(values: Floats, y: Floats) -> Floats:
    """Each column's strongest rank correlation with a target. No cell is empty."""
    ranks = pd.DataFrame(np.column_stack([values, y])).rank().to_numpy() - (len(y) + 1) / 2
    features, targets = np.hsplit(ranks, [values.shape[1]])
    lengths = np.outer(np.linalg.norm(features, axis=0), np.linalg.norm(targets, axis=0))
    return np.asarray(np.abs(features.T @ targets / np.maximum(lengths, _TINY)).max(axis=1))


def _separating_columns(data: Dataset) -> set[int]:
    """The columns that separate the classes, by their filled cells or with the empty ones."""
    # In random order, or equal cells of a table that is sorted by class would seem to separate
    # them.
    rows = np.random.default_rng(0).choice(len(data), min(len(data), _CLASS_ROWS), replace=False)
    classes, suspects = data.y[rows].argmax(axis=1), set()
    for index, column in enumerate(data.schema.columns):
        cells, category = data.values[rows, index], column.kind == "category"
        filled = ~np.isnan(cells)
        if _separates_classes(cells, classes, category) or (
            not filled.all() and _separates_classes(cells[filled], classes[filled], category)
        ):
            suspects.add(index)
    return suspects


def _separates_classes(cells: Floats, classes: Ints, category: bool) -> bool:
    """Whether, in order of the cells, the class changes hardly more often than it must."""
    if len(cells) < _MIN_ROWS:
        return False
    order, counts = np.argsort(cells, kind="stable"), np.bincount(classes)
    changes = np.diff(classes[order]) != 0
    if category:
        same_level = np.diff(cells[order]) == 0
        if (np.count_nonzero(~same_level) + 1) * _ROWS_A_LEVEL > len(cells):
            return False
        stray = np.count_nonzero(changes & same_level)
    else:
        stray = np.count_nonzero(changes) - (np.count_nonzero(counts) - 1)
    by_chance = len(cells) - counts @ counts / len(cells)
    return bool(by_chance >= _CHANCE_CHANGES and stray <= _STRAY_CHANGES * by_chance)
