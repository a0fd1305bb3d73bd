"""The predictive distribution that held-out errors show.

They already hold the fit's own error among the training rows. What it may grow to beyond them, or
at a larger exposure, is added: as much as for a generalised linear model of the same columns.
"""

from dataclasses import dataclass, replace

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.data.precision import Precision
from tradeoff.families.linear.spline_basis import SplineBasis
from tradeoff.model.predictive.distribution import Predictive
from tradeoff.model.predictive.factors import fit_factors
from tradeoff.model.predictive.scale import Dispersion, FitError, LocalScale, PredictedRows
from tradeoff.model.predictive.shapes import Skewed, Symmetric, clearly_skewed

_OFFSETS = 0, 0.03, 0.1, 0.3, 1  # those tried, as shares of the mean rate
_SHARED_PARTS = 0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 0.97, 1  # those tried
_CLEAR_OVERDISPERSION = 2.33  # in standard errors; chance passes it one time in a hundred
_NOT_POISSON = 3.3  # Dean's statistic, which is skewed; chance seldom passes this
_USUAL_SHARED = 0.3  # a squared coefficient of variation between rows' rates, as a prior's spread
_USUALLY_MISSED = 0.05  # of the variance between rows' rates that a model finds
_LEAST_EIGENVALUE = 1e-10  # of correlations; below it, some columns add up to another


@dataclass(frozen=True, eq=False)
class HeldOutErrors:
    """One target's held-out rows."""

    rows: PredictedRows
    y: Floats  # at the rows' exposures
    weights: Floats  # they add up to the effective sample size
    categories: Bools  # which columns of the rows' values are categories
    usable: Bools  # the columns along which the errors' size may be modelled
    units: Ints | None = None  # a code for the rows whose errors go together, if any do

    @property
    def residuals(self) -> Floats:
        return self.y - self.rows.means


def from_errors(
    errors: HeldOutErrors, variance: Precision | Dispersion | None, centred: bool = True
) -> Predictive:
    """Symmetric, unless the target is a count or an amount, or the errors are clearly skewed.

    Nor is it if the errors are not `centred`, because the predictions are not means.
    """
    rows, weights = errors.rows, errors.weights
    deviations = np.sqrt(LocalScale(variance=variance).noise(rows))
    size = 1 / float(deviations.mean())
    values = np.where(errors.usable, rows.values, np.nan)
    problem = values, errors.categories, rows.rates, errors.residuals / (size * deviations), weights
    if centred and not isinstance(variance, Dispersion):
        factors, scores = fit_factors(*problem, errors.units)
        if not clearly_skewed(scores, weights):
            return Predictive(LocalScale(size, factors, variance), Symmetric.of(scores, weights))
    factors, scores = fit_factors(*problem, errors.units, long_tailed=True)
    shape = Skewed.of(scores, weights, rows.means, errors.y)
    return Predictive(LocalScale(size, factors, variance), shape)


def likeliest_dispersion(errors: HeldOutErrors, power: float, counts: bool) -> Dispersion:
    """By Gaussian likelihood. What lasts of the shared part is Bühlmann's credibility estimate.

    That lies between what the errors show, and what a model usually misses of its rows' rates.
    """
    rows, squares, weights = errors.rows, np.square(errors.residuals), errors.weights
    rates = Dispersion(power, 1, 0, 0).rates(rows)
    means = rates * rows.exposure
    independent, shared = np.mean(rows.exposure * rates**power), np.mean(np.square(means))
    seen = float((errors.y / means).min()), float(rows.exposure.max())
    options = [
        Dispersion(power, (1 - part) / independent, part / shared, offset * rates.mean(), *seen)
        for part in _SHARED_PARTS
        for offset in _OFFSETS
    ]
    if not squares.any():
        return options[0]

    def scale(option: Dispersion) -> float:
        return float(np.average(squares / option.of(rows), weights=weights))

    def deviance(option: Dispersion) -> float:
        return float(weights @ np.log(scale(option) * option.of(rows)))

    best, plain = min(options, key=deviance), min(options[: len(_OFFSETS)], key=deviance)
    # `usual` and `shown` are squared coefficients of variation of a row's own rate.
    raised = (rates + best.offset) * rows.exposure
    unit = scale(best) * float(weights @ np.square(raised) / (weights @ np.square(means)))
    usual = _USUALLY_MISSED * _squared_variation(rates, weights * rows.exposure)
    shown, error = _excess_over_poisson(errors.y, means, weights)
    if counts and np.allclose(errors.y, errors.y.round()) and shown < _NOT_POISSON * error:
        credibility = usual**2 / (usual**2 + error**2)
    else:
        shown = best.shared * unit
        credibility = _credibility(squares / plain.of(rows), means**2 / plain.of(rows), weights)
    lasting = credibility * max(shown, 0) + (1 - credibility) * usual
    return replace(best, lasting=lasting / unit)


def _squared_variation(rates: Floats, weights: Floats) -> float:
    return float(np.cov(rates, aweights=weights, ddof=0) / np.average(rates, weights=weights) ** 2)


def _excess_over_poisson(y: Floats, means: Floats, weights: Floats) -> tuple[float, float]:
    """The shared part, and its standard error for Poisson counts. Their ratio is Dean's score."""
    excess, error = weights @ (np.square(y - means) - y), np.linalg.norm(weights * means)
    total = weights @ np.square(means)
    return float(excess / total), float(np.sqrt(2) * error / total)


def _credibility(squares: Floats, sharing: Floats, weights: Floats) -> float:
    """The credibility of the shared part, which is the slope of scaled `squares` on `sharing`.

    It is 1 if the slope is clearly above 0, and otherwise Bühlmann's factor for its sandwich error.
    """
    first, second = (each - np.average(each, weights=weights) for each in (squares, sharing))
    terms = weights * first * second
    error, usual = np.linalg.norm(terms), _USUAL_SHARED * (weights @ second**2)
    if terms.sum() >= _CLEAR_OVERDISPERSION * error:
        return 1.0
    return float(usual / np.hypot(usual, error)) ** 2


def with_fit_error(
    predictive: Predictive,
    training: PredictedRows,
    weights: Floats,
    total: float,
    tested: PredictedRows,
    read: Bools,
) -> Predictive:
    """`training` is a sample that stands for `total` rows. `tested` lie as far out as any did.

    Only the columns of the matrix that the model has `read` count.
    """
    X, scale = training.matrix, predictive.scale
    counts, spans = weights * (total / weights.sum()), np.ptp(X, axis=0)
    information = counts * np.square(scale.slopes(training)) / scale.noise(training)
    centres, used = information @ X / information.sum(), np.append(True, read & (spans > 0))
    line = SplineBasis(centres, np.where(spans > 0, spans, 1), np.zeros(0, dtype=int), ())
    root = _covariance_root(line.rows(X)[:, used], information)
    fit = FitError(line, np.eye(len(used))[:, used] @ root)
    covered = max(
        (fit.of(rows.matrix) * np.square(scale.slopes(rows)) / scale.noise(rows)).max()
        for rows in (training, tested)
    )
    return replace(predictive, scale=replace(scale, fit=replace(fit, covered=float(covered))))


def _covariance_root(columns: Floats, information: Floats) -> Floats:
    """Times its transpose, the covariance of these centred columns' coefficients.

    A column that has two values, or is mostly one row's, counts as uncorrelated with the others,
    since their cross products could give that row away. So do all, if the rows are too few.
    """
    scaled = columns * np.sqrt(information)[:, None]
    sizes = np.linalg.norm(scaled, axis=0)
    scaled /= sizes
    graded = ((columns > columns.min(axis=0)) & (columns < columns.max(axis=0))).any(axis=0)
    joint = graded & (np.square(scaled).max(axis=0) < 1 / 2) & (graded.sum() <= len(columns) / 2)
    correlations = np.where(np.outer(joint, joint), scaled.T @ scaled, np.eye(len(sizes)))
    values, vectors = np.linalg.eigh(correlations)
    kept = values > _LEAST_EIGENVALUE
    return np.asarray(vectors[:, kept] / np.sqrt(values[kept]) / sizes[:, None])
