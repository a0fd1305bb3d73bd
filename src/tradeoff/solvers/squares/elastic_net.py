"""The lasso and the elastic net, for many penalties at once.

Coordinate descent (scikit-learn's `enet_path`) gets a few sweeps at each penalty. That settles
columns that are nearly unrelated, but collinear ones would need many thousands. So every fit is
checked against the conditions for a minimum, and Newton steps finish those that fall short.
More columns than rows are always collinear. They get Newton steps alone, on a working set.
"""

import threading
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.solvers.squares.gram import Gram
from tradeoff.solvers.squares.qr import QR

# The gradient allowed at the minimum, relative to the spreads of its column and of y.
_TOLERANCE = 1e-9
_GRAM_SWEEPS = 30  # enough for nearly unrelated columns to reach the tolerance
_RUN = 5  # penalties that share a working set, and one pass over all the columns
_SPARE_COLUMNS = 100  # a working set holds twice the non-zero columns, and so many more
_GRAM_WIDTH = 4  # times the rows; a wider working set is kept as rows
_MOST_STEPS = 5_000  # Newton steps at one penalty; under ten unless the fit nearly interpolates
_EAGER_STEPS = 3  # in the first few, zeros may join before the others have settled
_DAMPING = 1e-10  # relative; added to the curvature, so that dependent columns can be factorised
_CONSTANT = 1e-12  # a variance below this share of the column's mean square is rounding
_SAME = 1e-11  # relative; columns whose sums are this close differ only by rounding
_LEAST_ENTERING = 5  # columns that may become non-zero in one step, however few already are

_WARNING_FILTERS = threading.Lock()  # all threads share them


def elastic_net(stats: Gram | QR, scales: Floats, alphas: Floats, l1_ratio: float) -> Floats:
    """Coefficients (columns, alphas, targets); NaN where a fit did not converge.

    `stats` stands for weighted rows whose first column is the constant, which is free. For each
    target, the other coefficients w minimise half the weighted mean squared error plus
    alpha·(l1_ratio·‖v‖₁ + (1 − l1_ratio)·‖v‖²/2), where v = `scales`·w.
    """
    problems, means, y_means = _centred(stats, scales)
    order = np.argsort(-alphas)
    slopes = np.zeros((len(scales), len(alphas), len(problems)))
    for target, problem in enumerate(problems):
        if problem.y_spread > 0 and problem.spreads.any():
            slopes[:, order, target] = _path(problem, alphas[order], l1_ratio)
    slopes /= scales[:, None, None]
    return np.concatenate([[y_means - np.tensordot(means, slopes, 1)], slopes])


def quadratic_minimum(
    inner: Floats, cross: Floats, size: float, start: Floats, l1: float, l2: float
) -> Floats:
    """The w that minimises wᵀ·inner·w/2 − cross·w + l1·‖w‖₁ + l2·‖w‖²/2, from a `start` near it.

    `size` is the length of the y that `cross` stands for. NaN if the minimum is not reached.
    """
    problem = _GramProblem(inner, cross, size, len(inner))
    return _finish(problem, start, l1, l2, _TOLERANCE * size * problem.spreads)


@dataclass(frozen=True)
class _GramProblem:
    """One target and the scaled columns, by their covariances."""

    inner: Floats
    cross: Floats
    y_spread: float
    most_rank: int

    @cached_property
    def spreads(self) -> Floats:
        return np.sqrt(self.inner.diagonal())

    def times(self, vectors: Floats) -> Floats:
        return self.inner @ vectors

    def variance(self, w: Floats) -> float:
        """The variance of the predictions."""
        return float(w @ self.inner @ w)

    def without(self, columns: Bools) -> Self:
        """The problem with these columns set to zero."""
        inner = np.where(columns | columns[:, None], 0.0, self.inner)
        return replace(self, inner=inner, cross=np.where(columns, 0.0, self.cross))

    def solve(self, columns: Ints, diagonal: Floats, right: Floats) -> Floats:
        """Solve the system of these columns' covariances plus a diagonal."""
        return _solve(self.inner.take(columns, 0).take(columns, 1), diagonal, right)

    def descend(self, alphas: Floats, l1_ratio: float) -> Floats:
        """(columns, alphas), converged or not: the caller checks."""
        from sklearn.linear_model import enet_path

        # Given a Gram matrix, `enet_path` reads only the shape of X and the length of y.
        X, y = np.zeros((1, len(self.cross))), np.array([self.y_spread])
        given = {"precompute": self.inner, "Xy": self.cross, "check_input": False}
        limits = {"max_iter": _GRAM_SWEEPS, "tol": _TOLERANCE**2}
        with _WARNING_FILTERS, warnings.catch_warnings(action="ignore", category=UserWarning):
            found = enet_path(X, y, alphas=alphas, l1_ratio=l1_ratio, **given, **limits)
        return np.asarray(found[1])


@dataclass(frozen=True)
class _RowProblem:
    """The same by rows, whose products are the covariances. It suits more columns than rows."""

    X: Floats  # in Fortran order
    y: Floats

    @cached_property
    def cross(self) -> Floats:
        return self.y @ self.X

    @cached_property
    def y_spread(self) -> float:
        return float(np.linalg.norm(self.y))

    @cached_property
    def spreads(self) -> Floats:
        return np.asarray(np.linalg.norm(self.X, axis=0))

    @property
    def most_rank(self) -> int:
        return len(self.X) - 1  # centring takes one

    def times(self, vectors: Floats) -> Floats:
        return (self._predictions(vectors).T @ self.X).T

    def variance(self, w: Floats) -> float:
        predictions = self._predictions(w)
        return float(predictions @ predictions)

    def _predictions(self, vectors: Floats) -> Floats:
        used = np.flatnonzero(vectors if vectors.ndim == 1 else vectors.any(axis=1))
        return self.X[:, used] @ vectors[used]

    def without(self, columns: Bools) -> Self:
        return replace(self, X=np.asfortranarray(np.where(columns, 0.0, self.X)))

    def solve(self, columns: Ints, diagonal: Floats, right: Floats) -> Floats:
        X = self.X[:, columns]
        if len(columns) <= 2 * len(X):
            return _solve(X.T @ X, diagonal, right)
        shrunk = X / diagonal  # Woodbury's identity, whose system has the size of the rows
        return right / diagonal - _solve(shrunk @ X.T, np.ones(len(X)), shrunk @ right) @ shrunk

    def of_columns(self, columns: Ints) -> "_Problem":
        X = self.X[:, columns]
        if len(columns) > _GRAM_WIDTH * len(X):
            return _RowProblem(X, self.y)
        return _GramProblem(X.T @ X, self.cross[columns], self.y_spread, self.most_rank)


_Problem = _GramProblem | _RowProblem


def _centred(stats: Gram | QR, scales: Floats) -> tuple[list[_Problem], Floats, Floats]:
    """A problem for each target, and the means of the columns and of the targets."""
    squares = stats.squares()
    weight = squares[0]
    varies = stats.variances()[1:] > _CONSTANT * squares[1:]
    factors = np.where(varies, 1 / (scales * np.sqrt(weight)), 0.0)
    if isinstance(stats, QR):
        one, X, y = stats.design[:, 0], stats.design[:, 1:], stats.y
        means, y_means = one @ X / weight, one @ y / weight
        X = np.asfortranarray((X - np.outer(one, means)) * factors)
        y = (y - np.outer(one, y_means)) / np.sqrt(weight)
        return [_RowProblem(X, each.copy()) for each in y.T], means, y_means
    means, y_means = stats.inner[0, 1:] / weight, stats.cross[0] / weight
    inner = (stats.inner[1:, 1:] - weight * np.outer(means, means)) * np.outer(factors, factors)
    cross = (stats.cross[1:] - weight * np.outer(means, y_means)).T * factors / np.sqrt(weight)
    spreads = np.sqrt(np.maximum(stats.total / weight - y_means**2, 0))
    pairs = zip(cross, spreads, strict=True)
    return (
        [_GramProblem(inner, each.copy(), spread, len(inner)) for each, spread in pairs],
        means,
        y_means,
    )


def _solve(matrix: Floats, diagonal: Floats, right: Floats) -> Floats:
    """Overwrites the symmetric `matrix`. NaN if the sum is not positive definite."""
    matrix.flat[:: len(matrix) + 1] += diagonal
    _, solution, failed = lapack.dposv(matrix.T, right, lower=True, overwrite_a=True)
    return np.full(len(right), np.nan) if failed else np.asarray(solution)


def _repeats(problem: _Problem) -> Bools:
    """Which columns equal an earlier one or its negative, as the second of two categories does.

    They are told by their spread and their covariance with one arbitrary mix of all the columns.
    """
    spreads = problem.spreads
    mix = np.random.default_rng(0).normal(size=len(spreads))
    keys = abs(problem.times(mix / np.where(spreads > 0, spreads, 1.0)))
    order = np.argsort(keys)
    marks = np.array([keys[order], spreads[order]])
    differs = (abs(np.diff(marks)) > _SAME * marks[:, 1:]).any(axis=0)
    repeats = spreads > 0
    repeats[np.minimum.reduceat(order, np.flatnonzero(np.append(True, differs)))] = False
    return repeats


def _path(problem: _Problem, alphas: Floats, l1_ratio: float) -> Floats:
    """(columns, alphas), for falling alphas."""
    # The lasso may split a coefficient between equal columns in any way. The first takes it all.
    if l1_ratio == 1 and (repeats := _repeats(problem)).any():
        problem = problem.without(repeats)
    l1, l2 = alphas * l1_ratio, alphas * (1 - l1_ratio)
    tolerances = _TOLERANCE * problem.y_spread * problem.spreads
    if isinstance(problem, _RowProblem):
        return _wide_path(problem, l1, l2, tolerances)
    path = problem.descend(alphas, l1_ratio)
    # A column on the verge of entering may be left with a coefficient that is only rounding.
    path[abs(path) * (problem.spreads[:, None] ** 2 + l2) <= tolerances[:, None]] = 0
    negative_gradient = problem.cross[:, None] - problem.times(path) - l2 * path
    violations = np.where(
        path == 0, abs(negative_gradient) - l1, abs(negative_gradient - l1 * np.sign(path))
    )
    for index in np.flatnonzero(~(violations <= tolerances[:, None]).all(axis=0)):
        start, penalty = path[:, index], (l1[index], l2[index])
        solved = index > 0 and not np.isnan(path[0, index - 1])
        before = path[:, index - 1] if solved else np.zeros(len(path))
        # A lasso keeps no more columns than their rank, and each one too many costs a step.
        crowded = l1_ratio == 1 and np.count_nonzero(start) > problem.most_rank
        if crowded or _cost(problem, before, *penalty) < _cost(problem, start, *penalty):
            start = before
        path[:, index] = _finish(problem, start, *penalty, tolerances)
    return path


def _wide_path(problem: _RowProblem, l1: Floats, l2: Floats, tolerances: Floats) -> Floats:
    """A few penalties at a time, on a working set of the columns with the largest gradients.

    One product then shows whether any other column should have entered. If so, it joins the set.
    """
    path, gradients = np.zeros((len(problem.cross), len(l1)), order="F"), abs(problem.cross)
    for first in range(0, len(l1), _RUN):
        run, active = np.arange(first, min(first + _RUN, len(l1))), path[:, max(first - 1, 0)] != 0
        sizes = np.where(active, np.inf, gradients)
        working = np.sort(np.argsort(-sizes, kind="stable")[: 2 * active.sum() + _SPARE_COLUMNS])
        again = False
        while len(run):
            part = problem.of_columns(working)
            for index in run.tolist():
                start = path[:, index] if again else _foreseen(path, l1 + l2, index)
                found = _finish(part, start[working], l1[index], l2[index], tolerances[working])
                path[:, index], path[working, index] = 0, found
            pulls = abs(problem.cross[:, None] - problem.times(path[:, run]))
            gradients = gradients if again else pulls[:, -1]
            excess = pulls - l1[run] - tolerances[:, None]
            excess[working] = 0
            run, worst = run[(excess > 0).any(axis=0)], np.fmax.reduce(excess, axis=1)
            joining = np.argsort(-worst, kind="stable")[: min((worst > 0).sum(), len(working))]
            working, again = np.union1d(working, joining), True
    path[:, np.isnan(path).any(axis=0)] = np.nan
    return path


def _foreseen(path: Floats, alphas: Floats, index: int) -> Floats:
    """A start from the two fits before. While no sign changes, a lasso's path is straight."""
    last = np.nan_to_num(path[:, index - 1]) if index else np.zeros(len(path))
    if index < 2 or alphas[index - 1] == alphas[index - 2]:
        return last
    share = (alphas[index] - alphas[index - 1]) / (alphas[index - 1] - alphas[index - 2])
    ahead = last + min(share, 1) * (last - path[:, index - 2])
    return np.where(ahead * last > 0, ahead, 0)


def _cost(problem: _Problem, w: Floats, l1: float, l2: float) -> float:
    """What is minimised, less its value at zero."""
    return float((problem.variance(w) + l2 * (w @ w)) / 2 - w @ problem.cross + l1 * abs(w).sum())


def _finish(problem: _Problem, w: Floats, l1: float, l2: float, tolerances: Floats) -> Floats:
    """The minimum, by an active-set method that starts from `w`; NaN if it is not reached.

    While the signs stay as they are the cost is quadratic, so one Newton step minimises it. Once
    the non-zero coefficients are at that minimum, zeros whose gradient exceeds `l1` join them.
    """
    diagonal = l2 + _DAMPING * problem.spreads**2
    for count in range(_MOST_STEPS):
        negative_gradient = problem.cross - problem.times(w) - l2 * w
        signs, active = np.sign(w), np.flatnonzero(w)
        settled = (abs(negative_gradient - l1 * signs) <= tolerances)[active].all()
        if settled or count < _EAGER_STEPS:
            excess = abs(negative_gradient) - l1 - tolerances
            entering = np.flatnonzero((excess > 0) & (w == 0))
            if settled and not len(entering):
                return w
            most = max(_LEAST_ENTERING, len(active) // 4)
            if l2 == 0:
                most = max(1, min(most, problem.most_rank - len(active)))
            entering = entering[np.argsort(-excess[entering], kind="stable")[:most]]
            signs[entering] = np.sign(negative_gradient[entering])
            active = np.concatenate([active, entering])
        while True:
            step = problem.solve(active, diagonal[active], (negative_gradient - l1 * signs)[active])
            backwards = (w[active] == 0) & (step * signs[active] < 0)
            if not backwards.any():
                break
            active = active[~backwards]
        if np.isnan(step).any():
            break
        w = _stepped(problem, w, active, step, l1, l2)
    return np.full(len(w), np.nan)


def _stepped(
    problem: _Problem, w: Floats, active: Ints, step: Floats, l1: float, l2: float
) -> Floats:
    """`w` after a step that changes no sign.

    It stops where the first coefficient reaches zero, unless it costs less to go the whole way and
    hold at zero all that would cross.
    """
    now, whole = w[active], w.copy()
    whole[active] += step
    crossing = np.flatnonzero(whole[active] * np.sign(now) < 0)
    if not len(crossing) or l1 == 0:
        return whole
    whole[active[crossing]] = 0
    shares, partial = -now[crossing] / step[crossing], w.copy()
    partial[active] += shares.min() * step
    partial[active[crossing[shares.argmin()]]] = 0
    return min(partial, whole, key=lambda each: _cost(problem, each, l1, l2))
