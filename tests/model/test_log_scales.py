import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from samples import codes, public
from sklearn.linear_model import LinearRegression

import tradeoff
from tradeoff import Blend, Polynomial, Ridge, Spline, TradeoffError, fit, select
from tradeoff.families.logs import OnLogs

LOGS = {"log_x": ["dose"], "log_y": True}


def power_law(rows=60):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.lognormal(1, 2, rows), "heat": rng.normal(size=rows)})
    y = 3 * X.dose**0.7 * np.exp(0.3 * X.heat + rng.normal(0, 0.1, rows))
    return X, y.rename("signal")


def by_hand(X, y):
    return X.assign(dose=np.log(X.dose)), np.log(y)


@pytest.mark.parametrize(
    "extra",
    [{}, {"groups": np.arange(60) // 4}, {"time": np.arange(60)}, {"weights": np.arange(60) % 3}],
    ids=lambda extra: "".join(extra) or "plain",
)
def test_a_selection_is_that_on_logarithms_taken_by_hand(extra):
    X, y = power_law()
    y = pd.DataFrame({"a": y, "b": y * X.dose})
    logged_X, logged_y = by_hand(X, y)
    ours = select(X, y, Polynomial([0, 1, 2]), **LOGS, **extra)
    theirs = select(logged_X, logged_y, Polynomial([0, 1, 2]), **extra)
    assert_allclose(ours.table.cv_mse, theirs.table.cv_mse)
    assert ours.rmse.value == pytest.approx(theirs.rmse.value)
    assert_allclose(ours.predict(X), np.exp(theirs.predict(logged_X)))
    assert_allclose(ours.out_of_fold, np.exp(theirs.out_of_fold))
    bounds = np.exp(theirs.model.interval(logged_X))
    free = bounds != 1  # logarithms that happen to be positive get no bound below 0
    assert_allclose(np.array(ours.model.interval(X))[free], bounds[free])
    assert_array_equal(ours.model.extrapolated(X), theirs.model.extrapolated(logged_X))
    assert "log-scale" in codes(ours)


def test_validation_diagnosis_and_the_estimator_take_logs():
    X, y = power_law()
    line, logged = Polynomial(1), by_hand(X, y)
    ours, theirs = tradeoff.validate(X, y, line, **LOGS), tradeoff.validate(*logged, line)
    assert_allclose(ours.table.cv_mse, theirs.table.cv_mse)
    ours, theirs = tradeoff.diagnose(X, y, line, **LOGS), tradeoff.diagnose(*logged, line)
    assert ours.risk.value == pytest.approx(theirs.risk.value)
    assert "natural logarithm" in str(ours)
    auto = tradeoff.AutoRegressor(line, **LOGS).fit(X, y)
    assert_allclose(auto.predict(X), np.exp(fit(*logged, line).predict(logged[0])))


def test_the_percent_error_is_in_the_targets_units():
    X, y = power_law(61)
    chosen = select(X, y, Polynomial(1), **LOGS)
    expected = 100 * np.median(abs(chosen.out_of_fold / y - 1))
    assert chosen.metrics["median_percent_error"].value == pytest.approx(expected)


def test_coefficients_are_those_of_statsmodels():
    X, y = power_law()
    logged_X, logged_y = by_hand(X, y)
    model = fit(X, y, Polynomial(1), **LOGS)
    assert list(model.coefficients.index) == ["intercept", "log(dose)", "heat"]
    assert_allclose(model.coefficients, sm.OLS(logged_y, sm.add_constant(logged_X)).fit().params)
    assert "median" in str(model)


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas, pd.DataFrame.to_numpy])
@pytest.mark.parametrize(
    "family", [Ridge(1), LinearRegression(), Blend([Ridge(1), LinearRegression()])], ids=str
)
def test_any_family_reads_the_logarithms_and_is_saved(family, container, tmp_path):
    X, y = power_law()
    logged_X, logged_y = by_hand(X, y)
    expected = np.exp(fit(logged_X, logged_y, family).predict(logged_X))
    fit(container(X), y, family, log_x=[0], log_y=True).save(tmp_path / "m")
    model = tradeoff.load(tmp_path / "m", trusted=True)
    assert_allclose(model.predict(container(X)), expected)
    X.loc[2, "dose"] = 0.0
    with pytest.raises(TradeoffError, match=r"above 0.* in row 3\b"):
        model.predict(container(X))


def test_what_has_no_logarithm_is_refused_by_row():
    X, y = power_law()
    with pytest.raises(TradeoffError, match=r"'heat' has '-[0-9.]+' in row \d"):
        fit(X, y, Ridge(1), log_x=True)
    y[4], y[1] = 0, np.nan
    with pytest.raises(TradeoffError, match=r"'signal' has '0' in row 5\b"):
        fit(X, y, Ridge(1), log_y=True)
    assert fit(X, y, Ridge(1), log_y=True, weights=y > 0).details.rows == 58


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"log_x": ["dosage"]}, "Did you mean 'dose'"),
        ({"log_x": ["kind"]}, "Only numbers have a logarithm"),
        ({"log_x": 3}, "True, False or a list"),
        ({"log_y": ["signal"]}, "True or False"),
        ({"log_y": True, "loss": "gamma"}, "one or the other"),
    ],
)
def test_other_refusals(options, message):
    X, y = power_law()
    with pytest.raises(TradeoffError, match=message):
        fit(X.assign(kind=["a", "b"] * 30), y, Ridge(1), **options)


def test_findings_quote_the_callers_numbers():
    X, y = power_law()
    X["dose"] = np.where(np.arange(60) % 10, 1 + X.heat**2, 9999)
    findings = tradeoff.validate(X, y, Ridge(1), **LOGS).findings
    assert "9999" in next(each.message for each in findings if each.code == "possible-sentinel")


@pytest.mark.parametrize("other", [{}, {"log_x": ["dose"]}, {"log_y": True}], ids=str)
def test_a_checkpoint_tells_the_scales_apart(other, tmp_path):
    X, y = power_law()
    options = {"families": Ridge(1), "outer": None, "checkpoint": tmp_path / "c"}
    first, resumed = (select(X, y, **options, **LOGS) for _ in range(2))
    assert first.table.equals(resumed.table)
    with pytest.raises(TradeoffError, match="checkpoint"):
        select(X, y, **options, **other)


def test_the_picture_has_log_axes_in_the_callers_units():
    X, y = power_law()
    chosen = select(X[["dose"]], y, Polynomial(1), **LOGS)
    for result in (chosen.model, chosen):
        [axes] = result.plot("fit").axes
        assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
        grid, curve = axes.lines[-1].get_data()
        assert_allclose(curve, chosen.predict(grid))
    assert_allclose(axes.lines[0].get_xydata(), np.column_stack([X.dose, y]))


@pytest.mark.parametrize("cv", ["loo", 5])
@pytest.mark.parametrize(("log_x", "log_y"), [(True, False), (False, True), (True, True)])
def test_a_family_on_logs_is_scored_in_the_callers_units(log_x, log_y, cv):
    X, y = power_law(20)
    x, y = X.dose.to_numpy(), y.to_numpy()
    tests = np.arange(20).reshape(20 if cv == "loo" else cv, -1)
    splits = [(np.delete(np.arange(20), test), test) for test in tests]
    u, v = np.log(x) if log_x else x, np.log(y) if log_y else y
    held_out = np.concatenate([np.polyval(np.polyfit(u[a], v[a], 1), u[b]) for a, b in splits])
    family = OnLogs(Polynomial(1), log_x, log_y)
    table = tradeoff.validate(x, y, family, cv="loo" if cv == "loo" else splits).table
    expected = np.mean(((np.exp(held_out) if log_y else held_out) - y) ** 2)
    assert_allclose([table.cv_mse[0], table.edf[0]], [expected, 2])


@pytest.mark.parametrize("outer", [None, 5])
@pytest.mark.parametrize("rows", [40, 300])
def test_a_family_on_logs_wins_and_gives_the_model_of_log_x_and_log_y(rows, outer, tmp_path):
    rng = np.random.default_rng(1)
    x = rng.lognormal(0, 1, rows)
    y = 3 * x**0.5 * rng.lognormal(0, 0.05, rows)
    chosen = select(x, y, [Polynomial(1), OnLogs(Polynomial(1), x=True, y=True)], outer=outer)
    chosen.model.save(tmp_path / "m")
    model, same = tradeoff.load(tmp_path / "m"), fit(x, y, Polynomial(1), log_x=True, log_y=True)
    assert model.family == "polynomial on log x and log y"
    assert model.formula() == same.formula()
    assert_allclose(model.interval(x), same.interval(x), rtol=0.05)
    [axes] = chosen.plot("fit").axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    assert_allclose(axes.lines[0].get_xydata(), np.column_stack([x, y]))
    assert_allclose(chosen.model.details.predict_rows(chosen.details.data)[:, 0], same.predict(x))


def test_a_blend_may_hold_a_family_on_logs(tmp_path):
    X, y = power_law()
    x, members = X.dose, [Polynomial(1), OnLogs(Polynomial(1), x=True, y=True)]
    fit(x, y, Blend(members)).save(tmp_path / "m")
    model = tradeoff.load(tmp_path / "m")
    predictions = {member.name: fit(x, y, member).predict(x) for member in members}
    assert members[1].name in [each["family"] for each in model.params["members"]]
    parts = [predictions[each["family"]] for each in model.params["members"]]
    assert_allclose(model.predict(x), np.dot(model.params["weights"], parts))


def test_vapour_pressure_on_log_y_is_positive_and_close_at_both_ends():
    table = public("datasets", "pressure")
    x, y = table.temperature, table.pressure
    chosen = select(x, y, OnLogs(Polynomial(), y=True), outer=None)
    assert_allclose(chosen.predict(x), y, rtol=0.2)
    assert "above 0" in OnLogs(Spline(), x=True).unsuited_to(chosen.details.data)


def test_the_summary_gives_relative_errors_and_segments_the_callers_units():
    rng = np.random.default_rng(0)
    x = pd.Series(10 ** rng.uniform(-3, 3, 400), name="dose")
    y = x * np.exp(rng.normal(0, np.where(x > 100, 0.4, 0.05)))
    chosen = select(x, y.rename("signal"), Polynomial(1), log_x=True, log_y=True)
    text = " ".join(str(chosen).split())
    assert "on the logarithms of 'dose', 'signal'" in text
    assert f"median, and is typically off by {np.expm1(chosen.rmse.value):.0%}" in text
    segment = chosen.diagnose().segments.iloc[0]
    shown = [float(word) for word in segment.segment.split()[2::2]]
    assert_allclose(shown, [segment.low, segment.high], rtol=0.01)
    assert 50 < segment.low < segment.high <= 1000


def test_a_swing_in_a_gap_is_told_in_the_callers_units():
    x = np.exp([0, 0.1, 0.2, 0.3, 0.4, 0.5, 4.5, 4.6, 4.7, 4.8, 4.9, 5])
    y = np.exp(np.log(x) * (5 - np.log(x)))
    asked = select(x, y, Polynomial(2), log_x=True, log_y=True, outer=None)
    own = select(x, y, OnLogs(Polynomial(2), x=True, y=True), outer=None)
    for chosen in asked, own:
        [message] = [each.message for each in chosen.findings if each.code == "swings-in-gap"]
        assert "between 1.64872 and 90.0171, and there the model swings to 518" in message
