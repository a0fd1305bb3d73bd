"""The figures of a model, and a curve's checks: its residuals and its recoveries."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from tradeoff.base.errors import TradeoffError, one_of
from tradeoff.present.plots import style
from tradeoff.present.plots.conditions import condition_looks
from tradeoff.present.plots.fit import dots, effect_panel, scale_like
from tradeoff.present.plots.layout import Panel, figure_of
from tradeoff.present.summaries.checks import Checks
from tradeoff.present.summaries.model import ModelSummary, Residuals, Scatter

KINDS = ("residuals", "normal", "recovery", "checks")
_SCORE = "standardised residual"
_LEAST_REACH = 5  # percentage points either side of 100, so that a slight miss looks slight
_MOST_REACH = 100  # so that one standard on a plateau does not flatten all the others


def model_figure(summary: ModelSummary, kind: str, ax: Any) -> Figure:
    features = summary.problem.features
    if one_of("plot", kind, ["all", "fit", *features, *KINDS]) in ("all", "fit"):
        effects = summary.effects(None)[: 1 if kind == "fit" else None]
    elif kind in features:
        effects = summary.effects(features.index(kind))
    else:
        return _checks_figure(summary.residuals(), kind, ax)
    firsts = {effect.feature: effect for effect in reversed(effects)}
    if ax is not None and np.size(ax) == len(firsts):  # no room for a date's weaker parts
        effects = [effect for effect in effects if firsts[effect.feature] is effect]
    return figure_of([effect_panel(effect) for effect in effects], ax=ax)


def _checks_figure(residuals: Residuals, kind: str, ax: Any) -> Figure:
    """One panel, or for "checks" the fit and all that there are."""
    panels = check_panels(residuals, recovery=kind == "recovery")
    if kind == "checks":
        shown = [effect_panel(residuals.fit), *panels.values()]
        return figure_of(shown, columns=2 if len(shown) == 4 else 3, ax=ax)
    if kind not in panels:
        raise TradeoffError(
            "Recovery needs a few standards, none below 0 and the highest at least twice the "
            "lowest, and a curve that only rises or only falls. Use the plot 'residuals'."
        )
    return figure_of([panels[kind]], ax=ax)


def check_panels(residuals: Residuals, recovery: bool = False) -> dict[str, Panel]:
    """By kind. Unless any `recovery` is wanted, only that of a calibration is among them."""
    draws = {"residuals": _draw_residuals, "normal": _draw_normal}
    if residuals.checks.shows_recovery or (recovery and residuals.checks.recovery):
        draws["recovery"] = _draw_recovery
    return {kind: partial(draw, residuals=residuals) for kind, draw in draws.items()}


def _name_outliers(axes: Any, points: Scatter, checks: Checks) -> None:
    x, y, rows, _ = points
    marked = np.flatnonzero(np.isin(rows, [each.row for each in checks.outliers or ()]))
    if not len(marked):
        return
    axes.plot(x[marked], y[marked], "D", color=style.ORANGE, markersize=5, label="outlier")
    axes.margins(y=0.12)
    for k in marked:
        place = {"xytext": (0, 5), "textcoords": "offset points", "ha": "center"}
        axes.annotate(f"row {rows[k]:,}", (x[k], y[k]), fontsize=8.5, **place)


def _draw_scores(axes: Any, points: Scatter, conditions: int) -> None:
    """Each condition has the look of its curve."""
    if not conditions:
        dots(axes, points.x, points.y, "")
    for code, look in enumerate(condition_looks(conditions)):
        own, marks = points.conditions == code, {"linestyle": "none", "markeredgewidth": 0}
        axes.plot(points.x[own], points.y[own], markersize=4, alpha=0.8, **look | marks)


def _draw_residuals(axes: Any, residuals: Residuals) -> None:
    points, feature = residuals.against_x, residuals.checks.feature
    _draw_scores(axes, points, len(residuals.fit.conditions))
    axes.axhline(0, color=style.BLUE, linewidth=1.8)
    _name_outliers(axes, points, residuals.checks)
    scale_like(axes, residuals.fit)
    style.dress(axes, f"Residuals against {feature}", feature, _SCORE)


def _draw_normal(axes: Any, residuals: Residuals) -> None:
    points = residuals.against_quantiles
    _draw_scores(axes, points, len(residuals.fit.conditions))
    ends = [points.x.min(initial=-1), points.x.max(initial=1)]
    axes.plot(ends, ends, color=style.BLUE, linewidth=1.8, label="Gaussian noise")
    _name_outliers(axes, points, residuals.checks)
    style.dress(axes, "Normal plot", "Gaussian quantile", _SCORE)


def _draw_recovery(axes: Any, residuals: Residuals) -> None:
    x, percents = np.array([(each.x, each.percent) for each in residuals.checks.recovery], float).T
    axes.axhline(100, color=style.BLUE, linewidth=1.8)
    off_scale = abs(percents - 100) > _MOST_REACH
    axes.plot(x[~off_scale], percents[~off_scale], "o", color=style.INK, markersize=5)
    for at, percent in zip(x[off_scale], percents[off_scale], strict=True):
        side = np.sign(percent - 100)
        edge = at, 100 + side * _MOST_REACH
        axes.plot(*edge, "^" if side > 0 else "v", color=style.ORANGE, markersize=5)
        place = {"xytext": (0, side * 9), "textcoords": "offset points", "ha": "center"}
        axes.annotate(f"{percent:,.0f}%", edge, fontsize=8.5, va="center", **place)
    if (lost := np.isnan(percents) & (x > 0)).any():
        at_foot = {"transform": axes.get_xaxis_transform(), "label": "cannot be read back"}
        axes.plot(x[lost], np.full(lost.sum(), 0.04), "x", color=style.ORANGE, **at_foot)
    reach = 1.2 * np.clip(np.nanmax([0, *abs(percents - 100)]), _LEAST_REACH, _MOST_REACH)
    axes.set_ylim(100 - reach, 100 + reach)
    scale_like(axes, residuals.fit)
    style.dress(axes, "Each standard read back", residuals.checks.feature, "recovery, %")
