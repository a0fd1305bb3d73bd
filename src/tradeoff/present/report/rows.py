"""A selection's summary under the reader's row numbers, or with no single row in it."""

from dataclasses import replace

import numpy as np

from tradeoff.base import message
from tradeoff.base.message import Numbering
from tradeoff.present.report import notes
from tradeoff.present.summaries.model import ModelSummary, Residuals, Scatter
from tradeoff.present.summaries.selection import SelectionSummary


def renumbered(summary: SelectionSummary, number_of: Numbering) -> SelectionSummary:
    error = summary.error
    if error and (cell := error.wild_cell):
        first, *others = (number_of(row - 1) for row in (cell.row, *cell.other_rows))
        error = replace(error, wild_cell=replace(cell, row=first, other_rows=tuple(others)))
    findings = tuple(
        replace(each, message=message.renumbered(each.message, number_of))
        for each in summary.findings
    )
    model = _renumbered_model(summary.model, number_of)
    return replace(summary, error=error, model=model, findings=findings)


def _renumbered_model(model: ModelSummary, number_of: Numbering) -> ModelSummary:
    if not model.checks or not model.checks.outliers:
        return model
    outliers = [each._replace(row=number_of(each.row - 1)) for each in model.checks.outliers]
    checks = replace(model.checks, outliers=outliers)

    def scatter(points: Scatter) -> Scatter:
        return points._replace(rows=np.array([number_of(row - 1) for row in points.rows]))

    def residuals() -> Residuals:
        against_x, against_quantiles, fit, _ = model.residuals()
        return Residuals(scatter(against_x), scatter(against_quantiles), fit, checks)

    return replace(model, checks=checks, residuals=residuals)


def without_rows(summary: SelectionSummary) -> SelectionSummary:
    """With no finding that might quote a row, and no recovery, as a standard may be one row."""
    model = summary.model
    if model.checks:
        model = replace(model, checks=replace(model.checks, recovery=[]))
    return replace(summary, model=model, findings=tuple(map(notes.without_cells, summary.findings)))
