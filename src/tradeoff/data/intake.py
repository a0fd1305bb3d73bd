"""From the caller's arguments to a checked dataset."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError, counted, listing
from tradeoff.base.findings import Finding
from tradeoff.base.types import Bools, Floats, Ints
from tradeoff.data import cells as cell
from tradeoff.data.dataset import Dataset
from tradeoff.data.describing import describe
from tradeoff.data.frames import as_frame, as_table, copy_table, is_polars


def intake(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    time: Any = None,
    weights: Any = None,
    encoded: bool = True,
    keep: bool = False,
) -> tuple[Dataset, list[Finding]]:
    """The dataset, and what was done to get it.

    `encoded` says that a built-in family will read the features, and `keep` that the dataset
    outlives the call, and so must not share the caller's memory.
    """
    table = as_table(X, "X")
    rows = len(table)
    if not rows or not table.shape[1]:
        raise TradeoffError(f"X has no {'columns' if rows else 'rows'}. Give a table with data.")
    findings = _reordered(X, y=y, groups=groups, time=time, weights=weights)
    targets = _aligned(y, "y", rows)
    weight = np.ones(rows) if weights is None else _weights(_single(weights, "weights", rows))
    counting = weight > 0
    target = np.full(targets.shape, np.nan)
    for index, (_, cells) in enumerate((targets if counting.all() else targets[counting]).items()):
        target[slice(None) if counting.all() else counting, index] = _target(cells)

    used: Any = ~np.isnan(target).any(axis=1)
    positions = np.flatnonzero(used)
    if len(positions) < 2:
        raise TradeoffError(
            f"Only {counted(len(positions), 'row')} of {rows:,} can be used. "
            "Give at least 2 rows with a target and a positive weight."
        )
    if unknown := int(counting.sum()) - len(positions):
        message = f"Left out {counted(unknown, 'row')} with no target."
        findings.append(Finding("rows-dropped", message))

    table = copy_table(table) if keep else table
    schema, values, empty, notes = describe(table, positions)
    schema = replace(schema, polars=is_polars(table))
    if empty.any():
        names = [name for name, count in zip(schema.names, empty, strict=True) if count]
        message = (
            f"Filled in {counted(int(empty.sum()), 'empty cell')} of {listing(names)} with the "
            "column's median, and marked them so that the model can tell."
        )
        notes.append(Finding("cells-filled", message))

    data = Dataset(
        schema=schema,
        values=values,
        y=target if used.all() else target[used],
        weights=weight[positions],
        groups=None if groups is None else _groups(_single(groups, "groups", rows), used),
        time=None if time is None else _time(_single(time, "time", rows), used),
        source=table,
        positions=positions,
        given_rows=rows,
        targets=tuple(targets.columns),
        flat_target=np.ndim(y) == 1,
        weighted=weights is not None,
        complete=not empty.any(),
    )
    return data, findings + (notes if encoded else [])


def _aligned(value: Any, what: str, rows: int) -> pd.DataFrame:
    if isinstance(value, str):
        raise TradeoffError(f"{what} takes the values, not a name. Pass table[{value!r}].")
    frame = as_frame(as_table(value, what), what).reset_index(drop=True)
    if len(frame) != rows or not frame.shape[1]:
        raise TradeoffError(
            f"X has {counted(rows, 'row')} but {what} has {len(frame) if frame.size else 0:,}. "
            "Give one value a row."
        )
    return frame


def _single(value: Any, what: str, rows: int) -> pd.Series:
    frame = _aligned(value, what, rows)
    if frame.shape[1] != 1:
        raise TradeoffError(f"{what} has {frame.shape[1]} columns. Give one value a row.")
    return frame.iloc[:, 0]


def _reordered(X: Any, **others: Any) -> list[Finding]:
    """Rows pair up by position. The same labels in another order are surely a mistake, unless one
    side merely counts its rows.
    """
    frames = pd.DataFrame | pd.Series
    for what, other in others.items():
        if not (isinstance(X, frames) and isinstance(other, frames)) or X.index.equals(other.index):
            continue
        if len(X) == len(other) and X.index.isin(other.index).all():
            message = (
                f"X and {what} have the same index in different orders. Pass {what}.loc[X.index] "
                f"to pair rows by label, or {what}.to_numpy() to pair them by position."
            )
            if not any(isinstance(each.index, pd.RangeIndex) for each in (X, other)):
                raise TradeoffError(message)
            return [Finding("index-order", f"Rows were paired by position. {message}")]
    return []


def _target(cells: pd.Series) -> Floats:
    try:
        return cell.as_floats(cells, "number")
    except TradeoffError as error:
        raise TradeoffError(f"The target of a regression is a finite number. {error}") from None


def _weights(cells: pd.Series) -> Floats:
    weights = cell.as_floats(cells, "number")
    bad = np.flatnonzero(~(weights >= 0))
    if len(bad):
        raise TradeoffError(
            f"Weights must be zero or more, but '{cells.name}' has {cell.cite(cells, bad)}. "
            "Give a row weight 0 to leave it out."
        )
    return weights


def _refuse_gaps(cells: pd.Series, gaps: Bools, what: str) -> None:
    if gaps.any():
        raise TradeoffError(
            f"'{cells.name}' is empty in {counted(int(gaps.sum()), 'row')}, first in row "
            f"{np.argmax(gaps) + 1}. Give every row a {what}, or drop those rows."
        )


def _groups(cells: pd.Series, used: Bools) -> Ints:
    codes, labels = cell.labelled(cells)
    _refuse_gaps(cells, (codes == 0) & (labels[0] == "") & used, "group")
    return pd.factorize(codes[used])[0]


def _time(cells: pd.Series, used: Bools) -> Floats:
    """Only the order of the times matters, so they become exact ranks."""
    _refuse_gaps(cells, cells.isna().to_numpy() & used, "time")
    ordered = isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered
    if cell.kind_of(cells) == "category" and not ordered:
        try:
            cells = pd.Series(cell.as_floats(cells, "date"))
        except TradeoffError as error:
            raise TradeoffError(
                f"{error} Only year-first text is read: use pandas.to_datetime."
            ) from None
    return pd.factorize(cells[used], sort=True)[0].astype(float)
