"""The gradient of the held-out squared error by the penalties of a design.

With A = ΦᵀWΦ + diag(p), the coefficients move as ∂w/∂pₖ = −A⁻¹eₖwₖ, and the leverages alike.
"""

import operator
from typing import Any

import numpy as np

from tradeoff.base.arrays import Floats, Ints, Params, blocks
from tradeoff.data.splits.folds import Folds
from tradeoff.families.abilities import Gradient
from tradeoff.families.linear.design import SufficientStats, TunableDesign
from tradeoff.families.linear.least_squares import (
    LEAST_ONE_MINUS_LEVERAGE,
    LeastSquaresPath,
    retried_on_qr,
)
from tradeoff.solvers.squares.qr import QR
from tradeoff.solvers.squares.spectrum import Spectrum


class DifferentiablePath(LeastSquaresPath):
    """Only the penalty changes from one candidate to the next, so all share the statistics."""

    design: TunableDesign
    _splits: tuple[Any, list[tuple[SufficientStats, SufficientStats]]] | None = None

    @retried_on_qr
    def gradient(self, candidate: Params, folds: Folds, scored: Floats) -> Gradient:
        splits = [] if folds.one_by_one else self._split_stats(folds, scored)
        penalty = self.design.diagonal(candidate, self.whole)
        if folds.one_by_one:
            error, slopes = self._leave_one_out_slopes(penalty, scored)
        else:
            parts = [self._split_slopes(penalty, train, test) for train, test in splits]
            error, slopes = (np.sum(each, axis=0) for each in zip(*parts, strict=True))
        slopes = np.where(penalty > 0, slopes, 0)
        return Gradient(error, self.design.by_hyperparameter(slopes, candidate, self.whole))

    def _spectrum(self, penalty: Floats, stats: SufficientStats) -> Spectrum:
        return stats.penalised(penalty, np.ones(1), self.design.discrete)

    def _split_stats(
        self, folds: Folds, scored: Floats
    ) -> list[tuple[SufficientStats, SufficientStats]]:
        """Each split's training rows and scored test rows, kept for the next step of a search."""
        key = folds, scored, self.route
        if self._splits is None or not all(map(operator.is_, self._splits[0], key)):
            tests = (test[scored[test] > 0] for test in folds.tests)
            pairs = zip(self.train_stats(folds), tests, strict=True)
            self._splits = key, [(train, self.stats_of(t)) for train, t in pairs if len(t)]
        return self._splits[1]

    def _split_slopes(
        self, penalty: Floats, train: SufficientStats, test: SufficientStats
    ) -> tuple[float, Floats]:
        spectrum = self._spectrum(penalty, train)
        coefficients = spectrum.coefficients()
        slope = test.half_gradient(coefficients[:, 0])
        # diag(p)·A⁻¹ as I − ΦᵀWΦ·A⁻¹, since the spectrum lacks directions that no row spans.
        pull = slope - train.times(spectrum.solve(slope))
        return float(test.rss(coefficients)[0]), -2 * (pull * coefficients[:, 0]).sum(axis=1)

    def _leave_one_out_slopes(self, penalty: Floats, scored: Floats) -> tuple[float, Floats]:
        spectrum, transform = self._spectrum(penalty, self.whole), self.design.transform
        coefficients = spectrum.coefficients()[:, 0]
        error, slopes, unsafe = 0.0, np.zeros(len(coefficients)), list[Ints]()
        for block in blocks(len(self.data), self.basis.width):
            columns, y = self.weighted_rows(block)
            columns = columns if transform is None else columns @ transform
            solved = spectrum.solve(columns.T).T
            one_minus_leverage = 1 - np.einsum("rk,rk->r", solved, columns)
            counts = np.where(one_minus_leverage > LEAST_ONE_MINUS_LEVERAGE[QR], scored[block], 0)
            unsafe.append(np.flatnonzero(counts < scored[block]) + block.start)
            divisors = np.maximum(one_minus_leverage, LEAST_ONE_MINUS_LEVERAGE[QR])[:, None]
            residuals = (y - columns @ coefficients) / divisors
            pulls = 2 * counts[:, None] * residuals / divisors
            error += float(counts @ np.square(residuals).sum(axis=1))
            slopes += ((solved.T @ pulls) * coefficients).sum(axis=1)
            slopes -= (pulls * residuals).sum(axis=1) @ np.square(solved)
        slopes *= penalty
        for _, train, test in self.without_each(np.concatenate(unsafe)):
            row_error, row_slopes = self._split_slopes(penalty, train, test)
            error, slopes = error + row_error, slopes + row_slopes
        return error, slopes
