"""Rows that are copies of one another, as against rows that are equal by chance.

Chance makes near misses too: rows that are equal but for one column. Their number, and how often
any two rows agree in that column, say how many exact matches to expect. Copying makes none.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.data.dataset import Dataset
from tradeoff.data.screening import sampled
from tradeoff.data.standards import are_standards

Keys = NDArray[np.uint64]

_EXCESS = 2  # times what chance would give; coarse public tables have up to 1.3 times as many
_MOST_REPEATS = 10  # of the median row; with more, new rows will be repeats too
_JUDGED_ROWS = 50_000  # a sample thins out matches and near misses alike
_PRIOR_PAIRS = 10  # keeps a near miss or two from explaining any number of matches


def find_copies(data: Dataset) -> Ints | None:
    """For each row a number that its copies share, or None if there are no copies.

    Each class is judged by itself, since it is often the rare one that was copied.
    """
    columns = [*data.values.T, *([] if data.exposure is None else [data.exposure])]
    columns += [data.y.argmax(axis=1)] if data.target.classes else [*data.y.T]
    rows, keys = _repeated(columns[::-1])
    if not len(rows) or are_standards(data):
        return None
    sample = sampled(len(data), _JUDGED_ROWS)
    table = np.column_stack([cells[sample] for cells in columns])
    classes = columns[-1] if data.target.classes else np.zeros(len(data))
    copied = [
        each for each in np.unique(classes[rows]) if not _by_chance(table, classes[sample] == each)
    ]
    own = np.isin(classes[rows], copied)
    numbers = np.arange(len(data))
    numbers[rows[own]] = len(data) + pd.factorize(keys[own])[0]
    return pd.factorize(numbers)[0] if own.any() else None


def _hashed(cells: Floats, salt: int = 0) -> Keys:
    """Adding 0.0 turns -0.0 into 0.0, which would otherwise hash differently."""
    return np.asarray(pd.util.hash_array(pd.util.hash_array(cells + 0.0) + np.uint64(salt)))


def _repeated(columns: list[Floats]) -> tuple[Ints, Keys]:
    """The rows that equal another in all these columns, and a key that equal ones share."""
    rows, keys = np.arange(len(columns[0])), np.zeros(len(columns[0]), dtype=np.uint64)
    for salt, cells in enumerate(columns):  # keeping only the rows that still match another
        keys += _hashed(cells[rows], salt)
        repeated = pd.Index(keys).duplicated(keep=False)
        rows, keys = rows[repeated], keys[repeated]
        if not len(rows):
            break
    return rows, keys


def _by_chance(table: Floats, own: Bools) -> bool:
    """Whether chance explains the exact matches among the `own` rows."""
    keys = sum((_hashed(cells, salt) for salt, cells in enumerate(table.T)), np.uint64(0))
    assert isinstance(keys, np.ndarray)
    if np.median(np.unique(keys, return_counts=True)[1]) > _MOST_REPEATS:
        return True
    matches = _pairs(keys[own], keys) - int(own.sum())
    return any(_EXCESS * expected > matches for expected in _expected(table, keys, own, matches))


def _expected(table: Floats, keys: Keys, own: Bools, matches: int) -> Iterator[float]:
    """The matches that each column's near misses suggest: any misses, then those by one step."""
    count = int(own.sum())
    for salt, cells in enumerate(table.T):
        alone = _hashed(cells, salt)
        rest = keys - alone
        # Other classes are near misses in the class, which is last, and are otherwise ignored.
        among = slice(None) if salt == table.shape[1] - 1 else own
        ties = _pairs(alone[own], alone[among]) - count
        misses = _pairs(rest[own], rest[among]) - count - matches
        yield misses * ties / (count * (len(cells[among]) - 1) - ties + _PRIOR_PAIRS)
        if misses and len(values := np.unique(cells[~np.isnan(cells)])) > 1:
            steps = np.round((cells - values[0]) / np.diff(values).min())
            here, above = _hashed(steps, salt), _hashed(steps + 1, salt)
            above[here == above] = 0  # an empty cell is one step from nothing
            near = _pairs((rest + above)[own], (rest + here)[among])
            yield near * ties / (_pairs(above[own], here[among]) + _PRIOR_PAIRS)


def _pairs(left: Keys, right: Keys) -> int:
    """How many pairs of a left and a right key are equal."""
    left, right = np.sort(left), np.sort(right)
    return int((np.searchsorted(right, left, "right") - np.searchsorted(right, left)).sum())
