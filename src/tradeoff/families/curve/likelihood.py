"""Profile intervals for a curve's parameters, and for formulas of them.

An interval holds the values at which the best fit that gives them has a cost within t²·noise² of
the least. Under squared error that is RSS ≤ RSS₀·(1 + t²/df).
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.families.curve.conditions.search import EXACT
from tradeoff.families.curve.equation import Equation
from tradeoff.families.curve.fitting import CurveSetup
from tradeoff.families.curve.readings import Readings
from tradeoff.losses.catalogue import as_loss
from tradeoff.solvers.curves.joint import Layout, Local, Problems, from_the_others, minimise_jointly
from tradeoff.solvers.curves.profiles import profile_ends

_SMALLEST, _LARGEST = 1e-150, 1e150  # the sizes between which a parameter of one sign may move
_MOST_CELLS = 1_000_000  # levels × parameters in all the fits that are in memory together
# With more conditions, a table of intervals takes the others' cost as quadratic in the shared
# parameters, which keeps its time linear. That needs the shared ones' own intervals to be
# symmetric, to within this ratio.
_MOST_EXACT = 16
_MOST_ASYMMETRY = 1.2
_SIGN_TRIALS = 200


class Optimum(NamedTuple):
    """The best fit to one target."""

    values: Floats  # (conditions, parameters)
    shared: Bools
    noise: float
    df: float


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

    def take(self, some: slice | Ints | Bools) -> Self:
        return self._replace(conditions=self.conditions[some], parameters=self.parameters[some])

    def equation(self) -> Equation:
        return Equation(self.formula, self.names, {})


@dataclass(frozen=True, eq=False)
class Likelihood:
    """For one target. The fields are part of the model file's format."""

    readings: Readings
    lows: Floats  # the user's bounds
    highs: Floats
    one_signed: tuple[str, ...]  # the parameters that cannot pass 0

    @classmethod
    def of(cls, setup: CurveSetup, readings: Readings, values: Floats) -> Self:
        """A typed formula's parameter has one sign if the other leaves it undefined."""
        if setup.named and setup.named.doses:
            signed = setup.parameters[setup.named.linear :]
            if setup.named.remote and setup.positions(readings.x).all():
                signed = ()  # a power's exponent, which only a dose of 0 keeps above 0
        else:
            equation, flips = (
                readings.residuals(np.arange(1)).equation,
                1 - 2 * np.eye(len(values.T)),
            )
            undefined = np.isnan(equation((values[0] * flips).T[:, :, None])).mean(axis=1) > 0.5
            signed = tuple(np.array(setup.parameters)[undefined & ~readings.linear].tolist())
        return cls(readings, setup.lows, setup.highs, signed)

    def refitted(self, optimum: Optimum, apart: Bools) -> Optimum:
        """With these parameters no longer shared."""
        values, shared, noise, df = optimum
        every = np.arange(len(values))[None]
        problems = self._problems(optimum._replace(shared=shared & ~apart), every)
        values = minimise_jointly(problems, values, *EXACT).values
        df -= (len(values) - 1) * int((shared & apart).sum())
        if not as_loss(self.readings.loss).fixed_dispersion:
            noise = np.sqrt(self.readings.pearson(values).sum() / df) if df > 0 else np.nan
        return Optimum(values, shared & ~apart, noise, df)

    def room(self, optimum: Optimum, level: float, times: int = 1) -> float:
        """How far the cost may rise, if every level had so many `times` its rows."""
        from scipy.special import stdtrit

        df = optimum.df + (times - 1) * self.readings.counts.sum()
        df = np.inf if as_loss(self.readings.loss).fixed_dispersion else df
        return float(np.square(stdtrit(df, (1 + level) / 2) * optimum.noise) / times)

    def intervals(self, optimum: Optimum, questions: Questions, room: float) -> Floats:
        """Each question's value, low and high, (3, questions). An open end is infinite, or 0."""
        count, shared = len(optimum.values), optimum.shared
        room = np.inf if np.isnan(room) else room  # no row is left to tell the noise
        columns, offsets = np.unique(questions.conditions, axis=1, return_inverse=True)
        many = min(count, len(columns)) > _MOST_EXACT and columns.shape[1] == 1
        anchored = bool(shared.any()) and many and self._is_quadratic(optimum, room)
        if shared.any() and not anchored:
            columns, offsets = np.tile(np.arange(count), (len(columns), 1)), questions.conditions
        placed = questions._replace(conditions=np.broadcast_to(offsets, questions.parameters.shape))
        cells = 2 * columns.shape[1] * self.readings.y.shape[1] * len(shared)
        parts = np.array_split(
            np.arange(len(columns)), min(1 + len(columns) * cells // _MOST_CELLS, len(columns))
        )
        found = [self._trace(optimum, placed.take(k), columns[k], room, anchored) for k in parts]
        return np.hstack(found)

    def _is_quadratic(self, optimum: Optimum, room: float) -> bool:
        places = np.flatnonzero(optimum.shared)
        found = self.intervals(optimum, Questions.plain(0 * places, places), room)
        with np.errstate(all="ignore"):
            value, low, high = np.where(self._signs[places], np.log(abs(found)), found)
            return bool(
                (abs(np.log((high - value) / (value - low))) < np.log(_MOST_ASYMMETRY)).all()
            )

    @property
    def _signs(self) -> Bools:
        """Which parameters keep their sign."""
        bounded = (self.lows > 0) | (self.highs < 0)
        return np.asarray(np.isin(self.readings.parameters, self.one_signed) | bounded)

    def _problems(self, optimum: Optimum, members: Ints, anchored: bool = False) -> Problems:
        """A problem for each row of `members`, which lists its conditions."""
        sources, signs, readings = members.ravel(), self._signs, self.readings
        best = optimum.values[sources]
        lows = np.where(signs, np.where(best > 0, _SMALLEST, -_LARGEST), -np.inf)
        highs = np.where(signs, np.where(best > 0, _LARGEST, -_SMALLEST), np.inf)
        if anchored:
            with np.errstate(all="ignore"):
                own = readings.linearised(np.arange(len(optimum.values)), optimum.values)
                offsets, rows = from_the_others(*own[1:], optimum.shared)

        def near(blocks: Ints, values: Floats, wanted: Bools) -> Local:
            local = readings.near(sources[blocks], values, wanted)
            if not anchored:
                return local
            centre, own = best[blocks], rows[sources[blocks]]
            moves = np.where(signs, centre * np.log(values / centre), values - centre)
            residuals = offsets[sources[blocks]] + np.vecdot(own, moves[:, None])
            more = Local.of(residuals, own * np.where(signs, centre / values, 1)[:, None])
            return Local._make(map(np.add, local, more))

        return Problems(
            near,
            np.arange(len(sources)) // members.shape[1],
            np.broadcast_to(optimum.shared, best.shape),
            np.maximum(lows, self.lows),
            np.minimum(highs, self.highs),
            readings.linear,
            readings.rounding[sources],
        )

    def _trace(
        self, optimum: Optimum, questions: Questions, members: Ints, room: float, anchored: bool
    ) -> Floats:
        """Here a question's `conditions` are places among its `members`."""
        equation, count = questions.equation(), len(members)
        given = optimum.values[
            np.take_along_axis(members, questions.conditions, 1), questions.parameters
        ]
        estimates = equation(given.T)
        logged = np.tile(self._keep_sign(questions, given, estimates), 2)
        directions, both = np.repeat([-1, 1], count), questions.take(np.tile(np.arange(count), 2))

        def quantity(layout: Layout, values: Floats) -> tuple[Floats, Floats]:
            own = layout.problems
            at = layout.firsts[:, None] + both.conditions[own], both.parameters[own]
            found, gradient = equation.with_gradient(values[at].T)
            slopes = np.zeros(values.shape)
            np.add.at(
                slopes, at, gradient * (directions[own] / np.where(logged[own], found, 1))[:, None]
            )
            return directions[own] * np.where(logged[own], np.log(abs(found)), found), slopes

        members = np.tile(members, (2, 1))
        problems, best = self._problems(optimum, members, anchored), optimum.values[members.ravel()]
        rooms = np.full(2 * count, room)
        ends = directions * (
            profile_ends(problems, best, quantity, rooms, logged) if room < np.inf else room
        )
        with np.errstate(over="ignore"):
            ends = np.where(logged, np.tile(np.sign(estimates), 2) * np.exp(ends), ends)
        low, high = np.sort(ends.reshape(2, count), axis=0)
        return np.array([estimates, np.minimum(low, estimates), np.maximum(high, estimates)]) + 0.0

    def _keep_sign(self, questions: Questions, given: Floats, estimates: Floats) -> Bools:
        """Which answers have one sign, whatever values of all sizes are tried."""
        rng, shape = np.random.default_rng(0), (len(questions.names), _SIGN_TRIALS, 1)
        signs = np.where(
            self._signs[questions.parameters].T[:, None], 1, rng.choice([-1, 1], shape)
        )
        sizes = np.exp(rng.normal(size=shape) * rng.choice([1, 30], shape))
        answers = questions.equation()(np.where(given, given, 1).T[:, None] * signs * sizes)
        return np.asarray(~(np.sign(answers) * estimates < 0).any(axis=0) & (estimates != 0))
