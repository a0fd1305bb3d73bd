import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process.kernels import Matern
from sklearn.model_selection import KFold

from tradeoff import KernelRidge, TradeoffError, fit, load, select, validate
from tradeoff.families.kernel import learned
from tradeoff.solvers.kernels.radial import dual_fit, fit_slopes, radial

ORDERS = {"laplace": 0.5, "matern": 1.5, "gaussian": np.inf}
rng = np.random.default_rng(0)
X, w = rng.normal(size=(300, 8)), rng.uniform(0.5, 2, 300)
y = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 0] + 0.1 * rng.normal(size=300)


@pytest.mark.parametrize("shape", ORDERS)
def test_a_fit_is_the_solution_of_the_bordered_system(shape):
    kernel, train = Matern(2.0, nu=ORDERS[shape])(X), slice(200)
    system = np.pad(kernel[train, train] + np.diag(0.1 / w[train]), (1, 0), constant_values=1)
    system[0, 0] = 0
    solved = np.linalg.solve(system, np.append(0, y[train]))
    family = KernelRidge(2.0, 0.1, kernel=shape, standardize=False)
    model = fit(X[train], y[train], family, weights=w[train])
    assert_allclose(model.predict(X), solved[0] + kernel[:, train] @ solved[1:], atol=1e-8)
    assert_allclose(dual_fit(kernel[train, train], y[train, None], w[train], 0.1)[:, 0], solved)


@pytest.mark.parametrize("shape", ORDERS)
def test_the_slopes_of_a_fit_are_its_central_differences(shape):
    points, coefficients, step = X[:20, :3], y[:20], 1e-6 * np.eye(3)
    differences = np.column_stack(
        [
            (radial(shape, points + own, points) - radial(shape, points - own, points))
            @ coefficients
            for own in step
        ]
    )
    slopes = fit_slopes(shape, points, coefficients)
    assert_allclose(slopes / abs(slopes).max(), differences / abs(differences).max(), atol=1e-6)


@pytest.mark.parametrize("shape", ["laplace", "matern"])
def test_learned_weights_find_the_features_that_matter(shape, tmp_path):
    even = validate(X, y, KernelRidge(kernel=shape), cv=3).table.cv_mse.min()
    chosen = select(X, y, KernelRidge(kernel=shape, per_feature=True), cv=3, outer=None)
    assert chosen.table.cv_mse.min() < 0.6 * even
    chosen.model.save(tmp_path / "model")
    assert_allclose(load(tmp_path / "model").predict(X), fit(X, y, chosen.best).predict(X))
    assert abs(chosen.model.predict(1e9 * X)).max() < 3 * abs(y).max()


def test_held_out_targets_have_no_say_in_the_weights():
    family, split = (
        KernelRidge(alpha=0.1, kernel="laplace", per_feature=True),
        [next(KFold(3).split(X))],
    )

    def error(shift):
        return validate(
            X, y + shift * (np.arange(300) < 100) * X[:, 5], family, cv=split
        ).table.cv_mse[0]

    # With the predictions unchanged, the error is a parabola in the shift.
    assert error(3) + error(-3) - 2 * error(0) == pytest.approx(18 * np.mean(X[:100, 5] ** 2))


def test_landmarks_at_every_row_give_the_exact_fit(monkeypatch):
    family = KernelRidge(alpha=0.1, kernel="matern", per_feature=True, linear=True)
    exact = fit(X, y, family, weights=w).predict(X[:20] + 0.1)
    monkeypatch.setattr(learned, "_EXACT_ROWS", 10)
    assert_allclose(fit(X, y, family, weights=w).predict(X[:20] + 0.1), exact, atol=1e-5)


def test_an_unknown_kernel_and_a_gradient_that_it_lacks_are_refused():
    with pytest.raises(TradeoffError, match="Did you mean 'laplace'"):
        KernelRidge(kernel="laplacian")
    with pytest.raises(TradeoffError, match="cannot tune"):
        select(X, y, KernelRidge(kernel="laplace"), search="gradient")


def test_further_rounds_sharpen_the_learned_directions():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(300, 10))
    target = (np.sin(points[:, 0] + points[:, 1]) + 0.1 * rng.normal(size=300))[:, None]
    stretches = (learned.learn_stretch("matern", points, target, np.ones(300), k) for k in (1, 3))
    once, thrice = (np.square(each[2:]).sum() / np.square(each).sum() for each in stretches)
    assert thrice < once / 2  # the share of the distance that the idle columns make
