"""The distribution of scores: errors over their local scales."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.estimate import cap_weights

_MOST_SCORES = 2_000  # kept in the model; quantiles between them are interpolated
_RANK_ROUNDING = 1e-9  # keeps a whole rank, such as 0.9 × 10, from being rounded up
_WINDOW_ROWS = 300  # the least in a window, which leaves 15 in each tail of a 90% interval
_MOST_WINDOWS = 9  # each then holds a fifth of the rows
_TAIL_SHARE = 0.1  # the tail beyond a window's scores is estimated from this top share of them
_CLEAR_SKEW = 3.5  # in standard errors; Gaussian residuals pass it once in 2,000 tables
_GAUSSIAN_GAP = math.sqrt(math.pi / 2 - 1)  # the deviation of √n (mean − median) / deviation


class Quantiles(NamedTuple):
    """A shape at one pair of tails. The arrays have an entry for each window along the mean."""

    tail: float
    knots: Floats  # the windows' middles
    below: Floats  # the score that the share `tail` falls under
    above: Floats
    zeros: Floats  # the share of targets that are exactly 0
    mean_squares: Floats  # of the scores

    @classmethod
    def symmetric(cls, tail: float, size: float) -> Self:
        return cls(tail, *np.array([[0], [-size], [size], [0], [1]]))


@dataclass(frozen=True)
class StudentT:
    """Exact for least squares with Gaussian noise."""

    freedom: float

    def quantiles(self, tail: float, for_interval: bool = False) -> Quantiles:
        from scipy.special import stdtrit

        return Quantiles.symmetric(tail, stdtrit(self.freedom, 1 - tail))


@dataclass(frozen=True, eq=False)
class Symmetric:
    """`sizes` are evenly spaced order statistics of the sizes of `count` scores."""

    sizes: Floats
    count: int

    @classmethod
    def of(cls, scores: Floats, weights: Floats, most: int = _MOST_SCORES) -> Self:
        sizes = abs(scores)[_equally_weighted(abs(scores), weights)]
        return cls(_thinned(sizes, most), len(sizes))

    def quantiles(self, tail: float, for_interval: bool = False) -> Quantiles:
        return Quantiles.symmetric(tail, self.size(1 - 2 * tail))

    def size(self, level: float) -> float:
        """What this share of new sizes do not exceed. Past the last, the tail is Gaussian."""
        if (within := _conformal(self.sizes, self.count, level)) is not None:
            return within
        from scipy.special import stdtrit

        tail = stdtrit(self.count, (1 + level) / 2) * np.sqrt(np.square(self.sizes).mean())
        return float(max(self.sizes[-1], tail))


@dataclass(frozen=True, eq=False)
class Skewed:
    """Signed scores, in windows of `count` along the predicted mean.

    The shape changes along it: a small count is often 0, and a large one nearly Gaussian.
    """

    knots: Floats  # (windows,), the median of the means in each
    scores: Floats  # (windows, scores), evenly spaced order statistics
    zeros: Floats  # (windows,), the share of targets that are 0, if none is negative
    count: int

    @classmethod
    def of(cls, scores: Floats, weights: Floats, means: Floats, y: Floats) -> Self:
        """Each window shares half of its rows with the next."""
        rows = _equally_weighted(means, weights)
        number = int(np.clip(2 * len(rows) // _WINDOW_ROWS - 1, 1, _MOST_WINDOWS))
        count = 2 * len(rows) // (number + 1)
        starts = np.linspace(0, len(rows) - count, number).astype(int)
        windows = rows[starts[:, None] + np.arange(count)]
        return cls(
            np.median(means[windows], axis=1),
            np.array([_thinned(np.sort(scores[own]), _MOST_SCORES) for own in windows]),
            (y[windows] == 0).mean(axis=1) if y.min() >= 0 else np.zeros(number),
            count,
        )

    def quantiles(self, tail: float, for_interval: bool = False) -> Quantiles:
        """Where 0 is common no target falls below an interval, so more may fall above it."""
        uppers = np.clip(self.zeros, tail, 2 * tail if for_interval else tail)
        below = [-self._passed_by(-scores[::-1], tail) for scores in self.scores]
        above = [self._passed_by(*pair) for pair in zip(self.scores, uppers, strict=True)]
        # A window of nothing but zeros shows neither the spread nor that 0 is certain.
        squares = np.square(self.scores).mean(axis=1)
        squares = np.where(self.zeros < 1, squares, squares.mean())
        zeros = np.minimum(self.zeros, self.count / (self.count + 1))
        return Quantiles(tail, self.knots, np.array(below), np.array(above), zeros, squares)

    def _passed_by(self, scores: Floats, share: float) -> float:
        """The score that this share of new ones exceeds. Past the last, tails are exponential."""
        if (within := _conformal(scores, self.count, 1 - share)) is not None:
            return within
        top = scores[-1 - math.ceil(_TAIL_SHARE * len(scores)) :]
        return float(top[-1] - (top[1:] - top[0]).mean() * math.log(share * (self.count + 1)))


Shape = StudentT | Symmetric | Skewed


def clearly_skewed(scores: Floats, weights: Floats) -> bool:
    """The test of Cabilio and Masaro (1996), which a few wild scores do not trigger."""
    scores = scores[_equally_weighted(scores, weights)]
    gap = abs(scores.mean() - np.median(scores)) * math.sqrt(len(scores))
    return bool(gap > _CLEAR_SKEW * _GAUSSIAN_GAP * scores.std())


def effective_weights(weights: Floats) -> Floats:
    """They add up to the effective sample size, so that equal ones are all 1.

    Dominant ones are capped first, since one row's error cannot show a whole distribution.
    """
    weights = weights / weights.max()
    weights *= cap_weights(weights).scales
    return np.asarray(weights * (weights.sum() / (weights @ weights)))


def _equally_weighted(keys: Floats, weights: Floats) -> Ints:
    """Rows at even steps of the effective `weights`, in the order of the `keys`."""
    order = np.argsort(keys, kind="stable")
    totals = weights[order].cumsum()
    count = round(totals[-1])
    return order[np.searchsorted(totals, (np.arange(count) + 0.5) * (totals[-1] / count))]


def _thinned(ordered: Floats, most: int) -> Floats:
    return ordered[np.linspace(0, len(ordered) - 1, min(len(ordered), most)).round().astype(int)]


def _conformal(ordered: Floats, count: int, level: float) -> float | None:
    """What at least this share of new scores do not exceed; None if `count` is too few to show."""
    rank = math.ceil(level * (count + 1) - _RANK_ROUNDING)
    if rank > count:
        return None
    return float(np.interp(rank, np.linspace(1, count, len(ordered)), ordered))
