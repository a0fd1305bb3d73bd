"""The units of work that score a run of candidates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tradeoff.base.types import Arrays, Params
from tradeoff.data.dataset import Dataset
from tradeoff.data.folds import Folds
from tradeoff.families.family import Family
from tradeoff.families.path import HeldOut, Path, losses
from tradeoff.validation.stage import Stage


@dataclass(frozen=True)
class Score:
    """Held-out losses on one `fold` or on all, and the fit to all rows, as asked.

    The result has `errors` (folds, candidates); `units` and their `losses` (units, candidates) if
    `by_unit`; and `edf`, `deficient` and `training` for the whole fit.
    """

    stage: int
    family: Family
    candidates: list[Params]
    held_out: bool = True
    fold: int | None = None
    by_unit: bool = True
    complexity: bool = False
    training: bool = False

    def __call__(self, stages: Sequence[Stage]) -> Arrays:
        stage = stages[self.stage]
        data, folds = stage.data(), stage.folds
        rebuilt = folds.rebuild and self.fold is not None
        own = data.take(folds.train(self.fold or 0)) if rebuilt else data
        path = self.family.path(own, self.candidates, stage.setting)
        result: Arrays = {}
        with np.errstate(over="ignore", invalid="ignore"):  # a wild fit is a failed candidate
            if self.held_out:
                errors = None if self.by_unit or self.fold is not None else path.fold_errors(folds)
                if errors is None:
                    result |= self._tally(self._residuals(path, data, folds), data, stage)
                else:
                    result["errors"] = errors
            if self.training:
                result["training"] = path.training_errors()
        if self.complexity:
            result["edf"], result["deficient"] = path.edf(), path.deficient()
        count = len(self.candidates)
        return result | {"failures": np.array([path.failures.get(i, "") for i in range(count)])}

    def _residuals(self, path: Path, data: Dataset, folds: Folds) -> Iterator[HeldOut]:
        if folds.gcv:
            fits, room = path.fit(), 1 - path.edf() / len(data)
            room[room < 1e-8] = np.nan
            for rows, residuals in path.residuals(fits, data, folds.tests[0]):
                yield HeldOut(0, rows, residuals / room[:, None])
        elif self.fold is None:
            yield from path.held_out(folds)
        elif folds.rebuild:
            for piece in path.residuals(path.fit(), data, folds.tests[self.fold]):
                yield HeldOut(self.fold, *piece)
        else:
            yield from path.held_out_of(folds, self.fold)

    def _tally(self, pieces: Iterator[HeldOut], data: Dataset, stage: Stage) -> Arrays:
        count, folds = len(self.candidates), stage.folds
        one_row = self.fold is not None or folds.one_by_one
        errors = np.zeros((1 if one_row else len(folds), count))
        by_unit = np.zeros((len(stage.units.weights) if self.by_unit else 0, count))
        touched = np.zeros(len(by_unit), dtype=bool)
        for fold, rows, residuals in pieces:
            weighted = losses(residuals)
            if data.weighted:
                weighted *= data.weights[rows, None]
            errors[0 if one_row else fold] += weighted.sum(axis=0)
            if self.by_unit:
                units = stage.units.of_row[rows]
                touched[units] = True
                places = units[:, None] * count + np.arange(count)
                np.add.at(by_unit.ravel(), places.ravel(), weighted.ravel())
        return {"errors": errors, "units": np.flatnonzero(touched), "losses": by_unit[touched]}
