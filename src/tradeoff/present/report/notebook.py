"""Results as HTML for a notebook, each made from a result's `to_dict()`.

A fragment has no script and no style sheet, so it cannot restyle the notebook around it, and it
takes that notebook's colours.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from tradeoff.base.errors import counted
from tradeoff.base.words import model_name, setting
from tradeoff.losses.loss import Loss
from tradeoff.present import criteria_text as criteria
from tradeoff.present import curve_text, diagnosis_text, selection_text, simulation_text
from tradeoff.present.lessons import LESSONS, SUMMARIES, lesson
from tradeoff.present.report import answers, tables
from tradeoff.present.report.templating import render
from tradeoff.present.segment_text import segment_sections
from tradeoff.present.shares import Share, shares
from tradeoff.present.text import (
    MOST_ROWS,
    Facts,
    Section,
    mean_loss_name,
    scale_words,
    target_words,
)

if TYPE_CHECKING:
    from tradeoff.simulation.presets import Preset

_MOST_BARS = 8  # of importance, so that a result fits a screen


def _fragment(
    title: str, facts: Facts, sections: Sequence[Section] = (), lead: str = "", **parts: Any
) -> str:
    """`parts` may hold a `table`, its `marked` row, `notes`, `grids`, `shares` and `bars`."""
    blanks: dict[str, Any] = {
        "table": [],
        "marked": None,
        "notes": [],
        "grids": [],
        "shares": [],
        "bars": [],
        "bars_title": "",
    }
    return render(
        "notebook.html",
        title=title,
        lead=lead,
        sections=[section for section in sections if section[1]],
        findings=facts["findings"],
        **(blanks | parts),
    )


def _around(rows: Sequence[dict[str, str]], marked: int, note: str) -> dict[str, Any]:
    """At most MOST_ROWS rows, evenly spread, with the marked one among them."""
    step = -(-len(rows) // MOST_ROWS)
    shown = rows[marked % step :: step]
    some = (
        [f"{len(shown)} of {len(rows):,} rows are shown; .table has them all."] if step > 1 else []
    )
    return {"table": shown, "marked": marked // step, "notes": [note, *some]}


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
        facts,
        sections,
        _lead(facts, loss) if facts["error"] else "",
        bars=tables.importance(facts, loss)[:_MOST_BARS],
        bars_title=f"Rise in the {tables.importance_unit(facts, loss)} when a column is shuffled",
        **parts,
    )


def diagnosis_html(facts: Facts) -> str:
    (label, [verdict, *rest]), advice = diagnosis_text.diagnosis_sections(facts)
    risk = "Risk", [diagnosis_text.risk_sentence(facts)]
    sections = [risk, (label, rest), advice, *segment_sections(facts)]
    title = f"{model_name(facts['family'], facts['params'])} on {counted(facts['rows'], 'row')}."
    return _fragment(title, facts, sections, verdict, shares=_shares(facts))


def validation_html(facts: Facts, loss: Loss) -> str:
    rows, column, error = facts["table"], f"cv_{loss.column}", mean_loss_name(loss)
    scored = [index for index, row in enumerate(rows) if row[column] is not None]
    best = min(scored, key=lambda index: rows[index][column])
    note = (
        f"The row in bold has the lowest {column}, the {error} on held-out rows; cv_se is its "
        f"standard error. train_{loss.column} is that on the training rows, and edf counts how "
        "many parameters a fit effectively uses."
    )
    cells = [{name: setting(value, 4) for name, value in row.items()} for row in rows]
    title = f"{facts['family']} on {counted(facts['rows'], 'row')}, by {facts['validation']}."
    return _fragment(title, facts, **_around(cells, best, note))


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
        parts["table"] = [
            {"": str(term), **{str(column): setting(value, 6) for column, value in row.items()}}
            for term, row in frame.head(MOST_ROWS).iterrows()
        ]
        if len(frame) > MOST_ROWS:
            parts["notes"] = [f"The first {MOST_ROWS} of {len(frame):,} terms."]
    return _fragment(title, facts, sections, name, **parts)


def simulation_html(facts: Facts) -> str:
    columns, bests = simulation_text.simulation_columns(facts), facts["bests"]
    rows = [{k: simulation_text.shown_value(row, k) for k in columns} for row in facts["table"]]
    note = f"The row in bold has the lowest risk, {simulation_text.risk_meaning(facts)}."
    parts = _around(rows, simulation_text.best_row(facts), note)
    parts["notes"] += simulation_text.table_notes(facts)
    if len(bests) > 1:
        verdict = [f"n = {b['n']:,}: {simulation_text.best_sentence(facts, b)}" for b in bests]
    else:
        verdict = [simulation_text.best_sentence(facts)]
        verdict += filter(None, [simulation_text.median_sentence(facts)])
    return _fragment(simulation_text.simulation_title(facts), facts, [("Best", verdict)], **parts)


def criteria_html(facts: Facts) -> str:
    sections = [("Choice", criteria.verdict(facts)), ("Against", criteria.benchmark(facts))]
    notes = simulation_text.mean_notes(facts["table"])
    table = criteria.table_rows(facts)
    return _fragment(criteria.criteria_title(facts), facts, sections, table=table, notes=notes)


def preset_html(preset: "Preset") -> str:
    """The lesson, then the preset's own table or else its simulations."""
    question, sections = LESSONS[preset.name].question, [("Lesson", lesson(preset))]
    if preset.name not in SUMMARIES:
        runs = "".join(simulation_html(each.to_dict()) for each in preset)
        return _fragment(preset.name, {"findings": []}, sections, question) + runs
    caption, frame = SUMMARIES[preset.name](preset)
    table = [{str(k): setting(v, 4) for k, v in row.items()} for row in frame.to_dict("records")]
    facts = {"findings": preset.findings}
    return _fragment(preset.name, facts, sections, question, table=table, notes=[caption])
