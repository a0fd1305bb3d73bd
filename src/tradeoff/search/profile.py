"""Laying a table of candidates out along one hyperparameter."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.words import setting
from tradeoff.runtime.fingerprint import fingerprint

MOST_STEPS = 24  # the positions of a report's slider, each of which costs a fit and a drawn curve

# What a larger value of a hyperparameter does to the fit. To average more members is neither to
# stiffen nor to loosen it: the variance falls, and the bias stays.
Role = Literal["loosens", "stiffens", "averages", "unknown"]
Roles = Mapping[str, Role]


class Profile(NamedTuple):
    """Some rows of a table in the order of `x`. `labels` replace numbers that `x` cannot show."""

    rows: pd.DataFrame
    name: str
    x: Floats
    log: bool
    labels: list[str] | None
    role: Role = "unknown"  # of a larger `x`

    def place(self, index: int) -> float:
        return float(self.x[self.rows.index.get_loc(index)])


def varying(table: pd.DataFrame, names: Sequence[str]) -> list[str]:
    return [name for name in names if table[name].map(fingerprint).nunique() > 1]


def distinct_values(values: pd.Series) -> tuple[Ints, list[Any]]:
    """A code for each value, by its content, and the distinct values in the order of the codes."""
    codes = pd.factorize(values.map(fingerprint))[0]
    return codes, values.iloc[np.unique(codes, return_index=True)[1]].tolist()


def is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind in "iuf" and bool(values.notna().all())


def is_logarithmic(values: Floats) -> bool:
    """Whether the values are more evenly spread in their logarithm."""
    distinct = np.unique(values)
    if len(distinct) < 3 or distinct[0] <= 0 or distinct[-1] < 20 * distinct[0]:
        return False
    return bool(np.median(distinct) < distinct[0] + 0.3 * np.ptp(distinct))


def measured_flexibility(rows: pd.DataFrame) -> pd.Series:
    """Minus the training error or, in a table without one, the variance."""
    training = [column for column in rows.columns if column.startswith("train_")]
    return -rows[training[-1]] if training else rows.variance


def role_of(rows: pd.DataFrame, name: str, roles: Roles | None) -> Role:
    """A numeric hyperparameter's role: what its family says, or else what the rows show."""
    shared_name = name.partition("[")[0]  # a feature's own value is called name[feature]
    if roles and shared_name in roles:
        return roles[shared_name]
    ranks = pd.DataFrame({"value": rows[name], "flexibility": measured_flexibility(rows)})
    trend = ranks.corr("spearman").to_numpy()[0, 1]
    if not abs(trend) > 0:
        return "unknown"
    return "loosens" if trend > 0 else "stiffens"


def profile(
    table: pd.DataFrame, names: Sequence[str], through: int, roles: Roles | None = None
) -> Profile:
    """The longest line of candidates through one row, along which one hyperparameter changes.

    One that only averages is the last resort, as it trades no bias for variance.
    Numbers are in rising order. Other values have no order, so they go from simple to flexible.
    """
    names, texts = varying(table, names), table[list(names)].map(fingerprint)
    lines = {}
    for name in names:
        others = [other for other in names if other != name]
        lines[name] = table[(texts[others] == texts.loc[through, others]).all(axis=1)]

    def merit(name: str) -> tuple[bool, int]:
        count = len(lines[name])
        return count > 1 and (roles or {}).get(name) != "averages", count

    name = max(lines, key=merit, default="")
    if not name or len(lines[name]) < 2:
        rows = table if names else table.loc[[through]]
        return Profile(rows, "candidate", np.arange(1, len(rows) + 1), False, None)
    rows = lines[name]
    role: Role = "unknown"
    if is_numeric(rows[name]):
        rows, role = rows.sort_values(name), role_of(rows, name, roles)
        x = rows[name].to_numpy(dtype=float)
        if x[0] != 0 or not is_logarithmic(x[1:]):
            return Profile(rows, name, x, is_logarithmic(x), None, role)
    elif (flexibility := measured_flexibility(rows)).nunique() > 1:
        rows, role = rows.loc[flexibility.sort_values(kind="stable").index], "loosens"
    return Profile(rows, name, np.arange(len(rows)), False, [setting(v) for v in rows[name]], role)


def thinned(line: Profile, chosen: int) -> Profile:
    """At most MOST_STEPS of the candidates, with the chosen one and both ends."""
    count = len(line.x)
    if count <= MOST_STEPS:
        return line
    place = int(np.flatnonzero(line.rows.index == chosen)[0])
    kept = np.union1d(np.linspace(0, count - 1, MOST_STEPS - 1).round().astype(int), [place])
    labels = line.labels and [line.labels[step] for step in kept]
    return line._replace(rows=line.rows.iloc[kept], x=line.x[kept], labels=labels)
