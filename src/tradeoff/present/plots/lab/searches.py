"""Searches on a validation surface: where each looked, and how soon it did well."""

from typing import Any

import numpy as np
from matplotlib import ticker

from tradeoff.present.plots import style
from tradeoff.present.plots.curves import axis_name
from tradeoff.present.summaries.preset import SearchesSummary

_TITLES = {
    "grid": "Grid",
    "random": "Random",
    "gradient": "Gradient, after a coarse sweep",
    "bayes": "Bayesian (Parzen estimators)",
    "evolution": "Evolutionary (CMA-ES)",
}
_LOOKS = dict(zip(_TITLES, style.CLASS_LOOKS, strict=False))
_CONTOURS = 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2  # shares by which the loss exceeds the lowest
_LINEAR_BELOW = 0.01  # the axis of such shares is logarithmic above this, and reaches 0 below it


def draw_path(axes: Any, searches: SearchesSummary, name: str) -> None:
    """The first replicate's points. A line joins each point that improved on all before it."""
    surface, lowest, table = searches.surface, searches.lowest, searches.table
    axes.set(xscale="log", yscale="log")
    excess = surface.to_numpy() / lowest["cv_mse"] - 1
    shades = [str(grey) for grey in np.linspace(0.55, 1, len(_CONTOURS) + 1)]
    grid = surface.columns, surface.index, excess
    axes.contourf(*grid, levels=_CONTOURS, colors=shades, extend="both")
    axes.fill([], [], color=shades[1], label="low loss")
    tried = table[(table.search == name) & (table.replicate == 0)]
    records = tried[tried.cv_mse == tried.best_so_far]
    colour = _LOOKS[name]["color"]
    dots = {"markersize": 4.5, "markerfacecolor": "white", "color": colour, "clip_on": False}
    axes.plot(tried.length_scale, tried.alpha, "o", label="tried", **dots)
    line = {"markersize": 4.5, "color": colour, "linewidth": 1.6, "clip_on": False, "zorder": 6}
    axes.plot(records.length_scale, records.alpha, "o-", label="best so far", **line)
    star = {"markersize": 15, "markerfacecolor": "#F0E442", "color": style.INK, "zorder": 5}
    axes.plot(lowest["length_scale"], lowest["alpha"], "*", label="lowest", **star)
    # Both run from large to small, so that flexibility rises to the right and upwards.
    axes.set(xlim=surface.columns[[-1, 0]], ylim=surface.index[[-1, 0]])
    style.log_ticks(axes.xaxis)
    style.log_ticks(axes.yaxis)
    x, y = (axis_name(each, "stiffens") for each in ("length scale", "alpha"))
    style.dress(axes, _TITLES[name], x, y)
    axes.grid(visible=False)


def draw_progress(axes: Any, searches: SearchesSummary) -> None:
    excess = searches.excess
    for name, look in _LOOKS.items():
        line = {"color": look["color"], "linestyle": look["linestyle"], "linewidth": 1.8}
        axes.step(excess.index, excess[name], where="post", label=name, **line)
    axes.set_yscale("symlog", linthresh=_LINEAR_BELOW, linscale=0.5)
    axes.set_ylim(-_LINEAR_BELOW / 10, max(_CONTOURS[-1], 2 * excess.iloc[-1].max()))
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1, decimals=0))
    style.dress(axes, "Best loss so far (median over runs)", "evaluations", "above the lowest loss")
