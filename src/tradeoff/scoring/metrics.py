"""The usual measures of accuracy, each with a 90% range."""

from collections.abc import Callable

import numpy as np

from tradeoff.base.estimate import Estimate, median, root
from tradeoff.losses.loss import Loss, LossKind
from tradeoff.losses.squared import SQUARED
from tradeoff.scoring.class_metrics import accuracy, auc, brier, mean_cost
from tradeoff.scoring.tested import MeanLoss, Tested

_MOST_PERCENT = 1e100  # keeps the error at a target that is all but 0 finite

Metric = Callable[[Tested], Estimate | None]  # None where it has no meaning


def _mean_loss(tested: Tested) -> Estimate:
    return tested.error.estimate


def _rmse(tested: Tested) -> Estimate | None:
    return root(tested.squared.estimate) if tested.squared else None


def _mae(tested: Tested) -> Estimate:
    """With several targets a miss is a distance, of which the RMSE is the root mean square."""
    return tested.mean_loss(np.linalg.norm(tested.y - tested.predictions, axis=1))[0]


def _explained(tested: Tested, loss: Loss, error: MeanLoss | None) -> Estimate | None:
    """Against each training set's best constant, which for a constant target makes no error."""
    if not (error and error.baseline):
        return None
    own, constant = (loss.of(tested.y, p) for p in (tested.predictions, tested.baseline(loss)))
    return tested.avoided(own, constant, error.tails.skew)


def _r2(tested: Tested) -> Estimate | None:
    return _explained(tested, SQUARED, tested.squared)


def _deviance(tested: Tested) -> Estimate | None:
    return tested.error.estimate if tested.data.target.loss.column == "deviance" else None


def _deviance_explained(tested: Tested) -> Estimate | None:
    if _deviance(tested) is None or tested.error.baseline <= tested.data.rounding_floor():
        return None
    return _explained(tested, tested.data.target.loss, tested.error)


def _median_percent_error(tested: Tested) -> Estimate | None:
    """Over the cells of all targets, but for zeros, of which there is no percentage.

    Under a deviance zeros are ordinary outcomes, and a figure without them would mislead.
    """
    y, predictions = map(tested.data.target.scale.from_fit, (tested.y, tested.predictions))
    if not y.any() or (tested.data.target.linked and not y.all()):
        return None
    cells = np.nonzero(y)
    with np.errstate(over="ignore"):
        percents = np.minimum(
            100 * np.abs((predictions[cells] - y[cells]) / y[cells]), _MOST_PERCENT
        )
    weights = tested.data.importance()[tested.rows]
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
        "brier": brier,
        "accuracy": accuracy,
        "auc": auc,
        "cost": mean_cost,
    },
}


def metrics_of(tested: Tested) -> dict[str, Estimate]:
    """The metrics that suit the target's loss, and have a meaning for these rows."""
    found = {name: of(tested) for name, of in METRICS[tested.data.target.loss.kind].items()}
    return {name: estimate for name, estimate in found.items() if estimate is not None}


def metrics_by_target(tested: Tested) -> dict[str, dict[str, Estimate]] | None:
    """None unless there are several targets."""
    names = tested.data.target.names
    if len(names) < 2:
        return None
    return {name: metrics_of(tested.of_target(k)) for k, name in enumerate(names)}
