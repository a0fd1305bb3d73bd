"""Columns that only number the rows. In a sorted table they give the target away.

A year, a day or a dose may count 1, 2, 3 too, so a column is left out only if its name also says
that it is a label.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats
from tradeoff.base.findings import Finding
from tradeoff.data.dataset import Dataset

_FEWEST_CELLS = 5  # fewer whole numbers may all differ by chance
_DISTINCT_SHARE = 0.95  # it is under 1, since a few rows may have been entered twice

# Both are matched against a whole name, as `name_words` gives it. The first kind of name marks any
# distinct whole numbers as labels. The second has other meanings, so the cells must also count.
_LABEL = re.compile(
    r"(.+ )?id( no| nr| num| number| \d+)?|(row|record) ?(id|names?|no|nr|num|number|index)"
    r"|identifier|index|idx|unnamed( \d+)*|level 0|index level 0|"
)
_COUNTER = re.compile(
    r"id .+|rows?|no|nr|(s|sl|sr) ?no"
    r"|(obs|observation|case|record|serial|entry|sample|subject|patient)( no| nr| number| index)?"
)


class ChosenColumns(NamedTuple):
    """A table of which the user named each column as a feature, so that none is left out."""

    table: pd.DataFrame


def is_the_time(data: Dataset, cells: Floats) -> bool:
    """Whether the column is in the order of the time, in which every split runs forward."""
    return data.time is not None and bool((np.argsort(cells) == np.argsort(data.time)).all())


def without_row_numbers(
    data: Dataset, wanted: Collection[object], spacing: float
) -> tuple[Dataset, list[Finding]]:
    """`wanted` holds the names or places of columns that stay in any case.

    The rows are one in every `spacing` of their table's.
    """
    schema = data.schema
    if not schema.named:
        return data, []
    names = {str(each) for each in wanted}
    dropped = [
        index
        for index, column in enumerate(schema.columns)
        if column.kind == "number"
        and _labels_rows(column.name, data.values[:, index], spacing)
        and column.name not in names
        and schema.given.index(column.name) not in wanted
        and not is_the_time(data, data.values[:, index])
    ]
    if len(dropped) in (0, len(schema.columns)):
        return data, []
    findings = [
        Finding(
            "column-dropped",
            f"Column '{schema.names[index]}' looks like a row number, and was left out: in sorted "
            "rows it would give the target away. If it is a real quantity, rename it after what "
            "it measures, or list it in --features.",
        )
        for index in dropped
    ]
    columns = tuple(column for index, column in enumerate(schema.columns) if index not in dropped)
    values = np.delete(data.values, dropped, axis=1)
    complete = data.complete or not np.isnan(values).any()
    schema = replace(schema, columns=columns)
    return replace(data, schema=schema, values=values, complete=complete), findings


def name_words(name: str) -> str:
    """In lower case with single spaces, so that PassengerId and passenger_id agree."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _labels_rows(name: str, cells: Floats, spacing: float) -> bool:
    words = name_words(name)
    is_label = _LABEL.fullmatch(words)
    if not (is_label or _COUNTER.fullmatch(words)):
        return False
    filled = cells[~np.isnan(cells)]
    distinct = np.unique(filled)
    if len(distinct) < max(_FEWEST_CELLS, _DISTINCT_SHARE * len(filled)):
        return False
    if (distinct != distinct.round()).any():
        return False
    return bool(is_label or np.median(np.diff(distinct)) <= spacing)
