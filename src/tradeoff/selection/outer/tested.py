"""The rows that the outer folds tested, beside their predictions."""

from dataclasses import dataclass, replace

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.estimate import Estimate, Tails, around, relative_standard_error, tails
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds, Units, make_units
from tradeoff.losses.loss import Deviance, Loss
from tradeoff.losses.squared import SQUARED


@dataclass(frozen=True, eq=False)
class Tested:
    """Each array has an entry for every time that a row was tested, at the row's own exposure."""

    rows: Ints
    y: Floats
    predictions: Floats
    constants: Floats  # the best constant of the rows that the fold trains on
    means: Floats  # likewise under squared error, which for a deviance is the same
    weights: Floats
    units: Units

    @classmethod
    def of(cls, data: Dataset, folds: Folds, predictions: Floats) -> "Tested":
        """From the `predictions` of `data.y`, which with an exposure holds rates."""
        rows, loss = np.concatenate(folds.tests), data.target.loss

        def best_constants(own: Loss) -> Floats:
            trains = map(folds.train, range(len(folds)))
            best = [own.best_constant(data.y[train], data.weights[train]) for train in trains]
            return data.exposed(np.repeat(best, [len(test) for test in folds.tests], axis=0), rows)

        constants = best_constants(loss)
        means = constants if isinstance(loss, Deviance) else best_constants(SQUARED)
        y, predictions = data.exposed(data.y[rows], rows), data.exposed(predictions, rows)
        weights = data.given_weights()[rows]
        return cls(rows, y, predictions, constants, means, weights, make_units(data, folds))

    def of_target(self, target: int) -> "Tested":
        y, predictions, constants, means = (
            each[:, [target]] for each in (self.y, self.predictions, self.constants, self.means)
        )
        return replace(self, y=y, predictions=predictions, constants=constants, means=means)

    def baseline(self, loss: Loss) -> Floats:
        """What a model must beat under the target's own loss, or under squared error."""
        return self.means if loss == SQUARED else self.constants

    def sums(self, values: Floats) -> Floats:
        """Each unit's weighted total."""
        return self.units.sums(self.rows, self.weights * values)

    def mean(self, values: Floats) -> float:
        return float(self.weights @ values / self.units.weights.sum())

    def mean_loss(self, losses: Floats) -> tuple[Estimate, Tails]:
        """The weighted mean, with a range that allows for the tail of the losses."""
        sums, totals = self.sums(losses), self.units.weights
        value = float(sums.sum() / totals.sum())
        tail = tails(losses, self.weights, sums, totals)
        return around(value, value * relative_standard_error(sums, totals), tail.skew), tail
