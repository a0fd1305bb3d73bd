"""From measured disagreements to bias², variance and noise, and how they fall with more data.

Every function works on arrays, so one call serves all bootstrap resamples or all candidates.
"""

from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Arrays, Floats

_TINY = 1e-300  # stands in for zero in ratios and logarithms

# Limits on the power of n at which each part is taken to fall. Variance falls as 1/n for a linear
# model with many rows, which is assumed when the fits to quarters failed.
_MOST_BIAS_RATE = 1
_MOST_VARIANCE_RATE = 1.5
_USUAL_VARIANCE_RATE = 1


class Decomposition(NamedTuple):
    """Bias², variance and noise for a training fold, whose size is `trained` times the data.

    Variance falls as the size to the power −`variance_rate`, and bias² with `bias_rate`.
    """

    bias2: Floats
    variance: Floats
    noise: Floats
    bias_rate: Floats
    variance_rate: Floats
    trained: float

    def at(self, k: float) -> tuple[Floats, Floats, Floats]:
        """Bias², variance and noise with k times the data."""
        growth = k / self.trained
        return (
            self.bias2 * growth**-self.bias_rate,
            self.variance * growth**-self.variance_rate,
            self.noise,
        )

    def risk(self, k: float = 1) -> Floats:
        return np.sum(self.at(k), axis=0)

    def ratio(self, k: float) -> Floats:
        """The risk with k times the data, over the risk with the data at hand."""
        return (self.risk(k) + _TINY) / (self.risk() + _TINY)


def parts_of_nested(parts: Decomposition, error: float, level: float, known: bool) -> Decomposition:
    """The chosen model's `parts`, made to add up to the nested `error` of choosing it.

    The rows of the outer folds are `level` times as hard as those of the refits. What the error has
    beyond that comes from choosing and fitting on other rows, which is variance. A `known` noise
    stays as it is, even where the error happens to fall below it.
    """
    bias2, variance, noise = parts.at(1)
    risk = parts.risk()
    kept = noise if known else np.zeros_like(noise)
    free = np.maximum(risk - kept, _TINY)
    # The resamples keep their scatter about the estimate.
    room = np.maximum(error * (risk + _TINY) / (risk[0] + _TINY) - kept, 0)
    factor = np.minimum(level * free, room) / free
    return parts._replace(
        bias2=factor * bias2,
        variance=factor * variance + np.maximum(room - level * free, 0),
        noise=noise if known else factor * noise,
        trained=1.0,
    )


def _log2_ratio(above: Floats, below: Floats) -> Floats:
    return np.log2(np.maximum(above, _TINY)) - np.log2(np.maximum(below, _TINY))


def variance_estimates(means: Arrays, trained: float, swap: float) -> Floats:
    """Three estimates of the variance of a fit to a whole training fold, shape (3, ...).

    `means` holds the means of the columns of `Refits`, which also explains `trained` and `swap`.

    1. Variance goes on falling from halves to wholes at its rate from quarters to halves.
    2. Two wholes share most rows, so they disagree by only a part of the variance. That part is a
       power of the share of rows that differ, and the half with swapped rows gives the power.
    3. All of the error's fall from halves to wholes is a fall in variance.
    """
    halves = means["halves"]
    rate = np.clip(_log2_ratio(means["quarters"], halves), 0, _MOST_VARIANCE_RATE)
    rate = np.nan_to_num(rate, nan=_USUAL_VARIANCE_RATE)
    overlap_power = np.clip(_log2_ratio(means["swapped"], halves) / np.log2(swap), 0, 1)
    by_rate = halves * 2**-rate
    by_overlap = means["repeats"] / max(1 - trained, _TINY) ** overlap_power
    by_fall = np.maximum(halves - (means["half"] - means["whole"]), 0)
    return np.array([by_rate, np.where(np.isnan(by_overlap), by_rate, by_overlap), by_fall])


def split_risk(
    means: Arrays, variance: Floats, noise: Floats, trained: float, known: bool = False
) -> Decomposition:
    """Bias² as the risk less `variance` and `noise`, with rates from the fits to halves.

    Unless it is `known`, `noise` is an upper estimate, and is cut to what the variance leaves.
    """
    variance = np.minimum(variance, means["whole"])
    rest = means["whole"] - variance
    if not known:
        noise = np.minimum(noise, rest)
    noise = np.where(np.isnan(rest), np.nan, noise)  # a failed candidate has no parts
    bias2 = np.maximum(rest - noise, 0)
    bias2_of_half = means["half"] - means["halves"] - noise
    bias_rate = np.clip(_log2_ratio(bias2_of_half, bias2), 0, _MOST_BIAS_RATE)
    variance_rate = np.clip(_log2_ratio(means["halves"], variance), 0, _MOST_VARIANCE_RATE)
    return Decomposition(bias2, variance, noise, bias_rate, variance_rate, trained)
