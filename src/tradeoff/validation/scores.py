"""Scored candidates, and the job that scores them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError
from tradeoff.base.estimate import mean_error
from tradeoff.base.types import Arrays, Bools, Floats, Params
from tradeoff.families.family import Family
from tradeoff.runtime.jobs import Job, together
from tradeoff.validation.stage import Stage
from tradeoff.validation.tasks import fold_tasks


@dataclass(frozen=True, eq=False)
class Scores:
    """The last axis of every array runs over candidates. A failed one has NaN errors."""

    candidates: list[Params]
    edf: Floats
    train_mse: Floats
    cv_mse: Floats
    cv_se: Floats
    losses: Floats  # weighted, summed by unit; no rows unless asked for
    deficient: Bools
    failures: Any  # the cause of each failure, or ''

    def take(self, chosen: Sequence[int]) -> "Scores":
        arrays = (getattr(self, field.name)[..., chosen] for field in fields(self)[1:])
        return Scores([self.candidates[index] for index in chosen], *arrays)

    def table(self) -> pd.DataFrame:
        measures = {name: getattr(self, name) for name in ("edf", "train_mse", "cv_mse", "cv_se")}
        return pd.DataFrame(self.candidates, index=range(len(self.edf))).assign(**measures)


def joined(parts: Sequence[Scores]) -> Scores:
    if len(parts) == 1:
        return parts[0]
    names = [field.name for field in fields(Scores)[1:]]
    arrays = (np.concatenate([getattr(part, name) for part in parts], axis=-1) for name in names)
    return Scores([candidate for part in parts for candidate in part.candidates], *arrays)


def runs_of(family: Family, candidates: list[Params]) -> list[list[int]]:
    """The positions of the candidates that can share a path."""
    runs: dict[Any, list[int]] = {}
    for index, candidate in enumerate(candidates):
        key = tuple(value for name, value in candidate.items() if name not in family.swept)
        runs.setdefault(key if family.swept else index, []).append(index)
    return list(runs.values())


def score(
    stage: Stage, family: Family, candidates: list[Params], by_unit: bool = True
) -> Job[Scores]:
    """Score candidates, in their order. Only the stage of all rows gets training errors."""
    if stage.folds.gcv and not family.smoother:
        raise TradeoffError(
            f"cv='gcv' needs a linear smoother, and {family.name} is none. Give a number of folds."
        )
    runs = runs_of(family, candidates)
    parts = yield from together(
        [_score_run(stage, family, [candidates[i] for i in run], by_unit) for run in runs]
    )
    return (
        parts[0]
        if len(parts) == 1
        else joined(parts).take(np.argsort(np.concatenate(runs)).tolist())
    )


def _score_run(stage: Stage, family: Family, run: list[Params], by_unit: bool) -> Job[Scores]:
    by_unit = by_unit or stage.folds.one_by_one or len(stage.folds) == 1
    return assembled(stage, run, (yield fold_tasks(stage, family, run, by_unit)), by_unit)


def assembled(stage: Stage, run: list[Params], results: Sequence[Arrays], by_unit: bool) -> Scores:
    """The results of a run's tasks, the whole fit's first and then the folds' in order."""
    folds, count = stage.folds, len(run)
    weights = stage.whole.weights if stage.rows is None else stage.whole.weights[stage.rows]
    held = [result for result in results if "errors" in result]
    errors = np.vstack([result["errors"] for result in held])
    losses = np.zeros((len(stage.units.weights) if by_unit else 0, count))
    for result in held if by_unit else []:
        losses[result["units"]] += result["losses"]

    with np.errstate(over="ignore", invalid="ignore"):
        if folds.one_by_one or len(folds) == 1:
            cv_mse = errors.sum(axis=0) / stage.units.weights.sum()
            cv_se = mean_error(losses, stage.units.weights)
        else:
            tested = folds.test_weights(weights)
            cv_mse = errors.sum(axis=0) / tested.sum()
            cv_se = (errors / tested[:, None]).std(axis=0, ddof=1) / np.sqrt(len(folds))

    causes = zip(*(result["failures"] for result in results), strict=True)
    failures = np.array([next(filter(None, each), "") for each in causes], dtype=object)
    failures[(failures == "") & ~np.isfinite(cv_mse + cv_se)] = "its error is not a finite number"
    failed = np.where(failures == "", 0, np.nan)
    return Scores(
        run,
        results[0].get("edf", np.full(count, np.nan)),
        results[0].get("training", np.full(count, np.nan)) / weights.sum(),
        cv_mse + failed,
        cv_se + failed,
        losses,
        results[0].get("deficient", np.zeros(count, dtype=bool)),
        failures,
    )
