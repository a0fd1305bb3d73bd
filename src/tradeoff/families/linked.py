"""Ways in which a fit keeps its predictions sensible.

Each wraps a predictor or a path's `Fits` alike.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.data.dataset import Dataset
from tradeoff.data.folds import Folds
from tradeoff.data.trends import trend_columns
from tradeoff.families.path import Fits, HeldOut
from tradeoff.losses.catalogue import LOSSES

_MARGIN = 0.25  # of the targets' range; a new row seldom lies further beyond it


@dataclass(frozen=True, eq=False)
class OnLink:
    """`sums` predicts on the link scale of the loss of this name, such as the log odds."""

    sums: Any
    loss: str

    def predict(self, X: Any) -> Floats:
        return LOSSES[self.loss]().link.inverse(self.sums.predict(X))

    def predictor(self, candidate: int) -> Self:
        return replace(self, sums=self.sums.predictor(candidate))


@dataclass(frozen=True, eq=False)
class Hedged:
    """A mean of some rows' targets, with a `share` of the best constant mixed in.

    A few rows often hold no case of a class, and a probability of 0 can cost without limit.
    """

    means: Any
    constant: Floats  # (targets,)
    share: Floats  # (1,), or (candidates, 1)

    def predict(self, X: Any) -> Floats:
        return (1 - self.share) * self.means.predict(X) + self.share * self.constant

    def predictor(self, candidate: int) -> Self:
        share = self.share[candidate].reshape(1)
        return replace(self, means=self.means.predictor(candidate), share=share)


def hedged(fits: Fits, data: Dataset, rows: Ints | None, averaged: Floats) -> Fits:
    """Where a loss needs it, as if the constant were one more of the rows `averaged` by each."""
    if not data.target.linked:
        return fits
    own = slice(None) if rows is None else rows
    constant = data.target.loss.best_constant(data.y[own], data.weights[own])
    return Hedged(fits, constant, 1 / (1 + averaged[:, None]))


@dataclass(frozen=True, eq=False)
class Capped:
    """Means between a `floor` and a `ceiling`, which one far-out cell could take anywhere.

    What the fit gains along the columns `trends`, beyond their `ends`, is added without a limit.
    """

    means: Any
    ceiling: Floats  # (targets,)
    floor: Floats | None = None
    trends: Ints | None = None
    ends: Floats | None = None  # (2, trends)

    def predict(self, X: Any) -> Floats:
        if self.trends is None or self.ends is None:
            return np.clip(self.means.predict(X), self.floor, self.ceiling)
        held = X.copy()
        held[:, self.trends] = X[:, self.trends].clip(*self.ends)
        means = self.means.predict(held)
        capped = np.clip(means, self.floor, self.ceiling)
        if (beyond := ~self.within_ends(X)).any():
            capped[beyond] += self.means.predict(X[beyond]) - means[beyond]
        return capped

    def within_ends(self, X: Floats) -> Bools:
        if self.trends is None or self.ends is None:
            return np.ones(len(X), dtype=bool)
        return np.asarray((X[:, self.trends].clip(*self.ends) == X[:, self.trends]).all(axis=1))

    def predictor(self, candidate: int) -> Self:
        return replace(self, means=self.means.predictor(candidate))


def limits(data: Dataset, rows: Ints | None = None) -> tuple[Floats | None, Floats]:
    """A floor and a ceiling a little beyond these rows' targets, which are not classes.

    Counts and amounts need no floor. Their largest is far out already, and is the ceiling.
    """
    y, weights = (data.y, data.weights) if rows is None else (data.y[rows], data.weights[rows])
    lows, highs = y.min(axis=0), y.max(axis=0)
    if data.target.linked:
        return None, np.maximum(highs, data.target.loss.best_constant(y, weights))
    margins = _MARGIN * (highs - lows)
    if data.target.log:  # the same share of the range of logs would be a large multiple
        return lows - margins, highs + np.minimum(margins, np.log1p(_MARGIN))
    return lows - margins, highs + margins


def capped(fits: Any, data: Dataset, rows: Ints | None, encoded: bool = True) -> Any:
    """Within those limits. Without a link, a fit to the `encoded` matrix keeps its trends."""
    if data.target.classes:
        return fits
    floor, ceiling = limits(data, rows)
    if data.target.linked or not encoded or not len(trends := trend_columns(data)):
        return Capped(fits, ceiling, floor)
    times = data.matrix[:, trends] if rows is None else data.matrix[np.ix_(rows, trends)]
    return Capped(fits, ceiling, floor, trends, np.array([times.min(axis=0), times.max(axis=0)]))


class CappedPath:
    """Put before a path that SharesFolds, it caps that path's fits and held-out predictions."""

    data: Dataset

    def fit(self, rows: Ints | None = None) -> Any:
        return capped(super().fit(rows), self.data, rows)  # type: ignore[misc]

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        """The shortcut cannot tell a trend from the rest, so a row beyond its end is left free."""
        for fold, rows, predictions in super().held_out(folds):  # type: ignore[misc]
            caps = capped(None, self.data, folds.train(fold))
            if isinstance(caps, Capped):
                inside = caps.within_ends(self.data.matrix[rows])
                predictions[inside] = np.clip(predictions[inside], caps.floor, caps.ceiling)
            yield HeldOut(fold, rows, predictions)
