"""A check from start to finish."""

from dataclasses import replace

import numpy as np

from tradeoff.base.bins import bins_of
from tradeoff.base.findings import Finding
from tradeoff.base.timeline import Timeline
from tradeoff.model.checking.errors import coverage, growth, lean, tested_rows
from tradeoff.model.checking.result import ModelCheck
from tradeoff.model.checking.rows import LaterRows
from tradeoff.model.checking.shifts import shifts
from tradeoff.model.details import ModelDetails
from tradeoff.model.effects import shown_output
from tradeoff.model.marginals import units_of_rows
from tradeoff.model.summary import problem_of
from tradeoff.present.summaries.model_check import CheckedError, CheckSummary, OverTime
from tradeoff.present.text import model_check as words
from tradeoff.scoring.class_metrics import class_errors
from tradeoff.scoring.drift import missed_quantity
from tradeoff.scoring.metrics import metrics_of
from tradeoff.scoring.tested import Tested

_LEVEL = 0.9  # of the intervals whose coverage is measured


def run_check(model: ModelDetails, name: str, later: LaterRows) -> ModelCheck:
    data, promise = later.data, model.promise
    summary = CheckSummary(
        name=name,
        problem=problem_of(data.target, model.schema, len(data)),
        weighted=(data.has_given_weights and not later.reweighted)
        or bool(promise and promise.precision),
        error=None if later.predictions is None else _error(model, later),
        promised=promise.error if promise else None,
        promised_metrics=promise.metrics if promise else {},
        shifts=shifts(model, later),
        extrapolated=float(np.average(model.extrapolated(data.values), weights=data.importance())),
        timeline=later.timeline,
    )
    findings, error = [], summary.error
    if error and error.growth and error.growth.grew:
        findings.append(Finding("error-grew", words.growth_sentence(summary, error.growth)))
    if error and error.lean:
        findings.append(Finding("drift", words.lean_sentence(summary, error.lean)))
    if summary.shifted:
        findings.append(Finding("inputs-shifted", " ".join(words.shift_sentences(summary))))
    return ModelCheck(replace(summary, findings=(*findings, *later.findings)))


def _error(model: ModelDetails, later: LaterRows) -> CheckedError:
    tested = tested_rows(model, later)
    metrics = metrics_of(tested)
    return CheckedError(
        mean_loss=tested.error.estimate,
        metrics=metrics,
        classes=class_errors(tested) if model.target.classes else None,
        growth=growth(model.promise, later, tested, metrics) if model.promise else None,
        lean=lean(model, later, tested),
        level=_LEVEL,
        coverage=coverage(model, later, tested, _LEVEL),
        over_time=_over_time(tested, later.timeline) if later.timeline else None,
        outcomes=tested.outcomes("the new rows"),
    )


def _over_time(tested: Tested, timeline: Timeline) -> OverTime | None:
    """In periods of about equally many rows. None if all rows have one time."""
    dated = np.flatnonzero(~np.isnan(timeline.values))
    if len(np.unique(times := timeline.values[dated])) < 2:
        return None
    periods = bins_of(times)
    units = units_of_rows(replace(tested.data, time=None))  # a period is too short for blocks
    parts = [tested.part(dated[periods == period], units) for period in range(periods.max() + 1)]
    output = shown_output(tested.data.target.classes)
    return OverTime(
        np.array([np.median(timeline.values[part.rows]) for part in parts]),
        [part.mean_loss(part.losses)[0] for part in parts],
        np.array([part.mean((part.y - part.predictions)[:, output]) for part in parts]),
        missed_quantity(tested.data.target, output),
    )
