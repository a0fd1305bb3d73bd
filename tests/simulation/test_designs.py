"""Linear smoothers on random designs, where only the designs are drawn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import codes
from scipy.stats import chi2

from tradeoff import (
    Forest,
    KernelRidge,
    LinearTruth,
    Neighbors,
    Polynomial,
    Ridge,
    Spline,
    TradeoffError,
    simulate,
)
from tradeoff.simulation.engines.replicates import draws, groups_of
from tradeoff.simulation.engines.stack import SharedBasis
from tradeoff.simulation.evidence import Risks, contenders

QUANTILES = ["risk_q05", "risk_median", "risk_q95"]


def wave(x):
    return 10 + 5 * x**2 * np.sin(2 * np.pi * x)


def two_targets(x):
    return np.column_stack([wave(x), np.exp(x)])


def designs_of(result):
    details = result.details
    return [X for draw in draws(details.experiment, groups_of(details.replicates)) for X in draw.X]


EVERY_WAY_OF_FITTING = pytest.mark.parametrize(
    ("family", "options"),
    [
        (Polynomial([4, 0, 2]), {"n": 12}),
        (Polynomial([1, 3]), {"n": 12, "noise_sd": lambda x: 1 + x}),
        (Polynomial([1, 3]), {"n": 12, "noise_sd": lambda x: 1 + (x > 0.99)}),
        (Polynomial([1, 3]), {"n": 9, "design": lambda rng, n: rng.integers(0, 8, n) / 7}),
        (Polynomial([0, 1]), {"n": 12}),
        (Ridge([0.1, 5]), {"n": 12, "noise_sd": lambda x: 1 + x}),
        (Spline([3, 6], knots=10), {"n": 80, "noise_sd": lambda x: 1 + x}),
        (Neighbors([1, 4]), {"n": 70}),
        (KernelRidge([0.5, 2], 0.1), {"n": 12}),
    ],
)


@EVERY_WAY_OF_FITTING
def test_the_parts_are_the_average_of_each_design_s_exact_answer(family, options):
    at, options = np.linspace(0, 1, 9), {"noise_sd": 0.5} | options
    result = simulate(two_targets, family, at=at, replicates=40, **options)
    each = [
        simulate(two_targets, family, design=X, at=at, noise_sd=options["noise_sd"]).details.cell
        for X in designs_of(result)
    ]
    moments = result.details.cell.moments
    means = np.array([cell.moments.mean for cell in each])
    between = means.var(axis=0, ddof=1).sum(axis=2)
    within = np.mean([cell.moments.pointwise["variance"] for cell in each], axis=0)
    bias2 = np.square(means.mean(axis=0) - two_targets(at)).sum(axis=2) - between / 40
    assert result.to_dict()["method"] == "designs"
    assert_allclose(moments.pointwise["variance"], between + within, rtol=1e-6)
    assert_allclose(moments.pointwise["bias2"], bias2, rtol=1e-6, atol=1e-9)
    assert_allclose(moments.excess.T, [cell.table.excess_risk for cell in each], rtol=1e-6)
    for name in ("risk", "train_mse"):
        expected = np.mean([cell.table[name] for cell in each], axis=0)
        assert_allclose(result.table[name], expected, rtol=1e-6, atol=1e-9)


@EVERY_WAY_OF_FITTING
def test_the_quantiles_are_those_of_whole_training_sets(family, options):
    options = {"noise_sd": 0.5, "at": np.linspace(0, 1, 9), "replicates": 40} | options
    designs, whole_sets = (
        simulate(two_targets, family, method=method, **options).table[QUANTILES]
        for method in ("designs", "monte-carlo")
    )
    assert_allclose(designs, whole_sets, rtol=1e-6)


def test_the_spread_of_the_risk_includes_the_training_noise():
    table = simulate(wave, Polynomial(4), n=200, method="designs", replicates=2000).table
    assert_allclose(table[["risk_q05", "risk_q95"]], [[1.013, 1.065]], atol=0.003)


def test_a_line_s_risk_on_a_linear_truth_spreads_as_a_chi_square():
    table = simulate(LinearTruth([2]), Polynomial(1), n=60, replicates=400).table
    assert_allclose(60 * (table[QUANTILES] - 1), [chi2(2).ppf([0.05, 0.5, 0.95])], rtol=0.3)


def test_the_coefficients_moments_are_those_of_the_textbook_ridge_over_the_designs():
    truth, family = LinearTruth([1, -2, 3]), Ridge(4, standardize=False, intercept="none")
    result = simulate(truth, family, n=10, noise_sd=2, replicates=50)
    maps = [(np.linalg.solve(X.T @ X + 4 * np.eye(3), X.T), X) for X in designs_of(result)]
    means = np.array([S @ X @ truth.theta for S, X in maps])
    noise = np.mean([4 * S @ S.T for S, _ in maps], axis=0)
    assert_allclose(result.coefficient_bias, means.mean(axis=0) - truth.theta)
    assert_allclose(result.coefficient_covariance, np.cov(means.T) + noise)


@pytest.mark.parametrize("seed", range(10))
def test_the_degrees_experiment_has_the_same_table_and_best_on_every_seed(seed):
    result = simulate(wave, Polynomial(range(15)), n=20, seed=seed)
    table, facts = result.details.table, result.to_dict()
    assert_allclose(
        table.bias2[[0, 1, 2, 3, 4, 6]],
        [1.56, 0.643, 0.629, 0.253, 0.008, 0.001],
        rtol=0.01,
        atol=1e-3,
    )
    assert_allclose(table.risk[:4], [2.69, 1.83, 2.04, 1.87], rtol=0.03)
    assert 0 <= table.bias2[14] < 1e-8
    assert table.settled[:4].all()
    assert not table.settled[5:].any()
    assert (facts["best"], facts["best_resolved"]) == ({"degree": 1}, True)
    assert result.details.best.median_row == 4


@pytest.mark.parametrize("n", [4, 12, 28, 80])
def test_least_norm_regression_has_its_closed_form_on_both_sides_of_the_peak(n):
    p, r2, variance = 20, 4, 0.25
    theta = np.full(p, np.sqrt(r2 / p))
    result = simulate(
        LinearTruth(theta),
        Ridge(0, standardize=False, intercept="none"),
        n=n,
        noise_sd=np.sqrt(variance),
        design=lambda rng, n: rng.normal(size=(n, p)),
        at=np.sqrt(p) * np.eye(p),  # their second moments are the features' own
        replicates=400,
    )
    [row] = result.table.itertuples()
    if n < p:
        bias2, excess = r2 * (1 - n / p) ** 2, r2 * (1 - n / p) + variance * n / (p - n - 1)
    else:
        bias2, excess = 0, variance * p / (n - p - 1)
    assert row.excess_risk == pytest.approx(excess, abs=3 * row.risk_se)
    assert row.bias2 == pytest.approx(bias2, abs=3 * row.bias2_se)
    assert row.risk_se < 0.03 * excess


def test_stated_errors_match_the_spread_over_seeds():
    tables = [simulate(wave, Polynomial(1), n=20, replicates=64, seed=s).table for s in range(80)]
    for name in ("bias2", "variance", "risk"):
        stated = np.sqrt(np.mean([table[f"{name}_se"][0] ** 2 for table in tables]))
        assert 0.75 < stated / np.std([table[name][0] for table in tables]) < 1.5


def test_a_true_model_has_no_bias_and_no_noise_leaves_no_variance():
    table = simulate(lambda x: 1 + x**2, Polynomial([2, 3]), n=15, noise_sd=0, replicates=500).table
    assert_allclose(table[["bias2", "variance", "risk"]], 0, atol=1e-20)


def test_monte_carlo_shows_no_wild_bias_and_names_no_lucky_best():
    result = simulate(wave, Polynomial(range(15)), n=20, method="monte-carlo")
    table, pointwise, text = result.table, result.pointwise, str(result)
    assert not table.bias2[6:].any()
    assert (pointwise.bias2 >= 0).all()
    for name in ("bias2", "variance", "risk"):
        averaged = (pointwise[name] * pointwise.weight).groupby(pointwise.degree).sum()
        assert_allclose(averaged, table[name], rtol=1e-6)
    assert_allclose(table.bias2 + table.variance + table.noise, table.risk)
    assert not result.to_dict()["best_resolved"]
    assert 1 in result.details.best.contenders
    assert "Not resolved" in text
    assert "<- best" not in text
    assert text.splitlines()[18].split()[:2] == ["14", "unknown"]
    assert codes(result) == ["heavy-tails"]


def test_equal_risks_are_seldom_resolved_and_a_wild_rival_is_ruled_out():
    rng = np.random.default_rng(0)
    named = 0
    for _ in range(300):
        pair = rng.exponential(size=(2, 200))
        risks = [Risks(each, None, True) for each in pair]
        named += contenders(risks, int(pair.mean(axis=1).argmin())).sum() == 1
    assert named < 300 * 0.07
    wild = np.append(pair[0, 1:] + 1, 1e12)
    assert contenders([Risks(pair[0], None, True), Risks(wild, None, False)], 0).tolist() == [1, 0]


def test_squares_that_a_gram_matrix_would_lose_are_summed_directly():
    columns = np.array([[1.0, 1.0], [1.0, -1.0]])
    basis = SharedBasis(columns, np.zeros((2, 1)), np.full(2, 0.5))
    assert_allclose(basis.squares(np.array([[[1e9, 1e9], [1, 0]]])), [[4e18, 1]])


def test_designs_that_would_be_slow_give_way_to_monte_carlo():
    result = simulate(wave, Neighbors(3), n=2000, replicates=3)
    assert result.to_dict()["method"] == "monte-carlo"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"design": "fixed"}, "none to draw"),
        ({"family": Forest(5, 4, 1.0)}, "no linear smoother"),
        ({"family": Neighbors(3), "n": 10_000}, "past the limit"),
    ],
)
def test_designs_are_refused_where_they_do_not_apply(options, cause):
    with pytest.raises(TradeoffError, match=cause):
        simulate(**{"truth": wave, "family": Polynomial(2), "n": 20, "method": "designs"} | options)
