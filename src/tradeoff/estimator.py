"""`select` as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from tradeoff.api import select
from tradeoff.base.types import Floats


class AutoRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Chooses a model in `fit`, and keeps the whole result as `selection_`.

    The arguments are those of `select`, except that `outer` is None: whoever validates this
    estimator supplies the outer folds.
    """

    def __init__(
        self,
        families: Any = None,
        *,
        cv: Any = None,
        outer: Any = None,
        search: str = "auto",
        budget: int | None = None,
        rule: str = "paired",
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.families, self.cv, self.outer = families, cv, outer
        self.search, self.budget, self.rule = search, budget, rule
        self.seed, self.n_jobs = seed, n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.multi_output = True
        return tags

    def _checked(self, X: Any, fitting: bool) -> Any:
        """A frame keeps its categories and dates; anything else must be numbers."""
        if hasattr(X, "columns"):
            return validate_data(self, X, reset=fitting, skip_check_array=True)
        options = {"ensure_all_finite": "allow-nan", "ensure_min_samples": 1 + fitting}
        return validate_data(self, X, reset=fitting, **options)

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None, time: Any = None
    ) -> Self:
        if y is None:
            raise ValueError("AutoRegressor requires y to be passed, but the target y is None.")
        X, numbers = self._checked(X, fitting=True), check_array(y, ensure_2d=False, input_name="y")
        y = y if isinstance(y, pd.Series | pd.DataFrame) else numbers  # its name and index count
        if sample_weight is not None and not np.asarray(sample_weight).any():
            raise ValueError("Sample weights must contain at least one non-zero number.")
        options = {"groups": groups, "time": time, "weights": sample_weight, "progress": False}
        self.selection_ = select(X, y, **self.get_params(deep=False), **options)
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self, "selection_")
        return self.selection_.model.predict(self._checked(X, fitting=False))
