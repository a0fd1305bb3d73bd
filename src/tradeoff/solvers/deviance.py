"""Half the deviance of a linear model on the link scale, with its slopes and its curvature.

Coefficients are (fits, sums, columns): several fits to the same rows are evaluated in one pass.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.losses.loss import ABSENT_ROWS, Loss
from tradeoff.losses.tweedie import Tweedie

_LARGEST_LOG = 300  # its exponential, times any weight, is still finite
_SATURATED = 1e-8  # a fitted mean this near a bound that y lies on no longer holds the fit in place
_CACHED_CELLS = 60_000  # of a block of rows, so that all the work on it stays in the cache
_LEAST_BLOCK = 1_024  # rows


@dataclass(frozen=True, eq=False)
class Deviance(ABC):
    """Of one target. A subclass gives the terms of single rows."""

    columns: Floats  # (rows, columns)
    y: Floats  # (rows, classes), or (rows, 1)
    weights: Floats
    loss: Loss

    @property
    def to_link(self) -> Floats:
        """(sums, link values): from the sums that are fitted to those that the loss takes."""
        return np.ones((1, 1))

    @abstractmethod
    def terms(self, sums: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Costs (fits, rows) up to a constant, and their slopes by `sums`.

        The sums are the loss's own, (fits, link values, rows), and y is (outputs, rows).
        """

    @abstractmethod
    def hessian(self, w: Floats) -> Floats:
        """At one fit (sums, columns), over its flattened coefficients. Saturated rows add 0."""

    def take(self, rows: Ints) -> Self:
        return replace(self, columns=self.columns[rows], y=self.y[rows], weights=self.weights[rows])

    def hedged(self) -> Self:
        """With ABSENT_ROWS of the best constant spread over the targets, so none is on a bound.

        Every such problem has a finite minimum, whatever its columns. An outcome that no row has
        gets all of its share in that constant.
        """
        share = ABSENT_ROWS / (len(self.y) + ABSENT_ROWS)
        absent = ~self.y.any(axis=0)
        y = np.where(absent, self.constant, self.y * (1 - self.constant[absent].sum()))
        return replace(self, y=(1 - share) * y + share * self.constant)

    @property
    def lacks_outcome(self) -> bool:
        """Whether some class has no row, or no row has an event."""
        return not self.y.any(axis=0).all()

    @cached_property
    def information(self) -> float:
        return information(self.loss, self.constant)

    @cached_property
    def constant(self) -> Floats:
        return self.loss.best_constant(self.y, self.weights)

    @cached_property
    def scale(self) -> float:
        """The size against which a change in the cost is judged: that of the best constant."""
        misfit = self.weights @ self.loss.of(self.y, self.constant) / 2
        return float(max(misfit, self.rounding))

    @cached_property
    def rounding(self) -> float:
        """Costs that are closer than this cannot be told apart."""
        sums = self.loss.link(self.constant)
        costs, _ = self.terms(np.tile(sums[None, :, None], len(self.y)), self._by_output)
        return float(1e-13 * self.weights @ (abs(costs[0]) + self.information))

    @cached_property
    def reach(self) -> Floats:
        """The most by which a unit of each coefficient moves any row's sum."""
        return np.maximum(self.columns.max(axis=0), -self.columns.min(axis=0))

    @cached_property
    def _by_output(self) -> Floats:
        return np.ascontiguousarray(self.y.T)

    def _blocks(self, width: int) -> list[slice]:
        step = max(_LEAST_BLOCK, _CACHED_CELLS // max(width, 1))
        return [slice(start, start + step) for start in range(0, len(self.y), step)]

    def evaluate(self, w: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """Each fit's cost and its gradient, under its own `weights`, (fits, rows)."""
        linked = self.to_link.T @ w  # here and not at each row, where it would cost classes²
        flat = linked.reshape(len(w) * linked.shape[1], w.shape[2])
        costs, gradients = np.zeros(len(w)), np.zeros(flat.shape)
        for block in self._blocks(flat.shape[1] + len(flat)):
            columns, own = self.columns[block], weights[:, block]
            sums = (flat @ columns.T).reshape(len(w), -1, len(columns))
            each, slopes = self.terms(sums, self._by_output[:, block])
            costs += np.einsum("fr,fr->f", each, own)
            slopes *= own[:, None]
            gradients += slopes.reshape(len(flat), -1) @ columns
        return costs, self.to_link @ gradients.reshape(linked.shape)

    def gram(self, weights: Floats) -> Floats:
        """ΦᵀWΦ, for weights that are not negative."""
        width, roots = self.columns.shape[1], np.sqrt(weights)[:, None]
        total = np.zeros((width, width))
        for block in self._blocks(width):
            scaled = self.columns[block] * roots[block]
            total += scaled.T @ scaled
        return total


class TwoClasses(Deviance):
    """The one sum is the log odds of the second class."""

    def terms(self, sums: Floats, y: Floats) -> tuple[Floats, Floats]:
        capped = np.minimum(sums[:, 0], _LARGEST_LOG)
        odds = np.exp(capped)
        totals = odds + 1
        odds /= totals
        odds -= y[1]
        costs = np.log(totals, out=totals)
        costs -= capped
        costs += np.multiply(sums[:, 0], y[0], out=capped)
        return costs, odds[:, None]

    def hessian(self, w: Floats) -> Floats:
        sums = self.columns @ w[0]
        odds = np.exp(-np.minimum(abs(sums), _LARGEST_LOG))
        other = np.where(sums > 0, self.y[:, 0], self.y[:, 1])  # y of the less likely class
        return self.gram(self.weights * _unsaturated(odds / (1 + odds) ** 2, other))


class ManyClasses(Deviance):
    """Adding one number to every class's sum changes nothing, so one sum fewer is fitted.

    The sums are orthonormal contrasts, on which a ridge penalty is the same as on the classes.
    """

    @cached_property
    def to_link(self) -> Floats:
        count = self.y.shape[1]
        return np.asarray(np.linalg.svd(np.ones((1, count)))[2][1:])

    def _logs(self, sums: Floats) -> tuple[Floats, Floats]:
        """The probabilities' logarithms and the probabilities, each (..., classes, rows)."""
        logs = sums - sums.max(axis=-2, keepdims=True)
        shares = np.maximum(logs, -_LARGEST_LOG)
        np.exp(shares, out=shares)
        totals = shares.sum(axis=-2, keepdims=True)
        logs -= np.log(totals)
        shares /= totals
        return logs, shares

    def terms(self, sums: Floats, y: Floats) -> tuple[Floats, Floats]:
        logs, shares = self._logs(sums)
        shares -= y
        return -np.einsum("fcr,cr->fr", logs, y), shares

    def hessian(self, w: Floats) -> Floats:
        """Between two classes it is minus the Gram matrix under the weights p·q.

        One product gives those of all pairs. A class's own block is the sum of its pairs, so
        nothing cancels where its probability is near 1.
        """
        shares = self._logs(self.to_link.T @ w @ self.columns.T)[1]
        shares = _unsaturated(shares, self._by_output) * np.sqrt(self.weights)
        count, width = len(shares), w.shape[1]
        products = np.zeros((count * width, count * width))
        for block in self._blocks(count * width):
            scaled = (shares[:, None, block] * self.columns[block].T).reshape(count * width, -1)
            products -= scaled @ scaled.T
        pairs, own = products.reshape(count, width, count, width), np.arange(count)
        pairs[own, :, own] = 0
        pairs[own, :, own] = -pairs.sum(axis=2)
        half = (self.to_link @ pairs.reshape(count, -1)).reshape(w.size, count, width)
        return np.asarray(self.to_link @ half).reshape(w.size, w.size)


class Amounts(Deviance):
    """The one sum is the logarithm of the mean."""

    loss: Tweedie

    def _powers(self, sums: Floats, y: Floats) -> tuple[Floats, Floats]:
        """mean^(2 − power) and y·mean^(1 − power), whose difference is the slope."""
        power, sums = self.loss.power, np.clip(sums, -_LARGEST_LOG, _LARGEST_LOG)
        rising = np.ones_like(sums) if power == 2 else np.exp((2 - power) * sums)
        return rising, y if power == 1 else y * np.exp((1 - power) * sums)

    def terms(self, sums: Floats, y: Floats) -> tuple[Floats, Floats]:
        power = self.loss.power
        rising, falling = self._powers(sums, y)
        costs = sums.copy() if power == 2 else rising / (2 - power)
        costs += -y * sums if power == 1 else falling / (power - 1)
        return costs[:, 0], rising - falling

    def hessian(self, w: Floats) -> Floats:
        power, y = self.loss.power, self.y[:, 0]
        rising, falling = self._powers(self.columns @ w[0], y)
        usual = self.constant ** (2 - power)
        relative = ((2 - power) * rising + (power - 1) * falling) / usual
        return self.gram(self.weights * usual * _unsaturated(relative, y))


def information(loss: Loss, constant: Floats) -> float:
    """A row's working weight at a constant prediction, such as p(1 − p) for two classes."""
    if isinstance(loss, Tweedie):
        return float(np.mean(constant ** (2 - loss.power)))
    variances, count = constant * (1 - constant), len(constant)
    return float(variances[0] if count == 2 else variances.sum() / (count - 1))


def _unsaturated(values: Floats, y: Floats) -> Floats:
    """Tiny values become 0 where y is 0. Elsewhere they have a floor, which bounds a step."""
    return np.where(values > _SATURATED, values, np.where(y > 0, _SATURATED, 0.0))


def deviances(columns: Floats, y: Floats, weights: Floats, loss: Loss) -> list[Deviance]:
    """One for classes, and otherwise one for each target."""
    if isinstance(loss, Tweedie):
        return [Amounts(columns, own[:, None], weights, loss) for own in y.T]
    kind = TwoClasses if y.shape[1] == 2 else ManyClasses
    return [kind(columns, y, weights, loss)]
