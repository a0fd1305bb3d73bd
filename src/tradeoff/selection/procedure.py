"""A selection from start to finish."""

from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tradeoff.base.files import PathLike
from tradeoff.base.findings import Finding
from tradeoff.data.dataset import Dataset
from tradeoff.model.fitting import fit_model
from tradeoff.runtime.checkpoint import Checkpoint
from tradeoff.runtime.runner import Runner
from tradeoff.search.space import grid_size
from tradeoff.selection.calibration import InnerCalibration, calibrated
from tradeoff.selection.choice import Choice, Plan
from tradeoff.selection.identity import identity
from tradeoff.selection.nested import Nested, choose_and_test, make_stages, nested_error
from tradeoff.selection.result import Selection
from tradeoff.selection.swings import swings
from tradeoff.tuning.rules import rounding_floor
from tradeoff.validation.splits import units_of

FEW_UNITS = 15
_HEAVY_ROWS = 1_000  # from here, refitting repays the start of a pool of workers


def run_selection(
    data: Dataset,
    plan: Plan,
    cv: Any,
    outer: Any,
    seed: int,
    runner: Runner,
    checkpoint: PathLike | None,
    findings: list[Finding],
) -> Selection:
    stages, outer_folds = make_stages(data, cv, outer, seed)
    for strategy in plan.strategies(stages[0]):
        if strategy.method == "grid" and (
            plan.search == "grid" or grid_size(strategy.searched) > 20
        ):
            runner.progress.note(strategy.cost(stages[0].folds, len(stages)))
    runner.heavy = len(data) >= _HEAVY_ROWS and not all(f.shares_folds for f in plan.families)
    with ExitStack() as stack:
        if checkpoint is not None:
            journal = Checkpoint(checkpoint, identity(data, plan, cv, outer, seed))
            runner = replace(runner, checkpoint=stack.enter_context(closing(journal)))
        shared = stages
        if all(family.encoded for family in plan.families):  # workers need not be sent the table
            bare = replace(data, source=None)
            shared = [replace(stage, whole=bare) for stage in stages]
        choice, outcomes = runner.run(choose_and_test(shared, plan), shared)
    nested = nested_error(data, outer_folds, outcomes) if outer_folds else None
    model = fit_model(data, choice.family, choice.candidate, seed, [])
    if nested:
        model = replace(model, _calibration=calibrated(data, nested.rows, nested.predictions))
    else:
        model = replace(
            model, _calibration=InnerCalibration(stages[0], choice.family, choice.candidate)
        )
    findings = [*_signal(data, choice, nested), *swings(data, model), *findings]
    findings += [*model.findings, *_search(choice, plan)]
    return Selection(
        _table(choice), model, tuple(findings), data, choice, nested, plan, stages[0], runner.n_jobs
    )


def _table(choice: Choice) -> pd.DataFrame:
    table = choice.scores.table()
    table.insert(0, "family", [choice.family_of(index).name for index in range(len(table))])
    if any(tuned.fair is not tuned.scores for tuned in choice.tuned):
        table["corrected_mse"] = choice.errors
    return table


def _search(choice: Choice, plan: Plan) -> list[Finding]:
    findings = choice.findings(plan.default)
    if left_out := plan.skipped | choice.dropped:
        by_reason = {why: [f for f in left_out if left_out[f] == why] for why in left_out.values()}
        reasons = "; ".join(f"{' and '.join(names)} ({why})" for why, names in by_reason.items())
        message = f"Skipped {reasons}. Name a family to have it compared in full."
        findings.append(Finding("family-skipped", message))
    return findings


def _signal(data: Dataset, choice: Choice, nested: Nested | None) -> list[Finding]:
    findings = []
    errors, edf = choice.scores.cv_mse, choice.scores.edf[choice.chosen]
    constant = edf < 1.05 and getattr(choice.family, "intercept", "free") == "free"
    wild = _wild_row(data, nested) if nested else []
    beaten = nested and nested.mse.value * (1 - nested.worst_share * bool(wild)) >= nested.baseline
    if not np.ptp(data.y, axis=0).any():
        findings.append(
            Finding("no-signal", "The target is constant: there is nothing to predict.")
        )
    elif (constant and len(errors) > 1) or beaten:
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
    return findings + wild


def _wild_row(data: Dataset, nested: Nested) -> list[Finding]:
    """Among a few rows, or in an error that is all rounding, one often stands out by chance."""
    tested, share = len(np.unique(nested.rows)), nested.worst_share
    if tested < FEW_UNITS or share < max(0.4, 12 / tested):
        return []
    if nested.mse.value <= rounding_floor(data.y):
        return []
    message = (
        f"Row {data.positions[nested.worst] + 1:,} alone makes up {min(share, 0.99):.0%}"
        f"{' or more' * (share > 0.99)} of the squared error, so the RMSE and its range are rough. "
        "Check it for a slip. If it lies far out in a feature, try that feature's logarithm."
    )
    return [Finding("heavy-tails", message)]
