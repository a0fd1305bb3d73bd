"""The figure of a selection, and its panels."""

from functools import partial
from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure

from tradeoff.model.effects import Effect
from tradeoff.present.plots.comparison import (
    draw_families,
    draw_scores,
    draw_search,
    draw_shares,
)
from tradeoff.present.plots.fit import draw_agreement, draw_forecasts, effect_panel
from tradeoff.present.plots.layout import Panel, figure_of
from tradeoff.present.plots.outcomes import draw_calibration, draw_confusion, draw_roc
from tradeoff.present.summaries.validation import ScoreTable
from tradeoff.selection.exhibits import (
    FitExhibit,
    Forecasts,
    Outcomes,
    fit_exhibit,
    outcomes_of,
    standings,
)

if TYPE_CHECKING:
    from tradeoff.selection.result import Selection


def selection_figure(selection: "Selection", kind: str, ax: Any) -> Figure:
    """One panel, or for "all" the overview."""
    details, model = selection.details, selection.model
    if kind in _SCORE_PANELS:
        return figure_of([_SCORE_PANELS[kind](selection)], ax=ax)
    if kind in _OUTCOME_PANELS:
        return figure_of(
            [partial(_OUTCOME_PANELS[kind], outcomes=outcomes_of(details, model))], ax=ax
        )
    fit = fit_exhibit(details, model)
    if kind == "fit":
        return figure_of([fit_panel(fit)], ax=ax)
    panels = [] if isinstance(fit, Outcomes) else [fit_panel(fit)]
    if details.data.target.linked:
        panels += outcome_panels(outcomes_of(details, model))
    panels += comparison_panels(selection)
    return figure_of(panels, columns=2 if len(panels) == 4 else 3, ax=ax)


def outcome_panels(outcomes: Outcomes) -> list[Panel]:
    """The calibration and, for classes, the ROC curves and the confusion."""
    draws = _OUTCOME_PANELS.values() if outcomes.classes else [draw_calibration]
    return [partial(draw, outcomes=outcomes) for draw in draws]


def fit_panel(fit: FitExhibit) -> Panel:
    if isinstance(fit, Effect):
        return effect_panel(fit)
    if isinstance(fit, Outcomes):
        return partial(draw_calibration, outcomes=fit)
    if isinstance(fit, Forecasts):
        return partial(draw_forecasts, forecasts=fit)
    return partial(draw_agreement, agreement=fit)


def comparison_panels(selection: "Selection") -> list[Panel]:
    """The chosen family's errors and, if there were several families, the best of each."""
    panels = [curve_panel(selection)]
    if len(selection.details.choice.tuned) > 1:
        panels.append(_families_panel(selection))
    return panels


def curve_panel(selection: "Selection") -> Panel:
    """The errors of the chosen family's candidates, or the weights of a blend."""
    choice, loss = selection.details.choice, selection.details.loss
    if choice.family.kind == "blend":
        return partial(draw_shares, params=selection.params)
    table, names = choice.winner.scores.table(loss), list(choice.candidate)
    scores = ScoreTable(table, loss, names, choice.family.roles(), choice.place_in_family)
    return partial(
        draw_scores, scores=scores, word="chosen", title=f"Choosing within {selection.family}"
    )


def _families_panel(selection: "Selection") -> Panel:
    best, loss = standings(selection.details), selection.details.loss
    return partial(draw_families, standings=best, loss=loss, chosen=selection.family)


def _search_panel(selection: "Selection") -> Panel:
    searches = [
        (f"{each.family.name}, {each.strategy.method}", each.evaluations, each.scores.cv_error)
        for each in selection.details.choice.tuned
    ]
    return partial(draw_search, searches=searches)


_OUTCOME_PANELS = {"calibration": draw_calibration, "roc": draw_roc, "confusion": draw_confusion}
_SCORE_PANELS = {"curve": curve_panel, "families": _families_panel, "search": _search_panel}
