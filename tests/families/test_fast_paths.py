"""Every fast path equals refitting, for each kind of split, with weights and several targets."""

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import block_diag
from sklearn import linear_model
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut, RepeatedKFold, ShuffleSplit

from tradeoff import Estimator, GaussianBasis, Polynomial, Ridge, Spline, validate
from tradeoff.families.linear import least_squares as linear
from tradeoff.solvers.squares import gram

MEASURES = ["edf", "train_mse", "cv_mse", "cv_se"]
SPLITTERS = {
    "k-fold": KFold(4, shuffle=True, random_state=0),
    "repeated": RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
    "hold-out": ShuffleSplit(1, test_size=0.3, random_state=0),
    "groups": GroupKFold(3),
    "loo": LeaveOneOut(),
}
INTERCEPTS = st.sampled_from(["free", "penalized", "none"])
each_split = pytest.mark.parametrize("split", [*SPLITTERS, "gcv"])


@st.composite
def problems(draw, features):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, targets = draw(st.integers(36, 48)), draw(st.integers(1, 3))
    X = rng.uniform(-1, 1.5, (rows, draw(features)))
    y = np.sin(2 * X[:, :1]) + rng.normal(size=(rows, targets))
    return X, y, rng.uniform(0.2, 3, rows) if draw(st.booleans()) else None


def compare(problem, family, split, oracle):
    X, y, weights = problem
    w = np.ones(len(y)) if weights is None else weights
    groups = np.arange(len(y)) % 7 if split == "groups" else None
    splitter = SPLITTERS.get(split, SPLITTERS["k-fold"])
    splits = list(splitter.split(X, y, groups))
    cv = split if split in ("loo", "gcv") else splitter
    table = validate(X, y, family, cv=cv, groups=groups, weights=weights).table
    expected = np.array(
        [oracles.refit_scores(*oracle(row, X, w), y, w, splits) for row in table.itertuples()]
    )
    if split == "gcv":
        expected[:, 2] = expected[:, 1] / (1 - expected[:, 0] / len(y)) ** 2
    count = 3 if split == "gcv" else 4
    assert_allclose(table[MEASURES[:count]], expected[:, :count], rtol=1e-8, atol=1e-12)


def ridge_oracle(standardize=True, intercept="free"):
    def oracle(row, X, w):
        design, root = oracles.monomials(X, getattr(row, "degree", 1), w, standardize, intercept)
        return design, root * np.sqrt(row.alpha)

    return oracle


@each_split
@given(problems(st.integers(1, 6)), st.booleans(), INTERCEPTS)
def test_ridge_path_matches_refitting(split, problem, standardize, intercept):
    family = Ridge([0, 0.1, 30], standardize=standardize, intercept=intercept)
    compare(problem, family, split, ridge_oracle(standardize, intercept))


@each_split
@pytest.mark.parametrize("intercept", ["free", "none"])
def test_ridge_with_more_columns_than_rows_matches_refitting(split, intercept):
    rng = np.random.default_rng(0)
    problem = rng.normal(size=(24, 50)), rng.normal(size=(24, 2)), rng.uniform(0.5, 2, 24)
    family = Ridge([0.01, 1, 100], intercept=intercept)
    compare(problem, family, split, ridge_oracle(intercept=intercept))


@each_split
@given(problems(st.integers(1, 2)), st.booleans(), INTERCEPTS)
def test_polynomial_path_matches_refitting(split, problem, standardize, intercept):
    family = Polynomial([0, 3, 1], [0, 0.5], standardize=standardize, intercept=intercept)
    compare(problem, family, split, ridge_oracle(standardize, intercept))


@each_split
@given(problems(st.just(1)), INTERCEPTS)
def test_gaussian_basis_path_matches_refitting(split, problem, intercept):
    def oracle(row, X, w):
        centres = np.linspace(X.min(), X.max(), row.n_centers)
        bumps = np.exp(-((X - centres) ** 2) / (2 * row.width**2))
        design, root = oracles.with_intercept(bumps, intercept)
        return design, root * np.sqrt(row.alpha)

    compare(problem, GaussianBasis([4, 9], 0.4, [0.01, 2], intercept=intercept), split, oracle)


@each_split
@given(problems(st.integers(1, 2)))
def test_spline_path_matches_refitting(split, problem):
    def oracle(row, X, w):
        terms = [oracles.natural_spline(x, np.unique(x), row.df, w) for x in X.T]
        return np.hstack([design for design, _ in terms]), block_diag(*(root for _, root in terms))

    X, y, weights = problem
    compare(((X * 4).round() / 4, y, weights), Spline([2.5, 6], knots="all"), split, oracle)


@pytest.mark.parametrize("split", SPLITTERS)
@pytest.mark.parametrize("route", ["qr", "threads"])
def test_the_other_routes_match_refitting(split, route, monkeypatch):
    if route == "qr":
        monkeypatch.setattr(gram, "MOST_CONDITION", 0.5)
    else:
        monkeypatch.setattr(linear, "_THREADED_WORK", 0)
        monkeypatch.setattr("tradeoff.runtime.threads.allowed_threads", lambda: 3)
    rng = np.random.default_rng(0)
    problem = rng.normal(size=(40, 2)), rng.normal(size=(40, 2)), rng.uniform(0.5, 2, 40)
    compare(problem, Polynomial([0, 1, 3], [0, 0.5]), split, ridge_oracle())


def test_many_blocks_of_rows_match_refitting():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 20))
    y, cv = X[:, 0] + rng.normal(size=len(X)), SPLITTERS["k-fold"]
    fast = validate(X, y, Ridge([1, 1e4], standardize=False), cv=cv).table
    plain = validate(X, y, Estimator(linear_model.Ridge(), {"alpha": [1, 1e4]}), cv=cv).table
    assert_allclose(fast[MEASURES[1:]], plain[MEASURES[1:]], rtol=1e-8)
    theirs = linear_model.RidgeCV([1, 1e4], store_cv_results=True).fit(X, y).cv_results_
    ours = validate(X, y, Ridge([1, 1e4], standardize=False), cv="loo").table
    assert_allclose(ours.cv_mse, theirs.mean(axis=0), rtol=1e-8)
    assert_allclose(ours.cv_se, theirs.std(axis=0) / np.sqrt(len(X)), rtol=0.03)


@pytest.mark.parametrize("cv", [5, 0.25, "loo"])
@given(problem=problems(st.integers(1, 3)))
def test_ridge_matches_the_plain_path_on_our_own_splits(cv, problem):
    X, y, w = (None if part is None else part[:20] for part in problem)
    fast = validate(X, y, Ridge(2.0, standardize=False), cv=cv, weights=w).table
    plain = validate(X, y, linear_model.Ridge(2.0), cv=cv, weights=w).table
    assert_allclose(fast[MEASURES[1:]], plain[MEASURES[1:]], rtol=1e-8)


def test_splits_in_time_learn_their_scaling_from_the_past_alone():
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 2)).cumsum(axis=0)
    y, time = X[:, 0] + rng.normal(size=60), np.arange(60) // 2
    fast = validate(X, y, Ridge(20.0), cv=4, time=time).table
    plain = make_pipeline(StandardScaler(), linear_model.Ridge(20.0))
    assert_allclose(fast.cv_mse, validate(X, y, plain, cv=4, time=time).table.cv_mse, rtol=1e-8)


def test_alpha_per_row_is_alpha_over_the_mean_training_weight():
    rng = np.random.default_rng(0)
    X, y, w = rng.normal(size=(40, 3)), rng.normal(size=40), rng.uniform(1, 2, 40)
    per_row = validate(X, y, Ridge(alpha_per_row=0.1), cv=4, weights=w).table
    total = validate(X, y, Ridge(0.1 * w.sum() * 3 / 4), cv=4, weights=w).table
    assert_allclose(per_row[MEASURES], total[MEASURES], rtol=1e-10)


def test_a_penalty_for_each_feature_matches_long_arithmetic():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(15, 3)), rng.normal(size=15)
    table = validate(X, y, Ridge({0: 1e-3, 1: 5, 2: 0}, standardize=False), cv="loo").table
    assert table.cv_mse[0] == pytest.approx(oracles.long_leave_one_out(X, y, [1e-3, 5, 0]), 1e-9)


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray])
@pytest.mark.parametrize("centre", [0, 3])
@pytest.mark.parametrize("copied", [False, True])
def test_many_weighted_columns_match_refitting(layout, centre, copied):
    rng = np.random.default_rng(0)
    X = layout(rng.normal(centre, 1, size=(90, 25)))
    X[:, 0] = X[:, int(copied)]
    problem = X, rng.normal(size=(90, 2)), rng.uniform(0.5, 2, 90)
    compare(problem, Ridge([0, 5]), "k-fold", ridge_oracle())


def test_the_sparse_sums_of_a_long_spline_match_the_dense_qr(monkeypatch):
    rng = np.random.default_rng(0)
    x, w = rng.uniform(size=9_000), rng.uniform(0.5, 2, 9_000)
    y = np.sin(9 * x)[:, None] + rng.normal(size=(9_000, 2))
    sparse = validate(x, y, Spline([3, 30]), cv=3, weights=w).table
    monkeypatch.setattr(gram, "MOST_CONDITION", 0.5)
    assert_allclose(sparse, validate(x, y, Spline([3, 30]), cv=3, weights=w).table, rtol=1e-8)
