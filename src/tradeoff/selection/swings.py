"""A fit that strays where a feature has no rows, which no held-out error can show."""

import numpy as np

from tradeoff.base.findings import Finding
from tradeoff.base.types import Floats
from tradeoff.data.dataset import Dataset
from tradeoff.model.model import Model
from tradeoff.views.words import number

_MOST_COLUMNS = 64
_LEAST_GAP = 0.02  # of the feature's range
_STEPS = np.linspace(0, 1, 5)


def swings(data: Dataset, model: Model) -> list[Finding]:
    """The worst one, if it passes the fit at both ends of its gap by half the target's spread."""
    numbers = [k for k, column in enumerate(data.schema.columns) if column.kind == "number"]
    if not model._encoder or len(data.schema.columns) > _MOST_COLUMNS:
        return []
    spread = data.spread(data.y)
    worst, findings = 0.5, []
    for index in numbers:
        probes = _across_gaps(data.values, index)
        if not len(probes):
            continue
        fits = model._predict_values(probes.reshape(-1, probes.shape[2]))
        fits = fits.reshape(*probes.shape[:2], -1)
        ends = fits[:, [0, -1]]
        beyond = fits - np.clip(fits, ends.min(1, keepdims=True), ends.max(1, keepdims=True))
        sizes = np.abs(beyond) / np.where(spread > 0, spread, np.inf)
        gap, step, target = np.unravel_index(sizes.argmax(), sizes.shape)
        if sizes.max() > worst:
            worst, (low, high) = sizes.max(), probes[gap, [0, -1], index]
            message = (
                f"No row has '{data.schema.names[index]}' between {low:.6g} and {high:.6g}, and "
                f"there the model swings to {number(fits[gap, step, target])}. The error and the "
                "intervals do not hold there: use a simpler model, or measure in that gap."
            )
            findings = [Finding("swings-in-gap", message)]
    return findings


def _across_gaps(values: Floats, index: int) -> Floats:
    """The row below each wide gap in a column, moved across it: (gaps, steps, columns)."""
    order = np.argsort(values[:, index], kind="stable")
    gaps = np.diff(values[order, index])  # NaN among the empty cells, which come last
    wide = np.flatnonzero(gaps > _LEAST_GAP * np.nansum(gaps))
    probes = np.repeat(values[order[wide], None], len(_STEPS), axis=1)
    probes[:, :, index] += gaps[wide, None] * _STEPS
    return probes
