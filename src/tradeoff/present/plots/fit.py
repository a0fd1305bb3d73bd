"""A fitted model beside the data."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import ticker

from tradeoff.base.arrays import Floats
from tradeoff.base.timeline import Timeline
from tradeoff.present.plots import style, ticks
from tradeoff.present.plots.conditions import conditions_title, draw_conditions
from tradeoff.present.summaries.model import Effect
from tradeoff.present.summaries.selection import Agreement, Forecasts
from tradeoff.present.text.dates import zone_words

_BAND = "90% of new rows"
_SHOWN_TIMES = 6  # labels of an ordered category
_NAMED_HOURS = 8
_CROWDED = 300  # points in a panel
_MOST_DECADES = 7  # that have a tick each
_NARROW_LOG_AXIS = 10  # within this ratio, ticks at 1, 2 and 5 would be too few


def dots(axes: Any, x: Floats, y: Floats, label: str) -> None:
    if not len(x):
        return
    faint = float(np.clip(12 / np.sqrt(len(x)), 0.2, 0.8))
    look = {
        "markersize": 3.5,
        "markeredgewidth": 0,
        "alpha": faint,
        "rasterized": len(x) > _CROWDED,
    }
    axes.plot(x, y, "o", color=style.GREY, label=label, **look)


def time_axis(axes: Any, timeline: Timeline) -> None:
    if labels := timeline.labels:
        places = range(0, len(labels), -(-len(labels) // _SHOWN_TIMES))
        ticks.name_ticks(axes, places, [style.literal(labels[place], 10) for place in places])
    elif timeline.kind == "number":
        _round_ticks(axes, timeline.values)
    ticks.time_ticks(axes, timeline.kind)


def _round_ticks(axes: Any, x: Floats) -> None:
    whole = bool(len(x) and (x % 1 == 0).all())
    axes.xaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole))


def _draw_points(axes: Any, effect: Effect) -> None:
    if not effect.pooled:
        jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(effect.x)) if effect.levels else 0
        dots(axes, effect.x + jitter, effect.y, "data" if effect.alone else "adjusted data")
    elif len(effect.x):
        label = "observed, in bins" if effect.alone else "observed, adjusted"
        axes.plot(_beside(effect), effect.y, "o", label=label, **_pooled_look(style.GREY))


def _beside(effect: Effect) -> Floats:
    """Where pooled points stand: at a level, clear of the fit's own mark."""
    return effect.x + 0.1 if effect.levels else effect.x


def _pooled_look(colour: str) -> dict[str, Any]:
    return {"color": colour, "markerfacecolor": "none", "markersize": 5, "zorder": 3}


def _draw_curve(axes: Any, effect: Effect) -> None:
    """The levels of a date's part follow each other, so a line joins them."""
    if effect.levels and not effect.part:
        axes.plot(effect.grid, effect.curve, "D", color=style.BLUE, label="fit")
        if effect.band is not None:
            axes.vlines(effect.grid, *effect.band, color=style.BLUE, label=_BAND)
        return
    axes.plot(effect.grid, effect.curve, color=style.BLUE, linewidth=2.2, label="fit")
    if effect.band is not None:
        axes.fill_between(effect.grid, *effect.band, label=_BAND, **style.band())


def _draw_classes(axes: Any, effect: Effect) -> None:
    """A line for each class, or filled marks at levels. Hollow marks are the observed shares."""
    for each, look in zip(effect.classes, style.CLASS_LOOKS, strict=False):
        line = look | (
            {"linestyle": "none"} if effect.levels and not effect.part else {"marker": "none"}
        )
        axes.plot(effect.grid, each.curve, linewidth=2, label=style.legend_text(each.name), **line)
        axes.plot(_beside(effect), each.y, look["marker"], **_pooled_look(look["color"]))


def _log_axes(axes: Any, x: bool, y: bool) -> None:
    """After the drawing, since the ticks depend on how far an axis reaches."""
    for wanted, set_scale, axis in (
        (x, axes.set_xscale, axes.xaxis),
        (y, axes.set_yscale, axes.yaxis),
    ):
        if wanted:
            set_scale("log")
            axes.autoscale_view()
            low, high = axis.get_view_interval()
            if high > _NARROW_LOG_AXIS * low:
                style.log_ticks(axis)
            else:
                axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
                axis.set_major_formatter(ticks.Numbers())
                axis.set_minor_locator(ticker.NullLocator())


def scale_like(axes: Any, effect: Effect) -> None:
    """Give the axis of x the scale of this effect's."""
    if not effect.lowest_dose:
        _log_axes(axes, effect.log_x, False)
        return
    # The blanks stand at 0, on a linear piece as long as half a decade.
    low, high = effect.lowest_dose, effect.grid[-1]
    axes.set_xscale("symlog", linthresh=low, linscale=0.5)
    axes.set_xlim(-0.3 * low, high * (high / low) ** 0.05)
    powers = np.arange(np.ceil(np.log10(low)), np.floor(np.log10(high)) + 1)
    ticks.number_ticks(axes.xaxis, [0, *10 ** powers[:: 1 + len(powers) // _MOST_DECADES]])


def _name_levels(axes: Any, effect: Effect) -> None:
    names, step = [style.literal(level, 16) for level in effect.levels], 1
    if effect.part == "hour":
        names, step = [name.partition(":")[0] for name in names], -(-len(names) // _NAMED_HOURS)
    elif effect.part:
        names = [name[:3] for name in names]
    ticks.name_ticks(axes, effect.grid[::step], names[::step])
    axes.set_xlim(-0.5, len(names) - 0.5)


def draw_effect(axes: Any, effect: Effect) -> None:
    title, across = f"Effect of {effect.feature}", effect.feature
    if effect.alone:
        title = "The fit over the data"
    elif effect.part:
        title = f"{effect.part.capitalize()} of {effect.feature}"
    if effect.part and effect.levels:
        across = "month" if effect.part == "season" else effect.part + zone_words(effect)
    elif effect.unshown:
        across += f" ({len(effect.levels)} commonest of {len(effect.levels) + effect.unshown:,})"
    if effect.conditions:
        draw_conditions(axes, effect)
        title = conditions_title(effect)
    elif effect.classes:
        _draw_classes(axes, effect)
    else:
        _draw_points(axes, effect)
        _draw_curve(axes, effect)
    if effect.levels:
        _name_levels(axes, effect)
    elif not effect.log_x:
        _round_ticks(axes, effect.x)
    if effect.pooled:
        axes.update_datalim([(effect.grid[0], 0)])  # so that a slight effect looks slight
        axes.autoscale_view()
    scale_like(axes, effect)
    _log_axes(axes, False, effect.log_y)
    if not effect.levels:
        ticks.time_ticks(axes, effect.kind)
    style.dress(axes, title, across, "probability" if effect.classes else effect.target)


def effect_panel(effect: Effect) -> Callable[[Any], None]:
    return lambda axes: draw_effect(axes, effect)


def _which_rows(agreement: Agreement) -> str:
    return "held-out rows" if agreement.held_out else "training rows"


def draw_agreement(axes: Any, agreement: Agreement) -> None:
    predicted, observed, target = agreement.predicted, agreement.observed, agreement.target
    title = f"Predictions for {_which_rows(agreement)}"
    dots(axes, predicted, observed, "")
    ends = [observed.min(), observed.max()]
    axes.plot(ends, ends, color=style.BLUE, linewidth=1.8, label="perfect prediction")
    _log_axes(axes, agreement.log, agreement.log)
    style.dress(axes, title, f"predicted {target}", f"observed {target}")


def draw_forecasts(axes: Any, forecasts: Forecasts) -> None:
    times, predicted = forecasts.times.values, forecasts.predicted
    dots(axes, times, forecasts.observed, "observed")
    rows = np.argsort(times)
    # Through many times, a line that follows the weekdays would paint over what was observed.
    mark = "." if len(times) >= _CROWDED else "-" if len(np.unique(times)) == len(times) else "x"
    look = {"color": style.BLUE, "linewidth": 1.6, "markersize": 2.5 if mark == "." else 4}
    axes.plot(times[rows], predicted[rows], mark, label="predicted from earlier rows", **look)
    _log_axes(axes, False, forecasts.log)
    time_axis(axes, forecasts.times)
    style.dress(axes, "Forecasts over time", forecasts.times.name, forecasts.target)


def draw_residuals(axes: Any, agreement: Agreement) -> None:
    predicted, observed, target = agreement.predicted, agreement.observed, agreement.target
    title = f"Residuals of {_which_rows(agreement)}"
    log = agreement.log
    dots(axes, predicted, observed / predicted if log else observed - predicted, "")
    axes.axhline(1 if log else 0, color=style.BLUE, linewidth=1.8)
    _log_axes(axes, log, log)
    style.dress(axes, title, f"predicted {target}", f"observed {'/' if log else '−'} predicted")
