"""Linear regression with a ridge penalty."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import ClassVar

import numpy as np

from tradeoff.base.errors import TradeoffError
from tradeoff.base.types import Floats, Ints, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import by_feature
from tradeoff.families.hyper import FeatureValues, Hyper
from tradeoff.families.linear import Run, Summary
from tradeoff.families.monomials import NewtonBasis
from tradeoff.families.path import Setting, by_name
from tradeoff.families.penalty import ALPHA, ALPHA_PER_ROW, Penalised, default_alphas
from tradeoff.families.penalty_gradient import DifferentiablePath
from tradeoff.families.scaling import middle
from tradeoff.linalg.gram import Gram
from tradeoff.linalg.tridiagonal import ridge_coefficients
from tradeoff.search.space import Space

MOST_RANK = 10_000
_MANY = 20  # columns


@dataclass(frozen=True, repr=False)
class Ridge(Penalised):
    """Minimises ‖Xw − y‖² + `alpha`·‖w‖²; `alpha=0` is least squares.

    With `standardize`, the penalty is on the coefficients of scaled columns. `per_feature=True`,
    or a dict by column for `alpha`, gives each feature a penalty of its own.
    """

    kind: ClassVar[str] = "ridge"
    hypers: ClassVar[tuple[Hyper, ...]] = tuple(
        replace(hyper, by_feature=True) for hyper in (ALPHA, ALPHA_PER_ROW)
    )
    complexity: ClassVar[str] = "alpha"
    swept: ClassVar[tuple[str, ...]] = ("alpha", "alpha_per_row")

    alpha: FeatureValues = None
    _: KW_ONLY
    standardize: bool = True
    per_feature: bool = False

    def dimensions(self, data: Dataset) -> Space:
        if min(len(data), len(data.encoder.sources)) > MOST_RANK:
            raise TradeoffError(
                f"Ridge takes at most {MOST_RANK:,} columns once there are more rows than that, "
                f"and X has {len(data.encoder.sources):,}. Use fewer columns."
            )
        hyper = self.penalty
        value, default = getattr(self, hyper.name), None
        if value is None:
            squares: Floats = np.ones(1)
            if not self.standardize:
                squares = data.spread(data.matrix) ** 2
                squares += data.mean(data.matrix) ** 2 * (self.intercept != "free")
            squares = (squares[squares > 0] if squares.any() else np.ones(1)) * data.weights.sum()
            default = default_alphas(squares.min(), squares.max())
        if by_feature(self, hyper):
            return hyper.space_by_feature(value, data.schema, data.schema.names, default, True)
        return hyper.space(value, default, complete=True)

    def gradient_obstacle(self, data: Dataset) -> None:
        return None

    def is_line(self, candidates: list[Params]) -> bool:
        return True

    def path(self, data: Dataset, candidates: list[Params], setting: Setting) -> "RidgePath":
        return RidgePath(self, data, candidates, setting)


class RidgePath(DifferentiablePath):
    def __init__(
        self, family: Ridge, data: Dataset, candidates: list[Params], setting: Setting
    ) -> None:
        self.family = family
        free, self.constant = family.intercept == "free", family.intercept != "none"
        count = len(data.encoder.sources)
        centres, sample = middle(data.matrix), data.matrix[:: max(1, len(data) // 63)]
        # Columns that already straddle zero need no centring, which saves a pass over X.
        centred = count >= _MANY and (abs(centres) < 2 * middle(abs(sample - centres))).all()
        self.shift = centres * (free and not centred)
        terms = [()] * self.constant + [(index,) for index in range(count)]
        sets = int(data.encoder.redundant.sum())
        super().__init__(
            data,
            candidates,
            setting,
            NewtonBasis.of(list(terms), self.shift[:, None], np.ones((count, 1))),
            np.append([True] * self.constant, ~data.encoder.continuous).astype(bool),
            free_intercept=free,
            redundant=max(sets - (not self.constant), 0),
        )

    def summarise(self, rows: Ints, kind: type[Summary] | None = None) -> Summary:
        if (kind or self.kind) is not Gram or not self.constant or self.basis.width < _MANY:
            return super().summarise(rows, kind)
        data = self.data
        weights = data.weights[rows] if data.weighted else None
        return Gram.of_lines(data.matrix, rows, self.shift, data.y[rows] - self.offset, weights)

    def unit_penalty(self) -> Floats:
        """What each column's squared coefficient costs at alpha = 1."""
        free = self.family.intercept == "free"
        penalty = np.ones(self.basis.width)
        if self.family.standardize:
            squares = self.whole.variances() if free else self.whole.squares()
            penalty = np.where(squares > 0, squares / self.data.weights.sum(), 1.0)
        if self.constant:
            penalty[0] = not free
        return penalty

    def column_alphas(self, candidate: Params) -> Floats:
        """Each column's alpha, where features have their own. The intercept has their mean."""
        hyper = self.family.penalty
        alphas = hyper.by_column(candidate, self.data.schema.names)
        if hyper.name != "alpha":
            alphas *= self.setting.train_weight or self.data.weights.sum()
        return np.append([alphas.mean()] * self.constant, alphas[self.data.encoder.sources])

    def penalty(self) -> Floats:
        return self.unit_penalty() * self.column_alphas(self.candidates[0])

    def by_hyperparameter(self, slopes: Floats) -> Params:
        names, sources = self.data.schema.names, self.data.encoder.sources
        by_feature = np.bincount(sources, slopes[int(self.constant) :])
        if self.constant and slopes[0]:
            alphas = self.family.penalty.by_column(self.candidates[0], names)
            by_feature = by_feature + slopes[0] * alphas / alphas.sum()
        return by_name(self.family.penalty.name, names, by_feature, self.candidates[0])

    def coefficients_for(self, summary: Summary) -> Floats:
        shared = self.family.penalty.name in self.candidates[0] and self.family.intercept == "free"
        if shared and isinstance(summary, Gram) and self.basis.width >= _MANY:
            found = ridge_coefficients(summary, self.unit_penalty(), self.alphas())
            if found is not None:
                return found
        return super().coefficients_for(summary)

    def solve(self, summary: Summary) -> list[Run]:
        penalty, order = self.unit_penalty(), np.arange(len(self.candidates))
        if self.family.penalty.name in self.candidates[0]:
            return self.penalised(summary, order, penalty, self.alphas())
        return [
            run
            for index, c in zip(order[:, None], self.candidates, strict=True)
            for run in self.penalised(summary, index, penalty * self.column_alphas(c), np.ones(1))
        ]
