"""Telling the rows of a table from the title above it and the notes among and below its rows.

A row has the table's shape: as many cells as there are columns, and numbers where the other rows
have them. A line in doubt counts as a row, so that it is kept or refused, but not lost.
"""

import csv
import itertools
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tradeoff.base.errors import TradeoffError
from tradeoff.data.columns.spelling import is_value, is_word
from tradeoff.io.delimiter import QUOTED
from tradeoff.io.header import COMMENT, TOP_ROWS

_SEARCHED_LINES = 20_000  # for the first rows of numbers
_SEARCHED_ROWS = 2_000  # for a second table's names; further down, they are words among numbers
_LONGEST_UNITS = 20  # the most lines of units or missing cells between the names and the numbers
_SAMPLED_ROWS = 20  # enough to tell a column of numbers
_SHORTEST_TABLE = 3  # lines
_FEWEST_SCATTERED = 3  # this many lines with words in changing columns are notes
# How notes start: as a comment, a footnote, a fence, a rule, or a label such as "Source:".
_MARK = re.compile(rf"{COMMENT.pattern}|\*+ ?[^\W\d]|```|~~~|[-=_+|: ]{{4,}}$|[^\W\d][\w ]*:( |$)")
_RULE = re.compile(r"[-=+|: \t]*[-=]{3}[-=+|: \t]*$", re.MULTILINE)

# What a line is. The last two are rows or notes, depending on where they stand:
# - "words" leaves a gap where no row has one, or starts as notes do;
# - "doubt" looks like a row, but has no number.
_Verdict = Literal["empty", "row", "note", "words", "doubt"]


def lines_of(text: str) -> Iterator[str]:
    """Each with its line feed, and without a copy of the whole text."""
    return (match[0] for match in re.finditer("[^\n]*\n|[^\n]+", text))


def _split(line: str, delimiter: str | None) -> list[str]:
    """The cells, with a stand-in for each quoted one. A delimiter of None stands for spaces."""
    return re.sub(QUOTED, lambda cell: "0" if is_value(cell[0][1:-1]) else "text", line).split(
        delimiter
    )


def _first_numbers(lines: Iterable[str]) -> tuple[int, str | None] | None:
    """Where two lines in succession first have one width and numbers, and their delimiter."""
    for place, pair in enumerate(itertools.pairwise(lines)):
        if any(COMMENT.match(line) or not re.search(r"\d", line) for line in pair):
            continue
        for delimiter in ("\t", ";", "|", ",", None):
            upper, lower = (_split(line, delimiter) for line in pair)
            needed = 1 if delimiter else len(upper) / 2  # sentences have spaces and numbers too
            if delimiter is None and upper and upper[0].endswith(":"):  # a setting, "gain: 2"
                continue
            values = min(sum(map(is_value, cells)) for cells in (upper, lower))
            if len(upper) == len(lower) > 1 and values >= needed:
                return place, delimiter
    return None


def title_length(text: str) -> int:
    """How many lines at the top are too narrow to belong to the first block of numbers."""
    searched, again = itertools.tee(line.rstrip("\n") for line in lines_of(text))
    if not (found := _first_numbers(itertools.islice(searched, _SEARCHED_LINES))):
        return 0
    first, delimiter = found
    lines = list(itertools.islice(again, first + 1))
    rows = [_split(line, delimiter) for line in lines]
    narrowest = max(2, len(rows[first]) - 1)  # R leaves out the name of the first column
    widest = len(rows[first]) if delimiter is None and first > TOP_ROWS else math.inf  # sentences
    fits = [narrowest <= len(row) <= widest for row in rows]
    start = next(k for k, line in enumerate(lines) if fits[k] and not COMMENT.match(line))
    if any(map(is_value, rows[start])):  # these are no names, so only comments are sure to go
        comments = list(itertools.takewhile(COMMENT.match, lines))
        return max(0, len(comments) - _LONGEST_UNITS)
    above = "".join(line for line in lines[:start] if not COMMENT.match(line))
    return 0 if above.count('"') % 2 else start  # an open quote starts a name of several lines


def without_closing_words(top: list[str]) -> list[str]:
    """These lines up to their last rows of numbers. Notes below a short table would outvote it."""
    found = _first_numbers([line.rstrip("\n") for line in reversed(top)])
    return top[: len(top) - found[0]] if found else top


@dataclass(frozen=True)
class Shape:
    """What the rows of a table have in common."""

    delimiter: str
    width: int
    numeric: list[int]  # the places of the columns of numbers and dates
    filled: set[int]  # the places of the columns that have a cell in every row
    first_words: int  # the most words in a cell of the first column
    missing: Collection[str]  # the user's own spellings of an empty cell
    marked: bool  # whether the first column's own cells start as notes do

    @classmethod
    def of(
        cls, rows: list[list[str]], width: int, delimiter: str, missing: Collection[str] = ()
    ) -> "Shape":
        full = [row for row in rows if len(row) >= width and any(row[1:] or row)]
        columns = list(enumerate(zip(*full[:_SAMPLED_ROWS], strict=False)))
        numeric = [k for k, c in columns if sum(map(is_value, c)) >= max(1, sum(map(is_word, c)))]
        valued = [row for row in full if any(map(is_value, row))][:_SAMPLED_ROWS]
        filled = {k for k in range(width) if all(row[k].strip() for row in valued)}
        firsts = [row[0] for row in full]
        marked = sum(bool(_MARK.match(cell)) for cell in firsts) > len(firsts) / 2
        words = max((len(cell.split()) for cell in firsts), default=0)
        return cls(delimiter, width, numeric, filled, words, missing, marked)

    def quantities(self, cells: list[str]) -> list[str]:
        """The filled cells in the columns of numbers."""
        own = (cells[k].strip() for k in self.numeric if k < len(cells))
        return [cell for cell in own if cell and cell not in self.missing]

    def judge(self, line: str) -> _Verdict:
        if not line.strip(f' \t"{self.delimiter}'):
            return "empty"
        if self.width == 1 and not self.numeric:  # any words may be a cell
            return "row"
        cells = next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True))
        cells = [cell.strip() for cell in cells]
        filled = {k: cell for k, cell in enumerate(cells) if cell not in ("", *self.missing)}
        first, full = next(iter(filled.values()), ""), len(cells) == self.width
        marked = bool(_MARK.match(first)) and not self.marked
        if full and any(map(is_value, self.quantities(cells))):
            return "words" if marked else "row"
        sentence = len(first.split()) > max(self.first_words, 2)
        if (marked or sentence) and (not full or len(filled) == 1 or self.delimiter == " "):
            return "note"
        values, words = (sum(map(test, filled.values())) for test in (is_value, is_word))
        misplaced = list(filter(is_word, self.quantities(cells)))
        limit = any(re.match(r"[<>≤≥~]|[-+.\d]+\S*$", cell) for cell in misplaced)  # <5, or 0..5
        if values >= max(1, len(self.numeric) / 2) or limit or not words:
            return "row"
        prose = bool(misplaced) and (self.delimiter == " " or (self.width == 1 and " " in first))
        if self.numeric and not full and (len(cells) == 1 or prose):
            return "note"
        gaps = (misplaced and not set(filled) >= self.filled) or len(cells) == 1 < self.width
        if marked or prose or gaps or (self.delimiter == " " and not full):
            return "words"
        return "doubt" if self.numeric else "row"


def without_notes(body: str, shape: Shape) -> tuple[str, list[str]]:
    """The rows, each on the line where it was, and the notes that stood among or below them."""
    notes: list[str] = []

    def blanked(match: re.Match[str]) -> str:
        if match[1] or shape.judge(match[0]) != "note":
            return match[0]
        notes.append(match[0])
        return ""

    if rule := _RULE.match(body):  # as under the names in Markdown
        body = body[rule.end() :]
    if "#" in body and (body.startswith("#") or "\n#" in body):
        body = re.sub(r'(?m)("[^"]*")|^#.*', blanked, body)
    end = _end_of_rows(body, shape)
    notes = [line for line in notes if re.search(r"\w", line)]
    below = [line.strip() for line in body[end:].split("\n") if shape.judge(line) != "empty"]
    return body[:end], notes + below


def closing_notes(rows: list[list[str]], shape: Shape) -> tuple[int, list[str]]:
    """How many of a sheet's last `rows` lie below its table, and the notes among those."""
    lines = [shape.delimiter.join(" ".join(c.replace('"', "").split()) for c in r) for r in rows]
    body = "".join(f"{line}\n" for line in lines)
    below = body[_end_of_rows(body, shape) or len(body) :].splitlines()
    return len(below), [line.strip() for line in below if line.strip()]


def _end_of_rows(body: str, shape: Shape) -> int:
    """Where the notes below the table start. The lines are read from the last one up."""
    closing: list[tuple[int, _Verdict, str]] = []
    stop = len(body)
    while stop > 0:
        start = body.rfind("\n", 0, stop) + 1
        if body.count('"', start, stop) % 2:  # the end of a cell of several lines
            start = body.rfind('\n"', 0, start) + 1
            whole = body.count('"', start, stop) == 2 and _MARK.match(body, start + 1)
            verdict: _Verdict = "note" if whole else "row"
        else:
            verdict = shape.judge(body[start:stop])
        if verdict == "row":
            break
        closing.append((start, verdict, re.sub(f"[^{shape.delimiter}]+", "x", body[start:stop])))
        stop = start - 1
    closing.reverse()
    # Lines right below the rows are rows, unless several have words in changing places.
    near = list(itertools.takewhile(lambda line: line[1] in ("words", "doubt"), closing))
    places = [cells for _, verdict, cells in closing if verdict in ("words", "doubt")]
    scattered = len(places) >= _FEWEST_SCATTERED and len(set(places)) > 1
    if not (scattered and any(verdict == "words" for _, verdict, _ in near)):
        closing = closing[len(near) :]
    return closing[0][0] if any(line[1] in ("note", "words") for line in closing) else len(body)


def refuse_second_table(
    rows: Iterable[tuple[list[str], int]], names: Sequence[str], shape: Shape
) -> None:
    """Among `rows`, each with its line, the names come again, or new ones below an empty line."""
    labels = {(k, name.strip()) for k, name in enumerate(names) if not is_value(name)}
    named = any(name for _, name in labels)
    seen, block, apart, heading = set[tuple[int, str]](), 0, False, 0
    for row, line in itertools.islice(rows, _SEARCHED_ROWS if shape.width > 1 else 0):
        cells = set(enumerate(map(str.strip, row)))
        if len(row) - row.count("") < 2:  # empty, or a table's title
            block, apart = 0, apart or (block > 1 and not any(row))
            continue
        if heading and (not shape.numeric or any(map(is_value, row))):
            raise TradeoffError(
                f"It has a second table from line {heading} on. Delete one, or give the line of "
                "the lower one's names (--header). If it is a row, delete the gap above it."
            )
        words = apart and (shape.quantities(row) if shape.numeric else row)
        new = words and all(map(is_word, words)) and (shape.numeric or seen.isdisjoint(cells))
        if (seen and named and labels <= cells) or (apart and (new or set() < labels <= cells)):
            heading = line
        seen |= labels if shape.numeric else cells  # among numbers, no later row asks for them
        block, apart = block + 1, False


def refuse_long_title(body: str, first_line: int) -> None:
    """Many lines of words that end in lines of numbers are a title and a table."""
    lines = body.rstrip("\n").split("\n")
    last = re.split("[,;\t| ]+", " ".join(lines[-_SHORTEST_TABLE:]))
    top = re.split("[,;\t|]", ",".join(filter(None, lines[:_LONGEST_UNITS])))
    if sum(map(is_value, last)) > len(last) / 2 and all(map(is_word, top)):
        start = first_line + next(k for k, line in enumerate(lines) if re.search(r"\d", line))
        raise TradeoffError(
            f"Its numbers start on line {start}, far below its first words. Give the line of the "
            f"names, such as header={start - 1} (--header)."
        )


def refuse_stray_quote(body: str, shape: Shape, first_line: int) -> None:
    """A quote that opens a cell and is not closed would make one cell of several whole rows."""
    lines, start = body.split("\n"), 0
    delimiter = None if shape.delimiter == " " else shape.delimiter
    reader = csv.reader(lines, delimiter=shape.delimiter, skipinitialspace=True)
    for _ in reader:
        spanned = list(filter(None, lines[start : reader.line_num]))
        pair = spanned[:2] if len(spanned) > 1 else []
        rows = [[cell.strip('"') for cell in _split(line, delimiter)] for line in pair]
        whole = [len(r) == shape.width and not any(map(is_word, shape.quantities(r))) for r in rows]
        # An address may well break after a comma, which would look like an empty last cell.
        if whole == [True, True] and (rows[0][-1].strip() or spanned[2:]):
            raise TradeoffError(
                f"Line {first_line + start} has a quote that is not closed, so the rows below "
                'would become one cell. Delete the quote, or write the cell as in """6 pipe".'
            )
        start = reader.line_num
