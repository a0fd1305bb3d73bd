"""Checking a hyperparameter as the user gave it, and turning it into dimensions of a space."""

import math
from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from tradeoff.base.arrays import Floats, Params
from tradeoff.base.errors import TradeoffError, listing, real_number, suggestion
from tradeoff.data.columns.schema import Schema
from tradeoff.search.profile import Role
from tradeoff.search.space import Dimension, Range, Space

MOST_CANDIDATES = 100_000

Values = float | Iterable[float] | Range | None
FeatureValues = Values | Mapping[Any, Values]


def as_grid(name: str, values: Iterable[Any]) -> tuple[Any, ...]:
    if isinstance(values, Sized) and len(values) > MOST_CANDIDATES:
        raise TradeoffError(
            f"{name} has {len(values):,} values, past the limit of {MOST_CANDIDATES:,}. "
            "Give a Range instead."
        )
    grid = tuple(value.item() if isinstance(value, np.generic) else value for value in values)
    if not grid:
        raise TradeoffError(f"{name} has no values. Give at least one.")
    return grid


@dataclass(frozen=True)
class Hyperparameter:
    """A numeric hyperparameter, and the values that it may take."""

    name: str
    least: float = 0
    most: float = math.inf
    integer: bool = False
    positive: bool = False  # whether 0 is refused
    by_feature: bool = False  # whether a dict may give each feature its own value
    points: int = 45  # how many values a grid takes from a `Range`
    stiffens: bool = False  # whether a larger value makes the fit simpler
    averages: bool = False  # whether it counts the members of a mean, which only lowers variance
    by_ratio: bool = False  # whether its grid is even in steps although ratios are what matter

    @property
    def role(self) -> Role:
        if self.averages:
            return "averages"
        return "stiffens" if self.stiffens else "loosens"

    def check(self, value: Any, nested: bool = False) -> Any:
        """None, a number, a tuple of numbers, a Range, or a dict of those by column."""
        if value is None and not nested:
            return None
        if isinstance(value, Mapping):
            if nested or not self.by_feature:
                raise TradeoffError(f"{self.name} takes a number, a list or a Range, not a dict.")
            return {column: self.check(item, nested=True) for column, item in value.items()}
        if isinstance(value, Range):
            self._bounded(value.low)
            self._bounded(value.high)
            return replace(value, integer=value.integer or self.integer)
        if isinstance(value, np.ndarray):
            value = value.tolist()
        if isinstance(value, Iterable) and not isinstance(value, str):
            return tuple(self._number(item) for item in as_grid(self.name, value))
        return self._number(value)

    def _number(self, value: Any) -> float:
        number = self._bounded(value)
        if self.integer and not number.is_integer():
            raise TradeoffError(f"{self.name} must be a whole number, not {value}.")
        return int(number) if self.integer else number

    def _bounded(self, value: Any) -> float:
        number = real_number(self.name, value, self.least)
        if number > self.most:
            raise TradeoffError(f"{self.name} can be at most {self.most:,g}, not {value}.")
        if self.positive and number == 0:
            raise TradeoffError(f"{self.name} must be above 0.")
        return number

    def space(self, value: Any, default: Any = None, *, complete: bool = False) -> Space:
        """A `complete` default spans all that can matter, so its ends are not edges."""
        limits = (self.least, self.most)
        if value is None:
            value = self.check(default)
            limits = (math.inf, -math.inf) if complete else limits
        if isinstance(value, Range):
            return {self.name: Dimension.over(value, self.points, limits)}
        return {self.name: Dimension(value if isinstance(value, tuple) else (value,), None, limits)}

    def space_by_feature(
        self,
        value: Any,
        schema: Schema,
        columns: list[str],
        default: Any = None,
        complete: bool = False,
    ) -> Space:
        """A dimension `name[column]` for each of the columns."""
        values = self._by_name(value, schema, columns) if isinstance(value, dict) else {}
        space = {}
        for column in columns:
            [own] = self.space(values.get(column, value), default, complete=complete).values()
            space[self.key(column)] = replace(own, per_feature_of=self.name)
        return space

    def key(self, column: str) -> str:
        """What a candidate calls this feature's own value."""
        return f"{self.name}[{column}]"

    def _by_name(
        self, values: dict[Any, Any], schema: Schema, columns: list[str]
    ) -> dict[str, Any]:
        named = by_column_name(self.name, values, schema, columns)
        if lacking := [column for column in columns if column not in named]:
            raise TradeoffError(f"{self.name} has no value for {listing(lacking)}. Give them all.")
        return named

    def by_column(self, candidate: Params, columns: list[str]) -> Floats:
        """A candidate's value for each of the columns, whether it has one for all or one each."""
        shared = candidate.get(self.name)
        return np.array([candidate.get(self.key(c), shared) for c in columns], dtype=float)

    def slopes_by_key(self, candidate: Params, columns: list[str], slopes: Floats) -> Params:
        """Slopes by column, added up under the names that the candidate has for them."""
        total: Params = {}
        for column, slope in zip(columns, slopes.tolist(), strict=True):
            key = self.name if self.name in candidate else self.key(column)
            total[key] = total.get(key, 0.0) + slope
        return total


def by_column_name(
    what: str, values: Mapping[Any, Any], schema: Schema, columns: list[str]
) -> dict[str, Any]:
    """A dict by the names or places of columns, by their names. A refusal suggests `columns`."""
    named = {}
    for key, value in values.items():
        by_place = isinstance(key, Integral) and 0 <= int(key) < len(schema.given)
        name = schema.given[key] if by_place and str(key) not in schema.given else str(key)
        if name not in schema.given:
            raise TradeoffError(
                f"{what} names '{key}', which is no column. {suggestion(key, columns)}"
            )
        named[name] = value
    return named


def gathered(candidate: Params) -> Params:
    """The candidate, with the entries `name[column]` collected into one dict under `name`."""
    params: Params = {}
    for key, value in candidate.items():
        name, bracket, column = key.partition("[")
        if bracket:
            params.setdefault(name, {})[column[:-1]] = value
        else:
            params[key] = value
    return params
