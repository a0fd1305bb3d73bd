"""From a `cv` or `outer` argument to folds that respect groups and time."""

import copy
import itertools
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from tradeoff.base.errors import TradeoffError, counted
from tradeoff.base.types import Ints
from tradeoff.data.dataset import Dataset
from tradeoff.data.folds import Folds
from tradeoff.runtime.seeds import small_seed, stream

HOLD_OUT_ROWS = 200_000


def default_cv(data: Dataset) -> int | float:
    """More folds for few rows, where each training row counts; a hold-out for very many."""
    if len(data) > HOLD_OUT_ROWS and data.groups is None and data.time is None:
        return 0.2
    return 10 if len(data) <= 500 and data.time is None else 5


def settled(cv: Any) -> Any:
    """The argument in a form that can be used more than once."""
    if hasattr(cv, "test_fold"):  # a PredefinedSplit is index pairs by another name
        return list(cv.split())
    return list(cv) if isinstance(cv, Iterable) and not isinstance(cv, str) else cv


def make_folds(data: Dataset, cv: Any, seed: int, what: str = "cv", lenient: bool = False) -> Folds:
    """With `lenient`, a number of folds that the data cannot fill is lowered to one they can."""
    if cv is None:
        cv, lenient = default_cv(data), True
    if isinstance(cv, str):
        return _named(data, cv, what)
    if isinstance(cv, Integral) and not isinstance(cv, bool) and int(cv) >= 2:
        return _numbered(data, int(cv), seed, what, lenient)
    if isinstance(cv, Real) and 0 < float(cv) < 1:
        return _hold_out(data, float(cv), seed, what)
    if hasattr(cv, "split"):
        return _from_splitter(data, cv, seed, what)
    if isinstance(cv, list) and cv:
        return _checked(data, _own_rows(data, cv, what), "given", what)
    raise _unknown(cv, what)


def _unknown(cv: Any, what: str) -> TradeoffError:
    return TradeoffError(
        f"{what}={cv!r} is no way to split. Give a number of folds (2 or more), a fraction to hold "
        "out, 'loo', 'gcv', a scikit-learn splitter or a list of (train, test) index pairs."
    )


def _named(data: Dataset, cv: str, what: str) -> Folds:
    if cv not in ("loo", "gcv"):
        raise _unknown(cv, what)
    if data.groups is not None or data.time is not None:
        held = "groups" if data.groups is not None else "time"
        raise TradeoffError(
            f"{what}='{cv}' treats rows as independent, so it cannot respect {held}. "
            "Give a number of folds."
        )
    if len(data) < 2:
        raise TradeoffError("Cannot leave a row out of 1 row. Validation needs more rows.")
    rows = np.arange(len(data))
    if cv == "gcv":
        return Folds(len(data), [rows], [rows], "generalised cross-validation", gcv=True)
    return Folds(len(data), rows[:, None], None, "leave-one-out validation")  # type: ignore[arg-type]


def _codes(values: Any) -> Ints:
    return np.asarray(np.unique(values, return_inverse=True)[1])


def _deal(data: Dataset, count: int, seed: int, what: str) -> Ints:
    """Each row's fold. Groups stay whole, the largest first, each going to the smallest fold."""
    rng = stream(seed, what)
    if data.groups is None:
        return rng.permuted(np.arange(len(data)) % count)
    groups = _codes(data.groups)
    sizes = np.bincount(groups)
    order = rng.permutation(len(sizes))
    order = order[np.argsort(-sizes[order], kind="stable")]
    homes, loads = np.empty(len(sizes), dtype=int), np.zeros(count)
    for group in order:
        homes[group] = loads.argmin()
        loads[homes[group]] += sizes[group]
    return np.asarray(homes[groups])


def units_of(data: Dataset) -> tuple[int, str]:
    """How many things there are to split, and what they are."""
    if data.time is not None:
        return len(np.unique(data.time)), "distinct time"
    return (len(data), "row") if data.groups is None else (len(np.unique(data.groups)), "group")


def _numbered(data: Dataset, count: int, seed: int, what: str, lenient: bool) -> Folds:
    units, unit = units_of(data)
    most = units - 1 if data.time is not None else units
    if units < 2 or (count > most and not lenient):
        way_out = (
            f"Use {what}={most} (--{what} {most}) or fewer."
            if most >= 2
            else f"Validation needs more {unit}s."
        )
        raise TradeoffError(f"Cannot make {count} folds from {counted(units, unit)}. {way_out}")
    count = min(count, most)
    if data.time is not None:
        # Only the later half is forecast: a sliver of the past says little about the whole.
        starts = np.linspace(min(units // 2, units - count), units, count + 1).round().astype(int)
        return _forward(data, starts, seed, what, f"{count} forward-in-time splits")
    homes = _deal(data, count, seed, what).astype(np.min_scalar_type(count))
    tests = np.split(np.argsort(homes, kind="stable"), np.bincount(homes).cumsum()[:-1])
    by_group = "" if data.groups is None else " by group"
    return Folds(len(data), tests, None, f"{count}-fold validation{by_group}")


def _hold_out(data: Dataset, share: float, seed: int, what: str) -> Folds:
    units, unit = units_of(data)
    if units < 2:
        raise TradeoffError(f"Cannot hold anything out of 1 {unit}. Validation needs more {unit}s.")
    held = int(np.clip(round(share * units), 1, units - 1))
    name = f"a {share:.0%} hold-out"
    if data.time is not None:
        return _forward(
            data, np.array([units - held, units]), seed, what, f"{name} of latest times"
        )
    codes = np.arange(len(data)) if data.groups is None else _codes(data.groups)
    test = stream(seed, what).permutation(units)[codes] < held
    return Folds(len(data), [np.flatnonzero(test)], [np.flatnonzero(~test)], name)


def _forward(data: Dataset, starts: Ints, seed: int, what: str, name: str) -> Folds:
    times = _codes(data.time)
    trains, tests = [], []
    for split, (start, stop) in enumerate(itertools.pairwise(starts)):
        train, test = times < start, (times >= start) & (times < stop)
        if data.groups is not None:
            # Of the groups on both sides, a different third is tested and the rest are trained on.
            both = np.intersect1d(data.groups[train], data.groups[test])
            tested = np.roll(stream(seed, what).permutation(both), split)[::3]
            train &= ~np.isin(data.groups, tested)
            test &= ~np.isin(data.groups, np.setdiff1d(both, tested))
        if not train.any():
            raise TradeoffError(
                "No earlier rows are left to train on once the tested groups are taken out. "
                "Give only groups, or only time."
            )
        trains.append(np.flatnonzero(train))
        tests.append(np.flatnonzero(test))
    return Folds(len(data), tests, trains, name, rebuild=True)


def _from_splitter(data: Dataset, splitter: Any, seed: int, what: str) -> Folds:
    name = type(splitter).__name__
    if name == "LeaveOneOut":
        return _named(data, "loo", what)
    splitter = copy.deepcopy(splitter)
    if getattr(splitter, "random_state", 0) is None:
        splitter.random_state = small_seed(seed)
    order = np.arange(len(data)) if data.time is None else np.argsort(data.time, kind="stable")
    groups = {} if data.groups is None else {"groups": data.groups[order]}
    y = data.y[order, 0] if data.y.shape[1] == 1 else data.y[order]
    try:
        pairs = [(order[a], order[b]) for a, b in splitter.split(order[:, None], y, **groups)]
    except ValueError as error:
        raise TradeoffError(f"{name} cannot split these {len(data):,} rows: {error}") from error
    if data.time is not None:  # a splitter cannot know that equal times belong together
        pairs = [(a[~np.isin(data.time[a], data.time[b])], b) for a, b in pairs]
    return _checked(data, pairs, name, what)


def _own_rows(data: Dataset, pairs: list[Any], what: str) -> list[tuple[Ints, Ints]]:
    """Index pairs count the caller's rows, some of which may have been left out."""
    own = np.full(data.given_rows, -1)
    own[data.positions] = np.arange(len(data))
    try:
        found = [(own[np.asarray(train)], own[np.asarray(test)]) for train, test in pairs]
        if any(rows.ndim != 1 for pair in found for rows in pair):
            raise IndexError
    except (IndexError, TypeError, ValueError) as error:
        raise TradeoffError(
            f"{what} must list (train, test) pairs of row numbers below {data.given_rows:,}."
        ) from error
    return [(train[train >= 0], test[test >= 0]) for train, test in found]


def _checked(data: Dataset, pairs: list[tuple[Ints, Ints]], name: str, what: str) -> Folds:
    pairs = [(train, test) for train, test in pairs if len(test)]
    if not pairs:
        raise TradeoffError(f"{what} tests no row that has a target and a weight.")
    for number, (train, test) in enumerate(pairs, start=1):
        if fault := _fault(data, train, test):
            raise TradeoffError(f"Split {number} of {what} {fault}. A number of folds avoids that.")
    trains, tests = (list(side) for side in zip(*pairs, strict=True))
    everything = np.arange(len(data))
    partition = np.array_equal(np.sort(np.concatenate(tests)), everything) and all(
        np.array_equal(np.sort(np.concatenate(pair)), everything) for pair in pairs
    )
    label = counted(len(pairs), f"{name} split")
    return Folds(len(data), tests, None if partition else trains, label, data.time is not None)


def _fault(data: Dataset, train: Ints, test: Ints) -> str | None:
    if not len(train):
        return "has no rows to train on"
    if np.isin(test, train).any():
        return "tests rows that it trains on"
    if data.groups is not None and np.isin(data.groups[test], data.groups[train]).any():
        return "has a group on both sides"
    if data.time is not None and data.time[train].max() >= data.time[test].min():
        return "trains on times that are not before those it tests"
    return None
