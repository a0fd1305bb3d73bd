"""Conversion of results to the types that JSON has."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.message import Message


def plain(value: Any) -> Any:
    """`value` as dicts, lists, text, finite numbers and None. A table becomes a list of rows."""
    if isinstance(value, pd.DataFrame):
        return plain(value.to_dict("records"))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Message):
        return str(value)
    if value is None or value is pd.NA:
        return None
    return value if isinstance(value, str | int) else repr(value)
