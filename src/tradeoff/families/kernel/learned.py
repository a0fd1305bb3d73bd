"""A kernel that learns from its training rows which directions matter.

A first fit treats all features alike. The mean outer product of its gradients then shows where the
target changes, and distances are measured again with those directions stretched. With enough rows,
that is repeated.
"""

from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from tradeoff.base import tuned
from tradeoff.base.arrays import Floats, Ints, Params, blocks
from tradeoff.data.dataset import Dataset
from tradeoff.families.kernel.basis import KernelBasis, rough_targets
from tradeoff.families.kernel.centres import OffRows
from tradeoff.families.kernel.low_rank import LANDMARK_POOL, RANK, Whitened
from tradeoff.families.linear.basis import LinearPredictor
from tradeoff.families.linear.likelihood import linear_predictors
from tradeoff.families.output import on_link
from tradeoff.families.path import FitOptions, Fits, Path
from tradeoff.families.scaling import Scaling, Softening, middle
from tradeoff.runtime.seeds import stream
from tradeoff.solvers.glm.newton import ROUGH
from tradeoff.solvers.glm.paths import ridge_path
from tradeoff.solvers.kernels.radial import Shape, dual_fit, fit_slopes, radial
from tradeoff.solvers.squares.gram import Gram

# The first fit takes this many rows, or a tenth of very many, up to `LANDMARK_POOL`.
_FIRST_ROWS = 500
_ROWS_A_ROUND = 1_000  # of learning them; on few rows a second round gains nothing
_MOST_JOINT_COLUMNS = 100  # with more, each column only gets a weight of its own

_EXACT_ROWS = 2_000  # a Cholesky factor for each alpha then costs as much as a low rank does
# For any loss but squared error there is a coefficient for every ten rows, within these limits on
# the rank. A class holds less information than a number.
_GLM_RANKS = 120, 400
_BLOCK_ROWS = 4_096


@dataclass(frozen=True, eq=False)
class LearnedBasis:
    """A kernel's basis on the softened columns times `stretch`."""

    softening: Softening
    stretch: Floats  # (columns, columns), or (columns,) for its diagonal alone
    kernel: KernelBasis

    @property
    def width(self) -> int:
        return self.kernel.width

    def rows(self, X: Floats) -> Floats:
        return self.kernel.rows(_stretched(self.softening(X), self.stretch))


def _stretched(points: Floats, stretch: Floats) -> Floats:
    return points * stretch if stretch.ndim == 1 else points @ stretch


def _to_width(points: Floats, stretch: Floats) -> Floats:
    spread = np.sqrt(_stretched(points, stretch).var(axis=0).sum())
    return stretch / (tuned.KERNEL_WIDTH * spread) if spread > 0 else stretch


def learn_stretch(shape: Shape, points: Floats, y: Floats, weights: Floats, rounds: int) -> Floats:
    """Each round fits under the last one's stretch, and takes the next from the fit's gradients."""
    stretch = _to_width(points, np.ones(points.shape[1]))
    for _ in range(rounds):
        moved = _stretched(points, stretch)
        fit = dual_fit(radial(shape, moved, moved), y, weights / weights.mean(), tuned.FIRST_ALPHA)
        assert fit is not None  # so large an alpha is never lost
        roots = np.sqrt(weights)[:, None]
        slopes = np.vstack([roots * fit_slopes(shape, moved, own) for own in fit[1:].T])
        if not slopes.any():
            break
        stretch = _to_width(points, _root_of_products(_stretched(slopes, stretch.T)))
    return stretch


def _root_of_products(slopes: Floats) -> Floats:
    """The root of the gradients' mean outer product, up to a factor."""
    slopes = slopes / abs(slopes).max()
    if slopes.shape[1] > _MOST_JOINT_COLUMNS:
        return np.linalg.norm(slopes, axis=0)
    products = slopes.T @ slopes
    products = tuned.JOINT_SHARE * products + (1 - tuned.JOINT_SHARE) * np.diag(products.diagonal())
    values, vectors = np.linalg.eigh(products)
    return vectors * np.sqrt(np.maximum(values, 0))


class LearnedKernelPath(Path):
    """Each fit learns its own distances, so a held-out row has had no say in them."""

    def __init__(
        self, family: Any, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        self.softening, self.y = Softening.of(data), rough_targets(data)
        self.offset = middle(self.y)
        self.slope = tuned.LINEAR_WEIGHT if family.linear is True else float(family.linear)

    def complexity(self) -> Floats:
        return np.full(len(self.candidates), float(len(self.data)))

    def fit(self, rows: Ints | None = None) -> Fits:
        rows = np.arange(len(self.data)) if rows is None else rows
        rows = stream(self.options.seed, "first fit").permutation(rows)
        points = self.softening(self.data.matrix[rows])
        y, weights = self.y[rows] - self.offset, self.data.weights[rows]
        first = slice(int(np.clip(len(rows) // 10, _FIRST_ROWS, LANDMARK_POOL)))
        rounds = int(np.clip(len(rows) // _ROWS_A_ROUND, 1, tuned.STRETCH_ROUNDS))
        stretch = learn_stretch(self.family.kernel, points[first], y[first], weights[first], rounds)
        points, ones = _stretched(points, stretch), np.ones(points.shape[1])
        kernel = KernelBasis(
            Scaling(np.zeros_like(ones), ones), ones, points, self.slope, self.family.kernel
        )
        if glm := not self.data.target.squared:
            kernel, coefficients = self._by_likelihood(kernel, rows)
        else:
            solve = self._exactly if len(rows) <= _EXACT_ROWS else self._at_landmarks
            kernel, coefficients = solve(kernel, y, weights)
        wrapped = partial(LearnedBasis, self.softening, stretch)
        parts = (
            wrapped(kernel),
            coefficients,
            np.zeros(coefficients.shape[2]) if glm else self.offset,
        )
        keeps = self.family.keep_rows
        eta = LinearPredictor(*parts) if keeps else OffRows(*parts, kernel, points, y, wrapped)
        return on_link(eta, self.data)

    def _exactly(
        self, basis: KernelBasis, y: Floats, weights: Floats
    ) -> tuple[KernelBasis, Floats]:
        matrix = basis.matrix()
        fitted = np.full((1 + len(y), len(self.candidates), y.shape[1]), np.nan)
        for index, alpha in enumerate(self.values_of("alpha")):
            if (found := dual_fit(matrix, y, weights, alpha)) is None:
                self.failures[index] = "alpha is lost in the rounding of the kernel; raise it"
            else:
                fitted[:, index] = found
        lines = np.tensordot(basis.lines(basis.points).T, fitted[1:], 1)
        return basis, np.concatenate([fitted, lines])

    def _at_landmarks(
        self, basis: KernelBasis, y: Floats, weights: Floats
    ) -> tuple[KernelBasis, Floats]:
        """Ridge regression on whitened bumps at some of the points, as in `low_rank.py`."""
        bumps, whitening = replace(basis, points=basis.points[:LANDMARK_POOL]).landmarks(RANK)
        whitened, roots = Whitened.of(bumps, whitening), np.sqrt(weights)[:, None]
        parts = (
            Gram.of(whitened.rows(basis.points[block]) * roots[block], y[block] * roots[block])
            for block in blocks(len(y), bumps.width, _BLOCK_ROWS)
        )
        gram = reduce(add, parts)
        fitted = np.empty((bumps.width, len(self.candidates), y.shape[1]))
        for index, alpha in enumerate(self.values_of("alpha")):
            ridge = np.diag(np.append(0, np.full(bumps.width - 1, alpha)))
            fitted[:, index] = whitening @ np.linalg.solve(gram.inner + ridge, gram.cross)
        return bumps, fitted

    def _by_likelihood(self, basis: KernelBasis, rows: Ints) -> tuple[KernelBasis, Floats]:
        """On whitened bumps at a few landmarks, since every step of Newton's method needs them."""
        data = self.data
        rank = int(np.clip(len(rows) // (10 * linear_predictors(data)), *_GLM_RANKS))
        bumps, whitening = replace(basis, points=basis.points[: 3 * rank]).landmarks(rank)
        spans = blocks(len(rows), bumps.width, _BLOCK_ROWS)
        columns = np.vstack([bumps.rows(basis.points[span]) @ whitening for span in spans])
        problem = columns, data.y[rows], data.weights[rows], data.target.loss
        penalties = np.outer(self.values_of("alpha"), np.arange(bumps.width) > 0)
        fitted = ridge_path(*problem, penalties, tolerance=ROUGH)
        for index in np.flatnonzero(np.isnan(fitted.coefficients).any(axis=(0, 2))).tolist():
            self.failures[index] = "the likelihood did not reach its maximum; raise alpha"
        return bumps, np.tensordot(whitening, fitted.coefficients, 1)
