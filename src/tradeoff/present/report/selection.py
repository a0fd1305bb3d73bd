"""The report of a selection."""

from functools import partial
from typing import Any, NamedTuple

from tradeoff.base.arrays import Ints
from tradeoff.base.files import PathLike
from tradeoff.present.plots.checks import check_panels
from tradeoff.present.plots.diagnosis import learning_panel
from tradeoff.present.plots.fit import draw_residuals, effect_panel
from tradeoff.present.plots.layout import Panel
from tradeoff.present.plots.selection import curve_panel, fit_panel, outcome_panels
from tradeoff.present.report import answers, commands, measures, notes, tables
from tradeoff.present.report.page import image, write_page
from tradeoff.present.report.rows import renumbered, without_rows
from tradeoff.present.report.slider import slider
from tradeoff.present.summaries.report import ReportExhibits
from tradeoff.present.summaries.selection import SelectionSummary
from tradeoff.present.summaries.validation import ScoreTable
from tradeoff.present.text import diagnosis as diagnosis_text
from tradeoff.present.text import error as error_text
from tradeoff.present.text import model as model_text
from tradeoff.present.text import parameters as parameter_text
from tradeoff.present.text import selection as selection_text
from tradeoff.present.text.common import loss_name
from tradeoff.present.text.shares import shares
from tradeoff.search.profile import thinned


class TableFile(NamedTuple):
    """The file that the table was read from."""

    name: str
    lines: Ints | None  # each row's number, as a spreadsheet shows it; None for a table in parts


def write_report(
    summary: SelectionSummary,
    exhibits: ReportExhibits,
    path: PathLike,
    command: str | None = None,
    file: TableFile | None = None,
) -> None:
    """`command` is the command line that made the selection, if one did."""

    lines = file.lines if file else None

    def row_number(position: int) -> int:
        return int(lines[position]) if lines is not None else position + 1

    summary = renumbered(summary, row_number)
    if not exhibits.rows:
        summary = without_rows(summary)
    worst = None
    if exhibits.worst:
        numbers = [row_number(each) for each in exhibits.worst.positions.tolist()]
        worst = tables.worst_grid(exhibits.worst, summary, numbers, by_file=file is not None)
    urgent, routine = notes.split_findings(summary.findings)
    scores, ranks = summary.scores(), _ranks(summary)
    steps, pictures = _slider(scores), _pictures(summary, exhibits)
    alternatives = len(scores.table) > 1 and len(exhibits.members) == 1
    pictures["candidates"] = [curve_panel(summary)] if alternatives and not steps else []
    columns = exhibits.columns
    write_page(
        path,
        "selection.html",
        summary=summary,
        exhibits=exhibits,
        file=file,
        loss_name=loss_name(summary.problem.loss),
        urgent=urgent,
        routine=routine,
        worst=worst,
        pictures={place: [image(panel) for panel in some] for place, some in pictures.items()},
        slider=steps,
        inputs=sorted(range(len(columns)), key=lambda place: ranks.get(columns[place], 0)),
        settings=({"command": command} if command else {}) | exhibits.settings,
        command=command,
        answers=answers,
        commands=commands,
        measures=measures,
        tables=tables,
        shares_of=shares,
        diagnosis_text=diagnosis_text,
        error_text=error_text,
        model_text=model_text,
        parameter_text=parameter_text,
        selection_text=selection_text,
    )


def _pictures(summary: SelectionSummary, exhibits: ReportExhibits) -> dict[str, list[Panel]]:
    """The panels by their place on the page. The one best view of the fit stands at the top."""
    outcomes, diagnosis = exhibits.outcomes, summary.diagnosis
    effects = [effect_panel(effect) for effect in exhibits.effects]
    checks = [fit_panel(each) for each in (exhibits.forecasts, exhibits.agreement) if each]
    if exhibits.agreement:
        checks.append(partial(draw_residuals, agreement=exhibits.agreement))
    if outcomes.classes:
        checks += outcome_panels(outcomes)[::-1]  # the confusion first, as it is the plainest
    elif summary.problem.loss.linked or not exhibits.rows:
        checks += outcome_panels(outcomes)
    top = effects.pop() if any(effect.alone for effect in exhibits.effects) else checks.pop(0)
    curve = (
        check_panels(summary.model.residuals()) if exhibits.rows and summary.model.checks else {}
    )
    return {
        "top": [top],
        "effects": effects,
        "checks": checks,
        "curve": list(curve.values()),
        "learning": [learning_panel(diagnosis, quoted=True)]
        if diagnosis and not diagnosis.timed
        else [],
    }


def _ranks(summary: SelectionSummary) -> dict[str, int]:
    """Each column's place by importance; empty if that is not known."""
    return {each.column: rank for rank, each in enumerate(summary.importance)}


def _slider(scores: ScoreTable) -> dict[str, Any] | None:
    """In the figure that the page quotes, such as the RMSE. None if the candidates form no line."""
    line, loss = scores.line(), scores.loss
    if line.name == "candidate":
        return None
    line = thinned(line, scores.marked)
    errors = {
        f"cv_{loss.column}": f"validation {loss.label}",
        f"train_{loss.column}": f"training {loss.label}",
    }
    quoted = line.rows.assign(**{name: line.rows[name].map(loss.reported) for name in errors})
    return slider(line._replace(rows=quoted), scores.marked, errors, loss.label)
