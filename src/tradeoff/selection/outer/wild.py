"""A row or a few that make up much of the error on new rows, and the cells that cause it."""

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.findings import Finding
from tradeoff.base.message import Message, Row
from tradeoff.data.dataset import Dataset
from tradeoff.families.logs import OnLogs
from tradeoff.present.summaries.error import WildCell
from tradeoff.selection.outer.nested import Nested

_FEWEST_ROWS = 15  # among fewer, one row makes up much of the error by chance
_WILD_SHARE = 0.4  # a wild row makes up at least this share of the total loss
_WILD_MEANS = 12  # a wild row's loss is also at least this many times the mean loss
_MOST_WILD_CELLS = 5  # more are the tail of a feature, not slips
_BULK = 0.02, 0.98  # the quantiles between which a column's ordinary values lie
_FAR = 5  # a cell is wild if it lies this many times their range beyond them


def wild_cell(data: Dataset, nested: Nested) -> WildCell | None:
    """The wild cell in the row with the largest loss, if rows with such cells rule the error."""
    tested = len(np.unique(nested.rows))
    if tested < _FEWEST_ROWS or nested.error.estimate.value <= data.rounding_floor():
        return None
    if _took_logarithm(nested):
        return None
    weights = nested.tested.weights
    losses = data.target.loss.of(nested.tested.y, nested.tested.predictions)
    sums, totals = (np.bincount(nested.rows, w, len(data)) for w in (weights * losses, weights))
    means = sums / np.where(totals > 0, totals, 1)  # a heavy weight does not make a row wild
    order = np.argsort(-means)
    worst, rest = order[:_MOST_WILD_CELLS], order[_MOST_WILD_CELLS:]
    worst = worst[means[worst] * totals[rest].sum() > _WILD_MEANS * sums[rest].sum()]
    if sums[worst].sum() < _WILD_SHARE * sums.sum():
        return None
    distances = _distances(data, worst)
    far = distances.max(axis=1) > _FAR
    rows, share = worst[far], float(sums[worst[far]].sum() / sums.sum())
    if share < max(_WILD_SHARE, _WILD_MEANS / tested):
        return None
    index = int(distances[far][0].argmax())
    column = data.schema.columns[index]
    [cell] = column.cells(data.values[rows[:1], index])
    first, *others = (data.positions[rows] + 1).tolist()
    return WildCell(
        row=first,
        column=column.name,
        value=f"{cell:.15g}" if column.kind == "number" else str(pd.Series([cell]).astype(str)[0]),
        other_rows=tuple(others),
        share=share,
        error_without=float(np.delete(sums, rows).sum() / np.delete(totals, rows).sum()),
    )


def _took_logarithm(nested: Nested) -> bool:
    """Whether most outer folds put a lone feature on a log scale, where large cells are usual."""
    families = [outcome.family for outcome in nested.outcomes]
    return 2 * sum(isinstance(each, OnLogs) and each.x for each in families) > len(families)


def _distances(data: Dataset, rows: Ints) -> Floats:
    """How far these rows lie beyond the bulk of the others, in its range: (rows, columns)."""
    distances = np.zeros((len(rows), len(data.schema.columns)))
    for index, column in enumerate(data.schema.columns):
        cells, others = data.values[rows, index], np.delete(data.values[:, index], rows)
        others = others[~np.isnan(others)]
        if column.kind in ("category", "boolean") or not len(others):
            continue
        low, high = np.quantile(others, _BULK, method="nearest")
        if low == high:  # nearly all cells are alike
            low, high = others.min(), others.max()
        if low < high:
            distances[:, index] = np.nan_to_num(np.maximum(low - cells, cells - high)) / (
                high - low
            )
    return distances


def wild_cell_finding(cell: WildCell) -> Finding:
    rows = f"with {len(cell.other_rows)} like it" if cell.other_rows else "alone"
    message = Message(
        "Row ",
        Row(cell.row),
        f" {rows} makes up much of the error in the outer folds. It has "
        f"{cell.value} in '{cell.column}', far from the other rows. If that is a slip, correct or "
        "empty it. If it is real, try that feature's logarithm.",
    )
    return Finding("heavy-tails", message)


def wild_row(data: Dataset, nested: Nested) -> list[Finding]:
    """A finding if one row makes up much of the error.

    There is none among a few rows or when the error is only rounding: there it happens by chance.
    """
    if cell := wild_cell(data, nested):
        return [wild_cell_finding(cell)]
    tested, share = len(np.unique(nested.rows)), nested.error.worst_share
    if tested < _FEWEST_ROWS or share < max(_WILD_SHARE, _WILD_MEANS / tested):
        return []
    if nested.error.estimate.value <= data.rounding_floor():
        return []
    loss, amount = data.target.loss, "99% or more" if share > 0.99 else f"{share:.0%}"
    total, figure = ("squared error", "the RMSE") if data.target.squared else (loss.label, "that")
    advice = "Check it for a slip."
    if not _took_logarithm(nested):
        advice += " If it lies far out in a feature, try that feature's logarithm."
    if data.target.squared and not data.target.scale.log and data.y.min() > 0:
        advice += " To judge errors in percent, use log_y (--log y)."
    message = Message(
        "Row ",
        Row(data.positions[nested.error.worst] + 1),
        f" alone makes up {amount} of the {total}, so {figure} and its range are rough. {advice}",
    )
    return [Finding("heavy-tails", message)]
