"""With one split, the training error is that of the fit whose held-out error stands beside it."""

import numpy as np
import pytest
from sklearn.metrics import mean_poisson_deviance
from sklearn.tree import DecisionTreeRegressor

from tradeoff import Neighbors, Polynomial, fit, select, validate

ROWS = np.arange(40)
TRAIN, SPLIT = ROWS[:12], [(ROWS[:12], ROWS[12:])]
X = np.random.default_rng(0).uniform(size=40)
Y = np.sin(2 * np.pi * X) + np.random.default_rng(1).normal(0, 0.25, 40)


@pytest.mark.parametrize("time", [None, ROWS], ids=["plain", "time"])
@pytest.mark.parametrize(
    "family", [Polynomial(9), Neighbors(3), DecisionTreeRegressor(max_depth=2)], ids=repr
)
def test_it_is_that_of_a_fit_to_the_training_rows(family, time):
    expected = np.mean((fit(X[TRAIN], Y[TRAIN], family).predict(X[TRAIN]) - Y[TRAIN]) ** 2)
    for scored in (
        validate(X, Y, family, cv=SPLIT, time=time),
        select(X, Y, family, cv=SPLIT, outer=None, time=time),
    ):
        assert scored.table.train_mse[0] == pytest.approx(expected, rel=1e-4)


def test_it_counts_the_training_rows_by_their_own_weights_and_exposure():
    exposure, weights = np.linspace(9, 1, 40), 1 + ROWS % 3
    y = np.random.default_rng(0).poisson(exposure * np.exp(X))
    how = {"exposure": exposure, "weights": weights}
    own = {name: values[TRAIN] for name, values in how.items()}
    model = fit(X[TRAIN], y[TRAIN], Polynomial(1), loss="poisson", **own)
    means = model.predict(X[TRAIN], exposure=own["exposure"])
    expected = mean_poisson_deviance(y[TRAIN], means, sample_weight=own["weights"])
    table = validate(X, y, Polynomial(1), cv=SPLIT, loss="poisson", **how).table
    assert table.train_deviance[0] == pytest.approx(expected, rel=1e-4)


def test_the_criteria_do_not_depend_on_the_split():
    one, many = (validate(X, Y, Polynomial([1, 3]), cv=cv).table for cv in (0.5, 5))
    columns = ["edf", "aic", "bic", "cp"]
    assert np.allclose(one[columns], many[columns])
    assert not np.allclose(one.train_mse, many.train_mse)
