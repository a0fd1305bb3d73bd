"""The kernel's two paths: exact in the dual, and at a low rank for many rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag, lapack

from tradeoff.base.types import Floats, Ints, Params
from tradeoff.data.dataset import Dataset
from tradeoff.data.folds import Folds
from tradeoff.families.basis import LinearPredictor
from tradeoff.families.linear import LinearPath, Run, Summary
from tradeoff.families.path import Gradient, HeldOut, Path, Setting, by_name
from tradeoff.families.scaling import Scaling, middle
from tradeoff.linalg.kernel import Dual, gaussian, held_out_gradient, scale_gradient
from tradeoff.runtime.seeds import stream
from tradeoff.runtime.threads import fan_out

RANK = 600
_POOL = 1_500  # rows among which the landmarks are chosen
_PANEL = 120  # columns of a triangular product taken at once


@dataclass(frozen=True, eq=False)
class KernelBasis:
    """The constant, a bump at each of the `points`, and the features times √`slope` if any."""

    scaling: Scaling
    lengths: Floats
    points: Floats  # scaled, and divided by the lengths
    slope: float

    @property
    def width(self) -> int:
        return 1 + len(self.points) + len(self.lengths) * (self.slope > 0)

    def lines(self, points: Floats) -> Floats:
        return points * (self.lengths * np.sqrt(self.slope)) if self.slope else points[:, :0]

    def rows(self, X: Floats) -> Floats:
        points = self.scaling(X) / self.lengths
        return np.hstack([np.ones((len(X), 1)), gaussian(points, self.points), self.lines(points)])

    def matrix(self) -> Floats:
        """The kernel between the points."""
        kernel, lines = gaussian(self.points, self.points), self.lines(self.points)
        if self.slope:
            kernel += lines @ lines.T
        return kernel


class ExactKernelPath(Path):
    """One eigendecomposition gives every penalty, and every fold of a partition."""

    def __init__(
        self, data: Dataset, candidates: list[Params], setting: Setting, basis: KernelBasis
    ) -> None:
        super().__init__(data, candidates, setting)
        self.basis, self.alphas = basis, self.values_of("alpha")
        self.roots, self.offset = np.sqrt(data.weights), middle(data.y)
        self.y = (data.y - self.offset) * self.roots[:, None]

    def _on(self, rows: Ints) -> "ExactKernelPath":
        basis = replace(self.basis, points=self.basis.points[rows])
        part = ExactKernelPath(self.data.take(rows), self.candidates, self.setting, basis)
        part.failures = self.failures
        return part

    @cached_property
    def dual(self) -> Dual:
        dual = Dual.of(self.basis.matrix(), self.roots, self.alphas)
        for index in np.flatnonzero(~dual.sound).tolist():
            self.failures[index] = "alpha is lost in the rounding of the kernel; raise it"
        return dual

    @cached_property
    def coefficients(self) -> Floats:
        return np.where(self.dual.sound[:, None], self.dual.apply(self.y), np.nan)

    def fit(self, rows: Ints | None = None) -> LinearPredictor:
        if rows is not None:
            return self._on(rows).fit()
        bumps = self.coefficients * self.roots[:, None, None]
        lines = np.tensordot(self.basis.lines(self.basis.points).T, bumps, 1)
        # The intercept makes the weighted residuals add up to zero.
        reach = self.data.mean(self.basis.matrix())
        intercept = self.data.mean(self.data.y - self.offset) - np.tensordot(reach, bumps, 1)
        return LinearPredictor(
            self.basis, np.concatenate([intercept[None], bumps, lines]), self.offset
        )

    def edf(self) -> Floats:
        return len(self.data) - self.alphas * self.dual.diagonal().sum(axis=0)

    def training_errors(self) -> Floats:
        return self.alphas**2 * np.square(self.coefficients).sum(axis=(0, 2))

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        roots = self.roots[:, None, None]
        if folds.one_by_one:
            residuals = self.coefficients / self.dual.diagonal()[:, :, None] / roots
            yield HeldOut(0, np.arange(len(self.data)), residuals)
        elif folds.trains is None:
            dual, coefficients = self.dual, self.coefficients
            found = fan_out(lambda test: dual.held_out(test, coefficients), folds.tests)
            for fold, (test, residuals) in enumerate(zip(folds.tests, found, strict=True)):
                yield HeldOut(fold, test, residuals / roots[test])
        else:
            yield from super().held_out(folds)

    def gradient(self, folds: Folds, scored: Floats) -> Gradient:
        if folds.trains is None:
            error, slopes = self._gradient(None if folds.one_by_one else list(folds.tests), scored)
        else:
            error, slopes = 0.0, np.zeros(1 + len(self.basis.lengths))
            for train, test in zip(folds.trains, folds.tests, strict=True):
                rows = np.append(test, train)
                part = self._on(rows)._gradient([np.arange(len(test))], scored[rows])
                error, slopes = error + part[0], slopes + part[1]
        names = [self.data.schema.names[source] for source in self.data.encoder.sources]
        by_length = by_name("length_scale", names, slopes[1:], self.candidates[0])
        return error, by_length | {"alpha": slopes[0]}

    def _gradient(self, tests: list[Ints] | None, scored: Floats) -> tuple[float, Floats]:
        """By the log of alpha, then of each column's length scale."""
        error, derivative = held_out_gradient(self.dual, self.y, tests, scored)
        points = self.basis.points
        weighted = derivative * np.outer(self.roots, self.roots) * gaussian(points, points)
        by_alpha = self.alphas[0] * np.trace(derivative)
        return error, np.append(by_alpha, scale_gradient(weighted, points))


@dataclass(frozen=True, eq=False)
class _Whitened:
    """The basis with its bumps times the upper triangular `turn`."""

    basis: KernelBasis
    turn: Floats

    @property
    def width(self) -> int:
        return self.basis.width

    def rows(self, X: Floats) -> Floats:
        rows = self.basis.rows(X)
        bumps = rows[:, 1 : 1 + len(self.turn)]
        for stop in range(len(self.turn), 0, -_PANEL):  # from the right, skipping the zeros
            panel = slice(max(stop - _PANEL, 0), stop)
            bumps[:, panel] = bumps[:, :stop] @ self.turn[:stop, panel]
        return rows


class LowRankKernelPath(LinearPath):
    """Ridge regression on bumps at a few landmarks (Nyström's approximation).

    The landmarks are the pivots of a Cholesky factorisation: each is the row that those before it
    explain least, and they stop when nothing is left to explain.
    """

    def __init__(
        self,
        data: Dataset,
        candidates: list[Params],
        setting: Setting,
        scaling: Scaling,
        lengths: Floats,
        slope: float,
    ) -> None:
        pool = stream(setting.seed, "landmarks").permutation(len(data))[:_POOL]
        points = scaling(data.matrix[pool]) / lengths
        factor, pivots, rank, _ = lapack.dpstrf(gaussian(points, points), tol=1e-10)
        rank = min(rank, RANK)
        self.bumps = KernelBasis(scaling, lengths, points[pivots[:rank] - 1], slope)
        inverse = lapack.dtrtri(np.triu(factor[:rank, :rank]))[0]
        self.turn = block_diag(1, inverse, np.eye(self.bumps.width - rank - 1))
        constant = np.arange(self.bumps.width) == 0
        super().__init__(data, candidates, setting, _Whitened(self.bumps, inverse), constant)

    def solve(self, summary: Summary) -> list[Run]:
        order = np.arange(len(self.candidates))
        return self.penalised(summary, order, 1.0 - self.discrete, self.alphas())

    def predictor(self, coefficients: Floats) -> LinearPredictor:
        return LinearPredictor(self.bumps, np.tensordot(self.turn, coefficients, 1), self.offset)
