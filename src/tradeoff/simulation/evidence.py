"""What a finite number of replicates can show: a bias, a settled mean, a best candidate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Arrays, Bools, Floats

STANDARD_ERRORS = 2  # a bias must exceed 0 by this many, as must a rival's risk that of the best
# A candidate's errors are heavy-tailed past either ratio. For scale, those of a squared Gaussian
# are 1.4 and 2.2.
_MOST_SD_OVER_MEAN = 2.5
_MOST_MEAN_OVER_MEDIAN = 6
_SETTLED = 0.04  # a standard error under this share of the mean settles even a heavy tail
# A heavy-tailed sample is winsorised from above by each of these shares, for a steady lower bound.
_WINSORISED = np.array([0, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3])
_NEGLIGIBLE = 0.1  # a bias that is surely under this share of the lowest risk may be called about 0
_TIE = 1e-9  # relative; candidates that differ by less in every replicate are the same fit
# A live page applies `bias_known` and `settled` to its own replicates.
THRESHOLDS = {
    "standard_errors": STANDARD_ERRORS,
    "sd_over_mean": _MOST_SD_OVER_MEAN,
    "mean_over_median": _MOST_MEAN_OVER_MEDIAN,
    "settled": _SETTLED,
    "negligible": _NEGLIGIBLE,
}


def bias_is_significant(averaged: Arrays) -> Bools:
    """Whether each candidate's bias is measured. An exact one is, even if it is 0."""
    return averaged["bias2"] >= STANDARD_ERRORS * averaged["bias2_se"]


def bias_known(bias2: Floats | float, error: Floats | float, lowest_risk: float) -> Bools:
    """Whether the bias is told from zero, or is surely small. Wild fits can hide a large one."""
    margin = STANDARD_ERRORS * np.asarray(error)
    return (bias2 >= margin) | (np.maximum(bias2, 0) + margin <= _NEGLIGIBLE * lowest_risk)


def settled(excess: Floats, rounding: Floats | float) -> Bools:
    """False where a few replicates make up the mean. `excess` is (candidates, replicates).

    The tails of an error under `rounding` mean nothing.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        mean, sd = excess.mean(axis=1), excess.std(axis=1)
        heavy = sd > _MOST_SD_OVER_MEAN * mean
        heavy |= mean > _MOST_MEAN_OVER_MEDIAN * np.median(excess, axis=1)
        unsteady = sd / np.sqrt(excess.shape[1]) > _SETTLED * mean
    return ~(heavy & unsteady & (mean > rounding))


class Risks(NamedTuple):
    """One candidate's excess risk, over each thing that was sampled."""

    replicates: Floats  # a single number if the result is exact
    points: Floats | None  # None unless the points are a random sample
    settled: bool


def _variance_of_mean(values: Floats) -> Floats:
    """Along the last axis."""
    count = values.shape[-1]
    return values.var(axis=-1) / max(count - 1, 1)


def _surely_above(rival: Floats, best: Floats) -> bool:
    """Whether the rival's mean is the higher. Samples of equal size are pairs.

    With a heavy tail the standard error is so large that no difference shows. Winsorising from
    above can only lower the mean, so a winsorised mean that is still higher decides too.
    """
    paired = len(rival) == len(best)
    values = rival - best if paired else rival - best.mean()
    cut = np.minimum(values, np.quantile(values, 1 - _WINSORISED)[:, None])
    variance = _variance_of_mean(cut) + (0 if paired else _variance_of_mean(best))
    return bool((cut.mean(axis=1) > STANDARD_ERRORS * np.sqrt(variance)).any())


def _ruled_out(rival: Risks, best: Risks) -> bool:
    if not np.isfinite(rival.replicates).all():
        return True
    paired = len(rival.replicates) == len(best.replicates)
    if paired and np.allclose(rival.replicates, best.replicates, rtol=_TIE, atol=0):
        return True
    if not _surely_above(rival.replicates, best.replicates):
        return False
    return rival.points is None or best.points is None or _surely_above(rival.points, best.points)


def contenders(risks: Sequence[Risks], lowest: int) -> Bools:
    """The candidate of `lowest` mean risk, and those that the replicates cannot rule out.

    A mean that has not settled tends to be too low, so it rules out no candidate whose mean has
    settled and is the lowest such.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        kept = np.array([not _ruled_out(rival, risks[lowest]) for rival in risks])
        means = np.array([each.replicates.mean() if each.settled else np.nan for each in risks])
    kept[lowest] = True
    if not risks[lowest].settled and np.isfinite(means).any():
        kept[np.nanargmin(means)] = True
    return kept
