"""Which line of delimited text holds the column names, and where the rows start."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tradeoff.data.columns.spelling import is_value, is_word
from tradeoff.io.header import COMMENT, TOP_ROWS, NoNames, find_header, first_row
from tradeoff.io.notes import Shape, lines_of, without_closing_words
from tradeoff.io.options import Options

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """`rows` are the first few, and have `lines_above` them. `names` are as written."""

    names: Row
    rows: list[Row]
    lines_above: int
    has_row_names: bool = False


def rows_of(text: str, delimiter: str, first_line: int = 1) -> Iterator[tuple[Row, int]]:
    """Each row, and the line on which it ends."""
    reader = csv.reader(lines_of(text), delimiter=delimiter, skipinitialspace=True)
    return ((row, first_line + reader.line_num - 1) for row in reader)


def find_layout(text: str, delimiter: str, options: Options, title: int) -> Layout:
    """`title` lines were cut off above the text. If `header` is a line, the text starts with it."""
    header = options.header
    lines = without_closing_words(list(itertools.islice(lines_of(text), TOP_ROWS)))
    pairs = list(rows_of("".join(lines), delimiter))
    top = [row for row, _ in pairs]
    above = [0, *(line for _, line in pairs)]  # how many lines stand above each row
    # Count the opening comments and empty rows. If every row is one, the mark is part of a cell.
    comments = next((k for k, row in enumerate(top) if row and not COMMENT.match(row[0])), 0)
    widths = Counter(len(row) for row in top[comments:] if row)
    width = max(widths, key=lambda count: (widths[count] * count, count), default=0)
    last = max((k for k, row in enumerate(top) if len(row) >= width), default=0)
    top = top[: last + 1]

    if header is False:
        start = first_row([[]] * comments + top[comments:])
        return Layout([f"c{k + 1}" for k in range(width)], top[start:], above[start])
    place = 0 if header else comments
    quoted = all(line.startswith('"') for line in lines[above[place] :][:2])
    if _has_row_names(top[place], top[place + 1 :], delimiter, quoted):
        return Layout(["", *top[place]], top[place + 1 :], above[place + 1], has_row_names=True)
    if not header:
        try:
            place = _place_of_names(top, comments, width, delimiter, options.known)
        except NoNames as error:
            raise NoNames(title + above[error.row], error.cells) from None
    return Layout(_without_mark(top[place], width, delimiter), top[place + 1 :], above[place + 1])


def _place_of_names(
    top: list[Row], comments: int, width: int, delimiter: str, known: Sequence[str]
) -> int:
    """The names stand below the comments or, if numbers do, in the last comment that fits."""
    fitting = [k for k in range(comments) if _could_be_names(top[k], width, delimiter)]
    try:
        place = find_header([[]] * comments + top[comments:], known)
    except NoNames as error:
        if fitting and error.row == comments:
            return fitting[-1]
        raise
    # In a table of text alone, only the space after the mark tells a comment from names.
    if comments - 1 in fitting and not Shape.of(top[comments + 1 :], width, delimiter).numeric:
        return place if top[comments - 1][0].startswith("# ") else comments - 1
    return place


def _without_mark(names: Row, width: int, delimiter: str) -> Row:
    """Names that were written as a comment, as NumPy and gnuplot write them."""
    if not names or not (mark := COMMENT.match(names[0])):
        return names
    first = names[0][mark.end() :]
    is_a_name = len(names) <= width and not first  # a column is named "#"
    in_a_name = len(names) == width and "%" in mark[0]  # as in "% fat"
    if is_a_name or in_a_name or any(map(COMMENT.match, names[1:])):
        return names
    names = [first, *names[1:]] if first else names[1:]
    if len(names) == 1 and width > 1:  # the comment need not use the rows' delimiter
        return re.split(r"\s*[,;]\s*|\s+", names[0])
    return [name.rstrip(",") for name in names] if delimiter == " " else names


def _could_be_names(comment: Row, width: int, delimiter: str) -> bool:
    names = _without_mark(comment, width, delimiter)
    has_letters = any(re.search(r"[^\W\d]", name) for name in names)
    return len(names) == width and has_letters and not names[0].endswith(":")


def _has_row_names(names: Row, rows: list[Row], delimiter: str, quoted: bool) -> bool:
    """Whether each row starts with a label of its own that has no name above it, as R writes.

    Labels that are not `quoted` must stand between R's own spaces or tabs, and be words or count
    from 1. Between spaces, the surplus cell must not be half of a name or of a date and time.
    """
    rows = [row for row in rows if row]
    if {len(row) for row in rows} != {len(names) + 1} or not any(row[-1] for row in rows):
        return False
    labels, *columns = zip(*rows, strict=True)
    if len(set(labels)) < len(labels) or not any(map(is_value, rows[0])):
        return False
    if quoted or delimiter not in " \t":
        return quoted
    if all(map(str.isdecimal, labels)):
        return list(map(int, labels)) == list(range(1, len(labels) + 1))
    pairs = itertools.pairwise([labels, *columns])
    halved = delimiter == " " and any(itertools.starmap(_are_halves, pairs))
    return len(names) > 1 and all(map(is_word, labels)) and not halved


def _are_halves(left: Sequence[str], right: Sequence[str]) -> bool:
    """A second word goes with its first, as in New York. A factor's levels go with many."""
    whole = set(map(" ".join, zip(left, right, strict=True)))
    words = all(map(is_word, [*left, *right])) and 3 * len(set(right)) > 2 * len(whole)
    return words or all(":" in cell and is_value(cell) for cell in whole)
