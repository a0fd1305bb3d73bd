"""Giving each column of cells its type. Work on text is done once for each distinct cell."""

import datetime
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError, counted
from tradeoff.base.types import Bools, Ints
from tradeoff.data.cells import kind_of, label
from tradeoff.data.reading import dates, numbers
from tradeoff.data.reading.options import MISSING, MISSING_QUANTITY, Options


@dataclass
class _Column:
    """`texts` are the distinct cells and `codes` each row's; `stored` are a workbook's numbers."""

    lines: pd.Index
    codes: Ints
    texts: pd.Series
    stored: pd.Series
    absent: Bools

    @classmethod
    def of(cls, cells: pd.Series, missing: tuple[str, ...]) -> "_Column":
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        stored = pd.Series(np.nan, index=range(len(distinct)))
        if cells.dtype == object:
            real = [isinstance(cell, Real) and not isinstance(cell, bool) for cell in distinct]
            stored[real] = distinct[real].astype(float)
            distinct = pd.Index([cell_text(cell) for cell in distinct])
        texts = pd.Series(distinct, name=cells.name).fillna("").astype(str).str.strip()
        absent = texts.isin([*MISSING, *missing]).to_numpy()
        return cls(cells.index, codes, texts, stored.mask(absent), absent)

    @property
    def present(self) -> Bools:
        """Among numbers and dates."""
        return ~(self.absent | self.texts.str.lower().isin(MISSING_QUANTITY).to_numpy())

    @property
    def written(self) -> pd.Series:
        return self.texts[self.present & self.stored.isna()]

    def kind(self) -> str:
        """What most of its cells are."""
        counts = np.bincount(self.codes, minlength=len(self.texts)) * self.present
        if self.texts[self.present].str.lower().isin(["true", "false"]).all():
            return "boolean" if counts.any() else "number"
        if counts @ (numbers.is_number(self.texts) | self.stored.notna()) > counts.sum() / 2:
            return "number"
        return "date" if counts @ dates.is_date(self.texts) > counts.sum() / 2 else "text"

    def spread(self, values: pd.Series) -> pd.Series:
        """From values for some of the distinct cells to every row."""
        return values.reindex(self.texts.index).take(self.codes).set_axis(self.lines)

    def refuse(self, strays: pd.Index, kind: str) -> None:
        rows = np.flatnonzero(np.isin(self.codes, strays))
        if not len(rows):
            return
        shown = (
            f"'{self.texts[self.codes[row]][:40]}' on line {self.lines[row]}" for row in rows[:5]
        )
        more = f" and {counted(len(rows) - 5, 'more cell')}" if len(rows) > 5 else ""
        units = "If that line gives the units, delete it. " if list(rows) == [0] else ""
        raise TradeoffError(
            f"Column '{self.texts.name}' holds {kind}s, but also {', '.join(shown)}{more}. {units}"
            "Correct them, list them as missing (--missing), or name the column in categories "
            "(--categories)."
        )

    def as_numbers(self, mark: str) -> pd.Series:
        written = self.written
        self.refuse(written.index[~numbers.is_number(written, mark)], "number")
        if pair := numbers.unlike_units(written):
            raise TradeoffError(
                f"Column '{written.name}' has both '{pair[0]}' and '{pair[1]}'. Use one unit."
            )
        found = [
            part for part in (numbers.as_numbers(written, mark), self.stored.dropna()) if len(part)
        ]
        values = self.spread(pd.concat(found) if found else self.stored)
        whole = self.stored.notna().any() and (values % 1 == 0).all() and values.abs().max() < 2**53
        return values.astype(int) if whole else values

    def as_dates(self, order: str) -> pd.Series:
        present = self.texts[self.present]
        found = dates.as_dates(present[dates.is_date(present)], order).dropna()
        self.refuse(present.index.difference(found.index), "date")
        return self.spread(found)

    def as_text(self) -> pd.Series:
        return self.spread(self.texts[~self.absent])


def cell_text(cell: object) -> str:
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    if isinstance(cell, np.ndarray | list):  # Parquet has them
        return str(cell.tolist() if isinstance(cell, np.ndarray) else cell)
    return "" if pd.isna(cell) else label(cell)


def typed(table: pd.DataFrame, options: Options) -> tuple[pd.DataFrame, str | None]:
    """The table, and its decimal mark if known. The index holds line numbers, for messages."""
    loose = [
        name
        for name, cells in table.items()
        if options.verbatim(name) or kind_of(cells) == "category" or cells.dtype == object
    ]
    columns = {name: _Column.of(table[name], options.missing) for name in loose}
    kinds = {name: column.kind() for name, column in columns.items()}
    read = {name: "text" if options.verbatim(name) else kind for name, kind in kinds.items()}

    def written(kind: str, among: dict[str, str]) -> list[pd.Series]:
        return [column.written for name, column in columns.items() if among[name] == kind]

    delimiter = options.delimiter or ""
    mark = options.decimal or numbers.decimal_mark(written("number", read), delimiter, False)
    if not mark and "number" in read.values():  # columns that stay text may hold the proof
        mark = numbers.decimal_mark(written("number", kinds), delimiter, last_word=True)
    order = options.date_order or dates.date_order(written("date", read))
    converted = {}
    for name, column in columns.items():
        if read[name] == "number":
            converted[name] = column.as_numbers(mark or ".")
        elif read[name] == "date":
            converted[name] = column.as_dates(order)
        elif read[name] == "boolean":
            flags = column.spread(
                (column.texts[column.present].str.lower() == "true").astype("boolean")
            )
            converted[name] = flags if flags.hasnans else flags.astype(bool)
        elif not options.verbatim(name) and numbers.are_measures(column.written):
            # Dropping the unit would let millimetres pass for centimetres at the next reading.
            raise TradeoffError(
                f"Column '{name}' has units in its cells, such as '{column.written.iloc[0]}'. Move "
                "the unit to the column's name, or name the column in categories (--categories)."
            )
        else:
            converted[name] = column.as_text()
    every = {name: converted.get(name, cells) for name, cells in table.items()}
    return pd.DataFrame(every, copy=False), mark
