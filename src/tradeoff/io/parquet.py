"""A Parquet file, whose columns come with their types."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa

from tradeoff.base.errors import TradeoffError

_INDEX = r"__index_level_\d+__|__null_dask_index__"


def is_parquet(opening: bytes) -> bool:
    return opening.startswith(b"PAR1") and b"\0" in opening[:1000]


@contextmanager
def types_explained() -> Iterator[None]:
    try:
        yield
    except pa.ArrowNotImplementedError as error:
        raise TradeoffError(
            f"Arrow cannot read the type of a column: {error}. Write it with a plain "
            "type, such as Int64 or Float64."
        ) from error


def named_columns(schema: pa.Schema) -> list[pa.Field]:
    """Without an index that had no name."""
    return [each for each in schema if not re.fullmatch(_INDEX, each.name)]


def read_parquet(content: bytes) -> pa.Table:
    from pyarrow import parquet

    with types_explained():
        return parquet.read_table(pa.BufferReader(content))


def frame_of(table: pa.Table, exact: bool = False) -> pd.DataFrame:
    """Its rows are numbered from 1.

    Unless `exact`, whole numbers with an empty cell among them come as floats, and may be rounded.
    """

    def own_type(kind: pa.DataType) -> Any:
        return pd.ArrowDtype(kind) if exact and pa.types.is_integer(kind) else None

    with types_explained():
        frame = table.to_pandas(types_mapper=own_type, split_blocks=True, use_threads=False)
    frame = frame.reset_index(drop=not any(frame.index.names)).rename(columns=str)
    return frame.set_axis(frame.index + 1)
