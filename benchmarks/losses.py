"""The default `select` on the practice tables of classes, counts and amounts, beside its peers."""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from joblib import Memory
from scipy.stats import gmean
from sklearn.metrics import mean_tweedie_deviance

from benchmarks import peers
from benchmarks.measure import goal, table
from benchmarks.practice_tables import tables
from tradeoff import select

# A row of the summary: its title, its value for some tables, its format, and the most it may be.
SUMMARY = [
    ("log loss ÷ CatBoost's: geometric mean", lambda r: gmean(r.ratio), "{:.3f}", 0.98),
    ("median", lambda r: r.ratio.median(), "{:.3f}", 0.97),
    ("tables won", lambda r: (r.ratio < 1).mean(), "{:.1%}", None),
    ("worst", lambda r: r.ratio.max(), "{:.3f}", 1.10),
    ("CPU time ÷ CatBoost's: median", lambda r: r.cost.median(), "{:.2f}", 2),
    ("geometric mean", lambda r: gmean(r.cost), "{:.2f}", None),
    ("worst", lambda r: r.cost.max(), "{:.2f}", None),
]


def ours(split, loss):
    """The predicted means or probabilities, and the CPU seconds of `select`."""
    start = time.process_time()
    model = select(split.X, split.y, loss=loss, outer=None, n_jobs=1, progress=False).model
    seconds = time.process_time() - start
    if loss == "log":
        return pd.DataFrame(model.predict_proba(split.X_test), columns=model.classes), seconds
    return model.predict(split.X_test), seconds


def mean_loss(y, predictions, loss):
    if loss == "log":
        chances = [predictions.at[row, label] for row, label in enumerate(y)]
        return -np.log(chances).mean()
    return mean_tweedie_deviance(y, predictions, power=peers.POWERS[loss])


def scored(source, fit, loss):
    """The mean loss over the test rows of all the splits, and the mean CPU seconds of a fit."""
    losses, rows, seconds = [], [], []
    for split in source.splits():
        predictions, spent = fit(split)
        losses.append(mean_loss(split.y_test, predictions, loss))
        rows.append(len(split.y_test))
        seconds.append(spent)
    return np.average(losses, weights=rows), np.mean(seconds)


def our_score(source, loss):
    value, seconds = scored(source, partial(ours, loss=loss), loss)
    print(f"{source}: {value:.5g} in {seconds:.2f} s", file=sys.stderr)
    return value, seconds


def catboost_score(source):
    return scored(source, peers.catboost_classifier, "log")


def peer_deviances(source, loss):
    """The GLM's and LightGBM's."""
    return [scored(source, partial(fit, loss=loss), loss)[0] for fit in (peers.glm, peers.lightgbm)]


def measured(source, catboost):
    value, seconds = our_score(source, "log")
    peer_value, peer_seconds = catboost(source)
    return {
        "source": source,
        "tuned_on": source.tuned_on,
        "value": value,
        "ratio": value / peer_value,
        "seconds": seconds,
        "cost": seconds / peer_seconds,
    }


def classes(catboost):
    results = pd.DataFrame([measured(source, catboost) for source in tables("class")])
    parts = [results[results.tuned_on], results[~results.tuned_on], results]
    rows = [
        [
            title,
            *(form.format(value(part)) for part in parts),
            goal(value(results), high=most) if most else "",
        ]
        for title, value, form, most in SUMMARY
    ]
    table(["", "tuned on", "untouched", "all", "goal for all"], rows)
    rows = [
        [
            f"{r.source}†" if r.tuned_on else r.source,
            f"{r.value:.4f}",
            f"{r.ratio:.3f}",
            f"{r.seconds:.2f} s",
            f"{r.cost:.2f}",
        ]
        for r in results.sort_values("ratio").itertuples()
    ]
    table(["table", "log loss", "÷ CatBoost's", "CPU time", "÷ CatBoost's"], rows)
    print("† tuned on.\n")


def deviances(kind, loss, peer_scores):
    """Print a row for each table, and return our deviances over the better peer's."""
    rows, ratios = [], []
    for source in tables(kind):
        (value, seconds), theirs = our_score(source, loss), peer_scores(source, loss)
        ratios.append(value / min(theirs))
        figures = (f"{figure:.3f}" for figure in (value, *theirs, ratios[-1]))
        rows.append([source, *figures, f"{seconds:.2f} s"])
    table(["table", f"{loss} deviance", "GLM's", "LightGBM's", "÷ the better", "CPU time"], rows)
    return ratios


def run(options):
    cached = Memory(options.cache, verbose=0).cache
    ours(tables("class")[-1].splits()[0], "log")  # so that no timed fit loads a library
    classes(cached(catboost_score))
    ratio = gmean(deviances("count", "poisson", cached(peer_deviances)))
    print(f"Geometric mean: {ratio:.3f} (goal: {goal(ratio, high=1)}).\n")
    deviances("amount", "tweedie", cached(peer_deviances))
