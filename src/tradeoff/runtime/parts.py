"""The estimators and splitters nested inside a user's own, and seeding them."""

import inspect
import operator
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

from tradeoff.runtime.seeds import small_seed


def parts(value: Any) -> list[Any]:
    """Every estimator and splitter in `value`, itself included, each once.

    Some fitted parts, such as those of a calibrated classifier, can only predict.
    A frozen estimator is passed over: clones share it with the caller, so it must not be changed.
    """
    found: list[Any] = []

    def note(part: Any) -> Any:
        found.append(part)
        return part

    with_parts_changed(value, note)
    return found


def with_parts_changed(
    value: Any,
    change: Callable[[Any], Any],
    closed: Callable[[Any], bool] = lambda _: False,
    seen: dict[int, Any] | None = None,
) -> Any:
    """`value` with what `change` returns in place of each of its `parts`. It is changed too.

    A part that is `closed` stays as it is, with all that it holds.
    """
    seen = {} if seen is None else seen
    if isinstance(value, type) or type(value).__name__ == "FrozenEstimator" or closed(value):
        return value
    if id(value) in seen:
        return seen[id(value)][1]
    if isinstance(value, tuple):
        items = [with_parts_changed(each, change, closed, seen) for each in value]
        return value if all(map(operator.is_, items, value)) else tuple(items)
    is_part = hasattr(value, "__dict__") and any(
        hasattr(type(value), name) for name in ("get_params", "split", "predict_proba")
    )
    if not (is_part or isinstance(value, dict | list)):
        return value
    changed = change(value) if is_part else value
    seen[id(value)] = value, changed  # holding the value keeps its id from being used again
    inside: Any = vars(changed) if is_part else changed
    for key in range(len(inside)) if isinstance(inside, list) else list(inside):
        if (item := with_parts_changed(inside[key], change, closed, seen)) is not inside[key]:
            inside[key] = item
    return changed


def seed_parts(value: Any, seed: int, classes: bool = False) -> None:
    """Seed, in place, whatever in this estimator or splitter has no seed of its own.

    `classes` says whether the target is a class.
    """
    seed = small_seed(seed)
    for part in parts(value):
        if hasattr(part, "get_params"):
            if changes := _seeded_parameters(part, seed, classes):
                part.set_params(**changes)
        elif getattr(part, "random_state", seed) is None:
            part.random_state = seed


def _seeded_parameters(estimator: Any, seed: int, classes: bool) -> dict[str, Any]:
    from sklearn.model_selection import KFold, StratifiedKFold
    from sklearn.preprocessing import TargetEncoder

    given = estimator.get_params(deep=False)
    changes: dict[str, Any] = {
        name: partial(value, random_state=seed)
        for name, value in given.items()
        if _is_unseeded_function(value)
    }
    if given.get("random_state", seed) is None:
        changes["random_state"] = seed
    elif isinstance(estimator, TargetEncoder) and isinstance(given["cv"], int):
        # From scikit-learn 1.9 it still shuffles its folds, but takes a seed only in a splitter.
        own_seed = given.get("random_state", "deprecated") != "deprecated"
        if given.get("shuffle", True) and not own_seed:
            kind = given["target_type"]
            stratified = classes if kind == "auto" else kind != "continuous"
            splitter = StratifiedKFold if stratified else KFold
            changes["cv"] = splitter(given["cv"], shuffle=True, random_state=seed)
    return changes


def _is_unseeded_function(value: Any) -> bool:
    """Whether it is a function left without a seed, such as `mutual_info_regression`."""
    if not isinstance(value.func if isinstance(value, partial) else value, FunctionType):
        return False
    parameter = inspect.signature(value).parameters.get("random_state")
    return parameter is not None and parameter.default is None
