"""Signs that a validation error will flatter: leaks, row numbers, copies and unlike targets."""

import re

import numpy as np
import pandas as pd

from tradeoff.base.errors import counted
from tradeoff.base.findings import Finding
from tradeoff.base.types import Floats
from tradeoff.data.dataset import Dataset

_LEAK_CORRELATION = 0.995
_ID_NAME = re.compile(r"(^|[\W_])(id|index|row|rownames?|unnamed)($|[\W_\d])", re.IGNORECASE)


def audit(data: Dataset) -> list[Finding]:
    return [*_stand_ins(data), *_row_numbers(data), *_copies(data), *_unlike_targets(data)]


def _rank_correlations(data: Dataset, columns: list[int], most: int) -> Floats:
    """Each column's strongest rank correlation with a target, on about `most` rows."""
    step = max(1, len(data) // most)
    both = np.column_stack([data.values[::step][:, columns], data.y[::step]])
    ranks = pd.DataFrame(both).rank().to_numpy()
    features, targets = ranks[:, : len(columns)], ranks[:, len(columns) :]
    features = np.nan_to_num(features - (np.isfinite(features).sum(axis=0) + 1) / 2)
    targets = targets - targets.mean(axis=0)
    lengths = np.outer(np.linalg.norm(features, axis=0), np.linalg.norm(targets, axis=0))
    return np.asarray(np.abs(features.T @ targets / np.maximum(lengths, 1e-300)).max(axis=1))


def _stand_ins(data: Dataset) -> list[Finding]:
    """A lone feature that tracks the target is a calibration curve, so it is not reported."""
    if len(data.schema.columns) < 2 or len(data) < 20:
        return []
    suspects = [i for i, column in enumerate(data.schema.columns) if column.kind != "category"]
    for most, least in ((40, 0.8), (5000, _LEAK_CORRELATION)):
        if suspects:
            strong = _rank_correlations(data, suspects, most) > least
            suspects = [suspects[index] for index in np.flatnonzero(strong)]
    return [
        Finding(
            "possible-leak",
            f"Column '{data.schema.names[index]}' rises and falls almost exactly with the target. "
            "If it is computed from the target, or not known for new rows, leave it out.",
        )
        for index in suspects
    ]


def _row_numbers(data: Dataset) -> list[Finding]:
    if len(data) < 10:
        return []
    findings = []
    head = data.values[:10]
    for index in np.flatnonzero((head == np.round(head)).all(axis=0)):
        column, cells = data.schema.columns[index], data.values[:, index]
        if column.kind != "number" or len(np.unique(head[:, index])) < 10:
            continue
        offset = cells - data.positions
        counts_rows = (offset == offset[0]).all() or (
            cells.min() in (0, 1) and (np.diff(np.sort(cells)) == 1).all()
        )
        named_so = _ID_NAME.search(column.name) and len(np.unique(cells)) == len(cells)
        if named_so or (counts_rows and len(data.schema.columns) > 1):
            if data.time is not None and (np.argsort(cells) == np.argsort(data.time)).all():
                continue  # it is the time, and every split runs forward in it
            message = (
                f"Column '{column.name}' looks like a row number. It was kept, but if the rows are "
                "sorted it gives the target away. Leave it out unless it is a real quantity."
            )
            findings.append(Finding("possible-leak", message))
    return findings


def _copies(data: Dataset) -> list[Finding]:
    """Copies within one group or one time stay on the same side of every split."""
    ordered = np.sort(data.y[:, 0])
    if (ordered[1:] != ordered[:-1]).all():
        return []
    rows = np.arange(len(data))
    key = np.zeros(len(data), dtype=np.uint64)
    for cells in (*data.y.T, *data.values.T):
        key = pd.util.hash_array(key) ^ pd.util.hash_array(cells[rows] + 0.0)
        repeated = pd.Index(key).duplicated(keep=False)
        rows, key = rows[repeated], key[repeated]
    together = data.groups if data.groups is not None else data.time
    sides = rows if together is None else together[rows]
    count = int(pd.DataFrame({"key": key, "side": sides}).drop_duplicates().key.duplicated().sum())
    if not count:
        return []
    message = (
        f"Found {counted(count, 'row')} identical to an earlier one, target included. Copies on "
        "both sides of a split make the error look smaller; drop any that are not real repeats."
    )
    return [Finding("duplicate-rows", message)]


def _unlike_targets(data: Dataset) -> list[Finding]:
    if len(data.targets) < 2:
        return []
    spreads = data.spread(data.y)
    least, most = np.where(spreads > 0, spreads, np.inf).argmin(), spreads.argmax()
    if spreads[most] <= 10 * spreads[least]:
        return []
    message = (
        f"Target '{data.targets[most]}' varies {spreads[most] / spreads[least]:,.0f} times as much "
        f"as '{data.targets[least]}', which thus hardly counts in the choice or the error. Put "
        "them on one scale, or treat each on its own."
    )
    return [Finding("unlike-targets", message)]
