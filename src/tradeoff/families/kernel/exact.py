"""The exact kernel, solved in the dual."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tradeoff.base.arrays import Floats, Ints, Params
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds
from tradeoff.families.abilities import Gradient
from tradeoff.families.kernel.basis import LENGTH_SCALE, KernelBasis
from tradeoff.families.kernel.centres import OffRows
from tradeoff.families.linear.basis import LinearPredictor
from tradeoff.families.path import FitOptions, HeldOut, Path
from tradeoff.families.scaling import middle
from tradeoff.runtime.threads import fan_out
from tradeoff.solvers.kernels.ridge import DualFactors, gaussian, held_out_gradient, scale_gradient


class ExactKernelPath(Path):
    """One eigendecomposition gives every penalty, and every fold of a partition.

    It is a Smoother, SharesFolds and SumsSquares.
    """

    def __init__(
        self,
        family: Any,
        data: Dataset,
        candidates: list[Params],
        options: FitOptions,
        basis: KernelBasis | None = None,
    ) -> None:
        super().__init__(family, data, candidates, options)
        self.basis: KernelBasis = basis or family.basis(data, candidates[0], slice(None))
        self.alphas = self.values_of("alpha")
        self.roots, self.offset = np.sqrt(data.weights), middle(data.y)
        self.y = (data.y - self.offset) * self.roots[:, None]

    def _on(self, rows: Ints) -> Self:
        """The path of only these rows, with the scaling of them all."""
        basis = replace(self.basis, points=self.basis.points[rows])
        data = self.data.take(rows)
        part = type(self)(self.family, data, self.candidates, self.options, basis)
        part.failures = self.failures
        return part

    @cached_property
    def dual(self) -> DualFactors:
        dual = DualFactors.of(self.basis.matrix(), self.roots, self.alphas)
        for index in np.flatnonzero(~dual.stable).tolist():
            self.failures[index] = "alpha is lost in the rounding of the kernel; raise it"
        return dual

    @cached_property
    def coefficients(self) -> Floats:
        return np.where(self.dual.stable[:, None], self.dual.apply(self.y), np.nan)

    def fit(self, rows: Ints | None = None) -> LinearPredictor:
        if rows is not None:
            return self._on(rows).fit()
        bumps = self.coefficients * self.roots[:, None, None]
        lines = np.tensordot(self.basis.lines(self.basis.points).T, bumps, 1)
        # The intercept makes the weighted residuals add up to zero.
        reach = self.data.mean(self.basis.matrix())
        intercept = self.data.mean(self.data.y - self.offset) - np.tensordot(reach, bumps, 1)
        fits = self.basis, np.concatenate([intercept[None], bumps, lines]), self.offset
        if self.family.keep_rows:
            return LinearPredictor(*fits)
        return OffRows(*fits, self.basis, self.basis.points, self.data.y)

    def complexity(self) -> Floats:
        return np.full(len(self.candidates), float(self.basis.width))

    def edf(self) -> Floats:
        return len(self.data) - self.alphas * self.dual.diagonal().sum(axis=0)

    def row_space(self) -> None:
        return None

    def training_squares(self) -> Floats:
        return self.alphas**2 * np.square(self.coefficients).sum(axis=(0, 2))

    def fold_squares(self, folds: Folds) -> None:
        return None

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        y, roots = self.data.y[:, None, :], self.roots[:, None, None]
        if folds.one_by_one:
            residuals = self.coefficients / self.dual.diagonal()[:, :, None]
            yield HeldOut(0, np.arange(len(self.data)), y - residuals / roots)
        elif folds.trains_on_the_rest:
            dual, coefficients = self.dual, self.coefficients
            found = fan_out(lambda test: dual.held_out(test, coefficients), folds.tests)
            for fold, (test, residuals) in enumerate(zip(folds.tests, found, strict=True)):
                yield HeldOut(fold, test, y[test] - residuals / roots[test])
        else:
            yield from self.refit_folds(folds)


class GaussianKernelPath(ExactKernelPath):
    """The Gaussian kernel is also Differentiable, by its penalty and its length scales."""

    def gradient(self, candidate: Params, folds: Folds, scored: Floats) -> Gradient:
        path = GaussianKernelPath(self.family, self.data, [candidate], self.options)
        if folds.trains is None:
            error, slopes = path.error_and_slopes(
                None if folds.one_by_one else list(folds.tests), scored
            )
        else:
            error, slopes = 0.0, np.zeros(1 + len(self.basis.lengths))
            for train, test in zip(folds.trains, folds.tests, strict=True):
                rows = np.append(test, train)
                own_error, own = path._on(rows).error_and_slopes(
                    [np.arange(len(test))], scored[rows]
                )
                error, slopes = error + own_error, slopes + own
        names = [self.data.schema.names[source] for source in self.data.encoder.sources]
        by_length = LENGTH_SCALE.slopes_by_key(candidate, names, slopes[1:])
        return Gradient(error, by_length | {"alpha": slopes[0]})

    def error_and_slopes(self, tests: list[Ints] | None, scored: Floats) -> tuple[float, Floats]:
        """By the log of alpha, then of each column's length scale."""
        error, derivative = held_out_gradient(self.dual, self.y, tests, scored)
        points = self.basis.points
        weighted = derivative * np.outer(self.roots, self.roots) * gaussian(points, points)
        by_alpha = self.alphas[0] * np.trace(derivative)
        return error, np.append(by_alpha, scale_gradient(weighted, points))
