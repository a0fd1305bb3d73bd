"""Log loss, for classes."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax, xlogy

from tradeoff.base.arrays import Floats
from tradeoff.losses.links import LEAST_PROBABILITY, LOGIT, Link
from tradeoff.losses.loss import ABSENT_ROWS, LARGEST_EXPONENT, Deviance, LossKind


@dataclass(frozen=True)
class LogLoss(Deviance):
    """−ln(the probability given to the true class).

    y has a column for each class, with 1 in the true one, and a prediction holds probabilities.
    Where y holds probabilities too, this is the Kullback-Leibler divergence.

    With more than two classes, the second derivative by the η of two of them is −p·q.
    """

    name: ClassVar[str] = "log"
    column: ClassVar[str] = "log_loss"
    label: ClassVar[str] = "log loss"
    kind: ClassVar[LossKind] = "classes"
    link: ClassVar[Link] = LOGIT
    deviance_factor: ClassVar[float] = 2
    fixed_dispersion: ClassVar[bool] = True

    def of(self, y: Floats, predictions: Floats) -> Floats:
        logs = np.log(np.maximum(predictions, LEAST_PROBABILITY))
        return xlogy(y, y).sum(axis=-1) - np.einsum("...t,...t->...", y, logs)

    def cost_and_gradient(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """It works in place, since a fit spends most of its time here."""
        if eta.shape[-1] > 1:
            logs, shares = _log_softmax(eta)
            shares -= y
            return -np.einsum("...t,...t->...", logs, y), shares
        capped = np.minimum(eta[..., 0], LARGEST_EXPONENT)
        odds = np.exp(capped)
        totals = odds + 1
        odds /= totals
        odds -= y[..., 1]
        costs = np.log(totals, out=totals)
        costs -= capped
        costs += np.multiply(eta[..., 0], y[..., 0], out=capped)
        return costs, odds[..., None]

    def curvature(self, y: Floats, eta: Floats) -> Floats:
        if eta.shape[-1] > 1:
            return LOGIT.slope(_log_softmax(eta)[1])
        odds = np.exp(-np.minimum(abs(eta), LARGEST_EXPONENT))
        return odds / (1 + odds) ** 2

    def lightgbm(self, outputs: int) -> dict[str, Any]:
        if outputs == 2:
            return {"objective": "binary"}
        return {"objective": "multiclass", "num_class": outputs}

    def central(self, predictions: Floats) -> Floats:
        """The geometric mean, scaled to add up to 1."""
        return softmax(np.log(np.maximum(predictions, LEAST_PROBABILITY)).mean(axis=0), axis=-1)

    def best_constant(self, y: Floats, weights: Floats) -> Floats:
        counts = weights @ y
        counts[counts == 0] = ABSENT_ROWS * weights.mean()
        return counts / counts.sum()

    def variance(self, means: Floats) -> Floats:
        return np.maximum(means, LEAST_PROBABILITY)

    def rounding_floor(self, y: Floats) -> float:
        return 1e-12  # it has no units


def _log_softmax(eta: Floats) -> tuple[Floats, Floats]:
    """The probabilities' logarithms, and the probabilities."""
    logs = eta - eta.max(axis=-1, keepdims=True)
    shares = np.maximum(logs, -LARGEST_EXPONENT)
    np.exp(shares, out=shares)
    totals = shares.sum(axis=-1, keepdims=True)
    logs -= np.log(totals)
    shares /= totals
    return logs, shares
