import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import KFold

from tradeoff import Boosting, Forest, TradeoffError, fit, load, select, validate
from tradeoff.families.trees import lightgbm_engine

TREES = [Boosting(100, 0.1, 8, 5), Forest(50, 3, 1.0)]
rng = np.random.default_rng(0)
x, z = rng.uniform(size=(2, 200))
y = np.sin(6 * x) + 0.05 * rng.normal(size=200)


def with_first(values):
    return np.concatenate([values, x[len(values) :]])


@pytest.mark.parametrize("family", TREES, ids=str)
@pytest.mark.parametrize(
    "column",
    [with_first([9999999999]), with_first([-1e50, 1e50]), 10 ** (30 * x), x + 1e9 * (x > 0.5)],
    ids=["one huge cell", "two", "thirty decades", "two far clusters"],
)
def test_trees_keep_a_column_whose_values_differ_hugely_in_size(family, column, tmp_path):
    X = np.column_stack([column, z])
    assert validate(X, y, family, cv=5).table.cv_mse[0] < 0.15**2
    model = fit(X, y, family)
    model.save(tmp_path / "model")
    assert_allclose(load(tmp_path / "model").predict(X), model.predict(X))
    training = validate(X, y, family, cv=2).table.train_mse[0]
    assert np.mean((y - model.predict(X)) ** 2) == pytest.approx(training)


def test_stopping_early_scores_the_rounds_it_reaches_as_plain_refits_do():
    X, noisy = np.column_stack([x, z]), y + np.random.default_rng(1).normal(size=200)
    stopped = validate(X, noisy, Boosting(), cv=KFold(4)).table
    assert 3 < len(stopped) < 20
    plain = validate(X, noisy, Boosting([*stopped.rounds, 500]), cv=KFold(4)).table
    assert_allclose(stopped.cv_mse, plain.cv_mse[:-1], rtol=1e-9)
    assert stopped.cv_mse.idxmin() == plain.cv_mse.idxmin()


def test_one_split_separates_a_set_of_categories_and_survives_saving(tmp_path):
    codes_ = np.arange(400) % 20
    X, high = pd.DataFrame({"kind": [f"k{code}" for code in codes_]}), codes_ % 3 == 0
    model = fit(X, 10.0 * high, Boosting(6, 1.0, 2, 5))
    assert_allclose(model.predict(X), 10.0 * high, atol=1e-2)
    model.save(tmp_path / "model")
    new = pd.DataFrame({"kind": ["k3", "k4", "never seen"]})
    assert_allclose(load(tmp_path / "model").predict(new), model.predict(new))
    assert -0.1 < model.predict(new)[2] < 10.1


def test_without_lightgbm_boosting_is_refused_and_the_default_says_that_it_is_left_out(monkeypatch):
    monkeypatch.setattr(lightgbm_engine, "load_failure", lambda: "no libomp")
    with pytest.raises(TradeoffError, match=r"no libomp.*brew install libomp"):
        fit(x, y, Boosting(10))
    chosen = select(np.column_stack([x, x[::-1] ** 2]), y, cv=3, outer=None, effort="quick")
    assert "boosting" not in set(chosen.table.family)
    assert "brew install libomp" in " ".join(str(chosen).split())


def test_a_leaf_may_be_as_small_as_min_leaf_says():
    rare = (np.arange(40) < 3).astype(float)
    assert_allclose(fit(rare, rare, Boosting(1, 1.0, 2, 3)).predict([0, 1]), [0, 1], atol=1e-6)
    assert_allclose(fit(rare, rare, Boosting(1, 1.0, 2, 4)).predict([0, 1]), 3 / 40, atol=1e-6)


def test_rounds_that_find_no_split_do_not_count():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.uniform(0, 10, 300), np.zeros((300, 4))])
    X[np.arange(8), 1 + np.arange(8) // 2] = 1  # flags too rare to split on
    y = 10 * (np.floor(X[:, 0]) % 2) + 0.3 * rng.normal(size=300)
    watched, grid, alone = (
        validate(X, y, Boosting(rounds), cv=3).table.set_index("rounds").cv_mse
        for rounds in (None, [5, 21, 40], 21)
    )
    assert watched.min() < 2.5
    assert [watched[21], grid[21]] == pytest.approx([alone[21]] * 2)


@pytest.mark.parametrize("family", [Forest(30, 1), Boosting(300, 0.1, 4, 3)], ids=repr)
@pytest.mark.parametrize("along", ["a number", "a category"])
def test_light_rows_are_fitted_too(family, along):
    rng = np.random.default_rng(0)
    x, new = rng.uniform(0, 3, 300), np.array([0.5, 2, 2.5, 2.9])
    if along == "a category":
        x, new = (2 * x).round() / 2, (2 * new).round() / 2
    y, kind = (
        10**x * (1 + 0.05 * rng.normal(size=300)),
        float if along == "a number" else "category",
    )
    model = fit(pd.Series(x, dtype=kind, name="x").to_frame(), y, family, weights=y**-2)
    assert model.predict(pd.DataFrame({"x": new})) == pytest.approx(10**new, rel=0.15)


def test_small_counts_beside_huge_ones_are_fitted_too():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 3, 300)
    model = fit(x, rng.poisson(10 ** (2 * x - 1)), Boosting(300, 0.1, 4, 10), loss="poisson")
    assert model.predict([0.2])[0] < 1  # the truth is 0.25


@pytest.mark.parametrize("family", [Forest(1, 40), Boosting(1, 1, 50, 40)], ids=repr)
def test_a_heavy_row_gets_no_leaf_of_its_own(family):
    x, y, weights = np.arange(400.0), np.random.default_rng(0).normal(size=400), np.ones(400)
    y[::50], weights[::50] = 30, 1e4
    leaves = pd.Series(fit(x, y, family, weights=weights).predict(x)).value_counts()
    assert len(leaves) > 1
    assert leaves[leaves.index > 10].min() >= 40
