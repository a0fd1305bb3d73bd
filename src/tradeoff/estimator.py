"""`select` as a scikit-learn regressor and classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from tradeoff.api.tables import select
from tradeoff.base.arrays import Floats
from tradeoff.base.errors import TradeoffError
from tradeoff.base.inputs import PerRow, Table
from tradeoff.data.logs import LogColumns
from tradeoff.data.splits.splitting import Splitting
from tradeoff.families.catalogue import Families
from tradeoff.selection.choosing.plan import Effort
from tradeoff.tuning.rules import Rule
from tradeoff.tuning.strategy import SearchName


class _Auto(BaseEstimator):  # type: ignore[misc]
    """What the two estimators share. Every parameter is one of `select`."""

    def __init__(
        self,
        families: Families = None,
        *,
        cv: Splitting = None,
        outer: Splitting = None,
        search: SearchName = "auto",
        budget: int | None = None,
        rule: Rule = "paired",
        effort: Effort = "normal",
        log_x: LogColumns = False,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.families, self.cv, self.outer = families, cv, outer
        self.search, self.budget, self.rule = search, budget, rule
        self.effort, self.log_x, self.seed, self.n_jobs = effort, log_x, seed, n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, X: Any, fitting: bool) -> Any:
        """A frame keeps its categories and dates; anything else must be numbers."""
        if hasattr(X, "columns"):
            return validate_data(self, X, reset=fitting, skip_check_array=True)
        options = {"ensure_all_finite": "allow-nan", "ensure_min_samples": 2 if fitting else 1}
        return validate_data(self, X, reset=fitting, **options)

    def _training_rows(self, X: Table, y: Table) -> Any:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        return self._checked(X, fitting=True)

    def _new_rows(self, X: Table) -> Any:
        check_is_fitted(self, "selection_")
        return self._checked(X, fitting=False)

    def _select(self, X: Table, y: Table, weights: PerRow | str | None, **options: Any) -> None:
        if not isinstance(weights, str | None) and not np.asarray(weights).any():
            raise ValueError("Sample weights must contain at least one non-zero number.")
        options |= self.get_params(deep=False)
        self.selection_ = select(X, y, weights=weights, progress=False, **options)


class AutoRegressor(RegressorMixin, _Auto):  # type: ignore[misc]
    """A scikit-learn regressor whose `fit` runs `select`, and keeps the result as `selection_`.

    Parameters
    ----------
    families, cv, search, budget, rule, effort, log_x, log_y, seed, n_jobs
        As in `select`.
    loss
        As in `select`. For "log", use `AutoClassifier`.
    outer
        As in `select`, but None by default: whoever validates this estimator holds the rows out.

    Examples
    --------
    >>> auto = AutoRegressor("polynomial").fit([[x] for x in range(20)], range(0, 40, 2))
    >>> auto.selection_.params, auto.predict([[30]]).round(6)
    ({'degree': 1}, array([60.]))
    """

    def __init__(
        self,
        families: Families = None,
        *,
        cv: Splitting = None,
        outer: Splitting = None,
        search: SearchName = "auto",
        budget: int | None = None,
        rule: Rule = "paired",
        effort: Effort = "normal",
        loss: str | None = None,
        log_x: LogColumns = False,
        log_y: bool = False,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            families,
            cv=cv,
            outer=outer,
            search=search,
            budget=budget,
            rule=rule,
            effort=effort,
            log_x=log_x,
            seed=seed,
            n_jobs=n_jobs,
        )
        self.loss, self.log_y = loss, log_y

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.target_tags.positive_only = self.loss not in (None, "squared") or self.log_y is True
        return tags

    def fit(
        self,
        X: Table,
        y: Table,
        sample_weight: PerRow | str | None = None,
        *,
        groups: PerRow | None = None,
        time: PerRow | None = None,
        exposure: PerRow | None = None,
    ) -> Self:
        """Run `select` on these rows, with `sample_weight` as its `weights`."""
        if self.loss == "log":
            raise TradeoffError("loss='log' is for classes. Use AutoClassifier.")
        X, numbers = self._training_rows(X, y), check_array(y, ensure_2d=False, input_name="y")
        y = y if isinstance(y, pd.Series | pd.DataFrame) else numbers  # its name and index count
        self._select(X, y, sample_weight, groups=groups, time=time, exposure=exposure)
        return self

    def predict(self, X: Table, *, exposure: PerRow | float | None = None) -> Floats:
        """The chosen model's predictions, in the shape of the training y. See `Model.predict`."""
        rows = self._new_rows(X)
        return self.selection_.model.predict(rows, exposure=exposure)


class AutoClassifier(ClassifierMixin, _Auto):  # type: ignore[misc]
    """A scikit-learn classifier whose `fit` runs `select` under log loss.

    It keeps the result as `selection_`, and the classes, in sorted order, as `classes_`.

    Parameters
    ----------
    families, cv, search, budget, rule, effort, log_x, seed, n_jobs
        As in `select`.
    outer
        As in `select`, but None by default: whoever validates this estimator holds the rows out.

    Examples
    --------
    >>> auto = AutoClassifier("neighbors").fit([[x] for x in range(40)], ["no"] * 20 + ["yes"] * 20)
    >>> auto.predict([[3], [35]]).tolist()
    ['no', 'yes']
    """

    def fit(
        self,
        X: Table,
        y: Table,
        sample_weight: PerRow | None = None,
        *,
        groups: PerRow | None = None,
        time: PerRow | None = None,
    ) -> Self:
        """Run `select` on these rows, with `sample_weight` as its `weights`."""
        X = self._training_rows(X, y)
        labels = check_array(
            column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y"
        )
        check_classification_targets(labels)
        y = y if isinstance(y, pd.Series | pd.DataFrame) else labels  # its name and index count
        self._select(X, y, sample_weight, groups=groups, time=time, loss="log")
        self.classes_ = self.selection_.model.classes
        if labels.dtype.kind in "mM":  # a model names dates and durations by their text
            self.classes_ = pd.Series(self.classes_).astype(pd.Series(labels).dtype).to_numpy()
        return self

    def predict(self, X: Table) -> NDArray[Any]:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def predict_proba(self, X: Table) -> Floats:
        """(rows, classes), in the order of `classes_`."""
        rows = self._new_rows(X)
        return self.selection_.model.predict_proba(rows)
