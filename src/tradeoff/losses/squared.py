"""Squared error."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.losses.loss import Deviance

_OF_LARGEST = 2e-15  # the rounding in a prediction: about ten units in the largest target's digit
_OF_SPREAD = 1e-12  # the rounding that solving adds, relative to the target's spread


@dataclass(frozen=True)
class SquaredError(Deviance):
    """(y − prediction)². Least squares minimises it, so paths have the most shortcuts for it."""

    name: ClassVar[str] = "squared"
    column: ClassVar[str] = "mse"
    label: ClassVar[str] = "RMSE"

    def of(self, y: Floats, predictions: Floats) -> Floats:
        residuals = y - predictions
        return np.einsum("...t,...t->...", residuals, residuals)

    def cost_and_gradient(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        return self.of(y, eta) / 2, eta - y

    def curvature(self, y: Floats, eta: Floats) -> Floats:
        return np.ones_like(eta)

    def lightgbm(self, outputs: int) -> dict[str, Any]:
        return {"objective": "l2"}

    def central(self, predictions: Floats) -> Floats:
        return predictions.mean(axis=0)

    def reported(self, mean_loss: float) -> float:
        return math.sqrt(mean_loss)

    def rounding_floor(self, y: Floats) -> float:
        from_size = (_OF_LARGEST * np.abs(y).max(axis=0)) ** 2
        return float(np.sum(from_size + _OF_SPREAD**2 * y.var(axis=0)))


SQUARED = SquaredError()
