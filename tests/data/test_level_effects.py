"""Categories with thousands of levels keep their information, and give no target away."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tradeoff import Polynomial, Ridge, fit, load, select, validate
from tradeoff.data.encoding import level_effects
from tradeoff.data.intake import intake


def shops(rows, spread, levels=2_000):
    """Unit noise, around shop means with this standard deviation."""
    rng = np.random.default_rng(0)
    codes, means = rng.integers(levels, size=rows), rng.normal(0, spread, levels)
    X = pd.DataFrame({"shop": [f"shop {code}" for code in codes]})
    return X, means[codes] + rng.normal(size=rows)


def test_informative_levels_are_kept_and_stored(tmp_path):
    X, y = shops(24_000, 2)
    chosen = select(X[:20_000], y[:20_000], Ridge(), n_jobs=1)
    predicted = chosen.model.predict(X[20_000:])
    actual = np.sqrt(np.mean((predicted - y[20_000:]) ** 2))
    assert actual < 1.1  # pooling the rare shops gives 2.2
    assert chosen.rmse.value == pytest.approx(actual, rel=0.04)
    chosen.model.save(tmp_path / "shops.model")
    stored = load(tmp_path / "shops.model")
    assert np.array_equal(stored.predict(X[20_000:]), predicted)
    assert stored.predict(["a new shop"]) == pytest.approx(y.mean(), abs=0.1)


@pytest.mark.parametrize("significance", [0.01, 1.0])
def test_levels_of_pure_noise_flatter_no_error(significance, monkeypatch):
    monkeypatch.setattr(level_effects, "_SIGNIFICANCE", significance)
    X, y = shops(6_000, 0)
    assert intake(X, y)[0].encoder.has_effects == (significance == 1)
    chosen = select(X, y, Ridge(), n_jobs=1)
    assert min(chosen.table.cv_mse.min(), chosen.mse.value) > 0.99 * y.var()


@pytest.mark.parametrize("family", [Ridge(1), "neighbors", "boosting"])
def test_inner_errors_are_no_better_than_the_truth_allows(family):
    X, y = shops(3_000, 0.7, levels=1_500)
    # With about two other rows of its shop, the best possible error for a row is near 1.28.
    assert validate(X, y, family, cv=3, n_jobs=1).table.cv_mse.min() > 1.2


@pytest.mark.parametrize("role", [None, "groups", "time"])
def test_no_forbidden_target_reaches_a_row(role):
    X, y = shops(4_000, 2, levels=500)
    labels = np.arange(4_000) // 40
    data, _ = intake(X, y, **({role: labels} if role else {}))
    row = 2_000 + np.flatnonzero(data.matrix[2_000:, -1])[0]
    forbidden = {"groups": labels == labels[row], "time": labels >= labels[row]}.get(role, row)
    moved = data.y.copy()
    moved[forbidden] += 3

    def seen(data):
        return data.encode(data.take(np.array([row])))[0, -1] * data.encoder.derived[0].scale

    assert seen(replace(data, y=moved)) == pytest.approx(seen(data), rel=1e-12)
    assert seen(data) != 0


def test_each_target_that_differs_gets_a_column():
    X, y = shops(6_000, 2, levels=500)
    noise = np.random.default_rng(1).normal(size=6_000)
    data, _ = intake(X, np.column_stack([y, noise, y > 0]))
    assert [term.target for term in data.encoder.derived] == [0, 2]


def test_levels_that_are_the_groups_get_no_column():
    X, y = shops(3_000, 2, levels=500)
    assert not intake(X, y, groups=X.shop)[0].encoder.derived


def test_text_that_often_recurs_is_no_identifier():
    X, y = shops(3_000, 2)
    assert X.shop.nunique() > 1_500
    assert [finding.code for finding in fit(X, y, Ridge(1)).findings] == ["categories-pooled"]


@pytest.mark.parametrize(
    ("case", "most"), [("line", 0.37), ("related", 0.37), ("bend", 0.4), ("two categories", 0.46)]
)
def test_other_columns_do_not_blur_the_effects(case, most):
    rng = np.random.default_rng(0)
    (first, second), effects = rng.integers(400, size=(2, 4_000)), rng.normal(size=(2, 400))
    a = rng.normal(size=4_000) + (effects[0, first] if case == "related" else 0)
    X = pd.DataFrame({"c": [f"c{code}" for code in first], "a": a})
    y = effects[0, first] + 5 * (a**2 / 2 if case == "bend" else a) + 0.3 * rng.normal(size=4_000)
    if case == "two categories":
        X["d"], y = [f"d{code}" for code in second], y + 2 * effects[1, second]
    model = fit(X[:2_000], y[:2_000], Polynomial(2, alpha=0.01) if case == "bend" else Ridge(1))
    assert np.sqrt(np.mean((model.predict(X[2_000:]) - y[2_000:]) ** 2)) < most


def test_nor_do_they_under_a_link():
    rng = np.random.default_rng(0)
    codes, a = rng.integers(400, size=4_000), rng.normal(size=4_000)
    X = pd.DataFrame({"c": [f"c{code}" for code in codes], "a": a})
    logs = rng.normal(0, 0.5, 400)[codes] + 1.5 * a
    y = np.exp(logs) * rng.gamma(10, 0.1, 4_000)
    model = fit(X[:2_000], y[:2_000], Ridge(1), loss="gamma")
    assert np.std(np.log(model.predict(X[2_000:])) - logs[2_000:]) < 0.25  # 0.45 from the raw y
