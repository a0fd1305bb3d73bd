"""Signs that a sample, or the rows outside it, will mislead."""

import numpy as np

from tradeoff.base.findings import Finding
from tradeoff.base.words import number
from tradeoff.data.dataset import Dataset
from tradeoff.model.model import Model
from tradeoff.selection.outer.nested import Nested

_FEW_ROWS_A_LEVEL = 5
_SPARSE_SHARE = 0.1  # of the rows, that must be in such levels for a finding
_SPOILT = 1.02  # times the tested fit's mean loss; more rows should lower it


def sparse_levels(pool: Dataset) -> list[Finding]:
    """Categories whose many levels the rest of the table would teach."""
    shares = {}
    for column, cells in zip(pool.schema.columns, pool.values.T, strict=True):
        if column.pooled:
            counts = np.bincount(cells.astype(int))
            shares[column.name] = counts[counts < _FEW_ROWS_A_LEVEL].sum() / len(pool)
    return [
        Finding(
            "sparse-levels",
            f"For {share:.0%} of the rows, the level of '{name}' has under {_FEW_ROWS_A_LEVEL} "
            "rows among those drawn. A level's effect is learned from those alone, even in a fit "
            "to every row. If levels differ, the diagnosis takes that for noise, and more rows "
            "would gain more than it forecasts: raise the effort, or add columns that describe "
            "the levels.",
        )
        for name, share in shares.items()
        if share >= _SPARSE_SHARE
    ]


def why_spoilt(model: Model, test: Nested) -> str:
    """Why a fit to every row does worse than the tested one, on rows that only it has seen.

    Empty if it does not.
    """
    held_out, loss = test.tested.data.take(test.rows), test.tested.data.target.loss
    with np.errstate(over="ignore", invalid="ignore"):
        error = float(held_out.mean_loss(loss.of(held_out.y, model.details.predict_rows(held_out))))
    if error <= max(_SPOILT * test.error.estimate.value, held_out.rounding_floor()):
        return ""
    return (
        f"With every row, its {loss.label} on the held-out ones rose to "
        f"{number(loss.reported(error))}. Some rows outside the sample lie far out: look for "
        "slips, and for codes that stand for an empty cell."
    )
