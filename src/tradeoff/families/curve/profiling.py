"""The profile intervals of many questions about one fit, all walked out together."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.families.curve.equation import Equation
from tradeoff.families.curve.likelihood import Likelihood, Optimum
from tradeoff.solvers.curves.joint import Layout, variances
from tradeoff.solvers.curves.profiles import Walked, walk_out

_MOST_CELLS = 1_000_000  # levels × parameters in the first walks that are in memory together
# With more conditions, a table of intervals takes the others' cost as quadratic in the shared
# parameters, which keeps its time linear. That needs the shared ones' own intervals to be
# symmetric, to within this ratio.
_MOST_EXACT = 16
_MOST_ASYMMETRY = 1.2
_LOOSE = 0.5  # a parameter is loose if Wald's interval reaches this share of its size from it
_SIGN_TRIALS = 200


class Questions(NamedTuple):
    """One formula, asked of several sets of values. Both arrays are (questions, names)."""

    formula: str
    names: tuple[str, ...]
    conditions: Ints
    parameters: Ints

    @classmethod
    def plain(cls, conditions: Ints, parameters: Ints) -> Self:
        """The parameters themselves."""
        return cls("value", ("value",), conditions[:, None], parameters[:, None])

    def take(self, some: Ints | Bools) -> Self:
        return self._replace(conditions=self.conditions[some], parameters=self.parameters[some])

    def equation(self) -> Equation:
        return Equation(self.formula, self.names, {})

    def at(self, values: Floats) -> Floats:
        """The answers at these values, (conditions, parameters)."""
        return self.equation()(values[self.conditions, self.parameters].T)


def intervals(
    likelihood: Likelihood, optimum: Optimum, questions: Questions, threshold: float
) -> Floats:
    """Each question's value, low and high, (3, questions). An open end is infinite, or 0."""
    count, many = len(questions.conditions), len(optimum.values) > _MOST_EXACT
    bulk = count > _MOST_EXACT and (questions.conditions == questions.conditions[:, :1]).all()
    quadratic = bool(many and bulk and optimum.shared.any())
    quadratic = quadratic and _is_quadratic(likelihood, optimum, threshold)
    profiles = _Profiles(likelihood, optimum, threshold, quadratic)
    cells = 2 * profiles.members(questions)[0].size * likelihood.readings.y.shape[1]
    parts = min(1 + cells * len(optimum.shared) // _MOST_CELLS, count)
    with np.errstate(all="ignore"):
        found = [profiles.of(questions.take(k)) for k in np.array_split(np.arange(count), parts)]
    return np.hstack(found)


def _is_quadratic(likelihood: Likelihood, optimum: Optimum, threshold: float) -> bool:
    places = np.flatnonzero(optimum.shared)
    shared = Questions.plain(0 * places, places)
    with np.errstate(all="ignore"):
        found = _Profiles(likelihood, optimum, threshold, quadratic=False).of(shared)
        value, low, high = np.where(likelihood.keeps_sign[places], np.log(abs(found)), found)
        asymmetry = abs(np.log((high - value) / (value - low)))
    return bool((asymmetry < np.log(_MOST_ASYMMETRY)).all())


@dataclass(frozen=True, eq=False)
class _Profiles:
    """A walk's `direction` is −1 or 1. Its ends are those of the direction times the quantity."""

    likelihood: Likelihood
    optimum: Optimum
    threshold: float
    quadratic: bool  # whether a few rows stand for the conditions that a question does not name

    def of(self, questions: Questions) -> Floats:
        count, estimates = len(questions.conditions), questions.at(self.optimum.values)
        both, directions = questions.take(np.tile(np.arange(count), 2)), np.repeat([-1, 1], count)
        ends = np.full(2 * count, np.inf)
        if np.isfinite(self.threshold):
            ends = self._walk(both, directions).ends
            again = np.isfinite(ends) & self._loose[both.conditions].any(axis=1)
            if again.any():
                ends[again] = self._from_afar(both.take(again), directions[again], ends[again])
        ends *= directions
        ends = np.where(self._logged(both), np.tile(np.sign(estimates), 2) * np.exp(ends), ends)
        low, high = np.sort(ends.reshape(2, count), axis=0)
        return np.array([estimates, np.minimum(low, estimates), np.maximum(high, estimates)]) + 0.0

    def members(self, questions: Questions) -> tuple[Ints, Ints]:
        """The conditions that each question's fits take in, and its names' places among them."""
        if self.optimum.shared.any() and not self.quadratic:
            every = np.arange(len(self.optimum.values))
            return np.tile(every, (len(questions.conditions), 1)), questions.conditions
        members, places = np.unique(questions.conditions, axis=1, return_inverse=True)
        return members, np.broadcast_to(places.ravel(), questions.conditions.shape)

    def _walk(
        self,
        questions: Questions,
        directions: Ints,
        among: tuple[Ints, Ints] | None = None,
        starts: Floats | None = None,
    ) -> Walked:
        """From the optimum, or else from `starts` (questions, members, parameters)."""
        (members, places), logged = among or self.members(questions), self._logged(questions)
        equation = questions.equation()

        def quantity(layout: Layout, values: Floats) -> tuple[Floats, Floats]:
            own = layout.problems
            at = layout.firsts[:, None] + places[own], questions.parameters[own]
            found, gradient = equation.with_gradient(values[at].T)
            slopes, factors = (
                np.zeros(values.shape),
                directions[own] / np.where(logged[own], found, 1),
            )
            np.add.at(slopes, at, gradient * factors[:, None])
            return directions[own] * np.where(logged[own], np.log(abs(found)), found), slopes

        problems = self.likelihood.problems(self.optimum, members, self.quadratic)
        best = self.optimum.values[members.ravel()]
        starts = None if starts is None else starts.reshape(best.shape)
        return walk_out(problems, best, quantity, self.threshold, logged, starts)

    def _from_afar(self, questions: Questions, directions: Ints, ends: Floats) -> Floats:
        """These closed ends, or any further ones that walks from other good fits reach.

        A best fit that is a step, or whose EC50 has run off, cannot feel its way back: the cost is
        flat there. But the profile of each parameter that shapes the curve leads away from it.
        """
        members, places = self.members(questions)
        rows, owners = np.unique(np.hstack([members, places]), axis=0, return_inverse=True)
        designs, owners = np.split(rows, [members.shape[1]], axis=1), owners.ravel()
        named = np.unique(designs[1], axis=1)
        design, name, shaping, side = (
            each.ravel()
            for each in np.meshgrid(
                *map(np.arange, named.shape), self._shaping, [-1, 1], indexing="ij"
            )
        )
        scouts = Questions.plain(designs[0][design, named[design, name]], shaping)
        scouted = self._walk(scouts, side, (designs[0][design], named[design, name, None]))
        points = scouted.values.reshape(len(design), *members.shape[1:], -1)

        asked, scout = np.nonzero(owners[:, None] == design)
        own, sides = questions.take(asked), directions[asked]
        there = own.equation()(points[scout[:, None], places[asked], own.parameters].T)
        beyond = sides * np.where(self._logged(own), np.log(abs(there)), there) > ends[asked]
        # An open end's point has run off too, so it is only of use if it lies beyond this end.
        if (used := beyond | np.isfinite(scouted.ends[scout])).any():
            among = members[asked[used]], places[asked[used]]
            walked = self._walk(own.take(used), sides[used], among, points[scout[used]])
            np.fmax.at(ends, asked[used], walked.ends)
        return ends

    @cached_property
    def _shaping(self) -> Ints:
        """The free parameters that do not enter linearly."""
        likelihood = self.likelihood
        return np.flatnonzero((likelihood.lows < likelihood.highs) & ~likelihood.readings.linear)

    @cached_property
    def _loose(self) -> Bools:
        """The conditions in which some such parameter is loose."""
        values, free = self.optimum.values, self.likelihood.lows < self.likelihood.highs
        if not free.any():
            return np.zeros(len(values), bool)
        gram = self.likelihood.readings.near(np.arange(len(values)), values, free).gram
        reach = np.sqrt(self.threshold * variances(gram))
        return np.asarray(~(reach < _LOOSE * abs(values))[:, self._shaping].all(axis=1))

    def _logged(self, questions: Questions) -> Bools:
        """The answers that have one sign, whatever values of all sizes are tried."""
        given = self.optimum.values[questions.conditions, questions.parameters].T[:, None]
        rng, shape = np.random.default_rng(0), (len(questions.names), _SIGN_TRIALS, 1)
        signed = self.likelihood.keeps_sign[questions.parameters].T[:, None]
        signs = np.where(signed, 1, rng.choice([-1, 1], shape))
        sizes = np.exp(rng.normal(size=shape) * rng.choice([1, 30], shape))
        answers = questions.equation()(np.where(given, given, 1) * signs * sizes)
        estimates = questions.at(self.optimum.values)
        return np.asarray(~(np.sign(answers) * estimates < 0).any(axis=0) & (estimates != 0))
