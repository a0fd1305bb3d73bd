"""A selection from start to finish."""

from dataclasses import replace

import pandas as pd

from tradeoff.base.findings import Finding
from tradeoff.data.dataset import Dataset
from tradeoff.families.abilities import SharesFolds
from tradeoff.families.logs import on_log_axes
from tradeoff.model.fitting import fit_model
from tradeoff.model.model import Model
from tradeoff.runtime.run import Run
from tradeoff.scoring.promise import Promise
from tradeoff.selection.checks import about_search, about_signal, strays_in_gaps
from tradeoff.selection.choosing.choice import Choice
from tradeoff.selection.choosing.costs import announce_costs
from tradeoff.selection.choosing.identity import identity
from tradeoff.selection.choosing.plan import Plan, unblended
from tradeoff.selection.details import SelectionDetails
from tradeoff.selection.intervals import with_intervals, with_intervals_later
from tradeoff.selection.outer.nested import (
    Nested,
    OuterFold,
    choose_and_test,
    make_resamplings,
    nested_error,
)
from tradeoff.selection.result import Selection
from tradeoff.validation.checks import near_interpolation
from tradeoff.validation.information import InformationCriteria
from tradeoff.validation.resampling import Resampling

# From so many rows or cells, refitting repays the start of a pool of workers.
_HEAVY_ROWS = 1_000
_HEAVY_CELLS = 20_000


def run_selection(data: Dataset, plan: Plan, run: Run, findings: list[Finding]) -> Selection:
    """`findings` are those about the data, which the result passes on."""
    resampling, choice, nested = compare(data, plan, run)
    model = fit_model(data, choice.family, choice.candidate, run.seed, [])
    details = SelectionDetails(data, choice, nested, plan, resampling, run.n_jobs)
    return selection_of(details, model, findings)


def compare(data: Dataset, plan: Plan, run: Run) -> tuple[Resampling, Choice, Nested | None]:
    """The folds of all rows, the choice that they make, and any outer folds' test of it."""
    resamplings, outer_folds = make_resamplings(data, plan, run.seed)
    announce_costs(resamplings, plan, run)
    choice, outcomes = _chosen(resamplings, plan, run)
    return (
        resamplings[0],
        choice,
        nested_error(data, outer_folds, outcomes) if outer_folds else None,
    )


def selection_of(details: SelectionDetails, model: Model, findings: list[Finding]) -> Selection:
    """The fitted choice gains its intervals and its promise, and the findings are completed."""
    data, choice, nested = details.data, details.choice, details.nested
    plan, resampling = details.plan, details.resampling
    # The outer folds may have chosen models on other scales, whose errors say little of this one's.
    if nested and (details.held_out or not on_log_axes(choice.family)):
        fitted = with_intervals(model.details, data, nested.folds, nested.rows, nested.predictions)
    else:
        fitted = with_intervals_later(model.details, resampling, choice.family, choice.candidate)
    promise = Promise.of(nested.tested, fitted.schema) if nested else None
    model = replace(model, details=replace(fitted, promise=promise))
    findings = [
        *about_signal(data, choice, nested, plan),
        *strays_in_gaps(data, model),
        *findings,
        *model.findings,
        *about_search(data, choice, plan),
        *near_interpolation(resampling, choice.scores.edf[choice.chosen]),
    ]
    return Selection(_table(choice, resampling), model, tuple(findings), details)


def _chosen(resamplings: list[Resampling], plan: Plan, run: Run) -> tuple[Choice, list[OuterFold]]:
    """The choice on all rows, and the choice and predictions of each outer fold."""
    data = resamplings[0].whole
    refits = not all(family.offers(SharesFolds, data) for family in unblended(plan.families))
    if all(family.encoded for family in plan.families):
        bare = data.without_source()  # no family reads the caller's table, so workers get none
        resamplings = [replace(resampling, whole=bare) for resampling in resamplings]
    return run.perform(
        choose_and_test(resamplings, plan),
        resamplings,
        heavy=refits and (len(data) >= _HEAVY_ROWS or data.values.size >= _HEAVY_CELLS),
        identity=None if run.checkpoint is None else identity(data, plan, run.seed),
    )


def _table(choice: Choice, resampling: Resampling) -> pd.DataFrame:
    loss = resampling.target.loss
    table = choice.scores.table(loss)
    table.insert(0, "family", [choice.family_of(index).name for index in range(len(table))])
    if any(tuned.corrected is not tuned.scores for tuned in choice.tuned):
        table[f"corrected_{loss.column}"] = choice.errors
    if criterion := resampling.folds.information_criterion:
        scores = choice.scores
        value = InformationCriteria.of(resampling.whole).value(
            criterion, scores.train_error, scores.edf
        )
        table[criterion] = scores.cv_error if criterion == "cp" else value
    return table
