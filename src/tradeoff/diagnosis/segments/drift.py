"""The finding that a selection's forecasts kept missing on one side, and when."""

import numpy as np

from tradeoff.base.arrays import Ints
from tradeoff.base.findings import Finding
from tradeoff.base.words import number
from tradeoff.data.dataset import Dataset
from tradeoff.diagnosis.out_of_fold import OutOfFold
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
    assert data.time is not None
    assert data.timeline
    times = np.unique(data.time[rows])
    last = "the last " if times[-1] == data.time[tested].max() else ""
    first, final = map(data.timeline.words, data.timeline.at(times[[0, -1]]).values)
    when = f"{data.timeline.name} from {first} to {final}"
    return f"over {last}{len(times):,} successive times ({when})"
