"""The report of a selection."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tradeoff.base.arrays import Ints
from tradeoff.base.files import PathLike
from tradeoff.losses.loss import Loss
from tradeoff.losses.squared import SQUARED
from tradeoff.present import curve_text
from tradeoff.present.plots.checks import check_panels
from tradeoff.present.plots.diagnosis import learning_panel
from tradeoff.present.plots.fit import draw_residuals, effect_panel
from tradeoff.present.plots.layout import Panel
from tradeoff.present.plots.selection import curve_panel, fit_panel, outcome_panels
from tradeoff.present.report import answers, notes, tables
from tradeoff.present.report.page import image, write_page
from tradeoff.present.report.slider import slider
from tradeoff.present.text import Facts, loss_name
from tradeoff.selection.exhibits import ReportExhibits, Steps

if TYPE_CHECKING:
    from tradeoff.selection.result import Selection

_MOST_NAMED_FEATURES = 60  # in the settings; more would bury the other entries


class TableFile(NamedTuple):
    """The file that the table was read from."""

    name: str
    lines: Ints  # each row's number, as a spreadsheet shows the file


def write_report(
    selection: "Selection",
    exhibits: ReportExhibits,
    path: PathLike,
    command: str | None = None,
    file: TableFile | None = None,
) -> None:
    """`command` is the command line that made the selection, if one did."""

    def row_number(position: int) -> int:
        return int(file.lines[position]) if file else position + 1

    loss, worst = selection.details.loss, exhibits.worst
    facts = notes.renumbered(selection.to_dict(), row_number)
    if not exhibits.rows:
        facts = notes.without_cells(facts)
    grid = None
    if worst:
        numbers = [row_number(each) for each in worst.positions.tolist()]
        grid = tables.worst_grid(worst, facts, numbers, by_file=file is not None)
    urgent, routine = notes.split_findings(facts)
    pictures = _pictures(selection, exhibits, facts) | {
        "curve": _curve_checks(exhibits, row_number)
    }
    write_page(
        path,
        "selection.html",
        facts=facts,
        loss=loss,
        loss_name=loss_name(loss),
        exhibits=exhibits,
        file=file,
        timed=selection.details.data.time is not None,
        answers=answers,
        curve_text=curve_text,
        tables=tables,
        urgent=urgent,
        routine=routine,
        worst=grid,
        pictures={place: [image(panel) for panel in some] for place, some in pictures.items()},
        slider=_slider(exhibits.steps, loss) if exhibits.steps else None,
        inputs=_input_order(facts, selection.details.data.schema.names),
        settings=({"command": command} if command else {}) | _settings(selection),
    )


def _pictures(
    selection: "Selection", exhibits: ReportExhibits, facts: Facts
) -> dict[str, list[Panel]]:
    """The panels by their place on the page. The one best view of the fit stands at the top."""
    details, outcomes = selection.details, exhibits.outcomes
    ranks = _ranks(facts)
    ranked = sorted(exhibits.effects, key=lambda effect: ranks.get(effect.feature, 0))
    effects = [effect_panel(effect) for effect in ranked]
    checks = [fit_panel(each) for each in (exhibits.forecasts, exhibits.agreement) if each]
    if exhibits.agreement:
        checks.append(partial(draw_residuals, agreement=exhibits.agreement))
    if outcomes.classes:
        checks += outcome_panels(outcomes)[::-1]  # the confusion first, as it is the plainest
    elif details.loss.linked or not exhibits.rows:
        checks += outcome_panels(outcomes)
    alone = len(details.data.schema.columns) == 1 and bool(effects)
    top = effects.pop() if alone else checks.pop(0)
    diagnosis = details.diagnosis if details.data.time is None else None
    scored = len(details.choice.winner.scores.candidates) > 1 and len(exhibits.members) == 1
    return {
        "top": [top],
        "effects": effects,
        "checks": checks,
        "candidates": [curve_panel(selection)] if scored and not exhibits.steps else [],
        "learning": [learning_panel(diagnosis, quoted=True)] if diagnosis else [],
    }


def _curve_checks(exhibits: ReportExhibits, row_number: Callable[[int], int]) -> list[Panel]:
    """With the outliers named by the reader's row numbers."""
    if not exhibits.checks:
        return []
    review = notes.renumbered_review(exhibits.checks.review, row_number)
    return list(check_panels(exhibits.checks._replace(review=review)).values())


def _ranks(facts: Facts) -> dict[str, int]:
    """Each column's place by importance; empty if that is not known."""
    return {row["column"]: rank for rank, row in enumerate(facts["importance"] or [])}


def _input_order(facts: Facts, names: list[str]) -> list[int]:
    """The places of the columns in the schema, the most important first."""
    ranks = _ranks(facts)
    return sorted(range(len(names)), key=lambda place: ranks.get(names[place], 0))


def _slider(steps: Steps, loss: Loss) -> dict[str, Any]:
    """In the figure that the page quotes, such as the RMSE."""
    errors = {
        f"cv_{loss.column}": f"validation {loss.label}",
        f"train_{loss.column}": f"training {loss.label}",
    }
    rows = steps.line.rows
    quoted = rows.assign(**{column: rows[column].map(loss.reported) for column in errors})
    return slider(steps.line._replace(rows=quoted), steps.chosen, errors, loss.label)


def _settings(selection: "Selection") -> dict[str, Any]:
    details = selection.details
    data, plan = details.data, details.plan
    features = list(data.schema.names)
    if len(features) > _MOST_NAMED_FEATURES:
        features = [*features[:_MOST_NAMED_FEATURES], "..."]
    logged = [data.schema.names[column] for column in data.schema.logged]
    roles = {
        "groups": data.groups is not None,
        "time": data.time is not None,
        "weights": not np.allclose(data.given_weights(), 1),
        "exposure": data.exposure is not None,
    }
    families = ", ".join(map(repr, plan.families))
    if plan.default:
        families = f"{', '.join(family.name for family in plan.families)} (the default)"
    given = [role for role, was_given in roles.items() if was_given]
    return {
        "rows": f"{len(data):,} of {data.given_rows:,}",
        "features": ", ".join(features),
        "also given": ", ".join(given) or "no groups, time or weights",
        "families": families,
        **({} if details.loss == SQUARED else {"loss": details.loss.name}),
        **({"weights": data.precision.rule} if data.precision else {}),
        **({"log_x": ", ".join(logged)} if logged else {}),
        **({"log_y": True} if data.target.log else {}),
        "validation": details.resampling.folds.name,
        "outer folds": details.nested.folds.name if details.nested else "none",
        "search": plan.search + (f", budget {plan.budget}" if plan.budget else ""),
        "rule": plan.rule,
        "seed": details.resampling.options.seed,
        "chosen": repr(selection.best),
    }
