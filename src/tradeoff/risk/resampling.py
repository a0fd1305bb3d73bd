"""Means of per-row measures, with their bootstrap over rows, groups or blocks of time."""

import numpy as np

from tradeoff.base.types import Floats
from tradeoff.data.dataset import Dataset
from tradeoff.data.folds import Folds
from tradeoff.runtime.seeds import stream
from tradeoff.validation.units import make_units

RESAMPLES = 300


class Resampler:
    """A mean is a vector: the data's own first, then one for each resample. NaN rows are left out.

    Resampling weighs the units at random (the Bayesian bootstrap), so that no resample is empty.
    """

    def __init__(self, data: Dataset, tested: Floats, seed: int) -> None:
        rows = np.flatnonzero(np.isfinite(tested))
        self._units = make_units(data, Folds(len(data), [rows], [rows], ""))
        self._weights, self._tested = data.weights, tested
        self.units = int(np.count_nonzero(self._units.weights))
        shape = RESAMPLES + 1, len(self._units.weights)
        self._counts = stream(seed, "resamples").exponential(size=shape)
        self._counts[0] = 1

    def mean(self, values: Floats) -> Floats:
        rows = np.flatnonzero(np.isfinite(values))
        if not len(rows):
            return np.full(RESAMPLES + 1, np.nan)
        weights = self._weights[rows]
        sums, totals = (self._units.sums(rows, each) for each in (weights * values[rows], weights))
        return self._counts @ sums / (self._counts @ totals)

    def paired_mean(self, values: Floats) -> Floats:
        """Of a measure taken on some of the rows, moved by how much harder those rows were."""
        both = np.isfinite(values) & np.isfinite(self._tested)
        if both.sum() < 3 or not np.ptp(self._tested[both]):
            return self.mean(values)
        tested = self._tested[both] - self._tested[both].mean()
        slope = np.clip(tested @ values[both] / (tested @ tested), 0, 1)
        gap = self.mean(self._tested) - self.mean(np.where(both, self._tested, np.nan))
        return np.maximum(self.mean(np.where(both, values, np.nan)) + slope * gap, 0)

    def error(self, means: Floats) -> float:
        """The standard error that the resamples show, made good for few units."""
        return float(means[1:].std() * np.sqrt((self.units + 1) / max(self.units - 1, 1)))
