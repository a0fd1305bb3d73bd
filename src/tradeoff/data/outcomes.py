"""Reading the caller's y as numbers, classes, counts or amounts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Bools, Floats
from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.message import Message, message_of
from tradeoff.data.columns import cells as cell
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
    if counting.all():
        return target, read
    values = np.full((len(columns), read.shape[1]), np.nan)
    values[counting] = read
    return target, values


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
    if (values == 0).any() and not (values > 0).any():
        raise TradeoffError(
            f"'{cells.name}' is 0 in every row, so there is no rate to fit under "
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
