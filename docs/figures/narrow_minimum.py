"""Draws narrow-minimum.png: a grid of length scales that steps over the best one."""

from pathlib import Path

import numpy as np

from tradeoff import KernelRidge, Range, select, validate
from tradeoff.present.plots import style

LOW, HIGH, ALPHA = 0.008, 5, 0.1


def truth(x):
    return np.sin(2 * np.pi * x) + 0.45 * np.sin(22 * np.pi * x)


rng = np.random.default_rng(2)
x = np.sort(rng.random(80))
y = truth(x) + 0.3 * rng.normal(size=80)


def kernel(length_scales):
    return KernelRidge(alpha=ALPHA, length_scale=length_scales)


dense = validate(x, y, kernel(np.geomspace(LOW, HIGH, 300)), cv="loo").table
grid, descent = (
    select(x, y, kernel(values), cv="loo", search=search, rule="min", outer=None)
    for search, values in (
        ("grid", np.geomspace(LOW, HIGH, 5)),
        ("gradient", Range(LOW, HIGH, log=True)),
    )
)

figure = style.canvas(1, 3)
*curves, fits = figure.subplots(1, 3)
fits.plot(x, y, "o", color=style.GREY, markersize=3.5, markerfacecolor="white")
along = np.linspace(0, 1, 400)
fits.plot(along, truth(along), color=style.INK, linewidth=1, label="truth")
looks = (
    (grid, "grid", "A grid steps over the minimum", style.ORANGE, "--"),
    (descent, "descent", "A finer sweep, then a descent", style.BLUE, "-"),
)
for axes, (found, name, title, colour, dashes) in zip(curves, looks, strict=True):
    tried, best = found.table, found.table.loc[found.table.cv_mse.idxmin()]
    axes.semilogx(dense.length_scale, dense.cv_mse, color=style.INK)
    axes.plot(tried.length_scale, tried.cv_mse, "s", color=colour, label=f"{len(tried)} tried")
    style.mark(axes, best.length_scale, best.cv_mse, f"chosen, with error {best.cv_mse:.3f}")
    style.log_ticks(axes.xaxis)
    style.dress(axes, title, "length scale", "leave-one-out error")
    label = f"{name}: length scale {best.length_scale:.2g}"
    fits.plot(along, found.predict(along), color=colour, linestyle=dashes, label=label)
style.dress(fits, "The fits at the chosen length scales", "x", "y")
style.save_figure(figure, Path(__file__).with_name("narrow-minimum.png"))
