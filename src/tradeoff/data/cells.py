"""One column's cells as floats: numbers, booleans as 0 and 1, dates as days. Empty is NaN."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from tradeoff.base.errors import TradeoffError, counted
from tradeoff.base.types import Floats, Ints

# Standard errors of squared losses take fourth powers, which must stay finite and normal.
LARGEST, SMALLEST = 1e60, 1e-60

_KINDS = {
    "number": ("floating", "integer", "mixed-integer-float", "decimal", "empty"),
    "boolean": ("boolean",),
    "date": ("datetime64", "datetime", "date", "period"),
    "duration": ("timedelta64", "timedelta"),
}


def kind_of(cells: pd.Series) -> str:
    """'number', 'boolean', 'date', 'duration' or 'category'."""
    inferred = infer_dtype(cells.dropna() if cells.dtype == object else cells)
    if inferred == "complex":
        raise TradeoffError(
            f"Column '{cells.name}' holds complex numbers. Split it into real and imaginary parts."
        )
    return next((kind for kind, names in _KINDS.items() if inferred in names), "category")


def as_floats(cells: pd.Series, kind: str) -> Floats:
    """The cells read as `kind`. A cell that is neither that nor empty is an error."""
    read: Any
    if kind == "number" and cells.dtype == np.float64:
        _check_size(cells.to_numpy(), cells)
        return cells.to_numpy()
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.astype(object)
    if kind == "date":
        if isinstance(cells.dtype, pd.PeriodDtype):
            cells = cells.dt.to_timestamp()
        if cells.notna().any() and kind_of(cells) == "number":
            raise TradeoffError(f"Column '{cells.name}' holds numbers where dates are needed.")
        moments = pd.to_datetime(cells, errors="coerce", utc=True, format="ISO8601")
        read = (moments - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(days=1)
    elif kind == "duration":
        read = pd.to_timedelta(cells, errors="coerce") / pd.Timedelta(days=1)
    elif kind_of(cells) in ("date", "duration") and cells.notna().any():
        raise TradeoffError(f"Column '{cells.name}' holds dates or times where numbers are needed.")
    else:
        read = pd.to_numeric(cells, errors="coerce")
    values: Floats = read.to_numpy(dtype=float, na_value=np.nan)
    gaps = np.flatnonzero(np.isnan(values))
    stray = gaps[~is_blank(cells.iloc[gaps])]
    if len(stray):
        raise TradeoffError(
            f"Column '{cells.name}' should hold {kind}s, but has {cite(cells, stray)}. "
            "Correct or empty those cells."
        )
    _check_size(values, cells)
    return values


def is_blank(cells: pd.Series) -> Any:
    if cells.dtype.kind in "biufmM":
        return cells.isna().to_numpy()
    return (cells.isna() | (cells.astype(str).str.strip() == "")).to_numpy(dtype=bool)


def cite(cells: pd.Series, rows: Ints, most: int = 4) -> str:
    """These cells by value and row. The index holds each row's position in the whole table."""
    first = cells.iloc[rows[:most]]
    shown = ", ".join(
        f"'{str(text)[:40]}' in row {row}" for row, text in zip(first.index + 1, first, strict=True)
    )
    return shown + (f" and {counted(len(rows) - most, 'more cell')}" if len(rows) > most else "")


def _check_size(values: Floats, cells: pd.Series) -> None:
    name = cells.name
    largest = max(np.fmax.reduce(values, initial=0.0), -np.fmin.reduce(values, initial=0.0))
    if np.isinf(largest):
        row = cells.index[int(np.argmax(np.isinf(values)))] + 1
        raise TradeoffError(f"Column '{name}' is infinite in row {row}. Correct or empty the cell.")
    if largest > LARGEST or 0 < largest < SMALLEST:
        raise TradeoffError(
            f"Column '{name}' reaches {largest:.3g}, outside the sizes {SMALLEST:g} to "
            f"{LARGEST:g} that can be squared safely. Change its units."
        )


def label(cell: object) -> str:
    """A category's name. 3 and 3.0 are one category, as an empty cell turns one into the other."""
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    return str(cell).strip()


def is_plain(cell: object) -> bool:
    """Whether it is text, a finite number or a truth value, as a file's cell can be."""
    number = isinstance(cell, int | float | np.integer | np.floating | np.bool_)
    return isinstance(cell, str) or (number and bool(abs(cell) < np.inf))  # type: ignore[arg-type]


def labelled(cells: pd.Series) -> tuple[Ints, Sequence[str]]:
    """Codes into the sorted distinct labels. An empty cell has the label ''."""
    try:
        codes, distinct = pd.factorize(cells)
    except TypeError as error:
        raise TradeoffError(
            f"Column '{cells.name}' holds lists or other containers. Give one value a cell."
        ) from error
    names = [label(cell) for cell in distinct] + ([""] if (codes < 0).any() else [])
    recode, labels = pd.factorize(np.array(names, dtype=object), sort=True)
    return recode[codes], list(labels)
