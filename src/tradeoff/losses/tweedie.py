"""The deviances of counts and amounts: Poisson, gamma, and Tweedie's between them."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import xlogy

from tradeoff.base.arrays import Floats
from tradeoff.losses.links import LEAST_MEAN, LOG, Link
from tradeoff.losses.loss import ABSENT_ROWS, LARGEST_EXPONENT, Deviance


@dataclass(frozen=True)
class Tweedie(Deviance):
    """The deviance of a target whose variance grows as its mean to the `power`."""

    name: ClassVar[str] = "tweedie"
    column: ClassVar[str] = "deviance"
    label: ClassVar[str] = "Tweedie deviance"
    link: ClassVar[Link] = LOG
    power: ClassVar[float] = 1.5  # the usual one for costs that are often 0
    degree: ClassVar[float] = 2 - power

    def of(self, y: Floats, predictions: Floats) -> Floats:
        halves = self._half_deviance(y, np.maximum(predictions, LEAST_MEAN))
        return 2 * np.maximum(halves, 0).sum(axis=-1)

    def _half_deviance(self, y: Floats, means: Floats) -> Floats:
        """Of each target on its own. This form, for the power 1.5, cancels no digits."""
        return 2 * np.square(np.sqrt(y) - np.sqrt(means)) / np.sqrt(means)

    def _powers(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """mean^(2 − power) and y·mean^(1 − power), whose difference is the gradient."""
        power, eta = self.power, np.clip(eta, -LARGEST_EXPONENT, LARGEST_EXPONENT)
        rising = np.ones_like(eta) if power == 2 else np.exp((2 - power) * eta)
        return rising, y if power == 1 else y * np.exp((1 - power) * eta)

    def cost_and_gradient(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        power = self.power
        rising, falling = self._powers(y, eta)
        costs = eta.copy() if power == 2 else rising / (2 - power)
        costs += -y * eta if power == 1 else falling / (power - 1)
        return costs.sum(axis=-1), rising - falling

    def curvature(self, y: Floats, eta: Floats) -> Floats:
        rising, falling = self._powers(y, eta)
        return (2 - self.power) * rising + (self.power - 1) * falling

    def lightgbm(self, outputs: int) -> dict[str, Any]:
        """LightGBM has the same names. Its default for Poisson would halve every step."""
        exact = {"tweedie_variance_power": Tweedie.power, "poisson_max_delta_step": 1e-6}
        return {"objective": self.name} | exact

    def central(self, predictions: Floats) -> Floats:
        """The power mean of order 1 − `power`."""
        order = 1 - self.power
        return (np.maximum(predictions, LEAST_MEAN) ** order).mean(axis=0) ** (1 / order)

    def best_constant(self, y: Floats, weights: Floats) -> Floats:
        totals = weights @ y
        return np.where(totals > 0, totals, ABSENT_ROWS) / weights.sum()

    def information(self, means: Floats) -> Floats:
        return means**self.degree

    def variance(self, means: Floats) -> Floats:
        return np.maximum(means, LEAST_MEAN) ** self.power

    def rounding_floor(self, y: Floats) -> float:
        return float(1e-13 * (y.max(axis=0) ** self.degree).sum())


@dataclass(frozen=True)
class Poisson(Tweedie):
    """For counts."""

    name: ClassVar[str] = "poisson"
    label: ClassVar[str] = "Poisson deviance"
    power: ClassVar[float] = 1
    degree: ClassVar[float] = 2 - power
    fixed_dispersion: ClassVar[bool] = True

    def _half_deviance(self, y: Floats, means: Floats) -> Floats:
        return xlogy(y, y) - y * np.log(means) - y + means

    def central(self, predictions: Floats) -> Floats:
        """The geometric mean."""
        return np.exp(self.link(predictions).mean(axis=0))


@dataclass(frozen=True)
class Gamma(Tweedie):
    """For positive amounts, whose errors count in proportion."""

    name: ClassVar[str] = "gamma"
    label: ClassVar[str] = "gamma deviance"
    power: ClassVar[float] = 2
    degree: ClassVar[float] = 2 - power
    positive: ClassVar[bool] = True

    def _half_deviance(self, y: Floats, means: Floats) -> Floats:
        ratios = y / means
        return ratios - 1 - np.log(ratios)
