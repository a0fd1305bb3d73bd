"""Nonlinear least squares within bounds, finished to the last digits."""

from typing import NamedTuple, Protocol

import numpy as np

from tradeoff.base.arrays import Bools, Floats

# Of the residuals' length, the share that a further step could remove at a minimum. Bates and
# Watts call it the relative offset, and accept 1e-3.
_MOST_OFFSET = 1e-4
_POLISHING_STEPS = 60  # each gains a fixed share of a digit, which is small if the noise is large
# With the Jacobian's columns scaled to length 1, a smaller singular value is rounding error.
LEAST_SINGULAR = 1e-10
_IN_NULL_SPACE = 1e-3  # a parameter with a larger component in the null space is unidentified
_ROUNDINGS = 8 * np.finfo(float).eps
# A parameter is on a bound if moving it there changes the residuals by less than this share of
# their length.
_ON_BOUND = 1e-5


class Effort(NamedTuple):
    evaluations: int  # for each parameter, in the descent; none if the start needs only polishing
    tolerance: float  # the relative gain at which the descent ends
    offset: float  # at which the polishing ends

    def at_most(self, evaluations: int) -> "Effort":
        return self._replace(evaluations=min(self.evaluations, evaluations))


EXACT = Effort(500, 1e-12, 1e-12)  # for parameters that are reported
SCORING = Effort(500, 1e-10, 1e-5)  # for predictions that are only scored
SCOUTING = Effort(15, 1e-5, 1)  # for a look at where a start leads


class LeastSquaresProblem(Protocol):
    """A sum of squares to minimise."""

    @property
    def size(self) -> float:
        """The length of the targets, in the units of the residuals."""

    def __call__(self, values: Floats) -> Floats:
        """(rows,); not finite where the parameters are impossible."""

    def jacobian(self, values: Floats) -> Floats:
        """Their derivatives, (rows, parameters), all finite."""

    def linearised(self, values: Floats) -> tuple[Floats, Floats]:
        """Residuals and derivatives whose least-squares step leads to the same minimum."""


class GaussNewton:
    """The problem near one point, factorised. Only the `free` parameters may move."""

    def __init__(self, residuals: Floats, jacobian: Floats, free: Bools) -> None:
        self.residuals, self.jacobian, self.free = residuals, jacobian, free
        self.lengths = np.hypot.reduce(jacobian, axis=0)
        scales = np.where(self.lengths > 1e-150, self.lengths, np.inf)[free]
        left, singular, right = np.linalg.svd(jacobian[:, free] / scales, full_matrices=False)
        kept = singular > LEAST_SINGULAR
        self._projection = residuals @ left[:, kept]
        # Times its transpose, an inverse of JᵀJ that is right for all that the rows determine.
        self.root = np.zeros((len(free), int(kept.sum())))
        self.root[free] = right[kept].T / singular[kept] / scales[:, None]
        self.unidentified = free.copy()
        self.unidentified[free] = 1 - np.square(right[kept]).sum(axis=0) > _IN_NULL_SPACE**2
        self.length = float(np.linalg.norm(residuals))
        self.removable = float(np.linalg.norm(self._projection))

    def step(self) -> Floats:
        """The Gauss-Newton step."""
        return -self.root @ self._projection


class Minimum(NamedTuple):
    values: Floats
    squares: float
    near: GaussNewton  # in which parameters on a bound are not free
    moving: Bools  # those that a further step would still move; none at a true minimum
    exhausted: bool  # whether the search ran out of steps, rather than of progress


def minimise(
    problem: LeastSquaresProblem, start: Floats, lows: Floats, highs: Floats, effort: Effort
) -> Minimum | None:
    """None if the residuals are not finite at the start."""
    start = np.clip(start, lows, highs)
    with np.errstate(all="ignore"):
        if not np.isfinite(np.square(problem(start)).sum()):
            return None
        values, exhausted = _descend(problem, start, lows, highs, effort)
        values, local = _polish(problem, values, lows, highs, effort.offset)
        moving = np.zeros(len(values), dtype=bool)
        if local.removable > _MOST_OFFSET * local.length + _rounding(problem, values, local):
            strides = np.nan_to_num(abs(local.step()) / np.hypot.reduce(local.root, axis=1))
            moving = strides >= strides.max() / 2
        return Minimum(values, float(np.square(problem(values)).sum()), local, moving, exhausted)


def _descend(
    problem: LeastSquaresProblem, start: Floats, lows: Floats, highs: Floats, effort: Effort
) -> tuple[Floats, bool]:
    """SciPy's trust region, on variables that have no units, since its tolerances assume that."""
    from scipy.optimize import least_squares

    if not effort.evaluations:
        return start, False
    free = lows < highs
    size = float(np.linalg.norm(problem(start)))
    if not free.any() or not size:
        return start, False
    lengths = np.hypot.reduce(problem.jacobian(start), axis=0)
    units = np.where(start != 0, abs(start), np.where(lengths > 0, size / lengths, 1))[free]

    def whole(scaled: Floats) -> Floats:
        values = start.copy()
        values[free] = scaled * units
        return values

    try:
        found = least_squares(
            lambda scaled: problem(whole(scaled)) / size,
            start[free] / units,
            lambda scaled: problem.jacobian(whole(scaled))[:, free] * (units / size),
            (lows[free] / units, highs[free] / units),
            x_scale="jac",
            ftol=effort.tolerance,
            xtol=effort.tolerance,
            gtol=None,
            max_nfev=effort.evaluations * int(free.sum()),
        )
    except (ValueError, np.linalg.LinAlgError):  # its own arithmetic overflowed
        return start, True
    return np.clip(whole(found.x), lows, highs), found.status == 0


def _rounding(problem: LeastSquaresProblem, values: Floats, local: GaussNewton) -> float:
    """By how much rounding alone can change the length of the residuals."""
    return float(_ROUNDINGS * (problem.size + local.lengths @ abs(values)))


def _polish(
    problem: LeastSquaresProblem, values: Floats, lows: Floats, highs: Floats, offset: float
) -> tuple[Floats, GaussNewton]:
    """Gauss-Newton steps, for as long as they shrink.

    A method that compares sums of squares stops at half the digits, where these look flat.
    """
    residuals, jacobian = problem.linearised(values)
    lengths, slopes = np.hypot.reduce(jacobian, axis=0), residuals @ jacobian
    margin = np.nan_to_num(_ON_BOUND * np.linalg.norm(residuals) / lengths, posinf=0)
    at_low = (values - lows <= margin) & (slopes >= 0) | (values == lows)
    at_high = (highs - values <= margin) & (slopes <= 0) | (values == highs)
    snapped = np.where(at_low, lows, np.where(at_high, highs, values))
    reached = np.linalg.norm(problem(values))
    if (snapped != values).any() and np.linalg.norm(problem(snapped)) <= reached * (1 + _ON_BOUND):
        values, reached = snapped, np.linalg.norm(problem(snapped))
        residuals, jacobian = problem.linearised(values)
    local = GaussNewton(residuals, jacobian, (lows < values) & (values < highs))
    for _ in range(_POLISHING_STEPS):
        if local.removable <= offset * local.length:
            break
        trial = values + local.step()
        if ((trial < lows) | (trial > highs)).any():
            break
        allowed = reached * (1 + 1e-10) + _rounding(problem, values, local)
        if not np.linalg.norm(problem(trial)) <= allowed:
            break
        there = GaussNewton(*problem.linearised(trial), local.free)
        if there.removable >= local.removable:
            break
        values, local = trial, there
    return values, local
