"""Results as HTML for a notebook.

A fragment has no script and no style sheet, so it cannot restyle the notebook around it, and it
takes that notebook's colours.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from tradeoff.base.findings import Finding
from tradeoff.base.words import setting
from tradeoff.present.report import tables
from tradeoff.present.report.templating import render
from tradeoff.present.summaries.criteria import CriteriaSummary
from tradeoff.present.summaries.diagnosis import DiagnosisSummary
from tradeoff.present.summaries.model import ModelSummary
from tradeoff.present.summaries.model_check import CheckSummary
from tradeoff.present.summaries.preset import PresetSummary
from tradeoff.present.summaries.selection import SelectionSummary
from tradeoff.present.summaries.simulation import SimulationSummary
from tradeoff.present.summaries.validation import ValidationSummary
from tradeoff.present.text import criteria
from tradeoff.present.text import diagnosis as diagnosis_text
from tradeoff.present.text import error as error_text
from tradeoff.present.text import model as model_text
from tradeoff.present.text import model_check as check_text
from tradeoff.present.text import parameters as parameter_text
from tradeoff.present.text import selection as selection_text
from tradeoff.present.text import simulation as simulation_text
from tradeoff.present.text.classes import decision_lines
from tradeoff.present.text.common import (
    MOST_ROWS,
    Section,
    cells_of,
    mean_loss_name,
    thinning,
)
from tradeoff.present.text.lessons import LESSONS, lesson, own_table
from tradeoff.present.text.shares import Share, shares
from tradeoff.present.text.validation import validation_title

_MOST_BARS = 8  # of importance, so that a result fits a screen


class Table(NamedTuple):
    """Rows of text by column, with the one to set in bold and the notes to stand below."""

    rows: Sequence[Mapping[str, str]] = ()
    notes: Sequence[str] = ()
    marked: int | None = None


_NO_TABLE = Table()


def _fragment(
    title: str,
    findings: Sequence[Finding],
    sections: Sequence[Section] = (),
    *,
    lead: str = "",
    table: Table = _NO_TABLE,
    shares: Sequence[Share] = (),
    bars: Sequence[tables.Ranked] = (),
    bars_title: str = "",
    grids: Sequence[tuple[str, tables.Grid]] = (),
    grids_lead: bool = False,
) -> str:
    return render(
        "notebook.html",
        title=title,
        findings=findings,
        sections=[section for section in sections if section[1]],
        lead=lead,
        table=table,
        shares=shares,
        bars=bars,
        bars_title=bars_title,
        grids=grids,
        grids_lead=grids_lead,
    )


def _around(
    rows: Sequence[dict[str, str]], marked: int, meaning: str, notes: Sequence[str] = ()
) -> Table:
    """As many rows as fit a screen. `meaning` says what the marked one is."""
    shown = thinning(len(rows), marked)
    if len(shown) < len(rows):
        notes = [f"{len(shown)} of {len(rows):,} rows are shown; .table has them all.", *notes]
    return Table([rows[index] for index in shown], [meaning, *notes], shown.index(marked))


def selection_html(summary: SelectionSummary) -> str:
    leads = summary.parameters_lead
    sections = [
        ("Check", error_text.wild_cell_lines(summary.error)),
        ("Model", [selection_text.chosen_words(summary), selection_text.why(summary)]),
        ("Rows", selection_text.rows_lines(summary)),
        selection_text.more_rows_section(summary),
        ("Decision", decision_lines(summary.problem)),
        ("Error", error_text.error_lines(summary.error)),
        model_text.residuals_section(summary.model.checks),
        selection_text.dates_section(summary),
        selection_text.runners_up_section(summary),
    ]
    return _fragment(
        selection_text.selection_title(summary),
        summary.findings,
        sections,
        lead=error_text.headline(summary.error) if summary.error and not leads else "",
        bars=tables.importance(summary)[:_MOST_BARS],
        bars_title=f"Rise in the {tables.importance_unit(summary)} when a column is shuffled",
        grids=_curve_grids(summary.model),
        grids_lead=leads,
    )


def diagnosis_html(summary: DiagnosisSummary) -> str:
    (label, [verdict, *rest]), *others = diagnosis_text.diagnosis_sections(summary)
    return _fragment(
        diagnosis_text.diagnosis_title(summary),
        summary.findings,
        [diagnosis_text.risk_section(summary), (label, rest), *others],
        lead=verdict,
        shares=shares(summary.parts) if summary.has_shares else [],
    )


def check_html(summary: CheckSummary) -> str:
    lead, reason = check_text.advice(summary)
    sections = [("Why", [reason]), *check_text.check_sections(summary)]
    findings = check_text.other_findings(summary)
    return _fragment(check_text.check_title(summary), findings, sections, lead=lead)


def validation_html(summary: ValidationSummary) -> str:
    scores, loss = summary.scores, summary.scores.loss
    meaning = (
        f"The row in bold has the lowest cv_{loss.column}, the {mean_loss_name(loss)} on held-out "
        f"rows; cv_se is its standard error. train_{loss.column} is that on the training rows, and "
        "edf counts how many parameters a fit effectively uses."
    )
    table = _around(cells_of(scores.table), scores.marked, meaning)
    return _fragment(validation_title(summary), summary.findings, table=table)


def _curve_grids(model: ModelSummary) -> list[tuple[str, tables.Grid]]:
    """A curve's formula over a table of its parameters, and its recoveries."""
    grids = []
    if formula := model.formula:
        caption = ". ".join([formula.text, *parameter_text.outside_lines(formula)])
        grids.append((caption, tables.grid_of(parameter_text.parameter_columns(formula))))
        if (conditions := formula.conditions) and conditions.differences:
            tests = tables.grid_of(parameter_text.difference_columns(conditions))
            grids.append((parameter_text.differences_sentence(conditions), tests))
    if model.checks and model.checks.shows_recovery and not model.checks.conditions:
        recovery = tables.grid_of(model_text.recovery_columns(model.checks))
        grids.append(("Each standard read back through the curve", recovery))
    return grids


def _coefficient_table(coefficients: pd.Series | pd.DataFrame) -> Table:
    single = isinstance(coefficients, pd.Series)
    frame = coefficients.to_frame("coefficient") if single else coefficients
    terms = [
        {"": str(term), **{str(column): setting(value, 6) for column, value in row.items()}}
        for term, row in frame.head(MOST_ROWS).iterrows()
    ]
    note = f"The first {MOST_ROWS} of {len(frame):,} terms."
    return Table(terms, [note] if len(frame) > MOST_ROWS else [])


def model_html(summary: ModelSummary) -> str:
    coefficients = None if summary.formula else summary.coefficients()
    return _fragment(
        f"Predicts {model_text.fitted_words(summary.problem)}.",
        summary.findings,
        [
            ("Decision", decision_lines(summary.problem)),
            model_text.residuals_section(summary.checks),
        ],
        lead=summary.name,
        table=_NO_TABLE if coefficients is None else _coefficient_table(coefficients),
        grids=_curve_grids(summary),
    )


def simulation_html(summary: SimulationSummary) -> str:
    table = _around(
        simulation_text.table_cells(summary, summary.rows),
        summary.best.row,
        f"The row in bold has the lowest risk, {simulation_text.risk_meaning(summary.loss)}.",
        simulation_text.table_notes(summary.rows, summary.loss),
    )
    title, verdict = simulation_text.simulation_title(summary), simulation_text.verdict(summary)
    return _fragment(title, summary.findings, [("Best", verdict)], table=table)


def criteria_html(summary: CriteriaSummary) -> str:
    table = Table(criteria.table_rows(summary), simulation_text.mean_notes(summary.rows))
    title, sections = criteria.criteria_title(summary), criteria.criteria_sections(summary)
    return _fragment(title, summary.findings, sections, table=table)


def preset_html(preset: PresetSummary) -> str:
    """The lesson, then the preset's own table or else its simulations."""
    question, sections = LESSONS[preset.name].question, [("Lesson", lesson(preset))]
    if own := own_table(preset):
        table = Table(own.rows, [own.caption])
        return _fragment(preset.name, preset.findings, sections, lead=question, table=table)
    runs = "".join(map(simulation_html, preset.simulations))
    return _fragment(preset.name, [], sections, lead=question) + runs
