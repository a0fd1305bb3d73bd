"""Signs that rows come in groups, such as several from each subject, though none were given.

A subject and a region both shift the target, and differ only in whether new rows bring new ones. So
a level effect is required but is not enough: the name or the layout must also suggest units.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, islice

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.base.findings import Finding
from tradeoff.data.checks import screening
from tradeoff.data.checks.row_numbers import name_words
from tradeoff.data.columns.frames import as_frame, is_polars, take_rows
from tradeoff.data.dataset import Dataset

# The rows that are searched for repeats. A smaller sample of a large table would split pairs.
_POOL_ROWS = 100_000
_MOST_SUSPECTS = 12  # this and the next two limits bound the cost on a wide or long table
_SCREENED_COLUMNS = 200
_SAMPLE_LEVELS = 500
_FEWEST_NAMED_LEVELS = 5  # fewer groups cannot fill the folds
# For a column that is not named like a unit. Months, colours and grades have fewer.
_FEWEST_LEVELS = 15
_REPEATED_SHARE = 0.2  # if fewer rows have a sibling, a split that parts them matters little
_SIGNIFICANCE = 1e-3  # the p-value that a level effect needs, in a column named like a unit
_SIGNIFICANCE_UNNAMED = 1e-5  # stricter, since many columns are tried
_LEAST_ICC = 0.1  # an intraclass correlation below this moves the RMSE by under 5%
_LEAST_ICC_UNNAMED = 0.25
# The means of neighbouring levels correlate more than this along a quantity, but not along labels.
_MOST_NEIGHBOUR_CORRELATION = 0.6
# Where chance would give this many clashes, seeing none has probability e^-10.
_EXPECTED_CLASHES = 10
_TRAIT_VALUES = 5  # a constant with fewer values may be a coarser category, as a genus is

# All three are matched against a whole name, as `name_words` gives it.
_UNIT = re.compile(
    r"(.+ )?(id|uid|uuid|(subj|subject|patient|participant|person|individual|respondent|user"
    r"|customer|client|student|pupil|child|teacher|doctor|rater|operator|worker|employee|player"
    r"|speaker|donor|family|household|litter|animal|chick|rat|mouse|dog|cow|pig|bird|tree|plant"
    r"|site|centre|center|clinic|hospital|school|classroom|lab|laboratory|store|shop|firm|company"
    r"|farm|plot|block|station|batch|lot|plate|wafer|specimen|device|machine|sensor|session"
    r"|cluster)( ?(id|no|nr|num|number|code|name))?)( \d+)?|id .+"
)
_ORDINARY = re.compile(
    r"(.+ )?(species|genus|sex|gender|region|colou?r|type|kind|class|category|grade|status|dose"
    r"|treatment|condition|year|quarter|month|week|weekday|day|hour|time|date)s?( id| code| name)?"
)
_SERIAL = re.compile(r"[A-Za-z]*[-_ #]?\d+")  # a label such as 308 or P-017


@dataclass(frozen=True)
class _SuspectColumn:
    name: str
    index: int | None  # in the schema, or None for a column that was left out
    cells: Floats  # of the pool's rows: numbers or codes, NaN for no level
    named: bool = False  # its name is that of a unit
    quantity: bool = False  # its cells are numbers, whose order may mean something
    serial: bool = False  # its labels are serial numbers


def looks_grouped(data: Dataset) -> list[Finding]:
    """At most one finding, for the first column that qualifies. Names of units go first."""
    if data.groups is not None:
        return []
    pool = screening.sampled(len(data), _POOL_ROWS)
    for suspect in islice(_suspects(data, pool), _MOST_SUSPECTS):
        places, codes = _repeats(suspect)
        if len(places) and _marks_groups(data, suspect, pool[places], codes):
            return [Finding("looks-grouped", _message(suspect))]
    return []


def _message(suspect: _SuspectColumn) -> str:
    name = suspect.name
    option = f"groups= (--group '{name}')"
    if suspect.quantity and not suspect.named:
        option = f"it, or the identifier that it follows, as {option}"
    else:
        option = f"it as {option}"
    return (
        f"Are the rows grouped? Those with the same '{name}' have similar targets, beyond what "
        "the other columns explain, and the splits put them on both sides. If new rows will bring "
        f"new values of '{name}', the error is too low: pass {option}."
    )


def _suspects(data: Dataset, pool: Ints) -> Iterator[_SuspectColumn]:
    indices = {name: index for index, name in enumerate(data.schema.names)}
    conditions = [column.name for column in data.schema.columns if column.conditions]
    given = [name for name in data.schema.given if name not in conditions]
    words = {name: name_words(name) for name in given} if data.schema.named else {}
    named = {name for name, each in words.items() if _UNIT.fullmatch(each)}
    varied = _with_many_repeated_values(data)
    for name in sorted(given, key=lambda name: name not in named):
        index, is_named = indices.get(name), name in named
        if not (is_named or index is None or index in varied):
            continue
        if _ORDINARY.fullmatch(words.get(name, "")):
            continue
        if index is None:
            yield _SuspectColumn(name, None, _left_out(data, given.index(name), pool), is_named)
            continue
        column, cells = data.schema.columns[index], data.values[pool, index]
        if column.kind == "category":
            labels = (*column.levels, *column.pooled)
            known = [code for code, label in enumerate(labels) if label]
            serial = all(_SERIAL.fullmatch(labels[code]) for code in known)
            cells = np.where(np.isin(cells, known), cells, np.nan)  # not empty
            yield _SuspectColumn(name, index, cells, is_named, serial=serial)
        elif column.kind == "number":
            whole = not (cells % 1 > 0).any()
            yield _SuspectColumn(name, index, cells, is_named and whole, quantity=True)


def _with_many_repeated_values(data: Dataset) -> set[int]:
    rows = screening.sampled(len(data), screening.SAMPLE_ROWS)
    sample = np.ascontiguousarray(data.values[rows, :_SCREENED_COLUMNS])
    # Equal numbers share any 16 of their 64 bits, which sort many times as fast.
    keys = sample.view(np.uint16)[:, 2::4].T.copy()
    keys.sort(kind="stable")
    columns = np.flatnonzero(_often_repeated(keys))
    ordered = np.sort(sample.T[columns])
    many = (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1) + 1 >= _FEWEST_LEVELS
    return set(columns[many & _often_repeated(ordered)].tolist())


def _often_repeated(ordered: Floats) -> Bools:
    """For each sorted row of this array. A pair of equal cells makes one equal step."""
    equal_steps = np.count_nonzero(ordered[:, 1:] == ordered[:, :-1], axis=1)
    return np.asarray(equal_steps / (ordered.shape[1] - 1) >= _REPEATED_SHARE / 2)


def _left_out(data: Dataset, place: int, pool: Ints) -> Floats:
    """Codes for the caller's column at `place`, which is not among the features."""
    table = data.source
    if isinstance(table, pd.DataFrame):
        column = table.iloc[:, [place]]
    else:
        column = table.select(table.columns[place]) if is_polars(table) else table[:, [place]]
    cells = as_frame(take_rows(column, data.positions[pool]), "X").iloc[:, 0]
    codes, labels = pd.factorize(cells)
    blank = np.flatnonzero(np.asarray(labels, dtype=object) == "")
    return np.where(np.isin(codes, [-1, *blank]), np.nan, codes)


def _repeats(suspect: _SuspectColumn) -> tuple[Ints, Ints]:
    """A sample of the pool's places whose level recurs, and their codes, both in order of level.

    Both are empty if too few levels or rows recur.
    """
    filled = np.flatnonzero(~np.isnan(suspect.cells))
    _, codes, counts = np.unique(suspect.cells[filled], return_inverse=True, return_counts=True)
    levels = np.flatnonzero(counts > 1)
    fewest = _FEWEST_NAMED_LEVELS if suspect.named else _FEWEST_LEVELS
    if len(levels) < fewest:
        return filled[:0], codes[:0]
    if len(suspect.cells) < _POOL_ROWS and counts[levels].sum() < _REPEATED_SHARE * len(filled):
        return filled[:0], codes[:0]  # a pool that is a sample understates the share
    kept = np.flatnonzero(np.isin(codes, levels[screening.sampled(len(levels), _SAMPLE_LEVELS)]))
    kept = kept[screening.sampled(len(kept), screening.SAMPLE_ROWS)]
    kept = kept[np.argsort(codes[kept], kind="stable")]
    return filled[kept], np.unique(codes[kept], return_inverse=True)[1]


def _marks_groups(data: Dataset, suspect: _SuspectColumn, rows: Ints, codes: Ints) -> bool:
    others = screening.other_columns(data, suspect.index)
    if not (suspect.named or suspect.serial):
        values = data.values[rows[:, None], others]
        if not (_has_traits(values, codes, suspect.quantity) or _is_panel(values, codes)):
            return False
        if suspect.quantity:  # fitting its own logarithm would leave a ripple that looks rough
            others = list(compress(others, ~_rescales(values, codes)))
    scores = screening.scores(data, screening.residuals(data, rows, others))
    means = screening.means_by(codes, scores)
    icc, p_value = _one_way_anova(scores, codes, means)
    if suspect.named:
        return bool(((icc > _LEAST_ICC) & (p_value < _SIGNIFICANCE)).any())
    found = (icc > _LEAST_ICC_UNNAMED) & (p_value < _SIGNIFICANCE_UNNAMED)
    if suspect.quantity:
        centred = screening.standardised(means)
        neighbours = 1 - np.square(np.diff(centred, axis=0)).mean(axis=0) / 2
        found &= neighbours < _MOST_NEIGHBOUR_CORRELATION
    return bool(found.any())


def _one_way_anova(scores: Floats, codes: Ints, means: Floats) -> tuple[Floats, Floats]:
    """Each target's intraclass correlation and p-value, by one-way analysis of variance."""
    counts, rows, levels = np.bincount(codes), len(codes), len(means)
    between = counts @ np.square(means) / max(levels - 1, 1)
    within = np.square(scores - means[codes]).sum(axis=0) / (rows - levels)
    ratio = between / np.maximum(within, np.finfo(float).eps)
    size = rows / levels
    return (ratio - 1) / (ratio + size - 1), fdtrc(levels - 1, rows - levels, ratio)


def _rescales(values: Floats, codes: Ints) -> Bools:
    """Which columns are the level on another scale: they rise with every level, or fall."""
    signs, new_level = np.sign(np.diff(values, axis=0)), np.diff(codes)[:, None]
    return np.asarray((signs == new_level).all(axis=0) | (signs == -new_level).all(axis=0))


def _has_traits(values: Floats, codes: Ints, quantity: bool) -> bool:
    """Whether other columns are constant within each level, as a patient's age and sex are.

    One that only rises or falls with a quantity, like its logarithm, is that quantity again.
    """
    same_level = np.diff(codes) == 0
    steps = np.diff(values, axis=0)
    within, between = steps[same_level], steps[~same_level]
    constant = ~(np.abs(within) > 0).any(axis=0) & (within == 0).any(axis=0)
    rises, falls = (between > 0).sum(axis=0), (between < 0).sum(axis=0)
    changes = np.minimum(rises, falls) if quantity else rises + falls
    traits = np.flatnonzero(constant & (changes >= _TRAIT_VALUES))
    return len(traits) > 1 or any(len(np.unique(values[:, i])) >= _TRAIT_VALUES for i in traits)


def _is_panel(values: Floats, codes: Ints) -> bool:
    """Whether a column, such as the visit, recurs across levels but never within one."""
    counts = np.bincount(codes)
    share_of_pairs = (counts @ (counts - 1)) / (len(codes) * (len(codes) - 1))
    adjacent_clash = (np.diff(values, axis=0)[np.diff(codes) == 0] == 0).any(axis=0)
    for cells in values.T[~adjacent_clash & ~np.isnan(values).any(axis=0)]:
        _, visits, sizes = np.unique(cells, return_inverse=True, return_counts=True)
        expected = share_of_pairs * (sizes @ (sizes - 1)) / 2
        if expected >= _EXPECTED_CLASHES and pd.Index(codes * len(sizes) + visits).is_unique:
            return True
    return False
