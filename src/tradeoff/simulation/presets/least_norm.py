"""Least squares on the first few of many features, on both sides of the interpolation threshold."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family, Problem
from tradeoff.families.hyperparameter import Hyperparameter, Values
from tradeoff.families.path import Fits, Path
from tradeoff.search.space import Space

FEATURES = Hyperparameter("features", least=1, integer=True)


@dataclass(frozen=True, repr=False)
class LeadingFeatures(Family):
    """Ridge with no intercept on the first `features` columns, which must be in general position.

    With `alpha` 0 it is least squares, or the interpolant of least norm if the rows are too few.
    """

    kind: ClassVar[str] = "least squares"
    hyperparameters: ClassVar[tuple[Hyperparameter, ...]] = (FEATURES,)
    main_hyperparameter: ClassVar[str] = "features"
    swept: ClassVar[tuple[str, ...]] = ("features",)

    features: Values = None
    alpha: float = 0

    def dimensions(self, data: Dataset) -> Space:
        """It can take no more features than there are, so the last is no edge."""
        return FEATURES.space(None, self.features, complete=True)

    def path_class(self, problem: Problem) -> type[Path]:
        return _LeadingPath


class _LeadingPath(Path):
    def fit(self, rows: Ints | None = None) -> Fits:
        kept = slice(None) if rows is None else rows
        X, y = self.data.matrix[kept], self.data.y[kept]
        coefficients = np.zeros((X.shape[1], len(self.candidates), y.shape[1]))
        for place, candidate in enumerate(self.candidates):
            count = candidate["features"]
            coefficients[:count, place] = _ridge(X[:, :count], y, self.family.alpha)
        return _Coefficients(coefficients)


def _ridge(X: Floats, y: Floats, alpha: float) -> Floats:
    """By the smaller of the two Gram matrices, which is the invertible one if `alpha` is 0."""
    rows, features = X.shape
    if features == rows and not alpha:  # nearly singular, so a Gram matrix would lose the digits
        return np.linalg.solve(X, y)
    if features < rows:
        return np.linalg.solve(X.T @ X + alpha * np.eye(features), X.T @ y)
    return X.T @ np.linalg.solve(X @ X.T + alpha * np.eye(rows), y)


@dataclass(frozen=True)
class _Coefficients:
    values: Floats  # (features, candidates, targets), or (features, targets) for one candidate

    def predict(self, X: Floats) -> Floats:
        return np.tensordot(X, self.values, 1)

    def predictor(self, candidate: int) -> "_Coefficients":
        return _Coefficients(self.values[:, candidate])


def least_norm_risk(theta: Floats, features: int, rows: int, noise: float) -> float:
    """The mean risk for standard normal features. It is infinite within 1 of `rows`.

    The features that are left out add to the variance `noise`, since they are independent.
    """
    if abs(features - rows) <= 1:
        return np.inf
    signal = float(np.square(theta[:features]).sum())
    unexplained = noise + float(np.square(theta[features:]).sum())
    if features < rows:
        return unexplained * (1 + features / (rows - features - 1))
    return signal * (1 - rows / features) + unexplained * (1 + rows / (features - rows - 1))
