import json

import numpy as np
import oracles
import pytest
from numpy.testing import assert_allclose
from samples import codes
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from tradeoff import (
    Estimator,
    GaussianBasis,
    LinearTruth,
    Polynomial,
    Ridge,
    Spline,
    TradeoffError,
    preset,
    simulate,
)

PARTS = ["bias2", "variance", "noise", "risk", "train_mse"]


def wave(x):
    return 10 + 5 * x**2 * np.sin(2 * np.pi * x)


def assert_within_four_errors(sampled, exact, names=("bias2", "variance", "risk")):
    for name in names:
        assert (abs(sampled[name] - exact[name]) <= 4 * sampled[f"{name}_se"]).all(), name


def test_the_exact_table_of_the_degrees_experiment():
    table = preset("degrees")[0].table
    bias2 = [1.52426, 0.792284, 0.790581, 0.276616, 0.00875681, 0.00859569, 0.000255747]
    risk = [2.574261, 1.892284, 1.940581, 1.476616, 1.258757, 1.308596, 1.350256]
    assert [float(f"{value:.6g}") for value in table.bias2[:7]] == bias2
    assert_allclose(table.risk[:7], risk, atol=5e-7)
    assert f"{table.bias2[14]:.0e}" == "3e-17"
    assert_allclose(table.variance, (table.degree + 1) / 20, rtol=1e-11)
    assert not table[["bias2_se", "variance_se", "risk_se"]].any(axis=None)


@pytest.mark.parametrize("rows", [9, 40])
def test_exact_parts_match_the_smoother_matrix_with_uneven_noise_at_other_points(rows):
    x, at = np.linspace(0, 1, rows), np.linspace(-0.1, 1.1, 7)
    centres = np.linspace(0, 1, 12)
    bumps = np.exp(-((np.append(x, at)[:, None] - centres) ** 2) / (2 * 0.2**2))
    design, root = oracles.with_intercept(bumps, "free")
    own, other = np.split(oracles.smoother(design, root, np.ones(rows), np.arange(rows)), [rows])
    result = simulate(wave, GaussianBasis(12, 0.2, 1), design=x, noise_sd=lambda x: 1 + x, at=at)
    assert_allclose(result.pointwise.bias2, (other @ wave(x) - wave(at)) ** 2, rtol=1e-8)
    assert_allclose(result.pointwise.variance, other**2 @ (1 + x) ** 2, rtol=1e-8)
    assert_allclose(result.pointwise.noise, (1 + at) ** 2)
    rest = np.eye(rows) - own
    expected = np.mean((rest @ wave(x)) ** 2 + rest**2 @ (1 + x) ** 2)
    assert result.table.train_mse[0] == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    "family", [Polynomial(range(15)), Spline([2, 6]), GaussianBasis([5, 9], 0.2, [0.1, 1])], ids=str
)
def test_monte_carlo_agrees_with_the_exact_answer(family):
    exact = simulate(wave, family, n=20, design="fixed").table
    sampled = simulate(wave, family, n=20, design="fixed", method="monte-carlo", replicates=1000)
    assert_within_four_errors(sampled.table, exact)
    assert_within_four_errors(sampled.table, {"test_mse": exact.risk}, ["test_mse"])
    assert_allclose(sampled.table.train_mse, exact.train_mse, rtol=0.06)
    assert set(codes(sampled)) <= {"edge-of-range"}


def test_standard_errors_match_the_spread_over_seeds_and_bias_is_unbiased():
    options = {"n": 20, "design": "fixed", "method": "monte-carlo", "replicates": 40}
    results = [simulate(wave, Polynomial([1, 12]), seed=s, **options) for s in range(60)]
    tables = [result.table for result in results]
    for name in ("bias2", "variance", "risk"):
        spread = np.std([table[name][0] for table in tables])
        stated = np.mean([table[f"{name}_se"][0] for table in tables])
        assert 0.75 < stated / spread < (1.8 if name == "bias2" else 1.3)  # the jackknife errs high
    estimates = [result.details.cell.moments.averaged["bias2"][1] for result in results]
    assert abs(np.mean(estimates)) < 0.003  # uncorrected: 0.016
    assert min(estimates) < 0 == min(table.bias2[1] for table in tables)
    assert sum(table.bias2[1] > 0 for table in tables) <= 2


@pytest.mark.parametrize("design", ["random", "fixed"])
def test_stacked_fits_equal_plain_refits_on_the_same_replicates(design):
    def truth(X):
        return np.column_stack([np.sin(3 * X[:, 0]) * X[:, 1], X[:, 0]])

    options = {"n": 25, "domain": [(0, 1), (-1, 2)], "replicates": 40, "method": "monte-carlo"}
    options |= {"design": design, "at": np.random.default_rng(0).uniform(size=(30, 2))}
    pipeline = make_pipeline(PolynomialFeatures(), LinearRegression())
    plain = simulate(truth, Estimator(pipeline, {"polynomialfeatures__degree": [3, 1]}), **options)
    fast = simulate(truth, Polynomial([3, 1]), **options)
    assert_allclose(fast.table, plain.table, rtol=1e-7)
    assert_allclose(fast.table.noise, 2)


def test_a_replicate_with_too_few_distinct_inputs_is_fitted_on_its_own():
    options = {"n": 6, "design": lambda rng, n: rng.integers(0, 5, n), "replicates": 30}
    stacked = simulate(np.sin, Polynomial(4), **options).table
    assert_allclose(stacked[PARTS], simulate(np.sin, Polynomial(4, 0), **options).table[PARTS])


def test_least_squares_on_gaussian_features_has_its_closed_form():
    result = simulate(
        LinearTruth(np.arange(5)),
        Ridge(0, intercept="none"),
        n=30,
        noise_sd=2,
        design=lambda rng, n: rng.normal(size=(n, 5)),
        replicates=600,
    )
    assert_within_four_errors(result.table, {"bias2": 0, "variance": 20 / 24, "risk": 4 + 20 / 24})
    assert_allclose(result.coefficient_covariance, np.eye(5) * 4 / 24, atol=0.04)
    assert_allclose(result.coefficient_bias, 0, atol=0.07)


def test_neighbours_on_a_constant_have_variance_over_k():
    family = Estimator(KNeighborsRegressor(), {"n_neighbors": [1, 5]})
    table = simulate(lambda x: 3, family, n=40, noise_sd=2, replicates=100).table
    assert_within_four_errors(table, {"variance": 4 / table.n_neighbors}, ["variance"])


def test_coefficient_space_gives_the_textbook_ridge_and_the_same_risk():
    X, truth = np.random.default_rng(0).normal(size=(15, 3)), LinearTruth([1, -2, 3])
    result = simulate(truth, Ridge(4, standardize=False, intercept="none"), design=X, noise_sd=2)
    inverse = np.linalg.inv(X.T @ X + 4 * np.eye(3))
    assert_allclose(result.coefficient_bias, -4 * inverse @ truth.theta)
    assert_allclose(result.coefficient_covariance, 4 * inverse @ X.T @ X @ inverse)
    total = truth.excess_risk(truth.theta + result.coefficient_bias, X)
    total += np.trace(result.coefficient_covariance @ X.T @ X / 15)
    assert total == pytest.approx(result.table.excess_risk[0])
    assert simulate(truth, Ridge([0, 1]), design=X).coefficient_covariance.shape == (2, 4, 4)


def test_noise_is_not_counted_as_bias_whatever_the_shape_of_the_truth():
    flat = simulate(lambda x: 10 + 2 * x, LinearRegression(), n=50, replicates=60).table
    column = simulate(lambda x: 10 + 2 * x[:, None], LinearRegression(), n=50, replicates=60).table
    assert abs(flat.bias2[0]) < 0.005
    assert flat.noise[0] == pytest.approx(1)
    assert flat.equals(column)


def test_the_variance_of_a_noise_sampler_is_measured():
    def uniform(rng, shape):
        return rng.uniform(-3, 3, shape)

    table = simulate(wave, Polynomial(9), n=20, design="fixed", noise_sampler=uniform).table
    assert table.noise[0] == pytest.approx(3, rel=0.005)
    assert_within_four_errors(table, {"variance": 1.5, "test_mse": 4.5}, ["variance", "test_mse"])


def test_too_few_points_for_the_degree_are_reported():
    assert codes(simulate(wave, Polynomial(12), n=8, design="fixed")) == ["rank-deficient"]


def test_heavy_tails_get_a_finding_and_quantiles():
    result = preset("a")[1]
    row = result.table.iloc[14]
    assert codes(result) == ["heavy-tails"]
    assert row.risk_q05 < row.risk_median < row.risk / 100
    json.dumps(result.to_dict(), allow_nan=False)


def test_a_risk_too_large_to_square_loses_its_standard_error_and_nothing_else():
    def skewed(rng, n):
        return rng.lognormal(0, 5, n)

    result = simulate(np.sin, Polynomial([0, 14]), n=20, design=skewed, replicates=100)
    tame, wild = result.table.itertuples()
    assert 0 < tame.risk_se < 0.1
    assert 1e160 < wild.risk < np.inf
    assert not np.isfinite(wild.risk_se)
    assert "heavy-tails" in codes(result)


def test_the_regularization_experiment_has_its_known_minimum():
    table = preset("regularization", replicates=300)[0].table
    best = table.loc[table.risk.idxmin()]
    assert np.log(best.alpha) == pytest.approx(-0.3, abs=0.3)

    def bumps(x):
        heights = np.exp(-0.5 * np.square((x[..., None] - np.arange(24) / 23) / 0.05))
        return np.concatenate([np.ones((*x.shape, 1)), heights], axis=-1)

    rng, at = np.random.default_rng(0), (np.arange(200) + 0.5) / 200
    x = rng.uniform(size=(4000, 25))
    y, X = np.sin(2 * np.pi * x) + 0.3 * rng.normal(size=x.shape), bumps(x)
    gram = X.swapaxes(1, 2) @ X + best.alpha * np.eye(25)
    weights = np.linalg.solve(gram, X.swapaxes(1, 2) @ y[..., None])[..., 0]
    excess = np.square(weights @ bumps(at).T - np.sin(2 * np.pi * at)).mean(axis=1)
    error = np.hypot(best.risk_se, excess.std() / np.sqrt(len(excess)))
    assert best.excess_risk == pytest.approx(excess.mean(), abs=3 * error)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "exact"}, "the design is random"),
        ({"n": None}, "rows of a training set"),
        ({"design": [1, 2, 3]}, "design has 3 rows"),
        ({"design": "fixed", "domain": [(0, 1)] * 2}, "such as 16"),
        ({"domain": (1, 0)}, "low < high"),
        ({"at": np.ones((3, 2))}, "2 columns"),
        ({"noise_sd": -1}, "at least 0"),
        ({"noise_sampler": lambda rng, shape: rng.exponential(size=shape)}, "mean 0"),
        ({"replicates": 10**9}, "past the limit"),
        ({"truth": np.log, "design": "fixed"}, "not a finite number at x = 0"),
        ({"truth": float}, "all inputs at once"),
        ({"truth": lambda x: x[:3]}, "one row for each"),
    ],
)
def test_a_bad_experiment_names_its_cause(options, cause):
    with pytest.raises(TradeoffError, match=cause):
        simulate(**{"truth": wave, "family": Polynomial(2), "n": 20} | options)


def test_a_best_value_at_the_end_of_the_range_is_pointed_out():
    short, long = (simulate(wave, Polynomial(range(n)), n=20, design="fixed") for n in (4, 9))
    assert ("edge-of-range" in codes(short), "edge-of-range" in codes(long)) == (True, False)


def test_rounding_is_no_bias_but_a_tiny_bias_is():
    def cubic(x):
        return 1 + x**2 + 1e-9 * x**3

    bias2 = simulate(cubic, Polynomial([2, 3, 8]), n=30, design="fixed").table.bias2
    x = np.linspace(0, 1, 30)
    missed = x**3 - np.polyval(np.polyfit(x, x**3, 2), x)
    assert_allclose(bias2, [1e-18 * np.mean(missed**2), 0, 0], rtol=1e-3)


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize(
    ("design", "method"),
    [("fixed", "exact"), ("random", "designs"), ("fixed", "monte-carlo")],
)
def test_exact_fits_have_no_error_and_the_first_of_them_is_best(design, method, offset):
    def truth(x):
        return offset + 3 + 2 * x - x**2

    options = {"n": 30, "noise_sd": 0, "design": design, "method": method, "replicates": 40}
    result = simulate(truth, Polynomial([1, 2, 3, 6]), **options)
    assert not result.table.drop(columns="degree")[1:].any(axis=None)
    assert result.table.bias2[0] > 0.005
    assert (result.to_dict()["best"], result.to_dict()["best_resolved"]) == ({"degree": 2}, True)


def test_an_unbiased_fit_on_random_designs_has_a_bias_of_exactly_zero():
    result = simulate(lambda x: 3 + 2 * x - x**2, Polynomial([2, 3]), n=30, replicates=200)
    assert not result.table.bias2.any()
    assert not result.pointwise.bias2.any()


@pytest.mark.parametrize("design", ["fixed", "random"])
def test_an_interpolant_has_a_training_error_of_exactly_zero(design):
    table = simulate(wave, Polynomial([3, 4]), n=5, noise_sd=0.3, design=design, replicates=9).table
    assert table.train_mse[0] > 0.01
    assert table.train_mse[1] == 0
