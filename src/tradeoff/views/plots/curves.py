"""Errors and their parts against complexity."""

from typing import Any

import numpy as np
from matplotlib import ticker

from tradeoff.views.complexity import Profile
from tradeoff.views.plots import style
from tradeoff.views.words import setting

_FEW = 16  # up to so many candidates get a dot each


def lay_out(axes: Any, line: Profile) -> str:
    """Set the x axis up, and return its label, which says which way flexibility grows."""
    if line.labels:
        step = -(-len(line.x) // 8)
        axes.set_xticks(line.x[::step], [style.literal(text, 12) for text in line.labels[::step]])
    elif line.log:
        axes.set_xscale("log")
        axes.autoscale_view()
        style.log_ticks(axes.xaxis)
    elif (line.x == line.x.round()).all():
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
    rows = line.rows
    training = (-rows.variance if "train_mse" not in rows.columns else rows.train_mse).dropna()
    if len(training) < 2 or line.name == "candidate":
        return line.name
    if training.iloc[-1] < training.iloc[0]:
        return f"{line.name}  (more flexible →)"
    return f"(← more flexible)  {line.name}"


def _draw(axes: Any, line: Profile, column: str, look: dict[str, Any]) -> None:
    dots = {"marker": "o", "markersize": 3} if len(line.x) <= _FEW and column != "noise" else {}
    axes.plot(line.x, line.rows[column], **(look | dots))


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
    word: str = "best",
) -> None:
    for column, look in looks.items():
        _draw(axes, line, column, look)
    lowest = line.rows.risk.loc[best]
    style.mark(axes, line.place(best), lowest, _choice(line, word, best))
    style.error_scale(axes, line.rows[list(looks)].to_numpy(), lowest)
    style.dress(axes, title, lay_out(axes, line), "mean squared error")


def draw_parts(axes: Any, line: Profile, best: int, title: str = "", word: str = "best") -> None:
    """Where the replicates can say nothing of bias², its estimate is not drawn."""
    looks = {name: style.LINES[name] for name in ("risk", "bias2", "variance", "noise")}
    rows = line.rows
    if "bias2_se" in rows:
        unknown = (rows.bias2 < 2 * rows.bias2_se) & (rows.bias2_se > 0.1 * rows.risk.loc[best])
        line = line._replace(rows=rows.assign(bias2=rows.bias2.clip(lower=0).mask(unknown)))
    _against_complexity(axes, line, best, looks, title or "Risk = bias² + variance + noise", word)


def draw_errors(axes: Any, line: Profile, best: int, wild: bool = False) -> None:
    """With `wild`, the median and quantiles stand beside a mean that a few replicates make."""
    looks = {"risk": style.LINES["risk"] | {"label": "test error"}}
    if wild:
        looks["risk_median"] = {"color": style.PINK, "linewidth": 1.8, "label": "median, 5 to 95%"}
        band = line.rows.risk_q05, line.rows.risk_q95
        axes.fill_between(line.x, *band, color=style.PINK, alpha=0.2, linewidth=0)
    looks |= {name: style.LINES[name] for name in ("train_mse", "noise")}
    _against_complexity(axes, line, best, looks, "Training and test error")


def draw_validation(axes: Any, line: Profile, chosen: int, word: str, title: str) -> None:
    rows = line.rows
    low, high = rows.cv_mse - rows.cv_se, rows.cv_mse + rows.cv_se
    if len(rows) > 1:
        floor = np.maximum(low, rows.cv_mse / 10)
        axes.fill_between(line.x, floor, high, color=style.SKY, alpha=0.3, linewidth=0)
    else:
        axes.errorbar(line.x, rows.cv_mse, rows.cv_se, color=style.SKY, linewidth=4)
    label = "validation ± 1 SE"
    _draw(axes, line, "cv_mse", style.LINES["risk"] | {"label": label})
    _draw(axes, line, "train_mse", style.LINES["train_mse"])
    style.mark(axes, line.place(chosen), rows.cv_mse.loc[chosen], _choice(line, word, chosen))
    style.error_scale(axes, np.append(high, rows.train_mse), rows.cv_mse.loc[chosen], 0.1)
    style.dress(axes, title, lay_out(axes, line), "mean squared error")


def draw_along(axes: Any, rows: Any, x: str, title: str) -> None:
    """One candidate's parts at each input."""
    rows = rows.sort_values(x)
    parts = ["risk", "bias2", "variance", "noise"]
    dots = {"marker": "o", "markersize": 3} if len(rows) <= 30 else {}
    for name in parts:
        axes.plot(rows[x], rows[name], **(style.LINES[name] | (dots if name != "noise" else {})))
    style.error_scale(axes, rows[parts].to_numpy(), rows.risk.median())
    style.dress(axes, title, x, "squared error")
