"""Ordinary inputs on which a careless factorisation goes silently wrong."""

import mpmath
import numpy as np
import oracles
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import codes, plane, public, sine, wave
from sklearn.model_selection import KFold, LeaveOneOut

from tradeoff import GaussianBasis, KernelRidge, Polynomial, Ridge, Spline, fit, select, validate

UNITS = {
    "years": lambda t: 2005 + 15 * t,
    "integers": lambda t: np.round(2005 + 15 * t).astype(int),
    "percent": lambda t: 50 + 50 * t,
    "unix": lambda t: np.round(1.7e9 + 1.5e7 * t).astype(np.int64),
    "thousandths": lambda t: t / 1000,
    "dates": lambda t: pd.Timestamp("2020-06-01") + pd.to_timedelta(np.round(15 * t), unit="D"),
}


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize(
    "family",
    [
        Polynomial(range(13)),
        Polynomial(9, [1e-6, 1]),
        Spline(),
        GaussianBasis(),
        KernelRidge(alpha=[0.01, 1]),
    ],
    ids=str,
)
def test_table_and_choice_do_not_depend_on_units_of_x(unit, family):
    t, y = wave()
    plain, moved = (select(x, y, family, outer=None) for x in (t, UNITS[unit](t)))
    assert_allclose(moved.table.cv_mse, plain.table.cv_mse, rtol=1e-6)
    assert_allclose(moved.model.predict(UNITS[unit](t)), plain.model.predict(t), atol=1e-7)


def test_a_rate_beside_a_price_gets_its_least_squares_coefficient():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(5e5, 2e5, 50), rng.normal(0.05, 0.01, 50)])
    y = X @ [1e-5, 200] + 0.1 * rng.normal(size=50)
    design = np.column_stack([np.ones(50), X]).tolist()
    _, exact = oracles.long_ridge(design, y.tolist(), [0, 0, 0], design)
    for standardize in (True, False):
        found = fit(X, y, Ridge(0, standardize=standardize)).coefficients
        assert_allclose(found, [float(value) for value in exact], rtol=1e-14)


def awkward_tables():
    Z, y = plane()
    wild = Z.copy()
    wild[4, 1] = 999_999_999
    wide = np.random.default_rng(3).normal(size=(10, 20)) * 1e6
    return {
        "graded": (Z * [1e-8, 1, 1e8], y),
        "duplicated": (np.column_stack([Z, Z[:, 0]]) * 1e6, y),
        "duplicated and graded": (np.column_stack([Z, Z[:, 0] * 2**20]), y),
        "wide": (wide, y[:10]),
        "wide with a copied row": (np.vstack([wide, wide[:1]]), y[:11]),
        "wild cell": (wild, y),
        "category seen once": (np.column_stack([Z, np.arange(30) == 7]), y),
    }


@pytest.mark.parametrize("name", awkward_tables())
@pytest.mark.parametrize("standardize", [False, True])
def test_leave_one_out_equals_refitting_in_long_arithmetic(name, standardize):
    X, y = awkward_tables()[name]
    table = validate(X, y, Ridge([0, 1e-6, 1], standardize=standardize), cv="loo").table
    unit = X.var(axis=0) if standardize else 1
    expected = [oracles.long_leave_one_out(X, y, alpha * unit) for alpha in (1e-60, 1e-6, 1)]
    assert_allclose(table.cv_mse, expected, rtol=1e-7)


@pytest.mark.parametrize("intercept", ["penalized", "free"])
@pytest.mark.parametrize("unit", ["years", "percent", "thousandths"])
def test_textbook_ridge_on_raw_powers_matches_long_arithmetic(unit, intercept):
    t, y = wave()
    x = UNITS[unit](t)
    with mpmath.workdps(150):
        design = [[mpmath.mpf(value) ** power for power in range(8)] for value in x]
    for alpha in (1e-9, 1.0):
        penalties = [alpha * (intercept != "free")] + [alpha] * 7
        expected, _ = oracles.long_ridge(design, y.tolist(), penalties, design)
        model = fit(x, y, Polynomial(7, alpha, standardize=False, intercept=intercept))
        assert_allclose(model.predict(x), expected, atol=1e-8)


@pytest.mark.parametrize("ends", [(0, 1), (0, 3), (0, 10), (5, 10), (2000, 2020)])
def test_ridge_on_high_raw_powers_is_right_or_refused(ends):
    t, y = wave()
    x = np.interp(t, [t.min(), t.max()], ends)
    table = validate(x, y, Polynomial([14, 20, 25, 30, 35], 1.0, standardize=False), cv=2).table
    fitted = table[np.isfinite(table.train_mse)]
    assert fitted.degree.max() >= (30 if ends == (0, 1) else 14)
    with mpmath.workdps(400):
        design = [[mpmath.mpf(value) ** k for k in range(fitted.degree.max() + 1)] for value in x]
        exact, _ = oracles.long_ridge(design, y.tolist(), [0] + [1] * fitted.degree.max(), design)
    model = fit(x, y, Polynomial(int(fitted.degree.max()), 1.0, standardize=False))
    assert_allclose(model.predict(x), exact, atol=1e-4)


def test_a_high_degree_on_skewed_inputs_matches_long_arithmetic():
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, 1.5, 80)
    y = np.log(x) + 0.1 * rng.normal(size=80)
    with mpmath.workdps(150):
        design = [[mpmath.mpf(value) ** power for power in range(15)] for value in x]
    expected, exact = oracles.long_ridge(design, y.tolist(), [0] * 15, design)
    model = fit(x, y, Polynomial(14))
    assert_allclose(model.predict(x), expected, atol=1e-9)
    assert_allclose(model.coefficients, [float(value) for value in exact], rtol=1e-13)


@pytest.mark.parametrize(
    "family", [Ridge(), Polynomial(range(4)), Spline(), KernelRidge(2, 0.1)], ids=str
)
@pytest.mark.parametrize("cv", [5, "loo"])
def test_an_offset_in_y_changes_no_error(family, cv):
    Z, y = plane()
    X = Z.astype(np.float32)
    plain, moved = (validate(X, y + offset, family, cv=cv).table for offset in (0, 1e9))
    assert_allclose(moved[["train_mse", "cv_mse"]], plain[["train_mse", "cv_mse"]], rtol=1e-5)


def test_a_nearly_exact_fit_keeps_the_digits_of_its_error():
    Z, _ = plane()
    noise = np.random.default_rng(0).normal(size=30)
    errors = [validate(Z, Z @ [1, 2, 3] + s * noise, Ridge(0)).table.cv_mse[0] for s in (1, 1e-9)]
    assert errors[1] == pytest.approx(errors[0] * 1e-18, rel=1e-4, abs=0)


@pytest.mark.parametrize("gap", [1e-6, 1e-9, 1e-13])
def test_a_spline_is_continuous_in_the_gap_between_ties(gap):
    t, y = sine()
    order = np.random.default_rng(0).permutation(120)
    y, at = np.append(y, y[::-1] * 0.1)[order], np.linspace(-0.2, 1.2, 15)
    tied, apart = (
        fit(np.append(t, t + step)[order], y, Spline(8, knots="all")).predict(at)
        for step in (0, gap)
    )
    assert_allclose(apart, tied, atol=20 * gap + 1e-8)


def test_a_spline_is_a_straight_line_beyond_the_data():
    model = fit(*sine(), Spline(8))
    for edge, way in ((0, -1), (1, 1)):
        near = np.diff(model.predict([edge - way * 1e-6, edge]))[0] / 1e-6
        assert_allclose(np.diff(model.predict(edge + way * np.arange(4.0))), near, rtol=1e-6)


def test_a_spline_runs_from_the_line_to_interpolation():
    t, y = sine(12)
    assert_allclose(fit(t, y, Spline(2)).predict(t), np.polyval(np.polyfit(t, y, 1), t))
    assert_allclose(fit(t, y, Spline(12, knots="all")).predict(t), y, atol=1e-9)


def test_leave_one_out_on_auto_matches_r():
    auto = public("ISLR", "Auto")
    x, y, family = auto.horsepower, auto.mpg, Polynomial(range(1, 11))
    from_r = [24.231514, 19.248213, 19.334984, 19.424430, 19.033214]
    from_r += [18.978644, 18.833045, 18.961151, 19.068630, 19.490932]
    assert_allclose(validate(x, y, family, cv="loo").table.cv_mse, from_r, atol=6e-7)
    for rule, degree in (("min", 7), ("1se", 2), ("paired", 2)):
        assert select(x, y, family, cv="loo", rule=rule, outer=None).params == {"degree": degree}


def test_the_smoothing_spline_on_mcycle_matches_r():
    data = public("MASS", "mcycle")
    model = fit(data.times, data.accel, Spline(10.00203, knots="all"))
    from_r = [1.2045, -105.2542, 21.0141, 5.8789, -5.6492]
    assert_allclose(model.predict([10, 20, 30, 40, 50]), from_r, atol=0.003)
    family = Spline(np.arange(10, 15, 0.02), knots="all")
    chosen = select(data.times, data.accel, family, cv="gcv", rule="min", outer=None)
    assert chosen.params["df"] == pytest.approx(12.26, abs=0.03)


def test_more_degrees_than_distinct_values_give_the_group_means_and_a_finding():
    x, y = np.repeat([1.0, 2, 4], 4), np.arange(12.0)
    model = fit(x, y, Polynomial(5))
    assert_allclose(model.predict([1, 2, 4]), [1.5, 5.5, 9.5])
    assert codes(model) == ["rank-deficient"]
    assert codes(fit(x, y, Polynomial(2))) == []


def skewed_inputs():
    rng = np.random.default_rng(0)
    return {
        "lognormal": rng.lognormal(0, 3, 60),
        "dilutions": np.repeat(2.0 ** np.arange(12), 3),
        "one far row": np.append(rng.uniform(size=40), 1e4),
    }


@pytest.mark.parametrize("name", skewed_inputs())
def test_a_skewed_input_still_gets_a_model_and_a_diagnosis(name):
    x = skewed_inputs()[name]
    y = np.log(x) + 0.1 * np.random.default_rng(1).normal(size=len(x))
    chosen = select(x, y)
    assert np.median(abs(chosen.model.predict(x) - y)) < y.std()
    assert np.isfinite(chosen.diagnose().risk.value)


@pytest.mark.parametrize("cv", [list(KFold(5).split(range(41))), "loo"], ids=["folds", "loo"])
def test_a_degree_that_cannot_be_fitted_fails_alone(cv):
    x = skewed_inputs()["one far row"]
    y = np.sin(6 * x)
    result = validate(x, y, Polynomial(range(12)), cv=cv)
    assert "failed-candidates" in codes(result)
    assert result.table.cv_mse[:4].notna().all()
    splits = list(LeaveOneOut().split(x)) if cv == "loo" else cv
    for degree, found in result.table.cv_mse.dropna().items():
        errors = [fit(x[a], y[a], Polynomial(degree)).predict(x[b]) - y[b] for a, b in splits]
        assert found == pytest.approx(np.mean(np.concatenate(errors) ** 2), rel=1e-4)


@pytest.mark.parametrize("seed", range(1, 4))
def test_a_likelihood_is_maximised_where_columns_nearly_cancel(seed):
    """Their coefficients are so large that rounding hides the last gains."""
    rng = np.random.default_rng(seed)
    plain = rng.normal(size=(300, 4))
    y = rng.random(300) < 1 / (1 + np.exp(-plain.sum(axis=1)))
    close = plain.copy()
    close[:, 2:] = plain[:, :2] + 3e-6 * plain[:, 2:]
    expected = fit(plain, y, Polynomial(1), loss="log").predict_proba(plain)
    assert_allclose(
        fit(close, y, Polynomial(1), loss="log").predict_proba(close), expected, atol=1e-4
    )
