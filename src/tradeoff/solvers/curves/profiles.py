"""How far a quantity can move before the best fit that gives it is clearly worse.

Each step asks for a value a little further out, by one more residual that pulls the quantity there,
and fits all the parameters again from the last point that was good enough. Whatever value the fit
settles at, no other with that value is better, so it lies on the profile. The root of the rise in
the cost is nearly linear in the quantity, so secants find where it reaches the limit.
"""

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
_STIFFNESS = 20  # missing a step's aim by the whole step costs the square of this, in rooms
_GROWTH = 3  # the most by which a step exceeds the last
_LONGEST_LOG_STEP = 4
# The first step is Wald's, but no more than this many times the step that the other parameters
# would allow if they stood still.
_MOST_INFLATION = 100
_NEAR = 1e-4  # the search ends when the root of the rise is this near 1
_STALLED = 1e-6  # or when a step gains this share of the distance
_FAR = 1e6  # an end is open beyond this many times the estimate, or the first step
_FAR_FACTOR = 1e10  # the same for a quantity that moves by its logarithm
# An end is also open if the parameters have grown so large that rounding alone can move the cost by
# this share of the room.
_LOST_DIGITS = 1e-9


def profile_ends(
    problems: Problems,
    values: Floats,
    quantity: Quantity,
    rooms: Floats,
    logged: Bools,
) -> Floats:
    """For each problem, the quantity's highest value within its room above the cost at `values`.

    It is infinite if there is none. `logged` marks the quantities that are logarithms. Each end is
    tried again from `values`, in case the search has strayed into a poorer valley.
    """
    with np.errstate(all="ignore"):
        search = _Search(problems, values, quantity, rooms, logged)
        search.run(np.isfinite(search.step) & (search.step > 0))
        search.run(search.beaten_from(values))
    return search.ends


class _Search:
    """Every array has an entry for each problem, but `values`. A `rise` is a root, in rooms."""

    def __init__(
        self, problems: Problems, values: Floats, quantity: Quantity, rooms: Floats, logged: Bools
    ) -> None:
        self.problems, self.quantity, self.rooms, self.logged = problems, quantity, rooms, logged
        layout, every = problems.layout(np.ones(len(rooms), bool)), np.ones(values.shape[1], bool)
        best = point_at(problems, layout, values, quantity, every)
        self.estimate, self.least = best.pull[layout.firsts], layout.total(best.costs)

        diagonal = best.gram.diagonal(axis1=1, axis2=2)
        free, slopes = problems.lows < problems.highs, best.pull_slopes
        ridge = diagonal / _MOST_INFLATION**2
        towards = solve(layout, best.gram, ridge, problems.shared, free, slopes[:, :, None])
        step = np.sqrt(rooms * layout.total(np.vecdot(slopes, towards[..., 0])))
        moves = layout.total((slopes * free).any(axis=1) * rooms[layout.places]) > 0
        size = np.where(logged, 1, abs(self.estimate))
        step = np.where((step > 0) & (step < _FAR * np.where(size > 0, size, np.inf)), step, size)
        self.step = np.where(logged, np.minimum(step, 1), step) * moves
        self.first_step = self.step.copy()
        self.far = np.where(logged, np.log(_FAR_FACTOR), _FAR * np.maximum(size, self.step))

        # The furthest point within the room, the latest point, and the nearest outside.
        self.values, self.inner, self.inner_rise = values.copy(), self.estimate.copy(), 0 * rooms
        self.last, self.last_rise = self.estimate.copy(), 0 * rooms
        self.outer, self.outer_step = np.full((2, len(rooms)), np.inf)
        self.ends = self.estimate.copy()

    def _fit(
        self, starts: Floats, among: Bools, aims: Floats, steps: Floats
    ) -> tuple[Layout, Floats, Floats, Floats]:
        """The values that the pull reaches, with their quantity and their rise."""
        stiffness = _STIFFNESS * np.sqrt(self.rooms) / steps

        def pull(layout: Layout, values: Floats) -> tuple[Floats, Floats]:
            found, slopes = self.quantity(layout, values)
            own = stiffness[layout.problems]
            return own * (found - aims[layout.problems]), slopes * own[layout.places, None]

        layout = self.problems.layout(among)
        fitted = minimise_jointly(self.problems, starts, _FIT_TOLERANCE, _FIT_STEPS, pull, among)
        rises = np.maximum(layout.total(fitted.costs) - self.least[among], 0) / self.rooms[among]
        return layout, fitted.values, self.quantity(layout, fitted.values)[0], np.sqrt(rises)

    def _advance(self, layout: Layout, values: Floats, at: Floats, rise: Floats, ok: Bools) -> None:
        self.values[layout.blocks[ok[layout.places]]] = values[ok[layout.places]]
        self.inner[layout.problems[ok]], self.inner_rise[layout.problems[ok]] = at[ok], rise[ok]

    def run(self, active: Bools) -> None:
        for _ in range(_STEPS):
            if not active.any():
                return
            active[active] = self._take_step(active.copy())
        self.ends[active] = np.where(self.outer < np.inf, self.inner, np.inf)[active]

    def _take_step(self, among: Bools) -> Bools:
        """Which of these problems need another."""
        layout, values, at, rise = self._fit(self.values, among, self.inner + self.step, self.step)
        step, gained, inside = self.step[among], at - self.inner[among], rise <= 1
        self._advance(layout, values, at, rise, inside & (gained > 0))
        inner, outer = self.inner[among], self.outer[among]
        # A fit after a long step may have fallen into another valley, and so been no outer limit.
        retested = inner + step * ~inside + (step - gained) * inside >= outer
        outer = np.where(inside, np.where(retested, np.inf, outer), at)
        self.outer[among] = outer
        self.outer_step[among] = outer_step = np.where(inside, self.outer_step[among], step)

        slope = (rise - self.last_rise[among]) / (at - self.last[among])
        secant = np.where(slope > 0, at + (1 - rise) / slope, np.inf)
        self.last[among], self.last_rise[among] = at, rise
        gap, wanted = outer - inner, secant - inner
        unless = np.where(inside & (4 * gap <= outer_step), gap, gap / 2)
        wanted = np.where((wanted > 0) & (wanted < gap), wanted, unless)
        wanted = np.minimum(wanted, np.where(inside, _GROWTH * gained, step))
        self.step[among] = np.where(self.logged[among], wanted.clip(0, _LONGEST_LOG_STEP), wanted)

        distance, far = inner - self.estimate[among], self.far[among]
        found = abs(rise - 1) < _NEAR
        stalled = ~(wanted > _STALLED * (distance + self.first_step[among]))
        endless = (distance > far) | self._has_lost_digits(layout, values)
        polished = np.where(abs(secant - at) < step, secant, at)
        self.ends[among] = np.select([found, endless], [polished, np.inf], inner)
        return np.asarray(~(found | stalled | endless))

    def _has_lost_digits(self, layout: Layout, values: Floats) -> Bools:
        if not self.problems.linear.any():
            return np.zeros(len(layout.problems), bool)
        gram = self.problems.near(layout.blocks, values, self.problems.linear).gram
        sizes = layout.total(np.vecdot(gram.diagonal(axis1=1, axis2=2), values**2))
        return np.asarray(
            sizes * np.finfo(float).eps ** 2 > _LOST_DIGITS * self.rooms[layout.problems]
        )

    def beaten_from(self, starts: Floats) -> Bools:
        """The closed ends at which a fit from these starts has room to spare, and so goes on."""
        distance = self.ends - self.estimate
        among, beaten = np.isfinite(distance) & (distance > 0), np.zeros(len(distance), bool)
        if not among.any():
            return beaten
        steps = np.minimum(distance, self.first_step)
        layout, values, at, rise = self._fit(starts, among, self.ends + steps / 50, steps)
        beaten[among] = (rise < 1) & (at > (self.ends + steps / 100)[among])
        self._advance(layout, values, at, rise, beaten[among])
        self.last[beaten], self.last_rise[beaten] = self.inner[beaten], self.inner_rise[beaten]
        self.outer[beaten], self.step[beaten] = np.inf, steps[beaten] / 4
        return beaten
