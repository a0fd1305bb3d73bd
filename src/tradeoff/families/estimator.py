"""Any scikit-learn regressor, on the plain path that refits every candidate."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from tradeoff.base.errors import TradeoffError, suggestion
from tradeoff.base.types import Floats, Ints, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family
from tradeoff.families.hyper import as_grid
from tradeoff.families.path import Path, Setting
from tradeoff.runtime.seeds import small_seed
from tradeoff.search.space import Dimension, Range, Space


@dataclass(frozen=True, repr=False, eq=False)
class Estimator(Family):
    """A scikit-learn regressor or pipeline, and a `space` from parameter names to their values.

    It sees the caller's columns as given. It is cloned for every fit, and seeded wherever its
    `random_state` is None.
    """

    kind: ClassVar[str] = "estimator"
    encoded: ClassVar[bool] = False

    regressor: Any
    space: Mapping[str, Any] | None = field(default=None)

    def __post_init__(self) -> None:
        from sklearn.base import clone, is_classifier

        if isinstance(self.regressor, type):
            name = self.regressor.__name__
            raise TradeoffError(f"{name} is a class. Pass an instance, such as {name}().")
        if not all(hasattr(self.regressor, name) for name in ("fit", "predict", "get_params")):
            raise TradeoffError(
                f"{self.regressor!r} is neither a family nor a scikit-learn regressor. Pass, for "
                "example, tradeoff.Polynomial(degree=range(6))."
            )
        if hasattr(self.regressor, "__sklearn_tags__") and is_classifier(self.regressor):
            raise TradeoffError(f"{self.name} is a classifier. Pass a regressor.")
        if not isinstance(self.space, Mapping | None):
            raise TradeoffError("space is a dict from parameter names to their values.")
        known, space = self.regressor.get_params(), {}
        for name, values in (self.space or {}).items():
            if name not in known:
                nested = [key for key in known if key.endswith(f"__{name}")]
                raise TradeoffError(
                    f"{self.name} has no parameter '{name}'. {suggestion(name, nested or known)}"
                )
            several = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
            if several and not hasattr(values, "get_params"):
                values = as_grid(name, values)
            elif hasattr(values, "rvs"):
                raise TradeoffError(f"'{name}' is a distribution. Give Range(low, high) instead.")
            space[name] = values if isinstance(values, tuple | Range) else (values,)
        object.__setattr__(self, "regressor", clone(self.regressor))
        object.__setattr__(self, "space", space)

    @property
    def name(self) -> str:
        return type(self.regressor).__name__

    def dimensions(self, data: Dataset) -> Space:
        if data.weighted:
            _weight_argument(self.regressor)
        return {
            name: Dimension.over(values, 10) if isinstance(values, Range) else Dimension(values)
            for name, values in (self.space or {}).items()
        }

    def path(self, data: Dataset, candidates: list[Params], setting: Setting) -> "PlainPath":
        return PlainPath(self.regressor, data, candidates, setting)

    def fixed(self, candidate: Params) -> "Estimator":
        return Estimator(self.regressor, {name: [value] for name, value in candidate.items()})

    def __repr__(self) -> str:
        return f"Estimator({self.regressor!r}, {self.space!r})"


def _weight_argument(regressor: Any) -> str:
    from sklearn import get_config
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if isinstance(regressor, Pipeline):
        step, last = regressor.steps[-1]
        inner = _weight_argument(last)
        return inner if get_config()["enable_metadata_routing"] else f"{step}__{inner}"
    if has_fit_parameter(regressor, "sample_weight"):
        return "sample_weight"
    wrapped = getattr(regressor, "regressor", None) or getattr(regressor, "estimator", None)
    if wrapped is not None:
        return _weight_argument(wrapped)
    raise TradeoffError(
        f"{type(regressor).__name__} cannot be fitted with weights. Leave the weights out, or "
        "choose a regressor whose fit takes sample_weight."
    )


def _takes_several_targets(regressor: Any) -> bool:
    from sklearn.utils import get_tags

    return hasattr(regressor, "__sklearn_tags__") and get_tags(regressor).target_tags.multi_output


@dataclass(frozen=True, eq=False)
class EstimatorPredictor:
    """One regressor for all targets, or one for each."""

    regressors: tuple[Any, ...]

    def predict(self, X: Any) -> Floats:
        parts = [np.asarray(regressor.predict(X), dtype=float) for regressor in self.regressors]
        return np.hstack([part.reshape(len(X), -1) for part in parts])


class PlainPath(Path):
    least_block: ClassVar[int] = 65_536

    def __init__(
        self, regressor: Any, data: Dataset, candidates: list[Params], setting: Setting
    ) -> None:
        super().__init__(data, candidates, setting)
        self.regressor = regressor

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

    def _fit(self, candidate: Params, data: Dataset) -> EstimatorPredictor:
        from sklearn.base import clone

        regressor = clone(self.regressor).set_params(**clone(candidate, safe=False))
        unseeded = [
            name
            for name, value in regressor.get_params().items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        regressor.set_params(**dict.fromkeys(unseeded, small_seed(self.setting.seed)))
        together = data.y.shape[1] > 1 and _takes_several_targets(regressor)
        weights = {_weight_argument(regressor): data.weights.copy()} if data.weighted else {}
        fitted = []
        for y in [data.y] if together else data.y.T:
            fitted.append(clone(regressor))
            fitted[-1].fit(data.as_given(), y.copy(), **weights)
        return EstimatorPredictor(tuple(fitted))


@dataclass(frozen=True)
class PlainFits:
    path: PlainPath
    fitted: dict[int, EstimatorPredictor]

    def predict(self, X: Any) -> Floats:
        out = np.full((len(X), len(self.path.candidates), self.path.data.y.shape[1]), np.nan)
        for index, predictor in self.fitted.items():
            try:
                out[:, index] = predictor.predict(X)
            except Exception as error:  # noqa: BLE001 (as in fitting)
                self.path.fail(index, error)
        return out

    def predictor(self, candidate: int) -> EstimatorPredictor:
        return self.fitted[candidate]
