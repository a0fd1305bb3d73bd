"""Finding the row of column names below titles and notes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError, listing
from tradeoff.data.reading.dates import is_date
from tradeoff.data.reading.numbers import is_number
from tradeoff.data.reading.options import MISSING_QUANTITY

TOP_ROWS = 200


def squared(rows: Sequence[Sequence[str]], width: int) -> Any:
    """As an array, with short rows padded."""
    padded = [[*row, *[""] * (width - len(row))] for row in rows]
    return np.array(padded, dtype=object).reshape(len(rows), width)


def find_header(top: Sequence[Sequence[str]]) -> int:
    """The first wide row with words above the columns of numbers."""
    cells = squared(top, max(map(len, top), default=0))
    texts = pd.Series(cells.ravel(), dtype=str).str.strip()
    filled = (texts != "").to_numpy().reshape(cells.shape)
    values = (is_number(texts) | is_date(texts)).to_numpy().reshape(cells.shape)
    words = (
        filled & ~values & ~texts.str.lower().isin(MISSING_QUANTITY).to_numpy().reshape(cells.shape)
    )
    used = np.flatnonzero(filled.any(axis=1))
    if not len(used):
        raise TradeoffError("It is empty.")
    body = used[len(used) // 2 :]
    numeric = values[body].sum(axis=0) > words[body].sum(axis=0)
    width = np.median(filled[body].sum(axis=1))
    wide = [int(row) for row in used if filled[row].sum() >= min(width, max(2, 0.6 * width))]

    def is_note(row: int) -> bool:
        first = str(cells[row, filled[row].argmax()]).strip()
        return first.endswith(":") or first.startswith(("# ", "sep="))

    def names_numbers(row: int) -> bool:
        return bool(words[row, numeric].any() and not values[row, numeric].any())

    for row, below in zip(wide, [*wide[1:], None], strict=True):
        titled = below is not None and names_numbers(below)
        # A row of words right below the names is their units, and is reported as such later.
        apart = titled and (
            below != row + 1 or filled[row].sum() < filled[below].sum() or width < 2
        )
        if (titled and is_note(row)) or apart or (is_note(row) and not names_numbers(row)):
            continue
        if numeric.any() and not words[row, numeric].any():
            if width == 2 and row and words[row - 1].any() and len(top[row - 1]) > 1:
                return row - 1  # one of two columns has no name, as a table's index has none
            raise TradeoffError(
                f"Line {row + 1} holds numbers where the column names should be. Add a row of "
                f"names or, if these are the names, give header={row + 1} (--header)."
            )
        return int(row)
    return int(wide[0])


def column_names(cells: Sequence[object], width: int) -> list[str]:
    given = [" ".join(str(cell).replace("\ufeff", "").split()) for cell in cells]
    names = [
        name or f"unnamed {place}" for place, name in enumerate([*given, *[""] * width][:width], 1)
    ]
    index = pd.Index(names)
    if index.has_duplicates:
        twins = listing(index[index.duplicated()].unique())
        raise TradeoffError(f"More than one column is named {twins}. Rename one.")
    return names
