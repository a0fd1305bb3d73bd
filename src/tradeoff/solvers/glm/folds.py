"""Fits to many training sets, which follow the fit to all rows together and on its Hessian.

That would leave a trace of the held-out targets in any direction that only they determine. A fold
with such a direction is fitted on its own, as is one that the shared steps do not settle.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.linalg import lapack

from tradeoff.base.arrays import Floats, Ints
from tradeoff.solvers.glm.newton import (
    DAMPING,
    ROUGH,
    Hessian,
    InnerSolver,
    Newton,
    Points,
    descend,
)
from tradeoff.solvers.glm.objective import Objective

_STEPS = 25  # how many steps a fold takes on the Hessian of all rows before it gets its own
_NEAR = 1e-4  # within a move of this share of the constant's cost, the cost is nearly quadratic
_FEW_ROWS = 1_000  # above this many rows, a fold's tolerance grows in proportion to them
_MOST_TOLERANCE_FACTOR = 100  # the limit of that growth
# A fold starts from the whole fit only if it keeps this share of the curvature in every direction.
_LEAST_KEPT = 0.01


class Shareable(InnerSolver, Protocol):
    """The solver that has reached a fit to all rows."""

    @property
    def diagonal(self) -> Floats:
        """What its penalty adds to each column's curvature."""

    def for_folds(self, share: float, steps: int) -> InnerSolver:
        """For several fits at once, each to this share of the rows."""

    def for_rows(self, objective: Objective) -> Callable[[Hessian], InnerSolver]:
        """The same penalty for one fit to other rows, on Hessians of their own."""


class SharedFolds:
    """`least_penalty` is the `diagonal` of the last of the falling penalties that it will fit.

    If `rescaled`, each fold is given the weight of all rows. That suits a penalty on a mean cost.
    """

    def __init__(
        self, whole: Newton, trains: Sequence[Ints], least_penalty: Floats, rescaled: bool = False
    ) -> None:
        self.whole, self.trains, self.least_penalty = whole, trains, least_penalty
        self.given, total = whole.given, whole.given.weights.sum()
        self.factors = [
            total / self.given.weights[rows].sum() if rescaled else 1 for rows in trains
        ]
        self.alone: dict[int, Newton] = {}
        for fold, rows in enumerate(trains):
            if self.given.lacks_outcome(rows):
                self._fit_alone(fold)
        self.together = np.arange(len(trains))  # the folds that the points belong to
        self.points: Points | None = None
        self.evaluated = self.given  # the objective that the points belong to
        self.before = whole.point.w[0].copy()  # the last fit to all rows

    @cached_property
    def weights(self) -> Floats:
        counts = [np.bincount(rows, minlength=len(self.given.y)) for rows in self.trains]
        return np.array(counts) * np.outer(self.factors, self.given.weights)

    @cached_property
    def share(self) -> float:
        """The mean share of the whole weight that a fold trains on."""
        return float(self.weights.sum(axis=1).mean() / self.given.weights.sum())

    @cached_property
    def margins(self) -> dict[int, Floats]:
        """For the folds in doubt, the curvature at the constant beyond what they must keep."""
        given, found = self.given, {}
        unit = given.information
        whole = unit * given.gram(given.weights)
        damping = np.diag(np.where(whole.diagonal() > 0, DAMPING * whole.diagonal(), 1.0))
        for fold, weights in enumerate(self.weights):
            held = given.take(np.flatnonzero(weights == 0))
            margin = (1 - _LEAST_KEPT) * whole - unit * held.gram(held.weights) + damping
            if not _positive(margin, self.least_penalty):
                found[fold] = margin
        return found

    def _fit_alone(self, fold: int) -> None:
        own = self.given.take(self.trains[fold])
        self.alone[fold] = Newton(replace(own, weights=self.factors[fold] * own.weights))

    def fit(self, whole: Floats, solver: Shareable) -> Floats:
        """(folds, predictors, columns), given the fit to all rows and its solver."""
        found, penalty = np.full((len(self.trains), *whole.shape), np.nan), solver.diagonal
        if not len(self.trains) or np.isnan(whole).any():
            return found
        for fold, margin in self.margins.items():
            if fold not in self.alone and not _positive(margin, penalty):
                self._fit_alone(fold)
        together = np.array([f for f in range(len(found)) if f not in self.alone], dtype=int)
        if len(together):
            objective, shared = self.whole.objective, solver.for_folds(self.share, _STEPS)
            points = self._starts(together, whole)
            # With more rows the shared curvature is nearer a fold's, so the last step does more.
            tolerance = ROUGH * np.clip(len(objective.y) / _FEW_ROWS, 1, _MOST_TOLERANCE_FACTOR)
            found[together], done = descend(objective, points, shared, tolerance)
            self.points, self.evaluated, self.before = points, objective, whole
            self.together = together
            for fold in together[~done].tolist():
                self._fit_alone(fold)
        for fold, own in self.alone.items():
            found[fold] = own.fit(solver.for_rows(own.objective), ROUGH)[0]
        return found

    def _starts(self, folds: Ints, whole: Floats) -> Points:
        """Each fold is taken to lie as far from the whole fit as it did last time."""
        objective, last = self.whole.objective, self.points
        weights = self.weights if len(folds) == len(self.trains) else self.weights[folds]
        if last is None or objective is not self.evaluated:
            return Points.at(objective, weights, np.tile(whole, (len(folds), 1, 1)))
        shift = whole - self.before
        near = shift.ravel() @ self.whole.hessian.matrix @ shift.ravel() <= _NEAR * objective.scale
        if near and len(folds) == len(last.w):
            return last  # its gradients are known, and one step from them does better
        return Points.at(objective, weights, last.w[np.isin(self.together, folds)] + shift)


def _positive(margin: Floats, penalty: Floats) -> bool:
    return not lapack.dpotrf(margin + np.diag(penalty))[1]
