"""Any scikit-learn regressor or classifier, on the plain path that refits every candidate."""

import contextlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from tradeoff.base.arrays import Floats, Ints, Params
from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.findings import Finding
from tradeoff.data.columns.frames import with_logarithms
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family, Problem
from tradeoff.families.foreign import classifiers
from tradeoff.families.foreign.parameters import check_name, check_regressor, ready_to_fit, unfitted
from tradeoff.families.foreign.predictors import (
    ClassifierPredictor,
    EstimatorPredictor,
    PositivePredictor,
)
from tradeoff.families.hyperparameter import as_grid
from tradeoff.families.output import Logged
from tradeoff.families.path import Path, Predictor
from tradeoff.losses.loss import Loss
from tradeoff.runtime.fingerprint import fingerprint
from tradeoff.runtime.parts import parts
from tradeoff.search.profile import Roles
from tradeoff.search.space import Dimension, Range, Space


@dataclass(frozen=True, repr=False, eq=False)
class Estimator(Family):
    """Any scikit-learn regressor, classifier or pipeline, as a family.

    It sees the caller's columns as given. It is cloned for every fit, and it and the estimators
    and splitters inside it are seeded wherever their `random_state` is None. Weights go to the
    last step of a pipeline, to each member of an ensemble, and to the scores of a search.

    A classifier gets the labels, and needs `predict_proba`. With an exposure, a regressor gets the
    rates, weighted to match.

    Parameters
    ----------
    regressor
        An instance, which is never changed.
    space
        From parameter names to one value, a list to try, or a `Range`.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsRegressor
    >>> from tradeoff import select
    >>> family = Estimator(KNeighborsRegressor(), {"n_neighbors": [2, 20]})
    >>> select(range(40), range(40), family, outer=None).params
    {'n_neighbors': 2}
    """

    kind: ClassVar[str] = "estimator"
    losses: ClassVar[type] = Loss
    encoded: ClassVar[bool] = False

    regressor: Any
    space: Mapping[str, Any] | None = field(default=None)

    def __post_init__(self) -> None:
        check_regressor(self.regressor)
        if not isinstance(self.space, Mapping | None):
            raise TradeoffError("space is a dict from parameter names to their values.")
        space = {}
        for name, values in (self.space or {}).items():
            several = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
            if several and not hasattr(values, "get_params"):
                values = as_grid(name, values)
            elif hasattr(values, "rvs"):
                raise TradeoffError(f"'{name}' is a distribution. Give Range(low, high) instead.")
            space[name] = values if isinstance(values, tuple | Range) else (values,)
        listed = {name: values for name, values in space.items() if isinstance(values, tuple)}
        for name in space:
            check_name(self.regressor, name, listed)
        object.__setattr__(self, "regressor", unfitted(self.regressor))
        object.__setattr__(self, "space", space)

    @property
    def default_name(self) -> str:
        return type(self.regressor).__name__

    def dimensions(self, data: Dataset) -> Space:
        classifiers.check_suits(self.regressor, data.target)
        # Values to try may bring probabilities, and a stack has them only once it is fitted.
        if data.target.classes and not (self.space or _has_stack(self.regressor)):
            classifiers.check_probabilities(self.regressor)
        if data.weighted:
            from tradeoff.families.foreign.weights import opened_to_weights, weights_argument

            weights_argument(opened_to_weights(unfitted(self.regressor)))  # refuses if none
        return {
            name: Dimension.over(values, 10) if isinstance(values, Range) else Dimension(values)
            for name, values in (self.space or {}).items()
        }

    def roles(self) -> Roles:
        """Only the size of a bagged ensemble is known. The errors show what the others do."""
        settings = self.regressor.get_params()
        sizes = [name for name in self.space or {} if name.endswith("n_estimators")]
        return {
            name: "averages"
            for name in sizes
            if name.removesuffix("n_estimators") + "bootstrap" in settings
        }

    def cautions(self, data: Dataset) -> list[Finding]:
        if not data.weighted:
            return []
        from tradeoff.families.foreign.weights import unweighted_searches

        searches = unweighted_searches([self.regressor, self.space])
        if not searches:
            return []
        message = (
            f"The weights do not reach the scores by which {listing(sorted(set(searches)))} "
            "chooses, so rows of little weight sway it as much as any. Give it a scoring that "
            "takes sample_weight, or list the values to try in Estimator(regressor, space)."
        )
        return [Finding("unweighted-search", message)]

    def traits(self) -> dict[str, Any]:
        traits = {
            name: type(value).__name__ if hasattr(value, "get_params") else value
            for name, value in self.regressor.get_params().items()
        }
        if hasattr(self.regressor, "named_steps"):
            traits["steps"] = "+".join(str(traits.pop(step)) for step in self.regressor.named_steps)
        return traits | dict(self.space or {})

    def shown(self, candidate: Params) -> Params:
        return {name: self._shown(name, value) for name, value in candidate.items()}

    def _shown(self, name: str, value: Any) -> Any:
        """A value that prints like another in its list gets its place in the list."""
        if isinstance(value, str | int | float | None):
            return value
        values, text = (self.space or {})[name], _printed(value)
        if sum(_printed(other) == text for other in values) < 2:
            return text
        return f"{text} #{1 + [fingerprint(other) for other in values].index(fingerprint(value))}"

    def path_class(self, problem: Problem) -> type[Path]:
        return PlainPath

    def given(self) -> Params:
        single = {name: v for name, v in (self.space or {}).items() if not isinstance(v, Range)}
        return {name: values[0] for name, values in single.items() if len(values) == 1}

    def fixed(self, candidate: Params) -> "Estimator":
        space = {name: [value] for name, value in candidate.items()}
        return replace(self, space=space)

    def call(self) -> str:
        return f"Estimator({self.regressor!r}, {self.space!r})"


def _printed(value: Any) -> str:
    """On one line, and without addresses, which change from run to run."""
    return " ".join(re.sub(r" at 0x[0-9A-Fa-f]+", "", str(value)).split())


def _has_stack(estimator: Any) -> bool:
    return any(hasattr(part, "final_estimator") for part in parts(estimator))


def _takes_several_targets(regressor: Any) -> bool:
    from sklearn.utils import get_tags

    return hasattr(regressor, "__sklearn_tags__") and get_tags(regressor).target_tags.multi_output


class PlainPath(Path):
    """It shares no work: every candidate is fitted afresh to every training set."""

    family: Estimator
    least_block: ClassVar[int] = 65_536  # each call to an estimator has a cost of its own

    def inputs(self, other: Dataset) -> Any:
        return other.as_given()

    def fit(self, rows: Ints | None = None) -> "PlainFits":
        data = self.data if rows is None else self.data.take(rows)
        fitted = {}
        for index, candidate in enumerate(self.candidates):
            try:
                fitted[index] = self._fit(candidate, data)
            except Exception as error:  # noqa: BLE001 (the user's code may raise anything)
                self.fail(index, error)
        return PlainFits(self, fitted)

    def fail(self, candidate: int, error: Exception) -> None:
        cause = str(error).strip().partition("\n")[0][:200]
        self.failures.setdefault(candidate, f"{type(error).__name__}: {cause}")

    def _fit(self, candidate: Params, data: Dataset) -> Predictor:
        classes = bool(data.target.classes)
        estimator = ready_to_fit(self.family.regressor, candidate, self.options.seed, classes)
        fitted: Predictor
        if classes:
            fitted = _classifying(estimator, data)
        else:
            means = _regressing(estimator, data)
            fitted = PositivePredictor(means) if data.target.linked else means
        return Logged(fitted, data.schema.logged_places) if data.schema.logged else fitted


def _regressing(regressor: Any, data: Dataset) -> EstimatorPredictor:
    if data.y.shape[1] > 1 and _takes_several_targets(regressor):
        # A pipeline or a search reports what its last step can do; an earlier one may refuse.
        with contextlib.suppress(ValueError):
            return EstimatorPredictor((_fitted(regressor, data, data.y),))
    return EstimatorPredictor(tuple(_fitted(regressor, data, y) for y in data.y.T))


def _classifying(classifier: Any, data: Dataset) -> ClassifierPredictor:
    constant = data.target.loss.best_constant(data.y, data.weights)
    share = 1 / (1 + len(data))  # as if the constant were one more row
    present = np.flatnonzero(data.y.any(axis=0))
    if len(present) == 1:  # most classifiers refuse a single class
        return ClassifierPredictor(EstimatorPredictor(()), present, constant, share)
    labels = classifiers.labels_for(classifier, data)
    classifier = _fitted(classifier, data, labels)
    classifiers.check_probabilities(classifier)
    columns = classifiers.columns_of(classifier, labels, data)
    return ClassifierPredictor(EstimatorPredictor((classifier,)), columns, constant, share)


def _fitted(regressor: Any, data: Dataset, y: Any) -> Any:
    regressor = unfitted(regressor)
    X = with_logarithms(data.as_given(), data.schema.logged_places)
    if data.weighted:
        from tradeoff.families.foreign.weights import fit_with_weights

        return fit_with_weights(regressor, X, y.copy(), data.weights.copy())
    regressor.fit(X, y.copy())
    return regressor


@dataclass(frozen=True)
class PlainFits:
    path: PlainPath
    fitted: dict[int, Predictor]

    def predict(self, X: Any) -> Floats:
        out = np.full((len(X), len(self.path.candidates), self.path.data.y.shape[1]), np.nan)
        for index, predictor in self.fitted.items():
            try:
                out[:, index] = predictor.predict(X)
            except Exception as error:  # noqa: BLE001 (as in fitting)
                self.path.fail(index, error)
        return out

    def predictor(self, candidate: int) -> Predictor:
        return self.fitted[candidate]
