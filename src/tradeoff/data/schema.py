"""What each feature column is, and reading a table into one matrix by that description."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError, counted, listing, suggestion
from tradeoff.base.findings import Finding
from tradeoff.base.names import matching
from tradeoff.base.types import Floats, Ints
from tradeoff.data import cells as cell
from tradeoff.data.frames import as_frame, as_table, default_names, is_polars
from tradeoff.runtime.threads import fan_out, reserved_threads

MOST_LEVELS = 100
UNSEEN = -1.0


@dataclass(frozen=True)
class Column:
    """A category's values are indices into `levels`; the `pooled` ones share the next index."""

    name: str
    kind: str
    levels: tuple[str, ...] = ()
    pooled: tuple[str, ...] = ()

    def read(self, cells: pd.Series) -> Floats:
        if self.kind != "category":
            return cell.as_floats(cells, self.kind)
        codes, labels = cell.labelled(cells)
        return self._codes(labels)[codes]

    def _codes(self, labels: Sequence[str]) -> Floats:
        """Letter case is ignored where only one category could be meant."""
        index = dict.fromkeys(self.pooled, len(self.levels))
        index.update({level: code for code, level in enumerate(self.levels)})
        folded = Counter(level.casefold() for level in index)
        loose = {k.casefold(): code for k, code in index.items() if folded[k.casefold()] == 1}
        return np.array(
            [index.get(name, loose.get(name.casefold(), UNSEEN)) for name in labels], float
        )

    def respelled(self, cells: pd.Series, foreign: bool) -> pd.Series:
        """With the training rows' letter case, and NaN for empty, as pandas reads a file."""
        if foreign or getattr(cells.dtype, "na_value", None) is pd.NA or cells.isna().all():
            cells = cells.astype(object).where(cells.notna(), np.nan)
        known = {*self.levels, *self.pooled}
        odd = [
            text for text in cells.unique() if isinstance(text, str) and text.strip() not in known
        ]
        codes = self._codes([text.strip() for text in odd]).astype(int)
        meant = {
            t: self.levels[c] for t, c in zip(odd, codes, strict=True) if 0 <= c < len(self.levels)
        }
        return cells.astype(object).map(lambda text: meant.get(text, text)) if meant else cells

    def cells(self, values: Floats) -> Any:
        if self.kind == "category":
            return np.array([*self.levels, *self.pooled[:1]], dtype=object)[values.astype(int)]
        if self.kind in ("date", "duration"):
            spans = (values * 86_400e6).round().astype("timedelta64[us]")
            return spans + np.datetime64(0, "us") if self.kind == "date" else spans
        return values.astype(bool) if self.kind == "boolean" else values

    def level_name(self, code: int) -> str:
        return (self.levels[code] or "(empty)") if code < len(self.levels) else "(other)"


@dataclass(frozen=True)
class Schema:
    """The `columns` in use, out of all those `given`. Only `named` ones are matched by name."""

    columns: tuple[Column, ...]
    given: tuple[str, ...]
    named: bool
    polars: bool = False  # whether the training table was a Polars frame

    @classmethod
    def of_numbers(cls, names: list[str], named: bool) -> "Schema":
        return cls(tuple(Column(name, "number") for name in names), tuple(names), named)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def new_table(self, X: Any) -> Any:
        """As `as_table`, but a series labelled by the columns, like `table.iloc[0]`, is a row."""
        if isinstance(X, pd.Series) and self.named and len(self.given) > 1:
            X = pd.DataFrame([X]) if any(name in X.index for name in self.names) else X
        return as_table(X, "X")

    def read(self, table: Any) -> Floats:
        """New rows as (rows, columns)."""
        frame = as_frame(table, "X").reset_index(drop=True)
        if self.named and not isinstance(table, np.ndarray):
            return self.values(self._by_name(frame, self.names))
        if set(self.given) <= set(frame.columns):  # a frame may use the default names
            return self.values(frame)
        if frame.shape[1] != len(self.given):
            raise TradeoffError(
                f"X has {counted(frame.shape[1], 'column')}, but the model was fitted on "
                f"{len(self.given)}: {listing(self.given)}. Give one row as [[a, b, ...]]."
            )
        return self.values(frame.set_axis(list(self.given), axis=1))

    def arranged(self, table: Any) -> Any:
        """New rows in the form of the training table, for the user's own estimator."""
        if isinstance(table, np.ndarray) or (self.polars and not isinstance(table, pd.DataFrame)):
            return table
        if not self.named:
            return table.to_numpy()
        frame = self._by_name(as_frame(table, "X"), list(self.given))
        for column in self.columns:
            if column.kind == "category":
                frame[column.name] = column.respelled(frame[column.name], is_polars(table))
        if self.polars:
            polars = import_module("polars")
            empty = [
                c.name for c in self.columns if c.kind == "category" and frame[c.name].isna().all()
            ]
            return polars.from_pandas(frame).with_columns(polars.col(empty).cast(polars.String))
        same = list(map(str, table.columns)) == list(self.given)
        return frame.set_axis(table.columns, axis=1) if same else frame

    def _by_name(self, frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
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
        _refuse_twins(list(chosen.columns))
        return chosen.set_axis(names, axis=1)

    def values(self, frame: pd.DataFrame) -> Floats:
        values = np.empty((len(frame), len(self.columns)))
        for index, column in enumerate(self.columns):
            values[:, index] = column.read(frame[column.name])
        return values

    def table(self, values: Floats) -> Any:
        """The inverse of `read`. Columns that were left out are empty."""
        cells = {c.name: c.cells(own) for c, own in zip(self.columns, values.T, strict=True)}
        frame = pd.DataFrame({name: cells.get(name, [""] * len(values)) for name in self.given})
        return frame if self.named else frame.to_numpy()


def describe(table: Any, rows: Ints) -> tuple[Schema, Floats, Ints, list[Finding]]:
    """These rows' schema, their values (rows, columns), and each column's count of empty cells.

    A whole table of clean floats is not copied.
    """
    named = not isinstance(table, np.ndarray)
    whole = len(rows) == len(table)
    full = np.zeros(table.shape[1], dtype=int)
    if whole and not named and _is_clean(table):
        names = default_names(table.shape[1], "X")
        return Schema.of_numbers(names, named), table.astype(float, copy=False), full, []
    frame = as_frame(table, "X").reset_index(drop=True)
    frame = frame if whole else frame.take(rows)
    names = list(frame.columns)
    _refuse_twins(names)
    if all(dtype == np.float64 for dtype in frame.dtypes) and _is_clean(frame.to_numpy()):
        return Schema.of_numbers(names, named), frame.to_numpy(), full, []

    findings: list[Finding] = []
    described = (_describe_column(frame[name], findings) for name in names)
    columns = tuple(column for column in described if column)
    schema = Schema(columns, tuple(names), named)
    values = schema.values(frame)
    return schema, values, np.isnan(values).sum(axis=0), findings


def _is_clean(matrix: Any) -> bool:
    """Whether all cells are numbers of a safe size, by one pass at the speed of memory."""
    if matrix.dtype.kind in "iu":
        return True
    if matrix.dtype.kind != "f" or not matrix.size:
        return False
    flat = matrix.ravel(order="K")

    def square(part: Floats) -> float:
        with np.errstate(over="ignore", invalid="ignore"):
            return float(part @ part)

    with reserved_threads():
        if not sum(fan_out(square, np.array_split(flat, 1 + len(flat) // 2**22))) < cell.LARGEST**2:
            return False
    head = np.abs(matrix[:64]).max(axis=0).astype(float)
    return not ((head > 0) & (head < cell.SMALLEST)).any()


def _refuse_twins(names: list[str]) -> None:
    index = pd.Index(names)
    if index.has_duplicates:
        twins = listing(index[index.duplicated()].unique())
        raise TradeoffError(f"More than one column is named {twins}. Rename or drop one.")


def _describe_column(cells: pd.Series, findings: list[Finding]) -> Column | None:
    name, kind = str(cells.name), cell.kind_of(cells)
    if cells.isna().all():
        findings.append(Finding("column-dropped", f"Column '{name}' is empty, and was left out."))
        return None
    if kind != "category":
        return Column(name, kind)

    codes, labels = cell.labelled(cells)
    counts = np.bincount(codes, minlength=len(labels))
    filled = np.array([bool(text) for text in labels])
    distinct, rows = filled.sum(), counts[filled].sum()
    if not isinstance(cells.dtype, pd.CategoricalDtype):
        numeric = pd.to_numeric(pd.Series(labels, dtype=object), errors="coerce").notna().to_numpy()
        if numeric.sum() > 10 and counts[numeric].sum() >= 0.8 * rows:
            stray = np.flatnonzero((filled & ~numeric)[codes])
            if len(stray):
                raise TradeoffError(
                    f"Column '{name}' is mostly numbers, but has {cell.cite(cells, stray)}. "
                    'Correct or empty those cells, or declare it with .astype("category").'
                )
            message = (
                f"Column '{name}' holds numbers as text, and text is not read as a quantity. "
                "If it is one, convert it with pandas.to_numeric."
            )
            findings.append(Finding("numbers-as-text", message))
        if distinct > max(10, rows / 2) or distinct == rows > 4:
            if pd.Series(labels, dtype=str)[filled].str.match(r"\d{4}-\d\d-\d\d([T ]\d|$)").all():
                return Column(name, "date")
            message = (
                f"Column '{name}' has {distinct:,} different texts in {rows:,} rows, so it looks "
                "like an identifier or free text, and was left out."
            )
            findings.append(Finding("column-dropped", message))
            return None

    spellings = pd.Series(labels, index=[text.casefold() for text in labels])
    if len(alike := spellings[spellings.index.duplicated(keep=False)].sort_index()):
        message = (
            f"Column '{name}' has categories that differ only in letter case, such as "
            f"{listing(alike.iloc[:2])}. They were kept apart; if they mean the same, spell them "
            "alike."
        )
        findings.append(Finding("similar-categories", message))
    common = np.zeros(len(labels), dtype=bool)
    common[np.argsort(-counts, kind="stable")[:MOST_LEVELS]] = True
    if not common.all():
        message = (
            f"Column '{name}' has {len(labels):,} categories. The {MOST_LEVELS} commonest are "
            f"told apart; the rest ({counts[~common].sum() / len(codes):.0%} of the rows) count "
            "as one. If new rows bring new categories, pass it as groups (--group)."
        )
        findings.append(Finding("categories-pooled", message))
    texts = np.array(labels, dtype=object)
    return Column(name, kind, tuple(texts[common]), tuple(texts[~common]))
