"""The local scale of a row's error: its noise, and the fit's own uncertainty there."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tradeoff.base.arrays import Bools, Floats
from tradeoff.data.precision import Precision
from tradeoff.model.predictive.factors import PREDICTION, Factor, relative_sizes

_LEAST_RATE = 1e-60  # stands in for a prediction of 0, and leaves squared ratios finite


class PredictedRows(NamedTuple):
    """Rows with one target's predictions."""

    values: Floats  # (rows, columns), as the schema reads them
    matrix: Floats  # the same, encoded; no columns if the model has no encoder
    unknown: Bools  # the cells of `values` that are empty, or that no training row had
    rates: Floats  # (rows,), the predictions for an exposure of 1
    exposure: Floats

    @property
    def means(self) -> Floats:
        return self.rates * self.exposure


@dataclass(frozen=True)
class Dispersion:
    """The variance of a count or an amount, up to a factor.

    One part is independent between units of exposure, and so adds up over them. The other, which
    includes the model's bias, is shared by them, and grows as the square of the mean.
    """

    power: float
    independent: float
    shared: float
    offset: float  # added to the rates, as the smallest predictions are often too small
    least_ratio: float = 0.0  # of a held-out target to its mean
    tested_exposure: float = 0.0  # the largest that was held out
    lasting: float = 0.0  # in place of `shared`, for any exposure beyond that

    def rates(self, rows: PredictedRows) -> Floats:
        return np.maximum(rows.rates, _LEAST_RATE)

    def of(self, rows: PredictedRows) -> Floats:
        rates, tested = self.rates(rows) + self.offset, rows.exposure.clip(max=self.tested_exposure)
        shared = self.shared * tested + self.lasting * (rows.exposure - tested)
        return (self.independent * rates**self.power + shared * np.square(rates)) * rows.exposure


@dataclass(frozen=True, eq=False)
class FitError:
    """The variance of a fit's linear predictor, in the units of the noise's variance."""

    basis: Any  # its `rows(X)` are the derivatives of the linear predictor by the coefficients
    root: Floats  # times its transpose, the coefficients' covariance
    covered: float = 0.0  # the share of a row's noise up to which held-out errors hold it already

    def of(self, matrix: Floats) -> Floats:
        return np.asarray(np.square(self.basis.rows(matrix) @ self.root).sum(axis=1))


@dataclass(frozen=True, eq=False)
class LocalScale:
    """size × the factors × √(the noise's variance + the fit's own)."""

    size: float = 1.0
    factors: tuple[Factor, ...] = ()
    variance: Precision | Dispersion | None = None  # None where it is 1 for every row
    fit: FitError | None = None
    blank: float | None = None  # if given, the whole scale of a row whose only feature is empty

    def noise(self, rows: PredictedRows) -> Floats:
        """The noise's variance at each row."""
        if isinstance(self.variance, Precision):
            return self.variance.variances(rows.values, rows.rates)
        return self.variance.of(rows) if self.variance else np.ones(len(rows.rates))

    def slopes(self, rows: PredictedRows) -> Floats:
        """The derivatives of the means by the linear predictor."""
        if isinstance(self.variance, Dispersion):
            return (self.variance.rates(rows) + self.variance.offset) * rows.exposure
        return np.ones(len(rows.rates))

    def at(self, rows: PredictedRows) -> Floats:
        variances = self.noise(rows)
        if self.fit:
            own = self.fit.of(rows.matrix) * np.square(self.slopes(rows))
            variances = variances + np.maximum(own - self.fit.covered * variances, 0)
        sizes = relative_sizes(self.factors, rows.values, rows.rates)
        scales = self.size * sizes * np.sqrt(variances)
        if self.blank is not None:
            scales[np.isnan(rows.values).any(axis=1)] = self.blank
        # On logarithms, a curve through the origin starts at −∞.
        return np.where(np.isfinite(rows.rates), scales, 0)

    def follows(self, cells: Bools) -> Bools:
        """For each row, whether a factor runs along one of the marked `cells` (rows, columns)."""
        columns = [factor.column for factor in self.factors if factor.column != PREDICTION]
        return np.asarray(cells[:, columns].any(axis=1))
