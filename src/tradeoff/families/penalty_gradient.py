"""The gradient of the held-out error by the penalties of a linear path.

With A = ΦᵀWΦ + diag(p), the coefficients move as ∂w/∂pₖ = −A⁻¹eₖwₖ, and the leverages alike.
"""

from abc import abstractmethod
from typing import Any

import numpy as np

from tradeoff.base.blocks import blocks
from tradeoff.base.types import Floats, Ints, Params
from tradeoff.data.folds import Folds
from tradeoff.families.linear import LinearPath, Summary, stable
from tradeoff.families.path import Gradient
from tradeoff.linalg.spectrum import Spectrum


class DifferentiablePath(LinearPath):
    """A linear path whose summaries do not depend on the candidate."""

    _splits: tuple[Any, list[tuple[Summary, Summary]]] | None = None

    @abstractmethod
    def penalty(self) -> Floats:
        """The one candidate's penalty on each column."""

    @abstractmethod
    def by_hyperparameter(self, slopes: Floats) -> Params:
        """From slopes by the log of each column's penalty."""

    def moved_to(self, family: Any, candidate: Params) -> "DifferentiablePath":
        self.candidates = [candidate]
        self.forget_fits()
        return self

    @stable
    def gradient(self, folds: Folds, scored: Floats) -> Gradient:
        if folds.one_by_one:
            error, slopes = self._leave_one_out_slopes(scored)
        else:
            parts = [self._split_slopes(*pair) for pair in self._summarised(folds, scored)]
            error, slopes = (np.sum(each, axis=0) for each in zip(*parts, strict=True))
        return error, self.by_hyperparameter(slopes * (self.penalty() > 0))

    def _spectrum(self, summary: Summary) -> Spectrum:
        return summary.penalised(self.penalty(), np.ones(1), self.discrete)

    def _summarised(self, folds: Folds, scored: Floats) -> list[tuple[Summary, Summary]]:
        key = id(folds), id(scored), self.kind
        if self._splits is None or self._splits[0] != key:
            tests = (test[scored[test] > 0] for test in folds.tests)
            pairs = zip(self.train_summaries(folds), tests, strict=True)
            self._splits = key, [(train, self.summarise(t)) for train, t in pairs if len(t)]
        return self._splits[1]

    def _split_slopes(self, train: Summary, test: Summary) -> tuple[float, Floats]:
        spectrum = self._spectrum(train)
        coefficients = spectrum.coefficients()
        slope = test.slope(coefficients[:, 0])
        # diag(p)·A⁻¹ as I − ΦᵀWΦ·A⁻¹, since the spectrum lacks directions that no row spans.
        pull = slope - train.times(spectrum.solve(slope))
        return float(test.errors(coefficients)[0]), -2 * (pull * coefficients[:, 0]).sum(axis=1)

    def _leave_one_out_slopes(self, scored: Floats) -> tuple[float, Floats]:
        spectrum = self._spectrum(self.whole)
        coefficients = spectrum.coefficients()[:, 0]
        error, slopes, unsafe = 0.0, np.zeros(len(coefficients)), list[Ints]()
        for block in blocks(len(self.data), self.basis.width):
            design, y = self.weighted_rows(block)
            design = design if self.transform is None else design @ self.transform
            reach = spectrum.solve(design.T).T
            room = 1 - np.einsum("rk,rk->r", reach, design)
            counts = scored[block] * (room > 1e-5)
            unsafe.append(np.flatnonzero(counts < scored[block]) + block.start)
            room = np.maximum(room, 1e-5)[:, None]
            residuals = (y - design @ coefficients) / room
            pulls = 2 * counts[:, None] * residuals / room
            error += float(counts @ np.square(residuals).sum(axis=1))
            slopes += ((reach.T @ pulls) * coefficients).sum(axis=1)
            slopes -= (pulls * residuals).sum(axis=1) @ np.square(reach)
        slopes *= self.penalty()
        for _, train, test in self.without_each(np.concatenate(unsafe)):
            part = self._split_slopes(train, test)
            error, slopes = error + part[0], slopes + part[1]
        return error, slopes
