"""Columns without spread, from which nothing can be learned."""

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints

_ULPS = 16  # units in the last place, which a few sums and products can leave
_WHOLE = 2**15  # from this size, single precision has steps that real data might have
# When sums of up to millions cancel, the remainder is smaller than this and has no more than
# _FEW_BITS significant bits.
_TINY = 1e-8
_FEW_BITS = 12
_GLANCED_ROWS = 32  # so many rows show a spread in nearly every column, which spares a full pass


def constant_columns(values: Floats, rows: Ints | None = None) -> Bools:
    """Which columns differ by no more than rounding, in all rows or in these. NaN is skipped."""
    rows = np.arange(len(values)) if rows is None else rows
    constant = _alike(values[rows[:: max(1, len(rows) // _GLANCED_ROWS)]])
    if constant.any():
        constant[constant] = _alike(values[np.ix_(rows, constant)])
    return constant


def _alike(values: Floats) -> Bools:
    lows, highs = np.fmin.reduce(values), np.fmax.reduce(values)
    sizes, spreads = np.fmax(abs(lows), abs(highs)), highs - lows
    alike = ~(spreads > _ULPS * np.finfo(float).eps * sizes)
    # Columns that were computed in single precision, but not whole numbers that happen to fit it.
    single = ~alike & (spreads <= _ULPS / 4 * np.finfo(np.float32).eps * sizes) & (sizes < _WHOLE)
    alike[single] = _fit_in(values[:, single], np.finfo(np.float32).nmant + 1)
    # A difference that should be 0, such as 0.1 + 0.2 - 0.3, has only a few bits. Data has many.
    tiny = ~alike & (sizes < _TINY) & (lows <= 0) & (highs >= 0)
    alike[tiny] = _fit_in(values[:, tiny], _FEW_BITS)
    return alike


def _fit_in(values: Floats, bits: int) -> Bools:
    """Which columns need no more significant bits than these."""
    return np.asarray(~(np.ldexp(np.frexp(values)[0], bits) % 1 > 0).any(axis=0))
