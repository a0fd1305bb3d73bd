"""A table that was read, written again in pieces: as Parquet, or as CSV safe for a spreadsheet."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa

from tradeoff.base.errors import TradeoffError
from tradeoff.base.files import PARQUET_MARK
from tradeoff.data.columns.cells import kind_of
from tradeoff.data.columns.numerals import NUMBER, UNDER, marks_shown, with_point
from tradeoff.data.columns.patterns import match
from tradeoff.data.columns.spelling import is_filled
from tradeoff.io.columns import cell_text
from tradeoff.io.header import numbered
from tradeoff.io.parquet import named_columns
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


def as_csv(file: Reading, added: dict[str, Any]) -> tuple[bytes, bytes]:
    """The line of names and the rows: the file's cells, and columns added under new names."""
    columns = [_written(file, name) for name in file.sheet.cells]
    for values in added.values():  # classes are the user's text, so they are escaped too
        cells = pd.Series(values, file.sheet.cells.index)
        columns.append(_escape_formulas(cells.astype(str)) if values.dtype == object else cells)
    header = _escape_formulas(pd.Series(numbered([*file.sheet.cells, *added]))).tolist()
    table = pd.concat(columns, axis=1)
    names = table.iloc[:0].to_csv(index=False, header=header, lineterminator="\n")
    rows = table.to_csv(index=False, header=False, lineterminator="\n")
    encoding = "utf-8-sig" if file.sheet.marked else "utf-8"  # Excel needs the mark to know UTF-8
    return names.encode(encoding), rows.encode()


def write_csv(pieces: Iterable[tuple[bytes, bytes]], write: Callable[[bytes], object]) -> None:
    for number, (names, rows) in enumerate(pieces):
        write(rows if number else names + rows)


def as_arrow(file: Reading, added: dict[str, Any]) -> pa.Table:
    """Parquet's own columns, or else those that were read, and the added ones.

    Whole numbers from text become floats, since another piece of their column may have a fraction.
    """
    if (table := file.sheet.arrow) is None:
        whole = file.table.select_dtypes("integer", exclude="timedelta")
        table = pa.Table.from_pandas(
            file.table.astype(dict.fromkeys(whole, float)), preserve_index=False
        )
    table = table.select([each.name for each in named_columns(table.schema)])
    columns = [*table.columns, *map(pa.array, added.values())]
    return pa.table(columns, numbered([*table.column_names, *added]), metadata={PARQUET_MARK: b""})


def write_parquet(pieces: Iterable[pa.Table], file: BinaryIO) -> None:
    """In the types of the first piece. Floats get no dictionary, which is slow to try."""
    from pyarrow import parquet

    with ExitStack() as stack:
        writer = None
        for piece in pieces:
            if writer is None:
                coded = [each.name for each in piece.schema if not pa.types.is_floating(each.type)]
                writer = parquet.ParquetWriter(file, piece.schema, use_dictionary=coded)
                stack.enter_context(writer)
            columns = map(_as_type, piece.columns, writer.schema)
            writer.write_table(pa.table(list(columns), schema=writer.schema))


def _as_type(column: pa.ChunkedArray, field: pa.Field) -> Any:
    if column.null_count == len(column):
        return pa.nulls(len(column), field.type)
    if column.type != field.type and pa.types.is_floating(field.type) != pa.types.is_floating(
        column.type
    ):
        raise TradeoffError(
            f"Column '{field.name}' starts as {field.type} and goes on as {column.type}, and a "
            "column of Parquet has one type. Write CSV instead."
        )
    return column.cast(field.type)
