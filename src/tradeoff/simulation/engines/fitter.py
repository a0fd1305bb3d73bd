"""Fitting every candidate to one design at a time."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Floats, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.abilities import Smoother
from tradeoff.families.family import Family
from tradeoff.families.path import FitOptions
from tradeoff.families.predicting import fit_and_predict
from tradeoff.simulation.engines.replicates import Draw, Failures
from tradeoff.simulation.experiment import Experiment


def corners(features: int) -> Floats:
    """The origin and the unit vectors, where a linear model's predictions give its coefficients."""
    return np.eye(features + 1, features, -1)


def as_coefficients(at_corners: Floats) -> Floats:
    """From predictions (..., corners, columns) to the intercept and then the slopes."""
    origin = at_corners[..., :1, :]
    return np.concatenate([origin, at_corners[..., 1:, :] - origin], axis=-2)


def shares_design(experiment: Experiment, family: Family) -> bool:
    """Whether several training sets can be fitted at once, as so many targets of one smoother."""
    fixed = experiment.distribution.additive and experiment.fixed is not None
    return fixed and family.offers(Smoother, experiment.pilot)


class ColumnFits(NamedTuple):
    """A smoother's fits to several columns of values on one design."""

    predictions: Floats  # (candidates, points, columns)
    coefficients: Floats  # (candidates, terms, columns)
    residual_squares: Floats  # summed over the design, (candidates, columns)


class ReplicateFits(NamedTuple):
    """The fits to the training sets of one `Draw`."""

    predictions: Floats  # (replicates, candidates, points, targets)
    coefficients: Floats  # (replicates, candidates, terms, targets)
    train: Floats  # the mean loss on the training rows, (replicates, candidates)


@dataclass
class Fitter:
    """Its fits predict at `points`. Their coefficients have no terms unless they are `linear`."""

    experiment: Experiment
    family: Family
    candidates: list[Params]
    points: Floats
    linear: bool = False
    failures: Failures = field(default_factory=dict)

    def _fit(self, data: Dataset) -> tuple[Floats, Floats, Floats]:
        """Predictions and coefficients as in `ColumnFits`, and fits (rows, candidates, columns)."""
        inputs = [data.values, self.points]
        if self.linear:
            inputs.append(corners(self.points.shape[1]))
        everywhere = self.experiment.dataset(np.vstack(inputs))
        options = FitOptions(self.experiment.seed)
        values, failures = fit_and_predict(self.family, self.candidates, data, everywhere, options)
        self.failures |= failures
        fitted, at, at_corners = np.split(values, [len(data), len(data) + len(self.points)])
        return at.swapaxes(0, 1), as_coefficients(at_corners.swapaxes(0, 1)), fitted

    def fit_columns(self, X: Floats, columns: Floats) -> ColumnFits:
        predictions, coefficients, fitted = self._fit(self.experiment.dataset(X, columns))
        residuals = fitted - columns[:, None]
        return ColumnFits(predictions, coefficients, np.einsum("rcz,rcz->cz", residuals, residuals))

    def fit(self, draw: Draw) -> ReplicateFits:
        if shares_design(self.experiment, self.family):
            count, rows, _ = draw.y.shape
            predictions, coefficients, squares = (
                np.stack(np.split(each, count, axis=-1))
                for each in self.fit_columns(draw.X[0], np.hstack(list(draw.y)))
            )
            return ReplicateFits(predictions, coefficients, squares.sum(axis=2) / rows)
        return ReplicateFits(*map(np.array, zip(*map(self._fit_set, draw.X, draw.y), strict=True)))

    def _fit_set(self, X: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
        data = self.experiment.dataset(X, y)
        predictions, coefficients, fitted = self._fit(data)
        train = data.mean_loss(self.experiment.loss.by_candidate(data.y, fitted))
        return predictions, coefficients, train
