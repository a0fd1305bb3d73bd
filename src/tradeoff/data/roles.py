"""The arguments that have a value for each row: y, groups, time, weights and exposure."""

from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.base.errors import TradeoffError, counted
from tradeoff.base.findings import Finding
from tradeoff.base.inputs import PerRow, Table
from tradeoff.base.message import Message, Row, message_of
from tradeoff.base.timeline import Timeline
from tradeoff.data.columns import cells as cell
from tradeoff.data.columns.frames import as_frame, as_table
from tradeoff.data.columns.schema import Schema
from tradeoff.data.encoding.calendar import on_own_clock
from tradeoff.data.outcomes import read_exposure
from tradeoff.data.target import Target


def new_exposure(target: Target, X: Table, exposure: PerRow | float, rows: int) -> Floats:
    """The exposure of rows to predict: one for each, or one number for all.

    A prediction carries no findings, so even a doubtful order is refused.
    """
    target.need_exposure()
    if message := _order_problem(X, "exposure", exposure):
        raise TradeoffError(message)
    given = np.full(rows, exposure) if np.ndim(cast(ArrayLike, exposure)) == 0 else exposure
    return read_exposure(as_column(given, "exposure", rows))


def usable_rows(used: Bools, has_weight: Bools, fewest: int) -> list[Finding]:
    """Refuse too few rows, and report those that are left out."""
    usable = int(np.count_nonzero(used))
    if usable < fewest:
        raise TradeoffError(
            f"Only {counted(usable, 'row')} of {len(used):,} can be used, which is too few. "
            f"Give at least {fewest} rows with a target and a positive weight."
        )
    weighed = int(has_weight.sum())
    return rows_dropped({"no target": weighed - usable, "a weight of 0": len(used) - weighed})


def rows_dropped(counts: dict[str, int]) -> list[Finding]:
    """`counts` are of the rows, by what they have."""
    parts = [f"{counted(count, 'row')} with {what}" for what, count in counts.items() if count]
    return [Finding("rows-dropped", f"Left out {' and '.join(parts)}.")] if parts else []


def as_columns(value: PerRow, what: str, rows: int) -> pd.DataFrame:
    """The argument called `what` as a frame, which must have as many rows as X."""
    if isinstance(value, str):
        raise TradeoffError(f"{what} takes the values, not a name. Pass table[{value!r}].")
    frame = as_frame(as_table(value, what), what).reset_index(drop=True)
    if len(frame) != rows or not frame.shape[1]:
        raise TradeoffError(
            f"X has {counted(rows, 'row')} but {what} has {len(frame) if frame.size else 0:,}. "
            "Give one value a row."
        )
    return frame


def as_column(value: PerRow, what: str, rows: int) -> pd.Series:
    frame = as_columns(value, what, rows)
    if frame.shape[1] != 1:
        raise TradeoffError(f"{what} has {frame.shape[1]} columns. Give one value a row.")
    return frame.iloc[:, 0]


def check_index_order(X: Table, **others: PerRow | None) -> list[Finding]:
    """Rows pair up by position, so refuse pandas objects with X's index in another order.

    If either has a default index, its labels may mean nothing, and that is only a finding.
    """
    for what, other in others.items():
        if message := _order_problem(X, what, other):
            if not any(
                isinstance(cast(pd.Series, each).index, pd.RangeIndex) for each in (X, other)
            ):
                raise TradeoffError(message)
            return [Finding("index-order", f"Rows were paired by position. {message}")]
    return []


def _order_problem(X: Table, what: str, other: object) -> str | None:
    frames = pd.DataFrame | pd.Series
    if not (isinstance(X, frames) and isinstance(other, frames)) or X.index.equals(other.index):
        return None
    if len(X) != len(other) or not X.index.isin(other.index).all():
        return None
    return (
        f"X and {what} have the same index in different orders. Pass {what}.loc[X.index] "
        f"to pair rows by label, or {what}.to_numpy() to pair them by position."
    )


def read_weights(cells: pd.Series) -> Floats:
    weights = cell.as_floats(cells, "number")
    bad = np.flatnonzero(~(weights >= 0))
    if len(bad):
        raise TradeoffError(
            Message(
                f"Weights must be zero or more, but '{cells.name}' has ",
                cell.cite(cells, bad),
                ". Give a row weight 0 to leave it out.",
            )
        )
    return weights


def _refuse_gaps(cells: pd.Series, gaps: Bools, what: str) -> None:
    if gaps.any():
        raise TradeoffError(
            Message(
                f"'{cells.name}' is empty in {counted(int(gaps.sum()), 'row')}, first in row ",
                Row(int(np.argmax(gaps)) + 1),
                f". Give every row a {what}, or drop those rows.",
            )
        )


def read_groups(cells: pd.Series, used: Bools) -> tuple[Ints, list[str]]:
    codes, labels = cell.labelled(cells)
    if labels[0] == "":  # the label of an empty cell sorts first
        _refuse_gaps(cells, (codes == 0) & used, "group")
    codes, present = pd.factorize(codes[used])
    return codes, [labels[code] for code in present]


def read_time(cells: pd.Series, used: Bools) -> tuple[Floats, Timeline]:
    """Splits need only the order of the times, as exact ranks. The timeline has each rank's own."""
    _refuse_gaps(cells, cells.isna().to_numpy() & used, "time")
    name, kind = str(cells.name), cell.kind_of(cells)
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
        ranks, labels = pd.factorize(cells[used], sort=True)
        places = np.arange(len(labels), dtype=float)
        return ranks.astype(float), Timeline(name, "label", places, tuple(map(str, labels)))
    if kind in ("category", "date"):
        try:
            cells = cell.converted(cells, "date")
        except TradeoffError as error:
            message = Message(message_of(error), " Give dates or numbers as the time.")
            raise TradeoffError(message) from None
    ranks, distinct = pd.factorize(cells[used], sort=True)
    times = pd.Series(distinct, name=name)
    if kind in ("category", "date"):
        timeline = Timeline(name, "date", cell.days_since_1970(times.dt.tz_localize(None)))
    elif kind == "duration":
        timeline = Timeline(name, kind, cell.as_floats(times, kind))
    else:
        timeline = Timeline(name, "number", times.to_numpy(float))
    return ranks.astype(float), timeline


def time_name(times: Timeline, ranks: Floats, schema: Schema, values: Floats) -> str:
    """Times that came without a name take that of a feature which holds them."""
    if times.name != "time":
        return times.name
    by_row = times.at(ranks).values
    for column, cells in zip(schema.columns, values.T, strict=True):
        alike = column.kind == times.kind
        if alike and np.allclose(on_own_clock(column, cells), by_row, rtol=1e-12, atol=0):
            return column.name
    return times.name
