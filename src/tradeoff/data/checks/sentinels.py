"""Numbers such as -999 that stand for an empty cell.

Such a number lies apart from the rest of its column, and is either a customary code or repeated
exactly. Zero is never taken for one, and a cap or a top code lies next to the other values.
"""

import re

import numpy as np

from tradeoff.base.arrays import Bools, Floats, blocks
from tradeoff.base.errors import counted
from tradeoff.base.findings import Finding
from tradeoff.data.dataset import Dataset
from tradeoff.runtime.threads import CELLS_A_THREAD, fan_out

# Runs of 9 (99, -999.9, 9998, -999.25), of 8 or of 7; -9; and the limits of integer types.
_CODE = re.compile(
    r"-?(9+[789](\.9+)?|999\.25|8{3,}|7{3,}|3276[78]|214748364[78])|-9(\.9+)?|-88|-77|65535"
)
_MOST_CODES = 3  # how many codes either end of a column may have, as in 997, 998 and 999
_SAMPLED_ROWS = 5_000  # enough to show where a column's ordinary values lie
_THINNING = 5  # every fifth of those rows is enough to clear most columns
_REPEATS = 3  # fewer equal cells may be chance
_MANY_VALUES = 10  # a column with fewer is a scale or a set of levels, where repeats are normal

# How far a value must lie from the ordinary ones, as a multiple of their range.
_GAP_OF_REPEATED_CODE = 0.5
_GAP = 3  # for a code in a cell or two, and for any other repeated value

# A column's only negative value is suspect this many typical steps below the next one.
_STEPS_BELOW = 5


def sentinels(data: Dataset) -> list[Finding]:
    findings, extremes = [], _extremes(data.values)
    for index in np.flatnonzero(~_compact(data.values, extremes)):
        if (column := data.schema.columns[index]).kind == "number":
            cells = data.values[:, index]
            findings += _finding(f"Column '{column.name}'", cells, extremes[:, index])
    if data.target.classes:
        return findings
    targets = data.exposed(data.y)
    if data.exposure is not None:
        findings += _finding("The exposure", data.exposure, _ends(data.exposure))
        # A rate times its exposure may be off in the last digit, and a code must repeat exactly.
        targets = np.where(np.isclose(targets, targets.round(), 1e-14, 0), targets.round(), targets)
    for name, cells in zip(data.target.names, targets.T, strict=True):
        findings += _finding(f"Target '{name}'", cells, _ends(cells))
    return findings


def _ends(values: Floats) -> Floats:
    """The least and the greatest filled cell of each column, as two rows."""
    return np.array([np.fmin.reduce(values), np.fmax.reduce(values)])


def _extremes(values: Floats) -> Floats:
    """`_ends` of a large table, in one pass: each block is searched while it is in the cache."""

    def of_share(share: Floats) -> Floats:
        return np.vstack([_ends(share[rows]) for rows in blocks(*share.shape)])

    shares = np.array_split(values, min(len(values), 1 + values.size // CELLS_A_THREAD))
    return _ends(np.vstack(fan_out(of_share, shares)))


def _sample(values: Floats) -> Floats:
    return values[:: max(1, len(values) // _SAMPLED_ROWS)]


def _compact(values: Floats, extremes: Floats) -> Bools:
    """The columns in which `_suspects` can find nothing, told from a part of its sample.

    Past the codes and one more suspect at either end, distinct values are sure to be ordinary. The
    gap from these to the extremes is at least that of any suspect.
    """
    ordered, depth = np.sort(_sample(values)[::_THINNING], axis=0), _MOST_CODES + 2
    if len(ordered) < 2 * depth:
        return np.zeros(values.shape[1], dtype=bool)
    distinct = (np.diff(np.vstack([ordered[:depth], ordered[-depth:]]), axis=0) > 0).all(axis=0)
    (least, greatest), low, high = extremes, ordered[depth - 1], ordered[-depth]
    near = np.maximum(low - least, greatest - high) < _GAP_OF_REPEATED_CODE * (high - low)
    few_negatives = (least < 0) & (low >= 0)
    return np.asarray(distinct & near & ~few_negatives)


def _written(value: float) -> str:
    return f"{value:.15g}"


def _finding(subject: str, cells: Floats, extremes: Floats) -> list[Finding]:
    suspects = _suspects(cells, extremes)
    if not suspects:
        return []
    suspect = np.isin(cells, suspects)
    others, texts = cells[~suspect], [_written(value) for value in suspects]
    message = (
        f"{subject} has {' or '.join(texts)} in {counted(int(suspect.sum()), 'row')}, apart from "
        f"its other values ({np.nanmin(others):.4g} to {np.nanmax(others):.4g}). If that stands "
        f"for an empty cell, pass --missing {','.join(texts)}, or replace "
        "it with NaN."
    )
    return [Finding("possible-sentinel", message)]


def _suspects(cells: Floats, extremes: Floats) -> list[float]:
    """The column's values that probably stand for an empty cell, in rising order."""
    distinct = np.unique(np.append(_sample(cells), extremes))
    distinct = distinct[~np.isnan(distinct)]
    ends = {*distinct[:_MOST_CODES].tolist(), *distinct[-_MOST_CODES:].tolist()}
    # Seven digits match a code that was stored in single precision.
    codes = [v for v in ends if _CODE.fullmatch(_written(v)) or _CODE.fullmatch(f"{v:.7g}")]
    ordinary = distinct[~np.isin(distinct, codes)] if codes else distinct
    if len(ordinary) < 2:
        return []
    found = [code for code in codes if _code_stands_apart(code, ordinary, cells)]
    for value, others in ((ordinary[0], ordinary[1:]), (ordinary[-1], ordinary[:-1])):
        apart = value != 0 and (_far_out(value, others) or _only_negative(value, others))
        if apart and np.count_nonzero(cells == value) >= _REPEATS:
            found.append(float(value))
    return sorted(found)


def _gap(value: float, others: Floats) -> float:
    """The distance beyond the sorted `others`, as a multiple of their range."""
    return float(max(others[0] - value, value - others[-1]) / (others[-1] - others[0]))


def _code_stands_apart(code: float, others: Floats, cells: Floats) -> bool:
    if _tops_a_series(code, others):
        return False
    if np.count_nonzero(cells == code) < _REPEATS:
        return _gap(code, others) > _GAP or (code <= -99 and _only_negative(code, others))
    return _gap(code, others) > _GAP_OF_REPEATED_CODE or (code < 0 <= others[0])


def _far_out(value: float, others: Floats) -> bool:
    many = len(others) >= _MANY_VALUES
    return many and _gap(value, others) > _GAP and not _tops_a_series(value, others)


def _tops_a_series(value: float, others: Floats) -> bool:
    """Whether it continues values that grow by a factor, such as doses of 1, 10, 100 and 1,000."""
    before, last = others[-2:]
    return bool(0 < before < last < value and np.log(value / last) <= 2 * np.log(last / before))


def _only_negative(value: float, others: Floats) -> bool:
    """A negative whole number in a column that otherwise has no negative value."""
    if not value < 0 <= others[0] or value != round(value) or len(others) < _REPEATS:
        return False
    if value == -1 and others[0] >= 1:  # a scale that went through zero would have a 0
        return True
    step = np.median(np.diff(others))
    return bool(len(others) >= _MANY_VALUES and others[0] - value > _STEPS_BELOW * step)
