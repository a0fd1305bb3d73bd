"""The error of the whole procedure, from outer folds that take no part in its choices."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from tradeoff.base import tuned
from tradeoff.base.arrays import Arrays, Floats, Ints, Params
from tradeoff.base.errors import TradeoffError
from tradeoff.base.message import Message, message_of
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits import standards
from tradeoff.data.splits.folds import Folds
from tradeoff.data.splits.splitting import (
    HOLD_OUT_ROWS,
    Splitting,
    criterion_in,
    make_folds,
    units_of,
)
from tradeoff.diagnosis.out_of_fold import OutOfFold
from tradeoff.diagnosis.refits import Split
from tradeoff.families.abilities import SharesFolds
from tradeoff.families.family import Family
from tradeoff.families.path import FitOptions
from tradeoff.families.reweighting import own_path
from tradeoff.runtime.jobs import Job, together
from tradeoff.runtime.run import Run
from tradeoff.scoring.tested import MeanLoss, Tested
from tradeoff.search.space import grid_points
from tradeoff.selection.choosing.choice import Choice, choose
from tradeoff.selection.choosing.plan import Plan, unblended
from tradeoff.selection.outer.shuffling import Swaps, is_cheap, plan_swaps, rises_of_fit
from tradeoff.validation.checks import AllFailedError
from tradeoff.validation.enough import copies_dominate, copies_once, first_folds, folds_needed
from tradeoff.validation.resampling import Resampling
from tradeoff.validation.sharing import partners_of, sharing_fits

MOST_OUTER_FOLDS = 2_000  # each repeats the whole selection
_FIVE_FOLD_ROWS = 60  # with fewer, a fifth of the rows is too many to do without
_DEFAULT_FOLDS = 5  # both inner and outer
_LEAST_SHARED = 5  # the fewest outer folds that can serve as inner folds too, which are one fewer
_ENOUGH_TESTED = 6_000  # this effective sample size gives an RMSE to within 1%
_NEIGHBOURS = 2  # so many inner folds of each outer one take five fits in all, where four take ten
_AT_ONCE = 12  # outer folds whose losses are in memory together


class OuterFold(NamedTuple):
    """What was chosen without one outer fold, and how it predicts that fold."""

    family: Family
    candidate: Params
    predictions: Floats
    shuffled: tuple[Swaps, Floats] | None = None  # with what `loss_rises` gives for them


@dataclass(frozen=True, eq=False)
class Nested:
    folds: Folds
    outcomes: list[OuterFold]
    predictions: Floats  # of the tested `rows`; with an exposure, as rates
    tested: Tested

    @property
    def rows(self) -> Ints:
        return self.tested.rows

    @property
    def error(self) -> MeanLoss:
        return self.tested.error

    def out_of_fold(self, data: Dataset) -> OutOfFold:
        """As a diagnosis reads it."""
        some = [k for k, test in enumerate(self.folds.tests) if len(test)]
        splits = [Split(0, self.folds.train(k), self.folds.tests[k]) for k in some]
        predictions = [self.outcomes[k].predictions for k in some]
        return OutOfFold(data, splits, predictions, self.error.estimate)


@dataclass(frozen=True)
class PredictUnseen:
    """Fit a resampling's choice to its rows, and predict its outer fold.

    With `swaps`, the result also has the `rises` in the loss when each column is shuffled.
    """

    resampling: int
    family: Family
    candidate: Params
    swaps: Swaps | None = None

    def __call__(self, resamplings: Sequence[Resampling]) -> Arrays:
        resampling = resamplings[self.resampling]
        assert resampling.unseen is not None
        train, test = resampling.data(), resampling.whole.take(resampling.unseen)
        path = own_path(train, self.family, self.candidate, resampling.options.seed)
        with np.errstate(over="ignore", invalid="ignore"):
            fits = path.fit()
            values = path.predict(fits, test)
        if not np.isfinite(values).all():
            cause = path.failures.get(0, "its predictions are not finite numbers")
            raise TradeoffError(
                f"{self.family.name} was chosen in an outer fold, then failed on the rows held out "
                f"from it: {cause}. Make it handle new rows, or skip this check with outer=None."
            )
        result = {"predictions": values[:, 0]}
        if self.swaps:
            result["rises"] = rises_of_fit(path, fits, resampling.whole, self.swaps)
        return result


def folds_run(data: Dataset, plan: Plan, enough: int) -> int:
    """How many of five folds the default comparison runs, to hold out `enough` rows."""
    return folds_needed(data, _DEFAULT_FOLDS, enough) if plan.is_thrifty(data) else _DEFAULT_FOLDS


def _thinned(folds: Folds, run: int) -> Folds:
    return first_folds(folds, run) if run < len(folds) == _DEFAULT_FOLDS else folds


def make_resamplings(
    data: Dataset, plan: Plan, seed: int, every_outer: bool = False
) -> tuple[list[Resampling], Folds | None]:
    """The resampling of all rows, then one for each outer fold; and the outer folds.

    A large table runs only its first inner folds and, unless `every_outer`, its first outer ones.
    """
    inner_run = folds_run(data, plan, tuned.ENOUGH_TO_CHOOSE)
    outer_run = _DEFAULT_FOLDS if every_outer else folds_run(data, plan, _ENOUGH_TESTED)
    once = plan.default and plan.cv is None and copies_dominate(data)

    def inner_folds(own: Dataset) -> Folds:
        if plan.cv is None and standards.are_standards(data):
            return standards.for_choosing(own)
        return make_folds(
            own, _inner_cv(own, plan), seed, lenient=own is not data or plan.cv is None
        )

    def resampling(
        number: int, folds: Folds, rows: Ints | None = None, unseen: Ints | None = None
    ) -> Resampling:
        if once and data.copies is not None:  # or a few rows would make the choice
            folds = copies_once(folds, data.copies if rows is None else data.copies[rows])
        weight = folds.train_weight(data.weights if rows is None else data.weights[rows])
        options = FitOptions(seed, weight, comparing=True)
        return Resampling(number, data, folds, options, rows, unseen, thrifty=plan.default)

    partition = inner_folds(data)
    first = resampling(0, _thinned(partition, inner_run))
    if plan.outer is None:
        return [first], None
    if _shares_fits(data, partition, plan):
        folds, others = _thinned(partition, outer_run), []
        two_do = folds_run(data, plan, tuned.ENOUGH_TO_CHOOSE_AGAIN) <= _NEIGHBOURS
        again_run = min(inner_run, _NEIGHBOURS) if two_do else inner_run
        for k, unseen in enumerate(folds.tests):
            rows, partners = folds.train(k), partners_of(k, len(partition))
            tests = [np.searchsorted(rows, partition.tests[j]) for j in partners]
            own = Folds(len(rows), tests, None, partition.name)
            if again_run < len(own) < _DEFAULT_FOLDS:
                own = first_folds(own, again_run)
            numbers = tuple(1 + j for j in partners)
            others.append(replace(resampling(1 + k, own, rows, unseen), partners=numbers))
        return [first, *others], folds
    folds = _outer_folds(data, plan, seed)
    if isinstance(plan.outer, int):
        folds = _thinned(folds, outer_run)
    try:
        others = []
        for k, unseen in enumerate(folds.tests):
            own = _thinned(inner_folds(data.take(rows := folds.train(k))), inner_run)
            others.append(resampling(1 + k, own, rows, unseen))
    except TradeoffError as error:
        count, unit = units_of(data)
        raise TradeoffError(
            Message(
                f"{count:,} {unit}s are too few to choose a model and also test the choice. (",
                message_of(error),
                ") Pass outer=None (--outer none) to choose without estimating the error.",
            )
        ) from error
    return [first, *others], folds


def has_five_folds(data: Dataset) -> bool:
    """In the default comparison. Ten tell curves apart better, but would double its cost."""
    return len(data.schema.columns) > 1 and _FIVE_FOLD_ROWS <= len(data) <= HOLD_OUT_ROWS


def _inner_cv(data: Dataset, plan: Plan) -> Splitting:
    return _DEFAULT_FOLDS if plan.default and plan.cv is None and has_five_folds(data) else plan.cv


def _shares_fits(data: Dataset, folds: Folds, plan: Plan) -> bool:
    """Whether one partition can serve as inner and outer folds, and some family gains by it."""
    if plan.cv is not None or folds.trains is not None:
        return False
    if standards.are_standards(data):
        return False
    same_count = isinstance(plan.outer, int) and plan.outer == len(folds) >= _LEAST_SHARED
    return same_count and not all(f.offers(SharesFolds, data) for f in unblended(plan.families))


def within_standards(data: Dataset, plan: Plan) -> bool:
    """Whether the outer folds keep every level of a designed experiment in training."""
    return isinstance(plan.outer, Integral) and standards.are_standards(data)


def _outer_folds(data: Dataset, plan: Plan, seed: int) -> Folds:
    if isinstance(plan.cv, list):
        raise TradeoffError(
            "Index pairs in cv cannot be applied inside outer folds. Pass outer=None, or give cv "
            "as a number of folds or a splitter."
        )
    if criterion_in(plan.outer):
        raise TradeoffError(
            f"outer='{plan.outer}' holds no rows out. Give a number of folds, or None."
        )
    folds = make_folds(data, plan.outer, seed, "outer", lenient=True)
    if within_standards(data, plan):
        folds = standards.across_replicates(data, len(folds))
    if len(folds) > MOST_OUTER_FOLDS:
        raise TradeoffError(
            f"{len(folds):,} outer folds each repeat the whole selection; the limit is "
            f"{MOST_OUTER_FOLDS:,}. Use outer=10."
        )
    return folds


def _outer_choice(resampling: Resampling, plan: Plan) -> Job[tuple[Family, Params]]:
    """A lone candidate needs no score, so a few standards need not spare rows for one."""
    try:
        choice = yield from choose(resampling, plan)
    except AllFailedError as error:
        [first, *others] = plan.strategies(resampling)
        if others or any(dimension.varies for dimension in first.space.values()):
            raise TradeoffError(
                Message(
                    "The choice cannot be repeated without the rows of an outer fold. ",
                    message_of(error),
                    " Name a single model, or pass outer=None (--outer none) to choose without "
                    "estimating the error.",
                )
            ) from error
        return first.family, grid_points(first.space)[0]
    return choice.family, choice.candidate


def _outer_fold(resampling: Resampling, plan: Plan, swaps: Swaps | None) -> Job[OuterFold]:
    family, candidate = yield from _outer_choice(resampling, plan)
    [result] = yield [PredictUnseen(resampling.number, family, candidate, swaps)]
    shuffled = (swaps, result["rises"]) if swaps else None
    return OuterFold(family, candidate, result["predictions"], shuffled)


def _outer_swaps(resamplings: list[Resampling]) -> Sequence[Swaps | None]:
    """For each outer fold; None for a table so wide that its importance waits to be asked for."""
    data, seed = resamplings[0].whole, resamplings[0].options.seed
    tests = [each.unseen for each in resamplings if each.unseen is not None]
    return plan_swaps(data, tests, seed) if tests and is_cheap(data) else [None] * len(tests)


def choose_and_test(
    resamplings: list[Resampling], plan: Plan
) -> Job[tuple[Choice, list[OuterFold]]]:
    """The choice on all rows, and the same procedure's outcome in each outer fold."""
    jobs: list[Job[Any]] = [choose(resamplings[0], plan)]
    for resampling, swaps in zip(resamplings[1:], _outer_swaps(resamplings), strict=True):
        jobs.append(_outer_fold(resampling, plan, swaps))
    results = []
    for start in range(0, len(jobs), _AT_ONCE):
        results += yield from sharing_fits(together(jobs[start : start + _AT_ONCE]), resamplings)
    return results[0], results[1:]


def skipped_folds(data: Dataset, plan: Plan, nested: Nested, run: Run) -> list[tuple[Ints, Floats]]:
    """The rows and predictions of each outer fold that a large table did without."""
    if not isinstance(plan.outer, int) or folds_run(data, plan, _ENOUGH_TESTED) == _DEFAULT_FOLDS:
        return []
    resamplings, _ = make_resamplings(data.without_source(), plan, run.seed, every_outer=True)
    skipped = resamplings[1 + len(nested.folds) :]
    job = together([_outer_fold(each, plan, None) for each in skipped])
    pairs = zip(skipped, run.perform(job, resamplings, heavy=True), strict=True)
    return [(each.unseen, found.predictions) for each, found in pairs if each.unseen is not None]


def nested_error(data: Dataset, folds: Folds, outcomes: list[OuterFold]) -> Nested:
    predictions = np.vstack([outcome.predictions for outcome in outcomes])
    return Nested(folds, outcomes, predictions, Tested.of(data, folds, predictions))
