"""Where the training rows lay."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.types import Bools, Floats
from tradeoff.data.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Extent:
    """For each column of the schema. An unseen category has a code below every low."""

    lows: Floats
    highs: Floats
    typical: Floats  # the median, or the commonest category
    target_spread: Floats

    @classmethod
    def of(cls, data: Dataset) -> "Extent":
        sample = data.values[:: max(1, len(data) // 2000)]
        lows, highs = np.fmin.reduce(data.values), np.fmax.reduce(data.values)
        typical = lows.copy()
        for index, (column, cells) in enumerate(zip(data.schema.columns, sample.T, strict=True)):
            if len(cells := np.sort(cells[~np.isnan(cells)])):
                category = column.kind == "category"
                typical[index] = (
                    np.bincount(cells.astype(int)).argmax() if category else cells[len(cells) // 2]
                )
        return cls(lows, highs, typical, data.spread(data.y))

    def outside(self, values: Floats) -> Bools:
        """(rows, columns)."""
        return (values < self.lows) | (values > self.highs)
