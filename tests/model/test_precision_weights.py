import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from samples import codes
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

import tradeoff
from tradeoff import (
    Blend,
    Curve,
    Forest,
    Lasso,
    Neighbors,
    Polynomial,
    Ridge,
    Spline,
    TradeoffError,
    diagnose,
    fit,
    select,
    validate,
)

STANDARDS = np.repeat([1.0, 2, 5, 10, 20, 50, 100, 200], 3)
NEW = np.array([1.0, 3, 70, 200, 300])


def readings(x, seed=0, bend=0.0):
    return (0.5 * x - bend * x**2) * np.random.default_rng(seed).normal(1, 0.04, len(x))


@pytest.mark.parametrize("degree", [1, 2])
@pytest.mark.parametrize(
    ("rule", "along", "power"),
    [
        ("1/x", "x", 1),
        ("1/x^2", "x", 2),
        ("1/X²", "x", 2),
        ("1/y", "y", 1),
        ("1 / y**2", "y", 2),
        (None, "x", 0),
    ],
)
def test_fits_and_intervals_are_those_of_statsmodels(rule, along, power, degree, tmp_path):
    x = STANDARDS
    noise = np.random.default_rng(0).normal(0, 0.02, len(x))
    y = 0.5 * x + x ** (power / 2) * noise
    fit(x, y, Polynomial(degree), weights=rule).save(tmp_path / "m")
    model = tradeoff.load(tmp_path / "m")
    columns, levels = np.vander(x, degree + 1, increasing=True), y
    for _ in range(10):
        theirs = sm.WLS(y, columns, (x if along == "x" else levels) ** -power).fit()
        levels = theirs.fittedvalues
    at = np.vander(NEW, degree + 1, increasing=True)
    new_weights = (NEW if along == "x" else theirs.predict(at)) ** -power
    bounds = theirs.get_prediction(at, weights=new_weights).conf_int(obs=True, alpha=0.05)
    assert_allclose(model.coefficients, theirs.params, rtol=1e-8)
    assert_allclose(model.interval(NEW, 0.95), bounds.T, rtol=1e-8)


def scattered(rows=1_000):
    """Each x twice, with a CV of 25%: at the readings, 1/y² would lower a fit by 12%."""
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 10, rows // 2).repeat(2)
    return x, 10 * x * rng.gamma(16, 1 / 16, rows)


def glm(x, y, errors=sm.families.Gamma):
    with warnings.catch_warnings(action="ignore"):  # about the link
        model = sm.GLM(y, sm.add_constant(x), errors(sm.families.links.Identity()))
    return model.fit(tol=1e-12, tol_criterion="params", scale="X2")


@pytest.mark.parametrize("family", [Polynomial(1), Ridge(0), Curve("a + b*x")], ids=repr)
@pytest.mark.parametrize(
    ("rule", "errors"), [("1/y", sm.families.Poisson), ("1/y^2", sm.families.Gamma)]
)
def test_a_line_is_that_of_the_glm_with_the_same_variance(rule, errors, family):
    x, y = scattered(100)
    model, theirs = fit(x, y, family, weights=rule), glm(x, y, errors)
    assert_allclose(model.coefficients, theirs.params, rtol=1e-7)
    assert_allclose(model.standard_errors, theirs.bse, rtol=1e-7)


@pytest.mark.parametrize("rule", ["1/y", "1/y^2", "replicates"])
@pytest.mark.parametrize(
    "family",
    [
        Spline(5),
        Lasso(1e-3),
        Curve("power"),
        Neighbors(10),
        Forest(10, 10),
        LinearRegression(),
        Blend([Polynomial(1), Neighbors(10)]),
    ],
    ids=repr,
)
def test_no_family_is_pulled_down_by_low_readings(family, rule):
    x, y = scattered()
    predicted = fit(x, y, family, weights=rule).predict(x)
    assert np.mean(predicted / x) == pytest.approx(np.mean(y / x), rel=0.01)


def test_held_out_scores_favour_the_mean():
    x, y = scattered()
    lines = [Curve("a*x", bounds={"a": (slope, slope)}) for slope in (9.5, 10, 10.5)]
    errors = [validate(x, y, line, weights="1/y^2", cv=2).table.cv_mse[0] for line in lines]
    assert np.argmin(errors) == 1
    assert errors[1] == pytest.approx(np.average((y - 10 * x) ** 2, weights=x**-2), rel=0.05)


def test_an_outer_fold_is_predicted_by_a_fit_to_the_other_rows_alone():
    x, y = scattered(200)
    chosen = select(x, y, Polynomial(1), weights="1/y^2", outer=KFold(2))
    for train, test in KFold(2).split(x):
        expected = glm(x[train], y[train]).predict(sm.add_constant(x[test]))
        assert_allclose(np.ravel(chosen.out_of_fold)[test], expected, rtol=1e-7)


def test_only_noise_that_the_rule_does_not_foretell_marks_a_segment():
    x, y = scattered()
    assert diagnose(x, y, Polynomial(1), weights="1/y^2").segments.empty
    y = np.where(x > 8, y, (y + 20 * x) / 3)
    [segment] = diagnose(x, y, Polynomial(1), weights="1/y^2").segments.itertuples()
    assert (segment.low, segment.row_share) == pytest.approx((8, 0.25), rel=0.2)


def test_the_readings_own_weights_as_numbers_are_used_and_named():
    x, y = scattered(100)
    model = fit(x, y, Polynomial(1), weights=5 / y**2)
    assert_allclose(model.coefficients[::-1], np.polyfit(x, y, 1, w=1 / y))
    assert "target-in-weights" in codes(model)
    assert "target-in-weights" not in codes(fit(x, y, Polynomial(1), weights=x**-2))


def test_the_same_weights_as_numbers_give_the_same_intervals():
    x, y = STANDARDS, readings(STANDARDS)
    by_rule, by_numbers = (fit(x, y, Polynomial(1), weights=w) for w in ("1/x^2", x**-2))
    widths = [np.diff(model.interval(NEW), axis=0) for model in (by_rule, by_numbers)]
    assert_allclose(*widths)


@pytest.mark.parametrize("rule", ["1/x^2", "1/y^2", "replicates"])
@pytest.mark.parametrize("groups", [None, np.arange(600) // 3], ids=["rows", "groups"])
def test_held_out_intervals_cover_both_ends(rule, groups, tmp_path):
    x = np.tile(STANDARDS, 25)
    select(x, readings(x), Polynomial(1), weights=rule, groups=groups).model.save(tmp_path / "m")
    model = tradeoff.load(tmp_path / "m")
    for end in (1.0, 200.0):
        fresh = readings(at := np.full(5_000, end), seed=1)
        low, high = model.interval(at)
        assert np.mean((low <= fresh) & (fresh <= high)) == pytest.approx(0.9, abs=0.05)


def test_a_duplicate_that_agrees_exactly_does_not_take_over():
    x = np.repeat(np.unique(STANDARDS), 2)
    y = readings(x)
    y[9] = y[8]
    chosen = select(x, y, Polynomial(1), weights="replicates", outer=None)
    weights = chosen.details.data.weights[::2]
    assert (np.diff(weights) < 0).all()
    assert 2 < weights[4] / weights[5] < 10  # (50 / 20)² is 6.25


def test_a_bend_at_the_top_is_found_though_the_low_rows_hold_the_weight():
    x = STANDARDS
    for seed in range(5):
        chosen = select(x, readings(x, seed, 6e-4), Polynomial([0, 1, 2]), weights="1/x^2")
        assert chosen.params == {"degree": 2}
        assert "dominant-weight" not in codes(chosen)
        assert chosen.rmse.high < 2 * chosen.rmse.value


def test_a_blank_weighs_as_much_as_the_lowest_standard():
    x = np.append([0, 0], STANDARDS)
    y = np.append([0.01, -0.02], readings(STANDARDS))
    model = fit(x, y, Polynomial(1), weights="1/x^2")
    assert_allclose(model.coefficients[::-1], np.polyfit(x, y, 1, w=1 / np.maximum(x, 1)))
    assert "lowest standard" in model.findings[0].message


def test_x_is_in_its_own_units_under_log_x():
    x, y = STANDARDS, readings(STANDARDS)
    model = fit(x, y, Polynomial(2), weights="1/x", log_x=True)
    assert_allclose(model.coefficients[::-1], np.polyfit(np.log(x), y, 2, w=x**-0.5))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": STANDARDS - 1.5}, r"'-0.5' in row 1\b"),
        ({"y": np.arange(24.0), "weights": "1/y"}, r"'0' in row 1\b"),
        ({"weights": "1/x^3"}, "one of the rules"),
        ({"X": np.column_stack([STANDARDS, STANDARDS**2])}, "one column of numbers"),
        ({"X": np.arange(24.0), "weights": "replicates"}, "at least 3 sets"),
        ({"y": STANDARDS, "weights": "replicates"}, "agree exactly"),
        ({"y": pd.DataFrame({"a": STANDARDS, "b": STANDARDS}), "weights": "1/y"}, "one target"),
        ({"weights": "1/y^2", "log_y": True}, "twice"),
        ({"loss": "gamma"}, "one or the other"),
    ],
)
def test_refusals(change, message):
    given = {"X": STANDARDS, "y": readings(STANDARDS), "family": Ridge(1), "weights": "1/x"}
    with pytest.raises(TradeoffError, match=message):
        fit(**given | change)


@pytest.mark.parametrize("rule", ["1/y", "1/y^2", "1/x^2"])
def test_a_value_that_would_overflow_its_weight_is_refused_by_its_row(rule):
    values = np.append(STANDARDS, 1e-200)
    with pytest.raises(TradeoffError, match="row 25 count over"):
        fit(values, values, Polynomial(1), weights=rule)
