"""Speed and memory of the Monte Carlo decomposition."""

import numpy as np
from mlxtend.evaluate import bias_variance_decomp
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from benchmarks.measure import SPEED, faster, goal, peak_bytes, table, timed
from tradeoff import Polynomial, simulate

AT, DEGREES = np.linspace(0, 1, 200), range(15)


def truth(x):
    return 10 + 5 * x**2 * np.sin(2 * np.pi * x)


def pipeline(degree):
    return make_pipeline(PolynomialFeatures(degree), LinearRegression())


def ours(replicates, family=None):
    return simulate(truth, family or Polynomial(DEGREES), n=20, at=AT, replicates=replicates).table


def peer():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=20)
    data = x[:, None], truth(x) + rng.normal(size=20), AT[:, None], truth(AT)
    for degree in DEGREES:
        bias_variance_decomp(pipeline(degree), *data, loss="mse", num_rounds=1000, random_seed=0)


def run(options):
    # mlxtend resamples one training set, so its numbers answer another question. The check is
    # against its estimator, refitted to our replicates.
    our_time, fast = timed(lambda: ours(1000), 15)
    assert_allclose(fast.risk[3], ours(1000, pipeline(3)).risk[0], rtol=1e-8)
    case = "1,000 replicates, degrees 0 to 14, 200 points"
    table(SPEED, [faster(case, "mlxtend", our_time, timed(peer, 1)[0], 1000)])
    few, many = (peak_bytes(lambda count=count: ours(count)) for count in (20_000, 100_000))
    numbers = (many - few) / 8 / 80_000 / len(DEGREES)
    table(
        ["numbers held for each further replicate and candidate", "goal"],
        [[f"{numbers:.1f}", goal(numbers, high=10)]],
    )
