"""Whether the error that `select` reports is the error on fresh rows."""

import numpy as np
from joblib import Parallel, delayed

from benchmarks.measure import goal, table
from tradeoff import Polynomial, select

SETS, ROWS = 100, 150
HEAVY_SETS, HEAVY_ROWS = 1_000, 50
TRUTHS = {  # features, truth, noise
    "pure noise": (3, lambda X: 0 * X[:, 0], 1.0),
    "line": (1, lambda X: 2 * X[:, 0], 0.5),
    "sine": (1, lambda X: np.sin(2 * np.pi * X[:, 0]), 0.3),
    "linear in 8 features": (8, lambda X: X @ np.linspace(-2, 2, 8), 1.0),
    "additive in 3 features": (3, lambda X: np.sin(5 * X[:, 0]) + 4 * (X[:, 1] - 0.5) ** 2, 0.4),
}


def trial(number):
    features, truth, noise = [*TRUTHS.values()][number % len(TRUTHS)]
    rng = np.random.default_rng(number)
    X, fresh = rng.uniform(size=(ROWS, features)), rng.uniform(size=(20_000, features))
    chosen = select(X, truth(X) + noise * rng.normal(size=ROWS), n_jobs=1, progress=False)
    predictions = chosen.model.predict(fresh)
    actual = np.mean((predictions - truth(fresh)) ** 2) + noise**2
    return (
        chosen.mse.value / noise**2,
        actual / noise**2,
        chosen.mse.low <= actual <= chosen.mse.high,
        np.ptp(predictions) == 0,
    )


def covers_heavy_tails(seed):
    """For a line under t₃ noise, whose variance is 3."""
    rng = np.random.default_rng(seed)
    x, fresh = rng.uniform(size=HEAVY_ROWS), np.linspace(0, 1, 101)
    chosen = select(x, 2 * x + rng.standard_t(3, HEAVY_ROWS), Polynomial(1), progress=False)
    actual = np.mean((chosen.model.predict(fresh) - 2 * fresh) ** 2) + 3
    return chosen.mse.low <= actual <= chosen.mse.high


def run(options):
    results = np.array(Parallel(-1)(delayed(trial)(number) for number in range(SETS)))
    rows = []
    parts = {name: results[index :: len(TRUTHS)] for index, name in enumerate(TRUTHS)}
    for name, part in (parts | {"all": results}).items():
        ratio, covered = np.median(part[:, 0]) / np.median(part[:, 1]), part[:, 2].mean()
        rows.append([name, len(part), f"{ratio:.3f}", f"{covered:.0%}"])
    rows.append(["goal for all", "", goal(ratio, 0.95, 1.08), goal(covered, 0.85, 0.97, "{:.0%}")])
    table(["truth", "data sets", "median reported ÷ median actual", "90% interval covers"], rows)
    constant = parts["pure noise"][:, 3]
    print(f"Pure noise gets the constant in {constant.sum():.0f} of {len(constant)} data sets.")
    heavy = np.mean(Parallel(-1)(map(delayed(covers_heavy_tails), range(HEAVY_SETS))))
    print(f"With {HEAVY_ROWS} rows of t₃ noise, the interval covers {heavy:.1%}.")
