"""Signs that rows are a series in time, though no time was given.

Along a calendar, new rows are likely to be later ones, so even a smooth trend counts. An elapsed
time is often the x of a curve, so there only dependence around a smooth curve counts.
"""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.polynomial.legendre import legvander

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.base.findings import Finding
from tradeoff.data.checks import screening
from tradeoff.data.checks.row_numbers import name_words
from tradeoff.data.dataset import Dataset

_MOST_SUSPECTS = 4  # bounds the cost on a table of many dates
_FEWEST_DATES = 15  # with fewer, no correlation reaches _STANDARD_ERRORS
_FEWEST_ELAPSED = 32  # more than the hours of a day or the days of a month
_YEARS = (1500, 2200)  # numbers within these, under the name of a time, are calendar years
_CURVE_DEGREE = 12  # a polynomial of this degree follows a peak or a few waves, but no random walk
# That polynomial misses even a gentle curve by this share of the target's spread.
_CURVE_MISFIT = 0.005
_STANDARD_ERRORS = 3.5  # a one-sided chance of 1 in 4,000
# If neighbouring times share less of the variance, the RMSE moves by under 5%.
_LEAST_SHARE = 0.1
# Doubling the lag multiplies a third difference by 1 for independent noise, by 1.4 for a random
# walk and by 8 for a smooth curve.
_WANDERING = (1.15, 2.0)

# All three are matched against a name as `name_words` gives it.
_CALENDAR = re.compile(r"(.+ )?(date|datetime|timestamp)")
_TIME = re.compile(
    r"t|(.+ )?(time|year|yr|quarter|month|week|day|hour|period)s?( index| no| number)?"
)
_NOT_WHEN_OBSERVED = re.compile(r"\b(birth\w*|born|dob|built|founded|model)\b")


def looks_time_ordered(data: Dataset) -> list[Finding]:
    """At most one finding, for the first column that qualifies."""
    if data.time is not None:
        return []
    for index, calendar in islice(possible_times(data), _MOST_SUSPECTS):
        samples = _samples(data.values[:, index])
        if any(_is_series(data, index, rows, calendar) for rows in samples):
            name = data.schema.names[index]
            message = (
                f"Are the rows ordered in time? Those close in '{name}' have similar targets, and "
                "shuffled splits predict each from both earlier and later ones. If new rows will "
                f"come later, the error is too low: pass it as time= (--time '{name}')."
            )
            return [Finding("looks-time-ordered", message)]
    return []


def possible_times(data: Dataset) -> Iterator[tuple[int, bool]]:
    """Each column that may be the time, and whether it follows the calendar."""
    if not data.schema.named and all(each.kind == "number" for each in data.schema.columns):
        return
    for index, column in enumerate(data.schema.columns):
        words = name_words(column.name)
        if _NOT_WHEN_OBSERVED.search(words):
            continue
        if column.kind == "date" or (column.kind == "number" and _CALENDAR.fullmatch(words)):
            yield index, True
        elif column.kind in ("number", "duration") and _TIME.fullmatch(words):
            cells = data.values[:, index]
            yield index, _YEARS[0] <= np.fmin.reduce(cells) and np.fmax.reduce(cells) <= _YEARS[1]


def _samples(cells: Floats) -> Iterator[Ints]:
    """Rows from the whole span, which show drift; then the earliest, which show short memory."""
    filled = np.flatnonzero(~np.isnan(cells))
    yield filled[screening.sampled(len(filled), screening.SAMPLE_ROWS)]
    if len(filled) > screening.SAMPLE_ROWS:
        yield filled[np.argpartition(cells[filled], screening.SAMPLE_ROWS)[: screening.SAMPLE_ROWS]]


def _is_series(data: Dataset, index: int, rows: Ints, calendar: bool) -> bool:
    times, codes = np.unique(data.values[rows, index], return_inverse=True)
    if len(times) < (_FEWEST_DATES if calendar else _FEWEST_ELAPSED):
        return False
    others = screening.other_columns(data, index)
    if calendar:
        return _is_autocorrelated(data, screening.targets(data, rows), codes) or _is_autocorrelated(
            data, screening.residuals(data, rows, others), codes
        )
    curve = legvander(np.linspace(-1, 1, len(times)), _CURVE_DEGREE)[codes, 1:]
    left = screening.residuals(data, rows, others, curve)
    series = screening.means_by(codes, left)
    wanders = _wanders(series) & (series.std(axis=0) > _CURVE_MISFIT)
    return bool(wanders.any()) and _is_autocorrelated(data, left[:, wanders], codes)


def _wanders(series: Floats) -> Bools:
    """Which columns are rough at each short lag. A peak or step that the curve missed is not."""
    sizes = []
    for lag in (1, 2, 4):
        differences = series
        for _ in range(3):
            differences = differences[lag:] - differences[:-lag]
        sizes.append(np.median(np.abs(differences), axis=0))
    short, middle, long = sizes
    least, most = _WANDERING
    return np.asarray((middle > least * short) & (long > least**2 * short) & (long < most * middle))


def _is_autocorrelated(data: Dataset, values: Floats, codes: Ints) -> bool:
    """Whether any column's mean score at one time clearly predicts that at the next."""
    means = screening.means_by(codes, screening.scores(data, values))
    scores = screening.standardised(means)
    correlation = (scores[1:] * scores[:-1]).mean(axis=0)
    clear = correlation * np.sqrt(len(means)) > _STANDARD_ERRORS
    return bool((clear & (correlation * means.var(axis=0) > _LEAST_SHARE)).any())
