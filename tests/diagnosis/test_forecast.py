import math

import numpy as np
import pytest
from sklearn.datasets import make_friedman1

from tradeoff import Boosting, Forest, Polynomial, Ridge, TradeoffError, diagnose, fit, select

rng = np.random.default_rng(0)
X = rng.normal(size=(100, 30))
y = X @ rng.normal(size=30) + rng.normal(size=100)


@pytest.fixture(scope="module")
def line():
    return diagnose(X, y, Polynomial(1))


def test_rows_for_inverts_the_forecast(line):
    for k in (0.6, 1.5, 3):
        rows = line.rows_for(line.risk.value * line.forecast(k).value)
        assert rows.value == pytest.approx(100 * k, abs=1)
        assert rows.low <= rows.value <= rows.high


def test_rows_for_holds_the_rows_that_least_squares_is_known_to_need(line):
    def risk(rows):
        return 1 + 31 / (rows - 32)

    rows = line.rows_for(line.risk.value * risk(200) / risk(100))
    assert rows.low < 200 < rows.high
    assert 150 < rows.value < 270


def test_an_error_below_the_noise_is_out_of_reach(line):
    rows = line.rows_for(0.05)
    assert rows.value == rows.low == rows.high == math.inf
    with pytest.raises(TradeoffError, match="at least 0"):
        line.rows_for(-1)


def test_the_range_holds_the_gain_of_a_learner_that_grows_with_the_data():
    X, y = make_friedman1(4000, 6, noise=0.3, random_state=0)
    learner = Boosting(60, 0.2, 8, 3)
    small, large = (
        np.mean((fit(X[:rows], y[:rows], learner).predict(X[1000:]) - y[1000:]) ** 2)
        for rows in (150, 600)
    )
    forecast = diagnose(X[:150], y[:150], learner).forecast(4)
    assert forecast.low < large / small < forecast.high < 1


def test_each_forecast_says_what_it_is_of(line):
    chosen = select(X, y, Ridge([0.1, 1]), outer=None).diagnose()
    assert (line.to_dict()["forecast_of"], chosen.to_dict()["forecast_of"]) == (
        "model",
        "selection",
    )
    assert "choose again" in " ".join(str(chosen).split())
    assert "choose again" not in " ".join(str(line).split())


def test_a_flat_curve_leaves_room_for_a_gain_only_if_the_learner_can_grow():
    """A tree finds an interaction with no main effects late, and a line never."""
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (3000, 6))
    y = np.sign(X[:, 0] * X[:, 1]) + 0.3 * rng.normal(size=len(X))

    def forecast_and_actual(learner):
        small, large = (
            np.mean((fit(X[:rows], y[:rows], learner).predict(X[1000:]) - y[1000:]) ** 2)
            for rows in (150, 600)
        )
        return diagnose(X[:150], y[:150], learner).forecast(4), large / small

    trees, by_trees = forecast_and_actual(Forest(15, 3))
    line, _ = forecast_and_actual(Polynomial(1))
    assert trees.low < by_trees < trees.high
    assert trees.low < 0.7 < line.low < (1 + 7 / 600) / (1 + 7 / 150) < line.high
