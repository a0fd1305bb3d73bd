"""The diagnosis from one table, against the truth from many."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from mlxtend.evaluate import bias_variance_decomp
from sklearn.base import BaseEstimator, RegressorMixin

from benchmarks.measure import goal, table
from benchmarks.scenarios import SCENARIOS, UNLEARNABLE, learners
from tradeoff import fit
from tradeoff.data.intake import intake
from tradeoff.diagnosis.assessment import assess
from tradeoff.diagnosis.evidence import gather
from tradeoff.diagnosis.noise.references import references
from tradeoff.diagnosis.refits import refit
from tradeoff.families.catalogue import as_family
from tradeoff.model.fitting import only_candidate
from tradeoff.runtime.run import Run

TABLES = {100: 10, 500: 8, 2000: 3}  # for each scenario, by rows
GOALS = {100: 0.11, 500: 0.05, 2000: 0.03}
PARTS = ["bias2", "variance", "noise"]
MULTIPLES = [0.25, 2, 4]
SEED = 1


def readable(X, learner):
    """scikit-learn's tree needs numbers."""
    return pd.get_dummies(X).astype(float) if hasattr(learner, "get_params") else X


def true_parts(name, rows):
    """For each learner, by fitting many fresh tables."""
    scenario, rng = SCENARIOS[name], np.random.default_rng([0, rows])
    at, _, _, truth, noise = scenario.draw(np.random.default_rng(0), 4000, grouped=False)
    draws = [scenario.draw(rng, rows)[:2] for _ in range(int(np.clip(30_000 / rows, 10, 100)))]
    found = {}
    for label, learner in learners(scenario).items():
        points = readable(at, learner)
        fitted = np.array(
            [
                fit(
                    readable(X, learner).reindex(columns=points.columns, fill_value=0),
                    y,
                    learner,
                    seed=k,
                ).predict(points)
                for k, (X, y) in enumerate(draws)
            ]
        )
        variance, excess = fitted.var(axis=0, ddof=1).mean(), np.mean((fitted - truth) ** 2)
        bias2 = max(excess - variance, 0)
        found[label] = {
            "bias2": bias2,
            "variance": variance,
            "noise": noise,
            "risk": bias2 + variance + noise,
        }
    return found


class Wrapped(RegressorMixin, BaseEstimator):
    def __init__(self, learner):
        self.learner = learner

    def fit(self, X, y):
        self.model_ = fit(X, y, self.learner)
        return self

    def predict(self, X):
        return self.model_.predict(X)


def peer(X, y, learner):
    X, cut = pd.get_dummies(X).to_numpy(dtype=float), len(y) * 4 // 5
    halves = X[:cut], y[:cut], X[cut:], y[cut:]
    _, bias2, variance = bias_variance_decomp(Wrapped(learner), *halves, "mse", 20, random_seed=0)
    return {"peer_bias2": bias2, "peer_variance": variance}


def diagnosed(name, rows, number):
    """The steps of `diagnose`, with the references shared by the learners to save time."""
    scenario = SCENARIOS[name]
    X, y, groups, _, _ = scenario.draw(np.random.default_rng([SEED, rows, number]), rows)
    data, _ = intake(X, y, groups=groups)
    found, cases = Run().perform(references(data, 0), data), []
    for label, learner in learners(scenario).items():
        own, family = intake(readable(X, learner), y, groups=groups)[0], as_family(learner)
        refits = Run().perform(refit(own, family, [only_candidate(family, own)], 0), own)
        cases.append((name, rows, label, family, data, refits, found, peer(X, y, learner)))
    return cases


def judged(case, truths):
    name, rows, label, family, data, refits, found, theirs = case
    result, true = (
        assess(gather(data, family, refits, found, 0)),
        truths[name, rows][label],
    )
    row = {"scenario": name, "rows": rows, "learner": label, "fits": refits.fits}
    for part in [*PARTS, "risk"]:
        estimate = result.risk if part == "risk" else result.parts[part]
        row[part] = abs(estimate.value - true[part]) / true["risk"]
        row[f"{part} held"] = estimate.low <= true[part] <= estimate.high
    for k in MULTIPLES:
        estimate, ratio = (
            result.curve.ratio(k),
            truths[name, int(rows * k)][label]["risk"] / true["risk"],
        )
        row[f"forecast {k}"], row[f"forecast {k} held"] = (
            abs(estimate.value - ratio),
            estimate.low <= ratio <= estimate.high,
        )
    row |= {f"peer {p}": abs(theirs[f"peer_{p}"] - true[p]) / true["risk"] for p in PARTS[:2]}
    if max(true["bias2"], true["variance"]) > 2 * min(true["bias2"], true["variance"]):
        biased = true["bias2"] > true["variance"]
        row["named"] = float(
            (result.parts["bias2"].value > result.parts["variance"].value) == biased
        )
        row["peer named"] = float((theirs["peer_bias2"] > theirs["peer_variance"]) == biased)
        row["opposite"] = float(result.verdict == ("variance" if biased else "bias"))
    return row | {"unclear": result.verdict == "unclear"}


def report(results):
    hidden = results.scenario == UNLEARNABLE
    means = results[~hidden].groupby("rows").mean(numeric_only=True)

    def line(title, column, verdict="", form="{:.1%}"):
        return [title, *(form.format(value) for value in means[column]), verdict]

    def each_size(column):
        return "; ".join(
            goal(means[column][n], high=most, form="{:.0%}") for n, most in GOALS.items()
        )

    def covers(column):
        return "pooled: " + goal(results[~hidden][column].mean(), 0.85, 0.97, "{:.0%}")

    at_500 = means.loc[500]
    rows = [
        *(
            line(f"error in {part}, as a share of the risk", part, each_size(part))
            for part in PARTS
        ),
        *(line(f"mlxtend's error in {part}", f"peer {part}") for part in PARTS[:2]),
        line(
            "larger of bias² and variance named",
            "named",
            "at 500: " + goal(at_500.named, 0.95, form="{:.0%}"),
        ),
        line("named by mlxtend", "peer named"),
        line("verdict names the smaller", "opposite"),
        line("verdict is `unclear`", "unclear"),
        line(
            "error in `forecast(4)`",
            "forecast 4",
            "at 500: " + goal(at_500["forecast 4"], high=0.04, form="{:.0%}"),
        ),
        *(
            line(f"interval covers {p}", f"{p} held", covers(f"{p} held"))
            for p in ["risk", "variance", *(f"forecast {k}" for k in MULTIPLES)]
        ),
    ]
    table(["learnable scenarios", *(f"n = {n:,}" for n in TABLES), "goal"], rows)
    ranges = [
        [
            f"interval covers {part}",
            *(f"{value:.1%}" for value in held),
            goal(held[0], 0.85, form="{:.0%}"),
        ]
        for part in ("noise", "bias2")
        for held in [[results[side][f"{part} held"].mean() for side in (~hidden, hidden)]]
    ]
    table(["", "learnable", "unlearnable", "goal"], ranges)
    print(f"{len(results):,} cases, each of at most {results.fits.max()} fits of the learner.")


def measured():
    sizes = sorted({int(rows * k) for rows in TABLES for k in [1, *MULTIPLES]})
    keys = [(name, rows) for name in SCENARIOS for rows in sizes]
    tables = [
        (name, rows, k)
        for name in SCENARIOS
        for rows, count in TABLES.items()
        for k in range(count)
    ]
    with Parallel(-1) as parallel:
        truths = dict(zip(keys, parallel(delayed(true_parts)(*key) for key in keys), strict=True))
        return [
            case for some in parallel(delayed(diagnosed)(*key) for key in tables) for case in some
        ], truths


def run(options):
    cases, truths = measured()
    report(pd.DataFrame([judged(case, truths) for case in cases]))
