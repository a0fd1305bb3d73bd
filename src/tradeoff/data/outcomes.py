"""Reading the caller's y as numbers, classes, counts or amounts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.base.errors import TradeoffError, counted, listing, real_number, suggestion
from tradeoff.base.message import Message, message_of
from tradeoff.base.names import matching
from tradeoff.data.columns import cells as cell
from tradeoff.data.columns.column import UNSEEN, Column
from tradeoff.data.dataset import Dataset
from tradeoff.data.target import Label, Target
from tradeoff.losses.catalogue import as_loss
from tradeoff.losses.log import LogLoss
from tradeoff.losses.loss import Loss

MOST_CLASSES = 100  # boosting grows a tree for each in every round
_FEW_CLASSES = 10  # more must each have two rows on average, or the text is no set of classes


def read_target(
    columns: pd.DataFrame, counting: Bools, flat: bool, loss_name: str | None
) -> tuple[Target, Floats]:
    """The target, and y as (rows, outputs) with NaN where it is empty.

    Only the `counting` rows are read, so a row of weight 0 cannot be refused.
    """
    cells = columns if counting.all() else columns[counting]
    if loss_name is None and cells.shape[1] == 1 and _holds_words(cells.iloc[:, 0]):
        loss_name = LogLoss.name
    target = Target(tuple(columns.columns), flat, as_loss(loss_name))
    if target.loss.kind == "classes":
        classes, read = _classes(cells)
        target = replace(target, classes=classes)
    else:
        read = np.column_stack([_numbers(own, target) for _, own in cells.items()])
        for name, own in zip(target.names, read.T, strict=True):
            _refuse_zeros(name, own, target.loss)
    return target, _placed(read, counting)


def read_like(target: Target, columns: pd.DataFrame, counting: Bools) -> Floats:
    """Later rows' y, as `read_target` gave that of the training rows."""
    names = [matching(name, list(columns)) for name in target.names]
    if all(names):
        columns = columns[names]
    elif columns.shape[1] != len(names):
        raise TradeoffError(
            f"y has {counted(columns.shape[1], 'column')}, but the model predicts "
            f"{listing(target.names)}."
        )
    cells = columns if counting.all() else columns[counting]
    if not target.classes:
        read = np.column_stack([_numbers(own, target) for _, own in cells.items()])
        return _placed(read, counting)
    labels = cells.iloc[:, 0]
    codes, empty = class_codes(target, labels), cell.is_blank(labels)
    if len(unknown := np.flatnonzero((codes == UNSEEN) & ~empty)):
        raise TradeoffError(
            Message(
                f"The model knows the classes {listing(target.classes)}, but '{labels.name}' has ",
                cell.cite(labels, unknown),
                ". Correct those cells or, if that is a new class, select again.",
            )
        )
    return _placed(np.where(empty[:, None], np.nan, np.eye(target.outputs)[codes]), counting)


def _placed(read: Floats, counting: Bools) -> Floats:
    if counting.all():
        return read
    values = np.full((len(counting), read.shape[1]), np.nan)
    values[counting] = read
    return values


def _holds_words(cells: pd.Series) -> bool:
    """Text without a number among it. Numbers with a stray word are more likely a slip."""
    if cell.kind_of(cells) != "category":
        return False
    labels = pd.Series([each for each in cell.labelled(cells)[1] if each], dtype=object)
    truths = labels.str.casefold().isin(["true", "false"]).all()
    return not truths and bool(pd.to_numeric(labels, errors="coerce").isna().all())


def _numbers(cells: pd.Series, target: Target) -> Floats:
    try:
        values = cell.as_floats(cells, "number")
    except TradeoffError as error:
        one = len(target.names) == 1 and cell.kind_of(cells) == "category"
        classes = " If its values are classes, give loss='log' (--loss log)." if one else ""
        raise TradeoffError(
            Message("The target of a regression is a finite number. ", message_of(error), classes)
        ) from None
    if target.linked:
        _refuse_impossible(cells, values, target.loss)
    return values


def _refuse_impossible(cells: pd.Series, values: Floats, loss: Loss) -> None:
    positive = loss.positive
    if len(bad := np.flatnonzero(values <= 0 if positive else values < 0)):
        other = "squared" if (values < 0).any() else "tweedie"
        raise TradeoffError(
            Message(
                f"loss='{loss.name}' needs a target {'above 0' if positive else 'of 0 or more'}, "
                f"but '{cells.name}' has ",
                cell.cite(cells, bad),
                f". Correct those cells, or use loss='{other}'.",
            )
        )


def _refuse_zeros(name: str, values: Floats, loss: Loss) -> None:
    if loss.linked and (values == 0).any() and not (values > 0).any():
        raise TradeoffError(
            f"'{name}' is 0 in every row, so there is no rate to fit under "
            f"loss='{loss.name}'. Give rows in which it happened."
        )


def _classes(columns: pd.DataFrame) -> tuple[tuple[Label, ...], Floats]:
    if columns.shape[1] > 1:
        raise TradeoffError(
            f"Classes are one column, but y has {listing(columns.columns)}. Give one at a time."
        )
    cells = columns.iloc[:, 0]
    codes, labels = cell.labelled(cells)
    filled = np.flatnonzero([bool(each) for each in labels])
    rows = int(np.isin(codes, filled).sum())
    all_differ = len(filled) == rows > 2
    if all_differ or len(filled) > min(MOST_CLASSES, max(_FEW_CLASSES, rows / 2)):
        raise TradeoffError(
            f"The target '{cells.name}' has {len(filled):,} different values in {rows:,} rows, too "
            f"many for classes (the limit is {MOST_CLASSES}, at two rows each). If it is a "
            "quantity, give it as numbers without loss='log'; if not, merge the rare values."
        )
    if len(filled) < 2:
        found = f"only the one class {listing(np.array(labels)[filled])}" if rows else "no values"
        raise TradeoffError(f"The target '{cells.name}' has {found}. Give rows of two or more.")
    classes = [_as_given(cells[codes == code], labels[code]) for code in filled.tolist()]
    if len({isinstance(each, str) for each in classes}) > 1:  # text and numbers have no order
        classes = [labels[code] for code in filled.tolist()]
    order = np.argsort(classes, kind="stable")
    indicators = (codes[:, None] == filled[order]).astype(float)
    indicators[~np.isin(codes, filled)] = np.nan
    return tuple(classes[index] for index in order), indicators


def _as_given(cells: pd.Series, label: str) -> Label:
    """A class stays as it is if a file can hold it, so that predictions equal the caller's y."""
    value = cells.value_counts().index[0]  # its commonest spelling
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, bool | int | float | str) else label


def class_codes(target: Target, cells: pd.Series) -> Ints:
    """Each cell's place among the classes, however it is spelled, or UNSEEN."""
    labels = tuple(cell.label(each) for each in target.classes)
    return Column(target.names[0], "category", labels, pooled_apart=True).read(cells).astype(int)


def with_costs(target: Target, costs: Mapping[Any, float]) -> Target:
    """The target with the cost of missing each class, which is 1 for any that is left out."""
    if not target.classes:
        raise TradeoffError(
            f"Costs are for classes, and {listing(target.names)} was taken as a number. If its "
            "values are classes, select with loss='log' (--loss log). If too little costs more "
            "than too much, predict a quantile."
        )
    if not isinstance(costs, Mapping | pd.Series):
        raise TradeoffError(
            f"costs is a dict by class, such as {{{target.classes[-1]!r}: 5}}, not {costs!r}."
        )
    pairs, found = list(costs.items()), dict[int, float]()
    codes = class_codes(target, pd.Series([name for name, _ in pairs], dtype=object))
    for (name, cost), code in zip(pairs, codes.tolist(), strict=True):
        if code == UNSEEN:
            hint = suggestion(name, map(str, target.classes))
            raise TradeoffError(f"'{target.names[0]}' has no class '{name}' to give a cost. {hint}")
        if code in found:
            raise TradeoffError(f"The class '{target.classes[code]}' has two costs. Give one.")
        found[code] = real_number(f"The cost of missing '{name}'", cost)
        if not cell.SMALLEST <= found[code] <= cell.LARGEST:
            bound = "above 0" if found[code] <= 0 else f"from {cell.SMALLEST:g} to {cell.LARGEST:g}"
            raise TradeoffError(f"The cost of missing '{name}' must be {bound}, not {cost:g}.")
    return replace(target, costs=tuple(found.get(k, 1.0) for k in range(len(target.classes))))


def with_exposure(data: Dataset, cells: pd.Series) -> Dataset:
    """The dataset with rates as its target, and weights to match. `cells` are the caller's.

    The loss of y from e·rate is e^degree times that of y/e from the rate, so no family needs to
    know. An error divides by the weights without that factor: see `Dataset.mean_loss`.
    """
    loss = data.target.loss
    if loss.degree is None:
        raise TradeoffError(
            f"An exposure multiplies a count or an amount, and the loss is '{loss.name}'. Give "
            "loss='poisson', 'tweedie' or 'gamma' (--loss)."
        )
    exposure = read_exposure(cells.iloc[data.positions])
    weights = data.weights * exposure**loss.degree
    return replace(
        data,
        y=data.y / exposure[:, None],
        weights=weights,
        weighted=data.weighted or bool((weights != 1).any()),
        exposure=exposure,
        target=data.target.rescaled(exposed=True, exposure_name=str(cells.name)),
    )


def read_exposure(cells: pd.Series) -> Floats:
    exposure = cell.as_floats(cells, "number")
    if len(bad := np.flatnonzero(~(exposure > 0))):
        raise TradeoffError(
            Message(
                f"An exposure is above 0, but '{cells.name}' has ",
                cell.cite(cells, bad),
                ". A row with no exposure says nothing of the rate: drop it, or give it weight 0.",
            )
        )
    return exposure
