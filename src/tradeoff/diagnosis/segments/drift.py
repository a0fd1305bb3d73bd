"""The finding that a selection's forecasts kept missing on one side, and when."""

import numpy as np

from tradeoff.base.arrays import Ints
from tradeoff.base.findings import Finding
from tradeoff.base.words import number
from tradeoff.data.dataset import Dataset
from tradeoff.diagnosis.out_of_fold import OutOfFold
from tradeoff.diagnosis.segments.names import describe
from tradeoff.diagnosis.segments.search import SegmentRule
from tradeoff.scoring.drift import find_drift, missed_quantity


def drift_findings(held_out: OutOfFold) -> list[Finding]:
    data, drift = held_out.data, find_drift(held_out.data, held_out.rows, held_out.predictions)
    if drift is None:
        return []
    rows, target = drift.rows, data.target
    residuals = data.exposed(data.y[rows] - held_out.predictions[rows], rows)[:, drift.output]
    miss = float(np.average(residuals, weights=data.given_weights()[rows]))
    what = missed_quantity(target, drift.output)
    message = (
        f"The forecasts of {what} ran too {'low' if miss > 0 else 'high'}, by "
        f"{number(abs(miss))} on average, {_when(data, rows, held_out.rows)}. That is not noise: "
        "the level moved, or the model misses a trend or a season. Refit often, or give it recent "
        "values as features."
    )
    return [Finding("drift", message)]


def _when(data: Dataset, rows: Ints, tested: Ints) -> str:
    """The stretch in words. Only the order of `time` is kept, but a feature may hold its values."""
    assert data.time is not None
    times = np.unique(data.time[rows])
    last = "the last " if times[-1] == data.time[tested].max() else ""
    words = f"over {last}{len(times):,} successive times"
    steps = np.unique(data.time, return_inverse=True)[1]
    for index, (column, cells) in enumerate(zip(data.schema.columns, data.values.T, strict=True)):
        same_order = np.array_equal(np.unique(cells, return_inverse=True)[1], steps)
        if column.kind != "category" and same_order and np.isfinite(cells).all():
            first, final = cells[rows].min(), cells[rows].max()
            span = SegmentRule(index, low=first, high=np.nextafter(final, np.inf))
            return f"{words} ({describe(data, span)['segment']})"
    return words
