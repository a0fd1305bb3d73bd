"""One sheet of a workbook."""

import datetime
import io
import re
from numbers import Real
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from tradeoff.base.errors import TradeoffError, listing, suggestion
from tradeoff.data.columns.cells import label
from tradeoff.data.columns.spelling import is_value
from tradeoff.io.header import TOP_ROWS, column_names, find_header, first_row
from tradeoff.io.notes import Shape, closing_notes, refuse_second_table
from tradeoff.io.options import Options
from tradeoff.io.sheet import Sheet

_Rows = list[list[Any]]
_Merge = tuple[tuple[int, int], tuple[int, int]]  # the first and last cell, as (row, column)

_FEWEST_TABLE_ROWS = 3  # a sheet with fewer rows of numbers is taken for notes
_FIRST_DAYS = 3  # a column that starts after this day of the epoch holds dates, not durations


def read_workbook(content: bytes, options: Options) -> Sheet:
    """The cells under their names and row numbers. An error cell comes as an empty one."""
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            sheet = book.get_sheet_by_name(_sheet_name(book, options.sheet))
            rows, merges = sheet.to_python(skip_empty_area=False), sheet.merged_cell_ranges
    except CalamineError as error:
        raise TradeoffError(f"It is no readable workbook: {error}.") from error
    top = [[label(cell) for cell in row] for row in rows[: TOP_ROWS + (options.header or 0)]]
    if options.header is False:
        start, names = first_row(top), [f"c{k + 1}" for k in range(len(top[0]))]
    elif (start := options.header or find_header(top, options.known) + 1) <= len(top):
        names = top[start - 1]
    else:
        raise TradeoffError(f"It has no row {start}.")
    _fill_merged(rows, merges or [], start)
    shape = Shape.of(top[start:], len(names), "\t", options.missing_in(names))
    last = [[label(cell) for cell in row] for row in rows[start:][-TOP_ROWS:]]
    below, notes = closing_notes(last, shape)
    rows = rows[start : len(rows) - below]
    texts = (([label(cell) for cell in row], line) for line, row in enumerate(rows, start + 1))
    refuse_second_table(texts, names, shape)
    lines = pd.RangeIndex(start + 1, start + 1 + len(rows))
    columns = column_names(names, len(names))
    cells = pd.DataFrame(rows, lines, list(columns), dtype=object).apply(_with_long_times)
    # A workbook counts days from 1900 or from 1904, and its own function knows which.
    return Sheet(cells, columns, notes=notes, epoch="DATE(1970,1,1)")


def _duration(cell: Any) -> Any:
    """From 24:00 on, a time comes as one of the workbook's first days, or in .ods as PT24H30M."""
    if isinstance(cell, str) and re.fullmatch(r"-?PT\d+H\d+M[\d.]*S?", cell):
        return pd.Timedelta(cell.replace("PT", "").lower()).to_pytimedelta()
    if isinstance(cell, datetime.date) and cell.year in (1900, 1904):
        # Day 60 is 29 February 1900, which only spreadsheets have.
        zero = "1904-01-01" if cell.year == 1904 else f"1899-12-{31 - (cell.month > 2)}"
        return (pd.Timestamp(cell) - pd.Timestamp(zero)).to_pytimedelta()
    return cell


def _with_long_times(cells: pd.Series) -> pd.Series:
    """A column with no later date, and a time of day in the first days, holds durations."""
    read = [_duration(cell) for cell in cells.unique() if not isinstance(cell, Real)]
    timed = any(isinstance(cell, datetime.time) for cell in read)
    timed |= any(getattr(cell, "seconds", 0) and cell.days <= _FIRST_DAYS for cell in read)
    dated = any(isinstance(cell, datetime.date) for cell in read)
    return pd.Series(map(_duration, cells), cells.index, object) if timed and not dated else cells


def _fill_merged(rows: _Rows, merges: list[_Merge], start: int) -> None:
    """Give each cell of a merge from row `start` on the value that the sheet shows across it.

    A merge that is alone in its row is a heading or a note, and is not repeated sideways.
    """
    for (top, left), (bottom, right) in sorted(merges):
        if not start <= top < len(rows) or left >= len(rows[top]):
            continue
        value, alone = rows[top][left], sum(cell != "" for cell in rows[top]) == 1
        if alone and right > left:
            continue
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = [value] * len(row[left : right + 1])


def _sheet_name(book: CalamineWorkbook, asked: str | int | None) -> str:
    """The sheet asked for, or else the only one with a table. A hidden one needs its name."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if isinstance(asked, int) and 0 <= asked < len(names):
        return names[asked]
    if asked is not None:
        names = [sheet.name for sheet in sheets]
        alike = [name for name in names if name.strip().casefold() == str(asked).strip().casefold()]
        if not alike:
            raise TradeoffError(f"It has no sheet '{asked}'. {suggestion(asked, names)}")
        return alike[0]
    tables = names if len(names) == 1 else [name for name in names if _holds_a_table(book, name)]
    if len(tables) != 1:
        raise TradeoffError(
            f"It has the sheets {listing(names, 12)}. Name one with sheet (--sheet)."
        )
    return tables[0]


def _holds_a_table(book: CalamineWorkbook, name: str) -> bool:
    """Whether enough rows have a number, a date or a time."""
    top = book.get_sheet_by_name(name).to_python(skip_empty_area=False, nrows=TOP_ROWS)
    return sum(any(is_value(label(cell)) for cell in row) for row in top) >= _FEWEST_TABLE_ROWS
