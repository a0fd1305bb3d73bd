"""Segments: planted ones are found and explained, and even errors give none."""

import json

import numpy as np
import pandas as pd
import pytest

import tradeoff
from tradeoff import Polynomial, Ridge, diagnose
from tradeoff.data.intake import intake
from tradeoff.diagnosis.out_of_fold import OutOfFold
from tradeoff.diagnosis.refits import Refits, Split
from tradeoff.diagnosis.segments.table import COLUMNS, find_segments

ROWS = 600


def table(rows=ROWS, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": rng.uniform(0, 100, rows), "z": rng.normal(size=rows)})
    return X.assign(kind=rng.choice(list("abcde"), rows)), rng


def from_residuals(X, residuals, **roles):
    """The segments of a model that predicts 0 and has no variance."""
    data = intake(X, residuals, **roles)[0]
    zeros, rows = np.zeros_like(data.y), np.arange(len(data))
    refits = Refits(**dict.fromkeys(Refits._fields))._replace(columns={"halves": zeros})
    splits = [Split(0, rows, part) for part in np.array_split(rows, 5)]
    held_out = OutOfFold(data, splits, [zeros[split.test] for split in splits])
    return find_segments(held_out, refits, [], 0.0, seed=0)


def test_a_noisy_range_has_the_planted_figures():
    X, rng = table(20_000)
    found = from_residuals(X, rng.normal(size=len(X)) * np.where(X.x > 80, 3, 1))
    (row,) = found.itertuples()
    assert (row.column, row.cause) == ("x", "noise")
    assert (row.low, row.high) == pytest.approx((80, 100), abs=1)
    inside, expected = X.x.between(row.low, row.high), np.where(X.x > 80, 9, 1)
    shares = inside.mean(), expected[inside].sum() / expected.sum()
    assert (row.row_share, row.error_share) == pytest.approx(shares, abs=0.02)
    assert 7 < row.ratio_low < expected[inside].mean() / expected[~inside].mean() < row.ratio_high


def test_two_segments_are_both_found_and_a_proxy_is_not_repeated():
    X, rng = table(4_000)
    X["proxy"] = X.x + rng.normal(0, 5, len(X))
    sd = np.where((X.x > 80) | (X.kind == "b"), 3, 1)
    found = from_residuals(X, rng.normal(size=len(X)) * sd)
    assert sorted(found.column) == ["kind", "x"]


def test_dates_blanks_and_booleans_keep_their_form():
    X, rng = table()
    noise = rng.normal(size=ROWS)
    X["day"] = pd.date_range("2020-01-01", periods=ROWS, tz="Asia/Tokyo")
    (row,) = from_residuals(X, noise * np.where(X.index >= 480, 6, 1)).itertuples()
    assert abs(row.low - X.day[480]) < pd.Timedelta(days=25)
    assert row.high == X.day.max()
    X["flag"] = rng.random(ROWS) < 0.5
    assert list(from_residuals(X, noise * np.where(X.flag, 3, 1)).segment) == ["flag is True"]
    X.loc[rng.random(ROWS) < 0.15, "z"] = np.nan
    assert list(from_residuals(X, noise * np.where(X.z.isna(), 4, 1)).segment) == ["z is blank"]


NOISES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: rng.lognormal(size=n) - np.exp(0.5),
    "heavy": lambda rng, n: rng.standard_t(2, n),
}


@pytest.mark.parametrize("noise", NOISES)
def test_even_errors_seldom_give_a_segment(noise):
    X, rng = table(300)
    alarms = sum(len(from_residuals(X, NOISES[noise](rng, 300))) > 0 for _ in range(60))
    assert alarms <= 3


def test_groups_count_once_however_many_rows_they_have():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 20)
    alarms = np.zeros(2)
    for _ in range(30):
        X = pd.DataFrame({"age": rng.normal(size=30)[groups]})
        residuals = rng.normal(size=30)[groups] + rng.normal(0, 0.2, 600)
        alarms += [len(from_residuals(X, residuals, groups=g)) > 0 for g in (groups, None)]
    assert alarms[0] <= 2 < 20 < alarms[1]


def test_under_time_a_noisy_period_is_a_segment_but_a_walk_s_excursion_is_not():
    rng, t = np.random.default_rng(0), np.arange(400.0)
    found = from_residuals(t, rng.normal(size=400) * np.where(t >= 280, 5, 1), time=t)
    assert (found.low[0], found.high[0]) == pytest.approx((280, 399), abs=25)
    walks = rng.normal(size=(6, 150)).cumsum(axis=1)
    assert all(diagnose(t[:150], y, Polynomial(1), time=t[:150]).segments.empty for y in walks)


def test_a_wild_row_is_no_segment():
    X, rng = table(200)
    for wild in range(10):
        found = from_residuals(X, np.where(X.index == wild, 1e4, rng.normal(size=200)))
        assert found.empty
        assert list(found) == COLUMNS


@pytest.mark.parametrize("shape", ["step", "wave"])
def test_what_a_line_misses_is_bias(shape):
    X, rng = table()
    missed = 3 if shape == "step" else 4 * np.sin(X.x * np.pi / 5)
    y = X.z + np.where((X.x > 40) & (X.x < 60), missed, 0) + rng.normal(0, 0.5, ROWS)
    first = diagnose(X, y, Polynomial(1)).segments.iloc[0]
    assert (first.column, first.cause) == ("x", "bias")
    assert (first.low, first.high) == pytest.approx((40, 60), abs=6)


def test_many_coefficients_for_few_rows_are_variance():
    rng = np.random.default_rng(0)
    rare = np.arange(ROWS) < 90
    X = pd.DataFrame(rng.normal(size=(ROWS, 70)) * rare[:, None]).add_prefix("c")
    X.insert(0, "rare", rare)
    found = diagnose(X, rng.normal(size=ROWS), Polynomial(1)).segments
    assert found[["segment", "cause"]].to_numpy().tolist() == [["rare is True", "variance"]]


@pytest.mark.parametrize("loss", ["log", "poisson", "gamma", "tweedie"])
def test_a_noisy_category_is_found_under_every_loss(loss):
    X, rng = table()
    noisy = (X.kind == "c").to_numpy()
    shape = np.where(noisy, 1, 30)
    y = rng.gamma(shape, 20 / shape)
    if loss == "log":
        y = np.where(rng.random(ROWS) < np.where(noisy, 0.5, 0.03), "yes", "no")
    elif loss == "poisson":
        y = rng.poisson(y)
    found = diagnose(X, y, Ridge(alpha=1), loss=loss).segments
    assert found[["segment", "cause"]].to_numpy().tolist() == [["kind is c", "noise"]]


def test_a_short_exposure_is_no_segment():
    X, rng = table()
    exposure = np.where(X.kind == "c", 1.0, 20.0)
    y = rng.poisson(5 * exposure)
    assert diagnose(X, y, Ridge(alpha=1), loss="poisson", exposure=exposure).segments.empty


def test_a_segment_reaches_the_dict_the_summary_and_the_report_as_text(tmp_path):
    X, rng = table(300)
    X = X[["kind"]].replace("c", "<i>c</i>")
    y = rng.normal(size=300) * np.where(X.kind == "<i>c</i>", 5, 1)
    chosen = tradeoff.select(X, y, Ridge(alpha=1))
    assert json.loads(json.dumps(chosen.diagnose().to_dict()))["segments"][0]["levels"] == [
        "<i>c</i>"
    ]
    assert "Where       kind is <i>c</i>: " in str(chosen.diagnose())
    chosen.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "kind is &lt;i&gt;c&lt;/i&gt;: " in page
    assert "<i>c" not in page


@pytest.mark.parametrize("planted", [[], ["kind is c"]])
def test_large_amounts_with_large_errors_are_no_segment(planted):
    X, rng = table(1_000)
    spread = np.where((X.kind == "c") & bool(planted), 0.3, 0.1)
    y = (5 + X.x) * (1 + spread * rng.normal(size=len(X)))
    assert list(diagnose(X, y, Polynomial(1), n_jobs=1).segments.segment) == planted


def test_on_logs_a_segment_does_not_depend_on_the_target_s_units():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=300)
    y = np.exp(0.3 + 3 * x + 0.1 * rng.normal(size=300) * (1 + 5 * x))
    first, second = (diagnose(x, c * y, Polynomial(1), log_y=True).segments for c in (1, 1e-3))
    assert list(first.segment) == list(second.segment) != []
