"""Inverse prediction: the x at which a model of one feature gives a reading, with its interval.

The curve and its band are traced on a grid that covers the standards closely and reaches far
beyond them. The grid brackets each answer, and bisection then finds it to the last digit.
`present/report/templates/calculator/inverse.js` repeats this for one reading.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Bools, Floats, Ints, blocks
from tradeoff.base.errors import TradeoffError, counted, listing
from tradeoff.base.message import Message, Row
from tradeoff.base.names import matching
from tradeoff.data.columns import cells as cell
from tradeoff.data.columns.frames import as_frame, as_table
from tradeoff.model.curves.along import Along
from tradeoff.model.details import ModelDetails

MOST_READINGS = 100_000  # each is predicted about 200 times
_EVEN_POINTS = 401  # evenly spaced among the standards; as many again are even in the logarithm
_OUTWARD = np.geomspace(1e-3, 1e6, 250)  # distances beyond the standards, in their range
_TOWARDS_ZERO = np.geomspace(1e-12, 1, 100)  # shares of the range, for dilutions down to a blank
_MOST_LOG = 130  # the largest logarithm of x, as cells end at about this size
_BISECTIONS = 52  # the bits of a float
_ROUNDING = 1e-11  # a change under this share of the curve's height is rounding error


class NotMonotoneWarning(UserWarning):
    """The curve gives some reading at several x."""


NO_INTERVAL = (
    "x has no interval, since this model has none. Use the model from select, or fit a smooth "
    "curve under squared error, with more rows than coefficients."
)


def invert(model: ModelDetails, y: Any, level: float) -> pd.DataFrame:
    """The frame that `Model.invert` describes, with its warnings."""
    found, several = inverted(model, y, level)
    if not model.predictive:
        warnings.warn(NO_INTERVAL, stacklevel=3)
    if several.any():
        message = Message(
            f"The curve is not monotone: it gives {counted(int(several.sum()), 'reading')} at "
            f"several values of '{model.schema.names[feature_of(model)]}', first in row ",
            Row(int(several.argmax()) + 1),
            ". x is the middle one, and the interval spans them all.",
        )
        warnings.warn(message, NotMonotoneWarning, stacklevel=3)
    return found


def inverted(model: ModelDetails, y: Any, level: float) -> tuple[pd.DataFrame, Bools]:
    """That frame, and which readings the curve gives at several x."""
    place = feature_of(model)
    readings, conditions = _readings(model, y)
    wanted = model.target.scale.to_fit(readings)
    found = np.empty((4, len(wanted)))
    for condition in np.unique(conditions).tolist() or [0]:
        trace = Trace.of(Along(model, place, condition), level if model.predictive else None)
        trace.refuse_turns()
        own = np.flatnonzero(conditions == condition)
        for rows in (own[block] for block in blocks(len(own), len(trace.grid))):
            found[:, rows] = [*trace.solve(wanted[rows]), *trace.interval(wanted[rows])]
    x, crossings, low, high = found
    if not model.predictive:
        low = high = np.full(len(x), np.nan)
    x, low, high = np.exp([x, low, high]) if model.schema.logged else (x, low, high)
    extrapolated = (crossings == 0) & ~np.isnan(readings)
    index = y.index if isinstance(y, pd.Series | pd.DataFrame) else None
    frame = pd.DataFrame({"x": x, "low": low, "high": high, "extrapolated": extrapolated}, index)
    return frame, crossings > 1


def read_back(along: Along, y: Floats) -> Floats:
    """The x of readings that are on the scale of the fit; NaN unless there is exactly one."""
    trace, x = Trace.of(along, None), np.full(len(y), np.nan)
    if trace.flat:
        return x
    for block in blocks(len(y), len(trace.grid)):
        found, crossings = trace.solve(y[block])
        x[block] = np.where(crossings > 1, np.nan, found)
    return np.exp(x) if along.column.log else x


def feature_of(model: ModelDetails) -> int:
    """The place of x. A model that has none is refused."""
    if model.target.classes:
        raise TradeoffError("This model predicts classes, which are no readings to invert.")
    if len(model.target.names) > 1:
        raise TradeoffError(
            f"invert needs one target, and this model has {listing(model.target.names)}. Fit a "
            "model to each."
        )
    if model.schema.lone_number is None:
        raise TradeoffError(
            "invert needs a model of one feature that is a number, and this one reads "
            f"{listing(model.schema.names)}. Fit it on the standards' values alone."
        )
    return model.schema.lone_number


def _readings(model: ModelDetails, y: Any) -> tuple[Floats, Ints]:
    """With each one's condition."""
    frame = as_frame(as_table([y] if np.isscalar(y) else y, "y"), "y").reset_index(drop=True)
    conditions, [target] = np.zeros(len(frame), int), model.target.names
    if model.schema.conditions is not None:
        column = model.schema.columns[model.schema.conditions]
        if name := matching(column.name, list(frame)):
            conditions, frame = column.read_conditions(frame[name]), frame.drop(columns=name)
        elif len(column.levels) > 1:
            raise TradeoffError(
                f"Each condition has its own curve, so the readings need the column "
                f"'{column.name}' beside them, as in {{'{column.name}': '{column.levels[0]}', "
                f"'{target}': [...]}}."
            )
        frame = frame[[name]] if (name := matching(target, list(frame))) else frame
    if frame.shape[1] != 1:
        raise TradeoffError(f"y has {frame.shape[1]} columns. Give one reading a row.")
    if len(frame) > MOST_READINGS:
        raise TradeoffError(
            f"{len(frame):,} readings pass the limit of {MOST_READINGS:,}. Invert them in parts."
        )
    return cell.as_floats(frame.iloc[:, 0], "number"), conditions


def _grid(low: float, high: float, logged: bool) -> Floats:
    span = high - low
    parts = [np.linspace(low, high, _EVEN_POINTS), low - span * _OUTWARD, high + span * _OUTWARD]
    if 0 <= low < high and not logged:
        parts += [np.zeros(1), (low or span) * _TOWARDS_ZERO]
        parts.append(np.geomspace(low or span / _EVEN_POINTS, high, _EVEN_POINTS))
    grid = np.unique(np.concatenate(parts))
    return grid[abs(grid) <= max(abs(low), abs(high), _MOST_LOG)] if logged else grid


def _band_at(along: Along, x: Floats, level: float | None) -> Floats:
    """(2, points). Without a level it is the curve itself."""
    if level is None:
        return np.tile(along.curve(x), (2, 1))
    with np.errstate(all="ignore"):
        [rows] = along.model.as_rows(along.values(x), along.curve(x)[:, None])
        return along.model.distributions()[0].interval(rows, level)


def _bisect(still: Callable[[Floats], Bools], start: Floats, stop: Floats) -> Floats:
    """Where a condition that holds at `start` has ceased to, on the way to `stop`."""
    for _ in range(_BISECTIONS if len(start) else 0):
        middle = (start + stop) / 2
        holds = still(middle)
        start, stop = np.where(holds, middle, start), np.where(holds, stop, middle)
    return stop


def _first(marks: Bools) -> Ints:
    return marks.argmax(axis=1)


def _last(marks: Bools) -> Ints:
    return marks.shape[1] - 1 - marks[:, ::-1].argmax(axis=1)


@dataclass(frozen=True, eq=False)
class Trace:
    """A curve and its band along a grid, on the model's own scales. A step joins two points."""

    along: Along
    level: float | None
    grid: Floats
    curve: Floats
    band: Floats  # (2, grid)
    first: int  # the point at the lowest standard
    last: int  # the point at the highest standard

    @classmethod
    def of(cls, along: Along, level: float | None) -> "Trace":
        """The grid ends where the curve is no longer defined."""
        low, high = along.span
        grid = _grid(low, high, along.column.log)
        curve, band = along.curve(grid), _band_at(along, grid, level)
        undefined = ~np.isfinite([curve, *band]).all(axis=0)
        if len(gaps := grid[undefined & (low <= grid) & (grid <= high)]):
            [at] = along.column.cells(gaps[:1])
            raise TradeoffError(
                f"{along.curve_name} has no value at {at:.4g}, among the standards. Fit another."
            )
        start = grid[undefined & (grid < low)].max(initial=-np.inf)
        stop = grid[undefined & (grid > high)].min(initial=np.inf)
        kept = (start < grid) & (grid < stop)
        first, last = np.searchsorted(grid[kept], [low, high]).tolist()
        return cls(along, level, grid[kept], curve[kept], band[:, kept], first, last)

    @property
    def _standards(self) -> slice:
        return slice(self.first, self.last + 1)

    @property
    def _direction(self) -> float:
        return 1.0 if self.curve[self.last] >= self.curve[self.first] else -1.0

    @property
    def _rounding(self) -> float:
        return _ROUNDING * float(abs(self.curve[self._standards]).max())

    @property
    def flat(self) -> bool:
        """Whether the curve is level among the standards."""
        return bool(np.ptp(self.curve[self._standards]) <= self._rounding)

    def refuse_turns(self) -> None:
        """Refuse a flat curve, and one that turns back by more than half of its band's width."""
        name, rising = self.along.column.name, self._direction * self.curve[self._standards]
        if self.flat:
            raise TradeoffError(
                f"{self.along.curve_name} does not change with '{name}', so a reading says nothing "
                "about it."
            )
        drops = np.maximum.accumulate(rising) - rising
        low, high = self.band[:, self._standards]
        clear = drops > np.maximum((high - low) / 2, self._rounding)
        if clear.any():
            trough = int(np.where(clear, drops, 0).argmax())
            turn = int(rising[:trough].argmax()) or trough
            [at] = self.along.column.cells(self.grid[[self.first + turn]])
            raise TradeoffError(
                f"{self.along.curve_name} is not monotone: it turns near {at:.3g} in '{name}', so "
                "a reading may have several x. Fit only the standards on one side of that, or use "
                "a monotone Spline or a Curve."
            )

    def _stretch(self) -> tuple[int, int]:
        """The outermost points to which the curve keeps its direction beyond the standards."""
        turns = np.flatnonzero(self._direction * np.diff(self.curve) < -self._rounding)
        start = turns[turns < self.first].max(initial=-1) + 1
        return int(start), int(turns[turns >= self.last].min(initial=len(self.grid) - 1))

    def _steps(self, start: Any, stop: Any) -> Bools:
        """Which steps lie between these points, which are numbers or (readings, 1)."""
        steps = np.arange(len(self.grid) - 1)
        return np.asarray((start <= steps) & (steps < stop))

    def _crossed(self, y: Floats) -> tuple[Bools, Bools]:
        """The steps on which the curve gives each reading, and those in which to look for it.

        Both are (readings, steps). Beyond the standards, look only if it is not found among them.
        """
        below = self.curve < y[:, None]
        crossed = below[:, 1:] != below[:, :-1]
        for point, step in (self.first, self.first), (self.last, self.last - 1):
            on_end = abs(y - self.curve[point]) <= self._rounding
            crossed[on_end & ~crossed[:, self.first : self.last].any(axis=1), step] = True
        within = crossed[:, self.first : self.last].any(axis=1)
        start, stop = self._stretch()
        past_top = self._direction * (y - self.curve[self.first]) > 0
        starts = np.where(within | past_top, self.first, start)
        stops = np.where(within | ~past_top, self.last, stop)
        searched = self._steps(starts[:, None], stops[:, None])
        return crossed & searched, searched

    def solve(self, y: Floats) -> tuple[Floats, Ints]:
        """Each reading's x, and how often the curve gives that reading among the standards."""
        crossed, _ = self._crossed(y)
        counts = crossed.cumsum(axis=1)
        found, x = counts[:, -1] > 0, np.full(len(y), np.nan)
        steps, y = _first(2 * counts >= counts[:, -1:])[found], y[found]
        sign = np.sign(self.curve[steps + 1] - self.curve[steps])
        x[found] = _bisect(
            lambda at: sign * (self.along.curve(at) - y) < 0,
            self.grid[steps],
            self.grid[steps + 1],
        )
        return x, crossed[:, self.first : self.last].sum(axis=1)

    def interval(self, y: Floats) -> tuple[Floats, Floats]:
        """The ends of the set of x whose band holds each reading.

        Far from the standards a band is wide enough to hold anything, so out there only the part
        of the set counts that is joined to the rest.
        """
        sides = _sides(y[:, None], self.band[:, None])
        touched = (sides[:, 1:] != sides[:, :-1]) | (sides[:, 1:] == 0)
        crossed, searched = self._crossed(y)
        near = touched & searched
        beyond = ~self._steps(self.first, self.last)
        reached = crossed.any(axis=1, keepdims=True)
        near &= np.where(reached, crossed | ~beyond, self._nearest_step(near, y) | ~beyond)
        found = near.any(axis=1) & ~np.isnan(y)
        y, sides, near = y[found], sides[found], near[found]
        points, missed = np.arange(len(self.grid)), sides != 0
        before = missed & (points <= _first(near)[:, None])
        after = missed & (points > _last(near)[:, None])
        low, high = np.full((2, len(found)), np.nan)
        never_negative = self.grid[0] >= 0 and not self.along.column.log
        floor = 0.0 if never_negative else -np.inf
        low[found] = self._edge(y, sides, before.any(axis=1), _last(before), 1, floor)
        high[found] = self._edge(y, sides, after.any(axis=1), _first(after), -1, np.inf)
        return low, high

    def _nearest_step(self, near: Bools, y: Floats) -> Bools:
        """For a reading that the curve never gives: the touched step nearest to the standards."""
        past_top = self._direction * (y - self.curve[self.first]) > 0
        nearest = np.where(past_top, _first(near), _last(near))
        return self._steps(nearest[:, None], nearest[:, None] + 1)

    def _edge(
        self, y: Floats, sides: Ints, closed: Bools, outer: Ints, inward: int, open_end: float
    ) -> Floats:
        """Where the band starts to hold each reading, going `inward` from the point `outer`."""
        y, outer, ends = y[closed], outer[closed], np.full(len(y), open_end)
        side = sides[closed, outer]
        ends[closed] = _bisect(
            lambda at: _sides(y, _band_at(self.along, at, self.level)) == side,
            self.grid[outer],
            self.grid[outer + inward],
        )
        return ends


def _sides(y: Floats, band: Floats) -> Ints:
    """1 for a reading above the band, −1 for one below it, and 0 for one that it holds."""
    return np.asarray((y > band[1]).astype(np.int8) - (y < band[0]))
