"""A fitted model beside the data."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import dates, ticker

from tradeoff.base.types import Floats
from tradeoff.views.effect import Effect
from tradeoff.views.plots import style


def _dots(axes: Any, x: Floats, y: Floats, label: str) -> None:
    if not len(x):
        return
    faint = float(np.clip(12 / np.sqrt(len(x)), 0.2, 0.8))
    look = {"markersize": 3.5, "markeredgewidth": 0, "alpha": faint, "rasterized": len(x) > 300}
    axes.plot(x, y, "o", color=style.GREY, label=label, **look)


def draw_effect(axes: Any, effect: Effect) -> None:
    label = "data" if effect.alone else "adjusted data"
    if effect.levels:
        jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(effect.x))
        _dots(axes, effect.x + jitter, effect.y, label)
        bars = None if effect.band is None else np.abs(effect.band - effect.curve)
        axes.errorbar(effect.grid, effect.curve, bars, fmt="D", color=style.BLUE, label="fit")
        slanted = sum(map(len, effect.levels)) > 36
        names = [style.literal(level, 16) for level in effect.levels]
        axes.set_xticks(
            effect.grid, names, rotation=35 * slanted, ha="right" if slanted else "center"
        )
    else:
        _dots(axes, effect.x, effect.y, label)
        axes.xaxis.set_major_locator(
            ticker.MaxNLocator(
                5, steps=[1, 2, 5, 10], integer=bool((effect.x % 1 == 0).all() and len(effect.x))
            )
        )
        axes.plot(effect.grid, effect.curve, color=style.BLUE, linewidth=2.2, label="fit")
        if effect.band is not None:
            look = {"color": style.SKY, "alpha": 0.3, "linewidth": 0, "label": "90% of new rows"}
            axes.fill_between(effect.grid, *effect.band, **look)
    if effect.dates:
        locator = dates.AutoDateLocator(maxticks=7, minticks=3)
        axes.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
    title = "The fit over the data" if effect.alone else f"Effect of {effect.feature}"
    style.dress(axes, title, effect.feature, effect.target)


def effect_panel(effect: Effect) -> Callable[[Any], None]:
    return lambda axes: draw_effect(axes, effect)


def draw_agreement(axes: Any, predicted: Floats, observed: Floats, target: str, title: str) -> None:
    _dots(axes, predicted, observed, "")
    ends = [observed.min(), observed.max()]
    axes.plot(ends, ends, color=style.BLUE, linewidth=1.8, label="perfect prediction")
    style.dress(axes, title, f"predicted {target}", f"observed {target}")


def draw_forecasts(
    axes: Any, order: Floats, predicted: Floats, observed: Floats, target: str
) -> None:
    """`order` ranks the rows' times, and `predicted` is NaN for those that were only trained on."""
    _dots(axes, order + 1, observed, "observed")
    rows = np.argsort(order)
    single = len(np.unique(order)) == len(order)
    look = {"color": style.BLUE, "linewidth": 1.6, "markersize": 4}
    label = "predicted from earlier rows"
    axes.plot(order[rows] + 1, predicted[rows], "-" if single else "x", label=label, **look)
    axes.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=True))
    style.dress(axes, "Forecasts over time", "times, numbered in order", target)


def draw_residuals(axes: Any, predicted: Floats, observed: Floats, target: str, title: str) -> None:
    _dots(axes, predicted, observed - predicted, "")
    axes.axhline(0, color=style.BLUE, linewidth=1.8)
    style.dress(axes, title, f"predicted {target}", "observed − predicted")
