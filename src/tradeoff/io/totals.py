"""A row of totals or averages under the data, which would pass for an observation."""

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Bools, Floats
from tradeoff.base.errors import TradeoffError

_TOTALS = {"total", "totals", "grand total", "sum"}
_AVERAGES = {"average", "avg", "mean"}
_LAST_ROWS = 4  # several summaries may follow one another
# Relative tolerances. A summary is rounded, and an average keeps fewer digits than a total.
_TOTAL_TOLERANCE, _AVERAGE_TOLERANCE, _DOUBLING_TOLERANCE = 1e-3, 1e-2, 0.1
# A sum of few terms may match by chance, so a row with no label needs several rows above it.
_FEWEST_ROWS_UNLABELLED, _FEWEST_TERMS = 5, 4


def refuse_totals(table: pd.DataFrame) -> None:
    """A label and one matching column will do; with no label that we know, all must match."""
    numbers = table.select_dtypes("number", exclude="timedelta")
    tail = numbers.tail(_LAST_ROWS + 1).to_numpy(dtype=float, na_value=np.nan)
    head = numbers.iloc[: len(table) - len(tail)]
    sums, counts = head.sum().to_numpy(dtype=float), head.count().to_numpy()
    doubling = True  # in a series that doubles, every row is about the sum of those above
    for place, row in enumerate(tail, len(head)):
        filled = np.isfinite(row)
        words = {cell.lower().rstrip(":") for cell in table.iloc[place] if isinstance(cell, str)}
        total = _near(row, sums, _TOTAL_TOLERANCE)
        mean = _near(row, sums / np.maximum(counts, 1), _AVERAGE_TOLERANCE)
        labelled = (words & _TOTALS and total.any()) or (
            words & _AVERAGES and filled.any() and mean[filled].all()
        )
        unlabelled = (
            place >= _FEWEST_ROWS_UNLABELLED
            and not doubling
            and (total | mean | (row == 0))[filled].all()
            and ((numbers.loc[:, total].abs() > 0).sum() > _FEWEST_TERMS).any()
        )
        if (labelled and place > 1) or unlabelled:
            raise TradeoffError(
                f"Line {table.index[place]} is a row of {'totals' if total.any() else 'averages'} "
                "of the rows above it. Delete it or, if it is an observation, move it up."
            )
        doubling = bool(_near(row, sums, _DOUBLING_TOLERANCE).any())
        sums, counts = sums + np.where(filled, row, 0), counts + filled


def _near(row: Floats, others: Floats, share: float) -> Bools:
    return np.isclose(row, others, rtol=share, atol=0) & (row != 0)
