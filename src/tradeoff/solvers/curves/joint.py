"""Least squares for curves that share some of their parameters, for many problems at once.

A problem is made of blocks, such as the conditions of an experiment, each with its own rows and its
own copy of the parameters. The copies of a shared parameter move together. A Levenberg-Marquardt
step eliminates each block's own parameters and solves for the shared ones (the Schur complement),
so its cost is linear in the blocks. Three things keep the steps long in a curved valley:

- a parameter whose bounds fix its sign moves by its logarithm;
- after each step, those that enter linearly are solved for again;
- each block has its own damping, so that one flat curve does not hold back the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.solvers.curves.nonlinear import LEAST_SINGULAR

_FIRST_DAMPING = 1e-4  # all three are shares of the diagonal of JᵀJ
_LEAST_DAMPING = 1e-14
_MOST_DAMPING = 1e14
_LINEAR_DAMPING = 1e-4  # that of a linear parameter, over that of the others
_LONGEST_LOG_STEP = 10
_MOST_STEPS_BEHIND = 30  # a descent gives up if at its pace it needs more to catch its best rival
# A block's damping rises if its cost exceeds the linear model's by the first share of the gain that
# was expected of it, and falls if by less than the second.
_POOR, _GOOD = 0.25, 0.1


class Local(NamedTuple):
    """Blocks near some values. A step δ changes a cost by about δᵀ·gram·δ + 2·slopes·δ."""

    costs: Floats  # (blocks,); infinite where the values are impossible
    slopes: Floats  # (blocks, parameters)
    gram: Floats  # (blocks, parameters, parameters)

    @classmethod
    def of(cls, residuals: Floats, jacobians: Floats) -> "Local":
        """From (blocks, rows), and their derivatives (blocks, rows, parameters)."""
        across = jacobians.swapaxes(1, 2)
        slopes = np.vecdot(across, residuals[:, None])
        return cls(np.vecdot(residuals, residuals), slopes, across @ jacobians)


class Layout:
    """Some whole problems. The `owners` of their blocks are in order."""

    def __init__(self, blocks: Ints, owners: Ints) -> None:
        first = np.diff(owners, prepend=-1) != 0
        self.blocks, self.problems = blocks, owners[first]
        self.firsts, self.places = np.flatnonzero(first), first.cumsum() - 1

    def total(self, by_block: Floats) -> Floats:
        alone = len(self.firsts) == len(self.blocks)
        return by_block if alone else np.add.reduceat(by_block, self.firsts)

    def spread(self, by_block: Floats) -> Floats:
        """For each block, the total of its problem."""
        return self.total(by_block)[self.places]

    @cached_property
    def sizes(self) -> Ints:
        """For each block, the number of blocks in its problem."""
        return np.bincount(self.places)[self.places]


# Each problem's value of a function of its parameters, and the derivatives (blocks, parameters).
Quantity = Callable[[Layout, Floats], tuple[Floats, Floats]]


@dataclass(frozen=True, eq=False)
class Problems:
    """`near(blocks, values, wanted)` needs derivatives only by the `wanted` parameters."""

    near: Callable[[Ints, Floats, Bools], Local]
    owners: Ints  # each block's problem, in order from 0
    shared: Bools  # (blocks, parameters), as are the bounds
    lows: Floats
    highs: Floats
    linear: Bools  # (parameters,)
    rounding: Floats  # (blocks,), a gain that is not worth a step

    def layout(self, problems: Bools) -> Layout:
        blocks = np.flatnonzero(problems[self.owners])
        return Layout(blocks, self.owners[blocks])

    @property
    def count(self) -> int:
        return int(self.owners[-1]) + 1

    @cached_property
    def by_ratio(self) -> Bools:
        return np.asarray(((self.lows > 0) | (self.highs < 0)) & ~self.linear)


class Descent(NamedTuple):
    """By block."""

    values: Floats
    costs: Floats
    moving: Bools  # those that were still on their way when the steps ran out


class Point(NamedTuple):
    """A `Local` in the units of a step, with the `penalty`: one more residual for each problem."""

    values: Floats
    costs: Floats
    slopes: Floats
    gram: Floats
    penalty: Floats  # (blocks,), the same throughout a problem
    penalty_slopes: Floats

    def take(self, blocks: Ints | Bools) -> "Point":
        return Point._make(each[blocks] for each in self)

    def total(self, layout: Layout) -> Floats:
        return layout.total(self.costs) + np.square(self.penalty[layout.firsts])


def point_at(
    problems: Problems, layout: Layout, values: Floats, penalty: Quantity | None, wanted: Bools
) -> Point:
    costs, slopes, gram = problems.near(layout.blocks, values, wanted)
    units = np.where(problems.by_ratio[layout.blocks], values, 1)
    slopes, gram = slopes * units, gram * units[:, :, None] * units[:, None]
    residuals, penalty_slopes = np.zeros(len(values)), np.zeros(values.shape)
    if penalty:
        residuals, penalty_slopes = penalty(layout, values)
        residuals, penalty_slopes = residuals[layout.places], penalty_slopes * units * wanted
    sound = np.isfinite(costs + residuals + gram.trace(axis1=1, axis2=2))
    for each in slopes, gram, residuals, penalty_slopes:
        each[~sound] = 0
    return Point(values, np.where(sound, costs, np.inf), slopes, gram, residuals, penalty_slopes)


def minimise_jointly(
    problems: Problems,
    starts: Floats,
    tolerance: float,
    steps: int,
    penalty: Quantity | None = None,
    among: Bools | None = None,
    rivals: Ints | None = None,
) -> Descent:
    """Descend until a step would gain less than the `tolerance`, as a share of a problem's cost.

    Only the problems `among` these are solved. The result has a row for each of their blocks.
    Of problems with the same number in `rivals` only the lowest matters, so others may stop early.
    """
    layout = problems.layout(np.ones(problems.count, bool) if among is None else among)
    blocks, every = layout.blocks, np.ones(starts.shape[1], bool)
    with np.errstate(all="ignore"):
        starts = starts[blocks].clip(problems.lows[blocks], problems.highs[blocks])
        best = point_at(problems, layout, starts, penalty, every)
        damping, gains = np.full(len(blocks), _FIRST_DAMPING), np.zeros(len(blocks))
        active = np.flatnonzero(np.isfinite(best.total(layout))[layout.places])
        lowest = np.full(problems.count, np.inf)
        for _ in range(steps):
            if not len(active):
                break
            layout = Layout(blocks[active], problems.owners[blocks[active]])
            here, own = best.take(active), damping[active]
            step, gains[active] = _step(problems, layout, here, own, every)
            values = _moved(problems, layout, here.values, step)
            if problems.linear.any():
                halfway = point_at(problems, layout, values, penalty, problems.linear)
                rest, _ = _step(problems, layout, halfway, own, problems.linear)
                values = _moved(problems, layout, values, rest)
            there = point_at(problems, layout, values, penalty, every)

            before = here.total(layout)
            better = (there.total(layout) < before)[layout.places]
            for kept, new in zip(best, there, strict=True):
                kept[active[better]] = new[better]
            own = _adapted(own, layout, here, there, step, gains[active], better)
            damping[active] = own.clip(_LEAST_DAMPING, _MOST_DAMPING)
            enough = tolerance * before + layout.total(problems.rounding[layout.blocks])
            if rivals is not None:
                teams, after = rivals[layout.problems], np.fmin(before, there.total(layout))
                np.minimum.at(lowest, teams, after)
                enough = np.maximum(enough, (after - lowest[teams]) / _MOST_STEPS_BEHIND)
            active = active[(layout.total(gains[active]) > enough)[layout.places]]
    moving = np.zeros(len(blocks), bool)
    if len(active):
        layout = Layout(blocks[active], problems.owners[blocks[active]])
        moving[active] = gains[active] * layout.sizes >= layout.spread(gains[active])
    return Descent(best.values, best.costs, moving)


def _moved(problems: Problems, layout: Layout, values: Floats, step: Floats) -> Floats:
    blocks, factors = layout.blocks, np.exp(step.clip(-_LONGEST_LOG_STEP, _LONGEST_LOG_STEP))
    moved = np.where(problems.by_ratio[blocks], values * factors, values + step)
    return np.asarray(moved.clip(problems.lows[blocks], problems.highs[blocks]))


def _step(
    problems: Problems, layout: Layout, here: Point, damping: Floats, wanted: Bools
) -> tuple[Floats, Floats]:
    """The damped step, and each block's part of the gain that the linear model expects of it."""
    blocks, values = layout.blocks, here.values
    shared, by_ratio = problems.shared[blocks], problems.by_ratio[blocks]
    uphill = here.slopes + here.penalty[:, None] * here.penalty_slopes
    uphill = np.where(shared, layout.spread(uphill), uphill) * np.where(by_ratio, values, 1)
    free = wanted & np.where(
        uphill > 0, values > problems.lows[blocks], values < problems.highs[blocks]
    )
    # A parameter that no longer moves the curve is still damped, by its own size.
    sizes = np.where(by_ratio, 1, np.where(values != 0, values, np.inf))
    scales = here.gram.diagonal(axis1=1, axis2=2) + np.where(
        problems.linear, 0, (layout.spread(here.costs) / layout.sizes)[:, None] / sizes**2
    )
    shares = damping[:, None] * np.where(problems.linear, _LINEAR_DAMPING, 1)
    ridge = np.nan_to_num(np.maximum(shares, _LEAST_DAMPING) * scales)
    sides = np.stack([-here.slopes, here.penalty_slopes], axis=-1)
    step, towards = np.moveaxis(solve(layout, here.gram, ridge, shared, free, sides), -1, 0)
    # The penalty adds one outer product to JᵀJ, so Sherman and Morrison's formula applies.
    reach, lever = (layout.spread(np.vecdot(here.penalty_slopes, each)) for each in (step, towards))
    step = step - towards * ((here.penalty + reach) / (1 + lever))[:, None]
    penalised = np.square(layout.spread(np.vecdot(here.penalty_slopes, step))) / layout.sizes
    return step, _curved(here.gram, step) + 2 * np.vecdot(ridge * step, step) + penalised


def _curved(gram: Floats, step: Floats) -> Floats:
    return np.asarray(np.einsum("bi,bij,bj->b", step, gram, step))


def solve(
    layout: Layout, gram: Floats, ridge: Floats, shared: Bools, free: Bools, sides: Floats
) -> Floats:
    """(gram + ridge)⁻¹·sides, (blocks, parameters, sides), where only the `free` may move."""
    unit = np.eye(gram.shape[1])
    matrix = gram + ridge[:, :, None] * unit
    diagonal = matrix.diagonal(axis1=1, axis2=2)
    diagonal = np.where(shared, layout.spread(diagonal), diagonal)
    free = free & (diagonal > np.finfo(float).tiny) & (diagonal < np.inf)
    scales = np.where(free, diagonal**-0.5, 0)[:, :, None]
    matrix, sides = matrix * scales * scales.swapaxes(1, 2), sides * scales
    own, common = (free & ~shared)[:, :, None], (free & shared)[:, :, None]
    inner = np.where(own & own.swapaxes(1, 2), matrix, unit)
    if not common.any():
        return np.asarray(np.linalg.solve(inner, sides) * scales)
    cross, count = matrix * own * common.swapaxes(1, 2), len(unit)
    solved = np.linalg.solve(inner, np.concatenate([cross, sides * own], axis=2))
    left = np.concatenate([matrix * common.swapaxes(1, 2), sides], axis=2) * common
    left = layout.total(left - cross.swapaxes(1, 2) @ solved)
    complement = left[:, :, :count] + np.where(common[layout.firsts], _LEAST_DAMPING, 1) * unit
    together = np.linalg.solve(complement, left[:, :, count:])[layout.places]
    return np.asarray((solved[:, :, count:] - solved[:, :, :count] @ together + together) * scales)


def _adapted(
    damping: Floats,
    layout: Layout,
    here: Point,
    there: Point,
    step: Floats,
    gains: Floats,
    better: Bools,
) -> Floats:
    """A step that fails has fallen short in at least one block, whose damping therefore rises."""
    expected = here.costs + 2 * np.vecdot(here.slopes, step) + _curved(here.gram, step)
    penalty = here.penalty + layout.spread(np.vecdot(here.penalty_slopes, step))
    excess = there.costs - expected + (there.penalty**2 - penalty**2) / layout.sizes
    due = (gains + layout.spread(gains) / layout.sizes) / 2
    poor = ~(excess <= _POOR * due)
    poor |= ~better & (layout.spread(poor * 1.0) == 0)  # by rounding
    return damping * np.select(
        [poor & ~better, poor, better & (excess < _GOOD * due)], [10, 2, 0.1], 1
    )


def variances(gram: Floats) -> Floats:
    """The diagonal of each block's own (JᵀJ)⁻¹. It is huge for what its rows leave free."""
    diagonal = gram.diagonal(axis1=1, axis2=2)
    scales = np.where((diagonal > 0) & (diagonal < np.inf), diagonal**-0.5, 0)
    unit = np.nan_to_num(gram * scales[:, None] * scales[:, :, None])
    inverse = np.linalg.inv(unit + LEAST_SINGULAR * np.eye(gram.shape[1]))
    return np.asarray(inverse.diagonal(axis1=1, axis2=2) / diagonal)


def from_the_others(residuals: Floats, jacobians: Floats, shared: Bools) -> tuple[Floats, Floats]:
    """For each block of one problem, a few rows that stand for all the other blocks.

    To second order, their squares are the others' least cost at any values of the shared
    parameters. The residuals are (blocks, rows), with derivatives (blocks, rows, parameters).
    """
    count, size = int(shared.sum()), len(shared)
    rows, offsets = np.zeros((len(residuals), count, size)), np.zeros((len(residuals), count))
    if not count:
        return offsets, rows
    own, common = jacobians[:, :, ~shared], jacobians[:, :, shared]
    scales = np.linalg.norm(common, axis=(0, 1))
    common = common / np.where(scales > 0, scales, 1)
    own = np.nan_to_num(own / np.linalg.norm(own, axis=1, keepdims=True), posinf=0, neginf=0)
    common = common - own @ (np.linalg.pinv(own, LEAST_SINGULAR) @ common)
    _, slopes, gram = Local.of(residuals, common)
    sizes, directions = np.linalg.eigh(gram.sum(axis=0) - gram)
    roots = np.sqrt(np.where(sizes > _LEAST_DAMPING * gram.sum(axis=0).trace(), sizes, 0))
    rows[:, :, shared] = roots[:, :, None] * directions.swapaxes(1, 2) * scales
    along = np.vecdot(directions.swapaxes(1, 2), (slopes.sum(axis=0) - slopes)[:, None])
    return np.divide(along, roots, out=offsets, where=roots > 0), rows
