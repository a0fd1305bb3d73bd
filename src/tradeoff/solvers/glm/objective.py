"""The cost of a linear model, which is half its deviance, with its gradient and its Hessian.

Coefficients are (fits, predictors, columns): several fits to the same rows are evaluated in one
pass. There is one linear predictor η, unless the target has more than two classes.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.losses.loss import ABSENT_ROWS, Loss

# A row with less than this share of the usual curvature no longer constrains the fit.
_SATURATED = 1e-8
_CACHED_CELLS = 60_000  # the size of a block of rows, so that all the work on it stays in the cache
_LEAST_BLOCK = 1_024  # rows


@dataclass(frozen=True, eq=False)
class Objective:
    """The cost of one target's fit."""

    columns: Floats  # (rows, columns)
    y: Floats  # (rows, classes), or (rows, 1)
    weights: Floats
    loss: Loss

    @property
    def contrasts(self) -> Floats:
        """Orthonormal rows that span the changes of η which change a prediction."""
        return np.ones((1, 1))

    @property
    def to_link(self) -> Floats:
        """From the predictors that are fitted, along the rows, to the loss's η."""
        return self.contrasts

    def take(self, rows: Ints) -> Self:
        return replace(self, columns=self.columns[rows], y=self.y[rows], weights=self.weights[rows])

    def with_smoothed_targets(self) -> Self:
        """The objective after ABSENT_ROWS of the best constant are spread over the targets.

        No target is then on a bound, so the minimum is finite, whatever the columns. An outcome
        that no row has gets all of its share in that constant.
        """
        share = ABSENT_ROWS / (len(self.y) + ABSENT_ROWS)
        absent = ~self.y.any(axis=0)
        y = np.where(absent, self.constant, self.y * (1 - self.constant[absent].sum()))
        return replace(self, y=(1 - share) * y + share * self.constant)

    def lacks_outcome(self, rows: Ints | slice = slice(None)) -> bool:
        """Whether some class has none of these rows, or none of them has an event."""
        return self.loss.linked and not self.y[rows].any(axis=0).all()

    @cached_property
    def constant(self) -> Floats:
        return self.loss.best_constant(self.y, self.weights)

    @cached_property
    def information(self) -> float:
        return information(self.loss, self.constant)

    @cached_property
    def unit(self) -> float:
        return self.loss.link.unit(self.y)

    @cached_property
    def scale(self) -> float:
        """The size against which a change in the cost is judged: that of the best constant."""
        misfit = self.weights @ self.loss.of(self.y, self.constant) / 2
        return float(max(misfit, self.rounding))

    @cached_property
    def rounding(self) -> float:
        """Costs that are closer than this cannot be told apart."""
        eta = np.tile(self.loss.link(self.constant), (len(self.y), 1))
        costs, gradients = self.loss.cost_and_gradient(self.y, eta)
        own = 1e-13 * (abs(costs) + self.information * self.unit**2)
        return float(self.weights @ (own + self._last_digit * abs(gradients).sum(axis=1)))

    @cached_property
    def _last_digit(self) -> float:
        """The rounding in η, which counts where the targets lie far from 0 and close together."""
        return float(np.spacing(abs(self.loss.link(self.constant)).max()))

    @cached_property
    def least_gain(self) -> float:
        """What a step may seem to gain through the rounding of η alone."""
        return float(self.weights.sum() * self.information * self._last_digit**2)

    @cached_property
    def reach(self) -> Floats:
        """The most by which 1 in each coefficient moves any row's η, in the link's units."""
        return np.maximum(self.columns.max(axis=0), -self.columns.min(axis=0)) / self.unit

    @cached_property
    def squares(self) -> Floats:
        """Each column's weighted sum of squares."""
        return np.einsum("r,rc,rc->c", self.weights, self.columns, self.columns)

    def constant_fit(self) -> Floats:
        """(predictors, columns): the best constant if the first column is constant, or zero."""
        first = self.columns[:, 0]
        w = np.zeros((len(self.to_link), self.columns.shape[1]))
        if first[0] != 0 and (first == first[0]).all():
            w[:, 0] = self.to_link @ self.loss.link(self.constant) / first[0]
        return w

    @cached_property
    def _y_by_column(self) -> Floats:
        """Each output lies together in memory, as each η does."""
        return np.asfortranarray(self.y)

    def _blocks(self, width: int) -> list[slice]:
        step = max(_LEAST_BLOCK, _CACHED_CELLS // max(width, 1))
        return [slice(start, start + step) for start in range(0, len(self.y), step)]

    def evaluate(self, w: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Each fit's cost and its gradient, under its own `weights`, (fits, rows)."""
        w_of_eta = self.to_link.T @ w  # doing this for each row would cost classes² each
        flat = w_of_eta.reshape(len(w) * w_of_eta.shape[1], w.shape[2])
        costs, gradients = np.zeros(len(w)), np.zeros(flat.shape)
        for block in self._blocks(flat.shape[1] + len(flat)):
            columns, own = self.columns[block], weights[:, block]
            eta = (flat @ columns.T).reshape(len(w), -1, len(columns))
            each, slopes = self.loss.cost_and_gradient(self._y_by_column[block], eta.mT)
            costs += np.einsum("fr,fr->f", each, own)
            slopes *= own[:, :, None]
            gradients += slopes.mT.reshape(len(flat), -1) @ columns
        return costs, self.to_link @ gradients.reshape(w_of_eta.shape)

    def gram(self, weights: Floats) -> Floats:
        """ΦᵀWΦ, for weights that are not negative."""
        width, roots = self.columns.shape[1], np.sqrt(weights)[:, None]
        total = np.zeros((width, width))
        for block in self._blocks(width):
            scaled = self.columns[block] * roots[block]
            total += scaled.T @ scaled
        return total

    def hessian(self, w: Floats) -> Floats:
        """At one fit (predictors, columns), over its flattened coefficients.

        A saturated row adds nothing if it is fitted with certainty. If it still pulls on the fit,
        its curvature has a floor, which bounds a step.
        """
        eta, least = self.columns @ w.T, _SATURATED * self.information
        curvatures = self.loss.curvature(self.y, eta)
        if (flat := curvatures[:, 0] <= least).any():
            gradient_sizes = abs(self.loss.cost_and_gradient(self.y[flat], eta[flat])[1])
            curvatures[flat] = np.where(gradient_sizes > 10 * least * self.unit, least, 0)
        return self.gram(self.weights * curvatures[:, 0])


@dataclass(frozen=True, eq=False)
class ManyClasses(Objective):
    """Adding one number to every class's η changes nothing, so one predictor fewer is fitted.

    They are the `contrasts`, on which a ridge penalty is the same as on the classes. That is not
    so for other penalties, which need the predictors `by_class`.
    """

    by_class: bool = False

    @cached_property
    def contrasts(self) -> Floats:
        return np.asarray(np.linalg.svd(np.ones((1, self.y.shape[1])))[2][1:])

    @cached_property
    def to_link(self) -> Floats:
        return np.eye(self.y.shape[1]) if self.by_class else self.contrasts

    def hessian(self, w: Floats) -> Floats:
        """Between two classes it is minus the Gram matrix under the weights p·q.

        One product gives those of all pairs. A class's own block is the sum of its pairs, so
        nothing cancels where its probability is near 1.
        """
        shares = self.loss.link.inverse((self.to_link.T @ w @ self.columns.T).T).T
        occurs: Bools = self._y_by_column.T > 0
        shares = np.where(shares > _SATURATED, shares, _SATURATED * occurs) * np.sqrt(self.weights)
        count, width = len(shares), w.shape[1]
        products = np.zeros((count * width, count * width))
        for block in self._blocks(count * width):
            scaled = (shares[:, None, block] * self.columns[block].T).reshape(count * width, -1)
            products -= scaled @ scaled.T
        pairs, own = products.reshape(count, width, count, width), np.arange(count)
        pairs[own, :, own] = 0
        pairs[own, :, own] = -pairs.sum(axis=2)
        if self.by_class:
            return products
        half = (self.to_link @ pairs.reshape(count, -1)).reshape(w.size, count, width)
        return np.asarray(self.to_link @ half).reshape(w.size, w.size)


def information(loss: Loss, constant: Floats) -> float:
    """A row's mean curvature at a constant prediction, such as p(1 − p) for two classes."""
    each = loss.information(constant)
    return float(each.sum() / (len(each) - (loss.kind == "classes" and len(each) > 1)))


def objectives(
    columns: Floats, y: Floats, weights: Floats, loss: Loss, by_class: bool = False
) -> list[Objective]:
    """One for classes, and otherwise one for each target."""
    if loss.kind != "classes":
        return [Objective(columns, own[:, None], weights, loss) for own in y.T]
    if y.shape[1] == 2:
        return [Objective(columns, y, weights, loss)]
    return [ManyClasses(columns, y, weights, loss, by_class)]
