"""The curves of several conditions in one panel."""

from itertools import takewhile
from typing import Any

import numpy as np
from matplotlib import colormaps

from tradeoff.present.plots import style
from tradeoff.present.summaries.model import Effect

_MOST_NAMED = 12  # a longer legend would crowd out the curves
_PALEST = 0.7  # of the scale of colours; its yellow end is lost on a white page and on a dark one
_SAMPLED = 4  # of more, so many show how the colours run


def condition_looks(count: int) -> list[dict[str, Any]]:
    """A few have a colour, a line and a marker each. Many run through a scale of colours."""
    looks = style.CLASS_LOOKS
    if count <= len(looks):
        return looks[:count]
    colours = colormaps["viridis"](np.linspace(0, _PALEST, count))
    return [looks[k % len(looks)] | {"color": colour} for k, colour in enumerate(colours)]


def draw_conditions(axes: Any, effect: Effect) -> None:
    """A band is left out where it is taller than the panel, as that of a flat curve may be."""
    count, few = len(effect.conditions), len(effect.conditions) <= _MOST_NAMED
    pairs = list(zip(effect.conditions, condition_looks(count), strict=True))
    named = range(count) if few else np.linspace(0, count - 1, _SAMPLED).astype(int)
    labels = _told_apart([each.name for each in effect.conditions])
    for place, (each, look) in enumerate(pairs):
        line = look | ({"linewidth": 1.8} if few else {"linewidth": 0.8, "linestyle": "-"})
        axes.plot(each.grid, each.curve, **line | {"marker": "none"})
        dots = {"linestyle": "none", "markersize": 4 if few else 2, "markeredgewidth": 0}
        axes.plot(each.x, each.y, alpha=0.8, rasterized=not few, **look | dots)
        if place in named:
            axes.plot([], [], label=style.legend_text(labels[place]), markersize=4, **line)
    if effect.log_y:
        axes.set_yscale("log")
    axes.margins(y=0.1)
    low, high = axes.set_ylim(axes.get_ylim())
    for each, look in pairs:
        if each.band is not None:
            faint = style.band(look["color"], min(1, 2 / np.sqrt(count)))
            shown = np.ptp(each.band, axis=0) < high - low
            axes.fill_between(each.grid, *each.band, shown, rasterized=not few, **faint)


def _told_apart(labels: list[str]) -> list[str]:
    """Long labels lose the words that they all start with, since a legend cuts off their ends."""
    words = zip(*(label.split(" ")[:-1] for label in labels), strict=False)
    start = len(" ".join(each[0] for each in takewhile(lambda each: len(set(each)) == 1, words)))
    long = len(labels) > 1 and max(map(len, labels)) > style.LEGEND_CHARACTERS
    return [f"…{label[start:]}" if start and long else label for label in labels]


def conditions_title(effect: Effect) -> str:
    count, banded = len(effect.conditions), effect.conditions[0].band is not None
    curves = f"By {effect.by}" if count <= _MOST_NAMED else f"{count:,} curves by {effect.by}"
    return f"{curves}, with 90% confidence bands" if banded else curves
