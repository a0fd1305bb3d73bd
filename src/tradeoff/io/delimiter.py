"""Finding what separates the cells of a line."""

import io
import itertools
import re

import pandas as pd

from tradeoff.data.columns.numerals import are_measures
from tradeoff.data.columns.spelling import is_number, is_word
from tradeoff.io.header import COMMENT, TOP_ROWS

QUOTED = '"[^"\n]*"'
_SNIFFED_CHARACTERS = 4_000  # the sniffer is slow, and learns nothing from more
_FEWEST_SNIFFED_LINES = 5


def find_delimiter(top: list[str]) -> str:
    """Of a table with these first lines. A space stands for any run of spaces and tabs."""
    import clevercsv

    text = re.sub('"[^"]*"', lambda cell: cell[0].replace("\n", " "), "\n".join(top))
    lines = [line for line in text.split("\n") if line.strip(" ")]
    lines = [line for line in lines if not COMMENT.match(line)] or lines
    if _mixes_spaces_and_tabs(lines):
        return " "
    # Between aligned columns, a run of spaces is one delimiter.
    rows = [re.sub(" +", " ", line.strip(" ")) for line in lines]
    if _is_one_column(rows):
        return "\t"
    sample = rows[: max(_FEWEST_SNIFFED_LINES, _SNIFFED_CHARACTERS // len(max(rows, key=len)))]
    dialect = clevercsv.Sniffer().sniff("\n".join(sample), delimiters=",;\t| ")
    return (dialect and dialect.delimiter) or "\t"


def _mixes_spaces_and_tabs(lines: list[str]) -> bool:
    """Whether tabs alone would leave several numbers in a cell of most rows."""
    if not any("\t" in line for line in lines):
        return False
    lines = [re.sub(QUOTED, "text", line) for line in lines]
    # A single space parts two cells only if that gives all lines one width.
    gap = " " if len({len(line.split()) for line in lines}) == 1 else "  "
    cells = [cell for line in lines for cell in line.split("\t") if gap in cell.strip()]
    crowded = [cell for cell in cells if not is_number(cell) and all(map(is_number, cell.split()))]
    return len(crowded) >= len(lines) / 2


def _is_one_column(rows: list[str]) -> bool:
    """Whether the commas and spaces in these lines all stand inside cells.

    CleverCSV ignores the line of names, and so splits a lone column of 1,5 or of New York.
    """
    if not rows or not re.search("[,;\t| ]", rows[0]):
        body = pd.Series(rows[1:], dtype=str)
        if are_measures(body.drop_duplicates()) or not body.str.contains("[0-9,;\t|]").any():
            return True
    # 2020-01-01 10:00,1 is two cells, though it could be read as one time with a fraction.
    values = [not is_word(row) and not re.search(r":.*[,;\t| ][-+.\d]", row) for row in rows]
    first = values.index(True) if any(values) else 0
    if not first or sum(values) <= len(rows[first:]) / 2:
        return False
    name, cells = rows[first - 1], list(itertools.compress(rows, values))
    return not (re.search("[,;\t|]", name) or (" " in name and all(" " in cell for cell in cells)))


def unpadded(text: str) -> tuple[str, str]:
    """Aligned columns, and their delimiter now.

    If wide gaps part them all, these become tabs, and a single space may stand inside a cell.
    """
    every_line = [line.strip(" ") for line in _outside_quotes("\t", "  ", text).split("\n")]
    text = "\n".join(every_line)
    lines = [line for line in every_line[:TOP_ROWS] if line and not COMMENT.match(line)]
    gaps = [len(re.findall(" {2,}", re.sub(QUOTED, "text", line))) for line in lines]
    in_names = next(filter(None, gaps), 0)
    in_rows = set(gaps[len(gaps) // 2 :])
    if in_names and in_rows == {in_names} and not re.search(r"\d -?\d", lines[-1]):
        return _outside_quotes(" {2,}", "\t", text), "\t"
    return text, " "


def _outside_quotes(gap: str, replacement: str, text: str) -> str:
    if '"' not in text:
        return re.sub(gap, replacement, text)
    return re.sub(f"({QUOTED})|{gap}", lambda match: match[1] or replacement, text)


def from_fixed_width(written: str, body: str, above: int, names: list[str]) -> str | None:
    """The `body` with tabs, if each column was `written` under a name on line `above`."""
    header, *lines = written.split("\n")[max(0, above - 1) :]
    kept = [line if row else "" for line, row in zip(lines, body.split("\n"), strict=False)]
    as_written = {"header": None, "dtype": str, "na_filter": False, "skip_blank_lines": False}
    text = io.StringIO("\n".join([header, *kept]))
    cells = pd.read_fwf(text, infer_nrows=len(lines) + 1, **as_written)
    crowded = cells.stack().str.fullmatch(r"[-+.\d]+( +[-+.\d]+)+").any()
    if cells.iloc[0].tolist() != names or crowded or (cells.iloc[1:].fillna("") == "").all().any():
        return None
    return str(cells.iloc[1:].to_csv(sep="\t", header=False, index=False, lineterminator="\n"))
