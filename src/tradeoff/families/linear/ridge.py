"""Linear regression with a ridge penalty."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

import numpy as np

from tradeoff.base.arrays import Floats, Ints, Params
from tradeoff.base.errors import TradeoffError
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Problem
from tradeoff.families.hyperparameter import FeatureValues, Hyperparameter
from tradeoff.families.linear.design import Penalty, SufficientStats, TunableDesign, Unfit
from tradeoff.families.linear.family import ALPHA, ALPHA_PER_ROW, Penalised, default_alphas
from tradeoff.families.linear.gradient import DifferentiablePath
from tradeoff.families.linear.monomials import NewtonBasis
from tradeoff.families.path import FitOptions, Path
from tradeoff.families.scaling import middle, some_rows
from tradeoff.search.space import Space
from tradeoff.solvers.squares.gram import Gram

MOST_RANK = 10_000  # its factorisation then takes minutes and gigabytes
_WIDE = 20  # with this many columns, copying the matrix costs as much as its products


@dataclass(frozen=True, repr=False)
class Ridge(Penalised):
    """A linear model that minimises ‖Xw − y‖² + alpha·‖w‖² (Hoerl and Kennard's ridge).

    Each hyperparameter is one value, a list to try, a `Range`, or left out for the data to decide.

    Parameters
    ----------
    alpha
        The penalty; 0 is least squares. A dict by column gives each feature its own.
    standardize
        Whether the penalty is on the coefficients of scaled columns, so that units do not matter.
    per_feature
        Whether to tune a penalty for each feature.
    alpha_per_row
        The penalty as `alpha` over the number of rows, or over their total weight.
    intercept
        "free" (not penalised), "penalized" or "none".

    Examples
    --------
    >>> from tradeoff import fit
    >>> fit([-1, 1], [-3, 3], Ridge(alpha=1)).predict([1]).round(6)
    array([2.])
    """

    kind: ClassVar[str] = "ridge"
    hyperparameters: ClassVar[tuple[Hyperparameter, ...]] = tuple(
        replace(hyper, by_feature=True) for hyper in (ALPHA, ALPHA_PER_ROW)
    )
    main_hyperparameter: ClassVar[str] = "alpha"
    swept: ClassVar[tuple[str, ...]] = ("alpha", "alpha_per_row")

    alpha: FeatureValues = None
    _: KW_ONLY
    standardize: bool = True
    per_feature: bool = False

    def dimensions(self, data: Dataset) -> Space:
        refuse_high_rank("Ridge", data)
        hyper = self.penalty_for(data)
        value, default = getattr(self, hyper.name), None
        if value is None:
            squares: Floats = np.ones(1)
            if not self.standardize:
                squares = data.spread(data.matrix) ** 2
                if self.intercept != "free":
                    squares += data.mean(data.matrix) ** 2
            squares = (squares[squares > 0] if squares.any() else np.ones(1)) * data.weights.sum()
            default = default_alphas(data, squares.min(), squares.max())
        if self.per_feature or isinstance(value, dict):
            return hyper.space_by_feature(value, data.schema, data.schema.names, default, True)
        return hyper.space(value, default, complete=True)

    def is_line(self, candidate: Params) -> bool:
        return True

    def design(self, data: Dataset, candidates: list[Params], options: FitOptions) -> "LineDesign":
        return LineDesign(self, data, self.alpha_unit(data, options))

    def path_class(self, problem: Problem) -> type[Path]:
        return DifferentiablePath if problem.target.squared else super().path_class(problem)


def refuse_high_rank(family: str, data: Dataset) -> None:
    if min(len(data), len(data.encoder.sources)) > MOST_RANK:
        raise TradeoffError(
            f"{family} takes at most {MOST_RANK:,} columns once there are more rows than that, "
            f"and X has {len(data.encoder.sources):,}. Use fewer columns."
        )


class LineDesign(TunableDesign):
    """The constant, unless there is no intercept, and then each column of the matrix."""

    def __init__(self, family: Ridge, data: Dataset, alpha_unit: float) -> None:
        self.family, self.alpha_unit = family, alpha_unit
        self.constants = 0 if family.intercept == "none" else 1
        free, count = family.intercept == "free", len(data.encoder.sources)
        self.shift = _centres(data.matrix) if free else np.zeros(count)
        terms = [()] * self.constants + [(index,) for index in range(count)]
        sets = int(data.encoder.redundant.sum())
        super().__init__(
            data,
            NewtonBasis.of(list(terms), self.shift[:, None], np.ones((count, 1))),
            np.append([True] * self.constants, ~data.curved).astype(bool),
            free_intercept=free,
            redundant=sets if self.constants else max(sets - 1, 0),
        )

    def quick_gram(self, rows: Ints, y: Floats, weights: Floats | None) -> Gram | None:
        if not self.constants or self.width < _WIDE:
            return None
        return Gram.of_lines(self.data.matrix, rows, self.shift, y, weights)

    def penalties(self, candidates: list[Params], whole: SufficientStats) -> list[Penalty | Unfit]:
        order = np.arange(len(candidates))
        if self.family.penalty.name in candidates[0]:
            alphas = self.family.given_penalties(candidates) * self.alpha_unit
            return [Penalty(order, self._unit_penalty(whole), alphas)]
        return [
            Penalty(place, self.diagonal(candidate, whole), np.ones(1))
            for place, candidate in zip(order[:, None], candidates, strict=True)
        ]

    def _unit_penalty(self, whole: SufficientStats) -> Floats:
        """What each column's squared coefficient costs at alpha = 1."""
        penalty = np.ones(self.width)
        if self.family.standardize:
            squares = whole.variances() if self.free_intercept else whole.squares()
            penalty = np.where(squares > 0, squares / self.data.weights.sum(), 1.0)
        penalty[: self.constants] = 0 if self.free_intercept else 1
        return penalty

    def diagonal(self, candidate: Params, whole: SufficientStats) -> Floats:
        """Where features have alphas of their own, a penalised intercept has their mean."""
        alphas = self.family.penalty.by_column(candidate, self.data.schema.names) * self.alpha_unit
        by_column = np.append([alphas.mean()] * self.constants, alphas[self.data.encoder.sources])
        return self._unit_penalty(whole) * by_column

    def by_hyperparameter(
        self, slopes: Floats, candidate: Params, whole: SufficientStats
    ) -> Params:
        names, hyper = self.data.schema.names, self.family.penalty
        by_feature = np.bincount(self.data.encoder.sources, slopes[self.constants :])
        if self.constants and slopes[0]:
            alphas = hyper.by_column(candidate, names)
            by_feature = by_feature + slopes[0] * alphas / alphas.sum()
        return hyper.slopes_by_key(candidate, names, by_feature)


def _centres(X: Floats) -> Floats:
    """Zero for a wide matrix whose columns already straddle zero, which saves a pass over it."""
    centres = middle(X)
    straddle = abs(centres) < 2 * middle(abs(some_rows(X) - centres))
    return np.zeros(len(centres)) if len(centres) >= _WIDE and straddle.all() else centres
