"""Giving each column of cells its type. Work on text is done once for each different cell."""

import datetime
from dataclasses import replace
from numbers import Real

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from tradeoff.base.errors import TradeoffError
from tradeoff.data.columns import dates, numerals, times
from tradeoff.data.columns.cells import cite, label, usual_spellings
from tradeoff.data.columns.spelling import (
    MISSING,
    Spelling,
    is_filled,
    kind_spelled,
    parsed,
    quantities,
)
from tradeoff.io.options import Options
from tradeoff.io.sheet import Sheet


class _Column:
    """A column as its different cells, without those that are empty."""

    def __init__(self, cells: pd.Series, options: Options) -> None:
        self.cells, self.name = cells, str(cells.name)
        self.spelling = options.spelling(self.name)
        self.codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        self.size, self.stored = len(distinct), pd.Series(dtype=float)  # a workbook's own numbers
        if cells.dtype == object:
            real = [isinstance(cell, Real) and not isinstance(cell, bool) for cell in distinct]
            self.stored = pd.Series(distinct)[real].astype(float)
            distinct = pd.Index([cell_text(cell) for cell in distinct])
        texts = pd.Series(distinct, name=self.name).fillna("").astype(str).str.strip()
        if self.spelling.missing:
            texts = texts[~self.spelling.is_missing(texts)]
        self.kind = kind_spelled(texts, np.bincount(self.codes)[texts.index])
        filled = texts[is_filled(texts)]
        # NA may be a region, unless the other labels are numbers.
        keeps_labels = options.declared(self.name) and self.kind == "category"
        self.texts = texts[texts != ""] if keeps_labels else texts[~texts.isin(MISSING)]
        measured = self.kind == "number" and numerals.are_measures(filled)
        if options.verbatim(self.name):
            self.kind = "category"
        elif self.spelling.unit:
            self.kind, measured = "number", True
        elif measured and (options.plain or options.fitted):  # no model will store the unit
            self.kind = "category"
        if self.kind != "category":
            self.stored = self.stored[self.stored.index.isin(filled.index)]
            self.texts = filled.drop(self.stored.index) if self.kind == "number" else filled
        if self.kind == "number":
            self.numbers = quantities(self.texts, measured)
            unit = numerals.unit_of(self.numbers, self.spelling.unit)
            self.spelling = replace(self.spelling, unit=unit)

    def _spread(self, values: pd.Series) -> pd.Series:
        """From values for some of the different cells to every row."""
        cells = values.reindex(range(self.size)).array.take(self.codes)
        return pd.Series(cells, self.cells.index, cells.dtype, self.name, copy=False)

    def _refuse(self, strays: pd.Index) -> None:
        """Raise an error if any row holds one of these cells."""
        if len(rows := np.flatnonzero(np.isin(self.codes, strays))):
            advice = "If that line gives the units, delete it. " if list(rows) == [0] else ""
            if (self.texts[strays] == self.name).any():
                advice = "If a second table starts there, delete one of the two. "
            raise TradeoffError(
                f"Column '{self.name}' holds {self.kind}s, but also "
                f"{cite(self.cells, rows, lines=True)}. {advice}Correct them, list them as "
                "missing (--missing), or name the column in categories (--categories)."
            )

    def typed(self, spelling: Spelling, options: Options) -> pd.Series:
        if options.verbatim(self.name):
            return self._spread(self.texts)
        if self.kind == "category":
            counts = np.bincount(self.codes)[self.texts.index]
            return self._spread(usual_spellings(self.texts, counts))
        values = parsed(self.texts, self.kind, spelling)
        self._refuse(values.index[values.isna()])
        if self.kind == "number" and len(self.stored):
            return integers_if_whole(self._spread(pd.concat([values.astype(float), self.stored])))
        values = self._spread(values)
        if self.kind == "boolean" and not values.hasnans:
            return values.astype(bool)
        if self.kind == "duration" and options.plain:
            stored = any(isinstance(c, datetime.time | datetime.timedelta) for c in self.cells)
            return values if stored else self._spread(self.texts)
        return times.in_utc(values) if self.kind == "date" and options.plain else values


def integers_if_whole(cells: pd.Series) -> pd.Series:
    """Whole numbers come as floats from a workbook, or from a column that had an empty cell."""
    whole = cells.dtype == float and ((cells % 1 == 0) & (cells.abs() < 2**53)).all()
    return cells.astype(int) if whole else cells


def cell_text(cell: object) -> str:
    """A workbook's or Parquet's cell as a text file would hold it."""
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    if isinstance(cell, np.ndarray | list):  # Parquet has them
        return str(cell.tolist() if isinstance(cell, np.ndarray) else cell)
    return "" if pd.isna(cell) else label(cell)


def typed(sheet: Sheet, options: Options) -> tuple[pd.DataFrame, dict[str, Spelling]]:
    """The table, and how each column was spelled. Parquet's columns have types, but for text."""
    table, delimiter = sheet.cells, sheet.delimiter
    columns = [
        _Column(cells, options)
        for _, cells in table.items()
        if infer_dtype(cells) == "string" or (sheet.columns and cells.dtype == object)
    ]
    numbers = [column.numbers for column in columns if column.kind == "number"]
    dated = [column.texts for column in columns if column.kind == "date"]
    usual = max((column.spelling.decimal_between(delimiter) for column in columns), default="")
    mark = options.decimal or numerals.decimal_mark([*sheet.shown, *numbers], delimiter, usual)
    shared = Spelling(options.missing, mark, delimiter if mark else "")
    spellings, converted = dict.fromkeys(table, shared), dict(table.items())
    for column in columns:
        own = replace(column.spelling, decimal=mark, delimiter=shared.delimiter)
        if column.kind == "date":
            order = options.date_order or dates.date_order(column.texts, own.date_order, dated)
            own = replace(own, date_order=order)
        spellings[column.name], converted[column.name] = own, column.typed(own, options)
    for name, values in converted.items():
        if (options.missing or options.fitted) and values.dtype.kind in "iuf":
            converted[name] = options.spelling(name).checked(values, table[name])
    return pd.DataFrame(converted, copy=False), spellings
