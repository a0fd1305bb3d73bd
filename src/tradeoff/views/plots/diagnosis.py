"""The figures of a diagnosis."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker

from tradeoff.base.estimate import Estimate
from tradeoff.views.complexity import profile
from tradeoff.views.diagnosis_text import PARTS, shares
from tradeoff.views.plots import style
from tradeoff.views.plots.curves import draw_parts
from tradeoff.views.text import Facts


def draw_shares(axes: Any, facts: Facts) -> None:
    for place, (name, share) in enumerate(shares(facts).items()):
        axes.barh(place, share["value"], 0.55, color=style.LINES[name]["color"], alpha=0.8)
        label = "" if place else "range"
        axes.plot([share["low"], share["high"]], [place] * 2, "|-", color=style.INK, label=label)
    labels = [f"{PARTS[name]}\n{share['value']:.0%}" for name, share in shares(facts).items()]
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlim=(0, 1.02), ylim=(2.6, -0.6))
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    style.dress(axes, "What the error is made of", "share of the squared error", "")


def _columns(estimates: Mapping[float, Estimate]) -> Any:
    return np.array([(k, each.value, each.low, each.high) for k, each in estimates.items()]).T


def draw_learning(
    axes: Any, facts: Facts, measured: Mapping[float, Estimate], ahead: Mapping[float, Estimate]
) -> None:
    """`measured` holds errors and `ahead` ratios to today's, each by the multiple of the data."""
    count, risk, noise = facts["units"]["count"], facts["risk"]["value"], facts["noise"]["value"]
    sizes, value, low, high = _columns(measured)
    bars = [value - low, high - value]
    axes.errorbar(
        sizes * count, value, bars, fmt="o-", color=style.INK, capsize=3, label="measured"
    )
    multiples, *ratios = _columns(ahead)
    middle, least, most = (ratio * risk for ratio in ratios)
    axes.plot(multiples * count, middle, "--", color=style.BLUE, linewidth=2, label="forecast")
    axes.fill_between(multiples * count, least, most, color=style.SKY, alpha=0.3, linewidth=0)
    axes.axhline(noise, **style.LINES["noise"])
    style.mark(axes, count, risk, "today")
    axes.set_xscale("log")
    ticks = [round(count * multiple) for multiple in (0.25, 0.5, 1, 2, 4)]
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    style.error_scale(axes, np.concatenate([high, most, least, [noise]]), risk, 0.1)
    style.dress(axes, "Would more data help?", f"{facts['units']['name']}s", "mean squared error")


def draw_complexity(axes: Any, table: pd.DataFrame, names: Sequence[str], own: int) -> None:
    draw_parts(axes, profile(table, names, own), own, "The parts against complexity", "this model")
