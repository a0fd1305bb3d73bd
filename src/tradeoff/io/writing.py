"""A table that was read, as CSV that is safe to open in a spreadsheet."""

from typing import Any

import pandas as pd

from tradeoff.data.columns.cells import kind_of
from tradeoff.data.columns.numerals import NUMBER, UNDER, marks_shown, with_point
from tradeoff.data.columns.patterns import match
from tradeoff.data.columns.spelling import is_filled
from tradeoff.io.columns import cell_text
from tradeoff.io.header import numbered
from tradeoff.io.table import Reading


def _escape_formulas(texts: pd.Series) -> pd.Series:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula.

    Only a number without letters is safe: -R$50 and -EUR5 refer to cells.
    """
    live = texts.str.match(r"\s*[-=+@＝＋－＠]|[\t\r]").to_numpy(dtype=bool, copy=True)
    signed = texts[live].str.rstrip()
    live[live] = ~match(signed, NUMBER) | signed.str.contains("[A-DF-Za-df-z]").to_numpy(dtype=bool)
    return texts.mask(live, "'" + texts)


def _written(file: Reading, name: str) -> pd.Series:
    """A column's cells as they stood, but with a decimal point, so that the output has one mark."""
    cells, mark = file.sheet.cells[name], file.spellings[name].decimal
    if kind_of(cells) != "category" and cells.dtype != object:
        return cells
    texts = (
        cells.astype(object).map(lambda c: c if isinstance(c, str) else cell_text(c)).astype(str)
    )
    if mark != ".":
        typed = texts[[isinstance(cell, str) for cell in cells]].str.strip()
        typed = typed[is_filled(typed)]
        numeric = typed[match(typed, UNDER[","])]
        # Without a comma, 10.100.200.123 is a label and no number of thousands.
        fractions = len(numeric) == len(typed) and typed.str.contains(",").any()
        fitted = mark and kind_of(file.table[name]) == "number"
        if fitted or (fractions and (mark or marks_shown(numeric))):
            texts[typed.index] = with_point(typed, ",")
    return _escape_formulas(texts)


def as_csv(file: Reading, added: dict[str, Any]) -> str:
    """The file's cells, and columns added under names not yet taken."""
    columns = [_written(file, name) for name in file.sheet.cells]
    for values in added.values():  # classes are the user's text, so they are escaped too
        cells = pd.Series(values, file.sheet.cells.index)
        columns.append(_escape_formulas(cells.astype(str)) if values.dtype == object else cells)
    header = _escape_formulas(pd.Series(numbered([*file.sheet.cells, *added]))).tolist()
    text = pd.concat(columns, axis=1).to_csv(index=False, header=header, lineterminator="\n")
    return f"\ufeff{text}" if file.sheet.marked else str(text)  # Excel needs the mark to know UTF-8
