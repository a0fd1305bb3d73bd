"""How each column was distributed in training, on its own. It holds no row.

A prediction's reasons are measured against these, and new rows are compared with them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.estimate import design_effect, effective_sample_size
from tradeoff.data.checks.screening import sampled
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import all_rows, make_units

# These rows give any share to within a point or so. A wide table makes do with fewer.
_FEWEST_ROWS, _MOST_ROWS, _MOST_CELLS = 1_000, 5_000, 500_000
_MOST_POINTS = 33  # of a quantity, and the levels of a category that are told apart in a comparison
_ROWS_A_POINT = 5  # so that a small table's cells are not all kept


class Marginal(NamedTuple):
    """One column. The `points` are values that it had, in rising order, then NaN for empty."""

    points: Floats
    shares: Floats  # a cell between two points is shared between them, which keeps the mean
    counted: Floats  # the share of the cells above the point before, and up to this one

    @classmethod
    def of(cls, cells: Floats, weights: Floats, category: bool) -> "Marginal":
        """The `weights` add up to 1."""
        filled = ~np.isnan(cells)
        empty, cells, weights = weights[~filled].sum(), cells[filled], weights[filled]
        points, codes = np.unique(cells, return_inverse=True)
        shares = counted = np.bincount(codes, weights, len(points))
        most = min(_MOST_POINTS, max(len(cells) // _ROWS_A_POINT, 3))
        if len(points) > most and not category:
            evenly = np.linspace(0, shares.sum(), most)[1:-1]
            kept = np.unique([0, *np.searchsorted(shares.cumsum(), evenly), len(points) - 1])
            upper = np.searchsorted(kept, np.arange(len(points)))
            lower, ends = np.maximum(upper - 1, 0), points[kept]
            down = shares * (upper - np.interp(points, ends, np.arange(len(kept))))
            counted = np.bincount(upper, shares)
            shares = counted - np.bincount(upper, down) + np.bincount(lower, down, len(kept))
            points = ends
        return cls(np.append(points, np.nan), np.append(shares, empty), np.append(counted, empty))

    def commonest(self) -> Ints:
        """The places of a category's levels that a comparison tells apart."""
        return np.argsort(-self.shares[:-1], kind="stable")[:_MOST_POINTS]

    def events(self, cells: Floats, category: bool) -> Floats:
        """What is compared, as (cells, events) of 1 and 0.

        For a category, being each of the commonest levels. For a quantity, being empty, below the
        lowest point, or above each point.
        """
        cells = cells[:, None]
        if category:
            return np.asarray(cells == self.points[self.commonest()], float)
        return np.hstack(
            [np.isnan(cells), cells < self.points[0], cells > self.points[:-1]], dtype=float
        )

    def expected(self, category: bool) -> Floats:
        """The training rows' share of each of the `events`."""
        return np.asarray(self.counted @ self.events(self.points, category))


@dataclass(frozen=True, eq=False)
class Marginals:
    """Every column's `Marginal`, end to end. The fields are part of the model file's format."""

    starts: Ints  # (columns + 1,)
    points: Floats
    shares: Floats
    counted: Floats
    rows: float  # their effective sample size, if they were independent
    design_effects: Floats  # (columns,); by which factor groups, time or copies make them fewer
    units: int  # the rows, groups or blocks of time on which those were measured

    @classmethod
    def of(cls, data: Dataset) -> "Marginals":
        most = int(np.clip(_MOST_CELLS // max(data.values.shape[1], 1), _FEWEST_ROWS, _MOST_ROWS))
        data = data if len(data) <= most else data.take(sampled(len(data), most))
        weights, units = data.importance() / data.importance().sum(), units_of_rows(data)
        count, found, effects = len(np.unique(units)), [], np.ones(len(data.schema.columns))
        for place, column in enumerate(data.schema.columns):
            cells, category = data.values[:, place], column.kind == "category"
            found.append(Marginal.of(cells, weights, category))
            if count < len(data):
                effects[place] = design_effect(found[-1].events(cells, category), weights, units)
        return cls._joined(found, effective_sample_size(weights), effects, count)

    @classmethod
    def at(cls, row: Floats) -> "Marginals":
        """Of a single row, which stands in where a file has no marginals."""
        alone = [Marginal.of(np.array([cell]), np.ones(1), category=True) for cell in row]
        return cls._joined(alone, 1.0, np.ones(len(row)), 1)

    @classmethod
    def _joined(cls, each: list[Marginal], rows: float, effects: Floats, units: int) -> "Marginals":
        starts = np.cumsum([0, *(len(own.points) for own in each)])
        points, shares, counted = map(np.concatenate, zip(*each, strict=True))
        return cls(starts, points, shares, counted, rows, effects, units)

    def need_columns(self, count: int) -> None:
        """For those from a file."""
        totals = np.add.reduceat([self.shares, self.counted], self.starts[:-1], axis=1)
        whole = len(self.points) == len(self.shares) == self.starts[-1] and np.allclose(totals, 1)
        if not (whole and totals.shape[1] == len(self.design_effects) == count):
            raise ValueError("its marginals do not fit its columns")

    def __getitem__(self, column: int) -> Marginal:
        own = slice(self.starts[column], self.starts[column + 1])
        return Marginal(self.points[own], self.shares[own], self.counted[own])


def units_of_rows(data: Dataset) -> Ints:
    return make_units(data, all_rows(data)).of_row
