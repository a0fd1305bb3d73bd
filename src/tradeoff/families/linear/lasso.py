"""Linear regression with a penalty that sets some coefficients to zero."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints, Params, blocks
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds
from tradeoff.families.family import Family, Problem
from tradeoff.families.hyperparameter import Hyperparameter, Values
from tradeoff.families.linear.basis import LinearPredictor
from tradeoff.families.linear.design import Design, SufficientStats
from tradeoff.families.linear.family import ALPHA
from tradeoff.families.linear.least_squares import LeastSquaresPath
from tradeoff.families.linear.likelihood import GlmPath, information
from tradeoff.families.linear.ridge import Ridge, refuse_high_rank
from tradeoff.families.path import FitOptions, HeldOut, Path
from tradeoff.losses.loss import Loss
from tradeoff.search.space import Space
from tradeoff.solvers.glm.paths import PathFits, lasso_path, ridge_path
from tradeoff.solvers.squares.elastic_net import elastic_net
from tradeoff.solvers.squares.gram import Gram, LostDigitsError
from tradeoff.solvers.squares.qr import QR

L1_RATIO = Hyperparameter("l1_ratio", most=1, points=5, stiffens=True)

# Default alphas, as shares of the least that zeroes every coefficient. The first is larger, so that
# it zeroes them in the folds too. Steps are fine where noisy data have their best fit, and coarse
# from there to no visible shrinkage.
_SHARES = np.concatenate([[2], np.geomspace(1, 4e-3, 29), np.geomspace(2.5e-3, 1e-6, 10)])
# With more columns than rows, small alphas all but interpolate and are the slowest to fit.
_WIDE_SHARES = np.concatenate([[2], np.geomspace(1, 0.015, 24), [0.01, 0.006, 0.003, 1e-3, 1e-4]])
# Under a likelihood each alpha takes several fits, and the tiniest all but separate the classes.
_GLM_SHARES = np.concatenate([[2], np.geomspace(1, 0.02, 14), [0.01, 4e-3, 1e-3, 1e-4]])
_GLM_EVEN_POINTS = 30
_EVEN_POINTS = 100  # the size of a default grid whose best part cannot be foreseen
_MOST_RIDGE = 1e3  # a ridge penalty this many times a column's variance leaves nearly nothing
_MOST_DEFAULT_RANK = 1_000  # beyond this, a path takes many seconds for each fold
_UNCONVERGED = (
    "the solver did not converge, as happens when columns nearly repeat each other and alpha is "
    "tiny. Use a larger alpha, or Ridge."
)


@dataclass(frozen=True, repr=False)
class Lasso(Family):
    """A sparse linear model: Tibshirani's lasso, or Zou and Hastie's elastic net.

    As scikit-learn's `ElasticNet` does, it minimises half the mean squared error plus
    alpha·(l1_ratio·‖w‖₁ + (1 − l1_ratio)·‖w‖²/2). The intercept is free, and several targets are
    fitted separately. Under another loss the deviance replaces the squared error, as in glmnet.

    Each hyperparameter is one value, a list to try, or a `Range`.

    Parameters
    ----------
    alpha
        The penalty; 0 is least squares. Left out, it runs down from where every coefficient is 0.
    l1_ratio
        The share of the penalty that is on absolute values: 1 is the lasso, and 0 is ridge.
    standardize
        Whether the penalty is on the coefficients of scaled columns, so that units do not matter.

    Examples
    --------
    >>> from tradeoff import fit
    >>> fit([-1, 1], [-3, 3], Lasso(alpha=1)).predict([1]).round(6)
    array([2.])
    """

    kind: ClassVar[str] = "lasso"
    hyperparameters: ClassVar[tuple[Hyperparameter, ...]] = (ALPHA, L1_RATIO)
    main_hyperparameter: ClassVar[str] = "alpha"
    readable: ClassVar[bool] = True
    swept: ClassVar[tuple[str, ...]] = ("alpha",)
    losses: ClassVar[type] = Loss

    alpha: Values = None
    l1_ratio: Values = 1
    standardize: bool = True

    def dimensions(self, data: Dataset) -> Space:
        refuse_high_rank("Lasso", data)
        ratios = L1_RATIO.space(self.l1_ratio, 1)
        default = None
        if self.alpha is None:
            default = self._default_alphas(data, min(ratios[L1_RATIO.name].grid))
        return ALPHA.space(self.alpha, default, complete=True) | ratios

    def _default_alphas(self, data: Dataset, l1_ratio: float) -> Floats:
        """From no visible shrinkage to the constant."""
        spreads, covariances = _spreads_and_covariances(data)
        unit = information(data)
        varies = spreads > 0
        if not covariances[varies].any():  # every alpha gives the constant
            return np.ones(1)
        correlated = covariances[varies] / spreads[varies]  # as if the columns were scaled
        sizes = np.ones(1) if self.standardize else spreads[varies]
        zeroing = (correlated * sizes).max()
        if l1_ratio == 1 and self.standardize:
            shares = _WIDE_SHARES if varies.sum() >= len(data) else _SHARES
            if not data.target.squared:
                shares = _GLM_SHARES
            return np.asarray(zeroing * shares[::-1])
        low = _SHARES[-1] * correlated.max() * sizes.min()
        if l1_ratio < 1:  # the squared part of the penalty does not follow the units of y
            low = min(low, _SHARES[-1] * unit * sizes.min() ** 2)
        high = (
            _SHARES[0] * zeroing / l1_ratio if l1_ratio else _MOST_RIDGE * unit * sizes.max() ** 2
        )
        return np.geomspace(low, high, _EVEN_POINTS if data.target.squared else _GLM_EVEN_POINTS)

    def unsuited_to(self, data: Dataset) -> str | None:
        if min(len(data), len(data.encoder.sources)) > _MOST_DEFAULT_RANK:
            return f"over {_MOST_DEFAULT_RANK:,} rows and columns"
        return None

    def is_line(self, candidate: Params) -> bool:
        return True

    def path_class(self, problem: Problem) -> type[Path]:
        return LassoPath if problem.target.squared else LikelihoodLassoPath


def _spreads_and_covariances(data: Dataset) -> tuple[Floats, Floats]:
    """Each column's standard deviation, and its largest covariance with a target's gradient."""
    X, shares = data.matrix, data.weights / data.weights.sum()
    loss = data.target.loss
    eta = np.tile(loss.link(loss.best_constant(data.y, data.weights)), (len(data), 1))
    y = loss.cost_and_gradient(data.y, eta)[1]
    y = (y - data.mean(y)) * shares[:, None]
    means, squares = np.zeros((2, X.shape[1]))
    cross = np.zeros((y.shape[1], X.shape[1]))
    centre = X[data.weights.argmax()]  # one of the rows, so that a constant column becomes 0
    for block in blocks(len(X), X.shape[1]):
        shifted = X[block] - centre
        means += shares[block] @ shifted
        cross += y[block].T @ shifted
        squares += shares[block] @ np.square(shifted, out=shifted)
    return np.sqrt(np.maximum(squares - means**2, 0)), abs(cross).max(axis=0)


class LassoPath(Path):
    """It SharesFolds, SumsSquares and is Iterative. Its columns and statistics are a line's."""

    def __init__(
        self, family: Lasso, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        plain = Ridge(0, standardize=family.standardize)
        self.line = LeastSquaresPath(plain, data, [{"alpha": 0.0}], options)
        self.alphas = self.values_of("alpha")

    def threads(self) -> AbstractContextManager[None]:
        return self.line.threads()

    @cached_property
    def scales(self) -> Floats:
        """What each column's coefficient is multiplied by in the penalty."""
        if not self.family.standardize:
            return np.ones(self.line.design.width - 1)
        variances = self.line.whole.variances()[1:] / self.data.weights.sum()
        return np.sqrt(np.where(variances > 0, variances, 1.0))

    def _fitted(self, stats: SufficientStats, rows: Ints | None) -> LinearPredictor:
        """`stats` stands for the `rows`."""
        line, penalised = self.line, self.alphas > 0
        coefficients = np.empty((line.design.width, len(self.alphas), self.data.y.shape[1]))
        if penalised.any():
            ratio = self.candidates[0][L1_RATIO.name]
            alphas = self.alphas[penalised]
            coefficients[:, penalised] = elastic_net(stats, self.scales, alphas, ratio)
        failed = penalised & np.isnan(coefficients).any(axis=(0, 2))
        self.failures |= dict.fromkeys(np.flatnonzero(failed).tolist(), _UNCONVERGED)
        if not penalised.all():
            coefficients[:, ~penalised] = line.fit(rows).coefficients
        return line.design.predictor(coefficients, line.offset)

    @cached_property
    def _whole(self) -> LinearPredictor:
        return self._fitted(self.line.whole, None)

    def fit(self, rows: Ints | None = None) -> LinearPredictor:
        return self._whole if rows is None else self._fitted(self.line.stats_of(rows), rows)

    def working_edf(self) -> Floats:
        slopes = self._whole.coefficients[1:]
        counts = 1 + slopes.any(axis=2).sum(axis=0)
        return np.where(np.isnan(slopes).any(axis=(0, 2)), np.nan, counts)

    def complexity(self) -> Floats:
        return self.working_edf()

    def deficient(self) -> Bools:
        plain = self.alphas == 0
        return plain & self.line.deficient() if plain.any() else plain

    def _keeps_stats(self, folds: Folds) -> bool:
        """Whether each fold has a Gram matrix. Otherwise each is fitted from its own rows."""
        return self.line.route is Gram and self.line.keeps_stats(folds)

    def _fold_fits(self, folds: Folds) -> Iterator[LinearPredictor]:
        for fold, stats in enumerate(self.line.train_stats(folds)):
            yield self._fitted(stats, folds.train(fold))

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        if not self._keeps_stats(folds):
            yield from self.refit_folds(folds)
            return
        for fold, fits in enumerate(self._fold_fits(folds)):
            for piece in self.predict_in_blocks(fits, self.data, folds.tests[fold]):
                yield HeldOut(fold, *piece)

    def fold_squares(self, folds: Folds) -> Floats | None:
        if not self._keeps_stats(folds):
            return None
        pairs = zip(self.line.test_stats(folds), self._fold_fits(folds), strict=True)
        try:
            return np.array([test.rss(fits.coefficients) for test, fits in pairs])
        except LostDigitsError:
            return None

    def training_squares(self) -> Floats:
        coefficients = self._whole.coefficients
        try:
            return self.line.whole.rss(coefficients)
        except LostDigitsError:
            return self.line.stats_of(np.arange(len(self.data)), QR).rss(coefficients)


class LikelihoodLassoPath(GlmPath):
    """The lasso under a loss other than squared error."""

    def designed(self) -> Design:
        return Ridge(0).design(self.data, [{"alpha": 0.0}], self.options)

    @cached_property
    def scales(self) -> Floats:
        """What each column's coefficient is multiplied by in the penalty."""
        if not self.family.standardize:
            return np.ones(self.design.width - 1)
        variances = self.stats.variances()[1:] / self.data.weights.sum()
        return np.sqrt(np.where(variances > 0, variances, 1.0))

    def solve(self, rows: Ints | slice, trains: Sequence[Ints] = ()) -> PathFits:
        data, alphas, found = self.data, self.values_of("alpha"), self.unfitted(len(trains))
        problem = self.columns[rows], data.y[rows], data.weights[rows], data.target.loss
        if len(held := np.flatnonzero(alphas > 0)):
            penalty = self.scales, alphas[held], self.candidates[0][L1_RATIO.name]
            found.put(held, lasso_path(*problem, *penalty, trains, self.tolerance))
        if len(plain := np.flatnonzero(alphas == 0)):
            free = np.zeros((len(plain), self.design.width))
            found.put(plain, ridge_path(*problem, free, trains=trains))
        return found

    def complexity(self) -> Floats:
        return 1.0 + self.whole.coefficients[1:].any(axis=2).sum(axis=0)
