"""Checking a regressor and the names of its parameters, and making copies of it to fit."""

import copy
import difflib
import inspect
from collections.abc import Mapping
from typing import Any

from tradeoff.base.arrays import Params
from tradeoff.base.errors import TradeoffError, suggestion
from tradeoff.runtime.fingerprint import fingerprint
from tradeoff.runtime.parts import parts, seed_parts

# A name this like a known one is a slip, as 'num_leafs' is; 'max_bin' is less like 'max_depth'.
_SLIP_LIKENESS = 0.82


def check_regressor(regressor: Any) -> None:
    from sklearn.base import is_classifier, is_regressor

    if isinstance(regressor, type):
        name = regressor.__name__
        raise TradeoffError(f"{name} is a class. Pass an instance, such as {name}().")
    tagged = hasattr(regressor, "__sklearn_tags__")
    fits = hasattr(regressor, "fit") and hasattr(regressor, "get_params")
    # A stack has no `predict` until it is fitted.
    predicts = tagged and (is_regressor(regressor) or is_classifier(regressor))
    if not (fits and (hasattr(regressor, "predict") or predicts)):
        raise TradeoffError(
            f"{regressor!r} is neither a family nor a scikit-learn regressor or classifier. Pass, "
            "for example, tradeoff.Polynomial(degree=range(6))."
        )


def check_name(regressor: Any, name: str, space: Mapping[str, tuple[Any, ...]]) -> None:
    """Refuse a parameter that neither the regressor has, nor a part that `space` puts in it."""
    known = regressor.get_params()
    holders = {"": [regressor]} | {key: [part] for key, part in known.items()} | dict(space)
    for key, values in space.items():
        for part in values:
            if hasattr(part, "get_params"):
                known = known | {f"{key}__{k}": v for k, v in part.get_params().items()}
    path, _, own = name.rpartition("__")
    if name in known or any(_takes(holder, own) for holder in holders.get(path, [])):
        return
    nested = [key for key in known if key.endswith(f"__{name}")]
    names = nested or list(dict.fromkeys([*known, *_constructor(regressor)]))
    raise TradeoffError(
        f"{type(regressor).__name__} has no parameter '{name}'. {suggestion(name, names)}"
    )


def _constructor(estimator: Any) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(type(estimator)).parameters


def _takes(estimator: Any, name: str) -> bool:
    """CatBoost lists only the parameters that were set; LightGBM and XGBoost take any keyword."""
    if not hasattr(estimator, "get_params"):
        return False
    declared = _constructor(estimator)
    if name in declared:
        return True
    if not any(each.kind is each.VAR_KEYWORD for each in declared.values()):
        return False
    return not difflib.get_close_matches(name, estimator.get_params(), 1, _SLIP_LIKENESS)


def unfitted(value: Any) -> Any:
    """As scikit-learn's `clone`, but also for an estimator that copies its lists, like CatBoost."""
    from sklearn.base import clone

    if type(value) is dict:
        return {key: unfitted(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(unfitted, value))
    if isinstance(value, type) or not hasattr(value, "get_params"):
        return copy.deepcopy(value)
    try:
        return clone(value)
    except RuntimeError as error:
        given = unfitted(value.get_params(deep=False))
        rebuilt = type(value)(**given)
        kept = rebuilt.get_params(deep=False)
        if any(fingerprint(kept.get(name)) != fingerprint(given[name]) for name in given):
            raise TradeoffError(
                f"{type(value).__name__} cannot be copied, because its constructor changes its "
                "parameters. Store each one as it is given."
            ) from error
        return rebuilt


def ready_to_fit(regressor: Any, candidate: Params, seed: int, classes: bool) -> Any:
    """A seeded copy with the candidate's values, for a target of `classes` or of numbers."""
    regressor = unfitted(regressor)
    regressor.set_params(**unfitted(candidate))
    seed_parts(regressor, seed, classes)
    for part in parts(regressor):
        # By default every CatBoost fit writes logs to one folder, under the working directory.
        catboost = any(base.__name__ == "CatBoost" for base in type(part).__mro__)
        if catboost and not {"allow_writing_files", "train_dir"} & set(part.get_params()):
            part.set_params(allow_writing_files=False)
    return regressor
