"""The diagnosis under log loss and Poisson deviance, against the truth from many tables."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import softmax, xlogy

from benchmarks.measure import goal, table
from tradeoff import Boosting, Neighbors, Polynomial, Ridge, fit
from tradeoff.data.intake import intake
from tradeoff.diagnosis.assessment import assess
from tradeoff.diagnosis.evidence import gather
from tradeoff.diagnosis.noise.references import references
from tradeoff.diagnosis.refits import refit
from tradeoff.model.fitting import only_candidate
from tradeoff.runtime.run import Run

ROWS, TABLES, REPLICATES, POINTS = 1000, 3, 30, 4000
GOAL = 0.06
PARTS = ["bias2", "variance", "noise"]
LEARNERS = {
    "line": Ridge(1),
    "cubic": Polynomial(3, 1),
    "3 neighbours": Neighbors(3),
    "50 neighbours": Neighbors(50),
    "boosting": Boosting(rounds=60, learning_rate=0.3),
}


def two(log_odds):
    return np.column_stack([np.zeros(len(log_odds)), log_odds])


# The loss, the number of features, and the log of the mean (for classes, up to a constant).
TRUTHS = {
    "ring": ("log", 3, lambda x: two(5 * (x[0] ** 2 + x[1] ** 2) - 3)),
    "rare step": ("log", 4, lambda x: two(2.5 * (x[0] > 0.3) + x[1] - 3)),
    "three classes": (
        "log",
        3,
        lambda x: np.c_[2 * x[0], 4 * x[1] * x[2], 2 * np.cos(3 * x[0]) - 1],
    ),
    "bump": ("poisson", 3, lambda x: 2 * np.exp(-2 * (x[0] ** 2 + x[1] ** 2)) + 0.3 * x[2]),
    "rare claims": ("poisson", 4, lambda x: x[0] + (x[1] > 0) * x[2] - 1.3),
    "large counts": ("poisson", 3, lambda x: 2.5 + 0.6 * np.sin(3 * x[0]) + 0.5 * x[1] * x[2]),
}


def draw(truth, rng, rows):
    """The features, the target, and its true mean or probabilities as (rows, outputs)."""
    loss, features, logs = truth
    X = rng.uniform(-1, 1, (rows, features))
    if loss == "log":
        means = softmax(logs(X.T), axis=1)
        return X, rng.multinomial(1, means).argmax(axis=1), means
    means = np.exp(logs(X.T))
    return X, rng.poisson(means), means[:, None]


def divergence(loss, a, b):
    """The mean Kullback-Leibler divergence or Poisson deviance, apart from the library's own."""
    return (1 if loss == "log" else 2) * (xlogy(a, a / b) - a + b).sum(axis=-1).mean()


def true_parts(truth, learner):
    loss, rng = truth[0], np.random.default_rng(0)
    at, _, means = draw(truth, rng, POINTS)
    models = [
        fit(*draw(truth, rng, ROWS)[:2], learner, loss=loss, seed=k) for k in range(REPLICATES)
    ]
    if loss == "log":
        fits = np.array([model.predict_proba(at) for model in models])
        central, noise = (
            softmax(np.log(fits).mean(axis=0), axis=1),
            -xlogy(means, means).sum(1).mean(),
        )
    else:
        fits = np.array([model.predict(at)[:, None] for model in models])
        central = np.exp(np.log(fits).mean(axis=0))
        noise = divergence(loss, rng.poisson(means, (100, *means.shape)), means)
    # The central prediction of the replicates is a little nearer to them than the true one is.
    variance = divergence(loss, central, fits) * REPLICATES / (REPLICATES - 1)
    excess = divergence(loss, means, fits)
    bias = max(excess - variance, 0)
    return {"bias2": bias, "variance": variance, "noise": noise, "risk": excess + noise}


def judged(name, truth):
    """The steps of `diagnose`, with the references shared by the learners to save time."""
    truths, rows = {label: true_parts(truth, each) for label, each in LEARNERS.items()}, []
    for number in range(TABLES):
        X, y, _ = draw(truth, np.random.default_rng([1, number, *name.encode()]), ROWS)
        data, _ = intake(X, y, loss=truth[0])
        found = Run().perform(references(data, 0), data)
        for label, family in LEARNERS.items():
            refits = Run().perform(refit(data, family, [only_candidate(family, data)], 0), data)
            result, true = assess(gather(data, family, refits, found, 0)), truths[label]
            row = {"loss": truth[0], "truth": name, "learner": label, "verdict": result.verdict}
            for part in [*PARTS, "risk"]:
                estimate = result.risk if part == "risk" else result.parts[part]
                row[f"true {part}"] = true[part] / true["risk"]
                row[part] = (estimate.value - true[part]) / true["risk"]
                row[f"{part} held"] = estimate.low <= true[part] <= estimate.high
            rows.append(row)
    return rows


def report(results):
    means = results.assign(**results[PARTS].abs()).groupby("loss").mean(numeric_only=True)
    errors = [
        [
            f"error in {part}",
            *means[part].map("{:.1%}".format),
            goal(means[part].max(), high=GOAL, form="{:.0%}"),
        ]
        for part in PARTS
    ]
    held = [
        [f"range holds {part}", *means[f"{part} held"].map("{:.0%}".format), ""]
        for part in ["risk", *PARTS]
    ]
    table(["", *means.index, "goal"], errors + held)
    for part in PARTS[:2]:
        shares = results[f"true {part}"]
        print(f"The true {part} is {shares.min():.0%} to {shares.max():.0%} of the risk.")


def run(options):
    cases = Parallel(-1)(delayed(judged)(*item) for item in TRUTHS.items())
    report(pd.DataFrame([row for rows in cases for row in rows]))
