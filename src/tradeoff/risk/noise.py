"""Which estimate of the noise to believe, and its bounds."""

from typing import NamedTuple

import numpy as np

from tradeoff.base.estimate import REACH, around
from tradeoff.base.findings import Finding
from tradeoff.base.types import Floats
from tradeoff.data.dataset import Dataset
from tradeoff.risk.references import REPEATS, Reference
from tradeoff.risk.resampling import Resampler
from tradeoff.views.words import number

GIVEN, OWN = "given", "own"
_MOST_REPEATED, _FEWEST_REPEATED = 0.8, 30  # share of the weight, and rows


class Noise(NamedTuple):
    """`means` has the estimate and its resamples; `method` is a reference's name, GIVEN or OWN."""

    means: Floats
    low: float
    high: float
    method: str


def estimate_noise(
    data: Dataset, found: list[Reference], own: Floats, risk: Floats, resampler: Resampler
) -> Noise:
    """The least of the estimates, `own` being the model's risk less its variance.

    Structure that no reference learns passes for noise, so only repeated inputs bound it below.
    """
    estimates, errors, low = {OWN: own}, [risk], 0.0
    for name, noise, error in found:
        scored = np.isfinite(noise)
        if name != REPEATS and scored.any():
            estimates[name] = resampler.paired_mean(noise)
            errors.append(resampler.paired_mean(error))
        elif scored.sum() >= _FEWEST_REPEATED:
            share, means = float(data.mean(scored)), resampler.mean(noise)
            # A difference belongs to two rows, so resampling rows shows half of its error.
            low = share * around(means[0], 2.4 * resampler.error(means)).low
            if share >= _MOST_REPEATED:
                paired = resampler.paired_mean(noise)
                estimates[REPEATS] = np.maximum(2 * paired - paired[0], 0)
    method = (
        REPEATS if REPEATS in estimates else min(estimates, key=lambda name: estimates[name][0])
    )
    best = min(errors, key=lambda means: means[0])
    high = around(best[0], 1.2 * resampler.error(best)).high
    return Noise(estimates[method], min(low, own[0], estimates[method][0]), high, method)


def with_given(noise: Noise, variance: float, targets: int) -> tuple[Noise, list[Finding]]:
    """The user's figure replaces the estimate, unless some model predicts better than it allows."""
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
    found: list[Reference], loss: Floats, resampler: Resampler
) -> tuple[str, float] | None:
    """The reference with the lowest plain error, if clearly below the model's, and their ratio."""
    ratios = {}
    for name, _, error in found:
        gaps, own = resampler.mean(loss - error), resampler.mean(loss + 0 * error)[0]
        if gaps[0] > max(REACH * resampler.error(gaps), 0.04 * own):
            ratios[name] = float(1 - gaps[0] / own)
    return min(ratios.items(), key=lambda item: item[1], default=None)
