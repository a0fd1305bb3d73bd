"""The pieces in which a file is read: Parquet's row groups, or blocks of whole lines of text."""

import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import BinaryIO

import pyarrow as pa
from pyarrow import parquet

from tradeoff.base.errors import TradeoffError
from tradeoff.io.compressed import is_packed
from tradeoff.io.delimited import read_delimited
from tradeoff.io.options import Options
from tradeoff.io.parquet import named_columns, types_explained
from tradeoff.io.table import OLD_WORKBOOK, Reading, from_arrow, parsed

BLOCK_BYTES = 2**24  # of text; parsing it takes some ten times as much memory
PIECE_CELLS = 2**22  # of Parquet at a time; smaller row groups are read together
_BUFFER_BYTES = 2**20  # for each column
_OPEN_CELL = re.compile(rb'(?:^|[,;\t|]) *"(?:[^"]|"")*$')  # and not the inches of 12" pipe
_TOP_BYTES = 2**18  # in which the title and the names are looked for


@dataclass(frozen=True)
class RowGroups:
    path: str
    groups: range
    rows_before: int
    schema: pa.Schema  # which all the table's files are read in

    def read(
        self, options: Options, columns: Sequence[str] | None, every_row: bool
    ) -> Iterator[Reading]:
        """A large row group comes in several batches."""
        fields = [each for each in self.schema if columns is None or each.name in columns]
        schema = pa.schema(fields or list(self.schema)[:1])  # else only folders' keys are wanted
        size, before = max(PIECE_CELLS // len(self.schema), 1), self.rows_before
        streamed = parquet.ParquetFile(self.path, pre_buffer=False, buffer_size=_BUFFER_BYTES)
        with types_explained(), streamed as file:
            batches = file.iter_batches(size, self.groups, schema.names, use_threads=False)
            for table in _joined(batches, size):
                table = table.select(schema.names).replace_schema_metadata(None)
                own = replace(options, lines_before=before)
                before += len(table)
                yield from_arrow(table.cast(schema), own, every_row)

    def numbered(self) -> "RowGroups":
        return self


def _joined(batches: Iterator[pa.RecordBatch], size: int) -> Iterator[pa.Table]:
    """Arrow ends a batch with each row group if a column is coded, however small that is."""
    some, rows = [], 0
    for batch in batches:
        some.append(batch)
        if 2 * (rows := rows + len(batch)) >= size:
            yield pa.Table.from_batches(some)
            some, rows = [], 0
    if some:
        yield pa.Table.from_batches(some)


def columns_of(file: parquet.ParquetFile) -> pa.Schema:
    fields = named_columns(file.schema_arrow)
    return pa.schema([each.with_nullable(True).remove_metadata() for each in fields])


def row_groups(path: str, sizes: Sequence[int], schema: pa.Schema) -> Iterator[RowGroups]:
    """`sizes` are the rows of each. A file without any is one piece all the same."""
    start = before = rows = 0
    for group, size in enumerate(sizes):
        if rows and (rows + size) * len(schema) > PIECE_CELLS:
            yield RowGroups(path, range(start, group), before, schema)
            start, before, rows = group, before + rows, 0
        rows += size
    yield RowGroups(path, range(start, len(sizes)), before, schema)


@dataclass(frozen=True)
class Block:
    """The lines that start in a range of bytes, read under the file's own title and names."""

    path: str
    start: int = 0
    length: int | None = None  # None for the whole file
    line_breaks: int = 0  # before it, if they have been counted

    def read(
        self, options: Options, columns: Sequence[str] | None, every_row: bool
    ) -> Iterator[Reading]:
        """All columns are read, whichever are wanted."""
        yield self._parsed(options, every_row)

    def _parsed(self, options: Options, every_row: bool) -> Reading:
        with open(self.path, "rb") as file:
            if self.length is None:
                return parsed(file.read(), options, every_row)
            body, head = _lines(file, self.start, self.length), list[bytes]()
            if self.start:
                top = _lines(file, 0, min(_TOP_BYTES, self.length))
                above = read_delimited(top, options, as_text=True).cells.index[0] - 1
                head = top.splitlines(keepends=True)[:above]
        options = replace(options, lines_before=max(self.line_breaks - len(head), 0))
        try:
            return parsed(b"".join([*head, body]), options, every_row)
        except ValueError as error:
            if not _breaks_cells(body):
                raise
            raise TradeoffError(
                f"{error} If cells hold line breaks, the file cannot be read in blocks: save it "
                "as Parquet."
            ) from error

    def numbered(self) -> "Block":
        """The same with the file's own line numbers, for which all that is before must be read."""
        with open(self.path, "rb") as file:
            earlier = range(0, self.start, self.length or 1)
            breaks = sum(_lines(file, start, self.length).count(b"\n") for start in earlier)
        return replace(self, line_breaks=breaks)


def _breaks_cells(text: bytes) -> bool:
    """Whether a line seems to end within quotes."""
    odd = (line for line in text.split(b"\n") if line.count(b'"') % 2)
    return any(map(_OPEN_CELL.search, odd))


def _lines(file: BinaryIO, start: int, length: int | None) -> bytes:
    from fsspec.utils import read_block

    return bytes(read_block(file, start, length, delimiter=b"\n"))


def blocks(path: str, opening: bytes) -> list[Block]:
    """One piece, if it is compressed, a workbook or UTF-16, or shows line breaks in its cells."""
    size = os.path.getsize(path)
    wide = b"\0" in opening or opening.startswith((BOM_UTF16_LE, BOM_UTF16_BE, OLD_WORKBOOK))
    if size <= BLOCK_BYTES or wide or is_packed(opening):
        return [Block(path)]
    with open(path, "rb") as file:
        if _breaks_cells(_lines(file, 0, _TOP_BYTES)):
            return [Block(path)]
    return [Block(path, start, BLOCK_BYTES) for start in range(0, size, BLOCK_BYTES)]


Piece = RowGroups | Block
