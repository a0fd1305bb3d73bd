"""The weekday, season and hour of a date, and which of them a target shows."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats
from tradeoff.base.label_order import WEEKDAYS
from tradeoff.base.timeline import DAY, HOUR, YEAR
from tradeoff.data.columns.column import Column

Unit = Literal["weekday", "month", "hour", "yearly sine", "yearly cosine"]
Clock = dict[str, Floats]

_VALUES = {"weekday": range(7), "month": range(1, 13), "hour": range(24)}
FIRST_WEEKDAY = 3  # 1970-01-01 was a Thursday
_WAVES: tuple[Unit, ...] = ("yearly sine", "yearly cosine")
_LEAST_CYCLES = 1.9  # a pattern must come round twice; 24 monthly rows span just under two years
_MOST_WAVES = 3  # a season that is sharper than this is left to the months
_TREND_DEGREES = (1, 2, 3, 5, 8)  # the smooth curves that a pattern has to improve on
_ROWS_A_COLUMN = 3  # with fewer, a regression's residuals say too little
_EXACT = 1e-10  # residuals under this share of the target's sum of squares are rounding error


@dataclass(frozen=True)
class CalendarTerm:
    """One column made from a date. The fields are part of the model file's format.

    It marks one weekday (Monday is 0), month (January is 1) or hour, or is a wave with `number`
    cycles a year. A mark knows which values were `seen` in training; empty stands for all.
    """

    unit: Unit
    number: int
    seen: tuple[int, ...] = ()

    @property
    def is_wave(self) -> bool:
        return self.unit in _WAVES

    def of(self, clock: Clock) -> Floats:
        """Its values, NaN for an empty date and for an unseen weekday, month or hour."""
        if self.is_wave:
            wave = np.sin if self.unit == "yearly sine" else np.cos
            return np.asarray(wave(2 * np.pi * self.number * clock["years"]))
        shown = clock[self.unit]
        known = np.isin(shown, self.seen) if self.seen else ~np.isnan(shown)
        return np.where(known, shown == self.number, np.nan)

    def unseen(self) -> list["CalendarTerm"]:
        """A mark for each value of its unit that training lacked."""
        values = _VALUES[self.unit] if self.seen else ()
        return [CalendarTerm(self.unit, value) for value in values if value not in self.seen]

    def name(self, column: str) -> str:
        if self.unit == "weekday":
            return f"{column} on {WEEKDAYS[self.number]}"
        if self.unit in ("month", "hour"):
            return f"{column} in {self.unit} {self.number}"
        return f"{self.unit} {self.number} of {column}"


def on_own_clock(column: Column, days: Floats) -> Floats:
    """Days from 1970 in UTC, as days from 1970 on the clocks of the column's zone."""
    if not column.zone:
        return days
    moments = (np.nan_to_num(days) * DAY).round().astype("datetime64[s]")
    local = pd.DatetimeIndex(moments, tz="UTC").tz_convert(column.zone).tz_localize(None)
    return np.asarray(days + (local.to_numpy(dtype="datetime64[s]") - moments).astype(float) / DAY)


def read_clock(column: Column, days: Floats) -> Clock:
    """What a clock and calendar in the column's zone show, for days from 1970 in UTC."""
    empty = np.isnan(days)
    moments = (np.nan_to_num(on_own_clock(column, days)) * DAY).round().astype("datetime64[s]")
    seconds = moments.astype(np.int64)
    parts = {
        "weekday": (seconds // DAY + FIRST_WEEKDAY) % 7,
        "month": moments.astype("datetime64[M]").astype(np.int64) % 12 + 1,
        "hour": seconds // HOUR % 24,
        "years": seconds / (DAY * YEAR),
    }
    return {unit: np.where(empty, np.nan, part) for unit, part in parts.items()}


class DatedRows(NamedTuple):
    """What the test for patterns reads."""

    days: Floats  # (rows,), none empty
    y: Floats
    weights: Floats
    others: Floats  # (rows, columns): features whose effect might hide a pattern, or mimic one


def shown_terms(column: Column, rows: DatedRows) -> list[CalendarTerm]:
    """The terms that lower the BIC of a regression on a smooth trend and the other features.

    The regression also has the previous date's target and one step, so that neither a drift nor a
    lasting change is taken for a season.
    """
    order = np.argsort(rows.days, kind="stable")
    rows = DatedRows(*(part[order] for part in rows))
    clock = read_clock(column, rows.days)
    patterns = _patterns(clock, float(np.ptp(rows.days))) if len(order) else []
    terms = list(dict.fromkeys(term for forms in patterns for form in forms for term in form))
    if not terms or not np.ptp(rows.y, axis=0).any():
        return []
    regression = _Regression(rows, {term: term.of(clock) for term in terms})
    chosen: list[list[CalendarTerm]] = [[] for _ in patterns]
    for index in [*range(len(patterns))] * 2:  # a strong pattern may hide an earlier, weak one
        rest = [term for k, form in enumerate(chosen) if k != index for term in form]
        forms: list[list[CalendarTerm]] = [[], *patterns[index]]
        chosen[index] = forms[np.argmin([regression.bic(rest + form) for form in forms])]
    return [term for form in chosen for term in form]


def _patterns(clock: Clock, span: float) -> list[list[list[CalendarTerm]]]:
    """For each cycle that `span` days cover, the sets of terms that could describe it."""

    def marks(unit: Unit) -> list[CalendarTerm]:
        """One for each value but the first, which is the zero of the others."""
        seen = tuple(np.unique(clock[unit]).astype(int).tolist())
        return [CalendarTerm(unit, value, seen) for value in seen[1:]]

    waves = [CalendarTerm(unit, cycles) for cycles in range(1, _MOST_WAVES + 1) for unit in _WAVES]
    months = marks("month")
    # Dates that fall in a few months cannot pin down a wave through the rest of the year.
    seasons = [waves[:count] for count in range(2, len(waves) + 1, 2) if 2 * count <= len(months)]
    cycles = [(7, [marks("weekday")]), (YEAR, [*seasons, months]), (1, [marks("hour")])]
    return [forms for days, forms in cycles if span >= _LEAST_CYCLES * days]


def _steps(dates: Floats, y: Floats) -> Floats:
    """For each target, the step from 0 to 1 that adds most to a line through the sorted dates."""
    line = np.linalg.qr(np.vander(dates, 2))[0]
    sums = np.cumsum(y - line @ (line.T @ y), axis=0)
    places = np.arange(len(y))
    sizes = places + 1 - np.square(np.cumsum(line, axis=0)).sum(axis=1)  # apart from the line
    last = (np.square(sums) / np.maximum(sizes, _EXACT)[:, None])[:-1].argmax(axis=0)
    return (places[:, None] > last).astype(float)


class _Regression:
    """Weighted least squares of the targets on any of the terms, from one Gram matrix."""

    def __init__(self, rows: DatedRows, terms: dict[CalendarTerm, Floats]) -> None:
        y = rows.y[:, np.ptp(rows.y, axis=0) > 0]
        self.rows, self.targets = y.shape
        others = rows.others
        if others.shape[1] * 2 * _ROWS_A_COLUMN > self.rows:
            others = others[:, :0]
        scaled = 2 * (rows.days - rows.days[0]) / np.ptp(rows.days) - 1
        trend = np.polynomial.legendre.legvander(scaled, max(_TREND_DEGREES))[:, 1:]
        previous = np.vstack([y[:1], y[:-1]])
        table = np.column_stack([y, previous, _steps(scaled, y), others, trend, *terms.values()])
        table -= table[0].copy()  # so that a constant column is exactly 0
        table -= np.average(table, axis=0, weights=rows.weights)
        table *= np.sqrt(rows.weights / rows.weights.max())[:, None]
        sizes = np.linalg.norm(table, axis=0)
        table /= np.where(sizes > 0, sizes, 1)
        self.gram = table.T @ table
        self.trend_start = 3 * self.targets + others.shape[1]
        self.places = {term: k for k, term in enumerate(terms, len(sizes) - len(terms))}

    def bic(self, terms: list[CalendarTerm]) -> float:
        """The BIC of these terms, at the degree of trend that suits them best."""
        own = [self.places[term] for term in terms]
        return min(
            self._bic([*range(self.targets, self.trend_start + degree), *own])
            for degree in _TREND_DEGREES
        )

    def _bic(self, columns: list[int]) -> float:
        if len(columns) * _ROWS_A_COLUMN > self.rows:
            return np.inf
        cross = self.gram[columns, : self.targets]
        inner = self.gram[np.ix_(columns, columns)] + _EXACT / 10 * np.eye(len(columns))
        left = np.maximum(1 - (cross * np.linalg.solve(inner, cross)).sum(axis=0), _EXACT)
        return float((self.rows * np.log(left) + len(columns) * np.log(self.rows)).sum())
