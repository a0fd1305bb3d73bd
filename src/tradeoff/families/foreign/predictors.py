"""Fitted estimators as predictors of numbers, of positive means and of probabilities."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.losses.links import LEAST_PROBABILITY


@dataclass(frozen=True, eq=False)
class EstimatorPredictor:
    """One regressor for all targets, or one for each."""

    regressors: tuple[Any, ...]

    def predict(self, X: Any) -> Floats:
        parts = [np.asarray(regressor.predict(X), dtype=float) for regressor in self.regressors]
        return np.hstack([part.reshape(len(X), -1) for part in parts])


@dataclass(frozen=True, eq=False)
class PositivePredictor:
    """A regressor of counts or amounts, whose deviance is defined only for a mean above 0."""

    means: EstimatorPredictor

    def predict(self, X: Any) -> Floats:
        means = self.means.predict(X)
        if (means <= 0).any():
            raise ValueError(
                f"it predicts {np.nanmin(means):.3g}, but a mean count or amount is above 0. Use a "
                "regressor with a log link, such as PoissonRegressor, or one that smooths more."
            )
        return means


@dataclass(frozen=True, eq=False)
class ClassifierPredictor:
    """A classifier's probabilities, with a column for every class, even one that it never saw.

    A probability of 0 can cost without limit, so a row that has one gets a `share` of the
    `constant` mixed in, as in `shrunk_to_constant`. Other rows stay as the classifier gives them.
    """

    fitted: EstimatorPredictor  # holds the classifier, or nothing if the rows had one class
    columns: Ints  # the class of each of the classifier's own columns
    constant: Floats  # (classes,)
    share: float

    def predict(self, X: Any) -> Floats:
        probabilities = np.zeros((len(X), len(self.constant)))
        classifiers = self.fitted.regressors
        probabilities[:, self.columns] = classifiers[0].predict_proba(X) if classifiers else 1.0
        probabilities /= probabilities.sum(axis=1, keepdims=True)  # some are in single precision
        certain = (probabilities < LEAST_PROBABILITY).any(axis=1)
        probabilities[certain] += self.share * (self.constant - probabilities[certain])
        return probabilities
