"""How far a curve is from the targets, as residuals whose squares add up to the loss."""

import numpy as np

from tradeoff.base.arrays import Bools, Floats
from tradeoff.families.curve.equation import Equation
from tradeoff.losses.loss import Loss
from tradeoff.losses.squared import SQUARED

# Within this relative distance of y, a deviance loses its digits and Pearson's residual is used.
_CLOSE = 1e-5


class WeightedResiduals:
    """Weighted residuals, for least squares."""

    def __init__(self, equation: Equation, y: Floats, weights: Floats) -> None:
        self.equation, self.y, self.weights, self.roots = equation, y, weights, np.sqrt(weights)
        self.size = float(np.linalg.norm(self.roots * y))

    def __call__(self, values: Floats) -> Floats:
        return self.roots * (self.equation(values) - self.y)

    def jacobian(self, values: Floats) -> Floats:
        return self.linearised(values)[1]

    def linearised(self, values: Floats, wanted: Bools | None = None) -> tuple[Floats, Floats]:
        means, gradient = self.equation.with_gradient(values, wanted)
        roots = self.root_working_weights(means)
        return roots * (means - self.y), roots[..., None] * gradient

    def root_working_weights(self, means: Floats) -> Floats:
        """One over each row's standard deviation, up to a factor."""
        return self.roots


class DevianceResiduals(WeightedResiduals):
    """Deviance residuals, for counts and amounts. Linearised, they are Pearson's."""

    def __init__(self, equation: Equation, y: Floats, weights: Floats, loss: Loss) -> None:
        super().__init__(equation, y, weights)
        self.loss = loss
        self.size = float(np.linalg.norm(self.root_working_weights(y) * y))

    def __call__(self, values: Floats) -> Floats:
        return self._residuals(self.equation(values))

    def _residuals(self, means: Floats) -> Floats:
        """NaN for a mean that is negative, or is 0 where the target is not."""
        errors = means - self.y
        deviances = self.weights * self.loss.of(self.y[..., None], means[..., None])
        deviances[(means <= 0) & self.loss.linked] = np.nan
        close = abs(errors) <= _CLOSE * self.y
        exact = np.sign(errors) * np.sqrt(deviances)
        return np.where(close, errors * self.root_working_weights(means), exact)

    def jacobian(self, values: Floats) -> Floats:
        means, gradient = self.equation.with_gradient(values)
        roots, residuals = self.root_working_weights(means), self._residuals(means)
        slopes = np.where(residuals != 0, roots**2 * (means - self.y) / residuals, roots)
        return slopes[:, None] * gradient

    def root_working_weights(self, means: Floats) -> Floats:
        return self.roots / np.sqrt(self.loss.variance(means))


def residuals_of(equation: Equation, y: Floats, weights: Floats, loss: Loss) -> WeightedResiduals:
    if loss == SQUARED:
        return WeightedResiduals(equation, y, weights)
    return DevianceResiduals(equation, y, weights, loss)
