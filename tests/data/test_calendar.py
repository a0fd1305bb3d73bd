"""Dates give weekday, season and hour where the target shows them, and only when asked."""

import numpy as np
import pandas as pd
import pytest

from tradeoff import Blend, Polynomial, Ridge, TradeoffError, fit, load, select
from tradeoff.data.intake import intake

WEEK = np.array([-6.0, -5, -4, -2, 2, 13, 2])
DAYS = pd.date_range("2021-01-01", periods=1100)
LINE = Polynomial(1).with_calendar()


def sales(rows=400):
    days, noise = DAYS[:rows], np.random.default_rng(0).normal(0, 2.5, rows)
    return pd.DataFrame({"day": days}), 100 + 0.02 * np.arange(rows) + WEEK[
        days.day_of_week
    ] + noise


def units(dates, y, **others):
    data, _ = intake(pd.DataFrame({"day": dates, **others}), y, calendar=True)
    return {term.unit for term in data.encoder.derived}


@pytest.mark.parametrize("ordered", [False, True])
def test_the_default_finds_the_weekday_and_best_repeats_it(ordered, tmp_path):
    X, y = sales()
    chosen = select(X, y, time=X.day if ordered else None, outer=2, n_jobs=1)
    assert 2.2 < chosen.rmse.value < 3
    assert repr(chosen.best).endswith(".with_calendar()")
    later = pd.DataFrame({"day": DAYS[400:414]})
    chosen.model.save(tmp_path / "sales.model")
    for model in (fit(X, y, chosen.best), load(tmp_path / "sales.model")):
        assert model.predict(later) == pytest.approx(chosen.model.predict(later))


def test_a_named_family_takes_the_date_as_it_is():
    assert list(fit(*sales(), Polynomial(1)).coefficients.index) == ["intercept", "day"]


def test_a_blend_reads_the_calendar_if_it_or_a_member_asks():
    X, y = sales()
    plain = Blend([Polynomial(1), Ridge(1)], weights=[1, 1])
    for blend in (plain.with_calendar(), Blend([LINE, Ridge(1)], weights=[1, 1])):
        assert np.std(fit(X, y, blend).predict(X) - y) < 2.7


def test_weekday_coefficients_are_those_of_least_squares():
    X, y = sales()
    design = np.column_stack([np.ones(400), np.arange(400), np.eye(7)[X.day.dt.day_of_week][:, 1:]])
    found = fit(X, y, LINE).coefficients
    assert found.iloc[1:].to_numpy() == pytest.approx(np.linalg.lstsq(design, y)[0][1:])
    assert found.index[-1] == "day on Sunday"


@pytest.mark.parametrize("seed", range(5))
def test_trends_and_drifts_give_no_terms(seed):
    noise, t = np.random.default_rng(seed).normal(size=1100), np.linspace(0, 1, 1100)
    for y in (noise, 9 * t + noise, np.exp(5 * t) + noise, noise.cumsum(), 9 * (t > 0.4) + noise):
        assert not units(DAYS, y)
    assert not units(DAYS, t)
    assert not units(DAYS, t**2)


def test_each_pattern_is_found_once_the_dates_span_it():
    noise, other = np.random.default_rng(0).normal(size=(2, 1100))
    season = 3 * np.sin(2 * np.pi * DAYS.day_of_year.to_numpy() / 365) + noise
    assert units(DAYS, season) == {"yearly sine", "yearly cosine"}
    assert not units(DAYS[:400], season[:400])
    assert units(DAYS, 9 * (DAYS.month == 12) + noise) == {"month"}
    assert units(DAYS, WEEK[DAYS.day_of_week] + 500 * other + noise, other=other) == {"weekday"}


def test_hours_are_local_through_a_change_of_clocks():
    moments = pd.date_range("2021-03-01", periods=1200, freq="h", tz="Europe/Berlin")
    y = 10.0 * (moments.hour == 8)
    model = fit(pd.DataFrame({"at": moments}), y, LINE)
    assert model.predict(pd.DataFrame({"at": moments.tz_convert("Asia/Tokyo")})) == pytest.approx(
        y, abs=1e-6
    )
    assert "(at in hour 8)" in model.formula()
    for style in ("python", "excel"):
        with pytest.raises(TradeoffError, match="zone Europe/Berlin"):
            model.formula(style)


@pytest.mark.parametrize("unit", ["weekday", "hour"])
def test_an_unseen_weekday_or_hour_is_unknown_as_an_unseen_category_is(unit, tmp_path):
    if unit == "weekday":
        times = pd.bdate_range("2021-01-04", periods=200)
        places, new = times.day_of_week, pd.to_datetime(["2021-03-01", "2021-03-06"])
    else:
        times = pd.date_range("2021-01-04", periods=960, freq="h")
        times = times[(times.hour >= 9) & (times.hour < 14)]
        places, new = times.hour - 9, pd.to_datetime(["2021-01-20 09:00", "2021-01-20 03:00"])
    y = 10.0 * places + np.random.default_rng(0).normal(size=200)
    select(pd.DataFrame({"t": times}), y, LINE, n_jobs=1).model.save(tmp_path / "t.model")
    model, new = load(tmp_path / "t.model"), pd.DataFrame({"t": new})
    assert model.predict(new) == pytest.approx([0, 20], abs=0.6)
    assert model.extrapolated(new).tolist() == [False, True]
    low, high = model.interval(new)
    assert high[0] - low[0] < 5
    assert high[1] - low[1] > 35
