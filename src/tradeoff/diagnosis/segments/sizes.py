"""The part of a row's error that the size of its prediction explains.

Large amounts have large errors, which is no news. A segment must stand out beyond that.
"""

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.diagnosis.out_of_fold import OutOfFold

_BINS = 10  # of equal counts, by the prediction
_MOSTLY = 0.75  # the share of an amount's predictions that are positive; a balance has some below
_MOST_POWER = 2  # of the prediction, in the loss: errors that are a constant percentage


def loss_by_size(held_out: OutOfFold, rows: Ints, losses: Floats) -> Floats:
    """A factor for each of the `rows`: the power of its prediction that the `losses` follow.

    Those are (rows,), with NaN where not known. The factor is 1 unless the target is a single
    amount. The power is the median slope between bins, on log scales, so that an excess in a few of
    them is not taken for the trend.
    """
    data, predictions = held_out.data, held_out.predictions[rows, 0]
    positive, known = predictions[predictions > 0], np.flatnonzero(np.isfinite(losses))
    amount = data.y.shape[1] == 1 and not data.target.scale.log
    if not amount or len(positive) < _MOSTLY * len(rows) or len(known) < _BINS:
        return np.ones(len(rows))
    sizes = np.log(np.maximum(predictions, np.quantile(positive, 1 / _BINS / 2)))
    bins = np.array_split(known[np.argsort(sizes[known])], _BINS)
    # Roots keep a wild row from ruling its bin.
    x, y = np.array([(sizes[own].mean(), np.sqrt(losses[own]).mean()) for own in bins]).T
    first, second = np.nonzero((x[:, None] < x) & (y[:, None] > 0) & (y > 0))
    if not len(first):
        return np.ones(len(rows))
    slopes = 2 * np.log(y[second] / y[first]) / (x[second] - x[first])
    return np.asarray(np.exp(np.clip(np.median(slopes), 0, _MOST_POWER) * (sizes - sizes.mean())))
