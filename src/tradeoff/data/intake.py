"""From the caller's arguments to a checked dataset."""

from collections.abc import Collection
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tradeoff.base.arrays import Ints
from tradeoff.base.errors import TradeoffError, counted, listing
from tradeoff.base.findings import Finding
from tradeoff.base.inputs import PerRow, Table
from tradeoff.data.checks.row_numbers import ChosenColumns, without_row_numbers
from tradeoff.data.checks.target_findings import other_loss, rare_classes
from tradeoff.data.columns.describing import describe
from tradeoff.data.columns.frames import as_table, copy_table, is_polars
from tradeoff.data.copies import find_copies
from tradeoff.data.dataset import Dataset, Roles
from tradeoff.data.logs import LogColumns, columns_asked, scale_findings, with_logs
from tradeoff.data.outcomes import read_target, with_exposure
from tradeoff.data.roles import (
    as_column,
    as_columns,
    check_index_order,
    read_groups,
    read_time,
    read_weights,
    time_name,
    usable_rows,
)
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
    by: str | None = None,
    spacing: float = 1,
) -> tuple[Dataset, list[Finding]]:
    """The dataset, and findings that say which rows, columns and cells were dropped or filled.

    `encoded` says that a built-in family will read the features, and `keep` that the dataset
    outlives the call, and so must not share the caller's memory. `wanted` holds the names or places
    of columns that stay even if they look like row numbers; None stands for all. `calendar` lets
    dates give weekday, season and hour. `by` names the column of conditions. A sample has one row
    in every `spacing` of its table's.
    """
    if isinstance(X, ChosenColumns):
        X, wanted = X.table, None
    rule, weights = (weights, None) if isinstance(weights, str) else (None, weights)
    table = as_table(X, "X")
    rows = len(table)
    if not rows or not table.shape[1]:
        raise TradeoffError(f"X has no {'columns' if rows else 'rows'}. Give a table with data.")
    findings = check_index_order(
        X, y=y, groups=groups, time=time, weights=weights, exposure=exposure
    )
    targets = as_columns(y, "y", rows)
    given = {"groups": groups, "time": time, "weights": weights}
    cells = {role: as_column(each, role, rows) for role, each in given.items() if each is not None}
    weight = np.ones(rows) if weights is None else read_weights(cells["weights"])
    has_weight = weight > 0
    target, outputs = read_target(targets, has_weight, np.ndim(cast(ArrayLike, y)) == 1, loss)
    used = np.asarray(~np.isnan(outputs).any(axis=1))
    findings += usable_rows(used, has_weight, _MIN_ROWS)
    positions = np.flatnonzero(used)

    table = copy_table(table) if keep else table
    schema, values, empty_counts, column_findings = describe(table, positions, encoded, by)
    schema = replace(schema, polars=is_polars(table))

    codes, labels = (None, []) if groups is None else read_groups(cells["groups"], used)
    ranks, timeline = (None, None) if time is None else read_time(cells["time"], used)
    if timeline and ranks is not None:
        timeline = replace(timeline, name=time_name(timeline, ranks, schema, values))
    data = Dataset(
        schema=schema,
        values=values,
        y=outputs if used.all() else outputs[used],
        weights=weight[positions],
        groups=codes,
        group_labels=labels,
        time=ranks,
        timeline=timeline,
        source=table,
        positions=positions,
        given_rows=rows,
        target=target,
        weighted=weights is not None,
        complete=not empty_counts.any(),
        calendar=calendar,
        roles=Roles(**{role: str(each.name) for role, each in cells.items()}),
    )
    if exposure is not None:
        data = with_exposure(data, as_column(exposure, "exposure", rows))
    log_columns = columns_asked(log_x, schema)
    if loss is None and log_y is False and rule is None:
        findings += other_loss(data, isinstance(targets.dtypes.iloc[0], pd.CategoricalDtype))
    findings += rare_classes(data)
    if encoded:
        if wanted is not None:
            data, dropped = without_row_numbers(data, [*wanted, *(log_columns or [])], spacing)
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


def _cells_filled(names: list[str], empty_counts: Ints) -> list[Finding]:
    if not empty_counts.any():
        return []
    with_gaps = [name for name, count in zip(names, empty_counts, strict=True) if count]
    message = (
        f"Filled in {counted(int(empty_counts.sum()), 'empty cell')} of {listing(with_gaps)} with "
        "the column's median, and marked them so that the model can tell."
    )
    return [Finding("cells-filled", message)]
