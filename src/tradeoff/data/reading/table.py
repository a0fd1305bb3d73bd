"""From a file of any supported kind to a clean frame."""

import csv
import io
import os
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError
from tradeoff.base.files import PathLike
from tradeoff.base.names import find_column, same_name
from tradeoff.data.cells import is_blank
from tradeoff.data.reading.columns import typed
from tradeoff.data.reading.delimited import read_delimited
from tradeoff.data.reading.options import Options
from tradeoff.data.reading.totals import refuse_totals
from tradeoff.data.reading.workbook import read_workbook


class Reading(NamedTuple):
    """The `table`, and its `cells` before they had types. Both are indexed by line."""

    table: pd.DataFrame
    cells: pd.DataFrame
    decimal: str | None
    places: dict[str, int]  # of the columns, as a spreadsheet shows the file; none for Parquet


def read_table(
    path: PathLike,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header: int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    missing: Iterable[str] = (),
    categories: Iterable[str] = (),
) -> pd.DataFrame:
    """Read delimited text, a workbook or Parquet; "-" is standard input.

    The layout, numbers and dates are worked out from the file. Where that is ambiguous, the error
    names the option to give: `header` is the line of the column names, counting from 1; `decimal`
    is "." or ","; `date_order` is "dmy" or "mdy"; `missing` lists further spellings of an empty
    cell; and `categories` names columns that are labels, though they look like numbers or dates.
    """
    labels = _several(categories)
    options = Options(
        sheet,
        encoding,
        delimiter,
        header,
        decimal,
        date_order,
        _several(missing),
        lambda name: any(same_name(name, label) for label in labels),
    )
    table = read(path, options).table.reset_index(drop=True)
    found = [find_column(label, list(table.columns), source_name(path)) for label in labels]
    return table.astype(dict.fromkeys(found, "category")) if found else table


def _several(values: Iterable[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(map(str, values))


def source_name(path: PathLike) -> str:
    return "standard input" if path == "-" else os.fspath(path)


def read(path: PathLike, options: Options, every_row: bool = False) -> Reading:
    """With `every_row`, the cells keep their spelling, and a row of NA or of totals stays."""
    if not isinstance(path, str | os.PathLike):
        raise TradeoffError(f"read_table takes a file's name, not a {type(path).__name__}.")
    try:
        content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        return _parsed(content, options, every_row)
    except OSError as error:
        raise TradeoffError(
            f"Cannot read {source_name(path)}: {error.strerror or error}."
        ) from error
    except (ValueError, csv.Error, pd.errors.ParserWarning) as error:
        raise TradeoffError(f"Cannot read {source_name(path)}. {str(error).strip()}") from error


def _parsed(content: bytes, options: Options, every_row: bool) -> Reading:
    workbook = content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    if options.sheet is not None and not workbook:
        raise TradeoffError("It is no workbook, so it has no sheets.")
    if content.startswith(b"PAR1") and b"\0" in content[:1000]:
        table = _parquet(content)
        texts = [name for name in table if pd.api.types.infer_dtype(table[name]) == "string"]
        converted, mark = typed(table[texts], options)
        # Whole numbers with an empty cell among them would come back as rounded floats.
        cells = _parquet(content, dtype_backend="numpy_nullable") if every_row else table
        return Reading(table.assign(**converted), cells, mark, {})
    if workbook:
        table = read_workbook(content, options)
    else:
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)  # it would lose cells
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            table, options = read_delimited(content, options, every_row)
    cells = _trimmed(table, every_row)
    converted, mark = typed(cells, options)
    if not every_row:
        refuse_totals(converted)
    return Reading(converted, cells, mark, {name: k for k, name in enumerate(table.columns)})


def _parquet(content: bytes, **settings: Any) -> pd.DataFrame:
    table = pd.read_parquet(io.BytesIO(content), **settings)
    table = table.reset_index(drop=not any(table.index.names)).rename(columns=str)
    return table.set_axis(table.index + 1)


def _trimmed(table: pd.DataFrame, every_row: bool) -> pd.DataFrame:
    """Without empty rows, and without columns that have neither a name nor a cell."""
    table = table[[n for n in table if not (n.startswith("unnamed ") and is_blank(table[n]).all())]]
    empty = np.arange(len(table))
    for _, cells in table.items():
        empty = empty[is_blank(cells.iloc[empty])]
    if len(empty) == len(table):
        raise TradeoffError("It has column names but no rows.")
    if every_row and table.shape[1] == 1:  # there, an empty line is an empty cell
        empty = empty[empty > np.delete(np.arange(len(table)), empty).max()]
    if not len(empty):
        return table
    table = table.drop(table.index[empty])
    floats = table.select_dtypes(float)  # whole numbers among them were floats only for those rows
    return table.astype(
        dict.fromkeys(floats.columns[((floats % 1 == 0) & (floats.abs() < 2**53)).all()], int)
    )
