import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

from tradeoff import KernelRidge, Ridge, fit, select, validate
from tradeoff.data.checks.audit import audit
from tradeoff.data.checks.row_numbers import ChosenColumns
from tradeoff.data.intake import intake

rng = np.random.default_rng(0)
x, z, noise = rng.uniform(size=200), rng.uniform(size=200), rng.normal(size=200)
y = 10 * x + z + 0.3 * noise
COUNT = np.arange(1, 201)


def messages(code, X, target=y):
    return [each.message for each in audit(intake(X, target)[0]) if each.code == code]


def put(cells, value, where=slice(None, None, 20)):
    cells = np.array(cells, dtype=float)
    cells[where] = value
    return cells


@pytest.mark.parametrize("blank", [slice(4), slice(None, None, 5), slice(170), y > np.median(y)])
def test_a_leak_is_judged_on_its_filled_cells(blank):
    X = pd.DataFrame({"z": put(z, np.nan, blank), "leak": put(-np.exp(y), np.nan, blank)})
    [message] = messages("possible-leak", X)
    assert "'leak'" in message


def test_a_few_filled_cells_are_no_leak():
    X = pd.DataFrame({"z": z, "few": put(y, np.nan, slice(195))})
    assert not messages("possible-leak", X)


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        (put(x, -999), "-999"),
        (put(x, -200), "-200"),
        (put(x, -9999, 5), "-9999"),
        (put(x, 1e20), "1e+20"),
        (put(x, -99.9), "-99.9"),
        (put(x, -999, slice(150)), "-999"),
        (put(600 + 1400 * x, -200), "-200"),
        (put((18 + 70 * x).round(), 999), "999"),
        (put((18 + 70 * x).round(), -1), "-1"),
        (put(COUNT % 5 + 1, 99), "99"),
        (put(put(x, -999), 9999, slice(1, 5)), "-999,9999"),
        (put(put(COUNT % 5, 98), 99, slice(1, 5)), "98,99"),
        (put(put(x, -999), np.nan, slice(1, 9)), "-999"),
    ],
)
def test_a_sentinel_is_named_in_a_feature_and_in_the_target(cells, value):
    [feature] = messages("possible-sentinel", pd.DataFrame({"a": cells, "z": z}))
    [target] = messages("possible-sentinel", z, pd.Series(cells, name="a"))
    for message in feature, target:
        assert "'a'" in message
        assert f"--missing {value}," in message


ORDINARY = {
    "zero-inflated": np.where(z < 0.7, 0, 1000 + x),
    "binary": (x > 0.9) * 1,
    "signs": np.sign(x - 0.5),
    "three signs": COUNT % 3 - 1,
    "capped": np.minimum(150 * x, 99),
    "floored": np.maximum(noise, -1),
    "top-coded": put(COUNT % 5 + 1, 9),
    "percent": (99 * x).round(),
    "dilutions": 10.0 ** (COUNT % 12),
    "prices": np.array([9, 19, 49, 99, 199, 499, 999])[COUNT % 7],
    "skewed": np.exp(3 * noise).round(),
    "degrees": (12 * x - 1).round(),
    "constant": np.full(200, 999),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_column_has_no_sentinel(name):
    assert not messages("possible-sentinel", ORDINARY[name])


@pytest.mark.parametrize("name", ["Id", "PassengerId", "row_id", "Unnamed: 0", "index", "No.", "#"])
def test_a_row_number_is_left_out_with_one_finding(name):
    X, target = pd.DataFrame({name: COUNT, "z": z}), np.sort(y)
    chosen = select(X, target, Ridge(1), outer=None)
    [finding] = [each for each in chosen.findings if f"'{name}'" in each.message]
    assert finding.code == "column-dropped"
    expected = fit(z, target, Ridge(1)).predict(z)
    assert_allclose(chosen.model.predict(X[["z"]]), expected)
    assert_allclose(fit(X, target, chosen.best).predict(X), expected)


@pytest.mark.parametrize("name", ["year", "dose", "day", "x", "acid", "price_index", "day_no"])
def test_a_quantity_that_counts_stays_with_one_finding(name):
    X = pd.DataFrame({name: COUNT, "z": z})
    assert name in fit(X, np.sort(y), Ridge(1)).coefficients.index
    assert len(messages("possible-leak", X, np.sort(y))) == 1


def test_a_row_number_stays_when_asked_for():
    X, target = pd.DataFrame({"Id": COUNT, "z": z}), COUNT + z
    by_name, by_place = ({first: 500.0, second: 5.0} for first, second in (("Id", "z"), (0, 1)))
    results = [
        validate(X[["Id"]], target, Ridge(1e-6)),
        validate(ChosenColumns(X), target, Ridge(1e-6)),
        validate(X, target, Ridge(1e-6), time=X.Id),
        validate(X, target, KernelRidge(by_name, 1e-6)),
        validate(X, target, KernelRidge(by_place, 1e-6)),
        validate(X, target, LinearRegression()),
    ]
    for result in results:
        assert "column-dropped" not in [each.code for each in result.findings]
        assert result.table.cv_mse.min() < 1
    assert validate(X, target, Ridge(1e-6)).table.cv_mse.min() > 1000
