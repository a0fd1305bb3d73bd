"""A selection from start to finish."""

from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.findings import Finding
from tradeoff.data.dataset import Dataset
from tradeoff.model.fitting import fit_model
from tradeoff.runtime.runner import Runner
from tradeoff.selection.choice import Choice, Plan
from tradeoff.selection.nested import Nested, choose_and_test, make_stages, nested_error
from tradeoff.selection.result import Selection
from tradeoff.validation import checks
from tradeoff.validation.splits import units_of

FEW_UNITS = 15


def run_selection(
    data: Dataset,
    plan: Plan,
    cv: Any,
    outer: Any,
    seed: int,
    runner: Runner,
    findings: list[Finding],
) -> Selection:
    stages, outer_folds = make_stages(data, cv, outer, seed)
    choice, outcomes = runner.run(choose_and_test(stages, plan), stages)
    nested = nested_error(data, outer_folds, outcomes) if outer_folds else None
    model = fit_model(data, choice.family, choice.candidate, seed, [])
    findings = [*_signal(data, choice, nested), *findings, *model.findings, *_search(choice)]
    settings = {"validation": stages[0].folds.name, "rule": plan.rule, "seed": seed}
    return Selection(_table(choice), model, tuple(findings), data, choice, nested, settings)


def _table(choice: Choice) -> pd.DataFrame:
    table = choice.scores.table()
    table.insert(0, "family", [choice.tuned[owner].family.name for owner in choice.owners])
    return table


def _search(choice: Choice) -> list[Finding]:
    findings = []
    for tuned in choice.tuned:
        findings += checks.failed_candidates(tuned.family.name, tuned.scores)
    winner = choice.tuned[choice.owners[choice.chosen]]
    best = int(np.nanargmin(winner.scores.cv_mse))
    return findings + checks.edges(winner.family.name, winner.space, winner.scores, best)


def _signal(data: Dataset, choice: Choice, nested: Nested | None) -> list[Finding]:
    findings = []
    errors, edf = choice.scores.cv_mse, choice.scores.edf[choice.chosen]
    constant = edf < 1.05 and getattr(choice.family, "intercept", "free") == "free"
    if not np.ptp(data.y, axis=0).any():
        findings.append(
            Finding("no-signal", "The target is constant: there is nothing to predict.")
        )
    elif (constant and len(errors) > 1) or (nested and nested.mse.value >= nested.baseline):
        message = (
            "No model predicts clearly better than the mean of the target. The features may say "
            "nothing about it, or there may be too few rows to tell."
        )
        findings.append(Finding("no-signal", message))
    count, unit = units_of(data)
    if count < FEW_UNITS:
        message = (
            f"With only {count} {unit}s, the choice and its error are rough, and the true error "
            "may lie outside the range."
        )
        findings.append(Finding("few-rows", message))
    return findings
