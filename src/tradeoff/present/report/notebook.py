"""Results as HTML for a notebook.

A fragment has no script and no style sheet, so it cannot restyle the notebook around it, and it
takes that notebook's colours.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from tradeoff.base.errors import counted
from tradeoff.base.findings import Finding
from tradeoff.base.words import model_name, setting
from tradeoff.losses.loss import Loss
from tradeoff.present import criteria_text as criteria
from tradeoff.present import curve_text, diagnosis_text, selection_text, simulation_text
from tradeoff.present.lessons import LESSONS, lesson, own_table
from tradeoff.present.report import answers, tables
from tradeoff.present.report.templating import render
from tradeoff.present.segment_text import segment_sections
from tradeoff.present.shares import Share, shares
from tradeoff.present.summaries.criteria import CriteriaSummary
from tradeoff.present.summaries.preset import PresetSummary
from tradeoff.present.summaries.simulation import SimulationSummary
from tradeoff.present.summaries.validation import ValidationSummary
from tradeoff.present.text import (
    MOST_ROWS,
    Facts,
    Section,
    cells_of,
    mean_loss_name,
    scale_words,
    target_words,
    thinning,
)
from tradeoff.present.validation_text import validation_title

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
    )


def _around(
    rows: Sequence[dict[str, str]], marked: int, meaning: str, notes: Sequence[str] = ()
) -> Table:
    """As many rows as fit a screen. `meaning` says what the marked one is."""
    shown = thinning(len(rows), marked)
    if len(shown) < len(rows):
        notes = [f"{len(shown)} of {len(rows):,} rows are shown; .table has them all.", *notes]
    return Table([rows[index] for index in shown], [meaning, *notes], shown.index(marked))


def _shares(diagnosis: Facts | None) -> list[Share]:
    return (
        shares(diagnosis) if diagnosis and diagnosis["forecast"] and not diagnosis["exact"] else []
    )


def _lead(facts: Facts, loss: Loss) -> str:
    """The figure that the report leads with."""
    relative = None if facts["wild_cell"] else answers.relative_headline(facts)
    if relative:
        return f"Typically off by {relative.figure}{relative.after}"
    return selection_text.headline(facts, loss)


def selection_html(facts: Facts, loss: Loss) -> str:
    errors = selection_text.error_lines(facts, loss) + selection_text.metric_lines(facts)
    name, (checks, parts) = model_name(facts["family"], facts["params"]), _curve_parts(facts)
    sections = [
        ("Check", selection_text.wild_cell_lines(facts, loss)),
        ("Model", [name + scale_words(facts), selection_text.why(facts, loss)]),
        ("Error", errors),
        *checks,
        ("Runners-up", [selection_text.runner_up(each, loss) for each in facts["runners_up"][:3]]),
    ]
    return _fragment(
        selection_text.selection_title(facts),
        facts["findings"],
        sections,
        lead=_lead(facts, loss) if facts["error"] else "",
        bars=tables.importance(facts, loss)[:_MOST_BARS],
        bars_title=f"Rise in the {tables.importance_unit(facts, loss)} when a column is shuffled",
        **parts,
    )


def diagnosis_html(facts: Facts) -> str:
    (label, [verdict, *rest]), advice = diagnosis_text.diagnosis_sections(facts)
    risk = "Risk", [diagnosis_text.risk_sentence(facts)]
    sections = [risk, (label, rest), advice, *segment_sections(facts)]
    title = f"{model_name(facts['family'], facts['params'])} on {counted(facts['rows'], 'row')}."
    return _fragment(title, facts["findings"], sections, lead=verdict, shares=_shares(facts))


def validation_html(summary: ValidationSummary) -> str:
    scores, loss = summary.scores, summary.scores.loss
    meaning = (
        f"The row in bold has the lowest cv_{loss.column}, the {mean_loss_name(loss)} on held-out "
        f"rows; cv_se is its standard error. train_{loss.column} is that on the training rows, and "
        "edf counts how many parameters a fit effectively uses."
    )
    table = _around(cells_of(scores.table), scores.marked, meaning)
    return _fragment(validation_title(summary), summary.findings, table=table)


def _curve_parts(facts: Facts) -> tuple[list[Section], dict[str, Any]]:
    """The sections for a curve's checks, and its formula over a table of its parameters."""
    sections = [each for each in curve_text.check_sections(facts) if each[0] != "Recovery"]
    tables_shown = []
    if facts["formula"]:
        tables_shown.append((facts["formula"], tables.grid_of(curve_text.parameter_columns(facts))))
    if facts["checks"] and facts["checks"]["recovery"]:
        recovery = tables.grid_of(curve_text.recovery_columns(facts["checks"]))
        tables_shown.append(("Each standard read back through the curve", recovery))
    return sections, {"grids": tables_shown}


def model_html(facts: Facts, coefficients: pd.Series | pd.DataFrame | None) -> str:
    rows = counted(facts["rows"], "row")
    title = f"Predicts {target_words(facts)}, fitted to {rows}{scale_words(facts)}."
    name, (sections, parts) = model_name(facts["family"], facts["params"]), _curve_parts(facts)
    if coefficients is not None and not facts["formula"]:
        frame = (
            coefficients.to_frame("coefficient")
            if isinstance(coefficients, pd.Series)
            else coefficients
        )
        terms = [
            {"": str(term), **{str(column): setting(value, 6) for column, value in row.items()}}
            for term, row in frame.head(MOST_ROWS).iterrows()
        ]
        note = f"The first {MOST_ROWS} of {len(frame):,} terms."
        parts["table"] = Table(terms, [note] if len(frame) > MOST_ROWS else [])
    return _fragment(title, facts["findings"], sections, lead=name, **parts)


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
