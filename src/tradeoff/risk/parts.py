"""From measured disagreements to bias², variance and noise, and how they fall with more data.

Every function works on arrays, so one call serves all bootstrap resamples or all candidates.
"""

from typing import NamedTuple

import numpy as np

from tradeoff.base.types import Arrays, Floats

_TINY = 1e-300


class Parts(NamedTuple):
    """At the size of a training fold, which is `trained` times the data.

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
        return (self.risk(k) + _TINY) / (self.risk() + _TINY)


def _log_ratio(above: Floats, below: Floats) -> Floats:
    return np.log2(np.maximum(above, _TINY)) - np.log2(np.maximum(below, _TINY))


def variance_estimates(means: Arrays, trained: float, swap: float) -> Floats:
    """Three ways from the variance of a half to that of the whole, along the first axis.

    1. Go on at the rate from quarters to halves.
    2. Scale up the disagreement of two overlapping wholes, as a half's swap shows how to.
    3. Take it that all the error's fall from half to whole was variance.
    """
    halves = means["halves"]
    rate = np.nan_to_num(np.clip(_log_ratio(means["quarters"], halves), 0, 1.5), nan=1)
    stability = np.clip(_log_ratio(means["swapped"], halves) / np.log2(swap), 0, 1)
    by_rate = halves * 2**-rate
    by_overlap = means["repeats"] / max(1 - trained, _TINY) ** stability
    by_fall = np.maximum(halves - (means["half"] - means["whole"]), 0)
    return np.array([by_rate, np.where(np.isnan(by_overlap), by_rate, by_overlap), by_fall])


def split_risk(
    means: Arrays, variance: Floats, noise: Floats, trained: float, known: bool = False
) -> Parts:
    """`noise` is an upper estimate, unless it is `known`."""
    variance = np.minimum(variance, means["whole"])
    rest = means["whole"] - variance
    noise = noise + 0 * rest if known else np.minimum(noise, rest)
    bias2 = np.maximum(rest - noise, 0)
    bias_rate = np.clip(_log_ratio(means["half"] - means["halves"] - noise, bias2), 0, 1)
    variance_rate = np.clip(_log_ratio(means["halves"], variance), 0, 1.5)
    return Parts(bias2, variance, noise, bias_rate, variance_rate, trained)
