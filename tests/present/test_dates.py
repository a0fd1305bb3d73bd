"""What a model reads in a date, and the caller's own times on axes and in words."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from pages import loaded

import tradeoff
from tradeoff import Blend, Boosting, Polynomial, Ridge
from tradeoff.data.roles import read_time
from tradeoff.model.effects import effects_of
from tradeoff.present.plots.fit import draw_effect
from tradeoff.selection.exhibits import report_exhibits

WEEK = np.array([0, 1, 2, 3, 8, -4, -10.0])
DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
LINE = Polynomial(1).with_calendar()


def daily(days=1096):
    """A strong week, a season that peaks in July, and a rise of 3 from first to last."""
    dates, rng = pd.date_range("2019-01-01", periods=days), np.random.default_rng(0)
    season = 4 * np.cos(2 * np.pi * (dates.day_of_year - 197) / 365.25)
    y = 50 + WEEK[dates.day_of_week] + season + np.linspace(0, 3, days) + rng.normal(0, 0.3, days)
    return pd.DataFrame({"day": dates}), pd.Series(y, name="sales")


def panels(figure):
    return {axes.get_title("left"): axes for axes in figure.axes}


def fit_in(axes):
    return next(line for line in axes.lines if line.get_label() == "fit").get_ydata()


def labels(axes):
    return [each.get_text() for each in axes.get_xticklabels()]


def unwrapped(result):
    return " ".join(str(result).split())


@pytest.fixture(scope="module")
def chosen():
    X, y = daily()
    return tradeoff.select(X, y, LINE, time=X.day)


TREES = Boosting(60, 0.3, 8, 5)


@pytest.mark.parametrize("family", [Polynomial(1), TREES, Blend([Ridge(1), TREES], weights=[1, 1])])
def test_a_loaded_model_draws_each_part_of_a_date_apart_from_the_others(family, tmp_path):
    tradeoff.fit(*daily(), family.with_calendar()).save(tmp_path / "m.tradeoff")
    model = tradeoff.load(tmp_path / "m.tradeoff")
    drawn = panels(model.plot())
    assert list(drawn) == ["Weekday of day", "Season of day", "Trend of day"]
    week, season, trend = map(fit_in, drawn.values())
    assert labels(drawn["Weekday of day"]) == DAYS
    assert_allclose(week - week[0], WEEK, atol=0.4)
    assert labels(drawn["Season of day"])[season.argmax()] == "Jul"
    assert 5.5 < np.ptp(season) < 8.2  # trees take a little of the season into their trend
    assert 2.5 < np.ptp(trend) < 5
    assert "higher on" not in str(model) + model._repr_html_()  # other columns may reverse it
    assert list(panels(model.plot("day", ax=Figure().subplots()))) == ["Weekday of day"]


def test_the_text_sizes_each_part_and_gives_the_horizon_in_days(chosen):
    text = unwrapped(chosen)
    assert "reads 'day' by its weekday, season and trend" in text
    for size, pattern in (
        (18, r"Weekday: sales is ([\d.]+) higher on Friday than on Sunday"),
        (8, r"Season: sales is ([\d.]+) higher in July than in January"),
        (3, r"Trend: sales is ([\d.]+) higher on 2021-12-31 than on 2019-01-01"),
    ):
        assert float(re.search(pattern, text)[1]) == pytest.approx(size, abs=0.15)
    assert "up to 110 days ahead" in text


def test_the_overview_has_dates_on_its_axis_and_the_rows_around_each_part(chosen):
    drawn = panels(chosen.plot())
    assert {"2020", "2021"} <= set(labels(drawn["Forecasts over time"]))
    assert drawn["Forecasts over time"].get_xlabel() == "day"
    x, y = drawn["Weekday of day"].lines[0].get_data()
    assert np.std(y - fit_in(drawn["Weekday of day"])[x.round().astype(int)]) < 0.35
    assert len(chosen.plot(ax=Figure().subplots(1, 2)).axes) == 2


@pytest.mark.usefixtures("undrawn")
def test_a_shared_page_names_the_parts_and_draws_them_without_rows(chosen, tab, tmp_path):
    chosen.report(tmp_path / "r.html", rows=False, diagnose=False)
    page = loaded(tab, tmp_path / "r.html")
    assert "weekday, season and trend" in page.inner_text(".questions")
    assert "on Friday than on Sunday" in page.inner_text("#dates")
    assert page.locator("#columns img").count() == 3
    assert "up to 110 days ahead" in page.inner_text("#error")
    effects = report_exhibits(chosen.details, chosen.model, rows=False).effects
    assert [len(each.x) for each in effects] == [0, 0, 0]


@pytest.mark.parametrize("loss", ["squared", "poisson", "log"])
def test_hours_are_those_of_the_columns_own_clock_under_each_loss(loss):
    moments = pd.date_range("2024-05-01", periods=24 * 12, freq="h", tz="Asia/Tokyo")
    rate = np.where(moments.hour == 17, 40, 5)
    y = np.random.default_rng(0).poisson(rate)
    y = np.where(y > 20, "full", "calm") if loss == "log" else y
    family = Ridge(0.1).with_calendar()
    found = tradeoff.select(pd.DataFrame({"at": moments}), y, family, loss=loss, cv=2, outer=None)
    assert re.search(r"higher at 17:00 than at \d+:00 \(Asia/Tokyo\)", unwrapped(found))
    hour, trend = effects_of(found.details.data, found.model.details, 0)
    draw_effect(axes := Figure().subplots(), hour)
    assert fit_in(axes).argmax() == 17
    assert axes.get_xlabel() == "hour (Asia/Tokyo)"
    first = trend.grid[0]
    assert first == pytest.approx((pd.Timestamp("2024-05-01") - pd.Timestamp(0)).days, abs=1e-6)


def test_parts_go_by_their_printed_gaps_and_a_trend_like_chance_is_left_out(monkeypatch):
    """The weekend moves more rows, but the evening peak is higher."""
    moments = pd.date_range("2024-05-01", periods=24 * 21, freq="h")
    noise = np.random.default_rng(0).normal(0, 1, len(moments))
    y = 10 * (moments.day_of_week > 4) + 15 * (moments.hour == 18) + noise
    found = tradeoff.select(pd.DataFrame({"at": moments}), y, LINE, cv=2, outer=None)
    text = unwrapped(found)
    assert "by its hour and weekday, the strongest first" in text
    assert "Trend" not in text
    monkeypatch.delattr("tradeoff.selection.exhibits.effects_of")  # none is computed twice
    assert unwrapped(found) == text
    drawn = report_exhibits(found.details, found.model, rows=False).effects
    assert [each.part for each in drawn] == ["hour", "weekday"]


def test_of_several_classes_the_one_that_moves_most_is_named():
    X, _ = daily(140)
    y = np.where(X.day.dt.day_of_week == 6, "z = 1", np.tile(["a", "b"], 70))
    found = tradeoff.select(X, pd.Series(y, name="k"), Ridge(0.1).with_calendar(), cv=2, outer=None)
    assert re.search(r"probability of k = z = 1 is [\d.]+ higher on Sunday", unwrapped(found))


def test_a_named_family_is_told_of_the_calendar_and_a_short_table_of_its_season():
    X, y = daily(365)
    text = unwrapped(tradeoff.select(X, y, Polynomial(1), cv=2, outer=None))
    assert "reads 'day' only as a trend" in text
    assert "cannot tell a season from the trend" in text
    assert ".with_calendar()" in text


@pytest.mark.parametrize(
    ("times", "words"),
    [
        (pd.date_range("2020-01-31", periods=40, freq="ME"), "12 months"),
        (pd.date_range("2020-01-01", periods=40, freq="QS"), "36 months"),
        (pd.date_range("1980-01-01", periods=40, freq="YS").strftime("%Y-%m-%d"), "12 years"),
        (pd.date_range("2020-01-01", periods=40, freq="W"), "12 weeks"),
        (pd.bdate_range("2020-01-06", periods=40), "16 days"),
        (pd.date_range("2020-03-01", periods=40, tz="Europe/Paris"), "12 days"),
        (pd.date_range("2020-01-01", periods=40, freq="15min"), "180 minutes"),
        (pd.period_range("2020-01", periods=40, freq="M"), "12 months"),
        (pd.to_timedelta(np.arange(40), unit="h"), "12 hours"),
        (pd.Series(1900 + 5 * np.arange(40), name="Year"), "60 years"),
        (
            pd.Series(201001 + np.arange(40) // 12 * 88 + np.arange(40), name="month"),
            "12 steps (100 in 'month')",
        ),
        (
            pd.Series(1001 + np.arange(40) // 12 * 88 + np.arange(40), name="month"),
            "12 steps (100 in 'month')",
        ),
        (pd.Series(np.delete(1900 + np.arange(41), 2), name="year"), "12 years"),
        (pd.Series(np.arange(40) / 4, name="t"), "12 steps (3 in 't')"),
        (pd.Categorical(np.arange(40) * 7, ordered=True), "12 steps"),
    ],
)
def test_a_stretch_is_given_in_the_units_that_the_times_step_by(times, words):
    ranks, timeline = read_time(pd.Series(times)[::-1], np.ones(40, bool))
    assert ranks.tolist() == list(range(39, -1, -1))
    assert timeline.span(12) == words


def test_a_diagnosis_gives_its_season_and_horizon_in_months():
    months = pd.date_range("2000-01-01", periods=120, freq="MS")
    y = 5 * np.sin(months.month) + np.random.default_rng(0).normal(0, 0.2, 120)
    text = unwrapped(tradeoff.diagnose(np.arange(120.0), y, Polynomial(1), time=months))
    assert "the last season of 12 months" in text
    assert "looking up to 12 months ahead" in text


def test_times_of_day_are_drawn_as_a_clock_shows_them():
    hours = np.linspace(6, 20, 30)
    model = tradeoff.fit(pd.DataFrame({"at": pd.to_timedelta(hours, "h")}), hours, Ridge(1))
    assert labels(*panels(model.plot()).values()) == ["6:00", "9:00", "12:00", "15:00", "18:00"]
