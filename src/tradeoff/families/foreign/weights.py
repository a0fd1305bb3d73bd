"""Getting the rows' weights to the regressors inside pipelines, searches and ensembles."""

import inspect
from functools import partial
from typing import Any

from sklearn import get_config
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import BaseEnsemble
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline

from tradeoff.base.arrays import Floats
from tradeoff.base.errors import TradeoffError
from tradeoff.runtime.parts import parts, with_parts_changed

_WEIGHT = "sample_weight"


class _WeightedPipeline(Pipeline):  # type: ignore[misc]
    """Stands in for a pipeline during a fit, and takes weights as a plain regressor does.

    A search or an ensemble passes on only `sample_weight`, which a pipeline refuses.
    """

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, **params: Any) -> Any:
        if sample_weight is not None:
            step, last = self.steps[-1]
            params[f"{step}__{weights_argument(last)}"] = sample_weight
        return super().fit(X, y, **params)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        return super().score(X, y, sample_weight if _scores_with_weights(self) else None)


def fit_with_weights(regressor: Any, X: Any, y: Any, weights: Floats) -> Any:
    """This copy of a regressor, fitted. It holds only the user's own classes, as a file must."""
    regressor = opened_to_weights(regressor)
    regressor.fit(X, y, **{weights_argument(regressor): weights})
    return with_parts_changed(regressor, partial(_recast, _WeightedPipeline, Pipeline))


def opened_to_weights(regressor: Any) -> Any:
    """This copy of a regressor, with pipelines that take weights, unless the user routes them."""
    if get_config()["enable_metadata_routing"]:
        return regressor
    return with_parts_changed(
        regressor, partial(_recast, Pipeline, _WeightedPipeline), _draws_by_weight
    )


def _draws_by_weight(part: Any) -> bool:
    """Bagging and AdaBoost do, if what they wrap takes no weights."""
    return isinstance(part, BaseEnsemble)


def _recast(old: type, new: type, part: Any) -> Any:
    """A pipeline's fitted state is in its steps, which are among its parameters."""
    return part if type(part) is not old else new(**Pipeline.get_params(part, deep=False))


def weights_argument(regressor: Any) -> str:
    """The argument of `fit` that takes the weights, once it is opened to them."""
    if isinstance(regressor, FrozenEstimator):  # it ignores them, and is the caller's own object
        return _WEIGHT
    if isinstance(regressor, Pipeline):
        step, last = regressor.steps[-1]
        inner = weights_argument(last)
        if get_config()["enable_metadata_routing"]:  # the user's own requests route the weights
            return inner
        return _WEIGHT if type(regressor) is _WeightedPipeline else f"{step}__{inner}"
    if hasattr(regressor, "fit"):
        if members := _members(regressor):
            for member in members:
                weights_argument(member)
            return _WEIGHT
        wrapped = _wrapped(regressor)
        if wrapped is None:
            # The latter wraps least squares by default.
            if _has_weight(regressor.fit) or isinstance(regressor, TransformedTargetRegressor):
                return _WEIGHT
        elif (inner := weights_argument(wrapped)) == _WEIGHT or not _has_weight(regressor.fit):
            return inner  # a wrapper that names the weights passes them on under no other name
    raise TradeoffError(
        f"{type(regressor).__name__} cannot be fitted with weights, which an exposure needs too. "
        "Leave them out, or choose an estimator whose fit takes sample_weight."
    )


def _wrapped(wrapper: Any) -> Any:
    """The estimator that must take the wrapper's weights."""
    inside = (getattr(wrapper, name, None) for name in ("regressor", "estimator"))
    found = next((each for each in inside if hasattr(each, "fit")), None)
    return None if _draws_by_weight(wrapper) else found


def _members(ensemble: Any) -> list[Any]:
    """The regressors of a vote or a stack."""
    if not hasattr(type(ensemble), "named_estimators"):
        return []
    members = [*ensemble.named_estimators.values(), getattr(ensemble, "final_estimator", None)]
    return [member for member in members if hasattr(member, "fit")]


def _has_weight(function: Any) -> bool:
    return _WEIGHT in inspect.signature(function).parameters


def _scores_with_weights(regressor: Any) -> bool:
    if isinstance(regressor, Pipeline):
        return _scores_with_weights(regressor.steps[-1][1])
    return hasattr(regressor, "score") and _has_weight(regressor.score)


def unweighted_searches(regressor: Any) -> list[str]:
    """The names of the parts that choose by a score which cannot take weights."""
    if get_config()["enable_metadata_routing"]:  # scikit-learn then refuses what is not routed
        return []
    searches = (p for p in parts(regressor) if hasattr(p, "scoring") and hasattr(p, "estimator"))
    return [type(search).__name__ for search in searches if not _weighs_its_scores(search)]


def _weighs_its_scores(search: Any) -> bool:
    # Feature selectors lack this method, as do searches in versions that weigh no scores.
    if not hasattr(search, "_check_scorers_accept_sample_weight"):
        return False
    if isinstance(search.estimator, Pipeline) and type(search.estimator) is not Pipeline:
        return False  # a subclass gets the weights under its last step's name
    scoring = search.scoring
    if scoring is None:
        return _scores_with_weights(search.estimator)
    if isinstance(scoring, dict):
        scoring = list(scoring.values())
    scorers = map(get_scorer, scoring if isinstance(scoring, list | tuple | set) else [scoring])
    return all(_has_weight(getattr(scorer, "_score_func", scorer)) for scorer in scorers)
