"""The damped Newton loop, which minimises cost(w) + penalty(w).

Each step goes to the minimum of the penalty plus a quadratic model of the cost. An inner solver
finds that minimum, and is all that differs between a ridge, a lasso and a monotone fit. A step is
halved until it lowers the sum. A Hessian costs as much as many gradients, so each serves several.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np
from scipy.linalg import lapack

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.solvers.glm.objective import Objective

# A fit ends when a step would gain this share of the constant's cost. That step is still taken.
FINE = 1e-18  # leaves about ten digits in the coefficients
ROUGH = 1e-9  # leaves about six in a held-out loss, which is enough to rank candidates
DAMPING = 1e-11  # relative; added to the curvature, so that dependent columns can be factorised

_MOST_HESSIANS = 60  # for one fit
# Where columns nearly cancel, the damping slows a fit to a creep. It then stands, if its last
# Hessian gained under this share of the constant's cost.
_CREEP = 1e-4
_HALVINGS = 50  # how often a step that raises the cost may be halved
_LEAST_GAIN = 1e-4  # the share of the promised fall in cost that a step must deliver
# A last step moves η by no more than this. Under separation a step gains little, but moves η by
# about 1.
_LAST_MOVE = 0.1
_FRESH_MOVE = 0.05  # a Hessian is up to date while no row's η has moved by more than this


class Hessian(NamedTuple):
    matrix: Floats  # over the flattened (predictors, these columns)
    columns: Ints  # the coefficients of all others are 0
    at: Floats  # the fit at which it was taken


class InnerSolver(Protocol):
    """A penalty with a Hessian. Coefficients and gradients are (fits, predictors, columns)."""

    steps: int  # how many to take on one Hessian
    free: Bools  # the columns without a penalty, along which a fit may diverge

    def penalty(self, w: Floats) -> Floats:
        """(fits,)."""

    def step(self, w: Floats, gradients: Floats) -> tuple[Floats, Floats]:
        """The steps to the model's minima, and about twice what each would gain."""

    def is_final(self, gradients: Floats, is_fresh: Callable[[], bool]) -> bool:
        """Whether a minimum that was reached on its Hessian needs no newer one."""


Solver = TypeVar("Solver", bound=InnerSolver)


@dataclass
class Points:
    """Fits, each with the cost and gradient of its rows, which no penalty changes."""

    weights: Floats  # (fits, rows)
    w: Floats  # (fits, predictors, columns)
    costs: Floats
    gradients: Floats

    @classmethod
    def at(cls, objective: Objective, weights: Floats, w: Floats) -> Self:
        return cls(weights, w.copy(), *objective.evaluate(w, weights))


def descend(
    objective: Objective, points: Points, solver: InnerSolver, tolerance: float
) -> tuple[Floats, Bools]:
    """Moves the `points` by up to the solver's steps. Returns the minima, and which were reached.

    A minimum is one more step from its point: a step too small to be worth checking.
    """
    minima, done = points.w.copy(), np.zeros(len(points.w), dtype=bool)
    negligible = tolerance * objective.scale + objective.least_gain
    for _ in range(solver.steps):
        steps, gains = solver.step(points.w, points.gradients)
        reached = ~done & (gains <= negligible)
        reached[reached] = _move_little(objective, steps[reached], _LAST_MOVE)
        minima[reached] = (points.w + steps)[reached]
        done |= reached
        if done.all():
            break
        _search(objective, points, solver, steps, gains, np.flatnonzero(~done & ~np.isnan(gains)))
    return minima, done


def _move_little(objective: Objective, steps: Floats, most: float) -> Bools:
    """Whether each of the `steps` moves no row's η by more than `most`.

    A bound often spares reading the rows. It is far too high where columns nearly cancel.
    """
    little = (abs(steps) @ objective.reach).sum(axis=1) <= most
    for fit in np.flatnonzero(~little):
        little[fit] = abs(objective.columns @ steps[fit].T).max() <= most * objective.unit
    return np.asarray(little)


def _search(
    objective: Objective,
    points: Points,
    solver: InnerSolver,
    steps: Floats,
    gains: Floats,
    fits: Ints,
) -> None:
    """Moves these `fits` along their steps, each of which is halved until it lowers the cost."""
    highest = points.costs + solver.penalty(points.w) + objective.rounding
    for halvings in range(_HALVINGS):
        if not len(fits):
            return
        share = 0.5**halvings
        trial = points.w[fits] + share * steps[fits]
        weights = points.weights if len(fits) == len(steps) else points.weights[fits]
        costs, gradients = objective.evaluate(trial, weights)
        good = costs + solver.penalty(trial) <= highest[fits] - _LEAST_GAIN * share * gains[fits]
        moved, fits = fits[good], fits[~good]
        points.w[moved], points.costs[moved] = trial[good], costs[good]
        points.gradients[moved] = gradients[good]


def _all_columns(point: Points) -> Ints:
    return np.arange(point.w.shape[2])


class Newton:
    """The fit to one set of rows. Each call of `fit` starts where the last one ended.

    Where the free columns separate the targets, the cost has no minimum. The fit is then to targets
    that are moved towards their mean, as `Objective.with_smoothed_targets` describes. `working_set`
    gives the columns that a Hessian at some point must hold.
    """

    def __init__(
        self,
        objective: Objective,
        start: Floats | None = None,
        working_set: Callable[[Points], Ints] = _all_columns,
    ) -> None:
        self.given, self.separated = objective, objective.lacks_outcome()
        self.objective = objective.with_smoothed_targets() if self.separated else objective
        self._working_set = working_set
        self._ranks: dict[bytes, int] = {}
        self._begin(start)

    def fit(
        self, solver_for: Callable[[Hessian], Solver], tolerance: float
    ) -> tuple[Floats, Solver]:
        """The minimum (predictors, columns), NaN if it is not reached, and the solver there."""
        for _ in range(_MOST_HESSIANS):
            solver = solver_for(self.hessian)
            before = self.point.costs + solver.penalty(self.point.w)
            [w], [done] = descend(self.objective, self.point, solver, tolerance)
            if done and solver.is_final(self.point.gradients, self._is_fresh):
                return w, solver
            [fall] = before - self.point.costs - solver.penalty(self.point.w)
            if fall <= ROUGH * self.objective.scale:  # rounding may keep a finer end out of reach
                tolerance = max(tolerance, ROUGH)
            self._take_hessian()
            if not self.separated and self._is_separated(solver.free):
                self.objective, self.separated = self.objective.with_smoothed_targets(), True
                self._begin(None)
        if fall <= _CREEP * self.objective.scale:
            return self.point.w[0].copy(), solver
        self._begin(None)
        return np.full(w.shape, np.nan), solver_for(self.hessian)

    def rank(self, free: Bools) -> int:
        """The rank of these columns."""
        if (key := free.tobytes()) not in self._ranks:
            rows = self.objective.columns[:, free] * np.sqrt(self.objective.weights)[:, None]
            self._ranks[key] = _rank(rows.T @ rows)
        return self._ranks[key]

    def _begin(self, start: Floats | None) -> None:
        w = self.objective.constant_fit() if start is None else start
        self.point = Points.at(self.objective, self.objective.weights[None], w[None])
        self._take_hessian()

    def _take_hessian(self) -> None:
        objective, w, used = self.objective, self.point.w[0].copy(), self._working_set(self.point)
        if len(used) < w.shape[1]:
            objective = replace(objective, columns=objective.columns[:, used])
        self.hessian = Hessian(objective.hessian(w[:, used]), used, w)

    def _is_fresh(self) -> bool:
        """Whether no row has moved far since the Hessian."""
        return bool(_move_little(self.objective, self.point.w - self.hessian.at, _FRESH_MOVE)[0])

    def _is_separated(self, free: Bools) -> bool:
        """Whether some free direction moves only rows that are already fitted with certainty."""
        if not (self.objective.loss.linked and free.any()):
            return False
        matrix, columns, w = self.hessian
        own = np.flatnonzero(np.tile(free[columns], len(w)))
        return _rank(matrix[np.ix_(own, own)]) < len(self.objective.contrasts) * self.rank(free)


def _rank(matrix: Floats) -> int:
    """The rank of a Gram matrix, whatever the units of its columns."""
    if not matrix.any():
        return 0
    scales = np.where(matrix.diagonal() > 0, matrix.diagonal(), 1.0) ** -0.5
    return int(lapack.dpstrf(matrix * np.outer(scales, scales), tol=DAMPING)[2])
