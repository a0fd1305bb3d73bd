"""The figure of a selection, and its panels."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tradeoff.present.plots.comparison import (
    draw_blend,
    draw_families,
    draw_scores,
    draw_search,
)
from tradeoff.present.plots.fit import draw_agreement, draw_forecasts, effect_panel
from tradeoff.present.plots.layout import Panel, figure_of
from tradeoff.present.plots.outcomes import draw_calibration, draw_confusion, draw_roc
from tradeoff.present.summaries.model import Effect
from tradeoff.present.summaries.selection import FitExhibit, Forecasts, Outcomes, SelectionSummary


def selection_figure(summary: SelectionSummary, kind: str, ax: Any) -> Figure:
    """One panel, or for "all" the overview. That has the parts of dates too, if `ax` has room."""
    if kind in _OUTCOME_PANELS:
        return figure_of([partial(_OUTCOME_PANELS[kind], outcomes=summary.outcomes())], ax=ax)
    if kind != "all":
        return figure_of([_PANELS[kind](summary)], ax=ax)
    fit = summary.fit()
    panels = [] if isinstance(fit, Outcomes) else [fit_panel(fit)]
    if summary.problem.loss.linked:
        panels += outcome_panels(summary.outcomes())
    panels.append(curve_panel(summary))
    if summary.choice.families > 1:
        panels.append(_families_panel(summary))
    if not isinstance(fit, Effect) and (ax is None or np.size(ax) > len(panels)):
        panels += map(effect_panel, summary.dates())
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


def curve_panel(summary: SelectionSummary) -> Panel:
    """The errors of the chosen family's candidates, or the weights of a blend."""
    if summary.choice.blend:
        return partial(draw_blend, blend=summary.choice.blend)
    title = f"Choosing within {summary.choice.family}"
    return partial(draw_scores, scores=summary.scores(), word="chosen", title=title)


def _families_panel(summary: SelectionSummary) -> Panel:
    best, loss = summary.standings(), summary.problem.loss
    return partial(draw_families, standings=best, loss=loss, chosen=summary.choice.family)


_OUTCOME_PANELS = {"calibration": draw_calibration, "roc": draw_roc, "confusion": draw_confusion}
_PANELS: dict[str, Callable[[SelectionSummary], Panel]] = {
    "fit": lambda summary: fit_panel(summary.fit()),
    "curve": curve_panel,
    "families": _families_panel,
    "search": lambda summary: partial(draw_search, searches=summary.searches()),
}
