"""The network: its gradients, what it learns, and what it must not depend on."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tradeoff import Network, TradeoffError, fit, load, validate
from tradeoff.solvers.networks.perceptron import Perceptron, Training


def products(rows, seed=0, columns=8):
    """Two of the columns act together, and neither alone."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (rows, columns))
    return X, X[:, 0] * np.sin(3 * X[:, 1])


def test_backpropagation_gives_the_slope_of_the_cost_that_the_stored_network_has():
    rng = np.random.default_rng(0)
    X, y, weights = rng.normal(size=(32, 3)), rng.normal(size=(32, 2)), rng.uniform(1, 3, 32)
    run = Training(X.astype(np.float32), weights, lambda rows, out: out - y[rows], 5, 2, rng)
    run.layers[-1][:] = rng.normal(size=(2, 6))
    run._differentiate(np.arange(32))

    def cost(stacks):
        layers = [layer.T for stack in stacks[1:] for layer in stack]
        errors = Perceptron(tuple(layers))(X * stacks[0].ravel()) - y
        return run.roots @ np.square(errors).sum(axis=1) / 2 / 32

    for place, slopes in enumerate(run.slopes):
        move = 1e-6 * rng.normal(size=slopes.shape)
        up, down = (
            cost(
                [
                    s.astype(float) + (sign * move if k == place else 0)
                    for k, s in enumerate(run.stacks)
                ]
            )
            for sign in (1, -1)
        )
        assert (up - down) / 2 == pytest.approx((slopes * move).sum(), rel=1e-3)


def test_it_finds_columns_that_only_act_together_and_stops_on_noise():
    X, y = products(1_000)
    noise = np.random.default_rng(1).normal(size=len(y))
    table = validate(X, y + 0.1 * noise, Network(16), cv=0.25).table
    assert table.cv_mse.min() < 0.015  # the noise is 0.01, and the constant has 0.18
    idle = validate(X, noise, Network(16), cv=0.25).table
    assert idle.steps.max() == 200
    assert idle.cv_mse.min() < 1.2


@pytest.mark.parametrize("loss", ["squared", "poisson", "gamma", "tweedie"])
def test_it_predicts_the_weighted_mean(loss):
    """Each x has a target of 1 and one of 5, whose weights differ in the two halves."""
    x, y = np.repeat([0.0, 1.0], 200), np.tile([1.0, 5.0], 200)
    weights = np.where((y == 5) == (x == 1), 9.0, 1.0)
    model = fit(x, y, Network(8, 200), loss=loss, weights=weights)
    assert_allclose(model.predict([0, 1]), [1.4, 4.6], rtol=0.05)


def test_it_learns_a_rate_from_counts_at_very_different_exposures():
    rng = np.random.default_rng(0)
    x, exposure = np.repeat([0.0, 1.0], 300), 10 ** rng.uniform(-2, 2, 600)
    counts = rng.poisson(exposure * (1 + 2 * x))
    model = fit(x, counts, Network(8, 200), loss="poisson", exposure=exposure)
    assert_allclose(model.predict([0, 1], exposure=1), [1, 3], rtol=0.06)


def test_classes_categories_and_blanks_are_learned_and_saved(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=400), "kind": rng.choice(["p", "q"], 400)})
    X.loc[::5, "x"] = np.nan
    y = np.where(X.x.isna(), "blank", np.where((X.x > 0) == (X.kind == "p"), "same", "other"))
    model = fit(X, y, Network(16, 150))
    assert np.mean(model.predict(X) == y) > 0.97
    model.save(tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").predict_proba(X), model.predict_proba(X))
    assert_allclose(model.predict_proba(X[:1]), model.predict_proba(X)[:1], rtol=1e-10)


def test_the_seed_alone_decides_the_fit():
    X, y = products(100)
    first, again, other = (fit(X, y, Network(8, 30), seed=k).predict(X) for k in (1, 1, 2))
    assert_array_equal(first, again)
    assert abs(first - other).max() > 1e-3


def test_a_far_out_cell_moves_a_prediction_only_so_far():
    X, y = products(300)
    model = fit(X, y, Network(16, 100))
    assert abs(model.predict(np.eye(8) * 1e9)).max() < 3 * abs(y).max()


def test_one_huge_count_leaves_the_fit_finite():
    X, _ = products(200)
    counts = np.append(1e15, np.random.default_rng(0).poisson(2, 199))
    assert np.isfinite(fit(X, counts, Network(8, 300), loss="poisson").predict(X)).all()


@pytest.mark.parametrize("settings", [{"width": 0}, {"width": 2_000}, {"steps": 2.5}])
def test_impossible_settings_are_refused_by_name(settings):
    with pytest.raises(TradeoffError, match=next(iter(settings))):
        Network(**settings)


def test_a_small_target_is_learned_beside_a_large_one():
    X, y = products(400)
    targets = np.column_stack([1e4 * y, X[:, 2] + X[:, 3]])
    errors = fit(X, targets, Network(16, 200)).predict(X) - targets
    assert (errors.std(axis=0) < 0.2 * targets.std(axis=0)).all()
