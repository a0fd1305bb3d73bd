"""From a `cv` or `outer` argument to folds that respect groups, time and classes."""

import copy
import itertools
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.errors import TradeoffError, counted
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits import standards, strata
from tradeoff.data.splits.folds import CRITERION_NAMES, Criterion, Folds
from tradeoff.runtime.parts import seed_parts
from tradeoff.runtime.seeds import stream

HOLD_OUT_ROWS = 200_000  # with more rows, one hold-out is as precise as anyone needs
HOLD_OUT_SHARE = 0.2
# Up to _FEW_ROWS rows, each training row counts and a fit is cheap, so there are more folds.
_FEW_ROWS = 500
_FOLDS_FOR_FEW_ROWS = 10
_FOLDS = 5
# Of the groups that have rows both before and after a split in time, one in so many is tested.
_TEST_ONE_GROUP_IN = 3
_LEFT_OUT = -1


class Splitter(Protocol):
    """A scikit-learn cross-validator, such as `KFold`."""

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterable[tuple[Ints, Ints]]: ...


# A number of folds, a fraction to hold out, a name, a splitter, (train, test) pairs or the default.
Splitting = (
    int
    | float
    | Literal["loo"]
    | Criterion
    | Splitter
    | Iterable[tuple[ArrayLike, ArrayLike]]
    | None
)


def default_cv(data: Dataset) -> int | float:
    """More folds for few rows, where each training row counts; a hold-out for very many."""
    if len(data) > HOLD_OUT_ROWS and data.groups is None and data.time is None:
        return HOLD_OUT_SHARE
    return _FOLDS_FOR_FEW_ROWS if len(data) <= _FEW_ROWS and data.time is None else _FOLDS


def reusable(cv: Any) -> Any:
    """The argument in a form that can be read more than once: a generator becomes a list."""
    if hasattr(cv, "test_fold"):  # a PredefinedSplit is index pairs by another name
        return list(cv.split())
    return list(cv) if isinstance(cv, Iterable) and not isinstance(cv, str) else cv


def criterion_in(cv: object) -> Criterion | None:
    """The criterion that this argument names, if it names one."""
    return next((each for each in CRITERION_NAMES if isinstance(cv, str) and cv == each), None)


def make_folds(
    data: Dataset, cv: Splitting, seed: int, what: str = "cv", lenient: bool = False
) -> Folds:
    """The splits that `cv` asks for.

    `what` is the argument's name. It appears in messages, and gives each argument its own random
    stream. With `lenient`, a number of folds that the data cannot fill is lowered to one they can.
    """
    if cv is None and standards.are_standards(data):
        return standards.for_choosing(data)
    if cv is None:
        cv, lenient = default_cv(data), True
    if isinstance(cv, str):
        return _by_name(data, cv, what)
    if isinstance(cv, Integral) and not isinstance(cv, bool) and int(cv) >= 2:
        return _k_fold(data, int(cv), seed, what, lenient)
    if isinstance(cv, Real) and 0 < float(cv) < 1:
        return _hold_out(data, float(cv), seed, what)
    if hasattr(cv, "split"):
        return _from_splitter(data, cv, seed, what)
    if isinstance(cv, list) and cv:
        return _from_pairs(data, _as_dataset_rows(data, cv, what), "given", what)
    raise _unknown(cv, what)


def _unknown(cv: object, what: str) -> TradeoffError:
    return TradeoffError(
        f"{what}={cv!r} is no way to split. Give a number of folds (2 or more), a fraction to hold "
        "out, 'loo', 'gcv', 'aic', 'bic', 'cp', a scikit-learn splitter or a list of (train, test) "
        "index pairs."
    )


def _by_name(data: Dataset, cv: str, what: str) -> Folds:
    criterion = criterion_in(cv)
    if cv != "loo" and not criterion:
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
    if criterion:
        return Folds(len(data), [rows], [rows], CRITERION_NAMES[criterion], criterion=criterion)
    return Folds(len(data), rows[:, None], None, "leave-one-out validation")  # type: ignore[arg-type]


def _ranks(values: Floats) -> Ints:
    return np.asarray(np.unique(values, return_inverse=True)[1])


def _assign_folds(data: Dataset, count: int, seed: int, what: str) -> Ints:
    """Each row's fold. Clusters stay whole, the largest first, each going to the smallest fold."""
    rng = stream(seed, what)
    if data.target.classes:
        return strata.folds(data, count, rng)
    if data.clusters is None:
        return rng.permuted(np.arange(len(data)) % count)
    groups = _ranks(data.clusters)
    sizes = np.bincount(groups)
    order = rng.permutation(len(sizes))
    order = order[np.argsort(-sizes[order], kind="stable")]
    fold_of, fold_sizes = np.empty(len(sizes), dtype=int), np.zeros(count)
    for group in order:
        fold_of[group] = fold_sizes.argmin()
        fold_sizes[fold_of[group]] += sizes[group]
    return np.asarray(fold_of[groups])


def units_of(data: Dataset) -> tuple[int, str]:
    """How many things there are to split, and what they are."""
    if data.time is not None:
        return len(np.unique(data.time)), "distinct time"
    if data.clusters is None:
        return len(data), "row"
    return len(np.unique(data.clusters)), "distinct row" if data.groups is None else "group"


def _k_fold(data: Dataset, count: int, seed: int, what: str, lenient: bool) -> Folds:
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
        # Test only the later half: a fit to the first few times says little about a fit to all.
        starts = np.linspace(min(units // 2, units - count), units, count + 1).round().astype(int)
        return _forward_in_time(data, starts, seed, what, f"{count} forward-in-time splits")
    fold_of = _assign_folds(data, count, seed, what).astype(np.min_scalar_type(count))
    tests = np.split(np.argsort(fold_of, kind="stable"), np.bincount(fold_of).cumsum()[:-1])
    by_group = "" if data.groups is None else " by group"
    return Folds(len(data), tests, None, f"{count}-fold validation{by_group}")


def _hold_out(data: Dataset, share: float, seed: int, what: str) -> Folds:
    units, unit = units_of(data)
    if units < 2:
        raise TradeoffError(f"Cannot hold anything out of 1 {unit}. Validation needs more {unit}s.")
    held = int(np.clip(round(share * units), 1, units - 1))
    name = f"a {share:.0%} hold-out"
    if data.time is not None:
        return _forward_in_time(
            data, np.array([units - held, units]), seed, what, f"{name} of latest times"
        )
    if data.target.classes:
        test = strata.held_out(data, held, stream(seed, what))
    else:
        codes = np.arange(len(data)) if data.clusters is None else _ranks(data.clusters)
        test = stream(seed, what).permutation(units)[codes] < held
    return Folds(len(data), [np.flatnonzero(test)], [np.flatnonzero(~test)], name)


def _forward_in_time(data: Dataset, starts: Ints, seed: int, what: str, name: str) -> Folds:
    """Split k tests the times ranked from starts[k] up to starts[k + 1], and trains on earlier."""
    assert data.time is not None
    times = _ranks(data.time)
    trains, tests = [], []
    for split, (start, stop) in enumerate(itertools.pairwise(starts)):
        train, test = times < start, (times >= start) & (times < stop)
        if data.groups is not None:
            # A group on both sides must leave one. Each split tests a different share of them.
            both = np.intersect1d(data.groups[train], data.groups[test])
            tested = np.roll(stream(seed, what).permutation(both), split)[::_TEST_ONE_GROUP_IN]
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
        return _by_name(data, "loo", what)
    splitter = copy.deepcopy(splitter)
    seed_parts(splitter, seed)
    order = np.arange(len(data)) if data.time is None else np.argsort(data.time, kind="stable")
    groups = {} if data.groups is None else {"groups": data.groups[order]}
    X = data.take(order).as_given()
    if data.target.classes:
        y = data.labels()[order]
    else:
        y = data.y[order, 0] if data.y.shape[1] == 1 else data.y[order]
    try:
        pairs = [(order[train], order[test]) for train, test in splitter.split(X, y, **groups)]
    except (ValueError, LookupError) as error:
        raise TradeoffError(f"{name} cannot split these {len(data):,} rows: {error}") from error
    if data.time is not None:  # a splitter cannot know that equal times belong together
        pairs = [
            (train[~np.isin(data.time[train], data.time[test])], test) for train, test in pairs
        ]
    return _from_pairs(data, pairs, name, what)


def _as_dataset_rows(data: Dataset, pairs: list[Any], what: str) -> list[tuple[Ints, Ints]]:
    """From the caller's row numbers to the dataset's, without the rows that were left out."""
    dataset_row = np.full(data.given_rows, _LEFT_OUT)
    dataset_row[data.positions] = np.arange(len(data))
    try:
        found = [
            (dataset_row[np.asarray(train)], dataset_row[np.asarray(test)]) for train, test in pairs
        ]
        if any(rows.ndim != 1 for pair in found for rows in pair):
            raise IndexError
    except (IndexError, TypeError, ValueError) as error:
        raise TradeoffError(
            f"{what} must list (train, test) pairs of row numbers below {data.given_rows:,}."
        ) from error
    return [(train[train != _LEFT_OUT], test[test != _LEFT_OUT]) for train, test in found]


def _from_pairs(data: Dataset, pairs: list[tuple[Ints, Ints]], name: str, what: str) -> Folds:
    """Checked folds. If the pairs are a plain k-fold partition, paths can share their work."""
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
    return Folds(
        len(data), tests, None if partition else trains, label, rebuild=data.time is not None
    )


def _fault(data: Dataset, train: Ints, test: Ints) -> str | None:
    """Why this split is unsound, if it is."""
    if not len(train):
        return "has no rows to train on"
    if np.isin(test, train).any():
        return "tests rows that it trains on"
    if data.groups is not None and np.isin(data.groups[test], data.groups[train]).any():
        return "has a group on both sides"
    if data.time is not None and data.time[train].max() >= data.time[test].min():
        return "trains on times that are not before those it tests"
    return None
