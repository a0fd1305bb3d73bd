"""A model's answers for a Dask frame, as Dask frames that are computed a partition at a time."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats
from tradeoff.partitions.arguments import with_column
from tradeoff.partitions.table import in_partition

Answer = Callable[..., Floats]  # of some rows, and of `exposure` if they have one


def by_partition(answer: Answer, X: Any, exposure: Any, names: Collection[Any]) -> Any:
    """A Dask frame with X's index and these `names`, which `answer` has a column for each of."""
    from dask.dataframe.dispatch import make_meta

    column, frame = None, X.to_frame() if X.ndim == 1 else X
    if exposure is not None and not isinstance(exposure, int | float | np.number):
        frame, column = with_column(frame, frame, exposure, "exposure")

    def answered(rows: pd.DataFrame, partition_info: dict[str, Any] | None = None) -> pd.DataFrame:
        own = exposure if column is None else rows[column]
        with in_partition(partition_info["number"] if partition_info else None):
            found = answer(rows) if own is None else answer(rows, exposure=own)
        kind = str if found.dtype == object else None  # which no rows would not show
        return pd.DataFrame(found.reshape(len(rows), len(names)), rows.index, list(names), kind)

    return frame.map_partitions(answered, meta=answered(make_meta(frame)))
