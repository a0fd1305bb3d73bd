"""The inner solvers for the penalty Σ diagonal·w²/2, alone or under linear constraints."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.linalg import lapack

from tradeoff.base.arrays import Floats
from tradeoff.solvers.glm.newton import DAMPING, Hessian
from tradeoff.solvers.glm.objective import Objective
from tradeoff.solvers.squares.cone import Constrained, constrained

_STEPS = 5  # how many steps are taken on one Hessian
_STEP_WIDTH = 30  # one more step is taken for every so many coefficients
# Up to this many coefficients, it pays to factorise a Hessian rescaled to the folds' weight.
_RESCALED_SIZE = 200


class _Quadratic:
    def __init__(self, hessian: Hessian, diagonal: Floats) -> None:
        self.hessian, self.diagonal, self.free = hessian, diagonal, diagonal == 0

    def penalty(self, w: Floats) -> Floats:
        return (np.square(w) @ self.diagonal).sum(axis=1) / 2

    def is_final(self, gradients: Floats, is_fresh: Callable[[], bool]) -> bool:
        """The edf is read off the Hessian, which must be from near the minimum."""
        return is_fresh()


class RidgeSolver(_Quadratic):
    """One Cholesky factor, which the limited-memory BFGS update corrects from the steps so far.

    That pays with several classes, where a spline's validation takes 0.6 of the time without it.
    """

    def __init__(self, hessian: Hessian, diagonal: Floats) -> None:
        super().__init__(hessian, diagonal)
        matrix, penalty = hessian.matrix.copy(), np.tile(diagonal, len(hessian.at))
        total = matrix.diagonal() + penalty
        self._added = penalty + np.where(total > 0, DAMPING * total, 1.0)
        matrix.flat[:: len(matrix) + 1] += self._added
        self._factor, failed = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
        if failed:
            self._factor[:] = np.nan
        self.restart(_STEPS + len(matrix) // _STEP_WIDTH)

    def for_folds(self, share: float, steps: int) -> "RidgeSolver":
        hessian, solver = self.hessian, self
        if len(hessian.matrix) <= _RESCALED_SIZE:
            solver = RidgeSolver(hessian._replace(matrix=share * hessian.matrix), self.diagonal)
        solver.restart(steps)
        return solver

    def for_rows(self, objective: Objective) -> Callable[[Hessian], "RidgeSolver"]:
        return partial(RidgeSolver, diagonal=self.diagonal)

    def restart(self, steps: int) -> None:
        """Forgets the steps so far, so as to serve other fits."""
        self.steps = steps
        self._last: tuple[Floats, Floats] | None = None
        self._memory: list[tuple[Floats, Floats, Floats]] = []

    def step(self, w: Floats, gradients: Floats) -> tuple[Floats, Floats]:
        now, slopes = w.reshape(len(w), -1), (gradients + self.diagonal * w).reshape(len(w), -1)
        if self._last:
            moved, gradient_change = now - self._last[0], slopes - self._last[1]
            products = np.vecdot(moved, gradient_change)
            inverses = 1 / np.where(products > 0, products, np.inf)
            self._memory.append((moved, gradient_change, inverses[:, None]))
        self._last = now.copy(), slopes
        steps = -self._solve(slopes)
        return steps.reshape(w.shape), -np.vecdot(steps, slopes)

    def _solve(self, slopes: Floats) -> Floats:
        """The corrected inverse curvature times the slopes, by Nocedal's two loops."""
        shares = []
        for moved, gradient_change, inverse in reversed(self._memory):
            shares.append(inverse * np.vecdot(moved, slopes)[:, None])
            slopes = slopes - shares[-1] * gradient_change
        step = lapack.dpotrs(self._factor, slopes.T, lower=True)[0].T
        for (moved, gradient_change, inverse), share in zip(
            self._memory, reversed(shares), strict=True
        ):
            step += moved * (share - inverse * np.vecdot(gradient_change, step)[:, None])
        return np.asarray(step)

    def edf(self) -> float:
        """The trace of the working smoother, (H + penalty)⁻¹H."""
        inverse = lapack.dtrtri(self._factor, lower=True)[0]
        return float(len(inverse) - np.einsum("ij,ij->j", inverse, inverse) @ self._added)


class ConeSolver(_Quadratic):
    """For one fit of one predictor, where normals·w ≥ 0. That holds all along a step."""

    steps = 1  # a step costs more than a new Hessian

    def __init__(self, hessian: Hessian, diagonal: Floats, normals: Floats) -> None:
        super().__init__(hessian, diagonal)
        self._normals = normals
        self._solution: Constrained | None = None

    def step(self, w: Floats, gradients: Floats) -> tuple[Floats, Floats]:
        matrix, now = self.hessian.matrix, w.ravel()
        right = matrix @ now - gradients.ravel()
        self._solution = constrained(matrix, right, self.diagonal, self._normals)
        step = (self._solution.coefficients if self._solution else np.nan) - now
        return step.reshape(w.shape), np.array([step @ matrix @ step + self.diagonal @ step**2])

    def edf(self) -> float:
        return self._solution.edf(self.hessian.matrix) if self._solution else np.nan
