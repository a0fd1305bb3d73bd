"""Whether an estimator suits the target, and what a classifier is told of the classes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tradeoff.base.arrays import Ints
from tradeoff.base.errors import TradeoffError
from tradeoff.data.columns.cells import label
from tradeoff.data.dataset import Dataset
from tradeoff.data.target import Target
from tradeoff.runtime.parts import parts


def check_suits(estimator: Any, target: Target) -> None:
    from sklearn.base import is_classifier

    name, tagged = type(estimator).__name__, hasattr(estimator, "__sklearn_tags__")
    classifies = hasattr(estimator, "predict_proba") or (tagged and is_classifier(estimator))
    if classifies and not target.classes:
        raise TradeoffError(
            f"{name} is a classifier, but the target is taken as numbers. Give loss='log' if its "
            "values are classes, or else pass a regressor."
        )
    if target.classes and not classifies:
        raise TradeoffError(
            f"{name} is a regressor, but the target '{target.names[0]}' holds classes. Pass a "
            "classifier, such as LogisticRegression()."
        )


def check_probabilities(classifier: Any) -> None:
    if not hasattr(classifier, "predict_proba"):
        raise TradeoffError(
            f"{type(classifier).__name__} has no predict_proba, and log loss judges probabilities. "
            "Wrap it in sklearn.calibration.CalibratedClassifierCV."
        )


def labels_for(classifier: Any, data: Dataset) -> NDArray[Any]:
    """The caller's labels, which `class_weight` may name. XGBoost takes only 0, 1, 2, ..."""
    bases = {base.__name__ for part in parts(classifier) for base in type(part).__mro__}
    if "XGBModel" in bases:
        return np.unique(data.y.argmax(axis=1), return_inverse=True)[1]
    return data.labels()


def columns_of(classifier: Any, labels: NDArray[Any], data: Dataset) -> Ints:
    """The class of each column of `predict_proba`, after a fit to these labels of the data."""
    distinct, firsts = np.unique(labels, return_index=True)
    classes = dict(zip(map(label, distinct), data.y[firsts].argmax(axis=1), strict=True))
    # A frozen classifier may know classes that these rows lack.
    classes = {label(each): index for index, each in enumerate(data.target.classes)} | classes
    return np.array([classes[label(each)] for each in getattr(classifier, "classes_", distinct)])
