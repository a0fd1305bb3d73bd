"""Finding the row of column names below titles and notes."""

import re
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError
from tradeoff.base.names import matching
from tradeoff.data.columns.patterns import match
from tradeoff.data.columns.spelling import VALUE, is_filled, is_number

TOP_ROWS = 200  # the layout is worked out from these
# The start of a comment. A spreadsheet's #N/A, a rank such as #1 and "# of rooms" are cells.
COMMENT = re.compile(r" *(?:#+(?!N/A|[A-Z/0]+[!?]|\d|#| of )|%+(?= |$)|//|[;!](?= [^;]*$|$)) *")
_FILLED_SHARE = 0.6  # a line with fewer than this share of a row's cells is a title
_YEAR = re.compile(r"(?:1[89]|2[01])\d\d")
# Such as 0..5, O.51, <0.01, 12? or <LOD.
_BROKEN_NUMBER = re.compile(r"[<>≤≥~]?[-+ .,]*(?:[OolI][.,])?\d[\dOol .,]*[?*]?|[<>][A-Z]{2,4}")
_LONGEST_STEP = 10  # between years that are names, as between censuses
_YEARS_BY_CHANCE = 0.2  # the share of measurements that may look like years


class NoNames(TradeoffError):
    """The table starts with its cells, in `row`, which counts from 0."""

    def __init__(self, row: int, cells: str = "numbers") -> None:
        self.row, self.cells, line = row, cells, row + 1
        super().__init__(
            f"Line {line} holds {cells} where the column names should be. If it has no names, give "
            f"header=False (--header none). If these are the names, give header={line} (--header)."
        )


class _Cells:
    """What each cell of the first rows is, and which rows and columns make up the table."""

    def __init__(self, top: Sequence[Sequence[str]]) -> None:
        width = max(map(len, top), default=0)
        padded = [[*map(str.strip, row), *[""] * (width - len(row))] for row in top]
        self.texts = np.array(padded, dtype=object).reshape(len(top), width)
        self.filled = self.texts != ""
        used = np.flatnonzero(self.filled.any(axis=1))
        if not len(used):
            raise TradeoffError("It is empty.")
        texts = pd.Series(self.texts.ravel(), dtype=str)
        self.values = match(texts, VALUE).reshape(self.texts.shape)
        self.words = is_filled(texts).reshape(self.texts.shape) & ~self.values
        body = used[len(used) // 2 :]  # the lower half is taken to be below any title
        self.numeric = self.values[body].sum(axis=0) > self.words[body].sum(axis=0)
        self.width = np.median(self.filled[body].sum(axis=1))
        least = min(self.width, max(2, _FILLED_SHARE * self.width))
        self.wide = [int(row) for row in used if self.filled[row].sum() >= least]

    def is_note(self, row: int) -> bool:
        """Whether the row starts with a label such as "Operator:"."""
        return str(self.texts[row, self.filled[row].argmax()]).endswith(":")

    def names_numbers(self, row: int) -> bool:
        """Whether the row has words, and no numbers, above the columns of numbers."""
        return bool(
            self.words[row, self.numeric].any() and not self.values[row, self.numeric].any()
        )

    def has_failed_reading(self, row: int) -> bool:
        """Whether the row's only word above numbers is itself a number, mistyped or a limit."""
        words = self.texts[row, self.numeric & self.words[row]]
        return len(words) == 1 and bool(_BROKEN_NUMBER.fullmatch(words[0]))

    def recurs(self, row: int) -> bool:
        """Whether the row's words come again in most of those columns whose words repeat.

        A single word above sentences or codes is a name all the same.
        """
        below = [list(filter(None, cells)) for cells in self.texts[row + 1 :].T]
        pairs = list(zip(self.texts[row], below, strict=True))
        again = [word in cells for word, cells in pairs if 1 < len(set(cells)) < len(cells)]
        unlike = (w.isalpha() and sum(map(str.isalpha, c)) < len(c) / 10 for w, c in pairs)
        return sum(again) > len(again) / 2 and not any(unlike)

    def is_title(self, row: int, below: int | None) -> bool:
        """Whether a wide row stands above the names. `below` is the next wide row."""
        if below is None or not self.names_numbers(below):
            return self.is_note(row) and not self.names_numbers(row)
        # A row of words right below the names is their units, and is reported as such later.
        narrower = self.filled[row].sum() < self.filled[below].sum()
        return bool(self.is_note(row) or below != row + 1 or narrower or self.width < 2)

    def names_periods(self, row: int) -> bool:
        """Whether the row has a series of years or dates above numbers that are neither."""
        columns = self.numeric & self.filled[row]
        if columns.sum() < 2:
            return False
        dates = self.values[row:, columns] & ~np.vectorize(is_number)(self.texts[row:, columns])
        if dates[0].all():
            return not dates[1:].any()
        is_year = np.vectorize(lambda text: bool(_YEAR.fullmatch(text)))
        years = is_year(self.texts[row:, columns])
        if len(years) < 2 or not years[0].all() or years[1:].mean() > _YEARS_BY_CHANCE:
            return False
        steps = np.diff(self.texts[row, columns].astype(int))
        steps *= np.sign(steps[0])
        return bool(((steps > 0) & (steps <= _LONGEST_STEP)).all())


def find_header(top: Sequence[Sequence[str]], known: Sequence[str]) -> int:
    """The first wide row with a `known` name, or with names above the columns of numbers."""
    cells = _Cells(top)
    for row, below in zip(cells.wide, [*cells.wide[1:], None], strict=True):
        if cells.is_title(row, below):
            continue
        if any(matching(word, known) for word in cells.texts[row, cells.words[row]]):
            return row
        if cells.has_failed_reading(row):
            raise NoNames(row)
        if not cells.numeric.any() and cells.width > 1 and cells.recurs(row):
            raise NoNames(row, "words that recur below it")
        if not cells.numeric.any() or cells.words[row, cells.numeric].any():
            return row
        if cells.names_periods(row):
            return row
        if cells.width == 2 and row and cells.words[row - 1].any() and len(top[row - 1]) > 1:
            return row - 1  # one of two columns has no name, as a table's index has none
        raise NoNames(row)
    return cells.wide[0]


def first_row(top: Sequence[Sequence[str]]) -> int:
    """Where a table with no names starts: below the lines that are narrow and hold no number."""
    cells = _Cells(top)
    return min([cells.wide[0], *np.flatnonzero(cells.values.any(axis=1)).tolist()])


def column_names(cells: Sequence[object], width: int) -> dict[str, str]:
    """A name for each of so many columns, no two alike, and the name that it was given."""
    given = [" ".join(str(cell).replace("\ufeff", "").split()) for cell in cells]
    padded = [*given, *[""] * width][:width]
    names = [name or f"unnamed {place}" for place, name in enumerate(padded, 1)]
    return dict(zip(numbered(names), names, strict=True))


def numbered(names: Iterable[str]) -> list[str]:
    """With a second 'charge' as 'charge_2', unless another has that name."""
    names, found = list(names), dict[str, None]()
    taken = set(names)
    for name in names:
        others = (f"{name}_{number}" for number in count(2))
        own = next(each for each in others if each not in taken) if name in found else name
        taken.add(own)
        found[own] = None
    return list(found)
