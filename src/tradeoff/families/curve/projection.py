"""A named curve's best fit, found by variable projection, for many sets of rows at once.

For any shape, the base and the height have a closed form. So a grid over the shape's parameters
finds the basins, and a search in only those parameters finds the bottom of each. The sets share
the grid, which depends on x alone: no set's fit owes anything to targets outside it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.families.curve.named import Branch, NamedCurve
from tradeoff.solvers.curves.descents import descend

# More levels of x are pooled with their neighbours: roughly until the basins are found, and then
# finely, which moves a fit by some hundred-thousandths of the targets' range.
_ROUGH_LEVELS = 64
FINE_LEVELS = 3_000
_BASINS = 3  # how many are searched in each branch
# A basin that trails by more than this share of the targets' sum of squares is not searched.
_HOPELESS = 0.05
_NEARLY_BEST = 1e-3  # the same share for the second search, which pooled levels need
_LEAST_SQUARES = 1e-280  # a shape with a smaller sum of squares has lost its digits


class Start(NamedTuple):
    values: Floats
    squares: float
    branch: Branch


@dataclass(frozen=True, eq=False)
class Levels:
    """The distinct values of x, with each set's mean target: all that least squares depends on."""

    curve: NamedCurve
    x: Floats  # (levels,), in order
    shares: Floats  # of each set's weight, (sets, levels); 0 where it has no row
    y: Floats  # (sets, levels), less the centre
    centres: Floats  # each set's mean target, or 0 for a curve with no base

    @classmethod
    def of(
        cls, curve: NamedCurve, x: Floats, y: Floats, weights: Floats, sets: Sequence[Ints | slice]
    ) -> Self:
        distinct, level = np.unique(x, return_inverse=True)
        shares, sums = np.empty((2, len(sets), len(distinct)))
        centres = np.zeros(len(sets))
        for index, rows in enumerate(sets):
            own = weights[rows] / weights[rows].sum()
            if curve.base:
                centres[index] = own @ y[rows]
            shares[index] = np.bincount(level[rows], own, len(distinct))
            sums[index] = np.bincount(level[rows], own * (y[rows] - centres[index]), len(distinct))
        return cls(curve, distinct, shares, sums / np.where(shares > 0, shares, 1), centres)

    @property
    def totals(self) -> Floats:
        """Each set's sum of squares, about its centre."""
        return np.vecdot(self.shares, self.y**2)

    def suffice_for(self, parameters: int) -> Bools:
        """Which sets have enough levels. A dose of 0 says nothing about a shape."""
        present, curve = self.shares > 0, self.curve
        least = max(parameters, len(curve.parameters) - curve.linear)
        return (present.sum(axis=1) >= least) & (present[:, self.x != 0].sum(axis=1) >= 2)

    def pooled(self, most: int) -> Self:
        """No pool is wide, whether by its count of levels, by x or by the logarithm of x."""
        if len(self.x) <= most:
            return self
        positive, each = self.x[self.x > 0], most // 3
        marks = [self.x[np.arange(each) * len(self.x) // each]]
        marks.append(np.linspace(self.x[0], self.x[-1], each))
        if len(positive):
            marks.append(np.geomspace(positive[0], positive[-1], each))
        edges = np.unique(np.searchsorted(self.x, np.concatenate(marks)))
        x = np.add.reduceat(self.x, edges) / np.diff(edges, append=len(self.x))
        shares = np.add.reduceat(self.shares, edges, axis=1)
        sums = np.add.reduceat(self.shares * self.y, edges, axis=1)
        return replace(self, x=x, shares=shares, y=sums / np.where(shares > 0, shares, 1))

    def _shapes(self, own: Floats) -> Floats:
        """(..., levels), from the shape's parameters (..., some)."""
        return self.curve.shape(self.x, *(own[..., k, None] for k in range(own.shape[-1])))

    def residuals(self, sets: Ints, own: Floats) -> Floats:
        """The best curves' residuals (sets, trials, levels), for shapes (sets, trials, some)."""
        shapes, shares, y = self._shapes(own), self.shares[sets, None], self.y[sets, None]
        if self.curve.base:
            shapes -= np.vecdot(shapes, shares)[:, :, None]
        weighted = shapes * shares
        squares = np.vecdot(weighted, shapes)
        usable = (squares > _LEAST_SQUARES) & (squares < np.inf)
        shapes *= (np.vecdot(weighted, y) / squares)[:, :, None]
        shapes[~usable] = 0
        return np.sqrt(shares) * (y - shapes)

    def completed(
        self, sets: Ints, own: Floats, lows: Floats, highs: Floats
    ) -> tuple[Floats, Floats]:
        """The base and height (sets, points, 1 or 2) within bounds, and squares (sets, points).

        The shapes' parameters are (sets, points, some), or (points, some) if the sets share them.
        """
        curve, shares, centres = self.curve, self.shares[sets, :, None], self.centres[sets, None]
        shapes = self._shapes(own)
        # Moments about a shape's middle value keep their digits, even where it is nearly flat.
        middles = shapes[..., len(self.x) // 2].copy() if curve.base else np.zeros(1)
        shapes -= middles[..., None]
        products = (shapes @ (shares * self.y[sets, :, None]))[..., 0]
        shifts = (shapes @ shares)[..., 0] if curve.base else np.zeros(1)
        variances, means = (shapes**2 @ shares)[..., 0] - shifts**2, middles + shifts
        rises = np.where(variances > _LEAST_SQUARES, products / variances, 0)
        bases = centres - rises * means
        heights = bases + rises if curve.plateaus else rises
        linear = np.stack([bases, heights][-curve.linear :], axis=-1)
        linear = linear.clip(lows[: curve.linear], highs[: curve.linear])
        bases = linear[..., 0] if curve.base else bases
        rises = linear[..., -1] - bases if curve.plateaus else linear[..., -1]
        squares = self.totals[sets, None] + rises * (rises * variances - 2 * products)
        squares += (bases - centres + rises * means) ** 2
        possible = np.isfinite(squares) & ((rises >= 0) | (not curve.upright))
        return linear, np.where(possible, squares, np.inf)


class _Basins(NamedTuple):
    """A point in each of several basins. Every array has a row for each."""

    sets: Ints
    branches: Ints
    linear: Floats
    own: Floats
    squares: Floats

    def within(self, margins: Floats) -> "_Basins":
        """The basins that trail their set's best by at most its margin."""
        least = np.full(len(margins), np.inf)
        np.minimum.at(least, self.sets, self.squares)
        kept = self.squares <= (least + margins)[self.sets]
        return _Basins._make(each[kept] for each in self)


def starts(levels: Levels, lows: Floats, highs: Floats) -> list[list[Start]]:
    """For each set, the bottom of each promising basin within these bounds, best first."""
    linear, coarse = levels.curve.linear, levels.pooled(_ROUGH_LEVELS)
    found: list[list[Start]] = [[] for _ in levels.centres]
    branches = within(levels.curve.branches(coarse.x), lows[linear:], highs[linear:])
    if not branches:
        return found
    with np.errstate(all="ignore"):
        dips = [_on_grid(coarse, branches, index, lows, highs) for index in range(len(branches))]
        basins = _Basins._make(map(np.concatenate, zip(*dips, strict=True)))
        if not len(basins.sets):
            return found
        basins = _searched(coarse, basins.within(_HOPELESS * coarse.totals), branches, lows, highs)
        if coarse is not levels:
            basins = basins.within(_NEARLY_BEST * coarse.totals)
            basins = basins._replace(squares=np.full(len(basins.sets), np.inf))
            basins = _searched(levels.pooled(FINE_LEVELS), basins, branches, lows, highs)
    values = np.hstack([basins.linear, basins.own])
    for k in np.argsort(basins.squares, kind="stable"):
        found[basins.sets[k]].append(
            Start(values[k], basins.squares[k], branches[basins.branches[k]])
        )
    return found


def within(branches: list[Branch], lows: Floats, highs: Floats) -> list[Branch]:
    """The parts of the branches that the user's bounds allow."""
    found = []
    for branch in branches:
        axes = []
        for axis, low, high in zip(branch, lows, highs, strict=True):
            if axis.by_ratio and (high <= 0 if axis.low > 0 else low >= 0):
                break
            if low > axis.low or high < axis.high:
                low, high = np.clip([axis.low, axis.high], low, high).tolist()
                axis = axis._replace(low=low, high=high, grid=np.unique(axis.grid.clip(low, high)))
            axes.append(axis)
        else:
            found.append(tuple(axes))
    return found


def _on_grid(
    levels: Levels, branches: list[Branch], index: int, lows: Floats, highs: Floats
) -> _Basins:
    """Each set's lowest few points, of those on a branch's grid that no neighbour undercuts."""
    grid = np.stack(np.meshgrid(*(axis.grid for axis in branches[index]), indexing="ij"), axis=-1)
    points = grid.reshape(-1, grid.shape[-1])
    linear, squares = levels.completed(np.arange(len(levels.centres)), points, lows, highs)
    surfaces = squares.reshape(-1, *grid.shape[:-1])
    dips = np.isfinite(surfaces)
    for axis in range(1, surfaces.ndim):
        along, marks = surfaces.swapaxes(0, axis), dips.swapaxes(0, axis)
        marks[1:] &= along[1:] < along[:-1]
        marks[:-1] &= along[:-1] <= along[1:]
    sets, at = np.nonzero(dips.reshape(squares.shape))
    order = np.lexsort((squares[sets, at], sets))
    kept = order[np.arange(len(sets)) - np.searchsorted(sets, sets) < _BASINS]
    sets, at = sets[kept], at[kept]
    return _Basins(sets, np.full(len(sets), index), linear[sets, at], points[at], squares[sets, at])


def _searched(
    levels: Levels, basins: _Basins, branches: list[Branch], lows: Floats, highs: Floats
) -> _Basins:
    """The basins' minima. Under bounds on the base and height, a start may stay the better."""
    by_ratio = np.array([axis.by_ratio for axis in branches[0]])
    limits = np.array([[axis[:2] for axis in branch] for branch in branches])[basins.branches]
    low, high = limits[..., 0], limits[..., 1]
    signs = np.sign(low)

    def straight(values: Floats) -> Floats:
        return np.where(by_ratio, np.log(abs(values)), values)

    origins = straight(low)
    lengths = straight(high) - origins

    def own_at(which: Ints | slice, points: Floats) -> Floats:
        along = origins[which, None] + lengths[which, None] * points
        return np.where(by_ratio, signs[which, None] * np.exp(along), along)

    ends = descend(
        lambda which, points: levels.residuals(basins.sets[which], own_at(which, points)),
        np.nan_to_num((straight(basins.own) - origins) / lengths).clip(0, 1),
        basins.sets,
    )
    inside = own_at(slice(None), ends[:, None])[:, 0].clip(low, high)
    own = np.where(ends == 0, low, np.where(ends == 1, high, inside))
    linear, squares = levels.completed(basins.sets, own[:, None], lows, highs)
    lower = squares < basins.squares[:, None]
    return basins._replace(
        linear=np.where(lower, linear[:, 0], basins.linear),
        own=np.where(lower, own, basins.own),
        squares=np.minimum(squares[:, 0], basins.squares),
    )
