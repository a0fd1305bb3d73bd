"""Rows that a model had not seen, beside its predictions: of outer folds, or of a later check."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.estimate import (
    Estimate,
    Tails,
    around,
    cap_weights,
    design_effect,
    effective_sample_size,
    loss_shares,
    proportion,
    ratio,
    relative_standard_error,
    standard_error_of_mean,
    tails,
)
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds, Units, make_units
from tradeoff.losses.loss import Deviance, Loss
from tradeoff.losses.squared import SQUARED
from tradeoff.present.summaries.selection import Outcomes


class MeanLoss(NamedTuple):
    """The mean of one loss over the tested rows."""

    estimate: Estimate
    baseline: float  # the same for each training set's best constant
    worst: int  # the row with the largest loss
    worst_share: float  # of the total
    tails: Tails


@dataclass(frozen=True, eq=False)
class Tested:
    """Each array has an entry for every time that a row was tested, at the row's own exposure."""

    data: Dataset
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
        return cls(data, rows, y, predictions, constants, means, weights, make_units(data, folds))

    def of_target(self, target: int) -> "Tested":
        y, predictions, constants, means = (
            each[:, [target]] for each in (self.y, self.predictions, self.constants, self.means)
        )
        return replace(self, y=y, predictions=predictions, constants=constants, means=means)

    def part(self, places: Ints, unit_of_row: Ints) -> "Tested":
        """Some of the entries, in other units."""
        arrays = self.rows, self.y, self.predictions, self.constants, self.means, self.weights
        rows, y, predictions, constants, means, weights = (each[places] for each in arrays)
        own = self.data.importance()[self.rows]
        totals = np.bincount(unit_of_row[rows], own[places] * self.units.weights.sum() / own.sum())
        units = Units(unit_of_row, totals)
        return Tested(self.data, rows, y, predictions, constants, means, weights, units)

    def outcomes(self, rows: str) -> Outcomes:
        """To be drawn. `rows` says what these are."""
        target = self.data.target
        name = f"log({target.names[0]})" if target.scale.log else target.names[0]
        classes = tuple(map(str, target.classes))
        return Outcomes(name, classes, self.predictions, self.y, self.weights, target.decide, rows)

    def design_effect(self, values: Floats, in_order: bool = False) -> float:
        """Of the units, for (entries, quantities). Testing a row twice is no part of it."""
        together = design_effect(values, self.weights, self.units.of_row[self.rows], in_order)
        return max(together / design_effect(values, self.weights, self.rows), 1.0)

    @property
    def losses(self) -> Floats:
        return self.data.target.loss.of(self.y, self.predictions)

    @cached_property
    def error(self) -> MeanLoss:
        """Under the target's own loss."""
        return self._under(self.data.target.loss)

    @cached_property
    def squared(self) -> MeanLoss | None:
        """In the target's own units; None for classes."""
        target = self.data.target
        if target.squared:
            return self.error
        return None if target.classes else self._under(SQUARED)

    def _under(self, loss: Loss) -> MeanLoss:
        rows, losses = self.rows, loss.of(self.y, self.predictions)
        baseline = self.mean(loss.of(self.y, self.baseline(loss)))
        estimate, tail = self.mean_loss(losses)
        shares = loss_shares(np.bincount(rows, losses), np.bincount(rows, self.weights * losses))
        return MeanLoss(estimate, baseline, int(shares.argmax()), float(shares.max()), tail)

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

    def avoided(self, own: Floats, baseline: Floats, skew: float = 0.0) -> Estimate:
        """By what share the rows' `own` losses add up to less than the `baseline`'s."""
        left = ratio(self.sums(own), self.sums(baseline), self.units.weights, skew)
        return Estimate(1 - left.value, 1 - left.high, 1 - left.low)

    def share(self, hits: Floats) -> Estimate:
        """The weighted share of the rows for which `hits` is 1."""
        own = self.data.importance()[self.rows]
        sums, weights = self.units.sums(self.rows, own * hits), self.units.sums(self.rows, own)
        scales, widening = cap_weights(weights)
        error = widening * float(standard_error_of_mean(sums * scales, weights * scales))
        units, value = int(np.count_nonzero(weights)), float(sums.sum() / weights.sum())
        return proportion(value, error**2, units, effective_sample_size(weights))
