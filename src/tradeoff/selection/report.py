"""What a selection's report shows."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tradeoff.base.errors import TradeoffError
from tradeoff.base.files import PathLike
from tradeoff.base.types import Params
from tradeoff.data.dataset import Dataset
from tradeoff.model.effects import MOST_TRIED, effect_of, some_rows, strongest, sweep
from tradeoff.model.notations import default_addresses
from tradeoff.risk.ladder import ladder
from tradeoff.runtime.runner import Runner
from tradeoff.selection import pictures
from tradeoff.validation.scores import runs_of, score
from tradeoff.views.complexity import profile
from tradeoff.views.effect import Effect
from tradeoff.views.plots.fit import draw_agreement, draw_residuals, effect_panel
from tradeoff.views.report.page import image, write_page
from tradeoff.views.report.slider import slider, thinned

if TYPE_CHECKING:
    from tradeoff.selection.result import Selection


def write_report(
    chosen: "Selection", path: PathLike, extra: dict[str, Any], addresses: dict[str, str]
) -> None:
    """`extra` adds to the settings, and `addresses` are those of the first row in its file."""
    data, model = chosen._data, chosen.model
    tried = _likely_columns(data)
    effects = strongest(
        [effect_of(data, model._predict_rows, c, model._half_widths) for c in tried]
    )
    predicted, observed, rows = pictures.predicted_and_observed(chosen)
    pairs: dict[str, Any] = {
        "predicted": predicted,
        "observed": observed,
        "target": data.targets[0],
    }
    comparison = [pictures.curve_panel(chosen)]
    comparison += [pictures.families_panel(chosen)] * (len(chosen._choice.tuned) > 1)
    diagnosis = chosen._diagnosis
    kinds = [] if data.time is not None else ["learning", "parts"]
    write_page(
        path,
        "selection.html",
        facts=chosen.to_dict(),
        effects=[image(effect_panel(effect)) for effect in effects],
        slider=_slider(chosen, effects),
        comparison=[image(panel) for panel in comparison],
        residuals=[
            *map(image, pictures.forecast_panels(chosen)),
            image(partial(draw_agreement, title=f"Predictions for {rows}", **pairs)),
            image(partial(draw_residuals, title=f"Residuals of {rows}", **pairs)),
        ],
        learning=[image(diagnosis._panels(kind)[0]) for kind in kinds] if diagnosis else [],
        settings=extra | _settings(chosen),
        **_formulas(chosen, addresses),
    )


def _likely_columns(data: Dataset) -> list[int]:
    """All, or if they are very many, those most correlated with the target."""
    shown = some_rows(data)
    values = np.nan_to_num(shown.values - np.fmin.reduce(shown.values))
    pull = abs((shown.y[:, 0] - shown.y[:, 0].mean()) @ values) / (values.std(axis=0) + 1e-300)
    return sorted(np.argsort(-pull)[:MOST_TRIED].tolist())


def _slider(chosen: "Selection", effects: list[Effect]) -> dict[str, Any] | None:
    """Along the candidates that were scored or, if those form no line, along some new ones."""
    choice, data, stage = chosen._choice, chosen._data, chosen._stage
    family, names = choice.family, list(choice.candidate)
    scores, place = pictures.own_scores(chosen)
    line = profile(scores.table(), names, place)
    if line.name == "candidate":
        steps = ladder(family, data, choice.candidate)
        if len(steps) < 2:
            return None
        scores = Runner().run(score(stage, family, steps, by_unit=False), [stage])
        place = steps.index(choice.candidate)
        line = profile(scores.table(), names, place)
    line = thinned(line, place)
    candidates: list[Params] = [scores.candidates[index] for index in line.rows.index]
    effect = next((each for each in effects if not each.levels), effects[0] if effects else None)
    errors = {"cv_mse": "validation error", "train_mse": "training error"}
    if effect is None:
        return slider(line, place, errors, None)
    grid, rows = sweep(data, data.schema.names.index(effect.feature))
    curves = np.empty((len(candidates), 1, len(grid)))
    for run in runs_of(family, candidates):
        path = family.path(data, [candidates[index] for index in run], stage.setting)
        predictions = path.predict(path.fit(), rows)[:, :, 0]
        curves[run, 0] = predictions.reshape(len(grid), -1, len(run)).mean(axis=1).T
    return slider(line, place, errors, effect, list(curves))


def _formulas(chosen: "Selection", addresses: dict[str, str]) -> dict[str, Any]:
    formulas, cause, schema = {}, "", chosen._data.schema
    addresses = addresses or default_addresses(schema)
    try:
        written = chosen.model._formula()
        formulas = {"Text": written.text(), "Python": written.python()}
        formulas["Excel"] = written.excel(addresses)
    except TradeoffError as error:
        cause = str(error)
    cells = (f"{name} in {addresses[name]}" for name in schema.names)
    return {"formulas": formulas, "no_formula": cause, "cells": f"With {', '.join(cells)}."}


def _settings(chosen: "Selection") -> dict[str, Any]:
    data, plan, nested = chosen._data, chosen._plan, chosen._nested
    held = {
        "groups": data.groups is not None,
        "time": data.time is not None,
        "weights": data.weighted,
    }
    return {
        "rows": f"{len(data):,} of {data.given_rows:,}",
        "features": ", ".join(data.schema.names[:60]) + ", ..." * (len(data.schema.names) > 60),
        "also given": ", ".join(name for name, given in held.items() if given)
        or "no groups, time or weights",
        "families": ", ".join(map(repr, plan.families)) + " (the default)" * plan.default,
        "validation": chosen._stage.folds.name,
        "outer folds": nested.folds.name if nested else "none",
        "search": plan.search + (f", budget {plan.budget}" if plan.budget else ""),
        "rule": plan.rule,
        "seed": chosen._stage.setting.seed,
        "chosen": repr(chosen.best),
    }
