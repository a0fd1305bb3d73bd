import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.tree import DecisionTreeRegressor

from tradeoff import (
    Blend,
    Polynomial,
    Ridge,
    Spline,
    TradeoffError,
    diagnose,
    fit,
    load,
    select,
    simulate,
    validate,
)
from tradeoff.families.logs import OnLogs
from tradeoff.losses.squared import SQUARED
from tradeoff.tuning.blending import best_shares

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcd"))
y = X.a + X.b + X.c + 3 * (X.d > 0.5) * (X.a > 0) + 0.3 * rng.normal(size=300)
TREE = DecisionTreeRegressor(min_samples_leaf=8)


def test_the_shares_are_the_constrained_least_squares_ones():
    truth, weights = rng.normal(size=(80, 2)), rng.uniform(0.5, 2, 80)
    sizes = np.array([1, 1.5, 0.7, 1e6])[:, None, None]
    predictions = truth + rng.normal(size=(80, 2)) + sizes * rng.normal(size=(4, 80, 2))

    def error(shares):
        return weights @ np.square(np.tensordot(shares, predictions[:3], 1) - truth).sum(axis=1)

    whole = {"type": "eq", "fun": lambda shares: shares.sum() - 1}
    found = minimize(error, np.ones(3) / 3, bounds=[(0, 1)] * 3, constraints=whole, tol=1e-12)
    assert_allclose(best_shares(SQUARED, truth, predictions[:3], weights), found.x, atol=1e-5)
    assert_allclose(best_shares(SQUARED, truth, predictions, weights), [*found.x, 0], atol=0.02)


def test_a_blend_beats_its_members_and_is_their_weighted_mean(tmp_path):
    chosen = select(X, y, Blend(["ridge", TREE]))
    assert chosen.mse.value < 0.85 * min(select(X, y, f).mse.value for f in ("ridge", TREE))
    names = [member["family"] for member in chosen.params["members"]]
    assert sorted(names) == ["DecisionTreeRegressor", "ridge"]
    each = [fit(X, y, member).predict(X) for member in chosen.best.families]
    assert_allclose(chosen.model.predict(X), np.array(chosen.params["weights"]) @ each)
    chosen.model.save(tmp_path / "model")
    loaded = load(tmp_path / "model", trusted=True)
    assert_allclose(loaded.interval(X[list("dcba")]), chosen.model.interval(X))
    assert loaded.params == chosen.params


def test_an_open_blend_is_settled_alike_by_every_call():
    blend = Blend(["ridge", "neighbors"])
    chosen = select(X, y, blend, outer=None)
    assert_allclose(fit(X, y, blend).predict(X), chosen.model.predict(X))
    assert validate(X, y, blend).table.cv_mse[0] == chosen.table.cv_mse[0]
    assert diagnose(X[:60], y[:60], blend).to_dict()["params"].keys() == {"members", "weights"}
    with pytest.raises(TradeoffError, match="Give weights="):
        simulate(np.sin, blend, n=20)


def test_weights_fitted_to_noise_do_not_flatter_the_blend():
    ratios = []
    for seed in range(10):
        noise = np.random.default_rng(seed).normal(size=(40, 21))
        members = [Ridge({k: 1e-3 if k == own else 1e9 for k in range(20)}) for own in range(20)]
        blend, even = Blend(members), Blend(members, weights=[1] * 20)
        errors = [
            validate(noise[:, 1:], noise[:, 0], b, cv=4).table.cv_mse[0] for b in (blend, even)
        ]
        ratios.append(errors[0] / errors[1])
    assert np.mean(ratios) > 0.97


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"families": "ridge"}, "takes a list"),
        ({"families": ["ridge"] * 101}, "limit of 100"),
        ({"families": ["ridge", "spline"], "weights": [1]}, "one weight for each"),
        ({"families": ["ridge", "spline"], "weights": [2, -1]}, "at least 0"),
    ],
)
def test_a_blend_that_makes_no_sense_is_refused(arguments, message):
    with pytest.raises(TradeoffError, match=message):
        Blend(**arguments)


def test_a_fit_on_logs_predicts_the_mean_and_stays_near_the_training_targets(tmp_path):
    x = np.random.default_rng(1).uniform(size=4000)
    amounts = np.exp(2 * x + 0.6 * np.random.default_rng(2).normal(size=4000))
    model = fit(x, amounts, OnLogs(Polynomial(1), y=True, mean=True))
    assert_allclose(model.predict([0.2, 0.8]), np.exp([0.4 + 0.18, 1.6 + 0.18]), rtol=0.05)
    assert model.predict([50])[0] < 2 * amounts.max()
    model.save(tmp_path / "model")
    assert_allclose(load(tmp_path / "model").predict(x), model.predict(x))
    with pytest.raises(TradeoffError, match="must be above 0"):
        fit(x, amounts - 1, OnLogs(Polynomial(1), y=True, mean=True))


def test_no_member_takes_a_far_out_count_past_the_training_targets(tmp_path):
    counts = np.random.default_rng(1).poisson(np.exp(1 + X.a))
    far = X[:1].assign(a=30.0)
    assert fit(X, counts, Ridge(1), loss="poisson").predict(far)[0] > 1e9
    for family in Blend([Ridge(1), Polynomial(1)], weights=[1, 1]), Spline(3, bounded=True):
        fit(X, counts, family, loss="poisson").save(tmp_path / "model")
        assert load(tmp_path / "model").predict(far)[0] == pytest.approx(counts.max())


def test_the_default_blend_stays_near_its_targets_however_far_out_a_cell_lies(tmp_path):
    chosen = select(X, y, outer=None, effort="quick", n_jobs=1)
    assert isinstance(chosen.best, Blend)
    chosen.model.save(tmp_path / "blend.model")
    far = X[:2].assign(b=[1000, -1000])
    for model in chosen.model, load(tmp_path / "blend.model"), fit(X, y, chosen.best):
        assert (abs(model.predict(far) - y.mean()) < np.ptp(y)).all()
        assert model.extrapolated(far).all()
    named = fit(X, y, Blend(chosen.best.families, weights=chosen.best.weights))
    assert (abs(named.predict(far)) > 10 * np.ptp(y)).all()


@pytest.mark.parametrize("how", ["a date", "time", "a countdown", "year"])
def test_a_bounded_blend_follows_a_trend_in_time(how):
    days = np.arange(300) // 2
    when = np.append(days, 1000) * (-1 if how == "a countdown" else 1)
    when = pd.to_datetime(when, unit="D") if how == "a date" else when
    name, time = (
        ("year" if how == "year" else "when"),
        (None if how in ("a date", "year") else days),
    )
    blend = Blend([Ridge(0), Polynomial(1)], weights=[1, 1], bounded=True)
    chosen = select(
        X.assign(**{name: when[:-1]}), days + X.b, blend, time=time, outer=None, n_jobs=1
    )
    usual, wild = chosen.model.predict(X[:2].assign(**{name: when[-1]}, b=[0, 1e6]))
    assert usual == pytest.approx(1000)
    assert wild < 1000 + 150


def test_a_bounded_blend_on_logs_stays_near_in_the_targets_own_units():
    blend = Blend([Ridge(0), Polynomial(1)], weights=[1, 1], bounded=True)
    amounts = np.exp(3 * X.b)
    assert fit(X, amounts, blend, log_y=True).predict(X[:1].assign(b=100)) < 1.3 * amounts.max()


@pytest.mark.parametrize("monotone", [None, {"b": "increasing"}])
def test_a_bounded_spline_is_scored_as_it_predicts(monotone):
    wild = X.assign(b=X.b.where(X.index > 0, 1000))
    family, folds = Spline(2, monotone=monotone, bounded=True), [(X.index[1:], [0])]
    ceiling = y[1:].max() + np.ptp(y[1:]) / 4
    assert fit(wild[1:], y[1:], family).predict(wild[:1])[0] == pytest.approx(ceiling)
    assert validate(wild, y, family, cv=folds).table.cv_mse[0] == pytest.approx(
        (ceiling - y[0]) ** 2
    )


def test_and_its_trend_is_scored_as_a_trend():
    table, trend = X[["a"]].assign(year=np.arange(300)), np.arange(300) + X.a
    later = validate(table, trend, Spline(2, bounded=True), cv=[(range(100), range(100, 300))])
    assert later.table.cv_mse[0] == pytest.approx(0, abs=1e-9)


def test_a_bounded_spline_is_simulated_by_drawing_the_noise():
    with pytest.raises(TradeoffError, match="no linear smoother"):
        simulate(lambda x: x, Spline(4, bounded=True), n=20, design="fixed", method="exact")
