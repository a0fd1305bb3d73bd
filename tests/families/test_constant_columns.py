"""A column that is constant in training teaches nothing, so its new values change nothing."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tradeoff import (
    Blend,
    Boosting,
    Curve,
    Forest,
    KernelRidge,
    Lasso,
    Neighbors,
    Polynomial,
    Ridge,
    Spline,
    fit,
    select,
)
from tradeoff.data.intake import intake
from tradeoff.data.splits.splitting import make_folds
from tradeoff.families.path import FitOptions
from tradeoff.model.fitting import only_candidate
from tradeoff.validation.resampling import Resampling
from tradeoff.validation.tasks import held_out_predictions

ROWS = 60
FAMILIES = [
    Polynomial(2),
    Polynomial(3, alpha=0.1),
    Ridge(0),
    Lasso(0.01),
    Spline(4),
    Spline(4, monotone="increasing"),
    KernelRidge(2, 0.1, linear=True),
    KernelRidge(2, 0.1, standardize=False),
    KernelRidge(alpha=0.1, kernel="matern", per_feature=True, linear=True),
    Neighbors(3),
    Boosting(10, 0.3, 4, 3),
    Forest(3, 2),
    Blend([Spline(3), KernelRidge(2, 0.1)], weights=[1, 1]),
]
CONSTANTS = {
    "exactly": np.full(ROWS, 0.1),
    "but for rounding": np.resize([0.1 + 0.2, 0.3], ROWS),
    "but for gaps": np.resize([0.1, 0.1, np.nan], ROWS),
}


def problem(constant, loss="squared"):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=ROWS), "b": rng.normal(size=ROWS), "c": constant})
    y = np.sin(2 * X.a) + X.b + 0.1 * rng.normal(size=ROWS)
    return X, {"squared": y, "poisson": rng.poisson(np.exp(y / 2)), "log": y > 0}[loss]


@pytest.mark.parametrize("family", FAMILIES, ids=repr)
@pytest.mark.parametrize(
    ("how", "loss"), [*zip(CONSTANTS, ["poisson", "squared", "log"], strict=True)]
)
def test_it_has_no_effect(family, how, loss):
    X, y = problem(CONSTANTS[how], loss)
    model = fit(X, y, family, loss=loss, weights=np.linspace(1, 2, ROWS))
    predict = model.predict_proba if loss == "log" else model.predict
    assert_allclose(predict(X.assign(c=1000.0)), predict(X.assign(c=X.c[0])), atol=1e-9)
    assert model.extrapolated(X.assign(c=1000.0)).all()


@pytest.mark.parametrize("name", ["spline", "polynomial", "kernel-ridge"])
@pytest.mark.parametrize("how", ["exactly", "but for rounding"])
def test_the_choice_is_as_without_it(name, how):
    X, y = problem(CONSTANTS[how])
    chosen, plain = (select(each, y, name, outer=None, n_jobs=1) for each in (X, X[["a", "b"]]))
    expected = plain.model.predict(X[["a", "b"]])
    assert_allclose(chosen.model.predict(X.assign(c=0.2)), expected, atol=1e-7)


@pytest.mark.parametrize("family", [FAMILIES[k] for k in (0, 2, 4, 6, 8, 12)], ids=repr)
@pytest.mark.parametrize("cv", [4, "loo"])
def test_nor_has_it_in_a_fold_whose_training_rows_have_it_constant(family, cv):
    X, y = problem(np.where(np.arange(ROWS) == 7, 5.0, 0.1))
    data = intake(X, y)[0]
    folds, candidate = make_folds(data, cv, 0), only_candidate(family, data)
    resampling = Resampling(0, data, folds, FitOptions())
    rows, predictions = held_out_predictions(resampling, family, candidate)
    [fold] = [k for k, test in enumerate(folds.tests) if 7 in test]
    path = family.path(data, [candidate], FitOptions())
    usual = intake(X.assign(c=0.1), y)[0].take(np.array([7]))
    assert sorted(rows) == list(range(ROWS))
    assert_allclose(predictions[rows == 7], path.predict(path.fit(folds.train(fold)), usual)[:, 0])


@pytest.mark.parametrize(
    "constant",
    [
        np.resize([0, 0, 0.1 + 0.2 - 0.3], ROWS),
        (total := np.linspace(1, 999, ROWS)) - total / 3 - total / 7 - total * 11 / 21,
        np.float32(0.7) * np.arange(1, 61, dtype="f") / np.arange(1, 61, dtype="f"),
        np.ones(ROWS, dtype=bool),
    ],
    ids=["about 0", "a balance", "single precision", "a flag"],
)
def test_these_are_constant_too(constant):
    X, y = problem(constant, "poisson")
    model = fit(X, 50 * y, Polynomial(1), loss="poisson")
    assert_allclose(
        model.predict(X.assign(c=False if X.c.dtype == bool else 0.2)), model.predict(X)
    )


@pytest.mark.parametrize(("offset", "spread"), [(1.7e9, 1e-3), (0, 1e-18), (2**24 - 60, 59)])
def test_a_small_spread_of_real_data_still_counts(offset, spread):
    X, y = problem(offset + np.linspace(0, spread, ROWS))
    model = fit(X, y + np.linspace(0, 100, ROWS), Ridge(0))
    assert model.coefficients["c"] == pytest.approx(100 / spread, rel=0.02)


def test_a_typed_formula_says_itself_how_the_column_acts():
    X, _ = problem(2.0)
    model = fit(X, 3 * X.a * X.c, Curve("k*a*c"))
    assert_allclose(model.predict(X.assign(c=4.0)), 12 * X.a)
