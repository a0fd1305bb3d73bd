"""The predictive distribution that a smooth fit to one feature has with no rows held out.

It is exact for least squares with Gaussian noise. With a penalty it is Wahba's Bayesian band, and
for a curve that is not linear in its parameters it is the delta method's.
"""

import math
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.data.dataset import Dataset
from tradeoff.data.precision import Precision, smooth_variance
from tradeoff.families.curve.conditions.predictor import ConditionCurves
from tradeoff.families.curve.predictor import CurvePredictor
from tradeoff.families.linear.least_squares import LeastSquaresPath
from tradeoff.families.linear.spline import Spline
from tradeoff.families.linear.spline_monotone import MonotonePath
from tradeoff.families.path import Path, Predictor
from tradeoff.model.predictive.distribution import Predictive
from tradeoff.model.predictive.factors import fit_factors
from tradeoff.model.predictive.held_out import HeldOutErrors, from_errors
from tradeoff.model.predictive.scale import FitError, LocalScale, PredictedRows
from tradeoff.model.predictive.shapes import StudentT, clearly_skewed

_MOST_COEFFICIENTS = 400  # the model keeps their covariance
LEAST_RESIDUAL_DF = 0.5  # a fit that leaves fewer degrees of freedom shows nothing of the noise
_MOST_ROWS = 5_000  # the most rows whose residuals are examined
# The log-likelihood that a change in the residuals' size must gain to overturn the classical band.
# Even noise gains as much in under 1% of tables.
CLEAR_GAIN = 4.0
_KNOWN_EXACTLY = 1e6  # the degrees of freedom of a variance that the caller states
MOST_LEVERAGE = 1 - 1e-6  # a row with more decides its own prediction


class Linearised(NamedTuple):
    """The linear model that stands for one target's fit."""

    error: FitError  # for noise of size 1
    residual_df: float  # the rows less the fit's degrees of freedom
    noise: float = math.nan  # the standard deviation of a row of weight 1


def linearised(path: Path, fitted: Predictor) -> list[Linearised]:
    """One for each target, or none if the model is no smooth fit to one feature."""
    data = path.data
    curves = data.schema.conditions is None or isinstance(fitted, ConditionCurves)
    if not (
        data.schema.lone_number is not None and curves and data.complete and data.target.squared
    ):
        return []
    found = _linearised(path, fitted)
    if not found or min(each.residual_df for each in found) < LEAST_RESIDUAL_DF:
        return []
    squares = data.weights @ np.square(data.y - fitted.predict(data.matrix))
    pairs = zip(found, squares, strict=True)
    return [each._replace(noise=math.sqrt(own / each.residual_df)) for each, own in pairs]


def classical(
    data: Dataset, fitted: Predictor, fits: list[Linearised]
) -> tuple[Predictive, ...] | None:
    """Student's t for each target, if the rows are independent.

    Where the residuals are clearly uneven or skewed, those of leaving each row out stand in.
    """
    if data.groups is not None or data.time is not None:
        return None
    residuals = data.y - fitted.predict(data.matrix)
    middle, column = data.matrix.copy(), int(data.encoder.continuous.argmax())
    middle[:, column] = np.median(middle[:, column])
    at_median = fitted.predict(middle if data.schema.conditions is not None else middle[:1])
    blanks = np.sqrt(np.square(data.y - at_median).mean(axis=0)).tolist()
    precision = data.target.scale.precision or _implied_precision(data)
    return tuple(
        _left_out(data, fit, y, own, precision)
        or Predictive(
            LocalScale(fit.noise, (), precision, fit.error, blank), StudentT(fit.residual_df)
        )
        for fit, y, own, blank in zip(fits, data.y.T, residuals.T, blanks, strict=True)
    )


def _linearised(path: Path, fitted: Predictor) -> list[Linearised]:
    """One for each target, or none for a fit that is neither least squares nor a curve."""
    targets = path.data.y.shape[1]
    if isinstance(fitted, CurvePredictor):
        left = enumerate(fitted.residual_df.tolist())
        return [Linearised(FitError(*fitted.linearised(target)), df) for target, df in left]
    if isinstance(path, MonotonePath):  # the band of the free spline, which is no narrower
        free = replace(cast(Spline, path.family), monotone=None)
        free_path = free.path(path.data, path.candidates, path.options)
        residual_df = len(path.data) - float(path.working_edf()[0])
        return [each._replace(residual_df=residual_df) for each in _linearised(free_path, fitted)]
    if not isinstance(path, LeastSquaresPath) or not 0 < path.basis.width <= _MOST_COEFFICIENTS:
        return []
    if path.deficient()[0]:
        return []
    residual_df = len(path.data) - float(path.edf()[0])
    [(_, spectrum)] = path.whole_solutions()
    root = path.design.in_basis(spectrum.directions) * np.sqrt(spectrum.gains[:, 0])
    return [Linearised(FitError(path.basis, root), residual_df)] * targets


def _implied_precision(data: Dataset) -> Precision | None:
    """For weights given as numbers: a new row is taken to weigh as much as the rows near it."""
    if not data.weighted:
        return None
    place = data.schema.lone_number or 0
    log = data.schema.columns[place].log
    x = np.exp(data.values[:, place]) if log else data.values[:, place]
    counts = _KNOWN_EXACTLY * data.weights / data.weights.mean()  # a light row has little say
    smooth = smooth_variance(place, x, 1 / data.weights, counts)
    return replace(smooth, logged=log)


def _left_out(
    data: Dataset, fit: Linearised, y: Floats, residuals: Floats, precision: Precision | None
) -> Predictive | None:
    """From the leave-one-out residuals, if those speak against Student's t."""
    rows = np.arange(0, len(data), 1 + len(data) // _MOST_ROWS)
    leverages = data.weights[rows] * fit.error.of(data.matrix[rows])
    rows, leverages = rows[leverages < MOST_LEVERAGE], leverages[leverages < MOST_LEVERAGE]
    if data.mean(np.square(residuals)) <= data.rounding_floor() or not len(rows):
        return None
    values, y, residuals = data.values[rows], y[rows], residuals[rows]
    labels, ones = data.schema.categories, np.ones(len(rows))
    scores = residuals * np.sqrt(data.weights[rows] / (1 - leverages))
    factors, _ = fit_factors(values, labels, y - residuals, scores, ones, least_gain=CLEAR_GAIN)
    if not factors and not clearly_skewed(scores, ones):
        return None
    held_out = PredictedRows(
        values, data.matrix[rows], np.isnan(values), y - residuals / (1 - leverages), ones
    )
    predictive = from_errors(
        HeldOutErrors(held_out, y, ones, labels, np.ones_like(labels)), precision
    )
    beyond = replace(fit.error, covered=float(leverages.max()))
    return replace(predictive, scale=replace(predictive.scale, fit=beyond))
