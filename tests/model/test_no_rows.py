"""A model that the default chose holds no training row, and a file that holds some says so."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from tradeoff import Blend, KernelRidge, Neighbors, Ridge, fit, load, select
from tradeoff.families.kernel import kernel_ridge, learned

MATERN = KernelRidge(alpha=0.1, kernel="matern", per_feature=True, linear=True)
GAUSSIAN = KernelRidge(1.5, 0.01, linear=True)


def problem(rows=150, loss="squared", coarse=False):
    rng = np.random.default_rng(0)
    X = rng.integers(-1, 2, (rows + 200, 3)) if coarse else rng.uniform(-1, 1, (rows + 200, 3))
    y = np.sin(3 * X[:, 0]) * X[:, 1] + X[:, 2] + 0.05 * rng.normal(size=len(X))
    y = {"squared": y, "poisson": rng.poisson(np.exp(y + 1)), "log": y > 0}[loss]
    return X[:rows], y[:rows], X[rows:]


def centres(model):
    predictor = model.details.predictor
    basis = getattr(predictor, "inner", predictor).basis
    return getattr(basis, "kernel", basis).points


@pytest.mark.parametrize("family", [MATERN, GAUSSIAN], ids=["matern", "gaussian"])
@pytest.mark.parametrize("case", ["squared", "coarse", "many rows", "poisson", "log"])
def test_a_kernel_without_its_rows_predicts_alike(family, case, monkeypatch):
    if case == "many rows":
        monkeypatch.setattr(kernel_ridge, "EXACT_ROWS", 100)
        monkeypatch.setattr(learned, "_EXACT_ROWS", 100)
    loss = case if case in ("poisson", "log") else "squared"
    X, y, new = problem(loss=loss, coarse=case == "coarse")
    kept, moved = (fit(X, y, replace(family, keep_rows=keep), loss=loss) for keep in (True, False))
    assert cdist(centres(moved), centres(kept)).min() > 1e-4
    before, after = ((m.predict_proba if loss == "log" else m.predict)(new) for m in (kept, moved))
    assert np.std(after - before) < 0.03 * np.std(before)


def test_it_is_the_same_in_other_units():
    x = np.linspace(-1, 1, 60)
    y, family = np.sin(5 * x) + np.cos(40 * x) / 5, replace(MATERN, keep_rows=False)
    years = fit(2005 + 15 * x, 1000 * y + 7, family).predict(2005 + 15 * x)
    assert_allclose((years - 7) / 1000, fit(x, y, family).predict(x), atol=1e-5)


def test_the_default_is_saved_without_rows(tmp_path):
    X, y, new = problem()
    chosen = select(X, y, outer=None, n_jobs=1)
    assert "KernelRidge" in repr(chosen.best)
    with warnings.catch_warnings(action="error"):
        chosen.model.save(tmp_path / "default.model")
    assert np.array_equal(load(tmp_path / "default.model").predict(new), chosen.model.predict(new))


@pytest.mark.parametrize(
    "family", [GAUSSIAN, MATERN, Neighbors(3), Blend([Ridge(1), Neighbors(3)], weights=[1, 1])]
)
def test_saving_a_model_that_holds_rows_says_so(family, tmp_path):
    X, y, _ = problem(40)
    with pytest.warns(UserWarning, match="holds training rows"):
        fit(X, y, family).save(tmp_path / "named.model")
