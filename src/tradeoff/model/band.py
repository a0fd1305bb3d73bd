"""The classical prediction band of a calibration, and intervals that follow precision weights."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from tradeoff.base.arrays import Bools, Floats
from tradeoff.data.precision import Precision
from tradeoff.model.intervals import ErrorSizes, Factor
from tradeoff.model.skewed import SkewedErrors, fit_errors


@dataclass(frozen=True, eq=False)
class Band:
    """For one target and one feature: the prediction ± t·√(the noise's variance + the fit's own).

    It is exact for least squares with Gaussian noise. With a penalty it is Wahba's Bayesian band,
    and for a curve that is not linear in its parameters it is the delta method's.
    """

    factors: ClassVar[tuple[Factor, ...]] = ()

    slopes: Any  # its `rows(X)` are the prediction's derivatives by the coefficients
    root: Floats  # times its transpose, the coefficients' covariance over noise²
    noise: float  # the standard deviation of a row of weight 1
    freedom: float  # the rows less the fit's degrees of freedom
    blank: float  # the deviation of a row whose feature is empty
    precision: Precision | None  # None for equal weights

    def leverages(self, values: Floats) -> Floats:
        """The variance of the fit at each row, over noise²."""
        return np.asarray(np.square(self.slopes.rows(values) @ self.root).sum(axis=1))

    def bounds(self, values: Floats, rates: Floats, exposure: Floats, level: float) -> Floats:
        """The lows and the highs, (2, rows)."""
        from scipy.special import stdtrit

        known, deviations = ~np.isnan(values[:, 0]), np.full(len(rates), self.blank)
        own = self.precision.variances(values[known], rates[known]) if self.precision else 1.0
        deviations[known] = self.noise * np.sqrt(own + self.leverages(values[known]))
        widths = stdtrit(self.freedom, (1 + level) / 2) * deviations
        return np.array([rates - widths, rates + widths])


@dataclass(frozen=True, eq=False)
class WeightedErrors:
    """`errors` describes the residuals, each over the deviation that its precision implies."""

    errors: ErrorSizes | SkewedErrors
    precision: Precision
    unit: float  # keeps the residuals so divided on the scale of the predictions

    @property
    def factors(self) -> tuple[Factor, ...]:
        return self.errors.factors

    def bounds(self, values: Floats, rates: Floats, exposure: Floats, level: float) -> Floats:
        """The lows and the highs, (2, rows)."""
        deviations = np.sqrt(self.precision.variances(values, rates)) / self.unit
        bounds = self.errors.bounds(values, rates, exposure, level)
        finite = np.isfinite(rates)  # on logarithms, a curve through the origin starts at −∞
        return rates + np.subtract(bounds, rates, np.zeros_like(bounds), where=finite) * deviations


def fit_weighted_errors(
    values: Floats, categories: Bools, predictions: Floats, y: Floats, precision: Precision | None
) -> ErrorSizes | SkewedErrors | WeightedErrors:
    """As `fit_errors`, after any change in the noise that the weights state is divided out."""
    if precision is None:
        return fit_errors(values, categories, predictions, y)
    deviations = np.sqrt(precision.variances(values, predictions))
    unit = float(deviations.mean())
    evened = predictions + (y - predictions) * unit / deviations
    return WeightedErrors(fit_errors(values, categories, predictions, evened), precision, unit)
