"""The best curves of all the conditions, for several sets of rows and ways of sharing at once."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.families.curve import projection
from tradeoff.families.curve.fitting import CurveSetup, own_starts
from tradeoff.families.curve.guessing import guesses
from tradeoff.families.curve.readings import Readings
from tradeoff.losses.catalogue import as_loss
from tradeoff.losses.squared import SQUARED
from tradeoff.solvers.curves.joint import Descent, Local, Problems, minimise_jointly, variances

_MOST_STARTS = 3  # of a block's own
_MOST_LEVELS = 16  # of x among the conditions that share a grid, unless one has more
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
        return self._best(
            self.separate.values[None, None], np.zeros((1, self.size), bool), TO_REPORT
        )[0]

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
        return self._best(starts[None], np.zeros((1, self.size), bool), self.stop)[0]

    def all_settle(self) -> bool:
        """Whether every block comes to rest from the pooled curve, which takes no other starts."""
        [found] = self._best(self.pooled[None, None], np.zeros((1, self.size), bool), self.stop)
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
        """For one curve through each group of blocks, (starts, groups, parameters); NaN if none.

        The user's start comes first, with its gaps filled from the best of the others.
        """
        setup = self.setup
        found = self._named_starts(groups) if len(self._boxes) else self._guesses(groups)
        most = 1 if self._projected else _MOST_STARTS
        starts = np.full((most, len(groups), self.size), np.nan)
        for place, own in enumerate(found):
            starts[: len(own[:most]), place] = own[:most]
        if np.isnan(setup.start).all():
            return starts
        return np.insert(starts, 0, np.where(np.isnan(setup.start), starts[0], setup.start), axis=0)

    def _rows(self, blocks: list[int]) -> tuple[Floats, Floats, Floats, Ints]:
        """These blocks' levels that have rows: x, y, weights, and each one's place in `blocks`."""
        readings, own = self.readings, np.array(blocks)
        places, levels = np.nonzero(readings.weights[own])
        at = own[places], levels
        return (
            readings.x[at[0] % self.conditions, levels],
            readings.y[at],
            readings.weights[at],
            places,
        )

    def _guesses(self, groups: list[list[int]]) -> list[Floats]:
        setup, found = self.setup, []
        for group in groups:
            X, y, weights, _ = self._rows(group)
            own = np.empty((0, self.size))
            if len(y) >= max(setup.free, 1):
                given = setup.start if len(group) > 1 else np.full(self.size, np.nan)
                own = guesses(setup.equation(X), y, weights, given, setup.lows, setup.highs)
            found.append(own)
        return found

    def _named_starts(self, groups: list[list[int]]) -> list[Floats]:
        """Groups that were measured at much the same levels are searched together, on one grid."""
        batches: list[tuple[set[float], list[int]]] = []
        for place, group in enumerate(groups):
            if self.readings.weights[group].any():
                own = set(self.readings.x[np.mod(group, self.conditions)].flat)
                near = (
                    each for each in batches if len(each[0] | own) <= max(len(own), _MOST_LEVELS)
                )
                if (batch := next(near, None)) is None:
                    batches.append(batch := (own, []))
                batch[0].update(own)
                batch[1].append(place)
        found = [np.empty((0, self.size))] * len(groups)
        for _, places in batches:
            X, y, weights, owners = self._rows([block for k in places for block in groups[k]])
            edges = np.searchsorted(owners // len(groups[0]), np.arange(len(places) + 1))
            sets = list(map(slice, edges, edges[1:]))
            with np.errstate(all="ignore"):
                each_set = own_starts(
                    self.setup, X[:, 0], y, weights, as_loss(self.readings.loss), sets
                )
            for place, starts in zip(places, each_set, strict=True):
                found[place] = np.reshape([each.values for each in starts or ()], (-1, self.size))
        return found

    def _near(self, blocks: Ints, values: Floats, wanted: Bools) -> Local:
        """An upright curve stays so. Or else a rising and a falling one could share their slope."""
        local, named = self.readings.near(blocks, values, wanted), self.setup.named
        if not (named and named.upright and self._has_free_ends):
            return local
        excess = values[:, :1] - values[:, 1:2]
        stiffness = np.sqrt(_UPSIDE_DOWN * self._working_weights[blocks, None]) * (excess > 0)
        slopes = (np.eye(self.size)[0] - np.eye(self.size)[1]) * wanted
        return Local._make(
            map(np.add, local, Local.of(stiffness * excess, stiffness[:, None] * slopes))
        )

    @cached_property
    def _has_free_ends(self) -> bool:
        """Whether the user's bounds leave the top room above the bottom."""
        return bool(self.setup.lows[0] < self.setup.highs[1])

    @cached_property
    def _working_weights(self) -> Floats:
        """Each block's weight, in the units of the target."""
        y = np.exp(self.readings.y) if self.setup.log_y else np.ones(1)
        roots = self.readings.residuals(self.blocks).root_working_weights(
            self.readings.y + self.readings.y.mean()
        )
        return np.asarray(np.square(roots / y).sum(axis=1))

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
        places = (
            np.arange(ways)[:, None] * count + best.repeat(width, axis=1)
        ) * blocks + self.blocks
        return [Descent._make(each[own] for each in found) for own in places]
