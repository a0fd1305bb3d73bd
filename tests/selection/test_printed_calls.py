"""Every call that a result prints runs with the public names, and gives what was measured."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import tradeoff
from tradeoff import Blend, Polynomial, Ridge, TradeoffError, diagnose, fit, on_logs, select
from tradeoff.data.intake import intake
from tradeoff.selection.choosing.defaults import with_defaults
from tradeoff.selection.choosing.plan import Plan

PUBLIC = {name: getattr(tradeoff, name) for name in tradeoff.__all__}


def weekends():
    days = pd.date_range("2024-01-01", periods=140)
    y = 5.0 * (days.day_of_week >= 5) + np.random.default_rng(0).normal(0, 0.5, 140)
    return pd.DataFrame({"day": days}), y


@pytest.mark.parametrize("family", [Ridge(3000.0), Polynomial(0)], ids=repr)
def test_advice_keeps_the_calendar_that_it_was_measured_with(family):
    X, y = weekends()
    found = diagnose(X, y, family.with_calendar(), n_jobs=1)
    advised = [each for each in found.to_dict()["actions"] if each["model"]]
    assert advised
    for each in advised:
        error = select(X, y, eval(each["model"], PUBLIC), outer=3, n_jobs=1).error.value
        gain = 1 - np.sqrt(error / found.risk.value)
        assert gain == pytest.approx(each["gain"]["value"], abs=0.05)


def test_under_time_a_neighbour_is_measured_on_every_split():
    X, y = weekends()
    how = {"time": X.day, "n_jobs": 1}
    found = diagnose(X, y, Ridge(3000.0).with_calendar(), **how)
    [own] = [each for each in found.to_dict()["actions"] if "alpha" in (each["model"] or "")]
    error = select(X, y, eval(own["model"], PUBLIC), **how).error.value
    assert 1 - np.sqrt(error / found.risk.value) == pytest.approx(own["gain"]["value"], abs=0.01)


def test_copies_of_rows_promise_no_model_that_memorises_them():
    rng, rows = np.random.default_rng(0), np.tile(range(70), 3)
    X = rng.normal(size=(70, 3))
    y = X[:, 0] + rng.normal(size=70)
    found = diagnose(X[rows], y[rows], Polynomial(1), n_jobs=1)
    assert not [each for each in found.to_dict()["actions"] if each["model"]]
    assert found.noise.value == pytest.approx(np.var(y - X[:, 0]), rel=0.2)


@pytest.mark.parametrize(("columns", "loss"), [(1, "squared"), (2, "squared"), (2, "gamma")])
def test_each_default_family_prints_a_call_that_fits_the_same(columns, loss):
    rng = np.random.default_rng(0)
    X = rng.uniform(0.2, 3, (60, columns))
    y, far = np.exp(X[:, 0] + rng.normal(0, 0.1, 60)), X * 1.5
    data = intake(X, y, loss=loss)[0]
    plan = with_defaults(Plan([]), data)
    for family in plan.families + plan.reserves:
        space = family.dimensions(data)
        candidate = {name: each.grid[len(each.grid) // 4] for name, each in space.items()}
        alone = family.fixed(candidate)
        if alone.kind == "curve":  # not every named curve suits these rows
            assert eval(repr(alone), PUBLIC) == alone
            continue
        blend = Blend([alone, Ridge(1)], weights=[2, 1])
        for each in alone, blend:
            printed = fit(X, y, eval(repr(each), PUBLIC), loss=loss)
            assert_allclose(printed.predict(far), fit(X, y, each, loss=loss).predict(far))


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: on_logs("ridge"), "needs x=True"),
        (lambda: on_logs("ridge", x=True, mean=True), "with y alone"),
        (lambda: on_logs("blend", y=True), "one built-in family"),
        (lambda: fit([1, 2], [0, 2], on_logs(Ridge(1), y=True, mean=True)), "above 0"),
        (lambda: fit(np.eye(2) + 1, [1, 2], on_logs(Ridge(1), x=True)), "one feature"),
        (lambda: fit([1, 2], [1, 2], on_logs(Ridge(1), y=True, mean=True), loss="gamma"), "gamma"),
    ],
)
def test_logarithms_that_cannot_be_taken_are_refused(call, reason):
    with pytest.raises(TradeoffError, match=reason):
        call()
