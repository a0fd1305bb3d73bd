"""The default `select` on the larger tables, beside CatBoost and the last release. One thread."""

import sys
import time

import numpy as np
import pandas as pd
from joblib import Memory
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from benchmarks import peers
from benchmarks.larger_tables import TRAIN_ROWS, larger_split, larger_tables
from benchmarks.losses import mean_loss
from benchmarks.measure import goal, table
from benchmarks.release import RELEASE, released_predictions
from tradeoff import select

APART = "uci/bike"  # its target is a sum of two columns, which says little of other tables
LARGEST = 3  # tables that are also trained on all their rows

# A row of the summary: its title, its value for some tables, its format, and the most it may be.
SUMMARY = [
    ("error ÷ CatBoost's: geometric mean", lambda r: gmean(r.ratio), "{:.3f}", None),
    ("median", lambda r: r.ratio.median(), "{:.3f}", None),
    ("worst", lambda r: r.ratio.max(), "{:.3f}", 1.05),
    ("tables won", lambda r: (r.ratio < 1).mean(), "{:.0%}", None),
    ("CPU time ÷ CatBoost's: median", lambda r: r.cost.median(), "{:.2f}", 3),
    ("worst", lambda r: r.cost.max(), "{:.2f}", None),
]


def rmse(split, predictions):
    return float(np.sqrt(np.mean((split.y_test.to_numpy() - predictions) ** 2)))


def ours(split, classes):
    """The test RMSE or log loss, the CPU seconds of `select`, and the model's label."""
    start, loss = time.process_time(), "log" if classes else "squared"
    model = select(split.X, split.y, loss=loss, outer=None, n_jobs=1, progress=False).model
    seconds = time.process_time() - start
    members = [each["family"] for each in model.params.get("members", [])] or [model.family]
    if not classes:
        return rmse(split, model.predict(split.X_test)), seconds, ", ".join(members)
    chances = pd.DataFrame(model.predict_proba(split.X_test), columns=model.classes)
    return mean_loss(split.y_test, chances, loss), seconds, ", ".join(members)


def catboost(split, classes):
    if classes:
        chances, seconds = peers.catboost_classifier(split)
        return mean_loss(split.y_test, chances, "log"), seconds
    predictions, seconds = peers.catboost(split, thread_count=1)
    return rmse(split, predictions), seconds


def measured(source, classes=False, most=TRAIN_ROWS):
    split = larger_split(source, most)
    (error, seconds, chosen), (theirs, their_seconds) = (
        ours(split, classes),
        catboost(split, classes),
    )
    print(f"{source}: {error / theirs:.3f} in {seconds:.1f} s", file=sys.stderr)
    return {
        "source": source,
        "name": str(source),
        "tuned_on": source.tuned_on,
        "rows": len(split.y),
        "error": error,
        "ratio": error / theirs,
        "seconds": seconds,
        "cost": seconds / their_seconds,
        "chosen": chosen,
    }


def by_table(results):
    rows = [
        [
            f"{r.name}†" if r.tuned_on else r.name,
            f"{r.rows:,}",
            f"{r.ratio:.3f}",
            f"{r.seconds:.1f} s",
            f"{r.cost:.2f}",
            r.chosen,
        ]
        for r in results.sort_values("ratio").itertuples()
    ]
    table(["table", "rows", "error ÷ CatBoost's", "CPU time", "÷ CatBoost's", "chosen"], rows)


def summary(results):
    parts = [results[results.tuned_on], results[~results.tuned_on], results]
    rows = [
        [
            title,
            *(form.format(value(part)) for part in parts),
            goal(value(results), high=most, form=form) if most else "",
        ]
        for title, value, form, most in SUMMARY
    ]
    table(["", "tuned on (†)", "untouched", f"all but {APART}", "goal for all"], rows)


def beside_release(results, released):
    splits = [larger_split(source) for source in results.source]
    ratios = results.error / [rmse(split, released(split)) for split in splits]
    rows = [[name, f"{ratio:.3f}"] for name, ratio in zip(results.name, ratios, strict=True)]
    rows.append(["geometric mean", f"{gmean(ratios):.3f} ({goal(gmean(ratios), high=0.9)})"])
    table(["table", f"RMSE ÷ {RELEASE}'s"], [*rows, ["median", f"{ratios.median():.3f}"]])


def run(options):
    sources = larger_tables("number", options.uci)
    with threadpool_limits(1):
        measured(sources[-1], most=200)  # so that no timed fit loads a library
        results = pd.DataFrame([measured(source) for source in sources])
        summary(results[results.name != APART])
        by_table(results)
        by_table(
            pd.DataFrame([measured(source, classes=True) for source in larger_tables("class")])
        )
        largest = sorted(sources, key=lambda source: -len(source.rows()[1]))[:LARGEST]
        by_table(pd.DataFrame([measured(source, most=None) for source in largest]))
    if options.uci:
        released = Memory(options.cache, verbose=0).cache(released_predictions)
        beside_release(results[results.name.str.startswith("uci/")], released)
    else:
        print("Skipped the UCI tables: give their folder with --uci.")
