"""What text spells, and how a column spells it. Files and frames share these rules."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Bools, Ints
from tradeoff.data.columns import dates, numerals, times
from tradeoff.data.columns.patterns import match

Kind = Literal["number", "boolean", "date", "duration", "category"]

_STARS = tuple("*" * count for count in range(1, 21))  # Fortran fills a field that overflows
# MISSING is empty in any column of a file. _NO_QUANTITY is empty only among numbers and dates,
# because elsewhere it may be a category's name.
MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "NaT")
_NO_QUANTITY = frozenset(
    {word.lower() for word in MISSING}
    | {"n.a.", "none", "nil", "missing", "\\n", "?", *_STARS}
    | {"-", "--", "---", "–", "—", ".", "..", "...", "…"}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
VALUE = f"{numerals.NUMBER}|{dates.DATE}|{times.CLOCK}"
# A code such as QB 771, qb4 or V45, but not a number with a word (about 5, 15K) or a typo (O5).
_CODE = "(?:[A-Z](?:[A-Z/ ]|[.][A-Z/]).*|[A-NP-Za-kmnp-z][^ ]*)[0-9][^ ]*"
_DIGIT_CODE = "[0-9]+|[0-9]{3}[.][0-9]+"  # such as 7001, or the diagnosis 250.01
# Digit codes are text if the column has this many other codes, and they are this share of it.
_FEWEST_CODES, _CODE_SHARE = 3, 0.05


@dataclass(frozen=True)
class Spelling:
    """How a column's text was read, so that new rows are read alike. Empty stands for unknown.

    The fields are part of the model file's format.
    """

    missing: tuple[str, ...] = ()  # the user's own spellings of an empty cell
    decimal: str = ""
    delimiter: str = ""  # of the file that had this decimal mark
    date_order: str = ""
    unit: str = ""  # or currency, or %
    largest: float = 1.0  # the size of the largest number, if above 1

    @property
    def codes(self) -> list[float]:
        """The numbers that stand for an empty cell."""
        numbers = pd.to_numeric(pd.Series(self.missing, dtype=object), errors="coerce")
        return [float(number) for number in numbers.dropna()]

    def is_missing(self, cells: pd.Series) -> Bools:
        """Which cells, of any type, are among `missing`. The code -999 is also -999.0."""
        cells = cells.astype(float) if pd.api.types.infer_dtype(cells) == "decimal" else cells
        if cells.dtype.kind in "iuf":  # in single precision, -999.9 is another number
            precision = cells.dtype.type if cells.dtype.kind == "f" else float
            return np.asarray(cells.isin([precision(code) for code in self.codes]), dtype=bool)
        texts = cells.astype(str).str.strip()
        bare = texts.str.replace(r"[.,]00?$| 00:00:00$", "", regex=True)
        whole = [f"{code:.15g}" for code in self.codes]
        return np.asarray(texts.isin(self.missing) | bare.isin([*self.missing, *whole]))

    def checked(self, numbers: pd.Series, cells: pd.Series) -> pd.Series:
        """The `numbers` that were read from `cells` of any type, with the codes emptied.

        20 and 20% differ a hundredfold, so one stands in for the other only as a share.
        """
        if cells.dtype.kind != "O" and not self.missing and self.unit != "%":
            return numbers
        percent = np.zeros(len(cells), bool)
        if cells.dtype.kind == "O":
            percent = match(cells.astype(str), ".*%.*")
        if self.codes and (coded := self.is_missing(numbers) & ~percent).any():
            numbers = numbers.mask(coded)
        wrong = percent & (self.largest > 1)
        if self.unit == "%":
            wrong = ~percent & (np.abs(numbers.to_numpy(float, na_value=np.nan)) > self.largest)
        if wrong.any():
            raise numerals.other_unit(cells[wrong], self.unit or "plain numbers")
        return numbers

    def decimal_between(self, delimiter: str) -> str:
        """The mark to expect in a new file. Saved with other delimiters, it may have the other."""
        foreign = delimiter != self.delimiter and delimiter == {".": ";", ",": ","}.get(
            self.decimal
        )
        return "" if foreign else self.decimal


UNKNOWN = Spelling()


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(numerals.NUMBER, cell.strip()))


def is_value(cell: str) -> bool:
    """Whether it is a number, a date or a time."""
    return bool(re.fullmatch(VALUE, cell.strip()))


def is_word(cell: str) -> bool:
    """Whether it is neither a value nor a sign that one is missing."""
    return not is_value(cell) and cell.strip().lower() not in _NO_QUANTITY


def is_filled(texts: pd.Series) -> Bools:
    """Which cells are not empty, if their column holds quantities."""
    return ~texts.str.lower().isin(_NO_QUANTITY).to_numpy()


def kind_spelled(texts: pd.Series, counts: Ints) -> Kind:
    """What most cells of a column are, given its different texts and the rows of each.

    Booleans, measures and durations need all cells, as 1:10 may be a ratio.
    """
    filled = is_filled(texts)
    if counts @ texts.isin(_STARS) > counts @ filled:
        return "category"  # ratings or marks of significance, not a few numbers that overflowed
    texts, counts = texts[filled], counts[filled]
    if match(texts, "(?i:true|false)").all():
        return "boolean" if len(texts) else "number"
    if counts @ (numeric := match(texts, numerals.NUMBER)) > counts.sum() / 2:
        codes = match(texts[~numeric], _CODE).sum()
        many = codes >= max(_FEWEST_CODES, _CODE_SHARE * len(texts), (~numeric).sum() / 2)
        if not (many and match(texts[numeric], _DIGIT_CODE).all()):
            return "number"
    elif counts @ match(texts, dates.DATE) > counts.sum() / 2:
        return "date"
    elif match(texts, times.CLOCK).all():
        return "duration"
    return "number" if numerals.are_measures(texts) else "category"


def quantities(texts: pd.Series, unit: bool) -> pd.Series:
    """Those of the texts that are numbers or, in a column that has a `unit`, measures."""
    return texts[match(texts, f"{numerals.NUMBER}|{numerals.MEASURE}" if unit else numerals.NUMBER)]


def spelling_of(texts: pd.Series, kind: Kind, fitted: Spelling = UNKNOWN) -> Spelling:
    """For a frame's column, which has no delimiter and asks no other column."""
    if kind == "date":
        return replace(fitted, date_order=dates.date_order(texts, fitted.date_order))
    if kind != "number":
        return fitted
    amounts = quantities(texts, unit=bool(fitted.unit) or fitted == UNKNOWN)
    mark = numerals.decimal_mark([amounts], ",", fitted.decimal)
    return replace(fitted, decimal=mark, unit=numerals.unit_of(amounts, fitted.unit))


def parsed(texts: pd.Series, kind: Kind, spelling: Spelling) -> pd.Series:
    """The texts as values: NaN for one that is not of this kind."""
    if kind == "date":
        return dates.as_dates(texts, spelling.date_order)
    if kind == "duration":
        spans = times.parse_clock(texts)
        worded = texts[spans.isna() & texts.str.contains("^[^:]*[a-zA-Z]")]  # such as 90min
        return spans.fillna(pd.to_timedelta(worded, errors="coerce").dt.as_unit("us"))
    if kind == "boolean":
        return texts.str.lower().map({"false": False, "true": True}).astype("boolean")
    numbers = quantities(texts, bool(spelling.unit))
    return numerals.as_numbers(numbers, spelling.decimal or ".").reindex(texts.index)
