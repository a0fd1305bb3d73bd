"""From a file of any supported kind to a clean frame."""

import csv
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from tradeoff.base.errors import TradeoffError
from tradeoff.base.files import PathLike
from tradeoff.base.names import find_column, same_name
from tradeoff.data.columns.cells import is_blank
from tradeoff.data.columns.spelling import Spelling
from tradeoff.io.columns import integers_if_whole, typed
from tradeoff.io.compressed import ZIP, unpacked
from tradeoff.io.delimited import read_delimited
from tradeoff.io.options import Options
from tradeoff.io.parquet import frame_of, is_parquet, read_parquet
from tradeoff.io.sheet import Sheet
from tradeoff.io.totals import refuse_totals
from tradeoff.io.workbook import read_workbook

OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_NO_ROWS = "It has column names but no rows."


class NoRows(TradeoffError):
    """Which is no fault in one file among many."""


class Reading(NamedTuple):
    table: pd.DataFrame  # indexed by line
    sheet: Sheet  # the same before its columns had types
    spellings: dict[str, Spelling]
    name: str = ""  # of its file, if it is a piece of a table in parts


def read_table(
    path: PathLike,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header: int | Literal[False] | None = None,
    decimal: Literal[".", ","] | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    missing: Iterable[str] = (),
    categories: Iterable[str] = (),
) -> pd.DataFrame:
    r"""Read delimited text, a workbook or Parquet as a pandas frame.

    The layout, numbers and dates are worked out from the file, so most files need only `path`.
    Where the file is ambiguous, the error names the option to give.

    Parameters
    ----------
    path : str or path-like
        The file, or "-" for standard input. Its kind is told from its content, not its name.
        It may be compressed, or alone in an archive.
    sheet : str or int, optional
        The workbook's sheet, by name or by position from 0 among those that are not hidden. By
        default, the only one of those with a table.
    encoding : str, optional
        The text's encoding. UTF-8, UTF-16 with a byte-order mark and Windows-1252 are detected.
    delimiter : str, optional
        The character between cells, or "tab" or "space". Commas, semicolons, tabs, bars and
        aligned spaces are detected.
    header : int or False, optional
        The line that holds the column names, counting from 1. By default a title or notes above
        the names are skipped. With False no line holds names, and the columns are c1, c2 and so on.
    decimal : {".", ","}, optional
        The decimal mark. Needed if every number reads both ways, as 1,234 does.
    date_order : {"dmy", "mdy"}, optional
        Whether the day or the month comes first. Needed if no date shows it.
    missing : iterable of str, optional
        Further spellings of an empty cell, besides the usual ones such as "NA" and "null".
    categories : iterable of str, optional
        Columns that are labels, though they look like numbers or dates. Among their words, "NA"
        is a label too.

    Returns
    -------
    pandas.DataFrame
        The rows that are not empty, indexed from 0. Numbers and dates are converted (12% is
        0.12), and the columns in `categories` have the dtype "category". Times written with a
        zone come in UTC, without one.

    Raises
    ------
    TradeoffError
        If the file cannot be read or is ambiguous, or has words among its numbers or a closing
        row of totals.

    Warns
    -----
    UserWarning
        If lines among or below the rows were left out as notes, or repeated names numbered.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "standards.csv")
    ...     _ = file.write_text("batch;dose;signal\n1;0,5;12%\n1;1,5;31%\n2;2,5;NA\n")
    ...     table = read_table(file, categories=["batch"])
    >>> table
      batch  dose  signal
    0     1   0.5    0.12
    1     1   1.5    0.31
    2     2   2.5     NaN
    """
    labels = _several(categories)

    def declared(name: str) -> bool:
        return any(same_name(name, label) for label in labels)

    settings = sheet, encoding, delimiter, header, decimal, date_order, _several(missing)
    options = Options(*settings, verbatim=declared, declared=declared, known=labels, plain=True)
    file = read(path, options)
    if file.sheet.notes or file.sheet.repeats:
        warnings.warn(f"{source_name(path)}: {file.sheet.remark()}", stacklevel=2)
    table = file.table.reset_index(drop=True)
    if file.sheet.arrow is not None:  # its columns are views that cannot be written to
        table = table.copy()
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
    with failures_named(source_name(path)):
        content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        return parsed(content, options, every_row)


@contextmanager
def failures_named(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TradeoffError(
            f"Cannot read {name}: {error.strerror or error}".rstrip(". \n") + "."
        ) from error
    except (ValueError, csv.Error) as error:
        raise TradeoffError(f"Cannot read {name}. {str(error).strip()}") from error


def from_arrow(arrow: pa.Table, options: Options, every_row: bool) -> Reading:
    if not arrow.num_rows:
        raise NoRows(_NO_ROWS)
    table = frame_of(arrow)
    table.index += options.lines_before
    for name in [name for name in table if options.spelling(name).missing]:
        table[name] = table[name].mask(options.spelling(name).is_missing(table[name]))
    cells = frame_of(arrow, exact=True).set_axis(table.index) if every_row else table
    converted, spellings = typed(Sheet(table), options)
    return Reading(converted, Sheet(cells, arrow=arrow), spellings)


def parsed(content: bytes, options: Options, every_row: bool) -> Reading:
    content = unpacked(content)
    workbook = content.startswith((ZIP, OLD_WORKBOOK))
    if options.sheet is not None and not workbook:
        raise TradeoffError("It is no workbook, so it has no sheets.")
    if is_parquet(content):
        return from_arrow(read_parquet(content), options, every_row)
    if workbook:
        sheet = read_workbook(content, options)
    else:
        sheet = read_delimited(content, options, as_text=every_row)
    sheet = sheet._replace(cells=_trimmed(sheet.cells, every_row))
    converted, spellings = typed(sheet, options)
    if not every_row:
        if converted.iloc[:, 0].hasnans:  # a row of dashes has only now become empty
            converted = _trimmed(converted, every_row)
        refuse_totals(converted)
    return Reading(converted, sheet, spellings)


def _trimmed(table: pd.DataFrame, every_row: bool) -> pd.DataFrame:
    """Without empty rows, and without columns that have neither a name nor a cell."""
    table = table[[n for n in table if not (n.startswith("unnamed ") and is_blank(table[n]).all())]]
    empty = np.arange(len(table))
    for _, cells in table.items():
        empty = empty[is_blank(cells if len(empty) == len(cells) else cells.iloc[empty])]
        if not len(empty):
            break
    if len(empty) == len(table):
        raise NoRows(_NO_ROWS)
    if every_row and table.shape[1] == 1:  # there, an empty line is an empty cell
        empty = empty[empty > np.delete(np.arange(len(table)), empty).max()]
    return table.drop(table.index[empty]).apply(integers_if_whole) if len(empty) else table
