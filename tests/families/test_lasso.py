"""The lasso and the elastic net, against scikit-learn's refits and the conditions for a minimum."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import codes, plane, public
from sklearn.linear_model import ElasticNet, LassoCV
from sklearn.model_selection import KFold, LeaveOneOut

from tradeoff import Lasso, Ridge, TradeoffError, diagnose, fit, select, validate
from tradeoff.data.intake import intake
from tradeoff.data.splits.splitting import make_folds
from tradeoff.families.path import FitOptions
from tradeoff.search.space import grid_points
from tradeoff.solvers.glm.lasso import shares_folds
from tradeoff.solvers.glm.objective import objectives
from tradeoff.solvers.squares import elastic_net
from tradeoff.solvers.squares.qr import QR

pytestmark = pytest.mark.filterwarnings("error")


def sparse(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, X[:, :5] @ [3, -2, 2, 1.5, -1.5] + rng.normal(size=rows)


def peer(alpha, l1_ratio=1):
    return ElasticNet(alpha, l1_ratio=l1_ratio, tol=1e-13, max_iter=1_000_000)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("l1_ratio", [1, 0.1])
@pytest.mark.parametrize(
    ("shape", "cv"),
    [((60, 8), KFold(4)), ((20, 90), KFold(4)), ((20, 18), KFold(2)), ((15, 6), LeaveOneOut())],
)
def test_the_path_matches_refitting_elastic_net(shape, cv, l1_ratio, standardize):
    X, y = sparse(*shape)
    rng = np.random.default_rng(1)
    X, w = 5 + X * rng.uniform(0.5, 3, shape[1]), rng.uniform(0.2, 3, len(y))
    y = np.column_stack([y, X[:, 5] + rng.normal(size=len(y))])
    Z = X / np.sqrt(np.cov(X.T, aweights=w, ddof=0).diagonal()) if standardize else X
    family = Lasso([0.3, 0.03, 1, 100], l1_ratio, standardize)
    table = validate(X, y, family, cv="loo" if len(y) == 15 else cv, weights=w).table
    for row in table.itertuples():
        model, held_out = peer(row.alpha, l1_ratio), np.empty_like(y)
        for train, test in cv.split(X):
            held_out[test] = model.fit(Z[train], y[train], w[train]).predict(Z[test])
        expected = np.average(((y - held_out) ** 2).sum(axis=1), weights=w)
        assert row.cv_mse == pytest.approx(expected, rel=1e-6)
        assert row.edf == 1 + model.fit(Z, y, w).coef_.any(axis=0).sum()


@pytest.mark.parametrize("shape", [(200, 30), (30, 200)])
@pytest.mark.parametrize("apart", [1e-2, 1e-4, 1e-7])
def test_collinear_columns_reach_the_minimum(shape, apart):
    X, y = sparse(*shape)
    X = X[:, :1] + apart * X
    assert validate(X, y, "lasso", cv=3).table.cv_mse.notna().all()
    model = fit(X, y, Lasso(1e-4, standardize=False))
    w, pulls = model.coefficients.to_numpy()[1:], (y - model.predict(X)) @ X / len(y)
    assert_allclose(pulls[w != 0], 1e-4 * np.sign(w[w != 0]), atol=1e-8)
    assert abs(pulls).max() < 1e-4 + 1e-8


def test_the_errors_of_a_nearly_exact_fit_keep_their_digits():
    X, _ = plane()
    y, family = X @ [1, 2, -1], Lasso(1e-7)
    table = validate(X, y, family, cv=3).table
    expected = np.mean((y - fit(X, y, family).predict(X)) ** 2)
    assert table.train_mse[0] == pytest.approx(expected, rel=1e-4, abs=0)
    assert expected < table.cv_mse[0] < 10 * expected


def test_the_ends_are_least_squares_and_ridge():
    X, y = plane()
    for lasso, ridge in [(Lasso([0, 1]), Ridge(0)), (Lasso(0.5, 0), Ridge(alpha_per_row=0.5))]:
        ours, theirs = (validate(X, y, family, cv=3).table for family in (lasso, ridge))
        assert ours.cv_mse[0] == pytest.approx(theirs.cv_mse[0])
    assert "rank-deficient" in codes(fit(np.hstack([X, X]), y, Lasso(0)))


@pytest.mark.parametrize("shape", [(60, 8), (20, 40)])
def test_repeated_and_constant_columns_change_nothing(shape):
    X, y = sparse(*shape)
    more = np.column_stack([X, -1e6 * X[:, :3], np.full(len(y), 0.1)])
    assert_allclose(*(validate(each, y, "lasso", cv=3).table for each in (more, X)), rtol=1e-5)


@pytest.mark.parametrize("family", [Lasso(), Lasso(l1_ratio=0.5), Lasso(standardize=False)])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_default_alphas_run_from_least_squares_to_the_constant(family, unit):
    X, y = plane()
    X, y = X * [1e-8, 1, 1e8], unit * (y + 1e6)
    table, line = (validate(X, y, each, cv=3).table for each in (family, Ridge(0)))
    assert table.cv_mse[0] == pytest.approx(line.cv_mse[0], rel=1e-3)
    assert table.edf.iloc[[0, -1]].tolist() == [4, 1]


def test_categories_are_indicators_and_two_levels_count_once():
    X, y = plane()
    table = pd.DataFrame({"x": X[:, 0], "sign": np.where(X[:, 1] > 0, "up", "down")})
    Z = np.column_stack([X[:, 0], X[:, 1] > 0])
    assert_allclose(fit(table, y, Lasso(0.1)).coefficients, fit(Z, y, Lasso(0.1)).coefficients)
    assert validate(table, y, Lasso(0.1)).table.edf[0] == 3


def test_the_formula_leaves_out_zeros_and_evaluates_to_predict():
    X, y = sparse(100, 1000)
    model = fit(pd.DataFrame(X).add_prefix("c"), y, Lasso(0.6, standardize=False))
    expected = peer(0.6).fit(X, y)
    assert_allclose(model.coefficients, [expected.intercept_, *expected.coef_], atol=1e-7)
    kept, excel = np.count_nonzero(expected.coef_), model.formula("excel")
    assert model.formula().count("*") == excel.count("*") == excel.count("ISBLANK") == kept
    written = {}
    exec(model.formula("python"), written)
    assert_allclose(written["predict"](*X.T), expected.predict(X), atol=1e-6)


def test_a_fit_that_does_not_converge_fails_in_words(monkeypatch):
    monkeypatch.setattr(elastic_net, "_MOST_STEPS", 1)
    X, y = sparse(20, 60)
    scored = validate(X, y, Lasso([1e-3, 100]))
    assert scored.table.cv_mse.isna().tolist() == [True, False]
    assert any("did not converge" in finding.message for finding in scored.findings)
    with pytest.raises(TradeoffError, match="did not converge"):
        fit(X, y, Lasso(1e-3))


def test_it_refuses_gcv_and_too_many_refits():
    X, y = sparse(10_001, 5)
    with pytest.raises(TradeoffError, match="needs a linear smoother"):
        validate(X, y, "lasso", cv="gcv")
    with pytest.raises(TradeoffError, match="10,001 splits"):
        validate(X, y, "lasso", cv="loo")


def test_a_wide_sparse_table_is_fitted_as_well_as_by_lasso_cv():
    X, y = sparse(1_100, 1_000)
    ours = select(X[:100], y[:100], "lasso", rule="min", outer=None).model
    theirs = LassoCV(alphas=np.geomspace(3, 0.05, 20), cv=3).fit(X[:100], y[:100])
    ours, theirs = (np.linalg.norm(each.predict(X[100:]) - y[100:]) for each in (ours, theirs))
    assert ours < 1.05 * theirs


def test_a_clear_slope_is_hardly_shrunk_and_noise_gets_the_constant():
    cars = public("datasets", "cars")
    slope = select(cars[["speed"]], cars.dist, "lasso").model.coefficients["speed"]
    assert slope == pytest.approx(3.932, rel=0.03)
    noise = np.random.default_rng(0).normal(size=(100, 11))
    chosen = select(noise[:, 1:], noise[:, 0], "lasso")
    assert "no-signal" in codes(chosen)
    assert not chosen.model.coefficients.iloc[1:].any()


def test_a_constant_target_or_feature_gives_the_mean():
    X, y = plane()
    assert_allclose(select(X, np.full(30, 0.1), "lasso").model.predict(X), 0.1)
    X[10:] = X[10]
    assert validate(X, y, "lasso", cv=KFold(3)).table.cv_mse.notna().all()


def test_diagnose_finds_the_bias_of_a_large_alpha():
    X, y = sparse(200, 6)
    slight, large = (diagnose(X, y, Lasso(alpha), noise_sd=1) for alpha in (0.01, 1))
    assert slight.bias2.value < 0.5 < 3 < large.bias2.value


@pytest.mark.parametrize("l1_ratio", [1, 0.5, 0.02])
@pytest.mark.parametrize("shares", [np.geomspace(1, 0.01, 12), [0.5, 0.5, 0.4], [0.004]])
def test_a_wide_path_meets_the_conditions_for_a_minimum_in_every_column(
    monkeypatch, l1_ratio, shares
):
    monkeypatch.setattr(elastic_net, "_SPARE_COLUMNS", 2)  # so that most columns join late
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 300)) + rng.normal(size=(40, 1))
    y = X[:, :8] @ rng.normal(size=8) + rng.normal(size=40)
    alphas = abs((y - y.mean()) @ X).max() / 40 * np.array(shares)
    stats = QR.of(np.column_stack([np.ones(40), X]), y[:, None])
    found = elastic_net.elastic_net(stats, np.ones(300), alphas, l1_ratio)[:, :, 0]
    w = found[1:]
    pulls = X.T @ (y[:, None] - found[0] - X @ w) / 40 - (1 - l1_ratio) * alphas * w
    misses = np.where(
        w == 0, abs(pulls) - l1_ratio * alphas, abs(pulls - l1_ratio * alphas * np.sign(w))
    )
    assert misses.max() < 1e-7


@pytest.mark.parametrize(("loss", "l1_ratio"), [("log", 1), ("classes", 0.5), ("poisson", 1)])
def test_folds_on_the_hessian_of_all_rows_equal_plain_refits(loss, l1_ratio):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(700, 3)), np.arange(700) == 0])  # one fold lacks the last
    signal, weights = X[:, 0] - X[:, 1], rng.uniform(0.2, 3, 700)
    y = {
        "log": signal + rng.logistic(size=700) > 0,
        "classes": np.digitize(signal + rng.logistic(size=700), [-1, 1]),
        "poisson": rng.poisson(np.exp(signal / 2)),
    }[loss]
    data, _ = intake(X, y, weights=weights, loss="poisson" if loss == "poisson" else "log")
    family, folds = Lasso([1e-3, 0.02, 0.1], l1_ratio), make_folds(data, 4, 0)
    path = family.path(data, grid_points(family.dimensions(data)), FitOptions())
    assert shares_folds(objectives(path.columns, data.y, weights, data.target.loss)[0])
    for shared, plain in zip(path.held_out(folds), path.refit_folds(folds), strict=True):
        np.testing.assert_allclose(shared.predictions, plain.predictions, rtol=1e-3)
