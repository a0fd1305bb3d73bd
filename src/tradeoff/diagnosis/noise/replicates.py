"""What rows with the same inputs say of the noise. They alone can bound it from below."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.estimate import around
from tradeoff.data.dataset import Dataset
from tradeoff.diagnosis.bootstrap import Bootstrap
from tradeoff.diagnosis.noise.references import PURE_ERROR, Reference

_FEWEST_TO_RESAMPLE = 30  # fewer rows with a replicate give only a lower bound, from the χ² law
_CHANCE_OF_MISS = 0.025  # the probability that this bound is too high
_MOST_ROWS = 0.8  # the share of the weight from which replicates stand for the table untested

# The factor on a bootstrap standard error. A difference between replicates belongs to two rows, so
# resampling rows shows half of its error; the rest is the margin that every bound on noise has.
_WIDENING = 2 * 1.2

# Fewer replicates stand for the other rows if they differ from them by no more than these.
_MOST_SHIFT = 0.25  # in the share of rows at or below any decile of any feature
_MOST_ERROR_RATIO = 1.5  # in the best reference's error, either way
_DECILES = np.arange(1, 10) / 10
_MOST_COMPARED_ROWS = 2_000  # this many rows on each side measure a share to about 0.01


class Replicates(NamedTuple):
    """`seen` is the noise of the rows with a replicate, counting that of all others as zero.

    `means` is the whole table's noise with its resamples, if the replicates can stand for it.
    `low` and `high` bound that noise. `most` says whether nearly every row has a replicate.
    """

    seen: float = 0.0
    low: float = 0.0
    high: float = np.inf
    means: Floats | None = None
    most: bool = False


def replicates(data: Dataset, found: list[Reference], bootstrap: Bootstrap) -> Replicates:
    """The evidence of the replicates among the references `found`, however few they are."""
    noise = next((each.noise for each in found if each.name == PURE_ERROR), None)
    if noise is None or not np.isfinite(noise).any():
        return Replicates()
    is_repeated = np.isfinite(noise)
    share, means = float(data.mean(is_repeated)), bootstrap.mean(noise)
    if not np.isfinite(means[0]):  # in a large table, none of them may have been held out
        return Replicates()
    seen = share * float(means[0])
    if is_repeated.sum() < _FEWEST_TO_RESAMPLE:
        pairs = min(is_repeated.sum(), bootstrap.units) / 2
        return Replicates(seen, float(seen * pairs / chdtri(pairs, _CHANCE_OF_MISS)))
    bounds, most = around(means[0], _WIDENING * bootstrap.error(means)), share >= _MOST_ROWS
    repeated, others = np.flatnonzero(is_repeated), np.flatnonzero(~is_repeated)
    if not most and not (
        _lie_alike(data, repeated, others) and _err_alike(found, repeated, others)
    ):
        return Replicates(seen, share * bounds.low)
    paired = bootstrap.paired_mean(noise)
    doubled = np.maximum(2 * paired - paired[0], 0)  # each resample's distance from the estimate
    low = share * bounds.low if most else bounds.low
    return Replicates(seen, low, bounds.high, doubled, most)


def _lie_alike(data: Dataset, repeated: Ints, others: Ints) -> bool:
    """Whether the replicates are spread over every feature as the other rows are."""
    first, second = (
        data.matrix[rows[:: 1 + len(rows) // _MOST_COMPARED_ROWS]] for rows in (repeated, others)
    )
    return all(
        (abs((first <= cuts).mean(axis=0) - (second <= cuts).mean(axis=0)) <= _MOST_SHIFT).all()
        for cuts in np.quantile(np.vstack([first, second]), _DECILES, axis=0)
    )


def _err_alike(found: list[Reference], repeated: Ints, others: Ints) -> bool:
    """Whether the best reference for the other rows errs about as much on the replicates."""
    errors = [
        (np.nanmean(each.error[others]), np.nanmean(each.error[repeated]))
        for each in found
        if np.isfinite(each.error[others]).any() and np.isfinite(each.error[repeated]).any()
    ]
    return bool(errors) and bool(max(min(errors)) <= _MOST_ERROR_RATIO * min(min(errors)))
