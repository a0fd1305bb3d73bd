"""Curves by condition: how often intervals cover and F tests reject, and the time for a plate.

An assay has two conditions at eight doses, each a third of the last, under Gaussian noise. The
code was developed on seeds 0 and 1, and is measured on another.
"""

import time

import lmfit
import numpy as np
import pandas as pd

from benchmarks.measure import duration, goal, table, timed
from tradeoff import Curve, fit, select

DOSES = 3.0 ** -np.arange(8)
ASSAYS = 600
# The weaker condition's ec50 as a share of the top dose, its top, the replicates, and the call.
CASES = {
    "both plateaus reached": (0.03, 100, 2, fit),
    "single wells": (0.03, 100, 1, fit),
    "the top dose is 3 times the EC50": (1 / 3, 100, 3, fit),
    "the top dose is 1.5 times the EC50": (2 / 3, 100, 2, fit),
    "`select` shares, and the tops differ by 10%": (0.03, 90, 2, select),
}
RATIO = 2


def four(x, bottom, top, ec50, hill):
    return bottom + (top - bottom) / (1 + (ec50 / x) ** hill)


def wells(ec50s, tops, replicates, rng):
    codes = np.repeat(np.arange(len(ec50s)), len(DOSES) * replicates)
    x = np.resize(DOSES, len(codes))
    y = four(x, 10, np.asarray(tops)[codes], np.asarray(ec50s)[codes], 1.2)
    return pd.DataFrame({"dose": x, "drug": [f"d{k}" for k in codes]}), y + rng.normal(0, 4, len(y))


def trial(ec50, top, replicates, call, rng):
    X, y = wells([ec50 / RATIO, ec50], [100, top], replicates, rng)
    model = fit(X, y, "4pl") if call is fit else select(X, y, "4pl", outer=None).model
    alone, ratio = model.estimate("ec50[d1]"), model.estimate("ec50[d1]/ec50[d0]")
    true = ["bottom", "hill", "top"][: 2 + (top == 100)]
    rejected = (model.differences.p[true] < 0.05).mean()
    covered = alone.low <= ec50 <= alone.high, ratio.low <= RATIO <= ratio.high
    return *covered, rejected, np.isinf(alone.high)


def coverage(rng):
    rows = []
    for name, case in CASES.items():
        alone, ratio, rejected, open_ = np.mean([trial(*case, rng) for _ in range(ASSAYS)], axis=0)
        shares = [f"{each:.1%} ({goal(each, 0.87, 0.93, '{:.0%}')})" for each in (alone, ratio)]
        size = f"{rejected:.1%} ({goal(rejected, 0.03, 0.07, '{:.0%}')})"
        rows.append([name, *shares, size, f"{open_:.0%}"])
    table(["case", "`ec50`", "ratio of two", "true sharings rejected", "open `ec50`"], rows)


def speed(rng):
    rows, peer = [], lmfit.Model(four)
    for count in 24, 96, 384:
        ec50s = np.exp(rng.uniform(-5, -1.5, count))
        X, y = wells(ec50s, np.full(count, 100), 2, rng)
        x, each = X.dose.to_numpy()[: 2 * len(DOSES)], y.reshape(count, -1)

        def separately(x=x, each=each, ec50s=ec50s):
            for own, ec50 in zip(each, ec50s, strict=True):
                peer.fit(own, x=x, bottom=10, top=100, ec50=ec50, hill=1.2)

        def fitted(X=X, y=y, formula="4pl", shared=None):
            return fit(X, y, Curve(formula, by="drug", shared=shared))

        calls = [
            fitted,
            lambda: fitted(shared=["bottom", "hill"]),
            lambda: fitted(formula="b + (t - b)/(1 + (e/x)^h)"),
            lambda: str(fitted()),
            lambda X=X, y=y: select(X, y, "4pl", n_jobs=1),
        ]
        theirs, *ours = (timed(call, 3, time.process_time)[0] for call in [separately, *calls])
        ratios = [f"{each / theirs:.2g}" for each in ours]
        rows.append(
            [count, duration(theirs), *ratios, goal(max(ours[:3]) / theirs, high=3) * (count == 96)]
        )
    header = ["`fit`", "two shared", "typed, no start", "`fit` and print", "`select`"]
    table(["conditions", "lmfit, from the truth", *header, "goal for the fits"], rows)


def run(options):
    speed(np.random.default_rng(2027))
    coverage(np.random.default_rng(2027))
