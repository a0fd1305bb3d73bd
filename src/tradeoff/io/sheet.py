"""A table as it was found in a file, before its columns have types."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from tradeoff.base.errors import counted, listing

_CITED_CHARACTERS = 60


class Sheet(NamedTuple):
    cells: pd.DataFrame  # under their names, and indexed by line
    columns: Mapping[str, str] = {}  # each column's unique name, and its name in the file
    title: Sequence[str] = ()  # the lines above the names
    notes: Sequence[str] = ()  # the lines of notes among or below the rows
    delimiter: str = ""
    shown: Sequence[pd.Series] = ()  # cells that prove the decimal mark of converted columns
    epoch: str | None = None  # for a workbook, 1970-01-01 as its formulas write it
    marked: bool = False  # whether the text starts with a byte-order mark
    arrow: pa.Table | None = None  # a Parquet file's columns, in their own types

    @property
    def repeats(self) -> list[str]:
        """The columns that were numbered, because an earlier one has their name."""
        return [name for name, given in self.columns.items() if name != given]

    def remark(self) -> str:
        """A sentence on what was left out or renamed, or nothing."""
        parts = [
            f"{counted(len(lines), 'line')} {where}, from {lines[0][:_CITED_CHARACTERS]!r}"
            for where, lines in {"above the table": self.title, "as notes": self.notes}.items()
            if lines
        ]
        done = [f"left out {', and '.join(parts)}"] if parts else []
        done += [f"numbered repeated names as {listing(self.repeats)}"] if self.repeats else []
        return f"{'; '.join(done)}." if done else ""
