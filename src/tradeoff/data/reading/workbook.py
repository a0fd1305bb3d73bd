"""One sheet of a workbook."""

import io
from numbers import Real

import pandas as pd

from tradeoff.base.errors import TradeoffError, listing, suggestion
from tradeoff.data.cells import label
from tradeoff.data.reading.header import TOP_ROWS, column_names, find_header
from tradeoff.data.reading.options import Options


def read_workbook(content: bytes, options: Options) -> pd.DataFrame:
    """The cells under their names and row numbers. An error cell comes as an empty one."""
    import python_calamine

    try:
        with pd.ExcelFile(io.BytesIO(content), engine="calamine") as book:
            sheet = _sheet(book, options.sheet)
            grid = pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False)
    except python_calamine.CalamineError as error:
        raise TradeoffError(f"It is no readable workbook: {error}.") from error
    top = [[label(cell) for cell in row] for row in grid.head(TOP_ROWS).to_numpy()]
    header = find_header(top) if options.header is None else options.header - 1
    if header >= len(top):
        raise TradeoffError(f"It has no row {options.header} among its first {len(top)}.")
    grid.index += 1
    return grid.iloc[header + 1 :].set_axis(column_names(top[header], grid.shape[1]), axis=1)


def _sheet(book: pd.ExcelFile, asked: str | int | None) -> str:
    names: list[str] = book.sheet_names
    if isinstance(asked, int) and 0 <= asked < len(names):
        return names[asked]
    if asked is not None:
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


def _holds_a_table(book: pd.ExcelFile, name: str) -> bool:
    """As a sheet of notes does not: three rows with something that starts as a number."""
    top = pd.read_excel(book, name, header=None, dtype=object, na_filter=False, nrows=TOP_ROWS)
    numbers = top.map(lambda cell: isinstance(cell, Real) or str(cell)[:1].isdigit())
    return bool(numbers.any(axis=1).sum() >= 3)
