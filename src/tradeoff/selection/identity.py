"""What a checkpoint must share with the run that resumes it.

Only what the caller gave counts: not how the columns are then read, and no field left at its
default. A later release that reads them differently, or has more fields, finds the same digests.
"""

import hashlib
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.data.dataset import Dataset
from tradeoff.data.frames import as_frame
from tradeoff.data.row_numbers import all_wanted
from tradeoff.runtime.checkpoint import Identity
from tradeoff.runtime.fingerprint import fingerprint, given_fields
from tradeoff.selection.plan import Plan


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
    if all_wanted(data.source):  # then a row number is a feature
        columns.append("all wanted")
    weights = data.weights
    if data.precision:  # the readings' own, since fitted ones differ between machines by rounding
        weights = 1 / data.precision.variances(data.values, data.y[:, 0])
    rows = data.positions, data.y, weights, data.groups, data.time
    return Identity(
        data=_digest(columns, *rows),
        settings=_digest(_settings(data, plan), seed),
        format_1_data=_format_1_digest(data, plan, frame),
    )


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


def _settings(data: Dataset, plan: Plan) -> list[Any]:
    """The plan's and the target's fields, without those that follow from the data."""
    derived = {"skipped", "families", "reserves"} if plan.default else {"skipped"}
    asked = {name: value for name, value in given_fields(plan).items() if name not in derived}
    target = given_fields(data.target)
    del target["names"], target["flat"]  # they only label and shape the results
    if data.schema.logged:
        asked["log_x"] = data.schema.logged_places
    if data.precision:  # the same weights as numbers give other standard errors
        asked["weights"] = data.precision.rule
    return [sorted(asked.items()), sorted(target.items())]


def _format_1_digest(data: Dataset, plan: Plan, frame: pd.DataFrame) -> str | None:
    """Format 1 digested the columns as read, which only for plain numbers is sure to repeat."""
    if data.schema.names != list(frame.columns) or any(d.kind not in "iuf" for d in frame.dtypes):
        return None
    parts = [data.schema.names, data.values, data.y, data.weights, data.groups, data.time]
    if not all(family.encoded for family in plan.families):
        parts.append(pd.util.hash_pandas_object(frame, index=False).to_numpy())
    return _digest(*parts)
