"""Many files, or one large one, read as one table a piece at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import TypeVar

import pandas as pd
import pyarrow as pa

from tradeoff.base.errors import TradeoffError
from tradeoff.base.message import message_of, renumbered
from tradeoff.base.names import matching, same_name
from tradeoff.data.columns.cells import kind_of
from tradeoff.data.columns.spelling import UNKNOWN, is_word
from tradeoff.io.columns import typed
from tradeoff.io.listing import File, keys_in, pieces_of, refuse_other_columns
from tradeoff.io.options import Options
from tradeoff.io.pieces import Piece
from tradeoff.io.sheet import Sheet
from tradeoff.io.table import NoRows, Reading, failures_named

Result = TypeVar("Result")


@dataclass(frozen=True)
class Reader:
    """Reads every piece as the first was read."""

    options: Options
    every_row: bool  # as in `table.read`
    first: str = ""  # the name of that piece's file
    blank: pd.DataFrame | None = None  # its columns and their types
    filled: frozenset[str] = frozenset()  # those of which it had a cell, and so knows the type

    def __call__(
        self,
        file: File,
        piece: Piece,
        work: Callable[[Reading], Result],
        columns: Sequence[str] | None = None,
    ) -> Iterator[Result]:
        """The `work` on each batch of rows, with at least these columns. Errors name the file."""
        try:
            yield from self._worked(file, piece, work, columns)
        except TradeoffError:
            if (numbered := piece.numbered()) != piece:
                list(self._worked(file, numbered, work, columns))
            raise

    def _worked(
        self,
        file: File,
        piece: Piece,
        work: Callable[[Reading], Result],
        columns: Sequence[str] | None,
    ) -> Iterator[Result]:
        for reading in self._read(file, piece, columns):
            numbers = reading.table.index
            try:
                yield work(reading._replace(name=file.name))
            except TradeoffError as error:
                message = renumbered(message_of(error), numbers.tolist().__getitem__)
                raise TradeoffError(f"In {file.name}: {message}") from None

    def _read(self, file: File, piece: Piece, columns: Sequence[str] | None) -> Iterator[Reading]:
        with failures_named(file.name), suppress(NoRows):
            for reading in piece.read(self.options, columns, self.every_row):
                yield self._as_first(_with_keys(reading, file.keys, self.options), columns)

    def _as_first(self, reading: Reading, columns: Sequence[str] | None) -> Reading:
        """With the first piece's names, order and time zones. Other types are an error."""
        if self.blank is None:
            return reading
        names = list(self.blank)
        spelled = {own: matching(own, names) or own for own in reading.table}
        if columns is not None and reading.sheet.arrow is not None:
            names = [name for name in names if name in columns or name in spelled]
        refuse_other_columns(list(spelled.values()), names, self.first)
        table, cells = reading.table, reading.sheet.cells
        if list(spelled) != names:
            table, cells = (each.rename(columns=spelled)[names] for each in (table, cells))
        types = self.blank.dtypes.to_dict()
        for name, dtype in table.dtypes.to_dict().items():
            if dtype != types[name] and name in self.filled and table[name].notna().any():
                table = table.assign(**{name: self._like(table[name], self.blank[name])})
        spellings = {spelled[name]: each for name, each in reading.spellings.items()}
        return Reading(table, reading.sheet._replace(cells=cells), spellings)

    def _like(self, own: pd.Series, first: pd.Series) -> pd.Series:
        if object in (own.dtype, first.dtype) or _holding(own) == _holding(first):
            return own.dt.tz_convert(first.dt.tz) if _has_zone(own) and _has_zone(first) else own
        raise TradeoffError(
            f"Column '{own.name}' holds {_holding(own)} there, but {_holding(first)} at the start "
            f"of {self.first}. Write them alike or, if they are labels, name the column in "
            "--categories."
        )


def _has_zone(cells: pd.Series) -> bool:
    return isinstance(cells.dtype, pd.DatetimeTZDtype)


def _holding(cells: pd.Series) -> str:
    kind = kind_of(cells)
    return "text" if kind == "category" else f"{kind}s{' with a zone' * _has_zone(cells)}"


def _with_keys(reading: Reading, keys: dict[str, str], options: Options) -> Reading:
    """With a column for each of the file's `keys` that it does not hold itself."""
    table, sheet = reading.table, reading.sheet
    if not (keys := {key: cell for key, cell in keys.items() if not matching(key, list(table))}):
        return reading
    row = pd.DataFrame([keys], table.index[:1], dtype=str)
    converted, spellings = typed(Sheet(row), options)
    cells = sheet.cells.assign(**keys)
    arrow = sheet.arrow
    if arrow is not None:
        added = [pa.repeat(pa.scalar(c or None, pa.string()), len(table)) for c in keys.values()]
        arrow = pa.table([*arrow.columns, *added], [*arrow.column_names, *keys])
    table = table.join(converted.reindex(table.index, method="ffill"))
    return Reading(table, sheet._replace(cells=cells, arrow=arrow), reading.spellings | spellings)


@dataclass(frozen=True)
class Folder:
    pieces: list[tuple[File, Piece]]
    reader: Reader

    @property
    def columns(self) -> list[str]:
        assert self.reader.blank is not None
        return list(self.reader.blank)

    @classmethod
    def of(
        cls, files: list[File], options: Options, every_row: bool = False
    ) -> tuple["Folder", Reading]:
        """With the first rows that are read."""
        files = [file._replace(keys=_known_keys(file, options) | file.keys) for file in files]
        cells = [pair for file in files for pair in file.keys.items()]
        options = _with_labels(options, {key for key, cell in cells if is_word(cell)})
        pieces, alone = pieces_of(files), Reader(options, every_row)
        for file, piece in pieces:
            if first := next(alone(file, piece, lambda reading: reading), None):
                table = first.table
                filled = frozenset(name for name, cells in table.items() if cells.notna().any())
                alike = _following(options, first, filled)
                reader = Reader(alike, every_row, file.name, table.iloc[:0].copy(), filled)
                return cls(pieces, reader), first
        raise TradeoffError(
            f"{files[0].name} has no rows{', nor has any other' * (len(files) > 1)}."
        )


def _known_keys(file: File, options: Options) -> dict[str, str]:
    """A folder at or above the one that was given has a say only in a column that is asked for."""
    keys = keys_in(PurePath(file.name))
    return {key: cell for key, cell in keys.items() if matching(key, options.known)}


def _with_labels(options: Options, labels: set[str]) -> Options:
    def verbatim(name: str) -> bool:
        return options.verbatim(name) or any(same_name(name, each) for each in labels)

    return replace(options, verbatim=verbatim)


def _following(options: Options, first: Reading, filled: frozenset[str]) -> Options:
    """What the first piece showed settles the doubts of the others: 03/04/2022, or 1,250.

    Its labels stay labels, also in a piece where they all look like numbers.
    """
    labels = {name for name in filled if kind_of(first.table[name]) == "category"}
    shown = {name: replace(each, missing=()) for name, each in first.spellings.items()}
    shown = {name: each for name, each in shown.items() if each != UNKNOWN}
    known = [*options.known, *first.table]
    return replace(_with_labels(options, labels), fitted=options.fitted or shown, known=known)
