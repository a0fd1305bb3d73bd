"""How selection criteria score, what they pick, and what that costs."""

import itertools
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tradeoff.base.errors import one_of
from tradeoff.base.words import setting
from tradeoff.present.plots import style
from tradeoff.present.plots.curves import lay_out
from tradeoff.present.plots.layout import Panel, figure_of
from tradeoff.present.summaries.criteria import CriteriaSummary
from tradeoff.present.text.common import loss_name, mean_loss_name
from tradeoff.present.text.criteria import criterion_name
from tradeoff.search.profile import Profile, profile

_AMBER, _PURPLE = "#E69F00", "#5D3A9B"  # so that the eight default criteria have a colour each
_COLOURS = style.GREEN, style.PINK, style.BLUE, style.SKY, style.GREY, style.ORANGE, _AMBER, _PURPLE
_DASHES, _MARKERS = ("--", "-.", "-", ":"), "os^DvP*X"
_MOST_MARKED = 16  # candidates; more markers would hide the lines
_REACH = 2.5  # the curves are shown up to this many times the lowest risk, where the choice is made
_WIDEST_DOT, _ROW_OF_DOTS = 17, 240  # points: one dot's diameter, and the width that all share
_LINEAR_SPAN = 30  # regrets further apart than this factor need a logarithmic axis


def criteria_panels(summary: CriteriaSummary) -> dict[str, list[Panel]]:
    """By the kind of plot."""
    draws = {"curves": draw_curves, "picks": draw_picks, "regret": draw_regret}
    panels: dict[str, Panel] = {
        kind: partial(draw, summary=summary) for kind, draw in draws.items()
    }
    return {"all": list(panels.values())} | {kind: [panel] for kind, panel in panels.items()}


def criteria_figure(summary: CriteriaSummary, kind: str, ax: Any = None) -> Figure:
    kinds = criteria_panels(summary)
    return figure_of(kinds[one_of("plot", kind, list(kinds))], ax=ax)


def _curves(summary: CriteriaSummary) -> dict[str, pd.DataFrame]:
    """Each criterion's rows, indexed by the candidate's number."""
    groups = summary.curves.groupby("criterion", sort=False)
    return {criterion_name(str(name)): rows.reset_index(drop=True) for name, rows in groups}


def _line(summary: CriteriaSummary) -> Profile:
    """The candidates along one hyperparameter, through the best."""
    rows = next(iter(_curves(summary).values())).assign(variance=np.nan)  # not measured here
    return profile(rows, summary.hyperparameters, summary.best, summary.roles)


def _named(line: Profile, index: int) -> str:
    if line.name == "candidate":
        return f"candidate {line.place(index):.0f}"
    return f"{line.name} {setting(line.rows[line.name].loc[index])}"


def draw_curves(axes: Any, summary: CriteriaSummary) -> None:
    """Medians, since one wild fit can make a mean."""
    line, loss = _line(summary), summary.loss
    risk = line.rows.risk_median
    axes.plot(line.x, risk, **(style.LINES["risk"] | {"label": "true risk", "zorder": 4}))
    looks = zip(*map(itertools.cycle, (_COLOURS, _DASHES, _MARKERS)), strict=False)
    drawn = [risk]
    for (name, rows), (colour, dash, marker) in zip(_curves(summary).items(), looks, strict=False):
        drawn.append(rows.score_median[line.rows.index])
        look = {"color": colour, "linestyle": dash, "linewidth": 1.2, "markersize": 3}
        shown = marker if len(line.x) <= _MOST_MARKED else ""
        axes.plot(line.x, drawn[-1], marker=shown, label=style.literal(name, 14), **look)
    low, high = np.nanmin(drawn), min(np.nanmax(drawn), _REACH * risk.min())
    if high > max(low, _REACH * summary.rounding_floor):
        axes.set_ylim(max(low - 0.05 * (high - low), 0), high + 0.05 * (high - low))
    title = "What each criterion sees (medians)"
    style.dress(axes, title, lay_out(axes, line), mean_loss_name(loss), legend=False)
    tight = {"borderaxespad": 0, "columnspacing": 0.7, "labelspacing": 0.2, "handletextpad": 0.3}
    place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": -(-len(drawn) // 2)}
    axes.legend(fontsize=7.5, frameon=False, **tight, **place)


def draw_picks(axes: Any, summary: CriteriaSummary) -> None:
    """With several hyperparameters, a dot holds all the picks with that value of the one shown."""
    line, curves, best = _line(summary), _curves(summary), summary.best
    widest = min(_WIDEST_DOT, 2 * _ROW_OF_DOTS / len(line.x))
    for place, rows in enumerate(curves.values()):
        shares = rows.picked[line.rows.index]
        if len(line.x) < len(rows):
            totals = rows.picked.groupby(rows[line.name].map(repr)).sum()
            shares = line.rows[line.name].map(repr).map(totals).fillna(0)
        where = line.x, np.full(len(line.x), place)
        axes.scatter(*where, widest**2 * shares, style.BLUE, linewidths=0, zorder=3)
    word = "lowest mean" if summary.rivals else "best fixed"
    label = style.literal(f"{word}: {_named(line, best)}", 40)
    axes.axvline(line.place(best), color=style.ORANGE, linewidth=1.2, label=label)
    _list_criteria(axes, list(curves))
    style.dress(axes, "How often it picks each (dot area)", lay_out(axes, line), "")


def draw_regret(axes: Any, summary: CriteriaSummary) -> None:
    table, loss = summary.table, summary.loss
    settled, wild = table[table.settled], table[~table.settled]
    if len(settled):
        look = {"fmt": "o", "color": style.BLUE, "capsize": 3, "label": "mean ± SE"}
        axes.errorbar(settled.regret, settled.index, xerr=settled.regret_se, **look)
    if len(wild):
        look = {"color": style.BLUE, "markerfacecolor": "white", "label": "unsettled"}
        axes.plot(wild.regret, wild.index, "o", **look)
    axes.plot(table.regret_median, table.index, "D", color=style.ORANGE, ms=4, label="median")
    axes.axvline(0, color=style.GREY, linewidth=1)
    typical = table.regret_median.abs().median()
    if table.regret.max() > _LINEAR_SPAN * typical > 0:
        linear = 10 ** np.ceil(np.log10(typical))
        decades = np.log10(table.regret.max() / linear)
        axes.set_xscale("symlog", linthresh=linear, linscale=decades / 2)  # a third is linear
        axes.xaxis.get_major_locator().set_params(numticks=6)
        axes.autoscale_view()
    _list_criteria(axes, [criterion_name(name) for name in table.criterion])
    style.dress(axes, "What its picks cost", f"regret, in {loss_name(loss)}", "")


def _list_criteria(axes: Any, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), [style.literal(name, 16) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
