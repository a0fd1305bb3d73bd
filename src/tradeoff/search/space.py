"""Where a family's hyperparameters may lie."""

import itertools
import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np

from tradeoff.base.arrays import Params
from tradeoff.base.errors import TradeoffError, real_number


@dataclass(frozen=True)
class Range:
    """An interval in which to search for a hyperparameter, given in place of a value or a list.

    Parameters
    ----------
    low, high : float
        The ends of the interval. Both are included, and both must be finite.
    log : bool, default False
        Spread the values evenly in their logarithm, as suits a penalty or a length scale.
        `low` must then be above 0.
    integer : bool, default False
        Take only whole numbers. Built-in families know which of their hyperparameters are whole,
        so this is needed only in the space of an `Estimator`.

    Raises
    ------
    TradeoffError
        If an end is not a finite number, `low` is above `high`, `log` is set and `low` is not
        positive, or `integer` is set and the interval holds no whole number.

    Examples
    --------
    >>> import numpy as np
    >>> import tradeoff
    >>> x = np.linspace(0, 1, 40)
    >>> family = tradeoff.Polynomial(degree=tradeoff.Range(1, 4))
    >>> tradeoff.validate(x, np.sin(6 * x), family).table["degree"].tolist()
    [1, 2, 3, 4]
    """

    low: float
    high: float
    log: bool = False
    integer: bool = False

    def __post_init__(self) -> None:
        low, high = real_number("A Range's low", self.low), real_number("A Range's high", self.high)
        if low > high:
            raise TradeoffError(f"Range({low:g}, {high:g}) runs backwards. Give the low end first.")
        if self.log and low <= 0:
            raise TradeoffError(f"A Range with log=True must start above 0, not at {low:g}.")
        if self.integer and math.ceil(low) > high:
            raise TradeoffError(f"Range({low:g}, {high:g}) holds no whole number. Widen it.")


@dataclass(frozen=True)
class Dimension:
    """One hyperparameter: its `grid`, and the interval that the grid samples, if there is one.

    `limits` are the values that it cannot pass, so a choice there is not at the edge of a range.
    """

    grid: tuple[Any, ...]
    interval: Range | None = None
    limits: tuple[float, float] = (-math.inf, math.inf)
    per_feature_of: str | None = None  # the hyperparameter, if this is one feature's value of it
    optional: bool = False  # whether `fit` takes the first value, rather than asking for one

    @classmethod
    def over(
        cls, interval: Range, points: int, limits: tuple[float, float] = (-math.inf, math.inf)
    ) -> "Dimension":
        """A grid of at most `points` values, spread evenly over the interval."""
        low, high = interval.low, interval.high
        if interval.integer:
            low, high = math.ceil(low), math.floor(high)
        if interval.integer and high - low < points:
            values = np.arange(low, high + 1)
        else:
            values = (np.geomspace if interval.log else np.linspace)(low, high, points)
        grid = np.unique(np.round(values).astype(int) if interval.integer else values)
        return cls(tuple(grid.tolist()), Range(low, high, interval.log, interval.integer), limits)

    @property
    def varies(self) -> bool:
        return len(self.grid) > 1

    @property
    def numeric(self) -> bool:
        return all(isinstance(v, Real) and not isinstance(v, bool) for v in self.grid)

    def at(self, share: float) -> Any:
        """The value that lies a `share`, from 0 to 1, of the way from the low end to the high."""
        span = self.interval
        if span is None or not self.varies:
            ordered = sorted(self.grid) if self.numeric else self.grid
            return ordered[min(int(share * len(ordered)), len(ordered) - 1)]
        low, high = span.low, span.high
        if span.integer:  # so that rounding gives the two ends a full step each
            low, high = low - 0.5, high + 0.5
        value = low * (high / low) ** share if span.log else low + share * (high - low)
        value = min(max(value, span.low), span.high)
        return round(value) if span.integer else float(value)

    def edge(self, value: Any) -> Literal["lowest", "highest"] | None:
        """'lowest' or 'highest' if the value is at an end that could be pushed further."""
        if not (self.varies and self.numeric):
            return None
        low, high = min(self.grid), max(self.grid)
        if math.isclose(value, low) and low > self.limits[0] and low != 0:
            return "lowest"
        return "highest" if math.isclose(value, high) and high < self.limits[1] else None


Space = dict[str, Dimension]


def grid_size(space: Space) -> int:
    return math.prod(len(dimension.grid) for dimension in space.values())


def grid_points(space: Space) -> list[Params]:
    """Every combination, the last hyperparameter changing fastest."""
    grids = [dimension.grid for dimension in space.values()]
    return [dict(zip(space, values, strict=True)) for values in itertools.product(*grids)]


def point_at(space: Space, shares: Params) -> Params:
    """The point at each hyperparameter's share of its range. A missing share counts as 0."""
    return {name: dimension.at(shares.get(name, 0)) for name, dimension in space.items()}
