"""The figure of a preset: its own panels if it has any, and otherwise its simulations'."""

from functools import partial
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tradeoff.base.errors import one_of
from tradeoff.base.words import number
from tradeoff.present.plots import style
from tradeoff.present.plots.lab.bagging import draw_diversity, draw_ensemble_parts, draw_members
from tradeoff.present.plots.lab.criteria import criteria_panels
from tradeoff.present.plots.lab.searches import draw_path, draw_progress
from tradeoff.present.plots.lab.simulation import simulation_figure
from tradeoff.present.plots.layout import Panel, figure_of
from tradeoff.present.summaries.criteria import CriteriaSummary
from tradeoff.present.summaries.preset import BaggingSummary, PresetSummary, SearchesSummary
from tradeoff.present.text.lessons import lowest

Panels = dict[str, list[Panel]]  # by the kind of plot

_PEAK_SHOWN = 2.5  # times the lowest risk: the top of an axis that a peak or a wild fit would leave


def _draw_descent(axes: Any, table: pd.DataFrame, rows: int) -> None:
    """The closed form and the mean are infinite near the threshold, so the lines break there."""
    x, top = table.features, _PEAK_SHOWN * table.risk.min()
    axes.plot(x, table.closed_form, **(style.LINES["risk"] | {"label": "closed form"}))
    dots = {"fmt": "o", "color": style.ORANGE, "markersize": 4, "zorder": 3}
    axes.errorbar(x, table.risk, 2 * table.risk_se, label="simulated ± 2 SE", **dots)
    ridge = {"color": style.BLUE, "linestyle": "-.", "linewidth": 1.8}
    axes.plot(x, table.ridge_risk, label="with a ridge penalty", **ridge)
    axes.plot(x, table.train_mse, clip_on=False, **style.LINES["train_mse"])
    _against_features(axes, rows, top, "The risk falls, peaks and falls again")


def _draw_descent_parts(axes: Any, table: pd.DataFrame, rows: int) -> None:
    for name in ("risk", "bias2", "variance", "noise"):
        axes.plot(table.features, table[name], **style.LINES[name])
    _against_features(axes, rows, _PEAK_SHOWN * table.risk.min(), "The peak is variance")


def _against_features(axes: Any, rows: int, top: float, title: str) -> None:
    axes.axvline(rows, color=style.GREY, linewidth=0.8)
    axes.annotate(
        "as many features as rows",
        (rows, 0.97),
        xycoords=("data", "axes fraction"),
        rotation=90,
        va="top",
        ha="center",
        fontsize=8,
        color=style.GREY,
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
    )
    axes.set(xscale="log", ylim=(0, top))
    style.log_ticks(axes.xaxis)
    style.dress(axes, title, "features fitted  (more flexible →)", "mean squared error")


def _double_descent(preset: PresetSummary) -> Panels:
    table, rows = preset.table, preset.settings["n"]
    draws = _draw_descent, _draw_descent_parts
    return {"all": [partial(draw, table=table, rows=rows) for draw in draws]}


def _draw_penalties(axes: Any, lasso: pd.DataFrame, ridge: pd.DataFrame, title: str) -> None:
    for name, table, penalty, look in (
        ("lasso", lasso, "alpha", {"color": style.ORANGE}),
        ("ridge", ridge, "alpha_per_row", {"color": style.BLUE, "linestyle": "--"}),
    ):
        best = lowest(table)
        label = f"{name}: at best {number(best.risk)}"
        axes.plot(table[penalty], table.risk, linewidth=2, label=label, **look)
        axes.plot(best[penalty], best.risk, "o", color=look["color"], markersize=7)
    axes.plot(ridge.alpha_per_row, ridge.noise, **style.LINES["noise"])
    strongest = ridge.risk.iloc[-1]  # nearly the risk of a constant, for either truth
    axes.set(xscale="log", ylim=(0, 1.4 * strongest))
    style.log_ticks(axes.xaxis)
    axes.invert_xaxis()
    style.dress(axes, title, "penalty for each row  (more flexible →)", "risk")


def _sparsity(preset: PresetSummary) -> Panels:
    pairs = preset.simulations[:2], preset.simulations[2:]
    return {
        "all": [
            partial(_draw_penalties, lasso=lasso.table, ridge=ridge.table, title=lasso.label)
            for lasso, ridge in pairs
        ]
    }


def _bagging(preset: PresetSummary) -> Panels:
    study = preset.study_of(BaggingSummary)
    draws = {"fits": draw_members, "errors": draw_diversity, "parts": draw_ensemble_parts}
    return _with_all({kind: [partial(draw, bagging=study)] for kind, draw in draws.items()})


def _searches(preset: PresetSummary) -> Panels:
    study = preset.study_of(SearchesSummary)
    names = study.table.search.unique()
    paths: list[Panel] = [partial(draw_path, searches=study, name=name) for name in names]
    return _with_all({"paths": paths, "errors": [partial(draw_progress, searches=study)]})


def _criteria(preset: PresetSummary) -> Panels:
    return criteria_panels(preset.study_of(CriteriaSummary))


def _with_all(kinds: Panels) -> Panels:
    return {"all": [panel for panels in kinds.values() for panel in panels]} | kinds


_OWN_PANELS = {
    "double-descent": _double_descent,
    "sparsity": _sparsity,
    "bagging": _bagging,
    "criteria": _criteria,
    "searches": _searches,
}


def own_panels(preset: PresetSummary) -> Panels:
    return _OWN_PANELS[preset.name](preset) if preset.name in _OWN_PANELS else {}


def preset_figure(preset: PresetSummary, kind: str, ax: Any = None) -> Figure:
    kinds = own_panels(preset)
    if preset.simulations and kind not in kinds:
        return simulation_figure(preset.simulations, kind, ax)
    return figure_of(kinds[one_of("plot", kind, list(kinds))], ax=ax)
