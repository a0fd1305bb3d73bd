"""The figures of validations and selections."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure

from tradeoff.views.complexity import profile, varying
from tradeoff.views.plots import style
from tradeoff.views.plots.curves import draw_validation
from tradeoff.views.plots.heat_map import draw_heat_map


def figure_of(panels: Sequence[Callable[[Any], None]], columns: int = 3) -> Figure:
    columns = min(columns, len(panels))
    rows = -(-len(panels) // columns)
    figure = style.canvas(rows, columns)
    for place, panel in enumerate(panels, start=1):
        panel(figure.add_subplot(rows, columns, place))
    return figure


def draw_scores(
    axes: Any, table: pd.DataFrame, names: Sequence[str], chosen: int, word: str, title: str
) -> None:
    """A heat map for a full grid in two hyperparameters, or else the curve through the choice."""
    changing = varying(table, names)
    cells = np.prod([table[name].map(repr).nunique() for name in changing], dtype=float)
    if len(changing) == 2 and cells <= len(table):
        draw_heat_map(axes, table, changing, chosen, word, title)
    else:
        draw_validation(axes, profile(table, names, chosen), chosen, word, title)


def draw_families(axes: Any, best: pd.DataFrame, chosen: str) -> None:
    """Each family's lowest validation error, as RMSE with one standard error."""
    best = best.sort_values("cv_mse", ascending=False)
    rmse, places = np.sqrt(best.cv_mse.to_numpy()), np.arange(len(best))
    spread = np.sqrt((best.cv_mse + best.cv_se).to_numpy()) - rmse
    axes.errorbar(rmse, places, xerr=spread, fmt="o", color=style.BLUE, capsize=3)
    own = (best.family == chosen).to_numpy()
    style.mark(axes, rmse[own], places[own], "chosen family")
    axes.set_yticks(places, [style.literal(name, 24) for name in best.family])
    axes.set_ylim(-0.6, len(best) - 0.4)
    if rmse.max() > 20 * rmse.min() > 0:
        axes.set_xscale("log")
        style.log_ticks(axes.xaxis)
    style.dress(axes, "The best of each family", "validation RMSE ± 1 standard error", "")


def draw_search(axes: Any, searches: Sequence[tuple[str, Any, Any]]) -> None:
    """For each search its name, and each candidate's evaluation and error."""
    looks = zip(
        itertools.cycle([style.BLUE, style.ORANGE, style.GREEN, style.PINK, style.SKY, style.GREY]),
        itertools.cycle("os^Dv"),
    )
    drawn = []
    for (name, evaluations, errors), (colour, marker) in zip(searches, looks, strict=False):
        lowest = pd.Series(errors).groupby(evaluations + 1).min()
        axes.plot(
            lowest, marker, color=colour, markersize=4, alpha=0.6, label=style.literal(name, 28)
        )
        axes.step(lowest.index, lowest.cummin().ffill(), where="post", color=colour)
        drawn.append(lowest.to_numpy())
    errors = np.concatenate(drawn)
    style.error_scale(axes, errors, np.nanmin(errors), 0.5)
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
    style.dress(axes, "The search, and its best so far", "evaluation", "validation error")
