"""The error of the whole procedure, from outer folds that take no part in its choices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tradeoff.base.errors import TradeoffError
from tradeoff.base.estimate import Estimate, around, mean_error
from tradeoff.base.types import Arrays, Floats, Ints, Params
from tradeoff.data.dataset import Dataset
from tradeoff.data.folds import Folds
from tradeoff.families.family import Family
from tradeoff.families.path import Setting
from tradeoff.runtime.jobs import Job, together
from tradeoff.selection.choice import Choice, Plan, choose
from tradeoff.validation.splits import make_folds, units_of
from tradeoff.validation.stage import Stage
from tradeoff.validation.units import make_units

MOST_OUTER_FOLDS = 2_000
_AT_ONCE = 12  # outer folds whose losses are in memory together


class OuterFold(NamedTuple):
    family: Family
    candidate: Params
    predictions: Floats


@dataclass(frozen=True, eq=False)
class Nested:
    folds: Folds
    outcomes: list[OuterFold]
    rows: Ints  # every tested row, once for each time it was tested
    predictions: Floats
    mse: Estimate
    baseline: float  # the same error for predicting the training mean
    worst: int  # the row with the largest loss
    worst_share: float


@dataclass(frozen=True)
class Forecast:
    """Fit a stage's choice to its rows and predict the unseen ones."""

    stage: int
    family: Family
    candidate: Params

    def __call__(self, stages: Sequence[Stage]) -> Arrays:
        stage = stages[self.stage]
        assert stage.unseen is not None
        path = self.family.path(stage.data(), [self.candidate], Setting(stage.setting.seed))
        with np.errstate(over="ignore", invalid="ignore"):
            predictions = path.predict(path.fit(), stage.whole.take(stage.unseen))[:, 0]
        if not np.isfinite(predictions).all():
            cause = path.failures.get(0, "its predictions are not finite numbers")
            raise TradeoffError(
                f"{self.family.name} was chosen in an outer fold, then failed on the rows held out "
                f"from it: {cause}. Make it handle new rows, or skip this check with outer=None."
            )
        return {"predictions": predictions}


def make_stages(data: Dataset, cv: Any, outer: Any, seed: int) -> tuple[list[Stage], Folds | None]:
    """The stage of all rows, then one for each outer fold."""

    def stage(number: int, rows: Ints | None = None, unseen: Ints | None = None) -> Stage:
        own = data if rows is None else data.take(rows)
        folds = make_folds(own, cv, seed, lenient=rows is not None)
        setting = Setting(seed, folds.train_weight(own.weights), comparing=True)
        return Stage(number, data, folds, setting, rows, unseen)

    first = stage(0)
    if outer is None:
        return [first], None
    if isinstance(cv, list):
        raise TradeoffError(
            "Index pairs in cv cannot be applied inside outer folds. Pass outer=None, or give cv "
            "as a number of folds or a splitter."
        )
    if outer == "gcv":
        raise TradeoffError("outer='gcv' holds no rows out. Give a number of folds, or None.")
    folds = make_folds(data, outer, seed, "outer", lenient=True)
    if len(folds) > MOST_OUTER_FOLDS:
        raise TradeoffError(
            f"{len(folds):,} outer folds each repeat the whole selection; the limit is "
            f"{MOST_OUTER_FOLDS:,}. Use outer=10."
        )
    try:
        return [first, *(stage(1 + k, folds.train(k), t) for k, t in enumerate(folds.tests))], folds
    except TradeoffError as error:
        count, unit = units_of(data)
        raise TradeoffError(
            f"{count:,} {unit}s are too few to choose a model and also test the choice. ({error}) "
            "Pass outer=None (--outer none) to choose without estimating the error."
        ) from error


def _outer_fold(stage: Stage, plan: Plan) -> Job[OuterFold]:
    choice = yield from choose(stage, plan)
    family, candidate = choice.family, choice.candidate
    del choice  # its losses are large
    [result] = yield [Forecast(stage.number, family, candidate)]
    return OuterFold(family, candidate, result["predictions"])


def choose_and_test(stages: list[Stage], plan: Plan) -> Job[tuple[Choice, list[OuterFold]]]:
    jobs: list[Job[Any]] = [choose(stages[0], plan), *(_outer_fold(s, plan) for s in stages[1:])]
    results = []
    for start in range(0, len(jobs), _AT_ONCE):
        results += yield from together(jobs[start : start + _AT_ONCE])
    return results[0], results[1:]


def nested_error(data: Dataset, folds: Folds, outcomes: list[OuterFold]) -> Nested:
    rows = np.concatenate(folds.tests)
    predictions = np.vstack([outcome.predictions for outcome in outcomes])
    trains = map(folds.train, range(len(folds)))
    means = [np.average(data.y[t] - data.y[0], axis=0, weights=data.weights[t]) for t in trains]
    guesses = np.repeat(means, [len(test) for test in folds.tests], axis=0)

    units = make_units(data, folds)
    weights, total = data.weights[rows], units.weights.sum()
    losses = weights * np.square(data.y[rows] - predictions).sum(axis=1)
    sums, by_row = units.sums(rows, losses), np.bincount(rows, losses)
    baseline = weights @ np.square(data.y[rows] - data.y[0] - guesses).sum(axis=1) / total
    value = float(sums.sum() / total)
    # A single unit shows no spread, but one squared error is about as uncertain as it is large.
    several = np.count_nonzero(units.weights) > 1
    error = float(mean_error(sums / (value or 1), units.weights)) * value if several else value
    worst = int(by_row.argmax()), float(by_row.max() / (by_row.sum() or 1))
    return Nested(folds, outcomes, rows, predictions, around(value, error), float(baseline), *worst)
