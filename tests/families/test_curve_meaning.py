"""A curve's parameters mean what their names say: on logarithms, and among equal fits."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import codes, public
from scipy.optimize import least_squares

from tradeoff import Curve, TradeoffError, fit, load, select, validate

pytestmark = pytest.mark.filterwarnings("error")
X = np.repeat(np.geomspace(0.3, 12, 9), 2)
NOISE = np.exp(np.random.default_rng(0).normal(0, 0.03, len(X)))
TRUTHS = {
    "4pl": (lambda x, b, t, e, h: b + (t - b) / (1 + (e / x) ** h), [0.5, 20, 2, -2]),
    "5pl": (
        lambda x, b, t, e, h, s: b + (t - b) / (1 + (2 ** (1 / s) - 1) * (e / x) ** h) ** s,
        [1, 20, 2, 3, 0.6],
    ),
    "michaelis-menten": (lambda x, v, k: v * x / (k + x), [20, 3]),
    "exponential": (lambda x, o, a, r: o + a * np.exp(r * x), [20, -21, -0.4]),
    "saturation": (lambda x, p, r: p * (1 - np.exp(-r * x)), [20, 0.4]),
    "power": (lambda x, s, e: s * x**e, [2, -1.7]),
    "logistic": (lambda x, t, m, r: t / (1 + np.exp(-r * (x - m))), [20, 4, 1.5]),
    "gompertz": (lambda x, t, m, r: t * np.exp(-np.exp(-r * (x - m))), [20, 3, 0.6]),
}


@pytest.mark.parametrize("name", TRUTHS)
def test_under_log_y_a_named_curve_describes_the_target(name, tmp_path):
    curve, truth = TRUTHS[name]
    y = curve(X, *truth) * NOISE
    theirs = least_squares(lambda p: np.log(curve(X, *p) / y), truth, ftol=1e-14, xtol=1e-14)
    covariance = np.linalg.inv(theirs.jac.T @ theirs.jac) * 2 * theirs.cost / (len(X) - len(truth))
    fit(X, y, Curve(name), log_y=True).save(tmp_path / "m")
    model, expected = load(tmp_path / "m"), curve(X, *theirs.x)
    assert_allclose(model.coefficients, theirs.x, rtol=1e-5)
    assert_allclose(model.standard_errors, np.sqrt(covariance.diagonal()), rtol=1e-4)
    assert_allclose(model.predict(X), expected, rtol=1e-6)
    assert_allclose(model.invert(model.predict(X)).x, X, rtol=1e-6)
    exec(model.formula("python"), scope := {})
    assert_allclose([scope["predict"](x) for x in X], expected, rtol=1e-6)
    assert_allclose(fit(X, y / 1e6, Curve(name), log_y=True).predict(X), expected / 1e6, rtol=1e-6)


def test_held_out_errors_are_those_of_the_curves_logarithm():
    y = 20 * X / (3 + X) * NOISE
    named, typed = (
        validate(X, y, Curve(formula), log_y=True, cv=3).table.cv_mse
        for formula in ("michaelis-menten", "log(v*x/(k + x))")
    )
    assert_allclose(named, typed, rtol=1e-4)
    line = fit(X, y, Curve("a + b*x"), log_y=True)
    assert_allclose(line.coefficients[::-1], np.polyfit(X, np.log(y), 1))


def test_on_logarithms_a_curve_through_the_origin_predicts_0_and_takes_no_blank():
    x = np.tile(X, 7)
    y = 20 * x / (3 + x) * np.tile(NOISE, 7)
    model = select(x, y, Curve("michaelis-menten"), log_y=True, weights="1/x", cv=2, outer=2).model
    assert_allclose([model.predict([0]), *model.interval([0])], 0)
    with pytest.raises(TradeoffError, match="Leave the blanks out"):
        fit([0, *x], [0.01, *y], Curve("michaelis-menten"), log_y=True)


def test_on_logarithms_a_negative_bottom_is_fitted_and_never_predicted():
    table = public("datasets", "DNase").query("Run == 1")
    model = fit(table.conc, table.density, Curve("4pl"), log_y=True)
    assert model.coefficients["bottom"] < 0 < model.predict([0])[0] < table.density.min() / 100


def test_logarithms_of_doses_are_sent_back_to_the_doses():
    table = public("nlme", "Nitrendipene").query("Tissue == 1 and NIF > 0")
    logs = np.log10(table.NIF)
    with pytest.raises(TradeoffError, match=r"give the doses themselves: 10\^x") as refusal:
        fit(logs, table.activity, Curve("4pl"))
    assert "logistic" not in str(refusal.value)
    ec50 = fit(10**logs, table.activity, Curve("4pl")).coefficients["ec50"]
    assert ec50 == pytest.approx(7.2e-9, rel=1e-3)
    assert "family-skipped" in codes(validate(logs, table.activity, Curve(), cv=3))
    assert "family-skipped" in codes(select(logs, table.activity, Curve(), cv=3, outer=None))


def other_solution(model):
    [message] = [each.message for each in model.findings if each.code == "equal-fits"]
    return {name: float(value) for name, value in re.findall(r"(\w+)=([-+.\de]+)", message)}


@pytest.mark.parametrize("subject", [1, 2, 9])
def test_absorption_and_elimination_may_trade_places(subject):
    table = public("datasets", "Theoph").query(f"Subject == {subject}")
    formula = f"{table.Dose.iloc[0]}*ke*ka/(cl*(ka-ke))*(exp(-ke*x)-exp(-ka*x))"
    model = fit(table.Time, table.conc, Curve(formula))
    ke, ka, cl = model.coefficients
    assert other_solution(model) == pytest.approx({"ke": ka, "ka": ke, "cl": cl}, rel=1e-5)
    bounded = fit(table.Time, table.conc, Curve(formula, bounds={"ka": (0.5, None)}))
    assert "equal-fits" not in codes(bounded)


@pytest.mark.parametrize(
    ("formula", "y"),
    [
        ("a*exp(-b*x) + c*exp(-d*x)", 9 * np.exp(-2 * X) + 2 * np.exp(-X / 5)),
        ("ka/(v*(ka - cl/v))*(exp(-cl/v*x) - exp(-ka*x))", np.exp(-X / 9) - np.exp(-X)),
        ("b + (t - b)/(1 + (e/x)^h)", 1 + 4 / (1 + (2 / X) ** 2)),
        ("a*exp(-((x - m)/s)^2)", np.exp(-(((X - 3) / 3) ** 2))),
    ],
    ids=["two decays", "flip-flop", "mirrored", "squared width"],
)
def test_a_start_at_the_other_solution_gives_the_same_curve(formula, y):
    model = fit(X, y * NOISE, Curve(formula))
    other = fit(X, y * NOISE, Curve(formula, start=other_solution(model)))
    assert_allclose(other.predict(X), model.predict(X), rtol=1e-7)
    assert not np.allclose(other.coefficients, model.coefficients, rtol=0.1)


@pytest.mark.parametrize("formula", ["a*x/(b + x)", "a + b*x^c", "a*b*x", "a + b*min(x, c)"])
def test_a_lone_solution_or_a_valley_has_no_equal_fit(formula):
    assert "equal-fits" not in codes(fit(X, 20 * X / (3 + X) * NOISE, Curve(formula)))
