"""The panels of a selection's figure."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tradeoff.base.types import Floats
from tradeoff.model.effects import effect_of, some_rows
from tradeoff.validation.scores import Scores
from tradeoff.views.plots.comparison import draw_families, draw_scores, draw_search
from tradeoff.views.plots.fit import draw_agreement, draw_effect, draw_forecasts

if TYPE_CHECKING:
    from tradeoff.selection.result import Selection

Panel = Callable[[Any], None]


def own_scores(chosen: "Selection") -> tuple[Scores, int]:
    """The chosen family's scores, and the chosen candidate's place among them."""
    choice = chosen._choice
    owner = choice.owners[choice.chosen]
    return choice.winner.scores, choice.chosen - int(np.argmax(choice.owners == owner))


def curve_panel(chosen: "Selection") -> Panel:
    scores, place = own_scores(chosen)
    table, choice = scores.table(), chosen._choice
    title = f"Choosing within {chosen.family}"
    return partial(
        draw_scores,
        table=table,
        names=list(choice.candidate),
        chosen=place,
        word="chosen",
        title=title,
    )


def families_panel(chosen: "Selection") -> Panel:
    scored = chosen.table.dropna(subset="cv_mse")
    best = scored.loc[scored.groupby("family").cv_mse.idxmin()]
    return partial(draw_families, best=best, chosen=chosen.family)


def search_panel(chosen: "Selection") -> Panel:
    searches = [
        (
            f"{tuned.strategy.family.name}, {tuned.strategy.method}",
            tuned.evaluations,
            tuned.scores.cv_mse,
        )
        for tuned in chosen._choice.tuned
    ]
    return partial(draw_search, searches=searches)


def predicted_and_observed(chosen: "Selection") -> tuple[Floats, Floats, str]:
    """Of the first target, and which rows they are."""
    shown, held_out = some_rows(chosen._data), chosen.out_of_fold
    if held_out is None:
        return chosen.model._predict_rows(shown)[:, 0], shown.y[:, 0], "training rows"
    predicted = held_out.reshape(len(held_out), -1)[shown.positions, 0]
    tested = ~np.isnan(predicted)
    return predicted[tested], shown.y[tested, 0], "held-out rows"


def forecast_panels(chosen: "Selection") -> list[Panel]:
    """One, if the rows have times and outer folds predicted them."""
    shown, held_out = some_rows(chosen._data), chosen.out_of_fold
    if shown.time is None or held_out is None:
        return []
    predicted = held_out.reshape(len(held_out), -1)[shown.positions, 0]
    pairs = {"predicted": predicted, "observed": shown.y[:, 0]}
    return [partial(draw_forecasts, order=shown.time, target=shown.targets[0], **pairs)]


def fit_panel(chosen: "Selection") -> Panel:
    data = chosen._data
    if len(data.schema.columns) == 1:
        return partial(
            draw_effect,
            effect=effect_of(data, chosen.model._predict_rows, 0, chosen.model._half_widths),
        )
    for panel in forecast_panels(chosen):
        return panel
    predicted, observed, rows = predicted_and_observed(chosen)
    title = f"Predictions for {rows}"
    return partial(
        draw_agreement, predicted=predicted, observed=observed, target=data.targets[0], title=title
    )


PANELS = {
    "fit": fit_panel,
    "curve": curve_panel,
    "families": families_panel,
    "search": search_panel,
}
