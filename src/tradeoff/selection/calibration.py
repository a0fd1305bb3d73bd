"""The held-out residuals from which a chosen model's intervals are built."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.types import Floats, Ints, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family
from tradeoff.model.spread import Spread, fit_spread
from tradeoff.runtime.seeds import stream
from tradeoff.validation.stage import Stage
from tradeoff.validation.tasks import held_out_residuals

_MOST_ROWS = 50_000


def calibrated(data: Dataset, rows: Ints, predictions: Floats) -> tuple[Spread, ...]:
    kept = np.sort(stream(0, "calibration").permutation(len(rows))[:_MOST_ROWS])
    values, predictions = data.values[rows[kept]], predictions[kept]
    categories = np.array([column.kind == "category" for column in data.schema.columns])
    pairs = zip(predictions.T, (data.y[rows[kept]] - predictions).T, strict=True)
    return tuple(fit_spread(values, categories, *pair) for pair in pairs)


@dataclass(frozen=True, eq=False)
class InnerCalibration:
    """With no outer folds, the winner's own validation must do. It runs when first needed."""

    stage: Stage
    family: Family
    candidate: Params

    def __call__(self) -> tuple[Spread, ...]:
        data = self.stage.data()
        rows, residuals = held_out_residuals(self.stage, self.family, self.candidate)
        return calibrated(data, rows, data.y[rows] - residuals)
