import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_tweedie_deviance
from sklearn.model_selection import KFold

from tradeoff import Polynomial, TradeoffError, select
from tradeoff.data.intake import intake

X = np.arange(6.0)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["b", "a", "b"], ("a", "b")),
        (pd.Categorical(["b", "a", "b"], ["unused", "b", "a"]), ("a", "b")),
        ([10, 9, -1], (-1, 9, 10)),
        ([1.5, 0.5, 1.5], (0.5, 1.5)),
        ([True, False, True], (False, True)),
    ],
)
def test_classes_are_sorted_and_keep_their_type(y, classes):
    y = pd.concat([pd.Series(y)] * 2, ignore_index=True)
    data = intake(X, y, loss="log")[0]
    assert repr(data.target.classes) == repr(classes)
    assert [classes[k] for k in data.y.argmax(axis=1)] == y.tolist()


def test_a_blank_is_no_class_and_nor_is_a_row_without_weight():
    data, findings = intake(X, ["a", None, " ", "b", "a", "c"], weights=[1, 1, 1, 1, 1, 0])
    assert data.target.classes == ("a", "b")
    assert data.positions.tolist() == [0, 3, 4]
    assert "2 rows with no target" in findings[0].message


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        ([f"note {k // 2}" for k in range(6000)], {}, "3,000 different values in 6,000 rows"),
        (["a"] * 6, {}, "only the one class 'a'"),
        ([1, 0, -2, 1, 0, 3], {"loss": "poisson"}, "'-2' in row 3"),
        ([1, 0, 2, 1, 4, 3], {"loss": "gamma"}, "'0' in row 2.*tweedie"),
        ([0] * 6, {"loss": "poisson"}, "0 in every row"),
        (X, {"loss": "poisson", "exposure": [1, 1, 0, 1, 1, 1]}, "'0' in row 3.*weight 0"),
        (X, {"loss": "poisson", "exposure": [1, 1, 1, np.nan, 1, 1]}, "in row 4"),
        (X, {"exposure": X + 1}, "loss='poisson'"),
    ],
)
def test_an_impossible_target_names_its_cause(y, options, cause):
    with pytest.raises(TradeoffError, match=cause):
        intake(np.arange(len(y)), y, **options)


def test_a_zero_exposure_is_allowed_in_a_row_without_weight():
    data = intake(X, 3 * X, loss="poisson", exposure=X, weights=X > 0)[0]
    assert_allclose(data.y, np.full((5, 1), 3))


@pytest.mark.parametrize(("loss", "power"), [("poisson", 1), ("tweedie", 1.5), ("gamma", 2)])
def test_the_error_with_an_exposure_is_the_mean_deviance_of_the_counts(loss, power):
    rng = np.random.default_rng(0)
    x, years = rng.normal(size=(200, 1)), rng.uniform(0.5, 5, 200)
    y, means = 1 + rng.poisson(years * np.exp(x[:, 0])), np.empty(200)
    for train, test in KFold(4).split(x):
        rates, weights = (y / years)[train], years[train] ** (2 - power)
        means[test] = years[test] * PoissonRegressor().fit(x[train], rates, weights).predict(
            x[test]
        )
    chosen = select(x, y, PoissonRegressor(), loss=loss, exposure=years, outer=KFold(4))
    assert_allclose(chosen.error.value, mean_tweedie_deviance(y, means, power=power))


def test_two_classes_give_rare_levels_the_one_column_that_zeros_and_ones_do():
    rng = np.random.default_rng(0)
    shop = rng.integers(300, size=3000)
    table, y = pd.DataFrame({"shop": pd.Categorical(shop)}), rng.random(3000) < shop % 2 * 0.8
    classes, numbers = (intake(table, y, loss=loss)[0] for loss in ("log", "squared"))
    assert classes.encoder.has_effects
    assert_allclose(classes.matrix, numbers.matrix)


@pytest.mark.parametrize("index", [None, list("pqrstu")])
def test_new_rows_and_their_exposure_in_another_order_are_refused(index):
    table = pd.DataFrame({"a": [3.0, 1, 2, 6, 5, 4], "e": [1.0, 2, 3, 4, 5, 6]}, index=index)
    counts, line = [2, 1, 4, 9, 7, 8], Polynomial(1)
    model = select(table[["a"]], counts, line, loss="poisson", exposure=table.e, n_jobs=1).model
    rows = table.sort_values("a")
    for call in model.predict, model.interval:
        with pytest.raises(TradeoffError, match=r"exposure.loc\[X.index\]"):
            call(rows, exposure=table.e)
    assert_allclose(model.predict(rows, exposure=rows.e), model.predict(rows) * rows.e)
