"""Giving held-out rows one column's cells from other rows, and measuring what that costs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats, Ints
from tradeoff.data.columns.frames import take_rows
from tradeoff.data.dataset import Dataset
from tradeoff.families.path import Fits, Path
from tradeoff.runtime.seeds import stream

# These count swaps over all folds together. Each swap is predicted once for every column.
_MOST_SWAPS = 5_000  # measures a strong column to about 3%
_FEWEST_SWAPS = 200  # however wide the table, if it has as many rows
# After this many swaps of each row, the sampling error of the rows outweighs that of the shuffle.
_MOST_ROUNDS = 5
_PREDICTIONS = 15_000  # swaps × columns, which keeps the work to a small part of a selection's

_MOST_DEFAULT_CELLS = 200_000_000  # predicting from this many takes a linear model about a second
_CELLS_AT_ONCE = 2_000_000
_ROUNDING = 1e-14  # a smaller relative change in a prediction is rounding error


@dataclass(frozen=True, eq=False)
class Swaps:
    """Each of one fold's held-out `rows` takes a cell from its donor. Both number the dataset."""

    rows: Ints
    donors: Ints


def _swap_count(tested: int, columns: int) -> int:
    """Whole rounds of the `tested` rows where those are afforded, and otherwise a sample."""
    afforded = min(_PREDICTIONS // columns, _MOST_SWAPS)
    if tested <= afforded:
        return tested * min(afforded // tested, _MOST_ROUNDS)
    return min(tested, max(afforded, _FEWEST_SWAPS))


def is_cheap(data: Dataset) -> bool:
    """Whether the table is narrow enough to shuffle every column without being asked."""
    columns = len(data.schema.given)
    return _swap_count(len(data), columns) * columns**2 <= _MOST_DEFAULT_CELLS


def plan_swaps(data: Dataset, tests: Sequence[Ints], seed: int) -> list[Swaps]:
    """The swaps of each fold. Rows are drawn by their weights, so all swaps count alike.

    Donors come from the held-out rows of all folds. Within one fold, which may be a single row,
    group or period, a column that matters may hardly vary.
    """
    tested, rng = np.concatenate(tests), stream(seed, "shuffling")
    count = _swap_count(len(tested), len(data.schema.given))
    # Even steps through the summed weights draw each row as nearly as possible its due.
    order = rng.permutation(len(tested))
    summed = np.cumsum(data.weights[tested[order]])
    steps = (np.arange(count) + 0.5) / count * summed[-1]
    drawn = np.sort(order[np.searchsorted(summed, steps)])
    rows = tested[drawn]
    cuts = np.searchsorted(drawn, np.cumsum([len(test) for test in tests])[:-1])
    return list(map(Swaps, np.split(rows, cuts), np.split(rng.permutation(rows), cuts)))


def rises_of_fit(path: Path, fits: Fits, data: Dataset, swaps: Swaps) -> Floats:
    """`loss_rises` for a path with one candidate."""

    def predict(rows: Dataset) -> Floats:
        blocks = path.predict_in_blocks(fits, rows, np.arange(len(rows)))
        return np.concatenate([own[:, 0] for _, own in blocks])

    return loss_rises(predict, path.family.encoded, data, swaps)


def loss_rises(
    predict: Callable[[Dataset], Floats], encoded: bool, data: Dataset, swaps: Swaps
) -> Floats:
    """How much each swap adds to its row's loss, (swaps, the caller's columns).

    NaN where the changed row cannot be predicted. `encoded` is as in `Family`.
    """
    schema, count = data.schema, len(swaps.rows)
    rises = np.zeros((count, len(schema.given)))
    if not count:
        return rises
    read = set(schema.names if encoded else schema.given)
    places = [place for place, name in enumerate(schema.given) if name in read]
    step = max(1, _CELLS_AT_ONCE // (count * len(places)))
    loss, y = data.target.loss, data.y[swaps.rows]

    def predicted(rows: Dataset) -> Floats:
        return predict(rows).reshape(-1, *y.shape)

    with np.errstate(over="ignore", invalid="ignore"):
        before = predicted(data.take(swaps.rows))
        for start in range(0, len(places), step):
            batch = places[start : start + step]
            after = predicted(_swapped(data, swaps, batch, encoded))
            same = np.abs(after - before) <= _ROUNDING * np.abs(before)
            change = loss.of(y, after) - loss.of(y, before)
            rises[:, batch] = np.where(same.all(axis=2), 0, change).T
    return np.where(np.isfinite(rises), rises, np.nan)


def _swapped(data: Dataset, swaps: Swaps, places: list[int], encoded: bool) -> Dataset:
    """A copy of the rows for each of the caller's columns at `places`, with that one swapped."""
    rows, count = np.tile(swaps.rows, len(places)), len(swaps.rows)
    stacked, origins = data.take(rows), {}
    read = {name: column for column, name in enumerate(data.schema.names)}
    for copy, place in enumerate(places):
        own = slice(copy * count, (copy + 1) * count)
        if (column := read.get(data.schema.given[place])) is not None:
            stacked.values[own, column] = data.values[swaps.donors, column]
        if not encoded:
            origins[place] = stacked.positions.copy()
            origins[place][own] = data.positions[swaps.donors]
    if encoded:
        return stacked
    source = _rearranged(data.source, stacked.positions, origins)
    return replace(stacked, source=source, positions=np.arange(len(rows)))


def _rearranged(table: Any, rows: Ints, origins: dict[int, Ints]) -> Any:
    """`rows` of the caller's table, but some columns from other rows. Every type is kept."""
    part = take_rows(table, rows)
    for place, own in origins.items():
        if isinstance(table, np.ndarray):
            part[:, place] = table[own, place]
        elif isinstance(table, pd.DataFrame):
            part.isetitem(place, table.iloc[own, place].set_axis(part.index))
        else:
            part = part.with_columns(table.to_series(place)[own])
    return part
