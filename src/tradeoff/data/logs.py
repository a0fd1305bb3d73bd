"""A dataset on logarithms: of some features, of the target, or of both."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Bools, Floats
from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.findings import Finding
from tradeoff.base.message import Message
from tradeoff.base.names import find_column
from tradeoff.data.columns import cells as cell
from tradeoff.data.columns.column import Column
from tradeoff.data.columns.schema import Schema
from tradeoff.data.dataset import Dataset
from tradeoff.data.target import Scale

LogColumns = bool | str | Iterable[str | int]  # all columns of numbers, or some by name or place


def columns_asked(log_x: LogColumns, schema: Schema) -> list[str] | None:
    """The names that `log_x` lists, or None if it stands for every column of numbers."""
    if isinstance(log_x, bool | np.bool_):
        return None if log_x else []
    if not isinstance(log_x, Iterable):
        raise TradeoffError(f"log_x is True, False or a list of columns, not {log_x!r}.")
    names = []
    for each in [log_x] if isinstance(log_x, str) else log_x:
        if isinstance(each, bool | np.bool_):
            raise TradeoffError(f"log_x lists columns by name or place, and {each} is neither.")
        is_place = isinstance(each, int | np.integer) and 0 <= each < len(schema.given)
        if is_place and str(each) not in schema.given:
            names.append(schema.given[int(each)])
        else:
            names.append(find_column(str(each), schema.given, "X, so log_x cannot list it"))
    return names


def with_logs(data: Dataset, names: list[str] | None, log_y: bool) -> Dataset:
    """The dataset as the caller asked for it. `names` comes from `columns_asked`."""
    if not isinstance(log_y, bool | np.bool_):
        raise TradeoffError(f"log_y is True or False, not {log_y!r}. It holds for all targets.")
    columns = data.schema.columns
    numbers = {each.name: k for k, each in enumerate(columns) if each.kind == "number"}
    if names is None and not numbers:
        raise TradeoffError("log_x=True needs a column of numbers, and X has none. Leave it out.")
    if others := [name for name in names or [] if name not in numbers]:
        raise TradeoffError(
            f"Only numbers have a logarithm, and {listing(others)} holds none. Leave it out of "
            "log_x, or convert it with pandas.to_numeric."
        )
    return take_logs(data, [numbers[name] for name in (numbers if names is None else names)], log_y)


def take_logs(data: Dataset, columns: Collection[int], target: bool) -> Dataset:
    """Take logarithms of these columns, and of y if `target`, unless that is already done."""
    if fresh := [k for k in dict.fromkeys(columns) if not data.schema.columns[k].log]:
        values, described = data.values.copy(), list(data.schema.columns)
        for index in fresh:
            _refuse_nonpositive(data, described[index], values[:, index])
            values[:, index] = cell.logarithms(values[:, index])
            described[index] = replace(described[index], log=True)
        precision, described_target = data.target.scale.precision, data.target
        if precision and precision.column in fresh:
            described_target = data.target.rescaled(precision=replace(precision, logged=True))
        schema = replace(data.schema, columns=tuple(described))
        data = replace(data, schema=schema, values=values, target=described_target)
    return _log_target(data) if target and not data.target.scale.log else data


def _refuse_nonpositive(data: Dataset, column: Column, values: Floats) -> None:
    if cited := cite_rows(data, values, values <= 0):
        several = ", or list only the other columns in log_x" * (len(data.schema.columns) > 1)
        hint = "For blank standards, Curve('4pl') takes 0."
        if (values < 0).any():
            hint = "If these are logarithms already, they need no log_x."
        raise TradeoffError(
            Message(
                f"A logarithm needs a value above 0, but '{column.name}' has ",
                cited,
                f". Leave those rows out, or fit without log_x{several}. {hint}",
            )
        )


def _log_target(data: Dataset) -> Dataset:
    if not data.target.squared:
        raise TradeoffError(
            f"log_y is for numbers under squared error, and loss='{data.target.loss.name}' "
            f"{'already works on a log scale' if data.target.linked else 'is another'}: give one "
            "or the other."
        )
    for name, y in zip(data.target.names, data.y.T, strict=True):
        if cited := cite_rows(data, y, y <= 0):
            raise TradeoffError(
                Message(
                    f"A logarithm needs a value above 0, but the target '{name}' has ",
                    cited,
                    ". Leave those rows out, or fit without log_y. For counts or amounts that may "
                    "be 0, use loss='poisson' or 'tweedie'.",
                )
            )
    if data.target.scale.rule:  # it describes the noise of y, which the logarithm evens out itself
        data = replace(data, weights=np.ones(len(data)), weighted=False)
    scale = Scale(log=True)
    return replace(data, y=scale.to_fit(data.y), target=replace(data.target, scale=scale))


def cite_rows(data: Dataset, values: Floats, wrong: Bools) -> str:
    """The `wrong` ones of these values with their rows in the caller's table; empty if none is."""
    if not len(rows := np.flatnonzero(wrong)):
        return ""
    texts = pd.Series(values[rows], data.positions[rows]).map("{:g}".format)
    return cell.cite(texts, np.arange(len(rows)))


def in_own_units(data: Dataset) -> Dataset:
    """The dataset without its logarithms, for what quotes or recognises the caller's numbers."""
    if not (data.schema.logged or data.target.scale.log):
        return data
    values, columns = data.values.copy(), data.schema.columns
    precision = data.target.scale.precision
    for index in data.schema.logged:
        values[:, index] = columns[index].cells(values[:, index])
    return replace(
        data,
        schema=replace(data.schema, columns=tuple(replace(each, log=False) for each in columns)),
        values=values,
        y=cell.from_logarithms(data.y) if data.target.scale.log else data.y,
        target=data.target.rescaled(
            log=False, precision=precision and replace(precision, logged=False)
        ),
    )


def scale_findings(data: Dataset) -> list[Finding]:
    """What the errors and the predictions mean, where the target is on logarithms."""
    if not data.target.scale.log:
        return []
    message = (
        f"Errors are those of the natural logarithm of {listing(data.target.names)}: an RMSE of "
        "0.1, or an MSE of 0.01, is about 10%. Predictions are in the target's own units, and are "
        "medians (geometric means), which lie below the means."
    )
    return [Finding("log-scale", message)]
