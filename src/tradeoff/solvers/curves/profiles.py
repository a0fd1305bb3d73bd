"""How far a quantity can rise before the best fit that gives it is clearly worse.

A walk aims a little further at each step. It adds one residual, a penalty for missing that aim, and
fits all the parameters again from the last point that was good enough. Whatever value the fit
settles at, no fit nearby with that value is better, so it lies on the profile.

τ is the root of the cost's rise above the least, in thresholds (Bates and Watts's profile t, over
its critical value). It is nearly linear in the quantity, so secants find the end, where τ = 1.
"""

from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Bools, Floats
from tradeoff.solvers.curves.joint import (
    Layout,
    Problems,
    Quantity,
    minimise_jointly,
    point_at,
    solve,
)

_STEPS = 60
_FIT_STEPS, _FIT_TOLERANCE = 20, 1e-7
_STIFFNESS = 20  # missing the aim by a whole step costs the square of this, in thresholds
_GROWTH = 3  # the most by which a step exceeds the last
_SHRINKING = 100  # after a step that gained nothing, since a shorter one has a stiffer penalty
_LONGEST_LOG_STEP = 4
# The first step is Wald's, but no more than this many times the step that the other parameters
# would allow if they stood still.
_MOST_INFLATION = 100
_NEAR = 1e-4  # a walk has found its end when τ is this near 1
_STALLED = 1e-6  # and has stalled when a step is this share of the distance
_LEVELLED = 0.01  # the share of its first slope at which a quantity has reached its own maximum
_FAR = 1e6  # an end is open beyond this many times the start, or the first step
_FAR_FACTOR = 1e10  # the same for a quantity that is a logarithm
# It is also open if the parameters grow until rounding can move the cost by this share of the
# threshold.
_LOST_DIGITS = 1e-9


class Walked(NamedTuple):
    ends: Floats  # by problem; infinite if open
    values: Floats  # by block, at the furthest point that was good enough


def walk_out(
    problems: Problems,
    values: Floats,
    quantity: Quantity,
    threshold: float,
    logged: Bools,
    starts: Floats | None = None,
) -> Walked:
    """For each problem, the quantity's highest value within `threshold` of the cost at `values`.

    The walks set out from there, or else from the `starts`. `logged` marks the quantities that are
    logarithms.
    """
    with np.errstate(all="ignore"):
        walk = _Walk(
            problems, values, quantity, threshold, logged, values if starts is None else starts
        )
        active = np.isfinite(walk.step) & (walk.step > 0)
        if starts is not None and active.any():
            walk.settle(active)
        for _ in range(_STEPS):
            if active.any():
                active[active] = walk.take_step(active.copy())
    ends = np.where(active & np.isinf(walk.outer), np.inf, walk.ends)
    return Walked(ends, walk.values)


class _Walk:
    """`values` is by block, and every other array by problem."""

    def __init__(
        self,
        problems: Problems,
        values: Floats,
        quantity: Quantity,
        threshold: float,
        logged: Bools,
        starts: Floats,
    ) -> None:
        self.problems, self.quantity, self.values = problems, quantity, starts.copy()
        self.threshold, self.logged = threshold, logged
        layout, every = problems.layout(np.ones(len(logged), bool)), np.ones(values.shape[1], bool)
        best = point_at(problems, layout, values, quantity, every)
        here = best if starts is values else point_at(problems, layout, starts, quantity, every)
        self.start, slopes = here.penalty[layout.firsts], here.penalty_slopes
        self.least = layout.total(best.costs)
        self.first_slope, self.first_rounding = self._slope(layout), self._rounding(layout, starts)

        free, ridge = problems.lows < problems.highs, here.gram.diagonal(axis1=1, axis2=2)
        ridge = ridge / _MOST_INFLATION**2
        towards = solve(layout, here.gram, ridge, problems.shared, free, slopes[:, :, None])
        wald = np.sqrt(threshold * layout.total(np.vecdot(slopes, towards[..., 0])))
        size = np.where(logged, 1, abs(self.start))
        step = np.where((wald > 0) & (wald < np.inf), wald, size)
        moves = layout.total(abs(slopes * free).sum(axis=1)) > 0
        self.step = np.where(logged, np.minimum(step, 1), step) * moves
        self.scale = np.where(size > 0, np.minimum(size, self.step), self.step)
        self.far = np.where(logged, np.log(_FAR_FACTOR), _FAR * np.maximum(size, self.step))
        self.far += np.maximum(self.start, best.penalty[layout.firsts])

        # The furthest point that was good enough, the latest point, and the nearest that was not.
        self.inner, self.last, self.ends = np.tile(self.start, (3, 1))
        self.outer, self.last_outer, self.step_to_outer = np.full((3, len(logged)), np.inf)
        self.last_tau = np.zeros(len(logged))

    def _fit(self, among: Bools, aims: Floats) -> tuple[Layout, Floats, Floats, Floats]:
        """The values that the penalty leads to, with their quantity and their τ."""
        stiffness = _STIFFNESS * np.sqrt(self.threshold) / self.step

        def penalty(layout: Layout, values: Floats) -> tuple[Floats, Floats]:
            found, slopes = self.quantity(layout, values)
            own = stiffness[layout.problems]
            return own * (found - aims[layout.problems]), slopes * own[layout.places, None]

        layout, stop = self.problems.layout(among), (_FIT_TOLERANCE, _FIT_STEPS)
        values, costs, _ = minimise_jointly(self.problems, self.values, *stop, penalty, among)
        rises = np.maximum(layout.total(costs) - self.least[among], 0)
        return layout, values, self.quantity(layout, values)[0], np.sqrt(rises / self.threshold)

    def settle(self, among: Bools) -> None:
        """Move from a start that is no best fit onto the profile."""
        layout, values, at, tau = self._fit(among, self.start)
        self.values[layout.blocks], self.last_tau[among] = values, tau
        self.inner[among] = self.last[among] = at

    def take_step(self, among: Bools) -> Bools:
        """Which of these problems need another."""
        layout, values, at, tau = self._fit(among, self.inner + self.step)
        step, gained, inside = self.step[among], at - self.inner[among], tau <= 1
        # A long step may have fallen into a poorer valley, and so have set a false outer point.
        refuted = self.inner[among] + step >= self.outer[among]
        self.outer[among] = np.select([~inside, refuted], [at, np.inf], self.outer[among])
        self.step_to_outer[among] = np.where(inside, self.step_to_outer[among], step)
        advanced = inside & (gained > 0)
        self.inner[layout.problems[advanced]] = at[advanced]
        self.values[layout.blocks[advanced[layout.places]]] = values[advanced[layout.places]]

        slope = (tau - self.last_tau[among]) / (at - self.last[among])
        secant = np.where(slope > 0, at + (1 - tau) / slope, np.inf)
        self.last[among], self.last_tau[among] = at, tau
        longest = np.where(inside, np.maximum(_GROWTH * gained, step / _SHRINKING), step)
        self.step[among] = np.minimum(self._next_step(among, secant, inside), longest)

        inner, found = self.inner[among], abs(tau - 1) < _NEAR
        size = inner - self.start[among] + self.scale[among]
        size = np.where(self.logged[among] | (inner == 0), size, np.minimum(size, abs(inner)))
        stalled = ~(self.step[among] > _STALLED * size)
        # Short of the threshold, an end is closed by a bound, by the quantity's own maximum, or by
        # a jump in the cost. Any other stall is at a pole, or where the floats run out.
        self.last_outer[among] = np.where(inside, self.last_outer[among], at)
        at_jump = abs(self.last_outer[among] - inner) < np.sqrt(_STALLED) * size
        could_rise = self._slope(layout) > _LEVELLED * self.first_slope[among]
        limit = np.maximum(_LOST_DIGITS * self.threshold, 2 * self.first_rounding[among])
        endless = (inner > self.far[among]) | (self._rounding(layout, values) > limit)
        endless |= stalled & could_rise & ~at_jump & (tau < 1 - np.sqrt(_NEAR))
        end = np.where(abs(secant - at) < step, secant, at)
        self.ends[among] = np.select([found, endless], [end, np.inf], inner)
        return np.asarray(~(found | stalled | endless))

    def _next_step(self, among: Bools, secant: Floats, inside: Bools) -> Floats:
        """To the secant's root, if that lies short of the outer point.

        If not, halfway there; or all the way, to test it again, once it is near.
        """
        gap, wanted = self.outer[among] - self.inner[among], secant - self.inner[among]
        near = inside & (4 * gap <= self.step_to_outer[among])
        step = np.select([(wanted > 0) & (wanted < gap), near], [wanted, gap], gap / 2)
        return np.where(self.logged[among], step.clip(0, _LONGEST_LOG_STEP), step)

    def _slope(self, layout: Layout) -> Floats:
        """How fast the quantity can rise from the inner point, within the bounds."""
        problems, values = self.problems, self.values[layout.blocks]
        slopes = self.quantity(layout, values)[1]
        slopes = np.where(problems.shared[layout.blocks], layout.spread(slopes), slopes)
        lows, highs = problems.lows[layout.blocks], problems.highs[layout.blocks]
        slopes *= np.where(slopes > 0, values < highs, values > lows)
        units = np.where(problems.by_ratio[layout.blocks], values, 1)
        return layout.total(abs(slopes * units).sum(axis=1))

    def _rounding(self, layout: Layout, values: Floats) -> Floats:
        """The cost that rounding the linear parameters' terms can make."""
        if not self.problems.linear.any():
            return np.zeros(len(layout.problems))
        gram = self.problems.near(layout.blocks, values, self.problems.linear).gram
        sizes = layout.total(np.vecdot(gram.diagonal(axis1=1, axis2=2), values**2))
        return np.asarray(sizes * np.finfo(float).eps ** 2)
