"""Which estimate of the noise to believe, and its bounds."""

from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.base.estimate import ERRORS_FOR_90, around
from tradeoff.base.findings import Finding
from tradeoff.base.words import number
from tradeoff.diagnosis.bootstrap import Bootstrap
from tradeoff.diagnosis.noise.references import PURE_ERROR, Reference
from tradeoff.diagnosis.noise.replicates import Replicates

GIVEN, OWN = "given", "own"
_UPPER_BOUND_WIDENING = 1.2  # a factor on the bootstrap standard error of the noise's upper bound
_LEAST_GAIN = 0.04  # the share of the model's error that a reference must save to count as better


class Noise(NamedTuple):
    """`means` has the estimate and its resamples; `method` is a reference's name, GIVEN or OWN."""

    means: Floats
    low: float
    high: float
    method: str


def estimate_noise(
    found: list[Reference], replicates: Replicates, own: Floats, risk: Floats, bootstrap: Bootstrap
) -> Noise:
    """The least upper estimate of the noise, unless the `replicates` know better.

    They do if most rows have one, or if they stand for the table and show clearly less noise.
    `own` is the model's `risk` less its variance; both are bootstrap means. Structure that no
    reference learns passes for noise, so only the replicates bound it below.
    """
    estimates, errors = {OWN: own}, [risk]
    for name, noise, error in found:
        if name != PURE_ERROR and np.isfinite(noise).any():
            estimates[name] = bootstrap.paired_mean(noise)
            errors.append(bootstrap.paired_mean(error))
    method = min(estimates, key=lambda name: estimates[name][0])
    means = estimates[method]
    if replicates.means is not None and (replicates.most or replicates.high < means[0]):
        method, means = PURE_ERROR, replicates.means
    best = min(errors, key=lambda means: means[0])
    high = around(best[0], _UPPER_BOUND_WIDENING * bootstrap.error(best), bootstrap.skew).high
    return Noise(means, min(replicates.low, own[0], means[0]), high, method)


def with_given(noise: Noise, variance: float, targets: int) -> tuple[Noise, list[Finding]]:
    """The user's noise `variance` in place of the estimate, unless it is outside the bounds."""
    given = Noise(np.full_like(noise.means, variance), variance, variance, GIVEN)
    if noise.low <= variance <= noise.high:
        return given, []
    stated = f"A noise_sd of {number(float(np.sqrt(variance / targets)))} contradicts the data"
    if variance > noise.high:
        message = (
            f"{stated}: a model predicts held-out rows to within "
            f"{number(float(np.sqrt(noise.high / targets)))}. The estimate was used instead. "
            "Check its units."
        )
    else:
        message = (
            f"{stated}: rows with the same inputs scatter by at least "
            f"{number(float(np.sqrt(noise.low / targets)))}. The estimate was used instead, since "
            "no model of these features can explain that scatter."
        )
    return noise, [Finding("noise-contradicted", message)]


def better_reference(
    found: list[Reference], loss: Floats, bootstrap: Bootstrap
) -> tuple[str, float] | None:
    """The reference with the lowest plain error, if clearly below the model's, and their ratio."""
    ratios = {}
    for name, _, error in found:
        gaps = bootstrap.mean(loss - error)
        own = bootstrap.mean(np.where(np.isfinite(error), loss, np.nan))[0]  # on the same rows
        if gaps[0] > max(ERRORS_FOR_90 * bootstrap.error(gaps), _LEAST_GAIN * own):
            ratios[name] = float(1 - gaps[0] / own)
    return min(ratios.items(), key=lambda item: item[1], default=None)
