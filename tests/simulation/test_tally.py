"""The tally and the jackknife, against sums over the fits themselves."""

from functools import reduce

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tradeoff import Polynomial, simulate
from tradeoff.simulation.distributions import DISTRIBUTIONS
from tradeoff.simulation.engines.tally import PredictionScatter, jackknife, standard_error

FITS = np.random.default_rng(0).dirichlet([2, 2, 2], (14, 2, 5))  # (replicates, candidates, points)
TRUTH = np.array([0.2, 0.3, 0.5])
GROUPS = np.split(np.arange(14), [4, 8, 11])


def plain_parts(loss, fits):
    central = loss.central(fits)
    return np.array([loss.of(TRUTH, central), loss.of(central, fits).mean(axis=0)])


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_pooled_scatters_are_the_scatter_of_all_the_fits(name):
    distribution = DISTRIBUTIONS[name]
    parts = [PredictionScatter.of(distribution, FITS[group]) for group in GROUPS]
    pooled = reduce(lambda one, other: one.pooled(other, distribution), parts)
    assert_allclose(distribution.from_dual(pooled.dual_mean), distribution.loss.central(FITS))
    assert_allclose(pooled.divergence / 14, plain_parts(distribution.loss, FITS)[1])


@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_the_jackknife_equals_leaving_each_group_out(name):
    distribution = DISTRIBUTIONS[name]
    samples = [FITS, *(np.delete(FITS, group, axis=0) for group in GROUPS)]
    bias, variance = np.stack([plain_parts(distribution.loss, each) for each in samples], axis=1)
    sizes = np.array([len(each) for each in samples])
    if name == "squared":
        correction = variance / (sizes - 1)[:, None, None]
    else:
        correction = np.tensordot(sizes[1:] / 14, bias[1:] - bias[0], 1)
    found = jackknife(
        [PredictionScatter.of(distribution, FITS[g]) for g in GROUPS], TRUTH, distribution
    )
    assert_allclose(found.bias, bias - correction)
    assert_allclose(found.variance, variance + correction)
    assert_allclose(standard_error(found.bias), (bias - correction)[1:].std(axis=0) * np.sqrt(3))


def test_a_huge_bias_leaves_the_variance_its_digits():
    gamma = DISTRIBUTIONS["gamma"]
    near, far = (
        jackknife(
            [PredictionScatter.of(gamma, FITS[group] * scale) for group in GROUPS], TRUTH, gamma
        )
        for scale in (1, 1e-40)
    )
    assert_allclose(far.variance, near.variance)


@pytest.mark.parametrize("design", ["fixed", "random"])
def test_averaging_many_exact_fits_adds_no_error(design):
    options = {"n": 15, "noise_sd": 0, "method": "monte-carlo", "replicates": 5000}
    table = simulate(lambda x: 1e8 + 0.1, Polynomial([0, 1]), design=design, **options).table
    assert not table[["bias2", "variance", "risk"]].any(axis=None)
