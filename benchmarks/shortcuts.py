"""What two shortcuts of the default cost, on the practice tables of numbers."""

from unittest.mock import patch

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import gmean

from benchmarks.measure import table
from benchmarks.practice import DECLARED
from benchmarks.practice_tables import TRAIN_ROWS, tables
from tradeoff import KernelRidge, select
from tradeoff.selection.outer import nested

QUIET = {"n_jobs": 1, "progress": False}


def first_split(source):
    X, y, X_test, y_test = source.splits()[0]
    declared = DECLARED.get(str(source), {})
    return X.astype(declared), y, X_test.astype(declared), y_test


def without_rows(source):
    """The test RMSE of a Matérn kernel that holds no rows, over that of one that does."""
    X, y, X_test, y_test = first_split(source)
    errors = []
    for keep in False, True:
        family = KernelRidge(kernel="matern", per_feature=True, linear=True, keep_rows=keep)
        model = select(X, y, family, outer=None, **QUIET).model
        errors.append(np.linalg.norm(model.predict(X_test) - y_test))
    return errors[0] / errors[1]


def two_inner_folds(source):
    """The reported RMSE, over that with all four inner folds."""
    X, y, _, _ = first_split(source)
    with patch.object(nested, "_NEIGHBOURS", 4):
        thorough = select(X, y, **QUIET).rmse.value
    return select(X, y, **QUIET).rmse.value / thorough


def run(options):
    sources = tables("number")
    large = [each for each in sources if len(each.splits()[0].y) == TRAIN_ROWS]
    rows = []
    for measure, own in (without_rows, sources), (two_inner_folds, large):
        ratios = Parallel(-1)(map(delayed(measure), own))
        rows.append([measure.__name__, len(own), f"{gmean(ratios):.4f}", f"{max(ratios):.3f}"])
    table(["shortcut", "tables", "RMSE ÷ that without it: geometric mean", "worst"], rows)
