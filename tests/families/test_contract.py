"""What every built-in family must do."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import FAMILIES, ONE_FEATURE

from tradeoff import fit, select, simulate, validate
from tradeoff.data.intake import intake
from tradeoff.families import catalogue
from tradeoff.families.abilities import Smoother

pytestmark = pytest.mark.parametrize("name", catalogue.FAMILIES)


def problem(name, rows=60):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.uniform(size=rows), "b": rng.normal(size=rows)})
    X["kind"] = rng.choice(list("pqr"), rows)
    y = 3 * X.a.to_numpy() + 0.2 * rng.normal(size=(2, rows))
    return X[["a"]] if name in ONE_FEATURE else X, y.T, rng.uniform(0.5, 2, rows)


def test_a_sweep_scores_each_candidate_as_fitting_it_alone_does(name):
    X, y, w = problem(name)
    past, later = np.arange(40), np.arange(40, 60)
    family = FAMILIES[name]
    table = validate(X, y, family, cv=1 / 3, time=np.arange(60), weights=w).table
    for row in table.to_dict("records"):
        alone = family.fixed({key: row[key] for key in table.columns[:-4]})
        errors = (y - fit(X.iloc[past], y[past], alone, weights=w[past]).predict(X)) ** 2
        assert row["cv_mse"] == pytest.approx(np.average(errors.sum(1)[later], weights=w[later]))
        assert row["train_mse"] == pytest.approx(np.average(errors.sum(1)[past], weights=w[past]))


def test_selecting_learns_the_signal_and_best_refits_the_model(name):
    X, y, _ = problem(name)
    chosen = select(X, y[:, 0], FAMILIES[name], cv=3, outer=2)
    assert (chosen.family, chosen.mse.value < y[:, 0].var() / 2) == (name, True)
    assert_allclose(fit(X, y[:, 0], chosen.best).predict(X), chosen.model.predict(X))
    assert_allclose(pickle.loads(pickle.dumps(chosen.model)).predict(X), chosen.model.predict(X))
    assert chosen.model.predict(X[:0]).shape == (0,)


def test_the_default_ranges_follow_the_units_of_x_and_y(name):
    X, y, _ = problem(name)
    x_zero, y_zero = (0, 0) if name == "curve" else (1.7e9, 1e6)  # a dose has a true zero
    plain = validate(X, y, name, cv=2).table
    moved = validate(X.assign(a=x_zero + 1e7 * X.a), y_zero + y / 100, name, cv=2).table
    assert_allclose(moved.cv_mse * 1e4, plain.cv_mse, rtol=1e-4)


def test_it_can_be_simulated(name):
    family, options = FAMILIES[name], {"n": 30, "noise_sd": 0.5, "design": "fixed"}
    sampled = simulate(np.exp, family, method="monte-carlo", replicates=40, **options).table
    assert (abs(sampled.test_mse - sampled.risk) < 4 * sampled.test_mse_se).all()
    if family.offers(Smoother, intake(*problem(name)[:2])[0]):
        exact = simulate(np.exp, family, method="exact", **options).table
        assert (abs(sampled.risk - exact.risk) < 4 * sampled.risk_se).all()
