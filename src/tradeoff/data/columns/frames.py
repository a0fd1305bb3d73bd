"""The caller's containers (arrays, lists, pandas, Polars) as two-dimensional tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.errors import TradeoffError


def is_polars(value: object) -> bool:
    return type(value).__module__.startswith("polars")


def is_dask(value: object) -> bool:
    """Whether it is a Dask frame or series."""
    return hasattr(value, "__dask_graph__") and hasattr(value, "map_partitions")


def as_table(value: Any, what: str) -> Any:
    """A 2-D array, or a frame of the caller's own library. Arrays and frames are not copied.

    `what` is the argument's name, for messages and for a column that has no name.
    """
    if isinstance(value, pd.DataFrame):
        return _without_arrow(value)
    if isinstance(value, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        series = pd.Series(value)
        return _without_arrow(series.to_frame(what.lower() if series.name is None else series.name))
    if is_polars(value):
        if hasattr(value, "collect"):
            return value.collect()
        return value.to_frame(value.name or what.lower()) if hasattr(value, "to_frame") else value
    if is_dask(value):
        raise TradeoffError(
            f"{what} is on Dask, which only select, predict, predict_proba, interval and check "
            "read in parts, and only with a Dask frame as X. For other calls, use "
            f"{what}.compute() if it fits in memory, or map_partitions."
        )
    if hasattr(value, "toarray"):
        raise TradeoffError(f"{what} is a sparse matrix. Pass {what}.toarray().")
    try:
        if isinstance(value, Mapping):
            return _without_arrow(
                pd.DataFrame(value if any(map(np.ndim, value.values())) else [value])
            )
        if isinstance(value, list | tuple) and value and isinstance(value[0], Mapping | pd.Series):
            return pd.DataFrame([dict(row) for row in value])  # records
        array = np.asarray(value)
        if array.dtype.kind in "US" and not isinstance(value, np.ndarray):
            array = np.asarray(value, dtype=object)  # keeps the numbers of a mixed list
    except (ValueError, TypeError) as error:
        raise TradeoffError(f"{what} is no table: give all its rows one length.") from error
    if isinstance(value, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(value), np.nan, array)
    if array.ndim not in (1, 2):
        got = f"{array.ndim} dimensions" if array.ndim else f"a single {type(value).__name__}"
        raise TradeoffError(f"{what} must be a column or a table of rows and columns, not {got}.")
    return array[:, None] if array.ndim == 1 else array


def _without_arrow(frame: pd.DataFrame) -> pd.DataFrame:
    """With pandas' own types for Arrow's, many of which pandas can hold but not compute with.

    Integers, booleans and plain text work as they are, and would lose their type to an empty cell.
    """
    for place, dtype in enumerate(frame.dtypes):
        if not isinstance(dtype, pd.ArrowDtype):
            continue
        kind = dtype.pyarrow_dtype
        if pa.types.is_integer(kind) or kind in (pa.bool_(), pa.string(), pa.large_string()):
            continue
        frame = frame.copy(deep=False)
        frame.isetitem(place, pa.array(frame.iloc[:, place].array).to_pandas().array)
    return frame


def _from_polars(table: Any) -> pd.DataFrame:
    """Arrow has no integers of 128 bits, so those come as Python's."""
    wide = [cells for cells in table if str(cells.dtype) in ("Int128", "UInt128")]
    frame = table.with_columns([cells.is_null() for cells in wide]).to_pandas()
    for cells in wide:
        frame[cells.name] = pd.Series(cells.to_list(), dtype=object)
    return frame


def as_frame(table: Any, what: str) -> pd.DataFrame:
    """A table from `as_table` as a pandas frame with text for names."""
    if isinstance(table, np.ndarray):
        if table.dtype.kind in "US":
            table = table.astype(str)
        frame = pd.DataFrame(table, columns=default_names(table.shape[1], what), copy=False)
    else:
        frame = _from_polars(table) if is_polars(table) else table
    return frame.set_axis([str(name) for name in frame.columns], axis=1)


def default_names(count: int, what: str) -> list[str]:
    stem = what.lower()
    return [stem] if count == 1 else [f"{stem}{index}" for index in range(count)]


def take_rows(table: Any, rows: Ints) -> Any:
    """A copy of these rows, in the table's own type."""
    return table.take(rows) if isinstance(table, pd.DataFrame) else table[rows]


def copy_table(table: Any) -> Any:
    return table.clone() if is_polars(table) else table.copy()


def with_column(table: Any, rows: Ints, place: int, numbers: Floats | None, donors: Ints) -> Any:
    """A copy of `rows` in the table's own type, with the column at `place` replaced.

    It is replaced by `numbers`, or if that is None by its own cells from the rows `donors`.
    """
    part = take_rows(table, rows)
    if isinstance(table, np.ndarray):
        part = part.astype(float) if part.dtype.kind in "iu" else part
        part[:, place] = table[donors, place] if numbers is None else numbers
    elif isinstance(table, pd.DataFrame):
        part.isetitem(place, table.iloc[donors, place].array if numbers is None else numbers)
    else:
        cells = table.to_series(place)
        new = cells[donors] if numbers is None else type(cells)(cells.name, numbers)
        part = part.with_columns(new)
    return part


def with_logarithms(table: Any, places: Sequence[int]) -> Any:
    """The table in its own type, with the logarithms of the columns at these places."""
    for place in places:
        cells = pd.to_numeric(as_frame(table, "X").iloc[:, place]).to_numpy(float, na_value=np.nan)
        with np.errstate(divide="ignore", invalid="ignore"):  # callers refuse what is not finite
            rows = np.arange(len(table))
            table = with_column(table, rows, place, np.log(cells), rows)
    return table
