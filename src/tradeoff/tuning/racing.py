"""A race of costly families on one fold, so that only those that a blend needs run the others."""

from dataclasses import replace

import numpy as np

from tradeoff.base import tuned
from tradeoff.base.arrays import Arrays
from tradeoff.runtime.fingerprint import fingerprint
from tradeoff.runtime.jobs import Job
from tradeoff.search.space import grid_points, grid_size
from tradeoff.tuning.blending import within_limits
from tradeoff.tuning.pruning import needed_members
from tradeoff.tuning.shares import random_halves
from tradeoff.tuning.strategy import Strategy
from tradeoff.validation.resampling import Resampling
from tradeoff.validation.tally import Detail, lowest
from tradeoff.validation.tasks import Refit, fold_tasks

_SAMPLED_SHARE = 0.1  # of a very large fold's training rows, if that is over `RACE_ROWS`


def race(
    resampling: Resampling, strategies: list[Strategy]
) -> Job[tuple[list[Strategy], dict[str, Arrays]]]:
    """The strategies that fell behind; and the race's results, by the fingerprints of its tasks.

    A family enters if it is one sweep that is refitted in each fold. Unless the fold is so large
    that only a sample of it is fitted, those fits are the ones that tuning will ask for.
    """
    trained = len(resampling.folds.train(0))
    stride = max(1, int(trained / max(tuned.RACE_ROWS, _SAMPLED_SHARE * trained)))
    entered, tasks = [], []
    for strategy in strategies:
        sweep = grid_points(strategy.space) if grid_size(strategy.searched) == 1 else []
        first = sweep and fold_tasks(resampling, strategy.family, sweep, Detail.PREDICTIONS)[0]
        if isinstance(first, Refit):
            entered.append(strategy)
            tasks.append(replace(first, stride=stride))
    if len(tasks) < 2 or stride == len(resampling.folds) == 1:  # nothing could be spared
        return [], {}
    results = yield tasks
    done = {fingerprint(task): result for task, result in zip(tasks, results, strict=True)}
    finishers = [pair for pair in zip(entered, results, strict=True) if _has_best(pair[1])]
    if not finishers:
        return [], done
    rows = resampling.kept[np.sort(finishers[0][1]["places"])]
    data = resampling.data().take(rows)
    predictions = np.array([_best_predictions(result) for _, result in finishers])
    halves = random_halves(resampling.units.of_row[rows], resampling.options.seed)
    kept = needed_members(data, within_limits(predictions, data), halves)
    return [strategy for k, (strategy, _) in enumerate(finishers) if k not in kept], done


def _has_best(result: Arrays) -> bool:
    return "predictions" in result and bool(np.isfinite(result["errors"]).any())


def _best_predictions(result: Arrays) -> np.ndarray:
    return result["predictions"][np.argsort(result["places"]), lowest(result["errors"][0])]
