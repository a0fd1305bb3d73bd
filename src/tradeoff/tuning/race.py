"""Dropping a costly family once its first folds show it clearly beaten."""

import math

import numpy as np

from tradeoff.base.estimate import mean_error
from tradeoff.base.types import Floats
from tradeoff.runtime.jobs import Job
from tradeoff.search.space import grid_points
from tradeoff.tuning.driver import Tuned
from tradeoff.tuning.strategy import Strategy
from tradeoff.validation.scores import assembled
from tradeoff.validation.stage import Stage
from tradeoff.validation.tasks import fold_tasks

_MARGIN = 1.5  # paired standard errors


def trial_folds(stage: Stage) -> int:
    return math.ceil(0.3 * len(stage.folds))


def race(stage: Stage, strategy: Strategy, rival: Floats) -> Job[Tuned | None]:
    """Score a family that is one sweep, or None if the `rival`'s unit losses beat it early."""
    run = grid_points(strategy.space)
    tasks = fold_tasks(stage, strategy.family, run, by_unit=True)
    early = [task for task in tasks if task.held_out][: trial_folds(stage)]
    results = yield early
    units = np.concatenate([result["units"] for result in results])
    gaps = np.vstack([result["losses"] for result in results]) - rival[units, None]
    weights = stage.units.weights[units]
    if (gaps.sum(axis=0) / weights.sum() > _MARGIN * mean_error(gaps, weights)).all():
        return None
    later = iter((yield [task for task in tasks if task not in early]))
    ordered = [results[early.index(task)] if task in early else next(later) for task in tasks]
    scores = assembled(stage, run, ordered, by_unit=True)
    return Tuned(strategy, scores, np.zeros(len(run), dtype=int), scores)
