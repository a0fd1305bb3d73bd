"""A selection has one error on new rows, and its diagnosis speaks of that one."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import RepeatedKFold

from tradeoff import Neighbors, Polynomial, diagnose, select

DEGREES = Polynomial(range(7))


def wave(rows=80):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=rows)
    return x, np.sin(6 * x) + rng.normal(0, 0.3, rows)


def messages(result, code):
    return [finding.message for finding in result.findings if finding.code == code]


@pytest.mark.parametrize("outer", [5, 0.3, RepeatedKFold(n_splits=3, n_repeats=2)], ids=str)
def test_the_parts_add_up_to_the_nested_error(outer):
    chosen = select(*wave(), DEGREES, outer=outer)
    found = chosen.diagnose()
    assert found.risk == chosen.error
    parts = found.bias2, found.variance, found.noise
    assert sum(part.value for part in parts) == pytest.approx(chosen.error.value)
    assert all(0 <= part.low <= part.value <= part.high for part in parts)
    assert found.rows_for(chosen.error.value).value == 80


def test_what_choosing_costs_is_variance_and_not_noise():
    x, y = wave(40)
    x[0] = 1.6  # a fold without this row chooses a curve that swings wide of it
    chosen = select(x, y, DEGREES)
    found, fixed = chosen.diagnose(), diagnose(x, y, chosen.best)
    assert chosen.error.value > 3 * fixed.risk.value
    assert found.noise.value == pytest.approx(fixed.noise.value)
    assert found.verdict == "variance"


def test_a_diagnosis_that_chooses_has_the_error_of_that_selection():
    assert diagnose(*wave(), DEGREES).risk == select(*wave(), DEGREES).error


def test_a_given_noise_stays_as_given():
    found = select(*wave(), DEGREES).diagnose(noise_sd=0.28)
    assert found.noise.value == pytest.approx(0.28**2)
    assert found.bias2.value + found.variance.value == pytest.approx(found.risk.value - 0.28**2)


@pytest.mark.parametrize(("outer", "starts"), [(5, range(60, 120, 12)), (2, [60, 90])])
def test_baselines_are_set_against_the_outer_folds(outer, starts):
    time, y = np.arange(120), np.random.default_rng(1).normal(size=120).cumsum()
    chosen = select(time, y, Polynomial(range(4)), time=time, outer=outer)
    [last] = chosen.diagnose().to_dict()["baselines"]
    repeated = np.repeat(y[np.array(starts) - 1], 60 // outer)
    assert last["error"] == pytest.approx(np.mean((y[60:] - repeated) ** 2))
    assert last["ratio"]["value"] == pytest.approx(chosen.error.value / last["error"])


def test_without_outer_folds_the_risk_is_called_flattering():
    assert "flatter" in str(select(*wave(), Neighbors([3, 9]), outer=None).diagnose())
    assert "flatter" not in str(select(*wave(), Neighbors(3), outer=None).diagnose())


@pytest.mark.parametrize("loss", ["squared", "poisson"])
def test_a_lasting_miss_is_named_and_steady_noise_is_not(loss):
    rng, months = np.random.default_rng(0), pd.date_range("2000-01-01", periods=200, freq="MS")
    how = {"time": months, "loss": loss}
    X = pd.DataFrame({"month": months})
    steady = diagnose(X, pd.Series(rng.poisson(50, 200), name="sales"), Polynomial(0), **how)
    assert not messages(steady, "drift")
    sales = pd.Series(rng.poisson(np.where(np.arange(200) < 182, 50, 150)), name="sales")
    moved = diagnose(X, sales, Polynomial(0), **how)
    [message] = messages(moved, "drift")
    assert "'sales' ran too low" in message
    assert "the last 18 successive times (month from 2015-03-01 to 2016-08-01)" in message
    assert "like noise" not in str(moved)


def test_a_series_that_drifts_among_steady_ones_is_not_called_noisy():
    rng, time, shop = np.random.default_rng(0), np.repeat(range(200), 4), np.tile(list("abcd"), 200)
    y = rng.normal(size=800) + (shop == "c") * 5 * np.sin(time / 16)
    found = diagnose(pd.DataFrame({"shop": shop}), y, Polynomial(1), time=time)
    assert (found.segments.segment[0], found.segments.cause[0]) == ("shop is c", "drift")


def test_a_run_without_a_rare_event_is_no_drift():
    counts = np.isin(np.arange(40), [1, 7, 12, 18]).astype(int)
    found = diagnose(np.arange(40), counts, Polynomial(0), time=np.arange(40), loss="poisson")
    assert not messages(found, "drift")
