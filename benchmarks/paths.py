"""Speed of the neighbour and kernel paths, each checked to give the peer's answer."""

import numpy as np
from himalaya.kernel_ridge import KernelRidgeCV
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor

from benchmarks.linear import FOLDS
from benchmarks.measure import SPEED, faster, table, timed
from tradeoff import KernelRidge, Neighbors, validate


def sample(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 5))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + 0.3 * rng.normal(size=rows)


def neighbours_row():
    X, y = sample(10_000)
    grid, scoring = {"n_neighbors": range(1, 51)}, "neg_mean_squared_error"
    search = GridSearchCV(KNeighborsRegressor(), grid, cv=FOLDS, scoring=scoring, refit=False)
    theirs, peer = timed(lambda: search.fit(X, y), 1)
    ours, scored = timed(
        lambda: validate(X, y, Neighbors(range(1, 51), standardize=False), cv=FOLDS)
    )
    assert_allclose(scored.table.cv_mse, -peer.cv_results_["mean_test_score"], rtol=1e-8)
    return faster("k from 1 to 50, 10,000 × 5, 10-fold", "`GridSearchCV`", ours, theirs, 40)


def kernel_row():
    X, y = sample(2_000)
    alphas = np.geomspace(1e-3, 1e2, 30)
    search = KernelRidgeCV(
        alphas, "rbf", {"gamma": 0.125}, cv=FOLDS, fit_intercept=True, warn=False
    )
    theirs, peer = timed(lambda: search.fit(X, y), 2)
    ours, scored = timed(
        lambda: validate(X, y, KernelRidge(2, alphas, standardize=False), cv=FOLDS), 3
    )
    assert_allclose(scored.table.cv_mse.min(), -peer.cv_scores_[0], rtol=1e-6)
    return faster("kernel ridge, 2,000 × 5, 30 penalties, 10-fold", "himalaya", ours, theirs, 10)


def run(options):
    table(SPEED, [neighbours_row(), kernel_row()])
