"""Means of per-row measures, with their bootstrap over rows, groups or blocks of time."""

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.base.estimate import cap_weights, effective_sample_size, tails
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds, make_units
from tradeoff.runtime.seeds import stream

RESAMPLES = 300
_FEWEST_PAIRS = 3  # a line through fewer rows fits them exactly


class Bootstrap:
    """A mean is a vector: the data's own first, then one for each resample. NaN rows are left out.

    Resampling weighs the units at random (the Bayesian bootstrap), so that no resample is empty.
    """

    def __init__(self, data: Dataset, loss: Floats, seed: int) -> None:
        """`loss` is the model's held-out loss, (rows,), with NaN for a row never held out."""
        rows = np.flatnonzero(np.isfinite(loss))
        self._units = make_units(data, Folds(len(data), [rows], [rows], ""))
        self._weights, self._given, self._loss = data.weights, data.given_weights(), loss
        self._capped = cap_weights(self._units.weights)
        self._count = int(np.count_nonzero(self._units.weights))
        self.widening = self._capped.widening  # for dominant units; only `error` applies it
        self.units = (
            effective_sample_size(self._units.weights) if self.widening > 1 else self._count
        )
        sums = self._units.sums(rows, data.weights[rows] * loss[rows])
        self.skew = tails(loss[rows], data.weights[rows], sums, self._units.weights).skew
        shape = RESAMPLES + 1, len(self._units.weights)
        self._unit_weights = stream(seed, "resamples").exponential(size=shape)
        self._unit_weights[0] = 1

    def mean(self, values: Floats) -> Floats:
        """The `Dataset.mean_loss` of `values`, (rows,), and its resamples: (1 + RESAMPLES,)."""
        rows = np.flatnonzero(np.isfinite(values))
        if not len(rows):
            return np.full(RESAMPLES + 1, np.nan)
        weights = self._weights[rows]
        sums = self._units.sums(rows, weights * values[rows])
        totals = self._units.sums(rows, self._given[rows])
        scales = self._capped.scales
        means = self._unit_weights @ (scales * sums) / (self._unit_weights @ (scales * totals))
        if self.widening == 1:
            return means
        # These means have capped weights. Move them to the real mean, and to its scale.
        sizes = self._units.sums(rows, weights * np.abs(values[rows]))
        real, even = sizes.sum() / totals.sum(), scales @ sizes / (scales @ totals)
        return sums.sum() / totals.sum() + (means - means[0]) * real / (even or 1)

    def paired_mean(self, values: Floats) -> Floats:
        """As `mean`, for a measure taken on only some rows, which may be easier than the rest.

        The model's loss, known for the other rows too, corrects for that as a control variate.
        """
        both = np.isfinite(values) & np.isfinite(self._loss)
        if both.sum() < _FEWEST_PAIRS or not np.ptp(self._loss[both]):
            return self.mean(values)
        centred = self._loss[both] - self._loss[both].mean()
        slope = np.clip(centred @ values[both] / (centred @ centred), 0, 1)
        gap = self.mean(self._loss) - self.mean(np.where(both, self._loss, np.nan))
        return np.maximum(self.mean(np.where(both, values, np.nan)) + slope * gap, 0)

    def error(self, means: Floats) -> float:
        """The standard error of a `mean`, scaled up because few units resample too narrowly."""
        few = np.sqrt((self._count + 1) / max(self._count - 1, 1))
        return float(means[1:].std() * few * self.widening)
