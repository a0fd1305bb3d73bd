"""The validation error over two hyperparameters."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colors, ticker

from tradeoff.views.complexity import is_numeric
from tradeoff.views.plots import style
from tradeoff.views.words import setting


def _levels(values: pd.Series) -> tuple[Any, list[str]]:
    if is_numeric(values):
        codes, levels = pd.factorize(values, sort=True)
        return codes, [setting(level, 2) for level in levels.tolist()]
    codes, levels = pd.factorize(values.map(str))
    return codes, [style.literal(level, 12) for level in levels]


def draw_heat_map(
    axes: Any, table: pd.DataFrame, names: Sequence[str], chosen: int, word: str, title: str
) -> None:
    """Colours stop at four times the lowest error, so that one wild value hides nothing."""
    (across, x_labels), (down, y_labels) = _levels(table[names[0]]), _levels(table[names[1]])
    errors = np.full((len(y_labels), len(x_labels)), np.nan)
    np.fmin.at(errors, (down, across), table.cv_mse.to_numpy())
    low, high = max(np.nanmin(errors), 1e-300), np.nanmax(errors)
    scale = colors.LogNorm(low, max(min(high, 4 * low), 1.001 * low))
    image = axes.imshow(errors, cmap="viridis_r", norm=scale, origin="lower", aspect="auto")
    bar = axes.figure.colorbar(image, ax=axes, extend="max" if high > 4 * low else "neither")
    ticks = np.geomspace(low, scale.vmax or low, 5)
    bar.set_ticks(ticks, labels=[setting(float(tick)) for tick in ticks], fontsize=9)
    bar.ax.yaxis.set_minor_locator(ticker.NullLocator())
    bar.set_label("validation error", fontsize=10)
    for axis, labels, most in ((axes.xaxis, x_labels, 6), (axes.yaxis, y_labels, 9)):
        step = -(-len(labels) // most)
        axis.set_ticks(range(0, len(labels), step), labels[::step])
    place = table.index.get_loc(chosen)
    style.mark(axes, across[place], down[place], word)
    style.dress(axes, title, names[0], names[1])
    axes.grid(visible=False)
