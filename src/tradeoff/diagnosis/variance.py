"""A learner's variance, from how much its fits to different rows disagree.

The functions work on arrays, so one call serves all bootstrap resamples or all candidates.
"""

import numpy as np

from tradeoff.base.arrays import Arrays, Floats

TINY = 1e-300  # stands in for zero in ratios and logarithms

MOST_RATE = 1.5  # the limit on the power of n at which bias² or variance is taken to fall
# That of a linear model's variance with many rows. It is assumed when the fits to quarters failed.
_USUAL_VARIANCE_RATE = 1
_LEAST_ERROR = 0.04  # the variance's relative error that resampling does not show


def log2_ratio(above: Floats, below: Floats) -> Floats:
    return np.log2(np.maximum(above, TINY)) - np.log2(np.maximum(below, TINY))


def variance_estimates(means: Arrays, trained: float, swap: float) -> Floats:
    """Three estimates of the variance of a fit to a whole training fold, shape (3, ...).

    `means` holds the means of the columns of `Refits`, which also explains `trained` and `swap`.

    1. Variance goes on falling from halves to wholes at its rate from quarters to halves.
    2. Two wholes share most rows, so they disagree by only a part of the variance. That part is a
       power of the share of rows that differ, and the half with swapped rows gives the power.
    3. All of the error's fall from halves to wholes is a fall in variance.
    """
    halves = means["halves"]
    rate = np.clip(log2_ratio(means["quarters"], halves), 0, MOST_RATE)
    rate = np.nan_to_num(rate, nan=_USUAL_VARIANCE_RATE)
    overlap_power = np.clip(log2_ratio(means["swapped"], halves) / np.log2(swap), 0, 1)
    by_rate = halves * 2**-rate
    by_overlap = means["repeats"] / max(1 - trained, TINY) ** overlap_power
    by_fall = np.maximum(halves - (means["half"] - means["whole"]), 0)
    return np.array([by_rate, np.where(np.isnan(by_overlap), by_rate, by_overlap), by_fall])


def far_apart(means: Arrays, floor: float) -> float:
    """The gap between two measures of the halves' variance that agree to second order, in logs.

    It is 0 under squared error, and about ln 2 for fits that give probabilities of 0 and 1.
    """
    halves, direct = means["halves"][0], means["direct"][0]
    if not (halves > floor and direct > floor):
        return 0.0
    return float(min(abs(np.log(direct / halves)), 1))


def variance_error(estimates: Floats, by_split: Floats, risk_error: float, apart: float) -> float:
    """The variance's relative standard error.

    It adds up the error from sampling rows, the scatter between splits, the gap from the median
    of the three `estimates` to the nearer of the other two, and half of how far `apart` fits are.
    """
    low, middle, high = np.sort(estimates)
    if not middle > 0 or not by_split.any():
        return 1.0
    # One split is run only where it holds out so many rows that this term is the smallest.
    between_splits = by_split.std() / np.sqrt(max(len(by_split) - 1, 1)) / by_split.mean()
    gap = min(middle - low, high - middle) / middle
    return float(np.linalg.norm([risk_error, between_splits, gap, _LEAST_ERROR, apart / 2]))
