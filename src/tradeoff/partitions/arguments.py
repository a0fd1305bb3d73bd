"""A call's arguments for a table in partitions, where y and the roles are its own columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.names import find_column
from tradeoff.data.columns.frames import is_dask
from tradeoff.data.columns.schema import refuse_repeated_names
from tradeoff.partitions.table import FramePartitions, Partitions
from tradeoff.runtime.passes import Passes


@dataclass(frozen=True)
class LargeTable:
    """The partitions, and what each of their columns is for."""

    partitions: Partitions
    features: list[str]
    targets: list[str]
    roles: Mapping[str, str]  # the column of `groups`, `time`, `weights` or `exposure`
    passes: Passes
    flat: bool = True  # whether y is one column, and no frame
    chosen: bool = False  # whether the user named each feature, as in `ChosenColumns`
    costs: Mapping[str, float] | None = None  # to be given later, and so checked before the work

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.features, *self.targets, *self.roles.values()]))

    def y_of(self, frame: pd.DataFrame) -> Any:
        return frame[self.targets[0] if self.flat else self.targets] if self.targets else None

    def roles_of(self, frame: pd.DataFrame) -> dict[str, pd.Series]:
        return {role: frame[name] for role, name in self.roles.items()}


def large_table(X: Any, y: Any, roles: Mapping[str, Any], passes: Passes) -> LargeTable | None:
    """None unless X is in partitions. A role that is None is left out.

    Every other column is a feature, as is the time.
    """
    if isinstance(X, LargeTable):
        return X
    if not is_dask(X):
        return None
    if X.ndim != 2:
        raise TradeoffError("X is a Dask frame that holds y too, such as table[['x', 'y']].")
    refuse_repeated_names([str(name) for name in X.columns])
    frame = X.rename(columns={name: str(name) for name in X.columns})
    own, named = list(frame.columns), dict[str, list[str]]()
    for what, given in {"y": y, **roles}.items():
        named[what] = []
        for each in [] if given is None else _columns_in(given):
            frame, name = with_column(frame, X, each, what)
            named[what].append(name)
    targets = named.pop("y")
    for role, names in named.items():
        if len(names) > 1 or (role != "weights" and set(names) & set(targets)):
            raise TradeoffError(f"{role} is one column other than y, not {listing(names)}.")
    found = {role: names[0] for role, names in named.items() if names}
    taken = {*targets, *(name for role, name in found.items() if role != "time")}
    features = [name for name in own if name not in taken]
    flat = not isinstance(y, list | tuple) and getattr(y, "ndim", 1) == 1
    return LargeTable(FramePartitions(frame), features, targets, found, passes, flat)


def _columns_in(given: Any) -> list[Any]:
    if is_dask(given) and given.ndim == 2:
        return [given[name] for name in given.columns]
    return list(given) if isinstance(given, list | tuple) else [given]


def with_column(frame: Any, X: Any, given: Any, what: str) -> tuple[Any, str]:
    """The name of a column, and the frame with that column if it is a new one."""
    from dask.base import tokenize

    if isinstance(given, str | int):
        return frame, find_column(str(given), list(frame.columns), "X")
    if not is_dask(given) or given.npartitions != X.npartitions:
        raise TradeoffError(
            f"With a Dask frame as X, {what} is the name of one of its columns, or a Dask series "
            "from the same frame."
        )
    if given.name in X.columns and tokenize(X[given.name]) == tokenize(given):
        return frame, str(given.name)
    name = what if given.name is None else str(given.name)
    while name in frame.columns:
        name = f"{name} ({what})"
    return frame.assign(**{name: given}), name
