"""Where the training rows lay."""

from dataclasses import dataclass, replace

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds
from tradeoff.model.marginals import Marginals

_SAMPLED_ROWS = 2_000  # enough for a typical value, which only positions plots and trial rows


@dataclass(frozen=True, eq=False)
class Extent:
    """For each column of the schema. An unseen category has a code below every low."""

    lows: Floats
    highs: Floats
    typical: Floats  # the median, or the commonest category
    target_spread: Floats  # each target's standard deviation
    # The columns with no empty cell. Only for the user's own estimator: an encoder shows them.
    complete: tuple[int, ...] = ()
    horizon: Floats | None = None  # under `time`, how far past its high each column was tested
    marginals: Marginals | None = None  # None in a file of format 1 or 2

    @classmethod
    def of(cls, data: Dataset, encoded: bool) -> "Extent":
        sample = data.values[:: max(1, len(data) // _SAMPLED_ROWS)]
        lows, highs = np.fmin.reduce(data.values), np.fmax.reduce(data.values)
        typical = lows.copy()
        for index, (column, cells) in enumerate(zip(data.schema.columns, sample.T, strict=True)):
            filled = np.sort(cells[~np.isnan(cells)])
            if not len(filled):
                continue
            if column.kind == "category":
                typical[index] = np.bincount(filled.astype(int)).argmax()
            else:
                typical[index] = filled[len(filled) // 2]
        complete = [] if encoded else np.flatnonzero(~np.isnan(data.values).any(axis=0)).tolist()
        spread, marginals = data.spread(data.y), Marginals.of(data)
        return cls(lows, highs, typical, spread, tuple(complete), marginals=marginals)

    def with_horizon(self, data: Dataset, folds: Folds) -> "Extent":
        """A column has one if, in every split in time, the tested rows lie beyond the others."""
        if data.time is None:
            return self
        forward = np.array([column.kind != "category" for column in data.schema.columns])
        horizon = np.zeros(len(forward))
        for fold, test in enumerate(folds.tests):
            if len(test):
                ahead = data.values[test] - np.fmax.reduce(data.values[folds.train(fold)])
                forward &= ~(ahead < 0).any(axis=0)
                horizon = np.fmax(horizon, np.fmax.reduce(ahead))
        return replace(self, horizon=np.where(forward, horizon, 0))

    @property
    def ahead(self) -> Floats:
        return np.zeros(len(self.highs)) if self.horizon is None else self.horizon
