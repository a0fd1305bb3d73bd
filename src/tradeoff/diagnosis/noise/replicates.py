"""What rows with the same inputs say of the noise. They alone can bound it from below."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtri

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.estimate import around
from tradeoff.data.dataset import Dataset
from tradeoff.diagnosis.bootstrap import Bootstrap
from tradeoff.diagnosis.noise.references import Reference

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

# Rows are taken for copies when over this share of the repeats agree exactly, although the target
# has too many distinct values for that to be chance.
_COPIED_SHARE = 0.25
_MOST_DISCRETE_VALUES = 20


class Replicates(NamedTuple):
    """`means` is the whole table's noise with its resamples, if the replicates can stand for it.
    `low` and `high` bound that noise. `most` says whether nearly every row has a replicate.
    """

    low: float = 0.0
    high: float = np.inf
    means: Floats | None = None
    most: bool = False


def pure_error(data: Dataset) -> Floats:
    """Half of each row's mean squared difference from other groups' rows with equal inputs.

    The shape is (rows,), with NaN for a row that has no replicate, or only copies.
    """
    inputs = pd.DataFrame(data.values + 0.0)  # adding zero makes −0.0 hash as 0.0
    cells = pd.factorize(pd.util.hash_pandas_object(inputs, index=False))[0]
    if data.clusters is None:
        own = np.arange(len(data))
    else:
        own = pd.factorize(cells * len(data) + data.clusters)[0]
    y = data.y - data.y[np.unique(cells, return_index=True)[1]][cells]

    def sum_over_replicates(values: Floats) -> Floats:
        """For each row, the sum over rows with its inputs, without itself or its group."""
        return np.bincount(cells, values)[cells] - np.bincount(own, values)[own]

    weight = sum_over_replicates(data.weights)  # 0 also where one huge weight hides the rest
    weight = np.where((sum_over_replicates(np.ones(len(y))) > 0) & (weight > 0), weight, np.nan)
    total = np.zeros(len(y))
    for target in y.T:
        first, second = (
            sum_over_replicates(data.weights * target**power) / weight for power in (1, 2)
        )
        total += np.maximum(target**2 - 2 * target * first + second, 0) / 2
    # Copies are no replicates: they would show a noise of zero. Rows that differ still count.
    many_agree = (total == 0).sum() > _COPIED_SHARE * np.isfinite(total).sum()
    if many_agree and len(np.unique(data.y)) > _MOST_DISCRETE_VALUES:
        total[total == 0] = np.nan
    return total


def replicates(data: Dataset, found: list[Reference], bootstrap: Bootstrap) -> Replicates:
    """What the replicates show, however few. The references `found` say if they are typical."""
    # Under another loss, a few rows with the same inputs give no unbiased estimate of the noise.
    if data.time is not None or not data.target.squared or not data.schema.columns:
        return Replicates()
    noise = pure_error(data)
    if not np.isfinite(noise).any():
        return Replicates()
    is_repeated = np.isfinite(noise)
    share, means = float(data.mean(is_repeated)), bootstrap.mean(noise)
    if not np.isfinite(means[0]):  # in a large table, none of them may have been held out
        return Replicates()
    if is_repeated.sum() < _FEWEST_TO_RESAMPLE:
        pairs = min(is_repeated.sum(), bootstrap.units) / 2
        return Replicates(float(share * means[0] * pairs / chdtri(pairs, _CHANCE_OF_MISS)))
    bounds, most = around(means[0], _WIDENING * bootstrap.error(means)), share >= _MOST_ROWS
    repeated, others = np.flatnonzero(is_repeated), np.flatnonzero(~is_repeated)
    if not most and not (
        _lie_alike(data, repeated, others) and _err_alike(found, repeated, others)
    ):
        return Replicates(share * bounds.low)
    paired = bootstrap.paired_mean(noise)
    widened = paired[0] * (paired / (paired[0] or 1)) ** _WIDENING
    low = share * bounds.low if most else bounds.low
    return Replicates(low, bounds.high, widened, most)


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
