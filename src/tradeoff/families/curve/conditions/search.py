"""The best curves of all the conditions, for several sets of rows and ways of sharing at once."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.families.curve import projection
from tradeoff.families.curve.conditions.starts import starts_for
from tradeoff.families.curve.fitting import CurveSetup
from tradeoff.families.curve.readings import Readings
from tradeoff.losses.squared import SQUARED
from tradeoff.solvers.curves.joint import Descent, Local, Problems, minimise_jointly, variances

_MOST_STARTS = 3  # of a block's own
_SAME_COST = 1e-7  # relative; of starts that end as low, the earliest is kept
# What it costs, for each unit of weight, that an upright curve's top lies 1 below its bottom.
_UPSIDE_DOWN = 1e4


class Stop(NamedTuple):
    """When a descent ends, as `minimise_jointly` takes it."""

    tolerance: float
    steps: int


TO_REPORT = Stop(1e-14, 200)  # for parameters that are reported
TO_PREDICT = Stop(1e-14, 25)  # a fit that needs more steps moves its parameters, and not its curve
TO_SCORE = Stop(1e-6, 20)  # for predictions that are only scored
TO_SETTLE = Stop(1e-5, 200)  # to see whether the curves come to rest, even if the parameters drift


class JointSearch:
    """Values are (blocks, parameters), with the blocks of the `readings`."""

    def __init__(self, setup: CurveSetup, readings: Readings, stop: Stop) -> None:
        self.setup, self.readings, self.stop = setup, readings, stop
        self.blocks, self.conditions = np.arange(len(readings.y)), readings.conditions
        self.size = len(setup.parameters)

    def sharing(self, shared: Bools, thorough: bool = False) -> list[Descent]:
        """The best fits under each row of `shared`, (ways, parameters).

        A `thorough` search is for one set of rows, whose parameters are reported. It also tries
        some conditions' own values for the shared parameters, looks for each condition's best
        curve afresh, and goes on to the last digits.
        """
        separate = self._finished if thorough else self.separate
        if not len(some := np.flatnonzero(shared.any(axis=1))):
            return [separate] * len(shared)
        own, ways = separate.values, shared[some]
        proposals = [self._consensus, *(own[:: -(-len(own) // _MOST_STARTS)] if thorough else ())]
        starts = [np.where(ways[:, None], each, own) for each in proposals]
        starts.append(np.broadcast_to(self.pooled, starts[0].shape))
        fits = self._best(np.stack(starts, axis=1), ways, self.stop)
        if thorough:
            pairs = zip(ways, fits, strict=True)
            again = [[fit.values, self._given(way, fit.values)] for way, fit in pairs]
            fits = self._best(np.array(again), ways, TO_REPORT)
        found = dict(zip(some.tolist(), fits, strict=True))
        return [found.get(way) or separate for way in range(len(shared))]

    @cached_property
    def _finished(self) -> Descent:
        return self._apart(self.separate.values[None], TO_REPORT)

    def _given(self, shared: Bools, values: Floats) -> Floats:
        """Each condition searched afresh, with the shared parameters held at these values."""
        setup = self.setup
        if (shared | (setup.lows == setup.highs)).all() or not np.isfinite(values).all():
            return values
        lows, highs = (np.where(shared, values[0], each) for each in (setup.lows, setup.highs))
        held = replace(setup, lows=lows, highs=highs, start=np.full(self.size, np.nan))
        return JointSearch(held, self.readings, TO_SCORE).separate_from(values).values

    @cached_property
    def separate(self) -> Descent:
        """With nothing shared.

        The pooled curve is a start too. Of several equal fits, as when two rates can trade places,
        all conditions then tend to the same. One with too few levels stays near that curve.
        """
        wanting = np.isnan(self._own_starts[0]).any(axis=1, keepdims=True) | (not self._projected)
        return self.separate_from(np.where(wanting, self.pooled if wanting.any() else 0, np.nan))

    def separate_from(self, first: Floats) -> Descent:
        """With nothing shared. The `first` start is kept unless a block's own does better."""
        starts = np.insert(self._own_starts, 0, first, axis=0)
        return self._apart(starts, self.stop)

    def all_settle(self) -> bool:
        """Whether every block comes to rest from the pooled curve, which takes no other starts."""
        found = self._apart(self.pooled[None], self.stop)
        return bool(np.isfinite(found.costs).all() and not found.moving.any())

    @cached_property
    def _own_starts(self) -> Floats:
        return self._starts(self.blocks[:, None].tolist())

    @cached_property
    def pooled(self) -> Floats:
        """One curve for all the conditions of each set."""
        starts = self._starts(self.blocks.reshape(-1, self.conditions).tolist())
        starts = starts.repeat(self.conditions, axis=1)
        [found] = self._best(starts[None], np.ones((1, self.size), bool), self.stop)
        return found.values

    @property
    def _projected(self) -> bool:
        """Whether a block's first start is its best fit, but for the last digits."""
        return self.setup.projects and self.readings.loss == SQUARED.name

    @cached_property
    def _consensus(self) -> Floats:
        """Each parameter's median among a set's separate fits, weighted by their precision."""
        values = self.separate.values
        with np.errstate(all="ignore"):
            gram = self.readings.near(self.blocks, values, np.ones(self.size, bool)).gram
            lows, highs = self.limits(values)
            sizes = np.where((lows > 0) | (highs < 0), values, 1)
            precisions = np.nan_to_num(sizes**2 / variances(gram), posinf=0)
        values, precisions = (
            each.reshape(-1, self.conditions, self.size) for each in (values, precisions)
        )
        order = values.argsort(axis=1)
        below = np.take_along_axis(precisions, order, 1).cumsum(axis=1)
        middle = np.take_along_axis(order, (below >= below[:, -1:] / 2).argmax(1, keepdims=True), 1)
        return np.take_along_axis(values, middle, 1)[:, 0].repeat(self.conditions, axis=0)

    @cached_property
    def _boxes(self) -> Floats:
        """A named curve's own limits in each branch, (branches, 2, the shape's parameters)."""
        setup, curve = self.setup, self.setup.named
        x = np.unique(setup.positions(self.readings.x[:, :, 0]))
        if curve is None or np.count_nonzero(x) < 2:
            return np.empty(0)
        own = slice(curve.linear, None)
        branches = projection.within(curve.branches(x), setup.lows[own], setup.highs[own])
        return np.array([np.transpose([axis[:2] for axis in branch]) for branch in branches])

    def limits(self, values: Floats) -> tuple[Floats, Floats]:
        """The user's bounds, within those of the branch in which these values lie."""
        lows, highs = (
            np.tile(each, (len(values), 1)) for each in (self.setup.lows, self.setup.highs)
        )
        if len(boxes := self._boxes):
            own = slice(-boxes.shape[2], None)
            signs = np.sign(values[:, None, own]) * np.sign(boxes).sum(axis=1)
            lows[:, own], highs[:, own] = boxes[signs.sum(axis=2).argmax(axis=1)].swapaxes(0, 1)
        return lows, highs

    def _starts(self, groups: list[list[int]]) -> Floats:
        most = 1 if self._projected else _MOST_STARTS
        return starts_for(self.setup, self.readings, groups, most, named=bool(len(self._boxes)))

    def _near(self, blocks: Ints, values: Floats, wanted: Bools) -> Local:
        """An upright curve stays so. Or else a rising and a falling one could share their slope."""
        local = self.readings.near(blocks, values, wanted)
        if not self.setup.upright:
            return local
        excess = values[:, :1] - values[:, 1:2]
        stiffness = np.sqrt(_UPSIDE_DOWN * self._working_weights[blocks, None]) * (excess > 0)
        slopes = (np.eye(self.size)[0] - np.eye(self.size)[1]) * wanted
        return Local._make(
            map(np.add, local, Local.of(stiffness * excess, stiffness[:, None] * slopes))
        )

    @cached_property
    def _working_weights(self) -> Floats:
        """Each block's weight, in the units of the target."""
        y = np.exp(self.readings.y) if self.setup.log_y else np.ones(1)
        roots = self.readings.residuals(self.blocks).root_working_weights(
            self.readings.y + self.readings.y.mean()
        )
        return np.asarray(np.square(roots / y).sum(axis=1))

    def _apart(self, starts: Floats, stop: Stop) -> Descent:
        """With nothing shared, from `starts` (starts, blocks, parameters)."""
        return self._best(starts[None], np.zeros((1, self.size), bool), stop)[0]

    def _best(self, starts: Floats, shared: Bools, stop: Stop) -> list[Descent]:
        """From `starts` (ways, starts, blocks, parameters), for each way of sharing.

        Either none of the ways shares anything, or all do.
        """
        ways, count, blocks, size = starts.shape
        width = self.conditions if shared.any() else 1  # of a problem
        flat = starts.reshape(-1, size)
        problems = Problems(
            lambda at, values, wanted: self._near(at % blocks, values, wanted),
            np.arange(len(flat)) // width,
            shared.repeat(count * blocks, axis=0),
            *self.limits(flat),
            self.readings.linear,
            np.resize(self.readings.rounding, len(flat)),
        )
        teams = np.arange(ways * blocks // width).reshape(ways, 1, -1).repeat(count, axis=1)
        found = minimise_jointly(problems, flat, *stop, rivals=teams.ravel())
        totals = found.costs.reshape(ways, count, -1, width).sum(axis=3)
        best = (totals <= totals.min(axis=1, keepdims=True) * (1 + _SAME_COST)).argmax(axis=1)
        winners = np.arange(ways)[:, None] * count + best.repeat(width, axis=1)
        places = winners * blocks + self.blocks
        return [Descent._make(each[own] for each in found) for own in places]
