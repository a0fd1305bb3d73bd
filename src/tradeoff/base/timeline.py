"""The caller's own times, and stretches of them in words."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from tradeoff.base.arrays import Floats
from tradeoff.base.errors import counted
from tradeoff.base.words import setting

TimeKind = Literal["date", "duration", "number", "label"]

DAY, HOUR, YEAR = 86_400, 3_600, 365.2425  # seconds, seconds, days
UNITS = {"year": YEAR, "month": YEAR / 12, "week": 7.0, "day": 1.0}  # in days
UNITS |= {"hour": HOUR / DAY, "minute": 60 / DAY, "second": 1 / DAY}
_SHORTEST = 0.9  # of a unit, which a step may be: February is short, and so is a day in spring
_CLOCK_DAYS = 3  # a longer duration is not written in hours and minutes
_LEAST_CODE = 100  # such as 1012 and 1101, whose difference counts no months
_MOST_UNITS = 400  # more are given in the next larger unit


@dataclass(frozen=True, eq=False)
class Timeline:
    """A column of times. Dates are days from 1970 on their own clock, and durations are days."""

    name: str
    kind: TimeKind
    values: Floats  # NaN is an empty one
    labels: tuple[str, ...] = ()  # of an ordered category, whose places the values are

    def at(self, places: ArrayLike) -> "Timeline":
        return replace(self, values=self.values[np.asarray(places, int)])

    def words(self, value: float) -> str:
        return self.labels[int(value)] if self.labels else time_words(value, self.kind)

    def span(self, steps: int, start: int | None = None) -> str:
        """The length of so many steps along sorted values, such as "19 months".

        It is measured from the place `start`, or else is the usual one.
        """
        lengths = self.values[steps:] - self.values[:-steps]
        length = float(np.median(lengths) if start is None else lengths[start])
        gaps = np.diff(self.values)
        if self.kind in ("date", "duration"):
            return _in_units(length, float(np.median(gaps)))
        unit = self.name.casefold().removesuffix("s")
        long = self.values[0] >= _LEAST_CODE * (100 if unit == "year" else 1)
        coded = long and not np.allclose(gaps, gaps[0], atol=0)
        if self.kind == "number" and unit in UNITS and not coded:
            return f"{setting(length)} {unit}{'s' * (length != 1)}"
        if self.kind == "label" or length == steps:
            return counted(steps, "step")
        return f"{counted(steps, 'step')} ({setting(length)} in '{self.name}')"


def time_words(value: float, kind: str) -> str:
    if kind not in ("date", "duration"):
        return f"{value:.10g}"
    if kind == "duration":
        return clock_words(value) if abs(value) < _CLOCK_DAYS else f"{value:.10g} days"
    moment = np.datetime64(round(value * DAY), "s")
    return str(moment).removesuffix("T00:00:00")


def clock_words(days: float, seconds: bool = False) -> str:
    """Such as 36:30, with the seconds if there are any or if they are asked for."""
    minutes, rest = divmod(round(abs(days) * DAY), 60)
    clock = f"{'-' * int(days < 0)}{minutes // 60}:{minutes % 60:02}"
    return f"{clock}:{rest:02}" if rest or seconds else clock


def _in_units(days: float, step: float) -> str:
    """In the unit that the times step by, or in a larger one if that would take very many."""
    units = list(UNITS)
    place = next((k for k, unit in enumerate(units) if step >= _SHORTEST * UNITS[unit]), -1)
    place %= len(units)
    while place and days > _MOST_UNITS * UNITS[units[place]]:
        place -= 1
    count = days / UNITS[units[place]]
    if count < _SHORTEST:
        return f"{setting(count, 2)} {units[place]}s"
    return counted(round(count), units[place])
