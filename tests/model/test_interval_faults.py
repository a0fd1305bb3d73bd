"""Inputs on which prediction intervals are easily wrong."""

import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import public
from scipy.stats import nbinom

from tradeoff import Lasso, Polynomial, Ridge, Spline, select

LINE = Polynomial(1)


def covered(model, X, y, **exposure):
    low, high = model.interval(X, **exposure)
    return (low <= y) & (y <= high)


def test_a_loss_has_an_interval_though_every_training_row_made_a_profit():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"revenue": rng.uniform(80, 120, 200), "cost": rng.uniform(30, 70, 200)})
    model = select(X, X.revenue - X.cost + rng.normal(size=200), LINE).model
    [low], [high] = model.interval(pd.DataFrame({"revenue": [55], "cost": [75]}))
    assert -25 < low < -20 < high < -15


def test_a_reading_above_1_has_an_interval_though_every_training_reading_was_below():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 8, 60)
    [low], [high] = select(x, 0.11 * x + 0.01 * rng.normal(size=60), LINE).model.interval([11])
    assert 1.15 < low < 1.21 < high < 1.27


def policies(rng, rows):
    """A rating factor, the amount claimed and the exposure."""
    a, years = rng.normal(size=rows), rng.uniform(0.1, 2, rows)
    claims = rng.poisson(years * np.exp(0.8 * a - 1.6))
    return a, rng.gamma(2 * claims, 500), years


def test_the_interval_of_an_amount_that_is_mostly_zero_starts_at_zero():
    rng = np.random.default_rng(3)
    a, amounts, years = policies(rng, 600)
    model = select(a, amounts, LINE, loss="tweedie", exposure=years).model
    a, amounts, years = policies(rng, 10_000)
    safest = model.predict(a, exposure=years).argsort()[:2_000]
    a, amounts, years = a[safest], amounts[safest], years[safest]
    assert covered(model, a, amounts, exposure=years).mean() >= 0.87
    assert model.interval(a, exposure=years)[0].max() == 0


def test_a_count_at_a_large_exposure_is_about_as_wide_as_a_poisson_count():
    """With its rate unknown, the new count is negative binomial: about 4 to 13."""
    for seed in range(3):
        rng = np.random.default_rng(seed)
        a, years = rng.normal(size=1000), rng.uniform(0.1, 1, 1000)
        counts = rng.poisson(0.08 * years)
        model = select(a, counts, Polynomial(0), loss="poisson", exposure=years).model
        expected = nbinom(counts.sum(), years.sum() / (years.sum() + 100)).ppf([0.05, 0.95])
        assert_allclose(np.ravel(model.interval([0], exposure=[100])), expected, atol=3)


def test_a_count_at_a_large_exposure_allows_for_the_error_of_its_rate():
    """The ends are those of the Poisson regression's covariance, by the delta method."""
    table = public("MASS", "Insurance")
    X = table[["District", "Group", "Age"]].astype("category")
    model = select(X, table.Claims, LINE, loss="poisson", exposure=table.Holders).model
    riskiest = X[(X.District == 4) & (X.Group == ">2l") & (X.Age == "<25")]
    assert_allclose(np.ravel(model.interval(riskiest, exposure=[3000])), [900, 1280], rtol=0.05)


def unevenly_noisy(rng, rows):
    a, noisy = rng.normal(size=rows), rng.random(rows) < 0.2
    return a, a + np.where(noisy, 3, 1) * rng.normal(size=rows), np.where(noisy, 20, 1)


def test_intervals_cover_their_level_by_weight():
    rng = np.random.default_rng(0)
    a, y, weights = unevenly_noisy(rng, 2_000)
    model = select(a, y, Ridge(1), weights=weights).model
    a, y, weights = unevenly_noisy(rng, 20_000)
    assert np.average(covered(model, a, y), weights=weights) == pytest.approx(0.9, abs=0.04)


def test_rows_of_almost_no_weight_have_almost_no_effect_on_an_interval():
    rng = np.random.default_rng(0)
    a, wild = rng.normal(size=300), np.arange(300) % 5 == 0
    y = a + np.where(wild, 50, 0.1) * rng.normal(size=300)
    none, almost = (
        np.ptp(select(a, y, Ridge(0.001), weights=np.where(wild, weight, 1)).model.interval([0]))
        for weight in (0, 1e-9)
    )
    assert almost == pytest.approx(none, rel=0.15)


@pytest.fixture(scope="module")
def births():
    """Of each day of 1978. The folds test up to about two months ahead."""
    table = public("mosaicData", "Births78")
    days = pd.DataFrame({"date": pd.to_datetime(table.date)})
    return select(days, table.births, Spline([2, 5, 10]).with_calendar(), time=days.date)


def dates(*texts):
    return pd.DataFrame({"date": pd.to_datetime(list(texts))})


def test_under_time_the_page_and_the_model_give_one_figure_for_nine_in_ten(births, tmp_path):
    births.report(tmp_path / "a.html", diagnose=False)
    page = (tmp_path / "a.html").read_text("utf-8")
    stated = re.findall(r"±\s?([\d,]+)\D*Nine in ten", page)[0]
    low, high = births.model.interval(dates(*pd.date_range("1979-01-01", periods=28)))
    assert np.mean(high - low) / 2 == pytest.approx(float(stated.replace(",", "")), rel=0.1)


def test_under_time_a_row_is_flagged_only_beyond_the_horizon_that_was_tested(births):
    assert births.model.extrapolated(dates("1979-01-03", "2027-01-06")).tolist() == [False, True]


def peak_bytes(levels):
    """Of a selection on four rows for each level."""
    rng, codes = np.random.default_rng(0), np.tile(np.arange(levels), 4)
    X = pd.DataFrame({"a": rng.normal(size=len(codes)), "shop": pd.Categorical(codes)})
    y = X.a + rng.normal(size=levels)[codes] + rng.normal(size=len(codes))
    tracemalloc.start()
    try:
        select(X, y, Ridge(1), cv=2, outer=2).model.interval(X[:1])
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_grows_linearly_with_the_levels_of_a_category():
    peak_bytes(120)  # so that no import is counted below
    assert peak_bytes(1_600) < 5 * peak_bytes(400)


def test_a_large_count_does_not_start_at_zero_because_small_ones_do():
    rng = np.random.default_rng(1)
    a = rng.normal(size=400)
    model = select(a, rng.poisson(np.exp(a)), LINE, loss="poisson").model
    assert 3 <= model.interval([2.5])[0][0] <= 8


def test_poisson_counts_stay_poisson_at_a_hundred_times_the_exposure():
    """A variance of 100 by chance, 18 from the rate's error, and 47 from the usual misfit."""
    for seed in range(6):
        rng = np.random.default_rng(seed)
        a, years = rng.normal(size=1000), rng.uniform(0.1, 1, 1000)
        counts = rng.poisson(years * np.exp(0.3 * a))
        model = select(a, counts, LINE, loss="poisson", exposure=years, cv=2).model
        assert np.ptp(model.interval([0], exposure=100)) == pytest.approx(42, rel=0.2)


@pytest.mark.parametrize("loss", ["squared", "gamma", "tweedie"])
def test_one_huge_weight_leaves_the_other_rows_to_show_the_errors(loss):
    rng = np.random.default_rng(0)
    a, weights = rng.normal(size=300), np.append(1e6, np.ones(299))
    y = np.append(np.exp(a[0] / 10), rng.gamma(9, np.exp(a[1:] / 10) / 9))
    model = select(a, y, LINE, loss=loss, weights=weights, cv=2).model
    assert np.ptp(model.interval([0])) == pytest.approx(1.08, rel=0.25)


def test_a_small_tables_rows_of_almost_no_weight_have_almost_no_effect_either():
    rng = np.random.default_rng(0)
    a, wild = rng.normal(size=30), np.arange(30) % 5 == 0
    y = a + np.where(wild, 50, 0.1) * rng.normal(size=30)
    none, almost = (
        np.ptp(select(a, y, LINE, weights=np.where(wild, weight, 1)).model.interval([0]))
        for weight in (0, 1e-9)
    )
    assert almost == pytest.approx(none, rel=0.1)


def test_a_bound_holds_if_rows_kept_to_it_though_they_were_predicted_beyond_it():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 3))
    model = select(X, rng.gamma(4, np.exp(0.6 * X.sum(axis=1)) / 4), LINE).model
    assert model.predict(X).min() < 0
    assert model.interval(X)[0].min() == 0


def test_a_bound_that_rows_only_grazed_yields_far_beyond_it():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 200)
    model = select(x, (10 - x) * rng.uniform(0.5, 1.5, 200) * np.exp(-x / 50), LINE).model
    assert model.predict(x).min() < 0
    low, high = model.interval([14])
    assert low < model.predict([14]) < high


def test_rows_that_break_the_columns_correlation_are_covered():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 1)) + 0.1 * rng.normal(size=(200, 5))
    model = select(X, X[:, 0] + rng.normal(size=200), LINE).model
    new = 1.5 * rng.normal(size=(2000, 5))
    assert covered(model, new, new[:, 0] + rng.normal(size=2000)).mean() > 0.8


def test_a_rare_counts_quantiles_hold_at_a_large_exposure():
    rng = np.random.default_rng(3)
    a, exposure = rng.normal(size=1000), rng.uniform(0.5, 1.5, 1000)
    model = select(a, rng.poisson(0.01 * exposure), LINE, loss="poisson", exposure=exposure).model
    low, high = np.ravel(model.quantile([0], [0.05, 0.95], 1e4))
    assert 20 < low < model.predict([0], exposure=1e4) < high < 300


def test_the_unit_of_a_poisson_target_hardly_changes_its_interval():
    rng = np.random.default_rng(0)
    a, exposure = rng.normal(size=1000), rng.uniform(0.5, 1.5, 1000)
    y = rng.poisson(5 * exposure * rng.gamma(2, 0.5, 1000))
    ones, thousands = (
        select(a, y / unit, LINE, loss="poisson", exposure=exposure).model for unit in (1, 1000)
    )
    expected = ones.interval([0], exposure=100)
    assert_allclose(np.multiply(thousands.interval([0], exposure=100), 1000), expected, rtol=0.05)


def test_a_column_that_the_model_ignores_widens_no_interval():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    model = select(X, X[:, 0] + rng.normal(size=200), Lasso(0.3)).model
    usual, ignored, used = np.ptp(model.interval([[0, 0], [0, 999], [999, 0]]), axis=0)
    assert ignored == pytest.approx(usual)
    assert used > 20 * usual


def test_the_fits_error_holds_no_cells_of_a_row_that_is_alone_in_its_category():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=99), "shop": ["lone", *49 * ["north", "south"]]})
    model = select(X, X.a + (X.shop == "north") + rng.normal(size=99), Ridge(1)).model
    root = model.details.distributions()[0].scale.fit.root
    assert (
        np.count_nonzero((root @ root.T).round(12)) == len(root) == 5
    )  # no product of two columns


def test_a_forecast_does_not_grow_surer_as_it_looks_further_ahead():
    births = public("mosaicData", "Births78")
    X = pd.DataFrame({"date": pd.to_datetime(births.date)})
    model = select(X, births.births, Spline(9).with_calendar(), time=X.date).model
    wednesdays = pd.DataFrame({"date": pd.date_range("1979-01-03", periods=80, freq="7D")})
    assert np.diff(np.ptp(model.interval(wednesdays), axis=0)).min() > -1e-6


def test_widths_do_not_follow_the_luck_of_single_groups():
    """Widths that knew each group's own error would differ ninefold."""
    groups, ratios = np.arange(900) // 30, []
    for rng in map(np.random.default_rng, range(9)):
        size = rng.normal(size=30)[groups]
        y = size + rng.normal(size=30)[groups] + 0.1 * rng.normal(size=900)
        model = select(size, y, LINE, groups=groups, cv=2).model
        widths = np.ptp(model.interval(np.linspace(-1, 1, 50)), axis=0)
        ratios.append(widths.max() / widths.min())
    assert np.median(ratios) < 2


def test_a_long_run_rate_allows_for_a_misfit_that_small_counts_hide():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1000, 2))
    rates = np.exp(-1 + 1.2 * X[:, 0] + 0.5 * np.sin(3 * X[:, 1]))
    years = rng.uniform(0.5, 1.5, 1000)
    model = select(X, rng.poisson(rates * years), LINE, loss="poisson", exposure=years).model
    assert covered(model, X, rates * 1e9, exposure=1e9).mean() > 0.7


def test_a_copy_of_a_row_does_not_vouch_for_the_size_of_its_error():
    shares = []
    for rng in map(np.random.default_rng, range(5)):
        X = rng.normal(size=(2060, 3))
        y = X[:, 0] + rng.normal(size=len(X))
        model = select(np.repeat(X[:60], 3, axis=0), np.repeat(y[:60], 3), LINE).model
        shares.append(covered(model, X[60:], y[60:]).mean())
    assert np.mean(shares) == pytest.approx(0.9, abs=0.05)
