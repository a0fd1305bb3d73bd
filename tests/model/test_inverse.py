import io

import numpy as np
import pandas as pd
import pytest
from command import run
from numpy.testing import assert_allclose
from samples import public
from scipy import optimize, stats
from sklearn.linear_model import LinearRegression

import tradeoff
from tradeoff import Curve, Polynomial, Spline, TradeoffError, fit, select
from tradeoff.model.curves.inverse import NotMonotoneWarning

X = np.repeat([1.0, 2, 5, 10, 20, 50, 100], 2)
NOISE = np.random.default_rng(0).normal(size=len(X))


@pytest.mark.parametrize(("slope", "unit"), [(2, 1), (-2, 1), (2, 1e-9), (0.03, 1e6)])
def test_a_line_has_fiellers_interval(slope, unit):
    x, y = X * unit, 5 + slope * X + NOISE
    readings = 5 + slope * np.array([-20, 1.5, 40, 99, 300])
    b, a = np.polyfit(x, y, 1)
    n, centred = len(x), x - x.mean()
    t2s2 = stats.t.ppf(0.975, n - 2) ** 2 * np.sum((y - a - b * x) ** 2) / (n - 2)
    roots = [
        np.roots([b**2 - t2s2 / (centred @ centred), -2 * b * d, d**2 - t2s2 * (1 + 1 / n)])
        for d in readings - y.mean()
    ]
    found = fit(x, y, Polynomial(1)).invert(readings, level=0.95)
    assert_allclose(found.x, (readings - a) / b, rtol=1e-9)
    assert_allclose(found[["low", "high"]], x.mean() + np.sort(roots), rtol=1e-8)
    assert found.extrapolated.tolist() == (~found.x.between(x.min(), x.max())).tolist()
    assert found.extrapolated.iloc[[0, 2, 4]].tolist() == [True, False, True]


def test_a_slope_that_may_be_zero_gives_an_open_interval():
    found = fit(X, np.tile([1, -1], 7) + 0.001 * X, Polynomial(1)).invert(0.0)
    assert (found.low[0], found.high[0]) == (-np.inf, np.inf)


@pytest.mark.parametrize(
    ("call", "family", "options", "copies"),
    [
        (fit, Polynomial(2), {"weights": "1/x^2"}, 1),
        (fit, Polynomial(2), {"weights": "replicates"}, 1),
        (fit, Spline(4), {"log_x": True, "log_y": True}, 1),
        (fit, Curve("michaelis-menten"), {"weights": "1/y^2"}, 1),
        (fit, Curve("a + b * x + c * x^2"), {"log_x": True, "log_y": True}, 1),
        (select, Polynomial([1, 2]), {"weights": "1/y^2"}, 1),
        (select, Polynomial([1, 2]), {"weights": "1/y^2"}, 20),
        (select, Polynomial(2), {"loss": "gamma", "log_x": True}, 20),
        (select, LinearRegression(), {"log_x": True, "log_y": True}, 3),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)),
)
def test_invert_agrees_with_predict_and_interval_and_is_saved(
    call, family, options, copies, tmp_path
):
    x = np.tile(X, copies)
    y = (x - 0.002 * x**2) * np.random.default_rng(1).normal(1, 0.03, len(x))
    model = call(x, y, family, **options)
    model = getattr(model, "model", model)
    readings = pd.Series([1.5, 12, 60], index=list("abc"))
    found = model.invert(readings, 0.8)
    assert list(found.index) == list("abc")
    assert_allclose(model.predict(found.x.to_numpy()), readings)
    assert_allclose(model.interval(found.low.to_numpy(), 0.8)[1], readings)
    assert_allclose(model.interval(found.high.to_numpy(), 0.8)[0], readings)
    model.save(tmp_path / "m")
    assert tradeoff.load(tmp_path / "m", trusted=True).invert(readings, 0.8).equals(found)


def test_a_curve_has_the_band_of_the_delta_method_and_flags_its_asymptotes():
    def logistic(x, bottom, top, ec50, hill):
        return bottom + (top - bottom) / (1 + (ec50 / x) ** hill)

    table = public("datasets", "DNase").query("Run == 1")
    x, y, at = table.conc.to_numpy(), table.density.to_numpy(), np.array([0.1, 3, 12])
    values, covariance = optimize.curve_fit(logistic, x, y, [0, 2, 4, 1])
    slopes = optimize.approx_fprime(values, lambda values: logistic(at, *values))
    noise = np.sum((y - logistic(x, *values)) ** 2) / 12
    half = stats.t.ppf(0.95, 12) * np.sqrt(noise + np.diag(slopes @ covariance @ slopes.T))
    model = fit(x, y, Curve("4pl"))
    assert_allclose(model.interval(at), logistic(at, *values) + np.array([-half, half]), atol=1e-5)

    found = model.invert([-1, -0.02, 0.01, 1, 2.35, 2.45, 5])  # it runs from −0.008 to 2.377
    assert found.x.isna().tolist() == [True, True, False, False, False, True, True]
    assert found.extrapolated.tolist() == [True] * 3 + [False] + [True] * 3
    assert found.low[[1, 2]].tolist() == [0, 0]
    assert found.high[[4, 5]].tolist() == [np.inf, np.inf]
    assert_allclose(model.interval(found.low[[4, 5]].to_numpy())[1], [2.35, 2.45])
    assert_allclose(model.interval(found.high[[1, 2]].to_numpy())[0], [-0.02, 0.01])
    assert found.loc[[0, 6], ["low", "high"]].isna().all(axis=None)


def test_a_parabola_is_followed_only_to_its_top():
    model = fit(X, X - 0.004 * X**2 + 0.01 * NOISE, Polynomial(2))  # 62.5 at 125
    found = model.invert([46.4, 62, 70, np.nan])
    assert_allclose(found.x, [61.56, 113.82, np.nan, np.nan], rtol=0.005)
    assert found.extrapolated.tolist() == [False, True, True, False]
    assert found.high[1] < 125
    assert found[["low", "high"]].iloc[2:].isna().all(axis=None)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_outermost_standards_are_not_extrapolated(sign):
    model = fit(X, sign * X + NOISE, Polynomial(1))
    found = model.invert(model.predict([1, 100]))
    assert_allclose(found.x, [1, 100])
    assert not found.extrapolated.any()


def test_a_reading_without_a_logarithm_is_beyond_the_curve():
    model = fit(X, X * np.exp(0.05 * NOISE), Polynomial(1), log_x=True, log_y=True)
    found = model.invert([0, -1])
    assert found.x.isna().all()
    assert found.extrapolated.all()


@pytest.mark.parametrize("top", [30, 70])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_curve_that_turns_is_refused(top, sign):
    with pytest.raises(TradeoffError, match=f"not monotone: it turns near {top} "):
        fit(X, sign * (X - top) ** 2 + 0.1 * NOISE, Polynomial(2)).invert(1)


def test_a_curve_that_wavers_within_its_noise_warns():
    x = np.repeat(np.linspace(-2, 2, 9), 2)
    model = fit(x, x**3 - 0.3 * x + np.tile([0.3, -0.3], 9), Polynomial(3))
    with pytest.warns(NotMonotoneWarning, match="first in row 2"):
        found = model.invert([5, 0])
    assert found.x[1] == pytest.approx(0, abs=1e-9)
    assert found.low[1] < -(0.3**0.5) < 0.3**0.5 < found.high[1]


def test_uneven_noise_overturns_the_classical_band():
    table = public("MASS", "mcycle")
    low, high = fit(table.times, table.accel, Spline(12)).interval([5, 30])
    assert high[0] - low[0] < (high[1] - low[1]) / 4


@pytest.mark.parametrize(
    ("x", "y", "family", "message"),
    [
        (np.column_stack([X, NOISE]), X, Polynomial(1), "one feature"),
        (X, np.column_stack([X, NOISE]), Polynomial(1), "one target"),
        (X, ["a", "b"] * 7, Polynomial(1), "classes"),
        (X, NOISE, Polynomial(0), "does not change"),
        (0 * X, NOISE, Polynomial(0), "does not change"),
    ],
)
def test_refusals(x, y, family, message):
    with pytest.raises(TradeoffError, match=message):
        fit(x, y, family).invert([1.0])


def test_the_command_inverts_the_targets_column(tmp_path):
    model = fit(pd.DataFrame({"conc": X}), pd.Series(2 * X + NOISE, name="od"), Polynomial(1))
    model.save(tmp_path / "m")
    (tmp_path / "new.csv").write_text("well,OD\n01,50\n02,\n03,900\n")
    arguments = "predict", tmp_path / "m", tmp_path / "new.csv", "--invert"
    status, out, err = run(*arguments, "--interval", 0.8)
    table = pd.read_csv(io.StringIO(out), dtype={"well": str})
    assert (status, table.well.tolist()) == (0, ["01", "02", "03"])
    pd.testing.assert_frame_equal(table.iloc[:, 2:], model.invert([50, np.nan, 900], 0.8))
    assert "1 reading beyond the standards" in err
    (tmp_path / "new.csv").write_text("conc\n1\n2\n")
    status, _, err = run(*arguments)
    assert status
    assert "reads the column 'od'" in err


def test_a_two_point_calibration_gives_x_and_says_that_it_has_no_interval():
    with pytest.warns(UserWarning, match="no interval"):
        found = fit([1, 2], [3, 5], Polynomial(1)).invert([4, 7])
    assert_allclose(found.x, [1.5, 3])
    assert found[["low", "high"]].isna().all(axis=None)
    assert list(found.extrapolated) == [False, True]


def test_a_monotone_spline_that_no_constraint_binds_inverts_as_the_free_one():
    y = np.sqrt(X + 1) + NOISE / 50
    free, rising = (fit(X, y, Spline(3, monotone=way)) for way in (None, "increasing"))
    assert_allclose(rising.invert(y[3:8]).astype(float), free.invert(y[3:8]).astype(float), 1e-6)
