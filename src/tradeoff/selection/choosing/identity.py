"""What a checkpoint must share with the run that resumes it."""

import hashlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.data.columns.frames import as_frame
from tradeoff.data.dataset import Dataset
from tradeoff.runtime.checkpoint import Identity
from tradeoff.runtime.fingerprint import fingerprint
from tradeoff.selection.choosing.plan import Plan


def _digest(*parts: Any) -> str:
    digest = hashlib.sha256()
    for part in parts:
        array = isinstance(part, np.ndarray)
        digest.update(
            np.ascontiguousarray(part, dtype=float).data if array else fingerprint(part).encode()
        )
    return digest.hexdigest()


def identity(data: Dataset, plan: Plan, seed: int) -> Identity:
    frame = as_frame(data.as_given(), "X")
    columns = [_column_digest(cells) for _, cells in frame.items()]
    weights = data.weights
    if precision := data.target.scale.precision:  # fitted ones differ between machines
        weights = 1 / precision.variances(data.values, data.y[:, 0])
    rows = data.positions, data.y, weights, data.groups, data.time
    scales = data.schema.names, data.schema.logged
    target = replace(data.target.rescaled(precision=None), names=(), flat=True)
    return Identity(_digest(columns, *rows), _digest(plan, target, scales, seed))


def _column_digest(cells: pd.Series) -> str:
    """Of the name, the kind of cells, the cells, and any order of categories."""
    kind = pd.api.types.infer_dtype(cells)
    order = (
        [list(map(str, cells.cat.categories)), cells.cat.ordered] if kind == "categorical" else []
    )
    # pandas cannot hash every mixture of objects, such as bytes among numbers.
    hashable = cells.map(str, na_action="ignore") if cells.dtype == object else cells
    hashes = pd.util.hash_pandas_object(hashable, index=False).to_numpy()
    return _digest(cells.name, kind, order, hashes)
