"""Delimited text, split into cells by pandas."""

import csv
import io
import itertools
import re
import tempfile
import warnings
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from tradeoff.base.errors import TradeoffError
from tradeoff.data.columns.numerals import UNDER, share_marked
from tradeoff.data.columns.spelling import MISSING, quantities
from tradeoff.io import notes
from tradeoff.io.delimiter import find_delimiter, from_fixed_width, unpadded
from tradeoff.io.header import TOP_ROWS, column_names
from tradeoff.io.layout import Row, find_layout, rows_of
from tradeoff.io.notes import Shape, lines_of
from tradeoff.io.options import Options
from tradeoff.io.sheet import Sheet
from tradeoff.io.text import as_lines

_SAMPLED_CHARACTERS = 200_000  # for the delimiter
_LARGE_FILE = 2**23  # characters, from which parsing on all cores repays a temporary file
_LONGEST_CELL = 2**31 - 1  # the most that the csv module takes on every system


def read_delimited(content: bytes, options: Options, as_text: bool) -> Sheet:
    """Unless `as_text`, pandas converts the columns of plain numbers, which is much faster."""
    usual = csv.field_size_limit(_LONGEST_CELL)
    try:
        sheet = _read(as_lines(content, options.encoding), options, as_text)
        return sheet._replace(marked=content.startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)))
    finally:
        csv.field_size_limit(usual)


def _read(text: str, options: Options, as_text: bool) -> Sheet:
    title = options.header - 1 if options.header else notes.title_length(text)
    opening = list(itertools.islice(lines_of(text), title + TOP_ROWS))
    text = written = _below(text, title)
    if not text or text.isspace():
        raise TradeoffError(f"It has nothing on or below line {options.header}.")
    top = text[:_SAMPLED_CHARACTERS].split("\n")[:TOP_ROWS]
    lone = top[0] in options.known and not re.search("[,;\t|]", "".join(top))
    lines = notes.without_closing_words(top)
    delimiter = options.delimiter or ("\t" if lone else find_delimiter(lines))
    aligned = delimiter == " "
    if aligned:
        text, delimiter = unpadded(text)
    layout = find_layout(text, delimiter, options, title)
    first_line = title + layout.lines_above + 1 + options.lines_before
    shape = Shape.of(layout.rows, len(layout.names), delimiter, options.missing_in(layout.names))
    body, remarks = notes.without_notes(_below(text, layout.lines_above), shape)
    del text
    if not shape.numeric and options.header is None:
        notes.refuse_long_title(body, first_line)

    # Between spaces, a short row anywhere would shift its cells, so every line is checked.
    ragged = _ragged(body, shape, first_line, None if aligned else TOP_ROWS, aligned)
    fixed = ragged and aligned and from_fixed_width(written, body, layout.lines_above, layout.names)
    if fixed:
        body, delimiter = fixed, "\t"
    else:
        notes.refuse_second_table(rows_of(body, delimiter, first_line), layout.names, shape)
        if ragged:
            notes.refuse_stray_quote(body, shape, first_line)
            raise TradeoffError(ragged)
    del written

    rows = [[*map(str.strip, r)] for r, _ in itertools.islice(rows_of(body, delimiter), TOP_ROWS)]
    columns = column_names(layout.names, max(map(len, [layout.names, *rows])))
    options = replace(options, delimiter=delimiter)
    try:
        table, shown = _parse(body, list(columns), rows, options, as_text)
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        notes.refuse_stray_quote(body, shape, first_line)
        cause = _ragged(body, shape, first_line, None, aligned)
        raise TradeoffError(cause or "It has a quote that is not closed. Delete it.") from error
    if '"' in body and len(table) < body.count("\n") + (not body.endswith("\n")):
        notes.refuse_stray_quote(body, shape, first_line)
    table.index += first_line
    names_height = 0 if options.header is False else 1 + "".join(layout.names).count("\n")
    above = opening[: title + layout.lines_above - names_height]
    titles = [line.strip() for line in above if re.search(r"\w", line)]
    cells = table.iloc[:, int(layout.has_row_names) :]
    return Sheet(cells, columns, [] if options.header else titles, remarks, delimiter, shown)


def _below(text: str, lines: int) -> str:
    return text[sum(map(len, itertools.islice(lines_of(text), lines))) :]


def _ragged(
    body: str, shape: Shape, first_line: int, rows: int | None, aligned: bool
) -> str | None:
    """A message on the first of so many `rows` whose cells cannot be matched to the names."""
    for row, line in itertools.islice(rows_of(body, shape.delimiter, first_line), rows):
        surplus = row[shape.width :]
        if any(map(str.strip, surplus)) or (aligned and 0 < len(row) < shape.width):
            cause = "Check its separators"
            if aligned:
                cause = "Between spaces, write NA in an empty cell and quote a cell with a space"
            return (
                f"Line {line} has {len(row)} cells under {shape.width} column "
                f"names. {cause}, or give the delimiter (--delimiter) or the line of the names "
                "(--header)."
            )
    return None


def _proofs(rows: list[Row], names: Row, mark: str) -> dict[str, list[str]]:
    """The different cells of each column in which a number can have only this decimal mark."""
    own, other = (re.compile(UNDER[each]) for each in (".," if mark == "." else ",."))
    columns = zip(names, itertools.zip_longest(*rows, fillvalue=""), strict=False)
    return {
        name: list(dict.fromkeys(cells))
        for name, cells in columns
        if any(mark in cell and own.fullmatch(cell) and not other.fullmatch(cell) for cell in cells)
    }


def _parse(
    body: str, names: Row, rows: list[Row], options: Options, as_text: bool
) -> tuple[pd.DataFrame, list[pd.Series]]:
    """The table, and its `Sheet.shown`. The first `rows` say which decimal mark to try."""
    proofs = {mark: _proofs(rows, names, mark) for mark in ".,"}
    mark = options.decimal or max(proofs, key=lambda each: len(proofs[each]))
    texts = {name for name in names if as_text or options.verbatim(name)}
    settings = {
        "sep": options.delimiter,
        "names": names,
        "index_col": False,
        "skipinitialspace": True,
        "skip_blank_lines": False,
        "keep_default_na": False,
        "decimal": mark,
    }
    empty = {name: [*MISSING, *options.missing] for name in names if name not in texts}
    table = _read_csv(body, dtype=dict.fromkeys(texts, str), na_values=empty, **settings)
    fractions = list(table.select_dtypes(float))
    # Without a proof of its own, a column's 1,250 may be thousands. And pandas types a long file
    # piece by piece, and so may turn only some of a column's 007 into 7.
    sure = options.decimal or (options.delimiter, mark) == (",", ".")
    again = [name for name in fractions if not sure and name not in proofs[mark]]
    again += [name for name in names if infer_dtype(table[name]).startswith("mixed")]
    if again:
        table[again] = _read_csv(body, dtype=str, **settings)[again]
    shown = {name: proofs[mark][name] for name in fractions if name in proofs[mark]}
    clearest = sorted(shown, key=lambda name: -share_marked(shown[name], mark))[:1]
    return table, [quantities(pd.Series(shown[name], name=name), False) for name in clearest]


def _read_csv(body: str, **settings: Any) -> pd.DataFrame:
    with warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.ParserWarning)  # it would lose cells
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        if len(body) < _LARGE_FILE:
            return pd.read_csv(io.BytesIO(body.encode()), **settings)
        with tempfile.TemporaryDirectory() as folder:  # pandas uses all cores only for a real file
            (path := Path(folder, "rows")).write_text(body, "utf-8", newline="")
            return pd.read_csv(path, **settings)
