"""Errors and their parts against complexity."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker

from tradeoff.base.arrays import Bools
from tradeoff.base.words import setting
from tradeoff.losses.loss import Loss
from tradeoff.losses.squared import SQUARED
from tradeoff.present.plots import style, ticks
from tradeoff.present.text.common import bias_name, loss_name, mean_loss_name
from tradeoff.search.profile import Profile, Role

_FEW = 16  # up to so many candidates get a dot each
_SAMPLED = "risk", "variance"  # the means that a few wild fits can unsettle
_UNSETTLED_REACH = 2.5  # times the lowest risk: how far such means may stretch an axis


def axis_name(name: str, role: Role) -> str:
    if role == "unknown":
        return name
    return f"{name}  (more {'averaging' if role == 'averages' else 'flexible'} →)"


def lay_out(axes: Any, line: Profile) -> str:
    """Set the x axis up so that flexibility rises to the right, and return its label."""
    if line.labels:
        step = -(-len(line.x) // 8)
        ticks.name_ticks(
            axes, line.x[::step], [style.literal(text, 12) for text in line.labels[::step]]
        )
    elif line.log:
        axes.set_xscale("log")
        axes.autoscale_view()
        style.log_ticks(axes.xaxis)
    elif (line.x == line.x.round()).all():
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
    axes.xaxis.set_inverted(line.role == "stiffens")
    return axis_name(line.name, line.role)


def plot_means(axes: Any, x: Any, rows: pd.DataFrame, column: str, look: dict[str, Any]) -> None:
    """A line, with a hollow dot on each mean that has not settled."""
    axes.plot(x, rows[column], **look)
    if column in _SAMPLED and (wild := ~_settled(rows)).any():
        hollow = {"markersize": 5, "markerfacecolor": "white", "color": look["color"], "zorder": 3}
        axes.plot(np.asarray(x)[wild], rows[column][wild], "o", **hollow)


def _settled(rows: pd.DataFrame) -> Bools:
    return rows.settled.to_numpy(bool) if "settled" in rows else np.ones(len(rows), bool)


def scale_to_settled(axes: Any, rows: pd.DataFrame, columns: list[str], lowest: float) -> None:
    """Means that have not settled may leave the y axis, or they would flatten all the others."""
    values, wild = rows[columns].to_numpy(float, copy=True), ~_settled(rows)
    values[wild] = np.minimum(values[wild], _UNSETTLED_REACH * lowest)
    style.error_scale(axes, values, lowest)


def error_label(loss: Loss, rows: pd.DataFrame) -> str:
    """Of the y axis, with a key to any hollow dots."""
    return mean_loss_name(loss) + ("" if _settled(rows).all() else "  (○ unsettled)")


def _draw(axes: Any, line: Profile, column: str, look: dict[str, Any]) -> None:
    dots = {"marker": "o", "markersize": 3} if len(line.x) <= _FEW and column != "noise" else {}
    plot_means(axes, line.x, line.rows, column, look | dots)


def _choice(line: Profile, word: str, index: int) -> str:
    if line.name == "candidate":
        return word
    return f"{word}: {line.name} {setting(line.rows[line.name].loc[index])}"


def _against_complexity(
    axes: Any,
    line: Profile,
    best: int,
    looks: dict[str, dict[str, Any]],
    title: str,
    loss: Loss,
    word: str,
) -> None:
    for column, look in looks.items():
        _draw(axes, line, column, look)
    lowest = line.rows.risk.loc[best]
    scale_to_settled(axes, line.rows, list(looks), lowest)
    style.mark(axes, line.place(best), lowest, _choice(line, word, best))
    style.dress(axes, title, lay_out(axes, line), error_label(loss, line.rows))


def part_looks(loss: Loss) -> dict[str, dict[str, Any]]:
    looks = {name: style.LINES[name] for name in ("risk", "bias2", "variance", "noise")}
    return looks | {"bias2": looks["bias2"] | {"label": bias_name(loss)}}


def _median_look(rows: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """The median stands beside a mean that has not settled."""
    if _settled(rows).all():
        return {}
    return {"risk_median": {"color": style.PINK, "linewidth": 1.8, "label": "median"}}


def draw_parts(
    axes: Any, line: Profile, best: int, title: str = "", word: str = "best", loss: Loss = SQUARED
) -> None:
    looks = part_looks(loss) | _median_look(line.rows)
    title = title or f"Risk = {bias_name(loss)} + variance + noise"
    _against_complexity(axes, line, best, looks, title, loss, word)


def draw_errors(axes: Any, line: Profile, best: int, loss: Loss, word: str = "best") -> None:
    looks = {"risk": style.LINES["risk"] | {"label": "test error"}}
    if median := _median_look(line.rows):
        looks["risk_median"] = median["risk_median"] | {"label": "median, 5-95%"}
        band = line.rows.risk_q05, line.rows.risk_q95
        axes.fill_between(line.x, *band, color=style.PINK, alpha=0.2, linewidth=0)
    looks |= {f"train_{loss.column}": style.LINES["train_mse"], "noise": style.LINES["noise"]}
    _against_complexity(axes, line, best, looks, "Training and test error", loss, word)


def draw_validation(
    axes: Any, line: Profile, loss: Loss, chosen: int, word: str, title: str
) -> None:
    rows, cv_column, train_column = line.rows, f"cv_{loss.column}", f"train_{loss.column}"
    errors = rows[cv_column]
    low, high = errors - rows.cv_se, errors + rows.cv_se
    if len(rows) > 1:
        floor = np.maximum(low, errors / 10)  # keeps the band above 0, for a logarithmic axis
        axes.fill_between(line.x, floor, high, color=style.SKY, alpha=0.3, linewidth=0)
    else:
        axes.errorbar(line.x, errors, rows.cv_se, color=style.SKY, linewidth=4)
    _draw(axes, line, cv_column, style.LINES["risk"] | {"label": "validation ± 1 SE"})
    _draw(axes, line, train_column, style.LINES["train_mse"])
    style.mark(axes, line.place(chosen), errors.loc[chosen], _choice(line, word, chosen))
    style.error_scale(axes, np.append(high, rows[train_column]), errors.loc[chosen], 0.1)
    style.dress(axes, title, lay_out(axes, line), mean_loss_name(loss))


def draw_along(axes: Any, rows: Any, x: str, title: str, loss: Loss) -> None:
    """One candidate's parts at each input."""
    rows = rows.sort_values(x)
    looks = part_looks(loss)
    dots = {"marker": "o", "markersize": 3} if len(rows) <= 30 else {}
    for name, look in looks.items():
        axes.plot(rows[x], rows[name], **(look | (dots if name != "noise" else {})))
    style.error_scale(axes, rows[list(looks)].to_numpy(), rows.risk.median())
    style.dress(axes, title, x, loss_name(loss))
