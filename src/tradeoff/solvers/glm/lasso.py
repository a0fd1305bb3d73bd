"""The inner solver for the elastic net's penalty, l1·‖w‖₁ + l2·‖w‖²/2.

The first column is the constant, which is free. Each step is a least-squares elastic net.
"""

from collections.abc import Callable
from typing import Self

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.solvers.glm.newton import Hessian, Points
from tradeoff.solvers.glm.objective import Objective
from tradeoff.solvers.squares.elastic_net import quadratic_minimum

_STEPS = 4  # how many steps are taken on one Hessian
_ALL_COLUMNS = 60  # up to here every column is in the Hessian; beyond, only those that may matter
_ROWS_A_COLUMN = 100  # from here, a fold takes about as few steps on the Hessian of all rows
# The working set also holds the zero coefficients that are nearest to entering: half as many as are
# not zero, plus this many.
_SPARE_COLUMNS = 20
# This share of the curvature at the constant is added, so that saturated rows leave some.
_DAMPING = 1e-10


def shares_folds(objective: Objective) -> bool:
    """Whether the Hessian of all rows holds every column, and is near that of any fold."""
    rows, columns = objective.columns.shape
    return columns <= min(_ALL_COLUMNS, rows / _ROWS_A_COLUMN)


def working_set(point: Points) -> Ints:
    """The constant, the columns in the model, and the others with the largest gradients."""
    [w], [gradient] = point.w, point.gradients
    if w.shape[1] <= _ALL_COLUMNS:
        return np.arange(w.shape[1])
    gradient_sizes = np.where(w.any(axis=0), np.inf, abs(gradient).max(axis=0))
    count = int(1.5 * np.isinf(gradient_sizes).sum()) + _SPARE_COLUMNS
    return np.append(0, 1 + np.sort(np.argsort(-gradient_sizes[1:], kind="stable")[:count]))


class LassoSolver:
    """Along a path: `l1` and `l2` may be changed between calls of `on`."""

    def __init__(self, objective: Objective, l1: float = 0, l2: float = 0) -> None:
        self._objective, self._size = objective, float(np.sqrt(objective.scale))
        self._hessian: Hessian | None = None
        self.l1, self.l2 = l1, l2
        self.free = np.zeros(objective.columns.shape[1], dtype=bool)  # a constant cannot diverge

    @property
    def diagonal(self) -> Floats:
        return np.where(np.arange(len(self.free)), self.l2, 0.0)

    def for_folds(self, share: float, steps: int) -> Self:
        """The folds must have been given the weight of all rows, so that the share is 1."""
        self.steps = steps
        return self

    def for_rows(self, objective: Objective) -> Callable[[Hessian], "LassoSolver"]:
        return LassoSolver(objective, self.l1, self.l2).on

    def on(self, hessian: Hessian) -> Self:
        """The last penalty's Hessian serves one step, which shows the columns that enter."""
        if hessian is self._hessian:
            self.steps = 1
        else:
            self._hessian, self.steps = hessian, _STEPS
            self._eliminate_intercepts(hessian)
        return self

    def _eliminate_intercepts(self, hessian: Hessian) -> None:
        """Profile the intercepts out: they follow any step of the other columns."""
        objective, predictors, used = self._objective, len(hessian.at), hessian.columns
        self._working = used[1:]
        floors = _DAMPING * objective.information * objective.squares[used]
        matrix = hessian.matrix + np.diag(np.tile(floors, predictors))
        blocks = matrix.reshape(predictors, len(used), predictors, len(used))
        contrasts, size = objective.contrasts, predictors * len(self._working)
        corner = contrasts @ blocks[:, 0, :, 0] @ contrasts.T
        self._inverse = contrasts.T @ np.linalg.inv(corner) @ contrasts
        overlap = blocks[:, 0, :, 1:].reshape(predictors, size)
        self._follows = self._inverse @ overlap
        self._inner = blocks[:, 1:, :, 1:].reshape(size, size) - overlap.T @ self._follows

    def penalty(self, w: Floats) -> Floats:
        slopes = w[:, :, 1:].reshape(len(w), -1)
        return self.l1 * abs(slopes).sum(axis=1) + self.l2 / 2 * np.vecdot(slopes, slopes)

    def step(self, w: Floats, gradients: Floats) -> tuple[Floats, Floats]:
        steps, gains = zip(*map(self._step, w, gradients), strict=True)
        return np.array(steps), np.array(gains)

    def _step(self, w: Floats, gradients: Floats) -> tuple[Floats, float]:
        now, level = w[:, self._working].ravel(), gradients[:, 0]
        cross = self._inner @ now - gradients[:, self._working].ravel() + level @ self._follows
        moved = quadratic_minimum(self._inner, cross, self._size, now, self.l1, self.l2) - now
        step = np.zeros_like(w)
        step[:, self._working] = moved.reshape(len(w), -1)
        step[:, 0] = -self._inverse @ level - self._follows @ moved
        gain = moved @ self._inner @ moved + self.l2 * (moved @ moved)
        return step, gain + level @ self._inverse @ level

    def is_final(self, gradients: Floats, is_fresh: Callable[[], bool]) -> bool:
        """Whether the columns that the Hessian leaves out would stay at 0."""
        gradient_sizes = abs(gradients[0])
        gradient_sizes[:, 0] = gradient_sizes[:, self._working] = 0
        return bool(gradient_sizes.max() <= self.l1)
