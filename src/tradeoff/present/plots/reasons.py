"""One row's reasons, as steps from the baseline to its prediction."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tradeoff.base.words import number
from tradeoff.present.plots import style
from tradeoff.present.plots.layout import figure_of
from tradeoff.present.summaries.model import RowReasons

_SHOWN = 9  # columns; the others are one step together


def reasons_figure(reasons: RowReasons, ax: Any) -> Figure:
    return figure_of([partial(_draw, reasons=reasons)], ax=ax)


def _draw(axes: Any, reasons: RowReasons) -> None:
    order = np.argsort(-np.abs(reasons.parts), kind="stable")
    order = order[reasons.parts[order] != 0]
    shown, rest = np.split(order, [_SHOWN if len(order) > _SHOWN + 1 else len(order)])
    names = [
        f"{style.literal(reasons.columns[k], 20)} = {style.literal(reasons.cells[k], 14)}"
        for k in shown
    ]
    steps = reasons.parts[shown]
    if len(rest):
        names.append(f"{len(rest):,} other columns")
        steps = np.append(steps, reasons.parts[rest].sum())
    ends, places = reasons.baseline + np.cumsum([0, *steps]), -np.arange(len(steps))
    colours = [style.ORANGE if step > 0 else style.BLUE for step in steps]
    axes.barh(places, steps, left=ends[:-1], color=colours, height=0.6)
    axes.vlines(ends[1:-1], places[1:], places[:-1], color=style.GREY, linewidth=0.8)
    for place, step, end in zip(places, steps, np.maximum(ends[:-1], ends[1:]), strict=True):
        beside = {"xytext": (3, 0), "textcoords": "offset points", "va": "center"}
        axes.annotate(
            f"{'+' if step > 0 else ''}{number(float(step), 2)}",
            (end, place),
            fontsize=8.5,
            **beside,
        )
    for end, name, line in (ends[0], "baseline", ":"), (ends[-1], "prediction", "--"):
        label = f"{name} {number(float(end), 4)}"
        axes.axvline(end, color=style.GREY, linestyle=line, linewidth=1.2, label=label, zorder=0.9)
    axes.set_yticks(places, names)
    if width := np.ptp(ends):
        axes.set_xlim(ends.min() - 0.05 * width, ends.max() + 0.2 * width)
    style.dress(axes, "Why this prediction", reasons.quantity, "")
    axes.grid(axis="y", visible=False)
