"""The figures of a diagnosis."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure

from tradeoff.base.arrays import Floats
from tradeoff.base.errors import one_of
from tradeoff.base.estimate import Estimate
from tradeoff.present.plots import style, ticks
from tradeoff.present.plots.curves import draw_parts
from tradeoff.present.plots.layout import Panel, figure_of, subtitled
from tradeoff.present.summaries.diagnosis import DiagnosisSummary, Parts
from tradeoff.present.text.common import loss_name, mean_loss_name
from tradeoff.present.text.shares import shares

_MANY = 50_000  # rows, from which the ticks stand at round numbers
KINDS = ("all", "parts", "learning", "complexity")


def diagnosis_figure(summary: DiagnosisSummary, kind: str, ax: Any) -> Figure:
    """In the caller's axes a panel names its model, since another's may stand beside it."""
    kinds = _overview(summary) if one_of("plot", kind, KINDS) == "all" else [kind]
    name = "" if ax is None else summary.name
    return figure_of([subtitled(_panel(summary, each), name) for each in kinds], ax=ax)


def _overview(summary: DiagnosisSummary) -> list[str]:
    if summary.timed:
        return ["parts"]
    return ["parts", "learning", *(["complexity"] if summary.quick_to_vary() else [])]


def _panel(summary: DiagnosisSummary, kind: str) -> Panel:
    if kind == "parts":
        return partial(draw_shares, parts=summary.parts)
    if kind == "learning":
        return learning_panel(summary)
    line, own = summary.along_complexity()
    title, loss = "The parts against complexity", summary.parts.loss
    return partial(draw_parts, line=line, best=own, title=title, word="this model", loss=loss)


def draw_shares(axes: Any, parts: Parts) -> None:
    """A bar for each share, with its 90% range. An exact model has none."""
    found = [] if math.isnan(parts.shares["noise"].value) else shares(parts)
    for place, share in enumerate(found):
        value, low, high = share.percent / 100, share.low / 100, share.high / 100
        axes.barh(place, value, 0.55, color=style.LINES[share.part]["color"], alpha=0.8)
        axes.errorbar(
            value, place, xerr=[[value - low], [high - value]], color=style.INK, capsize=4
        )
    if not found:
        axes.text(0.5, 1, "The model is exact: there is no error to split.", ha="center")
    axes.set_yticks(range(len(found)), [f"{share.name}\n{share.percent}%" for share in found])
    axes.set(xlim=(0, 1.02), ylim=(len(parts.shares) - 0.4, -0.6))
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    style.dress(axes, "What the error is made of", f"share of the {loss_name(parts.loss)}", "")


def _columns(estimates: Mapping[float, Estimate]) -> Floats:
    """The multiples of the data, the values, the low ends and the high ends, (4, estimates)."""
    return np.array([(k, each.value, each.low, each.high) for k, each in estimates.items()]).T


def learning_panel(summary: DiagnosisSummary, quoted: bool = False) -> Panel:
    """In mean losses or, if `quoted`, in the figure that summaries quote, such as the RMSE."""
    return partial(_draw_learning, summary=summary, ahead=summary.forecasts(), quoted=quoted)


def _draw_learning(
    axes: Any, summary: DiagnosisSummary, ahead: Mapping[float, Estimate], quoted: bool
) -> None:
    loss, count, today = summary.parts.loss, summary.units.count, summary.parts.risk.value
    shown = np.vectorize(loss.reported) if quoted else np.asarray
    share = summary.parts.shares["noise"]
    ends = np.nan_to_num([1, share.value, share.low, share.high])
    risk, noise, *noise_range = shown(today * ends)
    sizes, *errors = _columns(summary.measured)
    value, low, high = shown(errors)
    bars = [value - low, high - value]
    axes.errorbar(
        sizes * count, value, bars, fmt="o-", color=style.INK, capsize=3, label="measured"
    )
    multiples, *ratios = _columns(ahead)
    middle, least, most = shown(today * np.array(ratios))
    axes.plot(multiples * count, middle, "--", color=style.BLUE, linewidth=2, label="forecast")
    axes.fill_between(multiples * count, least, most, **style.band())
    axes.axhline(noise, **style.LINES["noise"])
    axes.axhspan(*noise_range, **style.band(style.LINES["noise"]["color"], 0.7))
    style.mark(axes, count, risk, "today")
    axes.set_xscale("log")
    step = 4 if sizes.min() > 1 / 16 else 16  # a fit to a large table lies far beyond its sample
    powers = range(math.ceil(math.log(min(sizes.min(), 0.25), step)), round(math.log(16, step)) + 1)
    places = [round(count * step**power) for power in powers]
    ticks.number_ticks(axes.xaxis, [float(f"{t:.2g}") if count >= _MANY else t for t in places])
    style.error_scale(axes, np.concatenate([high, most, least, noise_range]), risk, 0.1)
    units = f"{summary.units.name}s"
    style.dress(
        axes, "Would more data help?", units, loss.label if quoted else mean_loss_name(loss)
    )
