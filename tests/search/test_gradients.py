import numpy as np
import pandas as pd
import pytest

from tradeoff import KernelRidge, Range, Ridge, Spline, select, validate
from tradeoff.data.intake import intake
from tradeoff.data.splits.splitting import make_folds
from tradeoff.families.path import FitOptions
from tradeoff.search.space import grid_points

EACH = {"a": 0.7, "b": 3.0, "kind": 1.5}
FAMILIES = [
    Ridge(2.0),
    Ridge(EACH),
    Ridge(alpha_per_row=EACH, intercept="penalized", standardize=False),
    Spline(4.0),
    Spline({"a": 3.0, "b": 6.5}),
    KernelRidge(1.2, 0.3),
    KernelRidge(EACH, 0.3, linear=True),
]


@pytest.mark.parametrize("family", FAMILIES, ids=str)
@pytest.mark.parametrize("cv", ["loo", 4, 0.3])
def test_gradients_match_finite_differences_of_the_validation_loss(family, cv):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(40, 2)), columns=["a", "b"])
    X["kind"] = ["once", *"pqr" * 13]
    y, w = np.sin(X[["a"]].to_numpy()) + rng.normal(size=(40, 2)), rng.uniform(0.5, 2, 40)
    data, _ = intake(X, y, weights=w)
    folds, [point] = make_folds(data, cv, 0), grid_points(family.dimensions(data))
    path = family.path(data, [point], FitOptions(0, folds.train_weight(w)))
    error, slopes = path.gradient(point, folds, np.ones(40))

    def loss(candidate):
        table = validate(X, y, family.fixed(candidate), cv=cv, weights=w).table
        return table.cv_mse[0] * folds.test_weights(w).sum()

    assert error == pytest.approx(loss(point), rel=1e-8)
    for name, value in point.items():
        up, down = (loss(point | {name: value * np.exp(step)}) for step in (1e-4, -1e-4))
        assert slopes[name] == pytest.approx((up - down) / 2e-4, rel=1e-4, abs=1e-6)


def two_valleys():
    """A large column of noise beside a small one that carries a weak signal."""
    rng = np.random.default_rng(1)
    Z = rng.normal(size=(60, 21))
    return Z * np.append(np.full(20, 1.0), 0.003), Z @ np.append(
        np.full(20, 0.22), 0.6
    ) + rng.normal(size=60)


def test_the_search_finds_the_lower_of_two_local_minima():
    X, y = two_valleys()
    dense = validate(X, y, Ridge(np.geomspace(1e-7, 1e4, 2000), standardize=False), cv="loo").table
    errors = dense.cv_mse.to_numpy()
    assert ((errors[1:-1] < errors[:-2]) & (errors[1:-1] < errors[2:])).sum() == 2
    family = Ridge(Range(1e-7, 1e4, log=True), standardize=False)
    chosen = select(X, y, family, cv="loo", search="gradient", rule="min", outer=None)
    assert chosen.table.cv_mse.min() <= errors.min() * (1 + 1e-9)
    assert chosen.params["alpha"] == pytest.approx(dense.alpha[errors.argmin()], rel=0.02)
