"""What every loss provides."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.losses.links import IDENTITY, Link

# Training rows may hold no case of a class, or no event at all. It counts as seen in so many.
ABSENT_ROWS = 0.5
LARGEST_EXPONENT = 300  # in a cost; its exponential, times any weight, is still finite

LossKind = Literal["numbers", "classes"]  # what is predicted, which decides the metrics


@dataclass(frozen=True)
class Loss(ABC):
    """How far predictions are from the targets, and the derivatives by which models are fitted.

    Arrays have their outputs along the last axis, and broadcast along the others. A prediction is
    in the target's own units. The derivatives are by the linear predictor η = link(prediction), and
    of the *cost*, which is half the deviance: for squared error, (η − y)²/2. The cost must be
    convex in η, with a continuous gradient.
    """

    name: ClassVar[str]  # the value of `loss=` that asks for it
    column: ClassVar[str]  # its mean heads the table columns train_<column> and cv_<column>
    label: ClassVar[str]  # what summaries call the figure that `reported` gives
    kind: ClassVar[LossKind] = "numbers"
    link: ClassVar[Link] = IDENTITY
    deviance_factor: ClassVar[float] = 1  # the deviance, over the loss
    positive: ClassVar[bool] = False  # under the log link, whether a target of 0 is impossible too
    fixed_dispersion: ClassVar[bool] = False  # whether a row's mean settles its variance
    # If it takes an exposure e: the d for which loss(e·y, e·mean) = e^d · loss(y, mean).
    degree: ClassVar[float | None] = None

    @abstractmethod
    def of(self, y: Floats, predictions: Floats) -> Floats:
        """The loss of each prediction, summed over the outputs."""

    @abstractmethod
    def cost_and_gradient(self, y: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """The cost, summed over the outputs, and its derivatives, in a new array like `eta`.

        The cost may leave out a term that depends on y alone.
        """

    @abstractmethod
    def curvature(self, y: Floats, eta: Floats) -> Floats:
        """The cost's second derivative by each η, in the shape of `eta`."""

    def lightgbm(self, outputs: int) -> dict[str, Any] | None:
        """The settings of LightGBM's own objective, if it has this loss. That is only quicker."""
        return None

    @property
    def linked(self) -> bool:
        """Whether its predictions are bounded: above 0, or probabilities."""
        return self.link is not IDENTITY

    def by_candidate(self, y: Floats, predictions: Floats) -> Floats:
        """(rows, candidates), from predictions of shape (rows, candidates, targets)."""
        return self.of(y[:, None, :], predictions)

    def best_constant(self, y: Floats, weights: Floats) -> Floats:
        """The best prediction that ignores the features, by bisection on the gradient."""
        low, high = self.link(y.min(axis=0)), self.link(y.max(axis=0))
        for _ in range(np.finfo(float).nmant):
            middle = (low + high) / 2
            rising = weights @ self.cost_and_gradient(y, np.tile(middle, (len(y), 1)))[1] > 0
            low, high = np.where(rising, low, middle), np.where(rising, middle, high)
        return self.link.inverse((low + high) / 2)

    def information(self, means: Floats) -> Floats:
        """The curvature where y is as predicted, which for a likelihood is Fisher's information."""
        return self.curvature(means, self.link(means))

    def residual_weights(self, y: Floats, predictions: Floats) -> Floats:
        """The weights under which least squares on the predictions has this loss's gradient."""
        errors, slopes = predictions - y, self.link.slope(predictions)
        gradient = self.cost_and_gradient(y, self.link(predictions))[1]
        at_zero = self.information(predictions) / slopes**2
        return np.divide(gradient / slopes, errors, out=at_zero, where=errors != 0)

    def variance(self, means: Floats) -> Floats:
        """Up to a factor. Near its least, the loss is Σ (y − prediction)² / variance."""
        return self.link.slope(means) ** 2 / self.information(means)

    def reported(self, mean_loss: float) -> float:
        """A mean loss in the form that people quote."""
        return mean_loss

    def rounding_floor(self, y: Floats) -> float:
        """Mean losses that are closer than this differ only by rounding."""
        return float(self.of(y, y * (1 + 1e-14)).mean())


@dataclass(frozen=True)
class Deviance(Loss):
    """A loss from a likelihood, for which the best prediction is the mean: a Bregman divergence.

    So a family that averages targets fits it, and its risk splits into noise, bias and variance.
    """

    @abstractmethod
    def central(self, predictions: Floats) -> Floats:
        """The prediction with the least mean loss from these, which run along the first axis.

        Bias is the loss of this central prediction, and variance the scatter around it.
        """

    def best_constant(self, y: Floats, weights: Floats) -> Floats:
        return y[0] + np.average(y - y[0], axis=0, weights=weights)

    def residual_weights(self, y: Floats, predictions: Floats) -> Floats:
        return 1 / self.variance(predictions)
