"""Wrappers around a fit: logs of its inputs, and limits, a link and a mixture on its output."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.data.columns.frames import with_logarithms
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds
from tradeoff.data.trends import trend_columns
from tradeoff.families.path import Fits, HeldOut
from tradeoff.losses.links import IDENTITY, LINKS

_MARGIN = 0.25  # a new row seldom lies beyond the targets by more than this share of their range


@dataclass(frozen=True, eq=False)
class Output:
    """factor × the inverse link of `inner`'s prediction + shift. It serves as `Fits` too.

    That prediction is first held between any `floor` and `ceiling`. But what it gains along the
    columns `trends`, beyond their `ends`, is added without a limit.
    """

    inner: Any
    link: str = IDENTITY.name
    floor: Floats | None = None  # (targets,)
    ceiling: Floats | None = None
    trends: Ints | None = None
    ends: Floats | None = None  # (2, trends)
    factor: Floats | None = None  # (targets,) or (1,), after an axis for any candidates
    shift: Floats | None = None  # likewise

    def predict(self, X: Any) -> Floats:
        return self._finished(self._limited(X))

    def of(self, inner: Floats) -> Floats:
        """From predictions that `inner` has made already. It must have no trends."""
        return self._finished(self._clipped(inner))

    def _clipped(self, inner: Floats) -> Floats:
        return inner if self.ceiling is None else np.clip(inner, self.floor, self.ceiling)

    def _finished(self, limited: Floats) -> Floats:
        predictions = LINKS[self.link].inverse(limited)
        if self.factor is not None:
            predictions = self.factor * predictions
        return predictions if self.shift is None else predictions + self.shift

    def _limited(self, X: Any) -> Floats:
        if self.ceiling is None or self.trends is None or self.ends is None:
            return self._clipped(self.inner.predict(X))
        held = X.copy()
        held[:, self.trends] = X[:, self.trends].clip(*self.ends)
        free = self.inner.predict(held)
        limited = self._clipped(free)
        if (beyond := ~self.within_ends(X)).any():
            limited[beyond] += self.inner.predict(X[beyond]) - free[beyond]
        return limited

    def within_ends(self, X: Floats) -> Bools:
        if self.trends is None or self.ends is None:
            return np.ones(len(X), dtype=bool)
        return np.asarray((X[:, self.trends].clip(*self.ends) == X[:, self.trends]).all(axis=1))

    @property
    def only_link(self) -> bool:
        return self.ceiling is None and self.factor is None and self.shift is None

    def predictor(self, candidate: int) -> Self:
        factor, shift = (None if a is None else a[candidate] for a in (self.factor, self.shift))
        return replace(self, inner=self.inner.predictor(candidate), factor=factor, shift=shift)


@dataclass(frozen=True, eq=False)
class Logged:
    """`inner` was fitted to the logarithms of some columns.

    It reads an encoded matrix or the caller's table alike, and serves as a predictor or as `Fits`.
    """

    inner: Any
    places: tuple[int, ...]

    def predict(self, X: Any) -> Floats:
        return self.inner.predict(with_logarithms(X, self.places))

    def predictor(self, candidate: int) -> Self:
        return replace(self, inner=self.inner.predictor(candidate))


def on_link(fits: Any, data: Dataset) -> Any:
    """`fits` gives the linear predictor of the loss of these data."""
    return Output(fits, data.target.loss.link.name) if data.target.linked else fits


def shrunk_to_constant(fits: Fits, data: Dataset, rows: Ints | None, averaged: Floats) -> Fits:
    """Under a link, as if the best constant were one more of the rows `averaged` by each fit.

    A few rows often hold no case of a class, and a probability of 0 can cost without limit.
    """
    if not data.target.linked:
        return fits
    own, share = slice(None) if rows is None else rows, 1 / (1 + averaged[:, None])
    constant = data.target.loss.best_constant(data.y[own], data.weights[own])
    return Output(fits, factor=1 - share, shift=share * constant)


def limits(data: Dataset, rows: Ints | None = None) -> tuple[Floats | None, Floats]:
    """A floor and a ceiling a little beyond these rows' targets, which are not classes.

    Counts and amounts need no floor. Their largest is far out already, and is the ceiling.
    """
    y, weights = (data.y, data.weights) if rows is None else (data.y[rows], data.weights[rows])
    lows, highs = y.min(axis=0), y.max(axis=0)
    if data.target.linked:
        return None, np.maximum(highs, data.target.loss.best_constant(y, weights))
    margins = _MARGIN * (highs - lows)
    if data.target.scale.log:  # the same share of the range of logs would be a large multiple
        return lows - margins, highs + np.minimum(margins, np.log1p(_MARGIN))
    return lows - margins, highs + margins


def capped(fits: Any, data: Dataset, rows: Ints | None, encoded: bool = True) -> Any:
    """Within those limits, which one far-out cell could pass by any amount.

    Without a link, a fit to the `encoded` matrix keeps its trends.
    """
    if data.target.classes:
        return fits
    floor, ceiling = limits(data, rows)
    if data.target.linked or not encoded or not len(trends := trend_columns(data)):
        return Output(fits, floor=floor, ceiling=ceiling)
    times = data.matrix[:, trends] if rows is None else data.matrix[np.ix_(rows, trends)]
    ends = np.array([times.min(axis=0), times.max(axis=0)])
    return Output(fits, floor=floor, ceiling=ceiling, trends=trends, ends=ends)


class CappedPath:
    """Put before a path that SharesFolds, it caps that path's fits and held-out predictions."""

    data: Dataset

    def fit(self, rows: Ints | None = None) -> Any:
        return capped(super().fit(rows), self.data, rows)  # type: ignore[misc]

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        """The shortcut cannot tell a trend from the rest, so a row beyond its end is left free."""
        for fold, rows, predictions in super().held_out(folds):  # type: ignore[misc]
            caps = capped(None, self.data, folds.train(fold))
            if isinstance(caps, Output):
                inside = caps.within_ends(self.data.matrix[rows])
                predictions[inside] = np.clip(predictions[inside], caps.floor, caps.ceiling)
            yield HeldOut(fold, rows, predictions)
