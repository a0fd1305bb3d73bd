"""The feature columns, and reading a table into one matrix by their description."""

from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Bools, Floats
from tradeoff.base.errors import TradeoffError, counted, listing, suggestion
from tradeoff.base.inputs import Table
from tradeoff.base.names import matching
from tradeoff.data.columns.column import Column
from tradeoff.data.columns.frames import as_frame, as_table, is_polars
from tradeoff.data.columns.spelling import Spelling


@dataclass(frozen=True)
class Schema:
    """The training table's columns. The fields are part of the model file's format."""

    columns: tuple[Column, ...]  # those in use
    given: tuple[str, ...]  # the names of all, with those that were left out
    named: bool  # whether it was a frame; if so, new frames are matched by name, not position
    polars: bool = False  # whether the training table was a Polars frame
    others: tuple[Column, ...] = ()  # the targets, exposure, time and weights of a file

    @classmethod
    def of_numbers(cls, names: list[str], named: bool) -> "Schema":
        return cls(tuple(Column(name, "number") for name in names), tuple(names), named)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def categories(self) -> Bools:
        return np.array([column.kind == "category" for column in self.columns])

    @property
    def conditions(self) -> int | None:
        """The place of the column whose levels each have a curve."""
        return next((k for k, column in enumerate(self.columns) if column.conditions), None)

    @property
    def lone_number(self) -> int | None:
        """The place of the only column apart from any conditions, if it holds numbers."""
        others = [k for k, column in enumerate(self.columns) if not column.conditions]
        lone = len(others) == 1 and self.columns[others[0]].kind == "number"
        return others[0] if lone else None

    @property
    def logged(self) -> list[int]:
        """The columns whose values are logarithms."""
        return [index for index, column in enumerate(self.columns) if column.log]

    @property
    def logged_places(self) -> tuple[int, ...]:
        """The same columns, by their places in the caller's table."""
        return tuple(self.given.index(column.name) for column in self.columns if column.log)

    def spelled(self, spellings: dict[str, Spelling], others: list[str]) -> "Schema":
        """With the spellings of a file's columns. `others` are those that are no features."""
        columns = tuple(replace(each, spelling=spellings[each.name]) for each in self.columns)
        rest = tuple(Column(name, "number", spelling=spellings[name]) for name in others)
        return replace(self, columns=columns, others=rest)

    def new_table(self, X: Table) -> Any:
        """As `as_table`, but a series labelled by the columns, like `table.iloc[0]`, is a row."""
        if isinstance(X, pd.Series) and self.named and len(self.given) > 1:
            X = pd.DataFrame([X]) if any(name in X.index for name in self.names) else X
        return as_table(X, "X")

    def read(self, table: Any) -> Floats:
        """New rows as (rows, columns)."""
        return self.values(self.named_as_fitted(table))

    def named_as_fitted(self, table: Any) -> pd.DataFrame:
        """New rows as a frame that has every column in use under its exact name."""
        frame = as_frame(table, "X").reset_index(drop=True)
        if self.named and not isinstance(table, np.ndarray):
            return self._by_name(frame, self.names)
        if set(self.given) <= set(frame.columns):  # a frame may use the default names
            return frame
        if frame.shape[1] != len(self.given):
            raise TradeoffError(
                f"X has {counted(frame.shape[1], 'column')}, but the model was fitted on "
                f"{len(self.given)}: {listing(self.given)}. Give one row as [[a, b, ...]]."
            )
        return frame.set_axis(list(self.given), axis=1)

    def refuse_new_conditions(self, table: Any) -> None:
        if self.conditions is not None:
            column = self.columns[self.conditions]
            column.read_conditions(self.named_as_fitted(table)[column.name])

    def arranged(self, table: Any) -> Any:
        """New rows in the form of the training table, for the user's own estimator."""
        if isinstance(table, np.ndarray):
            return table
        if not self.named:
            return table.to_numpy()
        frame = self._by_name(as_frame(table, "X"), list(self.given))
        for column in self.columns:
            if column.kind == "category":
                foreign = is_polars(table) and not self.polars
                frame[column.name] = column.respelled(frame[column.name], foreign)
            elif column.zone is not None:
                column.read(frame[column.name].reset_index(drop=True))  # refuses a lost or new zone
        if self.polars and is_polars(table) and frame.equals(as_frame(table, "X")):
            return table
        if self.polars:
            polars = import_module("polars")
            empty = [
                c.name for c in self.columns if c.kind == "category" and frame[c.name].isna().all()
            ]
            return polars.from_pandas(frame).with_columns(polars.col(empty).cast(polars.String))
        same = list(map(str, table.columns)) == list(self.given)
        return frame.set_axis(table.columns, axis=1) if same else frame

    def _by_name(self, frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
        """The columns called `names`. An inexact match must not be another training column."""
        present = list(frame.columns)
        if len(self.given) == 1 and present == ["x"]:  # a series with no name
            present = list(self.given)
        spare, known = [name for name in present if name not in self.given], set(present)
        found = []
        for name in names:
            if (match := name if name in known else matching(name, spare)) is None:
                hint = suggestion(name, spare)
                raise TradeoffError(
                    f"The model needs column '{name}', which the table lacks."
                    + (f" {hint}" if hint.startswith("Did") else f" It has {listing(present, 12)}.")
                )
            found.append(match)
        chosen = frame.set_axis(present, axis=1)[found]
        refuse_repeated_names(list(chosen.columns))
        return chosen.set_axis(names, axis=1)

    def values(self, frame: pd.DataFrame) -> Floats:
        """(rows, columns), from a frame whose columns already have the exact names."""
        values = np.empty((len(frame), len(self.columns)))
        for index, column in enumerate(self.columns):
            values[:, index] = column.read(frame[column.name])
        return values

    def table(self, values: Floats) -> Any:
        """The inverse of `read`. Columns that were left out are empty."""
        cells = {c.name: c.cells(own) for c, own in zip(self.columns, values.T, strict=True)}
        for column in [each for each in self.columns if each.as_text and each.kind == "number"]:
            cells[column.name] = np.char.add(
                cells[column.name].astype(str), f" {column.spelling.unit}"
            )
        frame = pd.DataFrame({name: cells.get(name, [""] * len(values)) for name in self.given})
        return frame if self.named else frame.to_numpy()


def refuse_repeated_names(names: list[str]) -> None:
    index = pd.Index(names)
    if index.has_duplicates:
        repeated = listing(index[index.duplicated()].unique())
        raise TradeoffError(f"More than one column is named {repeated}. Rename or drop one.")
