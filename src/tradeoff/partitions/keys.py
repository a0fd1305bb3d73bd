"""A random number for each row or group, which follows from its cells and not from its place."""

from functools import lru_cache

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Bools, Floats, Ints, blocks
from tradeoff.runtime.seeds import stream

# Equal rows share a key, and are drawn together. That does no harm up to so many of one row, and
# this share of all.
_MOST_COPIES, _MOST_REPEATS = 8, 0.01
_EXACT = 2**53  # a float holds every whole number up to here
_HALF = np.uint64(32)


def keys_of(frame: pd.DataFrame, seed: int) -> Ints:
    """A hash of each row, whatever the order of the columns.

    It adds up each cell's bits times its column's random factor, which is several times as fast
    as `pandas.util.hash_pandas_object`.
    """
    total = np.zeros(len(frame), np.uint64)
    columns = [(_bits(cells), _factor(seed, str(name))) for name, cells in frame.items()]
    for span in blocks(len(frame), width=4):  # the arrays that one step goes through
        own = np.empty_like(total[span])
        for bits, factor in columns:
            np.right_shift(bits[span], _HALF, out=own)  # or a round number's low bits are all 0
            own ^= bits[span]
            own *= factor
            total[span] += own
        total[span] = pd.util.hash_array(total[span] + _factor(seed, ""))
    return total


@lru_cache(maxsize=4096)
def _factor(seed: int, name: str) -> np.uint64:
    return stream(seed, f"sample by {name}").integers(2**64, dtype=np.uint64) | np.uint64(1)


def _bits(cells: pd.Series) -> Ints:
    """Alike for a number of any type, since one empty cell makes a partition's integers floats."""
    if cells.dtype.kind in "biuf":
        numbers = cells if cells.dtype == float else cells.astype(float)
        bits = np.asarray(numbers.to_numpy().view(np.uint64))
        if cells.dtype.kind in "iu" and (large := (numbers.abs() > _EXACT).to_numpy()).any():
            bits = np.where(large, cells.fillna(0).to_numpy().astype(np.uint64), bits)
        return bits
    if cells.dtype.kind in "mM":
        cells = cells.dt.as_unit("us")
    hashable = cells.astype(str) if cells.dtype == object else cells
    return np.asarray(pd.util.hash_pandas_object(hashable, index=False))


def repeats(keys: Ints) -> bool:
    """Whether so many are equal that they must be told apart."""
    ordered = np.sort(keys)
    equal = np.count_nonzero(ordered[1:] == ordered[:-1])
    many = equal and (ordered[_MOST_COPIES:] == ordered[:-_MOST_COPIES]).any()
    return bool(many or equal > _MOST_REPEATS * len(keys))


def told_apart(keys: Ints, partition: int, offset: int) -> Ints:
    """New keys, in which equal rows differ by their partition and a count from `offset`.

    Rows that are equal by chance, as in a table of a few categories, must be drawn one by one.
    """
    counts = pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy(np.uint64)
    return np.asarray(
        pd.util.hash_array(keys + pd.util.hash_array(counts + (partition << 32) + offset))
    )


def below(keys: Ints, shares: Floats | float) -> Bools:
    """Which keys lie within the lowest such share of all that are possible."""
    return np.asarray(keys < shares * 2.0**64)
