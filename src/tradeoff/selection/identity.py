"""What a checkpoint must share with the run that resumes it."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.data.dataset import Dataset
from tradeoff.data.frames import as_frame
from tradeoff.runtime.describe import describe
from tradeoff.selection.choice import Plan


def _digest(*parts: Any) -> str:
    digest = hashlib.sha256()
    for part in parts:
        array = isinstance(part, np.ndarray)
        digest.update(
            np.ascontiguousarray(part, dtype=float).data if array else describe(part).encode()
        )
    return digest.hexdigest()


def identity(data: Dataset, plan: Plan, cv: Any, outer: Any, seed: int) -> dict[str, str]:
    parts = [data.schema.names, data.values, data.y, data.weights, data.groups, data.time]
    if not all(family.encoded for family in plan.families):  # such a family also sees free text
        frame = as_frame(data.as_given(), "X")
        parts.append(pd.util.hash_pandas_object(frame, index=False).to_numpy())
    families = None if plan.default else plan.families
    settings = families, plan.search, plan.budget, plan.rule, cv, outer, seed
    return {"data": _digest(*parts), "settings": _digest(settings)}
