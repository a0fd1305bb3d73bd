"""The deviances of counts and amounts: Poisson, gamma, and Tweedie's between them."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import xlogy

from tradeoff.base.arrays import Floats
from tradeoff.losses.loss import ABSENT_ROWS, Loss

_LEAST_MEAN = 1e-100  # below every number that a table may hold, and its powers stay finite
_LARGEST_LOG = 200  # likewise above


@dataclass(frozen=True)
class Tweedie(Loss):
    """The deviance of a target whose variance grows as its mean to the `power`. The link is ln.

    With an exposure e, the deviance of y from e·rate is e^(2 − power) times that of y/e from the
    rate. So a dataset holds y/e as its target and that factor in its weights, and no family needs
    to know. An error divides by the weights without it: see `Dataset.mean_loss`.
    """

    name: ClassVar[str] = "tweedie"
    column: ClassVar[str] = "deviance"
    label: ClassVar[str] = "Tweedie deviance"
    linked: ClassVar[bool] = True
    power: ClassVar[float] = 1.5  # the usual one for costs that are often 0

    def of(self, y: Floats, predictions: Floats) -> Floats:
        halves = self.half_deviance(y, np.maximum(predictions, _LEAST_MEAN))
        return 2 * np.maximum(halves, 0).sum(axis=-1)

    def half_deviance(self, y: Floats, means: Floats) -> Floats:
        """Of each target on its own. This form, for the power 1.5, cancels no digits."""
        return 2 * np.square(np.sqrt(y) - np.sqrt(means)) / np.sqrt(means)

    def central(self, predictions: Floats) -> Floats:
        """The power mean of order 1 − `power`."""
        order = 1 - self.power
        return (np.maximum(predictions, _LEAST_MEAN) ** order).mean(axis=0) ** (1 / order)

    def best_constant(self, y: Floats, weights: Floats) -> Floats:
        totals = weights @ y
        return np.where(totals > 0, totals, ABSENT_ROWS) / weights.sum()

    def variance(self, means: Floats) -> Floats:
        return np.maximum(means, _LEAST_MEAN) ** self.power

    def link(self, means: Floats) -> Floats:
        return np.log(np.maximum(means, _LEAST_MEAN))

    def inverse_link(self, sums: Floats) -> Floats:
        return np.exp(np.clip(sums, -_LARGEST_LOG, _LARGEST_LOG))

    def rounding_floor(self, y: Floats) -> float:
        return float(1e-13 * (y.max(axis=0) ** (2 - self.power)).sum())


@dataclass(frozen=True)
class Poisson(Tweedie):
    """For counts."""

    name: ClassVar[str] = "poisson"
    label: ClassVar[str] = "Poisson deviance"
    power: ClassVar[float] = 1

    def half_deviance(self, y: Floats, means: Floats) -> Floats:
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

    def half_deviance(self, y: Floats, means: Floats) -> Floats:
        ratios = y / means
        return ratios - 1 - np.log(ratios)
