"""Telling the rows of a table from the title above it and the notes among and below its rows.

A row has the table's shape: as many cells as there are columns, and numbers where the other rows
have them. A line in doubt counts as a row, so that it is kept or refused, but not lost.
"""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tradeoff.base.errors import TradeoffError, counted
from tradeoff.data.spelling import is_value, is_word
from tradeoff.io.delimiter import QUOTED
from tradeoff.io.header import COMMENT

_SEARCHED_LINES = 20_000  # for the first rows of numbers
_SEARCHED_ROWS = 2_000  # for a second table's names; further down, they are words among numbers
_LONGEST_UNITS = 20  # more lines of words than this above numbers are no units or missing cells
_SAMPLED_ROWS = 20  # enough to tell a column of numbers
_CITED_CHARACTERS = 60
_FENCES = ("```", "~~~")
_SHORTEST_TABLE = 3  # lines
_ONE_TABLE = "Delete one, or give the line of the lower one's names (--header)."
_SENTENCE = 3  # words
# How notes start: as a comment, a footnote, a fence, a rule, or a label such as "Source:".
_MARK = re.compile(rf"{COMMENT.pattern}|\*+ ?[^\W\d]|```|~~~|[-=_+|: ]{{4,}}$|[^\W\d][\w ]*:( |$)")
_RULE = re.compile(r"[-=+|: \t]*[-=]{3}[-=+|: \t]*$", re.MULTILINE)


@dataclass(frozen=True)
class LeftOut:
    """The lines that are no part of the table: above its names, and among or below its rows."""

    title: Sequence[str] = ()
    notes: Sequence[str] = ()

    def remark(self) -> str:
        """A sentence on them, or nothing if there are none."""
        parts = [
            f"{counted(len(lines), 'line')} {where}, from {lines[0][:_CITED_CHARACTERS]!r}"
            for where, lines in {"above the table": self.title, "as notes": self.notes}.items()
            if lines
        ]
        return f"left out {', and '.join(parts)}." if parts else ""


def lines_of(text: str) -> Iterator[str]:
    """Each with its line feed, and without a copy of the whole text."""
    return (match[0] for match in re.finditer("[^\n]*\n|[^\n]+", text))


def _split(line: str, delimiter: str | None) -> list[str]:
    """Roughly, before the delimiter is known. None stands for spaces."""

    def unquoted(cell: re.Match[str]) -> str:
        inside = cell[0][1:-1]
        return "text" if is_word(inside) else "0" if is_value(inside) else "NA"

    return re.sub(QUOTED, unquoted, line).split(delimiter)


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
    wide = [
        k for k, row in enumerate(rows) if len(row) >= narrowest and not COMMENT.match(lines[k])
    ]
    numeric = [k for k, cell in enumerate(rows[first]) if is_value(cell)]
    wordy = [k for k in wide if all(j < len(rows[k]) and is_word(rows[k][j]) for j in numeric)]
    if len(numeric) > 1 and len(wordy) > _LONGEST_UNITS:
        sentences = delimiter is None and len(rows[wordy[-2]]) != len(rows[first])
        if sentences:  # between spaces, a title's lines are wide too
            return wordy[-1]
        raise TradeoffError(
            f"Its numbers start on line {first + 1}, far below its first words. Give the line of "
            f"the names, such as header={wordy[-1] + 1} (--header)."
        )
    start = wide[0]
    if any(map(is_value, rows[start])):  # these are no names, so only comments are sure to go
        comments = list(itertools.takewhile(COMMENT.match, lines))
        return max(0, len(comments) - _LONGEST_UNITS)
    above = "".join(line for line in lines[:start] if not COMMENT.match(line))
    other_delimiters = set(above) & set(",;\t|")
    return 0 if other_delimiters and start < _LONGEST_UNITS else start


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
    labels: dict[int, set[str]]  # the words of each other column that has any, by its place
    first_words: int  # the most words in a cell of the first column
    marked: bool  # whether the first column's own cells start as notes do

    @classmethod
    def of(cls, rows: list[list[str]], width: int, delimiter: str) -> "Shape":
        full = [row for row in rows if len(row) >= width and any(row[1:] or row)]
        rows = [row for row in full if any(map(is_value, row))] or full
        columns = list(zip(*rows[:_SAMPLED_ROWS], strict=False))
        numeric = [
            place
            for place, cells in enumerate(columns)
            if sum(map(is_value, cells)) >= max(1, sum(map(is_word, cells)))
        ]
        firsts = [row[0] for row in full]
        marked = sum(bool(_MARK.match(cell)) for cell in firsts) > len(firsts) / 2
        words = max((len(cell.split()) for cell in firsts), default=0)
        texts = {k: set(map(str.strip, cells)) - {""} for k, cells in enumerate(columns)}
        labels = {k: own for k, own in texts.items() if own and k not in numeric}
        return cls(delimiter, width, numeric, labels, words, marked)

    def _cells(self, line: str) -> list[str]:
        return next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True))

    def stray_words(self, line: str) -> tuple[int, ...]:
        """The places of a line's words, if it has no number and they are not a row's labels."""
        cells = {k: cell.strip() for k, cell in enumerate(self._cells(line)) if cell.strip()}
        known = all(
            cell in self.labels.get(k, ()) or not is_word(cell) for k, cell in cells.items()
        )
        labelled = len(cells) > 1 and bool(self.labels) and set(self.labels) <= set(cells)
        is_row = known or labelled or not self.numeric or any(map(is_value, cells.values()))
        return () if is_row else tuple(cells)

    def _in_numeric(self, cells: list[str]) -> list[str]:
        return [cells[place] for place in self.numeric if place < len(cells)]

    def holds_rows(self, lines: list[str]) -> bool:
        """Whether these lines start with two whole rows, if a lone quote is only a character."""
        delimiter = None if self.delimiter == " " else self.delimiter
        rows = [[cell.strip('"') for cell in _split(line, delimiter)] for line in lines[:2]]
        if len(rows) < 2 or any(len(row) != self.width for row in rows):
            return False
        upper, lower = map(self._in_numeric, rows)
        # An address may well break after a comma, which would look like an empty last cell.
        return not any(map(is_word, upper + lower)) and bool(rows[0][-1].strip() or lines[2:])

    def is_note(self, line: str, apart: bool) -> bool:
        """`apart` says that an empty line stands between this line and the rows."""
        cells = self._cells(line)
        filled = [cell.strip() for cell in cells if cell.strip()]
        quantities = self._in_numeric(cells)
        full = len(cells) == self.width
        marked = bool(_MARK.match(filled[0])) and not self.marked
        if full and any(map(is_value, quantities)):
            return marked and apart
        if self.width == 1 and not self.numeric:  # any words may be a cell
            return line.startswith(_FENCES)
        words = len(filled[0].split())
        sentence = words > self.first_words and words >= (2 if apart else _SENTENCE)
        if marked or (sentence and not full):
            return not full or apart or len(filled) == 1 or self.delimiter == " "
        values = sum(map(is_value, filled))
        if values >= max(1, len(self.numeric) / 2) or not any(map(is_word, filled)):
            return False
        misplaced = any(map(is_word, quantities))
        if full:
            return (apart and misplaced) or (sentence and len(filled) == 1)
        return apart or misplaced or len(filled) == 1


def without_notes(body: str, shape: Shape) -> tuple[str, list[str]]:
    """The rows, each on the line where it was, and the notes that stood among or below them."""
    notes: list[str] = []
    if rule := _RULE.match(body):  # as under the names in Markdown
        body = body[rule.end() :]
    if "#" in body and (body.startswith("#") or "\n#" in body):

        def blanked(match: re.Match[str]) -> str:
            if match[1] or not shape.is_note(match[0], apart=False):
                return match[0]
            if re.search(r"\w", match[0]):
                notes.append(match[0])
            return ""

        body = re.sub(r'(?m)("[^"]*")|^#.*', blanked, body)
    end = _end_of_rows(body, shape)
    below = body[end:].split("\n")
    if _first_numbers(below):
        raise TradeoffError(f"It has a second table below the first. {_ONE_TABLE}")
    below = [line for line in below if not _is_empty(line, shape)]
    if below and not end:
        raise TradeoffError(
            f"No line fits its {shape.width} column names. Give the line of the names (--header) "
            "or the delimiter (--delimiter)."
        )
    return (body[:end] if below else body), notes + below


def closing_notes(rows: list[list[str]], shape: Shape) -> tuple[int, list[str]]:
    """How many of a sheet's last `rows` lie below its table, and the notes among those."""
    lines = [shape.delimiter.join(" ".join(c.replace('"', "").split()) for c in r) for r in rows]
    body = "\n".join(lines)
    below = body[_end_of_rows(body, shape) :].split("\n")
    notes = [line.strip() for line in below if not _is_empty(line, shape)]
    return (len(below), notes) if notes and len(below) < len(rows) else (0, [])


def _is_empty(line: str, shape: Shape) -> bool:
    return not line.strip(f' \t"{shape.delimiter}')


def _end_of_rows(body: str, shape: Shape) -> int:
    """Where the notes below the table start. The lines are read from the last one up."""
    end = stop = len(body)
    scattered, doubtful = set(), False  # whether a line below may yet be a row with only a label
    while stop > 0:
        start = body.rfind("\n", 0, stop) + 1
        if body.count('"', start, stop) % 2:  # the end of a cell of several lines
            start = body.rfind('\n"', 0, start) + 1
            if body.count('"', start, stop) != 2 or not _MARK.match(body, start + 1):
                break
            end = start
        elif _is_empty(line := body[start:stop], shape):
            end = end if doubtful else start
        elif shape.is_note(line, apart=False):
            end, doubtful = start, False
        elif places := shape.stray_words(line):  # notes, if beside others or if they are scattered
            scattered.add(places)
            if len(scattered) > 1 or re.search(r"\w", body[end:]):
                end, doubtful = start, False
            else:
                doubtful = doubtful or not shape.is_note(line, apart=True)
        elif not shape.is_note(line, apart=True):  # else it is a note if an empty line is above
            break
        stop = start - 1
    return end


def refuse_second_table(
    rows: Iterable[tuple[list[str], int]], names: Sequence[str], shape: Shape
) -> None:
    """Among `rows`, each with its line, the same names or others stand between rows of numbers."""
    names, started, apart, heading = [name.strip() for name in names], False, False, 0
    for row, line in itertools.islice(rows, _SEARCHED_ROWS):
        cells = [cell.strip() for cell in row]
        places = [cells[k] for k in shape.numeric if k < len(cells) and cells[k]]
        if cells != names and any(map(is_value, places)):
            if heading:
                raise TradeoffError(f"It has a second table from line {heading} on. {_ONE_TABLE}")
            started, apart = True, False
            continue
        words = set(filter(is_word, places))
        if started and (cells == names or len(words) == len(places) > (0 if apart else 1)):
            heading = line
        apart = True


def refuse_title_as_column(body: str, first_line: int) -> None:
    """A lone column that ends in lines of a kind unknown at its top is a title and a table."""

    def kind(line: str) -> tuple[bool, int]:
        return (True, 0) if is_value(line) else (False, len(re.findall("[,;\t|]", line)))

    lines = body.split("\n")
    top = [line for line in lines[:_LONGEST_UNITS] if is_word(line)]
    last = {kind(line) for line in list(filter(None, lines))[-_SHORTEST_TABLE:]}
    if len(top) == _LONGEST_UNITS and len(last) == 1 and last.isdisjoint(map(kind, top)):
        start = next(k for k, line in enumerate(lines) if kind(line) in last)
        raise TradeoffError(
            f"It starts with words and changes its form on line {first_line + start}. Give the "
            "line of the names (--header)."
        )


def refuse_stray_quote(body: str, shape: Shape, first_line: int) -> None:
    """A quote that opens a cell and is not closed would make one cell of several whole rows."""
    lines = body.split("\n")
    reader = csv.reader(lines, delimiter=shape.delimiter, skipinitialspace=True)
    start = 0
    for _ in reader:
        spanned = [line for line in lines[start : reader.line_num] if line]
        if shape.holds_rows(spanned):
            raise TradeoffError(
                f"Line {first_line + start} has a quote that is not closed, so the rows below "
                'would become one cell. Delete the quote, or write the cell as in """6 pipe".'
            )
        start = reader.line_num
