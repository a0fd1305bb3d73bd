"""A Parquet file, whose columns come with their types."""

import io
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tradeoff.base.errors import TradeoffError, listing
from tradeoff.data.cells import kind_of
from tradeoff.data.spelling import Spelling


def read_parquet(content: bytes, **settings: Any) -> pd.DataFrame:
    """The table, with its rows numbered from 1. `settings` are those of `pandas.read_parquet`."""
    try:
        table = pd.read_parquet(io.BytesIO(content), **settings)
    except pa.ArrowNotImplementedError as error:
        raise TradeoffError(
            f"Arrow cannot read the type of {_suspects(content)}: {error}. Write it with a plain "
            "type, such as Int64 or Float64."
        ) from error
    table = table.reset_index(drop=not any(table.index.names)).rename(columns=str)
    return table.set_axis(table.index + 1)


def blanked(cells: pd.Series, spelling: Spelling) -> pd.Series:
    """A column without the cells that the user calls missing."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        labels = cells.cat.categories
        return cells.cat.remove_categories(labels[spelling.is_missing(labels.to_series())])
    decimals = cells.dtype == object and kind_of(cells) == "number"
    return cells.mask(spelling.is_missing(cells.astype(float) if decimals else cells))


def _suspects(content: bytes) -> str:
    """The columns that are stored as bare bytes, as Polars stores its 128-bit integers."""
    # Arrow fails on the writer's own note of the types, so that note is hidden from it.
    schema = pq.read_schema(io.BytesIO(content.replace(b"ARROW:schema", b"ARROW:hidden")))
    names = [field.name for field in schema if pa.types.is_fixed_size_binary(field.type)]
    return f"column {listing(names)}" if names else "a column"
