"""A design says which columns a linear family adds up, and what their coefficients cost.

It does not find the coefficients: that is a solver's job, such as `least_squares.py`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.linear.basis import Basis, LinearPredictor
from tradeoff.solvers.squares.gram import Gram
from tradeoff.solvers.squares.qr import QR

SufficientStats = Gram | QR  # all that least squares needs to know of some rows


class Penalty(NamedTuple):
    """Some candidates, each of which pays its alpha times Σ diagonal·w² for coefficients w.

    A 0 on the diagonal leaves a column free, and infinity leaves it out. With a `rotation`, w
    holds the coefficients of the columns times that matrix.
    """

    candidates: Ints  # positions in the list that was asked about
    diagonal: Floats
    alphas: Floats
    rotation: Floats | None = None


class Unfit(NamedTuple):
    """Candidates whose penalty cannot be formed."""

    candidates: Ints
    cause: str


@dataclass(eq=False)
class Design(ABC):
    """The model's columns are those of the `basis`, times the `transform` if there is one."""

    data: Dataset
    basis: Basis
    discrete: Bools  # which of the model's columns hold only 0 and 1
    free_intercept: bool = True
    redundant: int = 0  # how many columns the coding of categories repeats
    transform: Floats | None = None
    normals: Floats | None = None  # if any, the coefficients w are held to normals·w ≥ 0

    @property
    def width(self) -> int:
        return len(self.discrete)

    @abstractmethod
    def penalties(self, candidates: list[Params], whole: SufficientStats) -> list[Penalty | Unfit]:
        """In as few groups as possible, since each costs a factorisation.

        `whole` stands for all the rows, for a penalty that depends on the columns' sizes.
        """

    def terms(self, candidates: list[Params]) -> Ints:
        """How many of the leading columns each candidate uses."""
        return np.full(len(candidates), self.width)

    def unpenalised(self, candidates: list[Params]) -> Bools:
        """Which candidates are plain least squares on their `terms`, and so share one factor."""
        return np.zeros(len(candidates), dtype=bool)

    def quick_gram(self, rows: Ints, y: Floats, weights: Floats | None) -> Gram | None:
        """The basis's Gram matrix on these rows, if there is a quicker way than writing it out.

        `y` and `weights` belong to those rows.
        """
        return None

    def in_basis(self, coefficients: Floats) -> Floats:
        """From the model's columns to the basis's, along the first axis."""
        if self.transform is None:
            return coefficients
        return np.tensordot(self.transform, coefficients, 1)

    def predictor(self, coefficients: Floats, offset: Floats) -> LinearPredictor:
        """`coefficients` is (model columns, candidates, targets)."""
        return LinearPredictor(self.basis, self.in_basis(coefficients), offset)


class TunableDesign(Design):
    """A design whose penalty is a smooth function of the hyperparameters, for gradient search."""

    @abstractmethod
    def diagonal(self, candidate: Params, whole: SufficientStats) -> Floats:
        """The candidate's penalty on each column."""

    @abstractmethod
    def by_hyperparameter(
        self, slopes: Floats, candidate: Params, whole: SufficientStats
    ) -> Params:
        """The chain rule, from slopes by the log of each column's penalty."""
