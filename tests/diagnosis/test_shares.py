"""The shares of the error, and the one curve behind them, the forecast and `rows_for`."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from samples import public

from tradeoff import Boosting, Estimate, Polynomial, Ridge, diagnose, fit, select
from tradeoff.data.intake import intake
from tradeoff.diagnosis.assessment import assess, verdict_of
from tradeoff.diagnosis.curve import PARTS
from tradeoff.diagnosis.evidence import Nested
from tradeoff.diagnosis.noise.signs import read_signs

SMALL = Boosting(40, 0.25, 8, 5)


@pytest.fixture(scope="module")
def computers():
    X = public("Ecdat", "Computers").drop(columns="rownames", errors="ignore")
    X = X.sample(frac=1, random_state=0)
    y = X.pop("price")
    return X, y, diagnose(X[:250], y[:250], SMALL, n_jobs=1)


def test_the_noise_of_a_real_table_is_near_what_all_its_rows_leave(computers):
    X, y, found = computers

    def error(rows, learner):
        return np.mean((fit(X[:rows], y[:rows], learner).predict(X[4500:]) - y[4500:]) ** 2)

    today, noise = error(250, SMALL), found.shares["noise"]
    least = error(4500, Boosting(400, 0.1, 16, 5)) / today
    assert noise.low < least < noise.high < noise.low + 0.6
    assert noise.value == pytest.approx(least, abs=0.14)
    assert found.verdict != "noise"
    assert found.forecast(16).low < error(4000, SMALL) / today < found.forecast(16).high


def test_the_shares_the_parts_and_the_forecast_agree(computers):
    found = computers[2]
    assert list(found.shares) == list(found.to_dict()["shares"]) == list(PARTS)
    assert sum(share.value for share in found.shares.values()) == pytest.approx(1)
    for part, share in found.shares.items():
        assert getattr(found, part).value == pytest.approx(share.value * found.risk.value)
        assert 0 <= share.low <= share.value <= share.high <= 1
    ahead = [found.forecast(k).value for k in (0.25, 1, 2, 4, 16)]
    assert (np.diff([*ahead, found.shares["noise"].value]) < 0).all()
    assert found.rows_for(found.risk.value * found.forecast(12).value).value == pytest.approx(
        3000, abs=1
    )
    assert found.rows_for(found.noise.value).value == math.inf


@pytest.mark.parametrize("seed", range(2))
def test_a_line_fitted_to_a_line_has_no_bias_to_speak_of(seed):
    """Precise, with related columns and heavy tails: three signs of finer structure out of four."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(300, 3)) + rng.normal(size=(300, 1))
    found = diagnose(X, X.sum(axis=1) + 0.2 * rng.standard_t(5, 300), Polynomial(1), n_jobs=1)
    assert (found.verdict, found.shares["bias2"].value < 0.04) == ("noise", True)


@pytest.mark.parametrize(
    ("seen", "ratio"), [({"gained": 0.1}, 0.1), ({"better": ("forest", 0.2)}, 0.2)]
)
def test_the_noise_is_under_the_error_of_a_better_model(computers, seen, ratio):
    found = assess(replace(computers[2].details.evidence, **seen))
    assert found.shares["noise"].value == pytest.approx(ratio)
    assert found.risk == computers[2].risk


def test_the_noise_of_a_choice_is_under_every_score_in_its_table():
    rng = np.random.default_rng(3)
    chosen = select(rng.normal(size=(40, 8)), rng.normal(size=40), [Ridge(), "neighbors"])
    assert (
        chosen.diagnose().noise.value <= chosen.table.cv_mse.min() * (1 + 1e-9) < chosen.mse.value
    )


@pytest.mark.parametrize(("excess", "growth"), [(1.1, 1.1), (9, 1)])
def test_the_noise_shares_in_a_small_cost_of_choosing_and_not_in_a_large_one(
    computers, excess, growth
):
    plain = computers[2]
    error = Estimate(*(k * excess * plain.risk.value for k in (1, 0.8, 1.2)))
    found = assess(replace(plain.details.evidence, nested=Nested(error, 1.0))).parts
    assert found["noise"].value == pytest.approx(growth * plain.noise.value)
    assert found["bias2"].value == pytest.approx(plain.bias2.value)
    assert sum(each.value for each in found.values()) == pytest.approx(error.value)


@pytest.mark.parametrize(
    ("values", "highest_variance", "verdict"),
    [
        ((0.0, 0.05, 0.95), 0.5, "noise"),
        ((0.3, 0.1, 0.6), 0.15, "bias"),
        ((0.1, 0.3, 0.6), 0.9, "variance"),
        ((0.3, 0.1, 0.6), 0.5, "unclear"),
        ((0.28, 0.02, 0.7), 0.03, "unclear"),
    ],
)
def test_the_verdict_follows_from_the_shares(values, highest_variance, verdict):
    shares = {
        part: Estimate(value, 0, min(value + 0.3, 1))
        for part, value in zip(PARTS, values, strict=True)
    }
    shares["variance"] = Estimate(values[1], 0, highest_variance)
    assert verdict_of(shares, few=False, known=False) == verdict
    assert verdict_of(shares, few=True, known=False) == "unclear"


def test_only_a_tuned_model_is_told_that_rows_lower_its_bias(computers):
    X, y, fixed = computers
    tuned = select(X[:250], y[:250], Boosting([20, 40], 0.25, 8, 5), outer=None).diagnose()
    assert "lower a tuned model's bias too" in tuned.to_dict()["advice"]
    assert "tuned" not in fixed.to_dict()["advice"]


def test_a_category_s_levels_and_a_column_s_units_are_no_dependence():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=400), "kind": rng.choice(list("abc"), 400)})

    def dependence(table):
        data = intake(table, rng.normal(size=400))[0]
        return read_signs(data, rng.chisquare(1, 400) / 2, 0.5, 1).dependence

    assert dependence(X) < 0.01
    related = X[["a"]].assign(b=1e9 + 1e-3 * (X.a + rng.normal(size=400)))
    assert dependence(related) == pytest.approx(related.corr().a.b ** 2, abs=0.01)


def line(rows, seed, sd=0.3):
    x = np.repeat(np.linspace(0, 1, rows // 2), 2)
    return x, 2 * x + sd * np.random.default_rng(seed).normal(size=rows)


def test_a_few_duplicates_that_agree_by_luck_do_not_convict_a_true_line():
    verdicts = [diagnose(*line(40, seed), Polynomial(1), n_jobs=1).verdict for seed in (0, 1, 6)]
    assert verdicts == ["unclear"] * 3


def test_a_clear_gain_rules_out_the_verdict_noise():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 300)
    found = diagnose(x, x + 0.45 * x * x + 0.3 * rng.normal(size=300), Polynomial(1), n_jobs=1)
    assert (found.verdict, found.shares["bias2"].low > 0.05) == ("bias", True)


def test_the_noise_belongs_to_the_table_however_unsteady_the_model():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(150, 4))
    y = X.sum(axis=1) + rng.normal(size=150)
    steady, wild = (diagnose(X, y, Polynomial(degree), n_jobs=1) for degree in (1, 5))
    assert wild.verdict == "variance"
    assert wild.noise.value == pytest.approx(steady.noise.value, rel=0.2)


def test_a_given_noise_above_the_nested_error_leaves_the_variance_its_range():
    chosen = select(*line(60, 1), Polynomial([1, 2]))
    found = chosen.diagnose(noise_sd=1.03 * chosen.rmse.value)
    assert found.noise.value > found.risk.value == chosen.mse.value
    assert 0 < found.variance.low < found.variance.high


def test_no_ridge_is_promised_a_parabola():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(200, 3))
    found = select(X, X[:, 0] ** 2 + 0.3 * rng.normal(size=200), Ridge(), outer=None).diagnose()
    assert found.forecast(16).value > 0.9
    assert found.forecast(16).low > 0.6
    assert "lower a tuned model's bias" not in found.to_dict()["advice"]


def test_an_exact_model_has_no_shares_and_needs_no_more_rows():
    found = diagnose(np.arange(60.0), np.zeros(60), Polynomial(1))
    assert found.rows_for(0.5).value == found.rows_for(2).value == 15
    assert found.to_dict()["shares"]["noise"]["value"] is None
    assert "exact" in found.plot("parts").axes[0].texts[0].get_text()
