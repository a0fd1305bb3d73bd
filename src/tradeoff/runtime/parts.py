"""The estimators and splitters nested inside a user's own, and seeding them."""

import inspect
from collections.abc import Iterator
from functools import partial
from types import FunctionType
from typing import Any

from tradeoff.runtime.seeds import small_seed


def parts(value: Any, seen: set[int] | None = None) -> Iterator[Any]:
    """Every estimator and splitter in `value`, itself included, each once.

    Some fitted parts, such as those of a calibrated classifier, can only predict.
    A frozen estimator is passed over: clones share it with the caller, so it must not be changed.
    """
    seen = set() if seen is None else seen
    if id(value) in seen or isinstance(value, type) or type(value).__name__ == "FrozenEstimator":
        return
    seen.add(id(value))
    inside: list[Any] = []
    if isinstance(value, dict):
        inside = list(value.values())
    elif isinstance(value, list | tuple):
        inside = list(value)
    elif hasattr(value, "__dict__") and any(
        hasattr(type(value), n) for n in ("get_params", "split", "predict_proba")
    ):
        yield value
        inside = list(vars(value).values())
    for item in inside:
        yield from parts(item, seen)


def seed_parts(value: Any, seed: int, classes: bool = False) -> None:
    """Seed, in place, whatever in this estimator or splitter has no seed of its own.

    `classes` says that the target has them.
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
    """Such as `mutual_info_regression`, given to a feature selector."""
    if not isinstance(value.func if isinstance(value, partial) else value, FunctionType):
        return False
    parameter = inspect.signature(value).parameters.get("random_state")
    return parameter is not None and parameter.default is None
