"""The ticks of an axis: numbers, dates, durations and names, written so that none runs together."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import dates, ticker

from tradeoff.base.arrays import Floats
from tradeoff.base.timeline import DAY, HOUR, clock_words

SIZE = 9  # of a tick's label, in points
_CHARACTER = 0.64 * SIZE  # the width of a digit
_MULTIPLES = (1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")
_GROUPED = 1e4  # a shorter axis has no commas, as its numbers may be years
_ABBREVIATED = 1e5
_PLAIN = 1e-4, 1e15  # numbers beyond these have an exponent
_ROUNDING = 1e-9  # of a linear axis' length; a tick that is nearer to 0 is 0
_UPRIGHT_CHARACTERS = 40  # that fit side by side under a panel
# Matplotlib's dates run from year 1 to 9999, and it puts ticks past an axis' ends.
_FIRST_DAY, _LAST_DAY = np.array(["1000", "5000"], "datetime64[D]").astype(int)
_DAYS_FOR_YEARS = 3_650  # on a longer axis, no two ticks fall in one year
_CLOCK_STEPS = np.outer([1, 60], [1, 2, 5, 10, 15, 30]).ravel().tolist() + [
    HOUR * hours for hours in (1, 2, 3, 6, 12)
]
_MOST_CLOCK_STEPS = 6


def tick_text(value: float, largest: float) -> str:
    """Such as 1990, 25,000, 1.5M or 2e-6, on an axis whose numbers reach the size `largest`."""
    if value and not _PLAIN[0] <= abs(value) < _PLAIN[1]:
        digits, exponent = f"{value:.11e}".split("e")
        return f"{float(digits):.12g}e{int(exponent)}"
    plain = f"{value:z,.15g}" if largest >= _GROUPED else f"{value:z.15g}"
    for size, letter in _MULTIPLES if largest >= _ABBREVIATED else ():
        if abs(value) >= size:
            return min(plain, f"{value / size:.15g}{letter}", key=len)
    return plain


class Numbers(ticker.Formatter):
    """Each label stands alone: there is no factor or offset in a corner, under the legend."""

    axis: Any

    def __call__(self, value: float, pos: int | None = None) -> str:
        ends = self.axis.get_view_interval()
        if self.axis.get_scale() == "linear" and (length := np.ptp(ends)):
            value = round(float(value), -int(np.log10(length) + np.log10(_ROUNDING)))
        else:
            value = float(f"{value:.12g}")
        return self.fix_minus(tick_text(value, np.abs(ends).max()))


class Spaced(ticker.Locator):
    """Another locator's ticks along x: all, or every second or third if their labels would meet."""

    axis: Any

    def __init__(self, locator: ticker.Locator) -> None:
        self.locator = locator

    def __call__(self) -> Any:
        low, high = sorted(self.axis.get_view_interval())
        ticks, slack = np.asarray(self.locator(), float), _ROUNDING * (high - low)
        ticks = ticks[(ticks >= low - slack) & (ticks <= high + slack)]
        for step in range(1, len(ticks)):
            kept = ticks[-round(ticks[0] / (ticks[1] - ticks[0])) % step :: step]  # in step with 0
            if self._have_room(kept):
                return kept
        return ticks[:1]

    def _have_room(self, ticks: Floats) -> bool:
        axes, labels = self.axis.axes, self.axis.get_major_formatter().format_ticks(ticks)
        places = axes.get_xaxis_transform().transform(np.column_stack([ticks, 0 * ticks]))[:, 0]
        widths = _CHARACTER * axes.figure.dpi / 72 * np.array([len(each) + 1 for each in labels])
        return bool((np.abs(np.diff(places)) >= (widths[1:] + widths[:-1]) / 2).all())

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        return self.locator.nonsingular(v0, v1)


def make_legible(axes: Any) -> None:
    """Give numbers their labels, and keep those along x apart. Names keep their ticks."""
    for axis in axes.xaxis, axes.yaxis:
        if isinstance(axis.get_major_formatter(), ticker.ScalarFormatter):
            axis.set_major_formatter(Numbers())
    locator = axes.xaxis.get_major_locator()
    named = isinstance(locator, ticker.FixedLocator) and not isinstance(
        axes.xaxis.get_major_formatter(), Numbers
    )
    if not (named or isinstance(locator, Spaced) or axes.xaxis.isDefault_majfmt):
        axes.xaxis.set_major_locator(Spaced(locator))


def number_ticks(axis: Any, places: Sequence[float]) -> None:
    """At these numbers alone, on any scale."""
    axis.set_ticks(places)
    axis.set_major_formatter(Numbers())
    axis.set_minor_locator(ticker.NullLocator())


def name_ticks(axes: Any, places: Any, names: Sequence[str]) -> None:
    """Along x, and slanted unless the longest name has room."""
    slanted = (max(map(len, names)) + 1) * len(names) > _UPRIGHT_CHARACTERS
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axes.set_xticks(places, names, **slant)


def time_ticks(axes: Any, kind: str) -> None:
    """For an x of this kind of column. Any other than dates and durations is left as it is."""
    if kind == "date":
        _date_ticks(axes)
    elif kind == "duration":
        _duration_ticks(axes)


def _date_ticks(axes: Any) -> None:
    """For an x of days since 1970. NumPy writes far dates, such as 9999-12-31."""
    low, high = axes.get_xlim()
    if low > _FIRST_DAY and high < _LAST_DAY:
        locator = dates.AutoDateLocator(maxticks=7, minticks=3)
        axes.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
    else:
        unit: Any = "Y" if high - low > _DAYS_FOR_YEARS else "D"
        axes.xaxis.set_major_formatter(
            lambda day, _: np.datetime_as_string(np.datetime64(round(day), "D"), unit)
        )


def _duration_ticks(axes: Any) -> None:
    """For an x of days: as a clock shows them, or in days if the axis is longer than a few."""
    least = DAY * np.ptp(axes.get_xlim()) / _MOST_CLOCK_STEPS
    step = next((each for each in _CLOCK_STEPS if each >= least), None)

    def text(days: float, _: object) -> str:
        if step is None:
            return f"{days:,.10g} d"
        if least < 1:
            return f"{days * DAY:z,.10g} s"
        return clock_words(days, seconds=step < 60)

    if step and least >= 1:
        axes.xaxis.set_major_locator(ticker.MultipleLocator(step / DAY))
    axes.xaxis.set_major_formatter(text)
