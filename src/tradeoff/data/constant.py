"""Columns without spread, from which nothing can be learned."""

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints

_ROUNDING = 16 * np.finfo(float).eps  # what a few sums and products leave, as in 0.1 + 0.2 - 0.3
_GLANCED_ROWS = 32  # show a spread in nearly every column, which spares a pass over the table


def constant_columns(values: Floats, rows: Ints | None = None) -> Bools:
    """Which columns differ by no more than rounding, in all rows or in these. NaN is skipped."""
    rows = np.arange(len(values)) if rows is None else rows
    constant = _alike(values[rows[:: max(1, len(rows) // _GLANCED_ROWS)]])
    if constant.any():
        constant[constant] = _alike(values[np.ix_(rows, constant)])
    return constant


def _alike(values: Floats) -> Bools:
    lows, highs = np.fmin.reduce(values), np.fmax.reduce(values)
    return ~(highs - lows > _ROUNDING * abs(highs))
