"""Candidates, families and searches compared by their validation errors."""

import itertools
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure

from tradeoff.base.errors import one_of
from tradeoff.losses.loss import Loss
from tradeoff.present.plots import style
from tradeoff.present.plots.curves import draw_validation
from tradeoff.present.plots.heat_map import draw_heat_map
from tradeoff.present.plots.layout import figure_of
from tradeoff.present.summaries.selection import SearchTrace, Standing
from tradeoff.present.summaries.validation import ScoreTable, ValidationSummary
from tradeoff.search.profile import varying


def validation_figure(summary: ValidationSummary, kind: str, ax: Any) -> Figure:
    one_of("plot", kind, ("all", "curve"))
    title = f"{summary.family}, by {summary.method}"
    panel = partial(draw_scores, scores=summary.scores, word="lowest", title=title)
    return figure_of([panel], ax=ax)


def draw_scores(axes: Any, scores: ScoreTable, word: str, title: str) -> None:
    """A heat map for a full grid in two hyperparameters, or else the curve through the choice."""
    table, changing = scores.table, varying(scores.table, scores.hyperparameters)
    cells = np.prod([table[name].map(repr).nunique() for name in changing], dtype=float)
    if len(changing) == 2 and cells <= len(table):
        draw_heat_map(axes, scores, changing, word, title)
    else:
        draw_validation(axes, scores.line(), scores.loss, scores.marked, word, title)


def draw_families(axes: Any, standings: Sequence[Standing], loss: Loss, chosen: str) -> None:
    """The error that each family's best competed by, as it is quoted, with one standard error."""
    best = standings[::-1]
    errors, places = np.array([loss.reported(each.error) for each in best]), np.arange(len(best))
    spread = [loss.reported(each.error + each.standard_error) for each in best] - errors
    axes.errorbar(errors, places, xerr=spread, fmt="o", color=style.BLUE, capsize=3)
    own = np.array([each.family == chosen for each in best])
    style.mark(axes, errors[own], places[own], "chosen family")
    axes.set_yticks(places, [style.literal(each.family, 24) for each in best])
    axes.set_ylim(-0.6, len(best) - 0.4)
    if errors.max() > 20 * errors.min() > 0:
        axes.set_xscale("log")
        style.log_ticks(axes.xaxis)
    style.dress(axes, "The best of each family", f"validation {loss.label} ± 1 standard error", "")


def draw_blend(axes: Any, blend: Sequence[tuple[str, float]]) -> None:
    families, weights = zip(*blend, strict=True)
    places = np.arange(len(blend))[::-1]
    bars = axes.barh(places, weights, color=style.BLUE, height=0.6)
    axes.bar_label(bars, [f"{share:.0%}" for share in weights], padding=3)
    axes.set_yticks(places, [style.literal(family, 24) for family in families])
    axes.set_xlim(0, 1.12)
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    style.dress(axes, "What the blend is made of", "share of the prediction", "")


def draw_search(axes: Any, searches: Sequence[SearchTrace]) -> None:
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
