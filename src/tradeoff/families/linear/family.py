"""What the linear families share: a design for a solver to fit, and for most a ridge penalty."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from tradeoff.base.arrays import Floats, Params
from tradeoff.base.errors import TradeoffError, one_of
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family, Problem
from tradeoff.families.hyperparameter import FeatureValues, Hyperparameter
from tradeoff.families.linear.design import Design
from tradeoff.families.linear.least_squares import LeastSquaresPath
from tradeoff.families.linear.likelihood import LikelihoodPath, information
from tradeoff.families.path import FitOptions, Path
from tradeoff.losses.loss import Loss
from tradeoff.search.space import Range

ALPHA = Hyperparameter("alpha", stiffens=True)
ALPHA_PER_ROW = replace(ALPHA, name="alpha_per_row")
INTERCEPTS = ("free", "penalized", "none")
# The grid of alphas for any loss but squared error: about three for each factor of 10.
_GLM_POINTS = 20


class LinearFamily(Family):
    """A weighted sum of fixed columns. A subclass gives the `design`, and a path solves it."""

    readable: ClassVar[bool] = True
    losses: ClassVar[type] = Loss

    @abstractmethod
    def design(self, data: Dataset, candidates: list[Params], options: FitOptions) -> Design:
        """Columns that serve all these candidates."""

    def path_class(self, problem: Problem) -> type[Path]:
        return LeastSquaresPath if problem.target.squared else LikelihoodPath


@dataclass(frozen=True, repr=False, kw_only=True)
class Penalised(LinearFamily):
    """A linear family whose penalty is given as `alpha` or as `alpha_per_row`."""

    alpha_per_row: FeatureValues = None
    intercept: str = "free"

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("intercept", self.intercept, INTERCEPTS)
        if self.alpha_per_row is not None and getattr(self, ALPHA.name) is not None:
            raise TradeoffError("alpha and alpha_per_row are one penalty in two units. Give one.")

    @property
    def penalty(self) -> Hyperparameter:
        """The form in which the penalty was given."""
        name = ALPHA.name if self.alpha_per_row is None else ALPHA_PER_ROW.name
        return next(hyper for hyper in self.hyperparameters if hyper.name == name)

    @property
    def shrinks_to_mean(self) -> bool:
        return self.intercept == "free"

    def penalty_for(self, data: Dataset) -> Hyperparameter:
        """The penalty, with a coarser grid for any loss but squared error."""
        return self.penalty if data.target.squared else replace(self.penalty, points=_GLM_POINTS)

    def alpha_unit(self, data: Dataset, options: FitOptions) -> float:
        """The alpha that a penalty of 1 stands for, in the form in which it was given."""
        if self.alpha_per_row is None:
            return 1.0
        return options.train_weight or float(data.weights.sum())

    def given_penalties(self, candidates: list[Params]) -> Floats:
        """Each candidate's penalty in that form; 0 where it has none."""
        name = self.penalty.name
        return np.array([candidate.get(name, 0.0) for candidate in candidates], dtype=float)

    def has_penalty(self, candidate: Params, data: Dataset) -> bool:
        return bool(np.nan_to_num(self.penalty.by_column(candidate, data.schema.names)).any())


def default_alphas(data: Dataset, least_square: float, most_square: float) -> Range:
    """From no visible shrinkage to nearly all, for columns with these sums of squares."""
    if not data.target.squared:  # each alpha is a fit of its own, and the tiniest are the slowest
        unit = information(data)
        least = min(1e-4, 1e-2 / len(data))
        return Range(least * unit * least_square, 1e2 * unit * most_square, log=True)
    return Range(1e-8 * least_square, 1e3 * most_square, log=True)
