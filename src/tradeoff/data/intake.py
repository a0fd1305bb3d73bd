"""From the caller's arguments to a checked dataset."""

from collections.abc import Collection
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.base.errors import TradeoffError, counted, listing
from tradeoff.base.findings import Finding
from tradeoff.base.inputs import PerRow, Table
from tradeoff.base.message import Message, Row, message_of
from tradeoff.data.checks.row_numbers import ChosenColumns, without_row_numbers
from tradeoff.data.checks.target_findings import other_loss, rare_classes
from tradeoff.data.columns import cells as cell
from tradeoff.data.columns.describing import describe
from tradeoff.data.columns.frames import as_frame, as_table, copy_table, is_polars
from tradeoff.data.copies import find_copies
from tradeoff.data.dataset import Dataset
from tradeoff.data.logs import LogColumns, columns_asked, scale_findings, with_logs
from tradeoff.data.outcomes import read_exposure, read_target, with_exposure
from tradeoff.data.weighting import target_in_weights, with_rule

_MIN_ROWS = 2  # the fewest that can be split


def intake(
    X: Table | ChosenColumns,
    y: Table,
    *,
    groups: PerRow | None = None,
    time: PerRow | None = None,
    weights: PerRow | str | None = None,
    loss: str | None = None,
    exposure: PerRow | None = None,
    log_x: LogColumns = False,
    log_y: bool = False,
    encoded: bool = True,
    keep: bool = False,
    calendar: bool = False,
    wanted: Collection[object] | None = (),
) -> tuple[Dataset, list[Finding]]:
    """The dataset, and findings that say which rows, columns and cells were dropped or filled.

    `encoded` says that a built-in family will read the features, and `keep` that the dataset
    outlives the call, and so must not share the caller's memory. `wanted` holds the names or places
    of columns that stay even if they look like row numbers; None stands for all. `calendar` lets
    dates give weekday, season and hour.
    """
    if isinstance(X, ChosenColumns):
        X, wanted = X.table, None
    rule, weights = (weights, None) if isinstance(weights, str) else (None, weights)
    table = as_table(X, "X")
    rows = len(table)
    if not rows or not table.shape[1]:
        raise TradeoffError(f"X has no {'columns' if rows else 'rows'}. Give a table with data.")
    findings = _check_index_order(
        X, y=y, groups=groups, time=time, weights=weights, exposure=exposure
    )
    targets = _as_columns(y, "y", rows)
    weight = np.ones(rows) if weights is None else _weights(_as_column(weights, "weights", rows))
    has_weight = weight > 0
    target, outputs = read_target(targets, has_weight, np.ndim(cast(ArrayLike, y)) == 1, loss)
    used = np.asarray(~np.isnan(outputs).any(axis=1))
    findings += _check_usable_rows(used, has_weight)
    positions = np.flatnonzero(used)

    table = copy_table(table) if keep else table
    schema, values, empty_counts, column_findings = describe(table, positions, encoded)
    schema = replace(schema, polars=is_polars(table))

    codes, labels = (
        (None, []) if groups is None else _groups(_as_column(groups, "groups", rows), used)
    )
    data = Dataset(
        schema=schema,
        values=values,
        y=outputs if used.all() else outputs[used],
        weights=weight[positions],
        groups=codes,
        group_labels=labels,
        time=None if time is None else _time(_as_column(time, "time", rows), used),
        source=table,
        positions=positions,
        given_rows=rows,
        target=target,
        weighted=weights is not None,
        complete=not empty_counts.any(),
        calendar=calendar,
    )
    if exposure is not None:
        data = with_exposure(data, _as_column(exposure, "exposure", rows))
    log_columns = columns_asked(log_x, schema)
    if loss is None and log_y is False and rule is None:
        findings += other_loss(data, isinstance(targets.dtypes.iloc[0], pd.CategoricalDtype))
    findings += rare_classes(data)
    if encoded:
        if wanted is not None:
            data, dropped = without_row_numbers(data, [*wanted, *(log_columns or [])])
            column_findings += dropped
        empty_counts = empty_counts[np.isin(schema.names, data.schema.names)]
        findings += column_findings + _cells_filled(data.schema.names, empty_counts)
    data = with_logs(data, log_columns, log_y)
    findings += scale_findings(data)
    if rule is not None:
        data, weighting = with_rule(data, rule)
        findings += weighting
    else:
        findings += target_in_weights(data)
    return replace(data, copies=find_copies(data)), findings


def new_exposure(X: Table, exposure: PerRow | float, rows: int) -> Floats:
    """The exposure of rows to predict: one for each, or one number for all.

    A prediction carries no findings, so even a doubtful order is refused.
    """
    if message := _order_problem(X, "exposure", exposure):
        raise TradeoffError(message)
    given = np.full(rows, exposure) if np.ndim(cast(ArrayLike, exposure)) == 0 else exposure
    return read_exposure(_as_column(given, "exposure", rows))


def _check_usable_rows(used: Bools, has_weight: Bools) -> list[Finding]:
    """Refuse too few rows, and report those that are left out."""
    usable = int(np.count_nonzero(used))
    if usable < _MIN_ROWS:
        raise TradeoffError(
            f"Only {counted(usable, 'row')} of {len(used):,} can be used. "
            f"Give at least {_MIN_ROWS} rows with a target and a positive weight."
        )
    weighed = int(has_weight.sum())
    counts = {"no target": weighed - usable, "a weight of 0": len(used) - weighed}
    parts = [f"{counted(count, 'row')} with {what}" for what, count in counts.items() if count]
    return [Finding("rows-dropped", f"Left out {' and '.join(parts)}.")] if parts else []


def _cells_filled(names: list[str], empty_counts: Ints) -> list[Finding]:
    if not empty_counts.any():
        return []
    with_gaps = [name for name, count in zip(names, empty_counts, strict=True) if count]
    message = (
        f"Filled in {counted(int(empty_counts.sum()), 'empty cell')} of {listing(with_gaps)} with "
        "the column's median, and marked them so that the model can tell."
    )
    return [Finding("cells-filled", message)]


def _as_columns(value: PerRow, what: str, rows: int) -> pd.DataFrame:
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


def _as_column(value: PerRow, what: str, rows: int) -> pd.Series:
    frame = _as_columns(value, what, rows)
    if frame.shape[1] != 1:
        raise TradeoffError(f"{what} has {frame.shape[1]} columns. Give one value a row.")
    return frame.iloc[:, 0]


def _check_index_order(X: Table, **others: PerRow | None) -> list[Finding]:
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


def _weights(cells: pd.Series) -> Floats:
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


def _groups(cells: pd.Series, used: Bools) -> tuple[Ints, list[str]]:
    codes, labels = cell.labelled(cells)
    if labels[0] == "":  # the label of an empty cell sorts first
        _refuse_gaps(cells, (codes == 0) & used, "group")
    codes, present = pd.factorize(codes[used])
    return codes, [labels[code] for code in present]


def _time(cells: pd.Series, used: Bools) -> Floats:
    """Only the order of the times matters, so they become exact ranks."""
    _refuse_gaps(cells, cells.isna().to_numpy() & used, "time")
    ordered = isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered
    if cell.kind_of(cells) == "category" and not ordered:
        try:
            cells = pd.Series(cell.as_floats(cells, "date"))
        except TradeoffError as error:
            message = Message(message_of(error), " Give dates or numbers as the time.")
            raise TradeoffError(message) from None
    return pd.factorize(cells[used], sort=True)[0].astype(float)
