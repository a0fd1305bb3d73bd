import json

import numpy as np
import pytest
from samples import EXAMPLES, FAMILIES, codes, public, sine
from sklearn.linear_model import LinearRegression

from tradeoff import (
    Neighbors,
    Polynomial,
    Ridge,
    Spline,
    TradeoffError,
    diagnose,
    read_table,
    select,
    simulate,
)


def wave(x):
    return np.sin(2 * np.pi * x)


def sample(rows=300, truth=wave, sd=0.3):
    rng = np.random.default_rng(0)
    x = rng.uniform(size=rows)
    return x, truth(x) + sd * rng.normal(size=rows)


@pytest.mark.parametrize(
    ("family", "verdict", "advice"),
    [
        (Polynomial(1), "bias", "more flexible"),
        (Neighbors(1), "variance", "Measured"),
        (Polynomial(5), "noise", "new features"),
    ],
)
def test_the_parts_match_the_known_truth(family, verdict, advice):
    found = diagnose(*sample(), family)
    true, later = (simulate(wave, family, n=n, noise_sd=0.3).table.iloc[0] for n in (300, 1200))
    for name in ("bias2", "variance", "noise", "risk"):
        estimate = getattr(found, name)
        assert estimate.value == pytest.approx(true[name], abs=0.15 * true.risk)
        assert estimate.low <= estimate.value <= estimate.high
    total = found.bias2.value + found.variance.value + found.noise.value
    assert total == pytest.approx(found.risk.value, rel=1e-12)
    assert found.forecast(4).value == pytest.approx(later.risk / true.risk, abs=0.12)
    assert (found.verdict, advice in found.to_dict()["advice"]) == (verdict, True)


def test_more_rows_are_forecast_to_help_a_model_with_many_coefficients():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 30))
    found = diagnose(X, X.sum(axis=1) + rng.normal(size=120), Ridge(0))
    assert found.forecast(4).value == pytest.approx((1 + 31 / 448) / (1 + 31 / 88), abs=0.08)
    assert (found.forecast(1).low, found.forecast(1).high) == (1, 1)
    assert found.forecast(4).high < 1
    with pytest.raises(TradeoffError, match="checked from"):
        found.forecast(17)


def test_noise_is_not_called_bias_and_the_model_is_fitted_120_times():
    fits = []

    class Counted(LinearRegression):
        def fit(self, X, y):
            fits.append(len(X))
            return super().fit(X, y)

    found = diagnose(*sample(truth=lambda x: 10 + 2 * x, sd=1), Counted())
    assert found.bias2.value < 0.02
    assert found.noise.value == pytest.approx(1, abs=0.15)
    assert len(fits) == 120


def test_the_error_on_wages_is_nearly_all_noise():
    wage = public("ISLR", "Wage")
    found = diagnose(wage[["age", "education"]], wage.wage, Ridge(1), n_jobs=1)
    assert found.noise.value == pytest.approx(1242, rel=0.01)
    assert found.noise.value > 0.95 * found.risk.value
    assert (found.verdict, found.noise.low > 1000) == ("noise", True)
    assert "same inputs" in str(found)


def test_a_known_noise_shows_structure_that_no_model_can_learn():
    x, y = sample(truth=lambda x: np.sin(1e5 * x))
    blind, told = diagnose(x, y, Polynomial(1)), diagnose(x, y, Polynomial(1), noise_sd=0.3)
    assert (blind.verdict, blind.to_dict()["proven_noise"]) == ("noise", 0)
    assert "not a proof" in str(blind)
    assert (told.verdict, told.noise.value) == ("bias", pytest.approx(0.09))
    assert 0.3 < told.bias2.low < 0.5 < told.bias2.high


@pytest.mark.parametrize("noise_sd", [0.03, 3])
def test_a_noise_that_the_data_contradict_is_reported(noise_sd):
    x, y = sample()
    found = diagnose(x.round(2), y, Polynomial(5), noise_sd=noise_sd)
    assert "noise-contradicted" in codes(found)
    assert found.noise.value == pytest.approx(0.09, rel=0.25)


def test_what_groups_share_is_noise_for_new_groups():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 5)
    x, y = rng.uniform(size=60)[groups], rng.normal(size=60)[groups] + 0.1 * rng.normal(size=300)
    found = diagnose(x, y, Neighbors(40), groups=groups)
    assert found.noise.value == pytest.approx(y.var(), rel=0.3)
    assert "times the groups" in str(found)
    assert diagnose(x, y, Neighbors(1)).noise.value < 0.02


def test_weights_hold_in_every_part():
    x, y = sample(200)
    y[:20] += 50
    found = diagnose(x, y, Polynomial(5), weights=np.where(np.arange(200) < 20, 1e-9, 1))
    assert found.risk.value == pytest.approx(0.09, rel=0.25)
    assert found.noise.value == pytest.approx(0.09, rel=0.25)


def test_under_time_only_the_risk_is_claimed():
    x, y = sine()
    found = diagnose(x, y, Polynomial(1), time=x)
    assert (found.verdict, found.variance.low) == ("unclear", 0)
    # A line cannot follow a wave.
    assert codes(found) == ["time-ordered", "baseline-as-good", "drift"]
    with pytest.raises(TradeoffError, match="no forecast"):
        found.forecast(2)


def test_few_rows_are_unclear_and_fewer_are_refused():
    assert diagnose(*sine(15), Polynomial(3)).verdict == "unclear"
    with pytest.raises(TradeoffError, match="at least 12 rows"):
        diagnose(*sine(8), Polynomial(1))


@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_is_selected_first_and_then_diagnosed(name):
    x, y = sine(40)
    found = diagnose(x, np.column_stack([y, -y]), FAMILIES[name])
    facts = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert facts["family"] == name
    assert 0.1 < found.noise.value <= found.risk.value


def test_the_parts_against_complexity_cross_as_in_the_textbook():
    chosen = select(*sample(80), Polynomial(range(9)))
    found = chosen.diagnose()
    lines = {line.get_label(): line.get_ydata() for line in found.plot("complexity").axes[0].lines}
    assert lines["bias²"][0] > 10 * lines["variance"][0]
    assert lines["bias²"][-1] < lines["variance"][-1]
    styles = {
        line.get_label(): line.get_linestyle() for line in found.plot("learning").axes[0].lines
    }
    assert styles["forecast"] == "--"


def test_what_only_boosting_learns_is_still_bias():
    table = read_table(EXAMPLES / "concrete.csv")
    y = table.pop("compressive_strength")
    found = diagnose(table, y, Spline(14), n_jobs=1)
    assert (found.verdict, found.to_dict()["better"]["family"]) == ("bias", "boosting")


def test_a_choice_made_on_the_way_keeps_its_findings():
    assert "edge-of-range" in codes(diagnose(*sample(), Polynomial([0, 1])))


def test_a_tuned_model_is_not_sent_back_to_a_rejected_value():
    x, y = sample(sd=1)
    for result in (diagnose(x, y, Neighbors([1, 2])), select(x, y, Neighbors([1, 2])).diagnose()):
        assert result.verdict == "variance"
        assert "Neighbors(k=1)" not in [each["model"] for each in result.to_dict()["actions"]]


def test_an_exact_fit_is_promised_nothing_from_more_rows():
    x = np.linspace(0, 1, 40)
    found = diagnose(x, 0.3 * x + 0.1, Polynomial(1))
    assert found.forecast(4).value == 1
    assert "no error to split" in str(found)


def test_the_risk_of_a_mean_has_the_textbook_range():
    x, y = sample(400, truth=np.zeros_like, sd=1)
    risk, losses = diagnose(x, y, Polynomial(0), noise_sd=1).risk, (y - y.mean()) ** 2
    error = losses.std(ddof=1) / np.sqrt(400) / losses.mean()
    assert risk.value == pytest.approx(losses.mean(), rel=0.02)
    assert np.log(risk.high / risk.value) == pytest.approx(1.645 * 1.25 * error, rel=0.12)


def test_the_risk_is_carried_from_the_training_folds_to_all_the_rows():
    class Shrinking(LinearRegression):
        """Misses a target of 0 by a squared error of exactly 1 / √rows."""

        def fit(self, X, y):
            return super().fit(X, np.full(len(X), len(X) ** -0.25))

    found = diagnose(np.linspace(0, 1, 200), np.zeros(200), Shrinking())
    assert found.risk.value == pytest.approx(200**-0.5)
    assert [found.forecast(k).value for k in (0.25, 4)] == pytest.approx([2, 0.5])


def test_a_huge_weight_beside_its_twin_leaves_the_replicates_usable():
    x = np.repeat(np.arange(15.0), 2)
    y = x + np.random.default_rng(0).normal(size=30)
    found = diagnose(x, y, Polynomial(1), weights=[1e9, 1e-9] * 15)
    assert 0 < found.noise.high < np.inf
