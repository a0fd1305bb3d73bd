"""A segment in the user's own names and units."""

import math
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats
from tradeoff.data.columns.column import Column
from tradeoff.data.dataset import Dataset
from tradeoff.diagnosis.segments.search import SegmentRule

_DIGITS = 3  # significant digits of a range's width that its ends are shown to


def describe(data: Dataset, segment: SegmentRule) -> dict[str, Any]:
    """The segment in words, and as values. A range's ends are the least and greatest cell in it."""
    column, cells = data.schema.columns[segment.column], data.values[:, segment.column]
    low, high = None, None
    levels = tuple(column.level_name(segment.levels[k]) for k in column.in_order(segment.levels))
    if segment.blank:
        words = "is blank"
    elif levels:
        words = f"is {' or '.join(levels)}"
    else:
        held = cells[segment.holds(cells)]
        ends = np.array([held.min(), held.max()])
        (low, high), (first, last) = _ends(column, ends)
        words = f"is {first}" if low == high else f"from {first} to {last}"
    return {
        "segment": f"{column.name} {words}",
        "column": column.name,
        "low": low,
        "high": high,
        "levels": levels,
        "blank": segment.blank or (bool(levels) and "(empty)" in levels),
    }


def _ends(column: Column, ends: Floats) -> tuple[list[Any], list[str]]:
    """The two ends in the column's type, and as text."""
    cells = pd.Series(column.cells(ends))
    if column.kind in ("date", "duration"):
        return cells.tolist(), cells.dt.round("s").astype(str).tolist()
    if column.kind == "boolean":
        return cells.tolist(), [str(cell) for cell in cells]
    ends = cells.to_numpy()
    width = ends[1] - ends[0]
    if column.log:  # the lower end may be tiny beside the width
        width = min(width, ends[0])
    if width > 0:
        ends = ends.round(max(_DIGITS - 1 - math.floor(math.log10(width)), 0))
    return cells.tolist(), [f"{end + 0.0:.15g}" for end in ends]


def segment_facts(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """The table's rows, with dates and durations as ISO 8601 text."""
    return [
        {
            name: value.isoformat() if isinstance(value, pd.Timestamp | pd.Timedelta) else value
            for name, value in record.items()
        }
        for record in table.to_dict("records")
    ]
