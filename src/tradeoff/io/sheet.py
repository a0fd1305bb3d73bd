"""A table as it was found in a file, before its columns have types."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from tradeoff.base.errors import counted

_CITED_CHARACTERS = 60


class Sheet(NamedTuple):
    cells: pd.DataFrame  # under their names, and indexed by line
    columns: Sequence[str] = ()  # all that a spreadsheet shows, in its order; none for Parquet
    title: Sequence[str] = ()  # the lines above the names
    notes: Sequence[str] = ()  # and those among or below the rows
    delimiter: str = ""
    shown: Mapping[str, str] = {}  # the decimal mark of converted columns, with a cell as proof
    epoch: str | None = None  # a workbook's number for 1970-01-01
    marked: bool = False  # whether the text starts with a byte-order mark

    def remark(self) -> str:
        """A sentence on the lines that are no part of the table, or nothing if there are none."""
        parts = [
            f"{counted(len(lines), 'line')} {where}, from {lines[0][:_CITED_CHARACTERS]!r}"
            for where, lines in {"above the table": self.title, "as notes": self.notes}.items()
            if lines
        ]
        return f"left out {', and '.join(parts)}." if parts else ""
