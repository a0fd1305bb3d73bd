"""A shrunken mean of the adjusted target for each of a category's levels that has no indicator.

Common levels get 0. Beside a level's own indicator, the way that its held-out mean varies from row
to row would give away those rows' targets.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from tradeoff.base.arrays import Floats, Ints
from tradeoff.data.columns.column import Column
from tradeoff.data.encoding.adjusting import WorkingResponse, within
from tradeoff.runtime.seeds import stream

_PARTS = 20  # a training row's mean then rests on nearly as many rows as a new row's
_SWEEPS = 8  # rounds of backfitting
_SIGNIFICANCE = 0.01  # levels that differ no more than chance would make them get no column


@dataclass(frozen=True, eq=False)
class LevelEffects:
    """One column made from a category. The fields are part of the model file's format."""

    target: int
    effects: Floats  # by code: the level's shrunken distance from the mean, over `scale`
    scale: float  # the standard deviation of the levels' true means, which makes it unit-free

    def of(self, codes: Floats) -> Floats:
        """Its values for new rows, NaN for an unseen category."""
        return np.where(codes >= 0, self.effects[codes.astype(int)], np.nan)

    def name(self, column: str) -> str:
        return f"{column} effect" + (f" on target {self.target + 1}" if self.target else "")


class _Fit(NamedTuple):
    effects: Floats
    variance: float  # of the levels' true means
    p_value: float  # of the F test that they are all the same


def _fit(column: Column, codes: Floats, y: Floats, weights: Floats) -> _Fit:
    """The random effects of the rare levels."""
    count, rare = len(column.levels) + len(column.pooled), codes >= len(column.levels)
    return _random_effects(codes[rare].astype(int), count, y[rare], weights[rare])


def _random_effects(own: Ints, count: int, y: Floats, weights: Floats) -> _Fit:
    """A one-way model by the method of moments. `own` is each row's level, of `count`."""
    totals, effects = np.bincount(own, weights, count), np.zeros(count)
    seen = totals > 0
    levels = int(seen.sum())
    if not 1 < levels < len(y) or not np.ptp(y):
        return _Fit(effects, 0.0, 1.0)
    y = y - np.average(y, weights=weights)
    effects[seen] = np.bincount(own, weights * y, count)[seen] / totals[seen]
    within = weights @ np.square(y - effects[own]) / (len(y) - levels)
    between = totals @ np.square(effects) / (levels - 1)
    typical_total = totals @ (1 - totals / totals.sum()) / (levels - 1)
    if between <= within or not typical_total:
        return _Fit(np.zeros(count), 0.0, 1.0)
    variance = (between - within) / typical_total
    effects[seen] *= variance / (variance + within / totals[seen])
    p_value = fdtrc(levels - 1, len(y) - levels, between / within) if within else 0.0
    return _Fit(effects, float(variance), float(p_value))


def without_levels(working: WorkingResponse, own: Ints, crossed: list[Ints]) -> WorkingResponse:
    """The response less other categories' effects, estimated within the `own` levels."""
    y, weights = working
    effects = np.zeros((len(crossed), len(y)))
    for _ in range(_SWEEPS):
        for taken, levels in zip(effects, crossed, strict=True):
            left = within(own, weights, y - effects.sum(axis=0)) + taken
            taken[:] = _random_effects(levels, levels.max() + 1, left, weights).effects[levels]
    return WorkingResponse(y - effects.sum(axis=0), weights)


def shown_effects(
    target: int, column: Column, codes: Floats, y: Floats, weights: Floats
) -> LevelEffects | None:
    """None unless the rare levels differ in this target."""
    fit = _fit(column, codes, y, weights)
    scale = fit.variance**0.5
    return LevelEffects(target, fit.effects / scale, scale) if fit.p_value < _SIGNIFICANCE else None


class CrossFitParts(NamedTuple):
    """A division of the training rows. A row's mean comes from other parts, or earlier ones."""

    of_row: Ints
    ordered: bool
    groups: Ints | None

    @classmethod
    def of(cls, positions: Ints, groups: Ints | None, time: Floats | None) -> "CrossFitParts":
        """Equal times share a part. Without time, so do a group's rows, and copies of one row."""
        if time is not None:
            return cls(np.searchsorted(np.sort(time), time) * _PARTS // len(time), True, groups)
        units = positions if groups is None else groups
        drawn = stream(0, "level effects").integers(_PARTS, size=units.max() + 1)
        return cls(drawn[units], False, groups)


def cross_fitted(
    learned: LevelEffects,
    column: Column,
    codes: Floats,
    y: Floats,
    weights: Floats,
    parts: CrossFitParts,
) -> Floats:
    """The column for the rows that it was learned from, each without its own part's targets."""
    values = np.zeros(len(codes))
    for part in np.unique(parts.of_row):
        own = parts.of_row == part
        known = parts.of_row < part if parts.ordered else ~own
        if parts.ordered and parts.groups is not None:
            known &= ~np.isin(parts.groups, parts.groups[own])
        fit = _fit(column, codes[known], y[known], weights[known])
        values[own] = fit.effects[codes[own].astype(int)] / learned.scale
    return values
