"""Settings as a text that is the same in every process, to recognise work already done."""

import dataclasses
import re
import zlib
from collections.abc import Mapping
from types import CodeType
from typing import Any

import numpy as np


def describe(value: Any) -> str:
    """Unlike `repr`, it holds no address and cuts nothing short."""
    if isinstance(value, str | int | float | None):
        return repr(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{k!r}: {describe(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple | np.ndarray):
        return (
            "["
            + ", ".join(map(describe, np.ravel(value) if isinstance(value, np.ndarray) else value))
            + "]"
        )
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(describe, value))) + "}"
    if isinstance(value, CodeType):
        return f"{zlib.crc32(value.co_code)}{describe([value.co_consts, value.co_names])}"
    if hasattr(value, "__code__"):
        return f"{value.__qualname__}:{describe(value.__code__)}"
    if isinstance(value, type):
        return repr(value)
    if hasattr(value, "get_params"):
        return type(value).__name__ + describe(value.get_params(deep=False))
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return type(value).__name__ + describe(fields)
    return re.sub(r" at 0x[0-9A-Fa-f]+", "", repr(value))
