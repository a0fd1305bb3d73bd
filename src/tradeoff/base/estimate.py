"""A number with its range."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Floats, Ints

SIGNIFICANT = 0.05  # the level of a curve's tests: lack of fit, outliers and differences
NORMAL_95 = 1.645  # the 95th percentile of the standard normal distribution

# Held-out losses share training rows, so their plain standard error is too small: 1.645 of
# them cover about 85%. A quarter more restores 90%.
ERRORS_FOR_90 = NORMAL_95 * 1.25

_MOST_LOG_FACTOR = 20  # keeps an interval finite when the standard error dwarfs the value
_ROUNDING_VARIANCE = 1e-14  # a proportion's variance below this is rounding error

# A unit is dominant if it holds more than this share of all weight, since a variance needs about
# ten units. It must also hold so many times an equal share, so that a few units of similar weight
# are not dominant.
_DOMINANT_SHARE = 0.1
_DOMINANT_EVEN_SHARES = 1.5

NORMAL_KURTOSIS = 3
_CHANCE_KURTOSIS = 2  # the standard errors by which a normal sample's kurtosis may exceed that
# It was set by simulation, so that t₃ and lognormal noise are covered 90% of the time.
_WIDENING_PER_SKEW = 2


@dataclass(frozen=True)
class Estimate:
    """A number with a 90% interval or, where the result that holds it says so, with bounds.

    Attributes
    ----------
    value : float
        The estimate itself, which `float(estimate)` also gives.
    low, high : float
        The ends of its range, which need not be equally far from `value`.

    Examples
    --------
    >>> error = Estimate(value=2.5, low=2.0, high=3.125)
    >>> print(error)
    2.5 (2 to 3.125)
    >>> float(error)
    2.5
    >>> f"{error:.2f}"
    '2.50 (2.00 to 3.12)'
    """

    value: float
    low: float
    high: float

    def __float__(self) -> float:
        return self.value

    def __str__(self) -> str:
        return format(self)

    def __format__(self, spec: str) -> str:
        """All three numbers in the given format."""
        spec = spec or ".4g"
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def around(value: float, standard_error: float, skew: float = 0.0) -> Estimate:
    """The 90% interval of a non-negative quantity, symmetric in its logarithm but for `skew`.

    A sample from a heavy tail usually lacks the largest losses, so the upper end reaches further.
    """
    half_width = ERRORS_FOR_90 * standard_error / value if value > 0 else 0.0
    below = math.exp(min(half_width, _MOST_LOG_FACTOR))
    above = math.exp(min(half_width * (1 + _WIDENING_PER_SKEW * skew), _MOST_LOG_FACTOR))
    return Estimate(float(value), float(value / below), float(value * above))


def mapped(estimate: Estimate, rising: Callable[[float], float]) -> Estimate:
    """The value and both ends on another scale."""
    return Estimate(rising(estimate.value), rising(estimate.low), rising(estimate.high))


def root(estimate: Estimate) -> Estimate:
    """As from an MSE to an RMSE."""
    return mapped(estimate, math.sqrt)


def standard_error_of_mean(sums: Floats, weights: Floats) -> Floats:
    """Standard error of `sums.sum(0) / weights.sum()` over independent units.

    `sums` is (units, ...) and `weights` is (units,). Units are counted, so the scale of the
    weights does not matter. One unit shows no spread, and gives zero.
    """
    units = int(np.count_nonzero(weights))
    total = weights.sum()
    deviations = sums - np.multiply.outer(weights, sums.sum(axis=0) / total)
    return np.sqrt(units / max(units - 1, 1) * np.square(deviations / total).sum(axis=0))


def effective_sample_size(weights: Floats) -> float:
    """Kish's (Σw)² / Σw²: how many equal units would give as precise a mean."""
    return float(1 / np.square(weights / weights.sum()).sum())


def design_effect(values: Floats, weights: Floats, units: Ints, in_order: bool = False) -> float:
    """The factor by which rows that share units raise the variance of a weighted mean; at least 1.

    `values` is (rows, quantities), whose variances are pooled as Rao and Scott do. Units `in_order`
    are measured by successive differences, so that a change of level does not pass for noise.
    """
    deviations = weights[:, None] * (values - np.average(values, axis=0, weights=weights))
    present, units = np.unique(units, return_inverse=True)
    alone, count = np.square(deviations).sum(), len(present)
    if not alone > 0 or count in (1, len(units)):
        return 1.0
    sums = np.array([np.bincount(units, own) for own in deviations.T])
    together = np.square(np.diff(sums)).sum() / 2 if in_order else np.square(sums).sum()
    return max(float(together / alone) * count / (count - 1), 1.0)


def welch_freedom(variances: Sequence[float], units: Sequence[int]) -> float:
    """The degrees of freedom of a sum of variances, each measured on so many units."""
    shares = np.divide(variances, sum(variances) or 1)
    return float(1 / (np.square(shares) @ (1 / np.maximum(np.subtract(units, 1), 1)) or 1))


class CappedWeights(NamedTuple):
    """The units' weights, with the dominant ones scaled down.

    A dominant unit pulls the mean to itself, and so hardly deviates from it. The spread is measured
    with capped weights, and then widened for the smaller effective sample size of the real ones.
    """

    scales: Floats  # (units,), 1 for all but the dominant ones
    widening: float  # the factor on a relative standard error


def cap_weights(weights: Floats) -> CappedWeights:
    """Cap the units' weights at the highest level that leaves none dominant."""
    share = max(_DOMINANT_SHARE, _DOMINANT_EVEN_SHARES / np.count_nonzero(weights))
    if weights.max() <= share * weights.sum():
        return CappedWeights(np.ones(len(weights)), 1.0)
    # With the k largest at the cap c, none is dominant if c ≤ share · (k·c + the rest).
    rests = np.sort(weights).cumsum()[::-1]
    room = 1 - share * np.arange(len(weights))
    cap = (share * rests[room > 0] / room[room > 0]).min()
    scales = cap / np.maximum(weights, cap)
    return CappedWeights(
        scales, math.sqrt(effective_sample_size(weights * scales) / effective_sample_size(weights))
    )


def relative_standard_error(sums: Floats, weights: Floats) -> float:
    """A mean loss's standard error over that mean, allowing for dominant units. Both (units,)."""
    if np.count_nonzero(weights) < 2:
        return 1.0  # one unit shows no spread, but one loss is about as uncertain as it is large
    scales, widening = cap_weights(weights)
    sums, weights = sums * scales, weights * scales
    mean = sums.sum() / weights.sum()
    return float(standard_error_of_mean(sums / (mean or 1), weights)) * widening


def errors_for_90(units: int) -> float:
    """ERRORS_FOR_90, widened as Student's t is for a spread measured on few units."""
    from scipy.special import stdtrit

    return ERRORS_FOR_90 * float(stdtrit(units - 1, 0.95)) / NORMAL_95


def ratio(above: Floats, below: Floats, weights: Floats, skew: float = 0.0) -> Estimate:
    """One total loss over another, from the same units' sums. All three are (units,).

    What makes a unit hard for both cancels, so the range is narrower than either total's.
    """
    if not below.sum() > 0:
        value = math.inf if above.sum() > 0 else 1.0
        return Estimate(value, value, value)
    value, units = max(float(above.sum() / below.sum()), 0.0), int(np.count_nonzero(weights))
    if units < 2 or value == 0:
        return around(value, value)  # as in `relative_standard_error`
    scales, widening = cap_weights(weights)
    deviations = scales * (above / (scales @ above) - below / (scales @ below))
    relative = math.sqrt(units / (units - 1) * (deviations @ deviations)) * widening
    return around(value, value * relative * errors_for_90(units) / ERRORS_FOR_90, skew)


def proportion(value: float, variance: float, units: int, cases: float) -> Estimate:
    """Wilson's interval of a proportion, with the number of trials that gives this `variance`.

    The variance was measured on `units`. A share of 0 or 1 shows none, and has `cases` trials.
    """
    value = min(max(value, 0.0), 1.0)
    if units < 2:
        return Estimate(value, 0.0, 1.0)
    spread = value * (1 - value)
    trials = spread / variance if min(spread, variance) > _ROUNDING_VARIANCE else cases
    z2_over_n = errors_for_90(units) ** 2 / trials
    middle, half_width = value + z2_over_n / 2, math.sqrt(z2_over_n * spread + z2_over_n**2 / 4)
    low, high = (middle - half_width) / (1 + z2_over_n), (middle + half_width) / (1 + z2_over_n)
    return Estimate(value, min(max(low, 0.0), value), max(min(high, 1.0), value))


def median(values: Floats, weights: Floats, units: Ints) -> Estimate:
    """The weighted median of rows that belong to these `units`. All three are (rows,).

    The interval is Woodruff's: the weight below the median is a mean over units, and the ends of
    its interval are turned back into values.
    """
    order = np.argsort(values)
    values, weights, units = values[order], weights[order] / weights.sum(), units[order]
    levels = np.cumsum(weights) - weights / 2
    unit_weights = np.bincount(units, weights)
    count, half_width = int(np.count_nonzero(unit_weights)), 0.5
    middle = float(np.interp(0.5, levels, values))
    if count > 1:
        scales, widening = cap_weights(unit_weights)
        below = np.bincount(units, weights * np.where(values <= middle, 1.0, 0.0))
        error = float(standard_error_of_mean(below * scales, unit_weights * scales))
        half_width = errors_for_90(count) * widening * error
    low, high = np.interp([0.5 - half_width, 0.5 + half_width], levels, values)
    return Estimate(middle, float(low), float(high))


class Tails(NamedTuple):
    """How heavy the tail of the losses is."""

    kurtosis: float  # of the errors, if the losses are their squares
    skew: float  # of the mean loss, from 0 to 1; 0 if normal noise could give that kurtosis


def tails(losses: Floats, row_weights: Floats, sums: Floats, weights: Floats) -> Tails:
    """From the rows' plain `losses` and their weights, and the units' `sums` and `weights`."""
    # Weights may undo unequal noise or may have nothing to do with it. Neither is a heavy tail.
    kurtosis = min(
        len(each) / effective_sample_size(each) if each.any() else 0.0
        for each in (losses, losses * row_weights)
    )
    standard_error = math.sqrt(24 / np.count_nonzero(weights))
    # It rises from 0 to 1 over one standard error, so that the range makes no jump.
    evidence = min((kurtosis - NORMAL_KURTOSIS) / standard_error - _CHANCE_KURTOSIS, 1)
    if not evidence > 0:
        return Tails(kurtosis, 0.0)
    scales = cap_weights(weights).scales
    sums, weights = sums * scales, weights * scales
    deviations = sums / sums.sum() - weights / weights.sum()
    skew = np.sum(deviations**3) / (np.sum(deviations**2) ** 1.5 or 1)
    return Tails(kurtosis, evidence * max(float(skew), 0.0))


def loss_shares(losses: Floats, weighted: Floats) -> Floats:
    """Each row's share of the plain or the `weighted` losses, whichever is less.

    A row then stands out only by its loss, and never by its weight alone.
    """
    return np.minimum(losses / (losses.sum() or 1), weighted / (weighted.sum() or 1))
