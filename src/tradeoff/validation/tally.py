"""From held-out predictions to the sums of losses that a task hands back."""

from enum import Enum, auto

import numpy as np

from tradeoff.base.arrays import Arrays, Floats, Ints
from tradeoff.data.dataset import Dataset
from tradeoff.families.path import HeldOut
from tradeoff.validation.resampling import Resampling

# The most held-out predictions that a sweep keeps until its best candidate is known.
MOST_KEPT_CELLS = 5_000_000


class Detail(Enum):
    """How much of the held-out results to keep."""

    FOLDS = auto()  # each fold's total loss
    UNITS = auto()  # also each unit's, for standard errors and paired comparisons
    PREDICTIONS = auto()  # also the predictions of the sweep's best candidate


def lowest(errors: Floats) -> int:
    """The position of the least error. NaN, for a failed candidate, counts as the worst."""
    return int(np.where(np.isnan(errors), np.inf, errors).argmin())


class Tally:
    """Scores `count` candidates a block of rows at a time, so that memory stays bounded.

    It is given `every_fold` of the resampling, whose rows are `data`, or else just one.
    """

    def __init__(
        self, resampling: Resampling, data: Dataset, count: int, detail: Detail, every_fold: bool
    ) -> None:
        self.resampling, self.data, self.every_fold = resampling, data, every_fold
        self.by_fold = every_fold and not resampling.folds.one_by_one
        self.errors = np.zeros((len(resampling.folds) if self.by_fold else 1, count))
        units = 0 if detail is Detail.FOLDS else len(resampling.units.weights)
        self.losses, self.touched = np.zeros((units, count)), np.zeros(units, dtype=bool)
        self.keeping = detail is Detail.PREDICTIONS and (
            count == 1 or len(resampling.kept) * count * data.y.shape[1] <= MOST_KEPT_CELLS
        )
        self.kept: list[tuple[Ints, Floats]] = []

    def add(self, piece: HeldOut) -> None:
        fold, rows, predictions = piece
        losses = self.data.target.loss.by_candidate(self.data.y[rows], predictions)
        if self.data.weighted:
            losses *= self.data.weights[rows, None]
        self.errors[fold if self.by_fold else 0] += losses.sum(axis=0)
        if len(self.losses):
            self._add_to_units(self.resampling.units.of_row[rows], losses)
        if self.keeping:
            places = self.resampling.kept_places[rows]
            kept = np.flatnonzero(places >= 0)
            self.kept.append((places[kept], predictions[kept]))

    def _add_to_units(self, units: Ints, losses: Floats) -> None:
        self.touched[units] = True
        if len(units) and (np.diff(units) == 1).all():  # as when every row is left out in turn
            self.losses[units[0] : units[-1] + 1] += losses
        else:
            cells = units[:, None] * losses.shape[1] + np.arange(losses.shape[1])
            np.add.at(self.losses.ravel(), cells.ravel(), losses.ravel())  # quickest when flat

    def result(self) -> Arrays:
        """Weighted sums: `errors` (folds, candidates), and the `losses` of the tested `units`.

        If kept, `predictions` (rows, some, targets) are those of the candidates `predicted`, for
        the `places` among the resampling's kept rows.
        """
        units = np.flatnonzero(self.touched)
        result = {"errors": self.errors, "units": units, "losses": self.losses[units]}
        if not self.kept:
            return result
        predicted = np.arange(self.errors.shape[1])
        if self.every_fold:  # the best candidate is known, and only it is kept
            predicted = predicted[[lowest(self.errors.sum(axis=0))]]
        return result | {
            "predicted": predicted,
            "places": np.concatenate([places for places, _ in self.kept]),
            "predictions": np.concatenate([values[:, predicted] for _, values in self.kept]),
        }
