"""A row of totals or averages under the data, which would pass for an observation."""

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError
from tradeoff.base.types import Bools, Floats

_TOTALS = {"total", "totals", "grand total", "sum"}
_AVERAGES = {"average", "avg", "mean"}
_LAST_ROWS = 4


def refuse_totals(table: pd.DataFrame) -> None:
    """A label and one matching column will do; with no label that we know, all must match."""
    numbers = table.select_dtypes("number")
    tail = numbers.tail(_LAST_ROWS).to_numpy(dtype=float, na_value=np.nan)
    head = numbers.iloc[: len(table) - len(tail)]
    sums, counts = head.sum().to_numpy(dtype=float), head.count().to_numpy()
    doubling = False  # in a series that doubles, every row is about the sum of those above
    if len(head):
        previous = head.iloc[-1].to_numpy(dtype=float, na_value=np.nan)
        doubling = bool(_near(previous, sums - previous, 0.1).any())
    for place, row in enumerate(tail, len(head)):
        filled = np.isfinite(row)
        words = {c.lower().rstrip(":") for c in table.iloc[place] if isinstance(c, str)}
        total, mean = _near(row, sums, 1e-3), _near(row, sums / np.maximum(counts, 1), 1e-2)
        telling = place >= 5 and not doubling and _long_sum(numbers, total)
        unlabelled = telling and (total | mean | (row == 0))[filled].all()
        if place >= 2 and (
            (total.any() and (unlabelled or words & _TOTALS))
            or (words & _AVERAGES and filled.any() and mean[filled].all())
        ):
            raise TradeoffError(
                f"Line {table.index[place]} is a row of {'totals' if total.any() else 'averages'} "
                "of the rows above it. Delete it or, if it is an observation, move it up."
            )
        doubling = bool(_near(row, sums, 0.1).any())
        sums, counts = sums + np.where(filled, row, 0), counts + filled


def _long_sum(numbers: pd.DataFrame, columns: Bools) -> bool:
    """Whether one of these has four terms besides its total. A sum of few may match by chance."""
    return bool(((numbers.loc[:, columns].abs() > 0).sum() > 4).any())


def _near(row: Floats, others: Floats, share: float) -> Bools:
    return np.isclose(row, others, rtol=share, atol=0) & (row != 0)
