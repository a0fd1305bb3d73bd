"""The kernel for many rows: ridge regression on bumps at a few landmarks (Nyström's method)."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Floats, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.kernel.basis import KernelBasis
from tradeoff.families.kernel.centres import OffRows
from tradeoff.families.linear.basis import LinearPredictor
from tradeoff.families.linear.design import Design, Penalty, SufficientStats, Unfit

LANDMARK_POOL = 1_500  # rows among which the landmarks are chosen
# The most landmarks. A pass over the rows costs their square, and more of them help the kernel
# alone, but hardly its blend with a network and boosting.
RANK = 600
_PANEL = 120  # how many columns of a triangular product are taken at once


@dataclass(frozen=True, eq=False)
class Whitened:
    """The basis with its bumps times the upper triangular `whitening`."""

    basis: KernelBasis
    whitening: Floats

    @classmethod
    def of(cls, basis: KernelBasis, whitening: Floats) -> "Whitened":
        """From what `KernelBasis.landmarks` gives, whose matrix also covers the other columns."""
        own = slice(1, 1 + len(basis.points))
        return cls(basis, whitening[own, own])

    @property
    def width(self) -> int:
        return self.basis.width

    def rows(self, X: Floats) -> Floats:
        rows = self.basis.rows(X)
        bumps = rows[:, 1 : 1 + len(self.whitening)]
        for stop in range(len(self.whitening), 0, -_PANEL):  # from the right, skipping the zeros
            panel = slice(max(stop - _PANEL, 0), stop)
            bumps[:, panel] = bumps[:, :stop] @ self.whitening[:stop, panel]
        return rows


class LandmarkDesign(Design):
    """Bumps at landmarks from the `pool`, whitened so that the kernel's penalty is a ridge.

    Given the pool's targets as `hidden`, its predictors hold no row.
    """

    def __init__(self, data: Dataset, pool: KernelBasis, hidden: Floats | None = None) -> None:
        self.pool, self.hidden = pool, hidden
        self.bumps, self.whitening = pool.landmarks(RANK)
        constant = np.arange(self.bumps.width) == 0
        super().__init__(data, Whitened.of(self.bumps, self.whitening), constant)

    def penalties(self, candidates: list[Params], whole: SufficientStats) -> list[Penalty | Unfit]:
        alphas = np.array([candidate["alpha"] for candidate in candidates])
        return [Penalty(np.arange(len(candidates)), np.where(self.discrete, 0.0, 1.0), alphas)]

    def predictor(self, coefficients: Floats, offset: Floats) -> LinearPredictor:
        fits = self.bumps, np.tensordot(self.whitening, coefficients, 1), offset
        if self.hidden is None:
            return LinearPredictor(*fits)
        return OffRows(*fits, self.bumps, self.pool.points, self.hidden)
