"""The curves of several conditions in one panel."""

from typing import Any

import numpy as np
from matplotlib import colormaps

from tradeoff.present.plots import style
from tradeoff.present.summaries.model import Effect

_MOST_NAMED = 12  # a longer legend would crowd out the curves


def condition_looks(count: int) -> list[dict[str, Any]]:
    """A few have a colour, a line and a marker each. Many run through a scale of colours."""
    looks = style.CLASS_LOOKS
    if count <= len(looks):
        return looks[:count]
    colours = colormaps["viridis"](np.linspace(0, 0.9, count))
    return [looks[k % len(looks)] | {"color": colour} for k, colour in enumerate(colours)]


def draw_conditions(axes: Any, effect: Effect) -> None:
    """The bands do not set the axis, since that of one flat curve may be endless."""
    count, few = len(effect.conditions), len(effect.conditions) <= _MOST_NAMED
    pairs = list(zip(effect.conditions, condition_looks(count), strict=True))
    for each, look in pairs:
        line = look | ({"linewidth": 1.8} if few else {"linewidth": 0.8, "linestyle": "-"})
        axes.plot(each.grid, each.curve, **line | {"marker": "none"})
        dots = {"linestyle": "none", "markersize": 4 if few else 2, "markeredgewidth": 0}
        axes.plot(each.x, each.y, alpha=0.8, rasterized=not few, **look | dots)
        if few:
            axes.plot([], [], label=style.legend_text(each.name), markersize=4, **line)
    if effect.log_y:
        axes.set_yscale("log")
    axes.margins(y=0.1)
    axes.set_ylim(axes.get_ylim())
    for each, look in pairs:
        if each.band is not None:
            faint = {
                "alpha": min(0.18, 0.5 / np.sqrt(count)),
                "linewidth": 0,
                "rasterized": not few,
            }
            axes.fill_between(each.grid, *each.band, color=look["color"], **faint)


def conditions_title(effect: Effect) -> str:
    count = len(effect.conditions)
    curves = "Each curve" if count <= _MOST_NAMED else f"{count:,} curves, each"
    banded = effect.conditions[0].band is not None
    return f"{curves} with its {'90% confidence band' if banded else 'points'}"
