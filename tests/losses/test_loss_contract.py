"""What every built-in loss must do."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss, mean_tweedie_deviance

from tradeoff.losses.catalogue import LOSSES
from tradeoff.losses.loss import Deviance

rng = np.random.default_rng(0)
Y, PREDICTIONS = rng.dirichlet([2, 3, 4], 50), rng.dirichlet([5, 5, 5], 40)
deviances = pytest.mark.parametrize(
    "loss", [each() for each in LOSSES.values() if issubclass(each, Deviance)]
)


@pytest.fixture(params=LOSSES)
def loss(request):
    return LOSSES[request.param]()


def test_only_the_target_itself_costs_nothing(loss):
    assert_allclose(loss.of(Y, Y), 0, atol=1e-14)
    assert (loss.of(Y[:40], PREDICTIONS) > loss.rounding_floor(Y)).all()


def test_no_constant_beats_the_best_constant(loss):
    weights = np.linspace(0.1, 3, len(Y))
    best = loss.best_constant(Y, weights)
    others = 0.99 * best + 0.01 * PREDICTIONS
    assert (weights @ loss.of(Y[:, None], others) > weights @ loss.of(Y, best)).all()


def test_the_derivatives_are_those_of_half_the_deviance(loss):
    for columns in (2, 3) if loss.kind == "classes" else (3,):
        y, means = (
            each[:40, :columns] / each[:40, :columns].sum(1)[:, None] for each in (Y, PREDICTIONS)
        )
        eta = loss.link(means)
        nudge = 1e-5 * np.eye(eta.shape[1])[-1]
        (low, below), (high, above) = (loss.cost_and_gradient(y, eta + k * nudge) for k in (-1, 1))
        losses = [loss.of(y, loss.link.inverse(eta + k * nudge)) for k in (-1, 1)]
        assert_allclose(
            high - low, np.diff(losses, axis=0)[0] * loss.deviance_factor / 2, atol=1e-12
        )
        assert_allclose(loss.cost_and_gradient(y, eta)[1][:, -1], (high - low) / 2e-5, atol=1e-7)
        assert_allclose(loss.curvature(y, eta)[:, -1], (above - below)[:, -1] / 2e-5, atol=1e-7)


@deviances
def test_the_risk_splits_exactly_into_noise_bias_and_variance(loss):
    mean, central = Y.mean(axis=0), loss.central(PREDICTIONS)
    parts = loss.of(Y, mean).mean(), loss.of(mean, central), loss.of(central, PREDICTIONS).mean()
    assert loss.of(Y[:, None], PREDICTIONS).mean() == pytest.approx(sum(parts))


def test_the_inverse_link_undoes_the_link(loss):
    assert_allclose(loss.link.inverse(loss.link(PREDICTIONS)), PREDICTIONS)


@deviances
def test_near_its_least_it_is_a_squared_error_over_the_variance(loss):
    near = 0.9999 * Y[:40] + 0.0001 * PREDICTIONS
    ratios = loss.of(Y[:40], near) / (np.square(Y[:40] - near) / loss.variance(near)).sum(axis=1)
    assert_allclose(ratios, ratios[0], rtol=0.01)


@pytest.mark.parametrize(("name", "power"), [("poisson", 1), ("tweedie", 1.5), ("gamma", 2)])
def test_a_deviance_is_that_of_scikit_learn(name, power):
    y, means = rng.poisson(2, (50, 1)) + float(power == 2), rng.uniform(0.1, 9, (50, 1))
    expected = mean_tweedie_deviance(y[:, 0], means[:, 0], power=power)
    assert LOSSES[name]().of(y, means).mean() == pytest.approx(expected)


def test_log_loss_is_that_of_scikit_learn():
    classes = rng.integers(3, size=40)
    expected = log_loss(classes, PREDICTIONS)
    assert LOSSES["log"]().of(np.eye(3)[classes], PREDICTIONS).mean() == pytest.approx(expected)
