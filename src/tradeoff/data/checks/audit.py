"""Signs that a validation error will mislead: leaks, copies, groups, time and the like."""

import re

import numpy as np
import pandas as pd

from tradeoff.base.errors import counted
from tradeoff.base.findings import Finding
from tradeoff.data.checks.dominant import dominant_units
from tradeoff.data.checks.leaks import leaks
from tradeoff.data.checks.looks_grouped import looks_grouped
from tradeoff.data.checks.looks_time_ordered import looks_time_ordered
from tradeoff.data.checks.row_numbers import is_the_time
from tradeoff.data.checks.sentinels import sentinels
from tradeoff.data.dataset import Dataset
from tradeoff.data.logs import in_own_units

_HEAD_ROWS = 10  # a row number is a different whole number in each of the first rows
_UNLIKE_SPREADS = 10  # at this ratio the narrower target has a hundredth of the other's variance
_ID_NAME = re.compile(r"(^|[\W_])(id|index|row|rownames?|unnamed)($|[\W_\d])", re.IGNORECASE)


def audit(data: Dataset) -> list[Finding]:
    given = in_own_units(data)
    leaking = leaks(data) | _row_numbers(given)  # one finding for a column that is both
    distinct = given  # copies would pass for groups, or for neighbours in time
    if data.copies is not None:
        distinct = given.take(np.unique(data.copies, return_index=True)[1])
    return [
        *dominant_units(data),
        *sentinels(given),
        *leaking.values(),
        *_duplicate_rows(data),
        *looks_grouped(distinct),
        *looks_time_ordered(distinct),
        *_unlike_targets(data),
    ]


def _row_numbers(data: Dataset) -> dict[int, Finding]:
    """By column, for those that were kept as features."""
    if len(data) < _HEAD_ROWS:
        return {}
    findings = {}
    head = data.values[:_HEAD_ROWS]
    for index in np.flatnonzero((head == np.round(head)).all(axis=0)):
        column, cells = data.schema.columns[index], data.values[:, index]
        if column.kind != "number" or len(np.unique(head[:, index])) < _HEAD_ROWS:
            continue
        offset = cells - data.positions
        counts_rows = (offset == offset[0]).all() or (
            cells.min() in (0, 1) and (np.diff(np.sort(cells)) == 1).all()
        )
        named_like_id = _ID_NAME.search(column.name) and len(np.unique(cells)) == len(cells)
        if named_like_id or (counts_rows and len(data.schema.columns) > 1):
            if is_the_time(data, cells):
                continue
            message = (
                f"Column '{column.name}' looks like a row number. It was kept, but if the rows are "
                "sorted it gives the target away. Leave it out unless it is a real quantity."
            )
            findings[int(index)] = Finding("possible-leak", message)
    return findings


def _duplicate_rows(data: Dataset) -> list[Finding]:
    """Copies within one group or one time need no word: no split separates them."""
    if data.copies is None:
        return []
    together = data.groups if data.groups is not None else data.time
    sides = np.arange(len(data)) if together is None else together
    apart = pd.DataFrame({"copy": data.copies, "side": sides}).drop_duplicates()
    if not (count := int(apart["copy"].duplicated().sum())):
        return []
    effect = (
        "Folds and hold-outs keep copies on one side, so their error is that of rows unlike any "
        "in the table. Leave-one-out, criteria and your own splits do not, and look too good"
        if together is None
        else "They differ in their group or time, so a split can part them and look too good"
    )
    message = (
        f"Found {counted(count, 'row')} identical to an earlier one, target included, which is "
        f"more than chance explains. {effect}. Drop any that are not real repeats."
    )
    return [Finding("duplicate-rows", message)]


def _unlike_targets(data: Dataset) -> list[Finding]:
    targets = data.target.names
    if len(targets) < 2 or data.target.linked:  # a deviance does not grow as the spread does
        return []
    spreads = data.spread(data.y)
    narrowest, widest = np.where(spreads > 0, spreads, np.inf).argmin(), spreads.argmax()
    if spreads[widest] <= _UNLIKE_SPREADS * spreads[narrowest]:
        return []
    message = (
        f"Target '{targets[widest]}' varies {spreads[widest] / spreads[narrowest]:,.0f} times "
        f"as much as '{targets[narrowest]}', which thus hardly counts in the choice or the "
        "error. Put them on one scale, or treat each on its own."
    )
    return [Finding("unlike-targets", message)]
