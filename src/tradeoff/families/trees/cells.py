"""The encoded matrix in the single precision in which trees split."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.data.dataset import Dataset
from tradeoff.data.encoding.encoder import Encoder
from tradeoff.families.scaling import Scaling

_LARGEST = 1e30  # safely inside single precision
# Scikit-learn cannot split values much closer than this share of their scaled size, or of 1.
_RESOLUTION = 1e-6
_MOST_MERGED = 0.05  # the share of a column's values that may run into their neighbours
_SAMPLED_ROWS = 4_096
_MARKS = 1_024  # four times finer than the bins that boosting uses


@dataclass(frozen=True, eq=False)
class Ranked:
    """A column that is replaced by its place among the `marks`, which keeps its order.

    Scaling would make its values run together, as it does beside one huge cell.
    """

    column: int
    marks: Floats


@dataclass(frozen=True)
class Coded:
    """A category's indicators, the first of which is replaced by the number of the one that is 1.

    A category that was never seen has none, and gets the number after the last.
    """

    start: int
    stop: int


def coded_columns(encoder: Encoder) -> tuple[Coded, ...]:
    """The categories with more than two levels."""
    indicators = np.flatnonzero(encoder.roles >= 0)
    _, firsts, counts = np.unique(
        encoder.sources[indicators], return_index=True, return_counts=True
    )
    spans = zip(indicators[firsts].tolist(), counts.tolist(), strict=True)
    return tuple(Coded(start, start + count) for start, count in spans if count > 2)


def ranked_columns(data: Dataset, scaling: Scaling) -> tuple[Ranked, ...]:
    sample, found = data.matrix[:: max(1, len(data) // _SAMPLED_ROWS)], []
    for column in np.flatnonzero(data.encoder.continuous).tolist():
        marks = np.unique(sample[:, column])
        if len(marks) > _MARKS:
            marks = marks[np.linspace(0, len(marks) - 1, _MARKS).round().astype(int)]
        scaled = (marks - scaling.centres[column]) / scaling.scales[column]
        merged = np.diff(scaled) < _RESOLUTION * np.maximum(abs(scaled[1:]), 1)
        if merged.sum() > _MOST_MERGED * len(merged):
            cells = data.matrix[:, column]
            found.append(Ranked(column, np.unique([cells.min(), *marks, cells.max()])))
    return tuple(found)


def tree_cells(
    X: Floats, scaling: Scaling, ranked: tuple[Ranked, ...], coded: tuple[Coded, ...]
) -> Floats:
    """Scaled first, since a raw year or Unix time would lose its detail."""
    cells = np.clip(scaling(X), -_LARGEST, _LARGEST).astype(np.float32)
    for each in ranked:
        cells[:, each.column] = np.interp(X[:, each.column], each.marks, range(len(each.marks)))
    for span in coded:
        marked = X[:, span.start : span.stop] == 1
        cells[:, span.start] = np.where(marked.any(axis=1), marked.argmax(axis=1), marked.shape[1])
    return cells
