"""How near each search comes to the best validation error."""

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.model_selection import KFold
from sklearn.svm import SVR

from benchmarks.measure import goal, table
from tradeoff import Estimator, Range, Ridge, select

SEEDS = range(5)


def lowest(X, y, family, **options):
    return select(
        X, y, family, outer=None, rule="min", progress=False, **options
    ).table.cv_mse.min()


def support_vectors():
    X, y = make_friedman1(200, 5, noise=1, random_state=0)
    cv, ends = KFold(5, shuffle=True, random_state=0), {"C": (0.01, 1e3), "gamma": (1e-3, 100)}
    grid = Estimator(SVR(), {name: np.geomspace(*pair, 15) for name, pair in ends.items()})
    ranges = Estimator(SVR(), {name: Range(*pair, log=True) for name, pair in ends.items()})
    best, rows = lowest(X, y, grid, cv=cv, search="grid"), []
    for search, most in (("bayes", 0.03), ("evolution", 0.05), ("random", None)):
        gaps = [
            lowest(X, y, ranges, cv=cv, search=search, budget=60, seed=s) / best - 1 for s in SEEDS
        ]
        verdict = goal(max(gaps), high=most, form="{:+.0%}") if most else ""
        rows.append([search, f"{np.median(gaps):+.1%}", f"{max(gaps):+.1%}", verdict])
    table(
        ["SVR, 60 evaluations against a 225-point grid", "median of 5 seeds", "worst", "goal"], rows
    )


def twenty_penalties():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 20))
    y = X @ (np.geomspace(2, 0.01, 20)) + rng.normal(size=100)
    gradient, evolution = (
        lowest(X, y, Ridge(per_feature=True), cv="loo", search=search, budget=budget)
        for search, budget in (("gradient", 100), ("evolution", 500))
    )
    row = [f"{gradient:.4f}", f"{evolution:.4f}", goal(gradient / evolution, high=1)]
    table(
        ["20 ridge penalties: gradient, 100 evaluations", "evolution, 500", "goal for the ratio"],
        [row],
    )


def run(options):
    support_vectors()
    twenty_penalties()
