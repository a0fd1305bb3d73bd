"""Importance against what a linear truth implies: shuffling x adds 2·slope²·var(x) to the MSE."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tradeoff import Blend, Polynomial, Ridge, TradeoffError, select
from tradeoff.losses.catalogue import LOSSES
from tradeoff.losses.loss import Loss
from tradeoff.selection.outer import importance, shuffling

LINE = Polynomial(1)


def table(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["idle", "weak", "strong"])
    return X, X.weak + 3 * X.strong + rng.normal(size=rows)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"outer": None},
        {"outer": None, "cv": "gcv"},
        {"outer": None, "cv": "loo"},
        {"groups": np.arange(600) // 10},
        {"time": np.arange(600)},
    ],
    ids=["outer", "inner", "gcv", "loo", "groups", "time"],
)
def test_importance_is_twice_the_variance_that_a_column_explains(options):
    X, y = table()
    found = select(X, y, LINE, **options).importance
    assert list(found.index) == ["strong", "weak", "idle"]
    assert list(found.columns) == ["importance", "low", "high"]
    assert_allclose(found.importance, 2 * np.array([9, 1, 0]) * X.var()[::-1], rtol=0.2, atol=0.02)
    assert list(found.low > 0) == [True, True, False]


def test_importance_matches_scikit_learn_on_the_same_split():
    X, y = table(2000)
    train, test = np.arange(1000), np.arange(1000, 2000)
    fitted = LinearRegression().fit(X.iloc[train], y[train])
    expected = permutation_importance(
        fitted, X.iloc[test], y[test], scoring="neg_mean_squared_error", random_state=0
    )
    found = select(X, y, LINE, outer=[(train, test)]).importance.importance[X.columns]
    assert_allclose(found, expected.importances_mean, rtol=0.06, atol=0.005)


def test_ranges_cover_the_truth_and_seldom_flag_an_idle_column():
    found = [select(*table(150, seed), LINE, cv=2).importance for seed in range(60)]
    covered = [each.low["strong"] < 18 < each.high["strong"] for each in found]
    assert np.mean(covered) >= 0.85
    assert np.mean([each.high["strong"] - each.low["strong"] for each in found]) < 12
    assert sum(each.low["idle"] > 0 for each in found) <= 3


def test_copies_of_rows_in_one_group_do_not_narrow_the_range():
    X, y = table(60)
    rows = np.repeat(np.arange(60), 10)
    plain = select(X, y, LINE).importance.loc["strong"]
    copied = select(X.iloc[rows], y[rows], LINE, groups=rows).importance.loc["strong"]
    assert copied.high - copied.low == pytest.approx(plain.high - plain.low, rel=0.35)


def test_a_column_that_is_constant_within_each_fold_still_counts():
    X, y = table(40)
    found = select(X, y, LINE, outer="loo").importance.importance
    assert found["strong"] == pytest.approx(18 * X.strong.var(), rel=0.25)


def test_rows_of_little_weight_neither_count_nor_give_their_cells():
    X, y = table()
    X.loc[300:, "weak"] *= 100
    weights = np.where(X.index < 300, 1, 1e-12)
    found = select(X, y, LINE, weights=weights).importance.importance
    assert found["weak"] == pytest.approx(2 * X.weak[:300].var(), rel=0.25)


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize("blend", [False, True])
def test_an_estimator_and_a_family_agree_on_the_callers_own_columns(library, blend):
    X, y = table(200)
    X["site"], X["label"] = np.tile(list("abcd"), 50), [f"row {k}" for k in range(200)]
    y += 10 * (X.site == "a")
    columns = make_column_transformer(
        (OneHotEncoder(), ["site"]), ("passthrough", ["idle", "weak", "strong"])
    )
    own = make_pipeline(columns, LinearRegression())
    own = Blend([own, LINE], weights=[1, 1]) if blend else own
    found, expected = (select(library(X), y, each, cv=3).importance for each in (own, LINE))
    assert found.index[0] == "site"
    assert (found.loc["label"] == 0).all()
    assert_allclose(found, expected.loc[found.index], atol=1e-6)


def test_importance_is_in_the_units_of_the_loss(monkeypatch):
    class Absolute(Loss):
        """With its corner rounded off."""

        name, column, label = "absolute", "mae", "MAE"

        def of(self, y, predictions):
            return (np.hypot(y - predictions, 0.02) - 0.02).sum(axis=-1)

        def cost_and_gradient(self, y, eta):
            return self.of(y, eta) / 2, (eta - y) / np.hypot(y - eta, 0.02) / 2

        def curvature(self, y, eta):
            return 0.02**2 / np.hypot(y - eta, 0.02) ** 3 / 2

    monkeypatch.setitem(LOSSES, "absolute", Absolute)
    found = select(*table(), LINE, loss="absolute").importance.importance
    # A normal error of variance v has a mean size of √(2v/π).
    assert found["strong"] == pytest.approx(np.sqrt(2 / np.pi) * (np.sqrt(19) - 1), rel=0.1)


def test_rounding_in_an_exact_fit_makes_no_column_matter():
    X, _ = table(100)
    found = select(X, X.strong / 3, LINE).importance
    assert (found.loc[["idle", "weak"]] == 0).all(axis=None)


def test_an_estimator_that_refuses_shuffled_rows_is_still_selected():
    class Strict(LinearRegression):
        def predict(self, X):
            if (X.weak != X.twin).any():
                raise ValueError("twins differ")
            return super().predict(X)

    X, y = table(100)
    chosen = select(X.assign(twin=X.weak), y, Strict(), cv=2)
    assert np.isnan(chosen.importance.importance["twin"])
    assert chosen.rmse.value == pytest.approx(1, rel=0.25)
    assert "No single column" not in str(chosen)


def test_a_summary_names_what_matters_and_starts_no_refits(monkeypatch, tmp_path):
    X, y = table()
    text = str(select(X, y, LINE))
    assert "'strong' 4." in text
    assert "'weak' 1." in text
    assert "idle" not in text
    chosen = select(X, y, LINE, outer=None)
    with monkeypatch.context() as patch:
        patch.setattr(Polynomial, "path", None)
        assert "strong" not in str(chosen)
        assert chosen.to_dict()["importance"] is None
    chosen.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "<strong>weak</strong>" in page
    assert '<th scope="row">idle</th>' in page


def test_a_very_wide_table_waits_to_be_asked_and_gives_the_same_answer(monkeypatch):
    X, y = table()
    expected = select(X, y, Ridge()).importance
    monkeypatch.setattr(shuffling, "_MOST_DEFAULT_CELLS", 0)
    monkeypatch.setattr(shuffling, "_CELLS_AT_ONCE", 1)
    chosen, refused = select(X, y, Ridge()), select(X, y, LINE)
    assert chosen.to_dict()["importance"] is None
    assert_allclose(chosen.importance, expected, atol=1e-9)
    monkeypatch.setattr(importance, "MOST_COLUMNS", 2)
    with pytest.raises(TradeoffError, match="3 columns is past the limit of 2"):
        _ = refused.importance
