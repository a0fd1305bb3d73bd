"""The usual measures of accuracy, each from the outer folds' predictions and with a 90% range."""

from collections.abc import Callable

import numpy as np

from tradeoff.base.estimate import Estimate, median, ratio, root
from tradeoff.data.dataset import Dataset
from tradeoff.losses.loss import Loss, LossKind
from tradeoff.losses.squared import SQUARED
from tradeoff.selection.outer.class_metrics import accuracy, auc, brier
from tradeoff.selection.outer.nested import Nested, OuterError
from tradeoff.selection.outer.tested import Tested

_MOST_PERCENT = 1e100  # keeps the error at a target that is all but 0 finite

Metric = Callable[[Dataset, Nested], Estimate | None]  # None where it has no meaning


def _mean_loss(data: Dataset, nested: Nested) -> Estimate:
    return nested.error.estimate


def _rmse(data: Dataset, nested: Nested) -> Estimate | None:
    return root(nested.squared.estimate) if nested.squared else None


def _mae(data: Dataset, nested: Nested) -> Estimate:
    """With several targets a miss is a distance, of which the RMSE is the root mean square."""
    tested = nested.tested
    return tested.mean_loss(np.linalg.norm(tested.y - tested.predictions, axis=1))[0]


def _explained(tested: Tested, loss: Loss, error: OuterError | None) -> Estimate | None:
    """Against each training set's best constant, which for a constant target makes no error."""
    if not (error and error.baseline):
        return None
    own, constant = (
        tested.sums(loss.of(tested.y, each)) for each in (tested.predictions, tested.baseline(loss))
    )
    left = ratio(own, constant, tested.units.weights, error.tails.skew)
    return Estimate(1 - left.value, 1 - left.high, 1 - left.low)


def _r2(data: Dataset, nested: Nested) -> Estimate | None:
    return _explained(nested.tested, SQUARED, nested.squared)


def _deviance(data: Dataset, nested: Nested) -> Estimate | None:
    return nested.error.estimate if data.target.loss.column == "deviance" else None


def _deviance_explained(data: Dataset, nested: Nested) -> Estimate | None:
    if _deviance(data, nested) is None or nested.error.baseline <= data.rounding_floor():
        return None
    return _explained(nested.tested, data.target.loss, nested.error)


def _median_percent_error(data: Dataset, nested: Nested) -> Estimate | None:
    """Over the cells of all targets, but for zeros, of which there is no percentage.

    Under a deviance zeros are ordinary outcomes, and a figure without them would mislead.
    """
    tested = nested.tested
    y, predictions = map(data.target.scale.from_fit, (tested.y, tested.predictions))
    if not y.any() or (data.target.linked and not y.all()):
        return None
    cells = np.nonzero(y)
    with np.errstate(over="ignore"):
        percents = np.minimum(
            100 * np.abs((predictions[cells] - y[cells]) / y[cells]), _MOST_PERCENT
        )
    weights = data.importance()[tested.rows]
    return median(percents, weights[cells[0]], tested.units.of_row[tested.rows[cells[0]]])


METRICS: dict[LossKind, dict[str, Metric]] = {
    "numbers": {
        "deviance": _deviance,
        "deviance_explained": _deviance_explained,
        "rmse": _rmse,
        "mae": _mae,
        "r2": _r2,
        "median_percent_error": _median_percent_error,
    },
    "classes": {
        "log_loss": _mean_loss,
        "brier": lambda _, nested: brier(nested.tested),
        "accuracy": lambda _, nested: accuracy(nested.tested),
        "auc": lambda _, nested: auc(nested.tested),
    },
}


def outer_metrics(data: Dataset, nested: Nested) -> dict[str, Estimate]:
    """The metrics that suit the target's loss, and have a meaning for these rows."""
    found = {name: of(data, nested) for name, of in METRICS[data.target.loss.kind].items()}
    return {name: estimate for name, estimate in found.items() if estimate is not None}


def metrics_by_target(data: Dataset, nested: Nested) -> dict[str, dict[str, Estimate]] | None:
    """None unless there are several targets."""
    names = data.target.names
    if len(names) < 2:
        return None
    return {name: outer_metrics(data, nested.of_target(data, k)) for k, name in enumerate(names)}
