"""Draws k-fold.png: how five-fold validation deals twenty rows, and averages its five runs."""

from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap

from tradeoff import Polynomial, fit, simulate, validate
from tradeoff.data.splits.splitting import make_folds
from tradeoff.families.needs import dataset_for
from tradeoff.present.plots import style

ROWS, FOLDS, SEED = 20, 5, 0
TRAINED, HELD = "#C9E4F5", style.ORANGE

cubic = Polynomial(3)
rows = simulate(lambda x: np.sin(2 * np.pi * x), cubic, n=ROWS, noise_sd=0.3, design="fixed")
x, y = rows.sample(0).to_numpy().T
folds = make_folds(dataset_for([cubic], x, y)[0], FOLDS, SEED)
models = [fit(x[folds.train(run)], y[folds.train(run)], cubic) for run in range(FOLDS)]
errors = [
    np.mean((y[test] - model.predict(x[test])) ** 2)
    for model, test in zip(models, folds.tests, strict=True)
]
[score] = validate(x, y, cubic, cv=FOLDS, seed=SEED).table.itertuples()
assert np.isclose(np.mean(errors), score.cv_mse)

figure = style.Picture((12.9, 6), dpi=150, layout="constrained", facecolor="white")
grid = figure.add_gridspec(2, FOLDS, height_ratios=(1, 1))
runs = [f"run {run + 1}" for run in range(FOLDS)]

deal = figure.add_subplot(grid[0, :3])
held = [np.isin(np.arange(ROWS), test) for test in folds.tests]
deal.pcolormesh(
    np.arange(ROWS) + 1,
    range(FOLDS),
    held,
    cmap=ListedColormap([TRAINED, HELD]),
    edgecolor="white",
    linewidth=2,
)
for colour, label in ((TRAINED, "trains"), (HELD, "is held out")):
    deal.plot([], [], "s", color=colour, markersize=9, label=label)
deal.set_xticks(np.arange(ROWS) + 1)
deal.set_yticks(range(FOLDS), runs)
deal.invert_yaxis()
style.dress(deal, "The deal: each row is held out once", "row, in the order of x", "")
deal.grid(visible=False)

mean = figure.add_subplot(grid[0, 3:], sharey=deal)
mean.axvspan(
    score.cv_mse - score.cv_se,
    score.cv_mse + score.cv_se,
    color=style.FAINT,
    label="± 1 standard error",
)
mean.bar_label(
    mean.barh(range(FOLDS), errors, 0.6, color=HELD),
    fmt="%.3f",
    label_type="center",
    color="white",
    fontsize=9,
)
mean.axvline(score.cv_mse, color=style.INK, label=f"their mean, cv_mse = {score.cv_mse:.3f}")
mean.set_xlim(0, 1.05 * max(errors))
style.dress(mean, "The score: the mean of the runs", "mean squared error of the held-out rows", "")
mean.grid(visible=False)

along = np.linspace(0, 1, 200)
for run, (model, test) in enumerate(zip(models, folds.tests, strict=True)):
    axes, train = figure.add_subplot(grid[1, run], ylim=(-1.8, 1.8)), folds.train(run)
    axes.plot(along, model.predict(along), color=style.BLUE)
    axes.plot(x[train], y[train], "o", color=TRAINED, markeredgecolor=style.BLUE, markersize=4)
    axes.vlines(x[test], y[test], model.predict(x[test]), color=HELD)
    axes.plot(x[test], y[test], "s", color=HELD, markersize=5)
    style.dress(axes, "", "x", "" if run else "y")
    axes.set_title(f"The fit of {runs[run]}", loc="left", fontsize=10.5)
style.save_figure(figure, Path(__file__).with_name("k-fold.png"))
