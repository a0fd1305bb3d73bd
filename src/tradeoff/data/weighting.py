"""Weights by a rule, such as 1/x², for noise that grows along a calibration.

They are precision weights: each is the inverse of its row's variance, up to one factor. Where the
variance follows the target they are only a start: `families/reweighting.py` takes them from a fit.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats
from tradeoff.base.errors import TradeoffError, counted, listing
from tradeoff.base.findings import Finding
from tradeoff.base.message import Message, Row
from tradeoff.data.dataset import Dataset
from tradeoff.data.logs import cite_rows, in_own_units
from tradeoff.data.precision import RESPONSE, Precision, smooth_variance

RULES = ("1/x", "1/x^2", "1/y", "1/y^2", "replicates")
_FEWEST_LEVELS = 3  # the levels that need replicates, as a variance function has two parameters
# The variance is held level below this share of the lowest reading. A fit may pass below that
# reading, and at 0 would have no variance.
_LEAST_LEVEL = 0.5
_ROUNDED = 0.01  # relative; a column of weights may have been kept to three digits
_LEAST_SPAN = 1.1  # over a smaller ratio of the readings, equal weights would pass for 1/y
_MOST_RATIO = 1e100  # the largest ratio of two weights, so that sums of squares do not overflow


def as_rule(text: str) -> str | None:
    """The rule that this text spells, as RULES has it, or None."""
    rule = re.sub(r"(²|\*\*2)$", "^2", "".join(text.lower().split()))
    return rule if rule in RULES else None


def with_rule(data: Dataset, text: str) -> tuple[Dataset, list[Finding]]:
    """The dataset with the weights of this rule, and a finding that says what follows from them."""
    if (rule := as_rule(text)) is None:
        raise TradeoffError(
            f"weights takes the values, not a name. Pass table[{text!r}], or one of the rules "
            f"{listing(RULES, len(RULES))}."
        )
    if not data.target.squared:
        raise TradeoffError(
            f"weights='{rule}' says how the noise grows, and so does loss="
            f"'{data.target.loss.name}'. Give one or the other."
        )
    if "x" not in rule and len(data.target.names) > 1:
        raise TradeoffError(
            f"weights='{rule}' differs between the targets {listing(data.target.names)}, but a row "
            "has one weight. Fit one target at a time, or use weights='1/x^2'."
        )
    if rule == "replicates":
        precision, note = _from_replicates(data)
    else:
        precision, note = _along_x(data, rule) if "x" in rule else _along_y(data, rule)
    with np.errstate(divide="ignore", over="ignore"):
        weights = 1 / precision.variances(data.values, data.y[:, 0])
    if not weights.max() <= _MOST_RATIO * weights.min():
        raise TradeoffError(
            Message(
                f"weights='{rule}' would make row ",
                Row(data.positions[weights.argmax()] + 1),
                f" count over {_MOST_RATIO:g} times as much as another. If its value stands for 0, "
                "leave it out.",
            )
        )
    message = (
        f"Rows are weighted by {note} Intervals widen with the noise. The RMSE is weighted too, "
        "so it is near that of the most precise rows."
    )
    target = data.target.rescaled(rule=rule, precision=precision)
    weighted = replace(data, weights=weights, weighted=True, target=target)
    return weighted, [Finding("precision-weights", message)]


def target_in_weights(data: Dataset) -> list[Finding]:
    """For weights given as numbers that are 1/y or 1/y², which are used as they are."""
    y = data.y[:, 0]
    plain = data.target.squared and not data.target.scale.log and len(data.target.names) == 1
    if not (plain and data.weighted and 0 < y.min() < y.max() / _LEAST_SPAN):
        return []
    for rule, power in ("1/y", 1), ("1/y^2", 2):
        if np.ptp(np.log(data.weights) + power * np.log(y)) < _ROUNDED:
            message = (
                f"The weights are {rule} of the readings themselves. That favours readings that "
                "are low by chance, and pulls the fit down. If they stand for noise that grows "
                f"with y, use weights='{rule}' (--weight {rule}), which takes y from the fit."
            )
            return [Finding("target-in-weights", message)]
    return []


def _power_law(rule: str, column: int, logged: bool, along: Floats) -> Precision:
    """Below the lowest value above 0 the variance stays level, so no interval is a point."""
    power, least = 2.0 if rule.endswith("^2") else 1.0, float(along[along > 0].min())
    return Precision(column, logged, 0.0, 1.0, least, power, float(along.max()))


def _along_x(data: Dataset, rule: str) -> tuple[Precision, str]:
    columns = data.schema.columns
    numbers = [index for index, column in enumerate(columns) if column.kind == "number"]
    if len(numbers) != 1:
        found = listing([columns[index].name for index in numbers]) if numbers else "none"
        raise TradeoffError(
            f"weights='{rule}' needs one column of numbers to be x, and X has {found}. Use "
            "weights='1/y^2', or give the weights as numbers."
        )
    [index] = numbers
    name, x = columns[index].name, in_own_units(data).values[:, index]
    if cited := cite_rows(data, x, ~(x >= 0) if x.any() else x == 0):
        raise TradeoffError(
            Message(
                f"weights='{rule}' needs x above 0, or 0 for a blank, but '{name}' has ",
                cited,
                ". If these are logarithms, give x itself. If not, leave those rows out, or use "
                "weights='replicates'.",
            )
        )
    precision = _power_law(rule, index, columns[index].log, x)
    note = f"{rule}, where x is '{name}'."
    if blanks := int(np.count_nonzero(x == 0)):
        note += (
            f" At 0 ({counted(blanks, 'row')}) the weight is that of the lowest standard, "
            f"{precision.least:g}."
        )
    return precision, note


def _along_y(data: Dataset, rule: str) -> tuple[Precision, str]:
    if data.target.scale.log:
        raise TradeoffError(
            f"weights='{rule}' and log_y both allow for noise that grows with y, and together "
            "would allow for it twice. Give one or the other."
        )
    name, y = data.target.names[0], data.y[:, 0]
    if cited := cite_rows(data, y, y <= 0):
        raise TradeoffError(
            Message(
                f"weights='{rule}' needs a target above 0, but '{name}' has ",
                cited,
                f". Leave those rows out, or use weights='{rule.replace('y', 'x')}' or "
                "'replicates'.",
            )
        )
    precision = _power_law(rule, RESPONSE, False, y)
    precision = replace(precision, least=_LEAST_LEVEL * precision.least)
    return precision, f"{rule}, where y is the fitted '{name}'."


def _from_replicates(data: Dataset) -> tuple[Precision, str]:
    y = pd.Series(data.y[:, 0])
    sets = y.groupby(list(data.values.T), dropna=False)
    spread = sets.agg(["mean", "var", "count"]).query("count > 1")
    if len(spread) < _FEWEST_LEVELS or not spread["var"].any():
        found = f"{len(spread)}" if len(spread) < _FEWEST_LEVELS else "only ones that agree exactly"
        raise TradeoffError(
            f"weights='replicates' needs at least {_FEWEST_LEVELS} sets of rows with the same "
            f"features, and the table has {found}. Use weights='1/x^2' or '1/y^2'."
        )
    # Readings that agree exactly were rounded, to a step no larger than their least difference.
    rounding = np.diff(np.unique(y)).min() ** 2 / 12
    means, variances = spread["mean"].to_numpy(), np.maximum(spread["var"].to_numpy(), rounding)
    df = spread["count"].to_numpy() - 1.0
    precision = smooth_variance(RESPONSE, means, variances, df)
    ends = np.array([means.min(), means.max()])
    low, high = np.sqrt(precision.variances(data.values[:2], ends))
    first, last = data.target.scale.from_fit(ends)
    note = (
        f"the spread of {len(spread):,} sets of replicates, smoothed: a standard deviation from "
        f"{low:.2g} at a reading of {first:.3g} to {high:.2g} at {last:.3g}."
    )
    return precision, note
