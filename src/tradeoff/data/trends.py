"""The columns that stand for time, along which new rows are meant to lie beyond the old."""

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Ints
from tradeoff.data.checks.looks_time_ordered import possible_times
from tradeoff.data.checks.screening import sampled, standardised
from tradeoff.data.dataset import Dataset

_FOLLOWS_TIME = 0.9  # a column follows time if their rank correlation, of either sign, is higher
_RANKED_ROWS = 500  # this many rows measure that correlation to about 0.01


def trend_columns(data: Dataset) -> Ints:
    """The matrix's dates, columns named as a time, and those that follow the given `time`.

    A plural, such as `hours`, names an amount of time instead.
    """
    columns, names = np.flatnonzero(data.curved), data.schema.names
    named = [k for k, calendar in possible_times(data) if calendar or not names[k].endswith("s")]
    trends = np.isin(data.encoder.sources[columns], named)
    if data.time is not None:
        rows = sampled(len(data), _RANKED_ROWS)
        cells = np.column_stack([data.time[rows], data.matrix[np.ix_(rows, columns)]])
        ranks = standardised(pd.DataFrame(cells).rank().to_numpy())
        trends |= abs(ranks[:, 0] @ ranks[:, 1:]) > _FOLLOWS_TIME * len(rows)
    return columns[trends]
