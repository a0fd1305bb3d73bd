"""`Model.quantile`, and what it shares with `Model.interval`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from tradeoff import Boosting, Polynomial, TradeoffError, fit, load, select

SHARES = [0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99]
TARGETS = {
    "even": (lambda rng, means: means + rng.normal(size=len(means)), {}),
    "skewed": (lambda rng, means: means + rng.exponential(size=len(means)), {}),
    "on logs": (lambda rng, means: means * rng.lognormal(0, 0.3, len(means)), {"log_y": True}),
    "gamma": (lambda rng, means: rng.gamma(2, means / 2), {"loss": "gamma"}),
    "counts": (lambda rng, means: rng.poisson(means), {"loss": "poisson"}),
    "costs": (lambda rng, means: rng.gamma(2 * rng.poisson(means / 4)), {"loss": "tweedie"}),
}


def drawn(name, rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (rows, 2)), columns=["a", "b"])
    return X, TARGETS[name][0](rng, np.exp(1 + 0.8 * X.a + 0.3 * X.b))


@pytest.fixture(scope="module", params=TARGETS)
def case(request):
    name = request.param
    return name, select(*drawn(name, 2_000, 0), Polynomial(2), cv=2, **TARGETS[name][1]).model


def test_each_quantile_has_its_share_of_new_rows_at_or_below_it(case):
    name, model = case
    X, y = drawn(name, 20_000, 1)
    found, y = model.quantile(X, SHARES), np.asarray(y)[:, None]
    assert ((y < found).mean(axis=0) <= np.add(SHARES, 0.03)).all()
    assert ((y <= found).mean(axis=0) >= np.subtract(SHARES, 0.03)).all()


def test_quantiles_do_not_cross_even_for_rows_far_out_or_with_blanks(case):
    name, model = case
    X = 3 * drawn(name, 300, 1)[0]
    X.loc[::3, "a"], X.loc[::5, "b"] = np.nan, np.nan
    assert (np.diff(model.quantile(X, np.arange(1, 100) / 100), axis=1) >= 0).all()


def test_an_interval_lies_between_two_quantiles_and_both_survive_saving(case, tmp_path):
    name, model = case
    X = drawn(name, 50, 1)[0]
    (low, high), ends = model.interval(X, 0.8), model.quantile(X, [0.1, 0.9])
    assert_allclose(low, ends[:, 0])
    if name in ("counts", "costs"):  # no target falls below 0, so more may fall above
        assert (high <= ends[:, 1]).all()
    else:
        assert_allclose(high, ends[:, 1])
    model.save(tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").quantile(X, 0.9), model.quantile(X, 0.9))


def test_a_small_line_has_the_textbooks_quantiles():
    x, y, new = np.arange(8.0), np.array([1, 2.2, 2.7, 4.4, 4.9, 6.3, 6.8, 8.1]), np.array([3, 12])
    line = stats.linregress(x, y)
    noise = np.sqrt(np.square(y - line.intercept - line.slope * x).sum() / 6)
    scale = noise * np.sqrt(1 + 1 / 8 + (new - x.mean()) ** 2 / np.square(x - x.mean()).sum())
    expected = stats.t(6, (line.intercept + line.slope * new)[:, None], scale[:, None]).ppf(SHARES)
    assert_allclose(fit(x, y, Polynomial(1)).quantile(new, SHARES), expected)


def test_the_shape_follows_the_prediction_and_a_list_adds_an_axis():
    X, y = drawn("even", 100, 0)
    one, two = (select(X, each, Polynomial(1), cv=2).model for each in (y, np.c_[y, -y]))
    assert one.quantile(X, 0.9).shape == (100,)
    assert one.quantile(X, [0.9]).shape == (100, 1)
    assert one.quantile(X[:0], 0.9).shape == (0,)
    assert_allclose(two.quantile(X, 0.9)[:, 0], one.quantile(X, 0.9))
    assert_allclose(two.quantile(X, [0.1, 0.5, 0.9])[:, 0, 1], -one.quantile(X, 0.9))


@pytest.mark.parametrize("q", [0, 1, 90, np.nan, "high", [], [[0.1]], [0.5, 2], None])
def test_a_q_that_is_no_share_is_refused(q):
    with pytest.raises(TradeoffError, match=r"\bq\b"):
        fit(range(5), [0, 1, 3, 2, 5], Polynomial(1)).quantile([1], q)


def test_classes_and_a_model_with_no_held_out_rows_have_none():
    X, y = drawn("even", 60, 0)
    with pytest.raises(TradeoffError, match="predict_proba"):
        fit(X, y > 3, Polynomial(1), loss="log").quantile(X, 0.9)
    with pytest.raises(TradeoffError, match="Use the model from select"):
        fit(X, y, Polynomial(1)).quantile(X, 0.9)


def test_far_from_the_rows_an_interval_covers_the_fits_own_error():
    covered, far = [], np.array([[25.0, -25.0]])
    for seed in range(60):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(60, 2))
        model = select(X, X @ [1, 2] + rng.normal(size=60), Polynomial(1), cv=2).model
        [low], [high] = model.interval(far)
        covered.append(np.diff(stats.norm(far @ [1, 2]).cdf([low, high]))[0])
    assert np.mean(covered) == pytest.approx(0.9, abs=0.07)


def test_the_rate_of_any_family_is_uncertain_at_a_large_exposure():
    rng = np.random.default_rng(0)
    a, years = rng.normal(size=500), rng.uniform(0.5, 1, 500)
    counts = rng.poisson(0.1 * years)
    model = select(a, counts, Boosting(1, 0.01), loss="poisson", exposure=years, cv=2).model
    low, high = model.quantile([0], [0.05, 0.95], exposure=1e6)[0] / 1e6
    exact = stats.gamma(counts.sum(), scale=1 / years.sum()).ppf([0.05, 0.95])
    assert_allclose([low, high], exact, rtol=0.1)


def test_a_bound_that_many_targets_lie_on_holds_whatever_is_predicted():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 4, 200)
    model = select(x, np.maximum(x - 1 + 0.3 * rng.normal(size=200), 0), Polynomial(1)).model
    assert model.predict([-3])[0] < -2
    assert_array_equal(model.interval([-3]), [[0], [0]])
