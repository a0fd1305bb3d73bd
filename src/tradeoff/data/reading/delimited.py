"""Delimited text, split into cells by pandas."""

import csv
import io
import itertools
import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from tradeoff.base.errors import TradeoffError
from tradeoff.data.reading.dates import is_date
from tradeoff.data.reading.header import TOP_ROWS, column_names, find_header, squared
from tradeoff.data.reading.numbers import are_measures, decimal_mark, is_number
from tradeoff.data.reading.options import MISSING, Options, without_missing


def decode(content: bytes, encoding: str | None) -> str:
    import charset_normalizer

    if encoding:
        try:
            return content.decode(encoding)
        except (UnicodeError, LookupError) as error:
            raise TradeoffError(f"It cannot be read as {encoding}: {error}.") from error
    known = ["utf_8", "utf_16", "cp1252"]
    matches = charset_normalizer.from_bytes(content, cp_isolation=known, threshold=1.0)
    # Its own ranking takes "Δt" for Windows-1252, though bytes are never valid UTF-8 by chance.
    best = max(matches, key=lambda match: "utf_8" in match.could_be_from_charset, default=None)
    if best is None:
        raise TradeoffError(
            "It is not text in UTF-8, UTF-16 or Windows-1252. Give its encoding (--encoding)."
        )
    return str(best)


def _delimiter(text: str) -> str:
    import clevercsv

    lines = text[:200_000].split("\n")[:TOP_ROWS]
    # Padding would hide the pattern of the rows.
    squeezed = (
        re.sub(" *([,;\t|]) *", r"\1", re.sub(" +", " ", line.strip(" "))) for line in lines
    )
    rows = pd.Series(list(filter(None, squeezed)), dtype=str)
    if _one_column(rows):
        return "\t"
    sample = "\n".join([*rows, ""])[:6_000].rpartition("\n")[0] or "\n".join(rows[:5])
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=",;\t| ")
    return (dialect and dialect.delimiter) or "\t"


def _one_column(rows: pd.Series) -> bool:
    """Whether the commas and spaces in these lines all stand inside cells."""
    rows = without_missing(rows)
    if len(rows) and not re.search("[,;\t| ]", rows.iloc[0]):
        body = rows.iloc[1:]
        if are_measures(body) or not body.str.contains("[0-9,;\t|]").any():
            return True
    words = rows[~(is_number(rows) | is_date(rows) & ~rows.str.contains(":.*[,;\t| ][-+.0-9]"))]
    if not 0 < len(words) < len(rows) / 2 or words.index[-1] >= 9:
        return False
    name, cells = words.iloc[-1], rows.loc[words.index[-1] + 1 :]
    return not (re.search("[,;\t|]", name) or (" " in name and cells.str.contains(" ").all()))


def _top(text: str, delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    lines = (match[0] for match in re.finditer("[^\n]*\n|[^\n]+", text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    pairs = [(row, reader.line_num) for row in itertools.islice(reader, TOP_ROWS)]
    return [row for row, _ in pairs], [line for _, line in pairs]


def _unpadded(text: str) -> tuple[str, str]:
    """Aligned columns. If two spaces part them all, a single one may stand inside a cell."""
    text = re.sub("(?m)^ +| +$", "", text)
    lines = [line for line in text[:200_000].split("\n")[: TOP_ROWS - 1] if line]
    gaps = [len(re.findall(" {2,}", line)) for line in lines]
    body = set(gaps[len(gaps) // 2 :])
    first = next((line for line, count in zip(lines, gaps, strict=True) if count), "")
    if (
        len(body) == 1
        and min(body) == len(re.findall(" {2,}", first)) > 0
        and not re.search(r"\d -?\d", lines[-1])
    ):
        return re.sub(" {2,}", "\t", text), "\t"
    return text, " "


def read_delimited(content: bytes, options: Options, as_text: bool) -> tuple[pd.DataFrame, Options]:
    """The cells under their names and line numbers, and the options with what was found out.

    Unless `as_text`, pandas converts the columns of plain numbers at its own speed.
    """
    text = decode(content, options.encoding).removeprefix("\ufeff").removesuffix("\x1a")
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    if "\0" in text:
        raise TradeoffError("It is no text, workbook or Parquet file. If text, give --encoding.")
    if not text[:100_000].strip():
        raise TradeoffError("It is empty.")
    delimiter = options.delimiter or _delimiter(text)
    aligned = delimiter == " "
    if aligned:
        text, delimiter = _unpadded(text)
    top, ends = _top(text, delimiter)
    header = find_header(top) if options.header is None else sum(e < options.header for e in ends)
    if header >= len(top):
        raise TradeoffError(f"It has no line {options.header} among its first {len(top)}.")
    body = top[header + 1 :]
    _refuse_ragged(top[header], body, ends[header + 1 :], aligned)
    names = column_names(top[header], max(map(len, top[header:])))

    sample = zip(names[:200], squared(body, len(names)).T, strict=False)
    columns = (pd.Series(cells, dtype=str, name=name).str.strip() for name, cells in sample)
    typed = (texts[~texts.isin(MISSING)] for texts in columns if not options.verbatim(texts.name))
    mark = options.decimal or decimal_mark(typed, delimiter, last_word=False)
    try:
        table = _parse(
            text,
            ends[header],
            sep=delimiter,
            names=names,
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[] if as_text else [*MISSING, *options.missing],
            dtype={name: str for name in names if as_text or options.verbatim(name)},
            decimal=mark or "\1",  # until the mark is known, only whole numbers are safe
        )
    except pd.errors.ParserError as error:
        cause = str(error).rpartition("error: ")[2]
        cause = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + ends[header]), cause)
        raise TradeoffError(f"{cause.strip()}. Check its separators and quotes.") from error
    table.index += ends[header] + 1
    return table, replace(options, decimal=mark, delimiter=delimiter)


def _parse(text: str, skipped: int, **settings: Any) -> pd.DataFrame:
    content = text.encode()
    stream = io.BytesIO(content)
    for _ in range(skipped):
        stream.readline()
    if len(content) < 2**23:
        return pd.read_csv(stream, **settings)
    with tempfile.TemporaryDirectory() as folder:  # pandas uses all cores only for a real file
        (path := Path(folder, "rows")).write_bytes(memoryview(content)[stream.tell() :])
        return pd.read_csv(path, **settings)


def _refuse_ragged(
    names: list[str], body: list[list[str]], lines: list[int], aligned: bool
) -> None:
    for row, line in zip(body, lines, strict=True):
        if any(cell.strip() for cell in row[len(names) :]) or (
            aligned and 0 < len(row) < len(names)
        ):
            cause = "Between spaces, an empty cell needs NA" if aligned else "Check its separators"
            raise TradeoffError(
                f"Line {line} has {len(row)} cells under {len(names)} column names. {cause}, or "
                "give the delimiter (--delimiter) or the line of the names (--header)."
            )
