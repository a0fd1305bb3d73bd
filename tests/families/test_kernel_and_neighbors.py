import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose
from samples import codes, plane, sine
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, ShuffleSplit
from sklearn.neighbors import KNeighborsRegressor

from tradeoff import Estimator, KernelRidge, Neighbors, fit, select, validate
from tradeoff.families.kernel import kernel_ridge
from tradeoff.solvers.kernels.evidence import negative_log_likelihood

SPLITTERS = [KFold(4, shuffle=True, random_state=0), ShuffleSplit(3, random_state=0), LeaveOneOut()]
MEASURES = ["edf", "train_mse", "cv_mse", "cv_se"]


@pytest.mark.parametrize("cv", SPLITTERS)
@pytest.mark.parametrize("alphas", [[0.3], [1e-3, 0.3, 10]])
@pytest.mark.parametrize("linear", [False, 0.5])
@pytest.mark.parametrize("low_rank", [False, True])
def test_kernel_path_matches_refitting(cv, alphas, linear, low_rank, monkeypatch):
    monkeypatch.setattr(kernel_ridge, "EXACT_ROWS", 0 if low_rank else 3000)
    rng = np.random.default_rng(0)
    X, y, w = rng.normal(5, 2, (30, 2)), rng.normal(size=(30, 2)), rng.uniform(0.5, 2, 30)
    family = KernelRidge({0: 0.5, 1: 1}, alphas, linear=linear)
    table = validate(X, y, family, cv=cv, weights=w).table
    Z = oracles.scaled(X, w)
    kernel = np.exp(-cdist(Z / [0.5, 1], Z / [0.5, 1], "sqeuclidean") / 2) + linear * Z @ Z.T
    design, root = oracles.with_intercept(np.linalg.cholesky(kernel), "free")
    splits = list(cv.split(X))
    expected = [oracles.refit_scores(design, root * np.sqrt(a), y, w, splits) for a in alphas]
    assert_allclose(table[MEASURES], expected, rtol=1e-8)


def test_the_low_rank_kernel_is_close_to_the_exact_one(monkeypatch):
    x, y = sine(700)
    exact = fit(x, y, KernelRidge(0.3, 0.01)).predict(x)
    monkeypatch.setattr(kernel_ridge, "EXACT_ROWS", 100)
    assert_allclose(fit(x, y, KernelRidge(0.3, 0.01)).predict(x), exact, atol=1e-5)


def test_a_penalty_lost_in_rounding_fails_and_is_reported():
    result = validate(*sine(), KernelRidge(3, [1e-18, 1e-3]))
    assert result.table.cv_mse.isna().tolist() == [True, False]
    assert "failed-candidates" in codes(result)


def test_the_marginal_likelihoods_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    rest = rng.normal(size=(25, 3)), np.array([0, 1, 1]), rng.normal(size=(25, 2))
    rest += rng.uniform(0.5, 2, 25), True
    logs = rng.normal(size=4)
    numeric = approx_fprime(logs, lambda at: negative_log_likelihood(at, *rest)[0], 1e-7)
    assert_allclose(negative_log_likelihood(logs, *rest)[1], numeric, rtol=1e-4)


@pytest.mark.parametrize("standardize", [True, False])
def test_the_marginal_likelihood_finds_the_feature_that_matters(standardize):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(120, 3)) * 100
    y = np.sin(X[:, 1] / 10) + 0.1 * rng.normal(size=120)
    chosen = select(X, y, KernelRidge(per_feature=True, standardize=standardize), outer=2)
    scales = chosen.params["length_scale"]
    assert scales["x1"] * 5 < min(scales["x0"], scales["x2"])
    assert chosen.mse.value < 0.03
    assert_allclose(fit(X, y, chosen.best).predict(X), chosen.model.predict(X))


@pytest.mark.parametrize("cv", [*SPLITTERS, GroupKFold(3)])
def test_neighbors_path_matches_refitting(cv):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(45, 2)), rng.normal(size=(45, 2))
    groups = np.digitize(X[:, 0], [-0.5, 0.5]) if isinstance(cv, GroupKFold) else None
    fast = validate(X, y, Neighbors([1, 3, 9], standardize=False), cv=cv, groups=groups).table
    plain = Estimator(KNeighborsRegressor(), {"n_neighbors": [1, 3, 9]})
    plain = validate(X, y, plain, cv=cv, groups=groups).table
    assert_allclose(fast[MEASURES[1:]], plain[MEASURES[1:]], rtol=1e-8, atol=1e-20)
    assert_allclose(fast.edf, 45 / fast.k)


def test_neighbors_take_the_weighted_mean():
    model = fit([0, 1, 10], [0, 4, 100], Neighbors(2), weights=[3, 1, 1])
    assert_allclose(model.predict([0.4]), 1)


def test_tied_neighbors_do_not_depend_on_units_or_column_order():
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 5, (80, 2)), rng.normal(size=80)
    plain, moved = (validate(Z, y, Neighbors(range(1, 9))).table for Z in (X, X[:, ::-1] * 0.1 + 3))
    assert_allclose(moved, plain)


def test_more_neighbors_than_rows_is_a_failed_candidate():
    result = validate(*plane(), Neighbors([3, 29]), cv=5)
    assert result.table.cv_mse.isna().tolist() == [False, True]


def test_many_penalties_on_many_rows_match_refitting():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 3)), rng.normal(size=600)
    family, pairs = KernelRidge(2, np.geomspace(1e-4, 1e2, 40)), list(SPLITTERS[0].split(X))
    refitted = validate(X, y, family, cv=pairs * 2).table  # no partition, so each split is refitted
    assert_allclose(validate(X, y, family, cv=pairs).table.cv_mse, refitted.cv_mse, rtol=1e-8)
