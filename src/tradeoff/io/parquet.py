"""A Parquet file, whose columns come with their types."""

import io
from typing import Any

import pandas as pd
import pyarrow as pa

from tradeoff.base.errors import TradeoffError


def read_parquet(content: bytes, **settings: Any) -> pd.DataFrame:
    """The table, with its rows numbered from 1. `settings` are those of `pandas.read_parquet`."""
    try:
        table = pd.read_parquet(io.BytesIO(content), **settings)
    except pa.ArrowNotImplementedError as error:
        raise TradeoffError(
            f"Arrow cannot read the type of a column: {error}. Write it with a plain "
            "type, such as Int64 or Float64."
        ) from error
    table = table.reset_index(drop=not any(table.index.names)).rename(columns=str)
    return table.set_axis(table.index + 1)
