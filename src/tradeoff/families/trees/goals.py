"""A target and its loss as LightGBM takes them, in units that do not depend on the caller's."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.data.dataset import Dataset
from tradeoff.losses.loss import Loss


class Goal(NamedTuple):
    """What one booster's trees are fitted to."""

    labels: Floats | Ints
    objective: dict[str, Any]  # LightGBM's settings
    start: Floats | None = None  # every row's score before the first tree; by default, the mean
    hessians: Floats | None = None  # about the rows' own once the trees fit, if not their weights
    derivatives: Callable[[Any, Any], tuple[Any, Any]] | None = None  # in place of an objective


def goals_under_loss(data: Dataset, rows: Ints | slice) -> tuple[Floats, float, list[Goal]]:
    """An offset, a unit and the goals. The linear predictor is offset + unit × the trees' sum."""
    loss, y, weights = data.target.loss, data.y[rows], data.weights[rows]
    constant = loss.best_constant(y, weights)
    offset, unit, objective = loss.link(constant), loss.link.unit(y), loss.lightgbm(y.shape[1])
    if objective and data.target.classes:
        return offset, unit, [Goal(y.argmax(axis=1), objective, offset)]
    if objective and loss.degree is not None:  # a loss that any unit of y only multiplies
        # LightGBM refuses a target with no event. Given the constant, it grows no tree.
        labels = np.where(y.any(axis=0), y / constant, 1).T
        # A count's Hessian is its mean. Rare events would pass for light rows, hence the 1.
        counts = data.given_weights()[rows] * np.maximum(data.exposed(y, rows), 1).T
        hessians = counts if loss.fixed_dispersion else [None] * len(labels)
        pairs = zip(labels, hessians, strict=True)
        return offset, unit, [Goal(own, objective, np.zeros(1), each) for own, each in pairs]
    shares = weights / data.weights.mean()
    own = (
        partial(_derivatives, loss, y[:, [k]], shares / information, offset[k], unit)
        for k, information in enumerate(loss.information(constant))
    )
    blank, none = np.zeros(len(y)), {"objective": "none"}
    return offset, unit, [Goal(blank, none, np.zeros(1), derivatives=each) for each in own]


def _derivatives(
    loss: Loss, y: Floats, weights: Floats, offset: float, unit: float, scores: Floats, _: object
) -> tuple[Floats, Floats]:
    """The rows' gradients and Hessians by LightGBM's scores."""
    eta = offset + unit * scores[:, None]
    gradients = loss.cost_and_gradient(y, eta)[1] / unit
    return weights * gradients[:, 0], weights * loss.curvature(y, eta)[:, 0]
