"""The units of work that score a run of candidates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tradeoff.base.errors import TradeoffError
from tradeoff.base.types import Arrays, Floats, Ints, Params
from tradeoff.data.dataset import Dataset
from tradeoff.data.folds import Folds
from tradeoff.families.family import Family
from tradeoff.families.path import HeldOut, Path, losses
from tradeoff.validation.stage import Stage

MOST_REFITS = 10_000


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
        path = self.path(data, stage)
        result: Arrays = {}
        # A wild fit is a failed candidate, not a warning.
        with np.errstate(over="ignore", invalid="ignore"), path.threads():
            if self.held_out:
                errors = None if self.by_unit or self.fold is not None else path.fold_errors(folds)
                if errors is None:
                    result |= self._tally(self.residuals(path, data, folds), data, stage)
                else:
                    result["errors"] = errors
            if self.training:
                result["training"] = path.training_errors()
            if self.complexity:
                result["edf"], result["deficient"] = path.edf(), path.deficient()
        count = len(self.candidates)
        return result | {"failures": np.array([path.failures.get(i, "") for i in range(count)])}

    def path(self, data: Dataset, stage: Stage) -> Path:
        if stage.folds.rebuild and self.fold is not None:
            data = data.take(stage.folds.train(self.fold))
        return self.family.path(data, self.candidates, stage.setting)

    def residuals(self, path: Path, data: Dataset, folds: Folds) -> Iterator[HeldOut]:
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


def fold_tasks(stage: Stage, family: Family, run: list[Params], by_unit: bool) -> list[Score]:
    """One task if the path shares its work between folds; else the whole fit and one a fold."""
    folds = stage.folds
    whole = {"complexity": family.smoother, "training": stage.rows is None}
    at_once = folds.gcv or (family.leaves_one_out if folds.one_by_one else family.shares_folds)
    if at_once and not folds.rebuild:
        return [Score(stage.number, family, run, True, None, by_unit, **whole)]
    if len(folds) > MOST_REFITS:
        raise TradeoffError(
            f"{family.name} must be fitted again for each of {len(folds):,} splits, past the limit "
            f"of {MOST_REFITS:,}. Use cv=10."
        )
    first = [Score(stage.number, family, run, False, None, **whole)] if any(whole.values()) else []
    return first + [Score(stage.number, family, run, True, f, by_unit) for f in range(len(folds))]


def held_out_residuals(stage: Stage, family: Family, candidate: Params) -> tuple[Ints, Floats]:
    """One candidate's tested rows, and their residuals (rows, targets)."""
    data, tasks = stage.data(), fold_tasks(stage, family, [candidate], by_unit=True)
    pieces = [
        piece
        for task in tasks
        if task.held_out
        for piece in task.residuals(task.path(data, stage), data, stage.folds)
    ]
    _, rows, residuals = zip(*pieces, strict=True)
    return np.concatenate(rows), np.concatenate(residuals)[:, 0]
