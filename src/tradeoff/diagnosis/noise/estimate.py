"""The noise: the error that no model of these columns could remove.

It is proven by `noise_sd` or by replicates. Otherwise it is estimated: the error of the best model
at hand, less that model's own variance and bias. A tuned model sits where a little less bias would
cost as much variance, so the two are of one order, and the variance can be measured.
"""

import math
from typing import NamedTuple

import numpy as np

from tradeoff.base import tuned
from tradeoff.base.arrays import Floats
from tradeoff.base.estimate import ERRORS_FOR_90, around
from tradeoff.base.findings import Finding
from tradeoff.base.words import number
from tradeoff.data.dataset import Dataset
from tradeoff.diagnosis.bootstrap import Bootstrap
from tradeoff.diagnosis.noise.references import Reference
from tradeoff.diagnosis.noise.replicates import Replicates
from tradeoff.diagnosis.noise.signs import Signs, read_signs

GIVEN, REPLICATES, OWN = "given", "repeated inputs", "own"
_UPPER_BOUND_WIDENING = 1.2  # a factor on the bootstrap standard error of the noise's upper bound
_LEAST_GAIN = 0.04  # the share of the model's error that a reference must save to count as better
_MOST_VARIANCE = 0.8  # of the best model's error; a larger share comes of a few wild fits
_MOST_BIAS = 0.85  # of the rest, so that some noise is left


class Best(NamedTuple):
    """The model with the least error, among the diagnosed one and the references."""

    name: str  # a reference's, or OWN
    error: Floats  # its mean, and then the resamples
    high: float  # an upper bound on that error, and so on the noise
    variance: float  # as a share of the error; the next best model's, if its own was not measured
    signs: Signs


class Noise(NamedTuple):
    draws: Floats  # the estimate, and then what it might be instead
    method: str  # GIVEN, REPLICATES, or the name of the best model
    proven: float  # a lower bound that rests on no experience

    @property
    def known(self) -> bool:
        return self.method in (GIVEN, REPLICATES)


def best_model(data: Dataset, models: list[Reference], bootstrap: Bootstrap) -> Best:
    """The first of the `models` is the diagnosed one, whose rows the `bootstrap` resamples."""
    scored = [(each, bootstrap.paired_mean(each.error)) for each in models]
    scored = sorted((pair for pair in scored if np.isfinite(pair[1][0])), key=lambda p: p[1][0])
    best, error = scored[0]
    readable = next((error[0] for each, error in scored if each.readable), np.inf)
    high = around(error[0], _UPPER_BOUND_WIDENING * bootstrap.error(error), bootstrap.skew).high
    measured = next(each for each, _ in scored if each.variance is not None)
    assert measured.variance is not None
    variance = bootstrap.mean(measured.variance)[0] / (bootstrap.mean(measured.error)[0] or 1)
    signs = read_signs(data, best.error, error[0], readable)
    return Best(best.name, error, high, float(variance), signs)


def estimate_noise(best: Best, replicates: Replicates, risk_error: float, normal: Floats) -> Noise:
    """From the `best` model's error, unless the `replicates` know better.

    They do if most rows have one, or if they stand for the table and show clearly less noise.
    `risk_error` is the risk's relative standard error, which says how well the rows show the table.
    `normal` holds a 0 and then standard normal draws, for how far real tables stray from the rule.
    """
    variance = min(max(best.variance, 0), _MOST_VARIANCE)
    bias2 = min(tuned.BIAS_A_VARIANCE * variance * best.signs.bent, _MOST_BIAS * (1 - variance))
    # The log of the best model's error over the noise.
    excess = tuned.HIDDEN_EXCESS * best.signs.strength - math.log(1 - variance - bias2)
    luck = math.hypot(tuned.LEAST_DOUBT, tuned.DOUBT_A_ERROR * risk_error)
    doubt = math.hypot(luck, tuned.DOUBT_A_EXCESS * excess, tuned.DOUBT_A_ROOM * best.signs.room)
    # The surprises are one-sided: a curve that is flat so far may yet fall a long way.
    strays = doubt * np.expm1(tuned.DOUBT_SKEW * normal) / tuned.DOUBT_SKEW
    # Only by luck can a model have done better than the noise.
    draws = best.error * np.exp(-np.maximum(excess + strays, -luck * np.abs(normal)))
    if replicates.means is not None and (replicates.most or replicates.high < draws[0]):
        return Noise(replicates.means, REPLICATES, replicates.low)
    return Noise(np.clip(draws, replicates.low, replicates.high), best.name, replicates.low)


def contradiction(given: float, low: float, high: float, targets: int) -> list[Finding]:
    """A finding, if the noise variance that the user has `given` lies outside what is proven."""
    if low <= given <= high:
        return []
    stated = f"A noise_sd of {number(float(np.sqrt(given / targets)))} contradicts the data"
    if given > high:
        message = (
            f"{stated}: a model predicts held-out rows to within "
            f"{number(float(np.sqrt(high / targets)))}. The estimate was used instead. "
            "Check its units."
        )
    else:
        message = (
            f"{stated}: rows with the same inputs scatter by at least "
            f"{number(float(np.sqrt(low / targets)))}. The estimate was used instead, since "
            "no model of these features can explain that scatter."
        )
    return [Finding("noise-contradicted", message)]


def better_reference(
    found: list[Reference], loss: Floats, bootstrap: Bootstrap
) -> tuple[str, float] | None:
    """The reference with the lowest plain error, if clearly below the model's, and their ratio."""
    ratios = {}
    for each in found:
        gaps = bootstrap.mean(loss - each.error)
        own = bootstrap.mean(np.where(np.isfinite(each.error), loss, np.nan))[0]  # on the same rows
        if gaps[0] > max(ERRORS_FOR_90 * bootstrap.error(gaps), _LEAST_GAIN * own):
            ratios[each.name] = float(1 - gaps[0] / own)
    return min(ratios.items(), key=lambda item: item[1], default=None)
