"""The figure of a model's check on later rows."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure

from tradeoff.base.errors import TradeoffError, one_of
from tradeoff.base.estimate import Estimate, mapped
from tradeoff.present.plots import style
from tradeoff.present.plots.fit import time_axis
from tradeoff.present.plots.layout import Panel, figure_of
from tradeoff.present.plots.outcomes import draw_calibration
from tradeoff.present.summaries.model_check import CheckSummary, OverTime
from tradeoff.present.text.model_check import error_name

KINDS = ("all", "error", "drift", "calibration", "shift")
_SHOWN_COLUMNS = 7


def check_figure(summary: CheckSummary, kind: str, ax: Any) -> Figure:
    panels = panels_of(summary)
    if one_of("plot", kind, KINDS) == "all":
        return figure_of(list(panels.values()), columns=2 if len(panels) == 4 else 3, ax=ax)
    if kind not in panels:
        lacking = "several times or dates" if summary.error else "the target"
        raise TradeoffError(f"The plot '{kind}' needs {lacking}, which this check did not have.")
    return figure_of([panels[kind]], ax=ax)


def panels_of(summary: CheckSummary) -> dict[str, Panel]:
    """By kind, those that these rows allow."""
    panels: dict[str, Panel] = {}
    if error := summary.error:
        panels["error"] = partial(_draw_error, summary=summary, now=error.mean_loss)
        if error.over_time:
            panels["error"] = partial(_draw_over_time, summary=summary, periods=error.over_time)
            panels["drift"] = partial(_draw_drift, summary=summary, periods=error.over_time)
        panels["calibration"] = partial(draw_calibration, outcomes=error.outcomes)
    return panels | {"shift": partial(_draw_shifts, summary=summary)}


def _draw_errors(
    axes: Any, summary: CheckSummary, x: Any, errors: list[Estimate], line: str
) -> None:
    """With their ranges, over the band of the promise."""
    loss = summary.problem.loss
    quoted = [mapped(each, loss.reported) for each in errors]
    values, lows, highs = np.array([(each.value, each.low, each.high) for each in quoted]).T
    top = min(highs.max(), 2 * values.max())
    axes.vlines(x, lows, highs, color=style.INK, linewidth=1)
    axes.plot(x, values, line, color=style.INK, markersize=5, label="new rows")
    if summary.promised:
        promised = mapped(summary.promised, loss.reported)
        axes.axhspan(promised.low, promised.high, **style.band())
        axes.axhline(promised.value, color=style.BLUE, linestyle="--", label="promised")
        top = max(top, promised.high)
    axes.set_ylim(0, 1.08 * top or 1)


def _draw_error(axes: Any, summary: CheckSummary, now: Estimate) -> None:
    _draw_errors(axes, summary, [0], [now], "o")
    axes.set_xticks([])
    style.dress(axes, "The error, with 90% ranges", "", error_name(summary))


def _along_time(axes: Any, summary: CheckSummary, title: str, y: str) -> None:
    assert summary.timeline
    time_axis(axes, summary.timeline)
    style.dress(axes, title, summary.timeline.name, y)


def _draw_over_time(axes: Any, summary: CheckSummary, periods: OverTime) -> None:
    _draw_errors(axes, summary, periods.times, periods.errors, "o-")
    _along_time(axes, summary, "The error over time, with 90% ranges", error_name(summary))


def _draw_drift(axes: Any, summary: CheckSummary, periods: OverTime) -> None:
    axes.axhline(0, color=style.BLUE, linestyle="--")
    axes.plot(periods.times, periods.misses, "o-", color=style.INK, markersize=5)
    if summary.error and summary.error.lean and (stretch := summary.error.lean.stretch):
        axes.axvspan(*stretch, label="one-sided", **style.band(style.ORANGE))
    _along_time(axes, summary, f"Residuals of {periods.quantity}", "mean of observed − predicted")


def _draw_shifts(axes: Any, summary: CheckSummary) -> None:
    """The share of each column's most changed cells or, with no comparison, of those outside."""
    by_outside = sorted(summary.shifts, key=lambda each: -each.outside)
    shown = (summary.compared or by_outside)[:_SHOWN_COLUMNS]
    places = -np.arange(len(shown))
    names = [style.literal(each.column, 26) for each in shown]
    if summary.compared:
        before, now, shifted = np.array([(s.training, s.now, s.shifted) for s in shown]).T
        axes.hlines(places, before, now, color=style.GREY, linewidth=1)
        axes.plot(before, places, "o", color=style.GREY, markerfacecolor="white", label="training")
        for own, look, label in (
            (0, style.CLASS_LOOKS[0], "now"),
            (1, style.CLASS_LOOKS[1], "shifted"),
        ):
            if (kept := shifted == own).any():
                axes.plot(now[kept], places[kept], label=label, **(look | {"linestyle": "none"}))
        names = [
            f"{name}: {style.literal(s.cells, 18)}" for name, s in zip(names, shown, strict=True)
        ]
    else:
        axes.barh(places, [each.outside for each in shown], color=style.BLUE, height=0.3)
    for place, name in zip(places, names, strict=True):  # inside, as ticks would squeeze the plot
        axes.text(-0.02, place + 0.22, name, fontsize=8.5, va="bottom")
    axes.set(xlim=(-0.04, 1.04), ylim=(places[-1] - 0.4, 0.8), yticks=[])
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    title = "Largest changes" if summary.compared else "Outside the training data"
    style.dress(axes, title, "share of the rows", "")
