"""Rows that are copies of one another, as against rows that are equal by chance.

Chance makes near misses too: rows that are equal but for one column. Their number, and how often
any two rows agree in that column, say how many exact matches to expect. Copying makes none.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.data.checks.screening import sampled
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.standards import are_standards

Keys = NDArray[np.uint64]

# Copies are at least this many times as common as chance explains. Coarse public tables reach 1.3
# times.
_EXCESS = 2
# The share of the repeats that may break a lookup, and of the rows that may have no repeat.
_FEW = 0.05
_FEWEST_DISTINCT = 12  # fewer distinct rows are the cases of a design, and could not be split
_JUDGED_ROWS = 50_000  # a sample thins out matches and near misses alike
_PRIOR_PAIRS = 10  # keeps a near miss or two from explaining any number of matches


def find_copies(data: Dataset) -> Ints | None:
    """For each row a number that its copies share, or None if there are no copies.

    Each class is judged by itself, since it is often the rare one that was copied.
    """
    columns = [*data.values.T, *([] if data.exposure is None else [data.exposure])]
    columns += [data.y.argmax(axis=1)] if data.target.classes else [*data.y.T]
    rows, keys = _repeated(columns[::-1])
    if not len(rows) or not data.schema.columns or are_standards(data):
        return None
    sample = sampled(len(data), _JUDGED_ROWS)
    table = np.column_stack([cells[sample] for cells in columns])
    sampled_keys = _keys(table)
    if _is_lookup(data, table, sampled_keys):
        return None
    classes = columns[-1] if data.target.classes else np.zeros(len(data))
    copied = [
        each
        for each in np.unique(classes[rows])
        if not _by_chance(table, sampled_keys, classes[sample] == each)
    ]
    own = np.isin(classes[rows], copied)
    numbers = np.arange(len(data))
    numbers[rows[own]] = len(data) + pd.factorize(keys[own])[0]
    numbers, distinct = pd.factorize(numbers)
    return numbers if _FEWEST_DISTINCT <= len(distinct) < len(data) else None


def _hashed(cells: Floats, salt: int = 0) -> Keys:
    """Adding 0.0 turns -0.0 into 0.0, which would otherwise hash differently."""
    return np.asarray(pd.util.hash_array(pd.util.hash_array(cells + 0.0) + np.uint64(salt)))


def _repeated(columns: list[Floats]) -> tuple[Ints, Keys]:
    """The rows that equal another in all these columns, and a key that equal ones share."""
    rows, keys = np.arange(len(columns[0])), np.zeros(len(columns[0]), dtype=np.uint64)
    for salt, cells in enumerate(columns):  # only rows that still match are kept
        keys += _hashed(cells[rows], salt)
        repeated = pd.Index(keys).duplicated(keep=False)
        rows, keys = rows[repeated], keys[repeated]
        if not len(rows):
            break
    return rows, keys


def _keys(table: Floats) -> Keys:
    return np.sum([_hashed(cells, salt) for salt, cells in enumerate(table.T)], axis=0)


def _is_lookup(data: Dataset, table: Floats, keys: Keys) -> bool:
    """Whether the features settle the target, as in a price list, and themselves recur by chance.

    There a miss in one feature is a miss in the target too, so whole rows have no near misses.
    """
    features = table[:, : -1 if data.target.classes else -data.y.shape[1]]
    feature_keys = _keys(features)
    _, cells, counts = np.unique(feature_keys, return_inverse=True, return_counts=True)
    usual = pd.Series(keys).groupby(cells).value_counts().groupby(level=0).max()
    if len(table) - usual.sum() > _FEW * (len(table) - len(counts)):
        return False
    levels = [_levels(cells) for cells in features.T]
    all_recur = np.mean(counts[cells] == 1) <= _FEW
    # A category's levels, with columns that describe them. Copying repeats all rows alike.
    if max(levels) >= len(counts) and 2 * counts.var() >= counts.mean() and all_recur:
        return True
    lone_quantity = features.shape[1] == 1 and not any(levels)  # all its other pairs are misses
    return not lone_quantity and _by_chance(features, feature_keys, np.ones(len(table), dtype=bool))


def _levels(cells: Floats) -> int:
    """How many a category has, or a column of whole numbers with few gaps. For any other, 0."""
    values = np.unique(cells[~np.isnan(cells)])
    coded = len(values) and not (values % 1).any() and np.ptp(values) < 2 * len(values)
    return len(values) if coded else 0


def _by_chance(table: Floats, keys: Keys, own: Bools) -> bool:
    """Whether chance explains the exact matches among the `own` rows.

    A column that the others settle expects too few, and the highest estimate is partly luck. So
    those within a half of the highest are averaged.
    """
    matches = _pairs(keys[own], keys) - int(own.sum())
    expected = np.fromiter(_expected(table, keys, own, matches), float)
    return bool(_EXCESS * expected[2 * expected >= expected.max()].mean() > matches)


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
