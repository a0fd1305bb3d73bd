"""The validated lasso path beside adelie's, in CPU time on one thread.

adelie needs NumPy 1, so `--adelie` names the interpreter of an environment of its own.
"""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.measure import SPEED, table, timed, within
from tradeoff import Lasso, validate

FOLDS, PENALTIES, LEAST, TRUE_COEFFICIENTS, REPEATS = 10, 50, 0.01, 20, 3
# Rows, columns, whether the target is a class, and the goal.
CASES = (500, 5_000, False, 3), (50_000, 50, True, 1), (100_000, 200, False, 0.1)


def adelie_seconds(python, X, y, logistic):
    with tempfile.TemporaryDirectory() as folder:
        path, script = Path(folder, "given.npz"), Path(__file__).with_name("adelie_fit.py")
        np.savez(path, X=X, y=y, logistic=logistic, folds=FOLDS, penalties=PENALTIES, least=LEAST)
        runs = (subprocess.check_output([python, "-I", script, path]) for _ in range(REPEATS))
        return min(map(float, runs))


def compared(python, rows, columns, logistic, most):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    signal = X[:, :TRUE_COEFFICIENTS] @ rng.normal(size=TRUE_COEFFICIENTS)
    y = signal + rng.logistic(size=rows) > 0 if logistic else signal + rng.normal(size=rows)
    largest = abs((y - y.mean()) @ X / X.std(axis=0)).max() / rows
    family, loss = Lasso(largest * np.geomspace(1, LEAST, PENALTIES)), "log" if logistic else None
    with threadpool_limits(1):
        ours, _ = timed(
            lambda: validate(X, y, family, cv=FOLDS, loss=loss, n_jobs=1),
            REPEATS,
            time.process_time,
        )
    case = f"{'logistic ' * logistic}lasso, {rows:,} × {columns:,}"
    return within(case, "adelie", ours, adelie_seconds(python, X, y, logistic), most)


def run(options):
    if options.adelie:
        table(SPEED, [compared(options.adelie, *case) for case in CASES])
    else:
        print("Skipped: give an interpreter that has adelie with --adelie.")
