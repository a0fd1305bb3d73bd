"""The forecast on real tables: made from a quarter of the rows, and compared with the whole."""

import numpy as np
from joblib import Parallel, delayed

from benchmarks.accuracy import load
from benchmarks.measure import table
from tradeoff import Forest, Neighbors, Ridge, diagnose, fit

LEARNERS = {"ridge": Ridge(1), "5 neighbours": Neighbors(5), "forest": Forest(8, 2)}
TABLES, QUARTERS = ["Auto", "Boston", "College", "concrete", "quakes", "Wage"], 2


def actual_ratio(X, y, learner):
    """Of the errors after training on nine tenths of the rows and on a quarter of those."""
    rng, errors = np.random.default_rng(0), np.zeros(2)
    for _ in range(60):
        test, train = np.split(rng.permutation(len(y)), [len(y) // 10])
        for side, rows in enumerate([train, train[::4]]):
            errors[side] += np.sum(
                (fit(X.iloc[rows], y[rows], learner).predict(X.iloc[test]) - y[test]) ** 2
            )
    return errors[0] / errors[1]


def backtest(name, learner):
    X, y = load(name)
    quarters = np.random.default_rng(1).permutation(len(y))[: len(y) // 40 * 36].reshape(4, -1)
    forecasts = [
        diagnose(X.iloc[rows], y[rows], learner, n_jobs=1).forecast(4)
        for rows in quarters[:QUARTERS]
    ]
    return actual_ratio(X, y, learner), forecasts


def run(options):
    keys = [(name, label) for name in TABLES for label in LEARNERS]
    results = dict(
        zip(keys, Parallel(-1)(delayed(backtest)(n, LEARNERS[k]) for n, k in keys), strict=True)
    )
    cells = {
        key: f"{np.mean([f.value for f in ahead]):.2f} / {actual:.2f}"
        for key, (actual, ahead) in results.items()
    }
    table(
        ["forecast / actual", *LEARNERS],
        [[name, *(cells[name, k] for k in LEARNERS)] for name in TABLES],
    )
    pairs = [(actual, forecast) for actual, ahead in results.values() for forecast in ahead]
    error = np.mean([abs(forecast.value - actual) for actual, forecast in pairs])
    covered = np.mean([forecast.low <= actual <= forecast.high for actual, forecast in pairs])
    print(
        f"Over {len(pairs)} forecasts: off by {100 * error:.1f} points on average; the range "
        f"covers {covered:.0%}."
    )
