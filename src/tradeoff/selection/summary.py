"""A selection's summary, and the same as the entries of its `to_dict`."""

import math
from dataclasses import asdict, replace
from functools import cache
from typing import Any

import numpy as np

from tradeoff.base.estimate import Estimate, root
from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.diagnosis.result import diagnosis_summary
from tradeoff.families.blend import Blend
from tradeoff.losses.loss import Loss
from tradeoff.losses.squared import SQUARED
from tradeoff.model.curves.table import narrowings
from tradeoff.model.model import Model, model_summary
from tradeoff.model.summary import problem_of
from tradeoff.present.summaries.error import (
    ErrorSummary,
    SquaredErrors,
)
from tradeoff.present.summaries.model import Problem
from tradeoff.present.summaries.selection import (
    ChoiceSummary,
    Importance,
    Rival,
    SearchTrace,
    SelectionSummary,
    Standing,
)
from tradeoff.present.summaries.validation import ScoreTable
from tradeoff.present.text.common import finite
from tradeoff.scoring.class_metrics import class_errors
from tradeoff.scoring.metrics import metrics_by_target
from tradeoff.selection.choosing.choice import Choice
from tradeoff.selection.details import SelectionDetails
from tradeoff.selection.exhibits import date_effects, fit_exhibit, outcomes_of
from tradeoff.selection.outer.nested import Nested, within_standards

_FEWEST_RUNNERS_UP = 3  # at least this many are listed if they exist, and the summary prints them
_DISTINCT_RATIO = 1.005  # within one family, a runner-up is this much worse than the one before


def summary_of(
    details: SelectionDetails, model: Model, findings: tuple[Finding, ...]
) -> SelectionSummary:
    problem, new = _problem(details), _new_rows(details)
    importance = [] if details.importance is None else details.importance.itertuples()
    read = set(problem.features)  # a column that was left out cannot matter
    return SelectionSummary(
        problem=problem,
        new=new,
        choice=_choice(details),
        model=model_summary(model),
        error=_error(details, details.nested, problem, new) if details.nested else None,
        importance=[
            Importance(row.Index, Estimate(row.importance, row.low, row.high))
            for row in importance
            if row.Index in read
        ],
        diagnosis=diagnosis_summary(details.diagnosis) if details.diagnosis else None,
        rows_used=details.sampled and details.sampled.rows,
        timed=details.data.time is not None,
        calendar=details.data.calendar,
        dates=lambda: date_effects(details, model),
        asked=details.asked,
        narrowings=cache(lambda: narrowings(model.details)),
        findings=findings,
        scores=lambda: _scores(details.choice, details.loss),
        standings=lambda: _standings(details),
        searches=lambda: _searches(details.choice),
        fit=lambda: fit_exhibit(details, model),
        outcomes=lambda: outcomes_of(details, model),
    )


def entries_of(details: SelectionDetails, summary: SelectionSummary) -> dict[str, Any]:
    """The entries of `Selection.to_dict` that say how the chosen model stands."""
    problem, choice, error = summary.problem, summary.choice, summary.error
    squared, classes = (error.squared, error.classes) if error else (None, None)
    with_costs = classes if problem.costs else None
    finalists, formula = details.finalists, summary.model.formula

    def entry(rival: Rival) -> dict[str, Any]:
        return {
            "family": rival.family,
            "params": rival.params,
            "rmse_change": rival.error_change if problem.loss == SQUARED else None,
            "error_change": rival.error_change,
            "spans_decades": rival.spans_decades,
        }

    return {
        "rows_used": summary.rows_used
        and asdict(summary.rows_used) | {"rest_gain": summary.rest_gain},
        "wild_cell": summary.wild_cell,
        "r2": squared and squared.r2,
        "baseline_rmse": squared and squared.baseline_rmse,
        "baseline_error": error and error.baseline,
        "baseline_accuracy": classes and classes.baseline_accuracy,
        "mistakes_avoided": None if problem.costs else classes and classes.avoided,
        "costs": problem.costs or None,
        "baseline_cost": with_costs and with_costs.baseline_cost,
        "cost_avoided": with_costs and with_costs.avoided,
        "confusion": None if details.confusion is None else details.confusion.to_numpy(),
        "by_class": classes and classes.by_class,
        "classes": problem.classes or None,
        "log_x": problem.log_x or None,
        "log_y": problem.log_y,
        "weights": problem.weight_rule or None,
        "weighted": details.weighted,
        "exposure": problem.exposure,
        "new": summary.new,
        "validation": choice.validation,
        "rule": details.plan.rule,
        "candidates": choice.candidates,
        "reason": choice.reason,
        "readable": choice.readable and entry(choice.readable),
        "behind_best": choice.behind_best,
        "wins": details.wins(),
        "family_wins": choice.family_wins,
        "runners_up": [entry(rival) for rival in choice.runners_up],
        "metrics": details.metrics,
        "by_target": (error and error.by_target) or None,
        "importance": None if details.importance is None else details.importance.reset_index(),
        "models": {
            name: {
                "params": tuned.family.params(tuned.best),
                "compare": finalists.compare(name, choice.family),
            }
            for name, tuned in finalists.scored.items()
        },
        "formula": formula and formula.text,
        "parameters": formula and formula.parameters,
        "differences": (formula and formula.conditions and formula.conditions.differences) or None,
        "estimates": [each._asdict() for each in summary.asked] or None,
    }


def _problem(details: SelectionDetails) -> Problem:
    data = details.data
    problem = problem_of(
        data.target, data.schema, details.sampled.rows.table if details.sampled else len(data)
    )
    return (
        problem
        if details.choice.family.encoded
        else replace(problem, features=list(data.schema.given))
    )


def _new_rows(details: SelectionDetails) -> str:
    data = details.data
    new = "new groups" if data.groups is not None else "new rows"
    if within_standards(data, details.plan):
        new += f" within the measured range of '{data.schema.names[data.schema.lone_number or 0]}'"
    return new if data.time is None else f"{new} at later times"


def _error(details: SelectionDetails, nested: Nested, problem: Problem, new: str) -> ErrorSummary:
    tested, squared = nested.tested, None
    if tested.squared:
        mse, baseline = tested.squared.estimate, tested.squared.baseline
        r2 = finite(1 - mse.value / baseline) if baseline else None
        squared = SquaredErrors(root(mse), math.sqrt(baseline), r2)
    splits = (
        (nested.folds.train(k), test) for k, test in enumerate(nested.folds.tests) if len(test)
    )
    return ErrorSummary(
        problem=problem,
        new=new,
        ahead="" if details.data.time is None else details.data.furthest_ahead(splits),
        weighted=details.weighted,
        mean_loss=nested.error.estimate,
        baseline=nested.error.baseline,
        metrics=details.metrics or {},
        by_target=metrics_by_target(tested) or {},
        classes=class_errors(tested) if problem.classes else None,
        squared=squared,
        wild_cell=details.wild_cell,
        choices_differ=len(details.wins()) > 1,
    )


def _choice(details: SelectionDetails) -> ChoiceSummary:
    choice, loss = details.choice, details.loss
    family, params = choice.family, choice.family.params(choice.candidate)
    outcomes = details.outer_choices
    blend = []
    if isinstance(family, Blend):
        blend = list(zip((each.name for each in family.members), family.shares, strict=True))
    return ChoiceSummary(
        name=family.label(plain(params)),
        family=family.name,
        penalised=bool(plain(params.get("alpha"))),
        blend=blend,
        candidates=len(choice.errors),
        families=len(choice.tuned),
        validation=details.resampling.folds.name,
        by_criterion=details.resampling.folds.criterion is not None,
        reason=choice.reason,
        behind_best=_change(loss, choice.errors[choice.chosen], np.nanmin(choice.errors)),
        readable=None if choice.readable is None else _rival(choice, choice.readable, loss),
        runners_up=[_rival(choice, index, loss) for index in _runners_up(choice)],
        outer_folds=len(outcomes),
        family_wins=sum(each.family.name == family.name for each in outcomes),
    )


def _rival(choice: Choice, index: int, loss: Loss) -> Rival:
    family = choice.family_of(index)
    params = plain(family.params(choice.scores.candidates[index]))
    return Rival(
        name=family.label(params),
        family=family.name,
        params=params,
        error_change=_change(loss, choice.errors[index], choice.errors[choice.chosen]),
        spans_decades=choice.reason == "decades",
    )


def _change(loss: Loss, error: float, reference: float) -> float | None:
    """The share by which one mean loss exceeds another, as reported; None if without bound."""
    if reference > 0:
        return finite(loss.reported(error) / loss.reported(reference) - 1)
    return 0.0 if error == 0 else None


def _runners_up(choice: Choice) -> list[int]:
    """The best of each other family or, if there is none, the best others that really differ."""
    errors = choice.errors
    order = [i for i in np.argsort(errors) if i != choice.chosen and np.isfinite(errors[i])]
    if len(choice.tuned) > 1:
        firsts = {choice.owners[i]: i for i in reversed(order)}
        firsts.pop(choice.owners[choice.chosen], None)
        kept = sorted(firsts.values(), key=lambda index: errors[index])
    else:
        kept = order[:1]
        for index in order:
            if errors[index] > _DISTINCT_RATIO * errors[kept[-1]]:
                kept.append(index)
    return kept[: max(_FEWEST_RUNNERS_UP, len(choice.tuned))]


def _scores(choice: Choice, loss: Loss) -> ScoreTable:
    table, names = choice.winner.scores.table(loss), list(choice.candidate)
    return ScoreTable(table, loss, names, choice.family.roles(), choice.place_in_family)


def _standings(details: SelectionDetails) -> list[Standing]:
    found = []
    for name, tuned in details.finalists.scored.items():
        scores = tuned.corrected
        found.append(Standing(name, scores.cv_error[scores.best], scores.cv_se[scores.best]))
    return found


def _searches(choice: Choice) -> list[SearchTrace]:
    return [
        SearchTrace(
            f"{each.family.name}, {each.strategy.method}", each.evaluations, each.scores.cv_error
        )
        for each in choice.tuned
    ]
