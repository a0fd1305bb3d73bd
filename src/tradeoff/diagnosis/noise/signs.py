"""Signs that a table holds finer structure than any model has found in it so far.

One sample cannot identify the noise. But on large tables, the part of the best error that more
rows went on to remove was greatest where the columns explained much, no readable model held the
shape, the misses gathered in a few rows, and the rows crowded into a part of their space.
"""

import math
from typing import NamedTuple

import numpy as np

from tradeoff.base import tuned
from tradeoff.base.arrays import Floats
from tradeoff.base.estimate import NORMAL_KURTOSIS
from tradeoff.data.dataset import Dataset

_MOST_ROWS, _MOST_COLUMNS = 2_000, 200  # enough to measure the columns' correlations


class Signs(NamedTuple):
    explained: float  # the share of a constant's error that the best model removes
    bending: float  # the log of a readable model's error over the best one's
    tails: float  # the log of its errors' kurtosis over that of normal noise
    dependence: float  # a column's mean squared correlation with its nearest other feature

    @property
    def bent(self) -> float:
        """From 0, where a readable model is as good as any and so holds the shape, to 1."""
        return _level(self.bending, tuned.CLEAR_BENDING)

    @property
    def strength(self) -> float:
        """From 0 to 1, for all signs together.

        Even noise, or columns that vary freely as in a designed experiment, speak against finer
        structure.
        """
        return self.explained * self.bent * math.prod(self._lesser())

    @property
    def room(self) -> float:
        """From 0 to 1, for any of the signs. It widens the range, and leaves the estimate alone."""
        return self.explained * (self.bent + float(np.mean(self._lesser()))) / 2

    def _lesser(self) -> tuple[float, float]:
        return _level(self.tails, tuned.CLEAR_TAILS), _level(
            self.dependence, tuned.CLEAR_DEPENDENCE
        )


def _level(value: float, clear: float) -> float:
    return min(max(value / clear, 0.0), 1.0)


def read_signs(data: Dataset, losses: Floats, best: float, readable: float) -> Signs:
    """`losses` are the best model's, (rows,) with NaN where not held out, and `best` their mean.

    `readable` is the least error of a linear or other readable model, or infinite with none.
    """
    constant = data.constant_loss()
    if not 0 < best < constant:
        return Signs(0.0, 0.0, 0.0, 0.0)
    rows = np.flatnonzero(np.isfinite(losses))
    # Weights that undo unequal noise make the errors even, and other weights say what counts.
    weights = data.importance()[rows]
    sizes = losses[rows] * data.weights[rows] / weights / best
    kurtosis = np.average(sizes**2, weights=weights) / np.average(sizes, weights=weights) ** 2
    tails = math.log(kurtosis / NORMAL_KURTOSIS)
    return Signs(1 - best / constant, math.log(readable / best), tails, _dependence(data))


def _dependence(data: Dataset) -> float:
    if len(data) > _MOST_ROWS:
        data = data.take(np.arange(0, len(data), math.ceil(len(data) / _MOST_ROWS)))
    columns = slice(None, None, math.ceil(len(data.encoder.sources) / _MOST_COLUMNS) or 1)
    matrix, features = data.matrix[:, columns], data.encoder.sources[columns]
    spans = np.ptp(matrix, axis=0)
    matrix, features = matrix[:, spans > 0] / spans[spans > 0], features[spans > 0]
    if len(features) < 2:
        return 0.0
    squares = np.where(features[:, None] == features, 0, np.corrcoef(matrix.T) ** 2)
    by_chance = 2 * math.log(len(features) + 1) / len(matrix)  # the largest of so many
    return float(np.maximum(squares.max(axis=1) - by_chance, 0).mean())
