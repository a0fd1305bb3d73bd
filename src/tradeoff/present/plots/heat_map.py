"""The validation error over two hyperparameters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colors, ticker

from tradeoff.base.words import setting
from tradeoff.present.plots import style, ticks
from tradeoff.present.plots.curves import axis_name
from tradeoff.present.summaries.validation import ScoreTable
from tradeoff.present.text.common import mean_loss_name
from tradeoff.search.profile import Role, Roles, distinct_values, is_numeric, role_of


def _levels(table: pd.DataFrame, name: str, roles: Roles) -> tuple[Any, list[str], Role]:
    """Each row's place along an axis, the labels of the places, and the role of the name."""
    values = table[name]
    if is_numeric(values):
        role = role_of(table, name, roles)
        sign = -1 if role == "stiffens" else 1
        codes, levels = pd.factorize(sign * values, sort=True)
        return codes, [setting(sign * level, 2) for level in levels.tolist()], role
    codes, levels = distinct_values(values)
    return codes, [style.literal(str(level), 12) for level in levels], "unknown"


def draw_heat_map(
    axes: Any, scores: ScoreTable, names: Sequence[str], word: str, title: str
) -> None:
    """Colours stop at four times the lowest error, so that one wild value hides nothing."""
    table, loss, roles = scores.table, scores.loss, scores.roles
    across, x_labels, x_role = _levels(table, names[0], roles)
    down, y_labels, y_role = _levels(table, names[1], roles)
    errors = np.full((len(y_labels), len(x_labels)), np.nan)
    np.fmin.at(errors, (down, across), table[f"cv_{loss.column}"].to_numpy())
    low, high = max(np.nanmin(errors), 1e-300), np.nanmax(errors)
    scale = colors.LogNorm(low, max(min(high, 4 * low), 1.001 * low))
    image = axes.imshow(errors, cmap="viridis_r", norm=scale, origin="lower", aspect="auto")
    bar = axes.figure.colorbar(image, ax=axes, extend="max" if high > 4 * low else "neither")
    places = np.geomspace(low, scale.vmax or low, 5)
    bar.set_ticks(places, labels=[setting(float(each)) for each in places], fontsize=9)
    bar.ax.yaxis.set_minor_locator(ticker.NullLocator())
    bar.set_label(f"validation {mean_loss_name(loss)}", fontsize=10)
    x_step, y_step = -(-len(x_labels) // 6), -(-len(y_labels) // 9)
    ticks.name_ticks(axes, range(0, len(x_labels), x_step), x_labels[::x_step])
    axes.set_yticks(range(0, len(y_labels), y_step), y_labels[::y_step])
    place = table.index.get_loc(scores.marked)
    style.mark(axes, across[place], down[place], word)
    style.dress(axes, title, axis_name(names[0], x_role), axis_name(names[1], y_role))
    axes.grid(visible=False)
