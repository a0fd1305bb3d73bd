"""Laying a table of candidates out along one hyperparameter."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tradeoff.base.types import Floats
from tradeoff.views.words import setting


class Profile(NamedTuple):
    """Some rows of a table in the order of `x`. `labels` replace numbers that `x` cannot show."""

    rows: pd.DataFrame
    name: str
    x: Floats
    log: bool
    labels: list[str] | None

    def place(self, index: int) -> float:
        return float(self.x[self.rows.index.get_loc(index)])


def varying(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    return [name for name in names if table[name].map(repr).nunique() > 1]


def is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf" and bool(values.notna().all())


def is_logarithmic(values: Floats) -> bool:
    """Whether the values are more evenly spread in their logarithm."""
    distinct = np.unique(values)
    if len(distinct) < 3 or distinct[0] <= 0 or distinct[-1] < 20 * distinct[0]:
        return False
    return bool(np.median(distinct) < distinct[0] + 0.3 * np.ptp(distinct))


def profile(table: pd.DataFrame, names: Sequence[str], through: int) -> Profile:
    """The longest line of candidates through one row, along which one hyperparameter changes."""
    names, texts = varying(table, names), table[list(names)].map(repr)
    lines = {}
    for name in names:
        others = [other for other in names if other != name]
        lines[name] = table[(texts[others] == texts.loc[through, others]).all(axis=1)]
    name = max(lines, key=lambda name: len(lines[name]), default="")
    if not name or len(lines[name]) < 2:
        rows = table if names else table.loc[[through]]
        return Profile(rows, "candidate", np.arange(1, len(rows) + 1), False, None)
    rows = lines[name]
    if is_numeric(rows[name]):
        rows = rows.sort_values(name)
        x = rows[name].to_numpy(dtype=float)
        if x[0] != 0 or not is_logarithmic(x[1:]):
            return Profile(rows, name, x, is_logarithmic(x), None)
    return Profile(rows, name, np.arange(len(rows)), False, [setting(v) for v in rows[name]])
