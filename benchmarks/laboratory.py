"""Random designs against known answers, and the speed and memory of a simulation."""

import time
from functools import partial

import numpy as np
from mlxtend.evaluate import bias_variance_decomp
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from benchmarks.measure import SPEED, faster, goal, peak_bytes, table, timed
from tradeoff import Polynomial, preset, simulate
from tradeoff.present.text.simulation import shown_value

AT, DEGREES = np.linspace(0, 1, 200), range(15)
SEEDS = range(10)
PRINTED_DEGREES = 0, 1, 2, 3, 4, 6, 14


def truth(x):
    return 10 + 5 * x**2 * np.sin(2 * np.pi * x)


def pipeline(degree):
    return make_pipeline(PolynomialFeatures(degree), LinearRegression())


def ours(replicates, method="monte-carlo", family=None):
    family = family or Polynomial(DEGREES)
    return simulate(truth, family, n=20, at=AT, method=method, replicates=replicates).table


def peer():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=20)
    data = x[:, None], truth(x) + rng.normal(size=20), AT[:, None], truth(AT)
    for degree in DEGREES:
        bias_variance_decomp(pipeline(degree), *data, loss="mse", num_rounds=1000, random_seed=0)


def degrees():
    runs = [preset("degrees", seed=seed)[1].to_dict() for seed in SEEDS]
    rows = [
        [column, *(shown_value(runs[0]["table"][d], column, 3) for d in PRINTED_DEGREES)]
        for column in ("bias2", "risk", "risk_median")
    ]
    table(["degree", *PRINTED_DEGREES], rows)
    named = [run["best"]["degree"] if run["best_resolved"] else "none" for run in runs]
    agree = named.count(1)
    table(
        ["best degree, by seed", "designs", "seeds that name degree 1", "goal"],
        [[named, [run["replicates"] for run in runs], agree, goal(agree, len(SEEDS))]],
    )


def least_norm():
    """Distances from the closed form in stated standard errors, of which 95% should be under 2."""
    results = [preset("double-descent", seed=seed) for seed in SEEDS[:5]]
    rows = []
    for side, sign in (("p < n", -1), ("p > n", 1)):
        gaps = np.concatenate(
            [
                (far.risk - far.closed_form) / far.risk_se
                for each in results
                for beyond in [sign * (each.table.features - each.details.settings["n"])]
                for far in [each.table[beyond > 1]]
            ]
        )
        rows.append([side, len(gaps), f"{(abs(gaps) < 2).mean():.0%}", f"{abs(gaps).max():.1f}"])
    table(["least norm", "risks", "within 2 standard errors", "farthest"], rows)


def speed():
    # mlxtend resamples one training set, so its numbers answer another question. The check is
    # against its estimator, refitted to our replicates.
    assert_allclose(ours(1000).risk[3], ours(1000, family=pipeline(3)).risk[0], rtol=1e-8)
    jobs = {
        "1,000 replicates, degrees 0 to 14, 200 points": partial(ours, 1000),
        "1,000 designs": partial(ours, 1000, "designs"),
        "10,000 designs": partial(ours, 10_000, "designs"),
    }
    cpu = partial(timed, clock=time.process_time)
    seconds = [cpu(job, 10)[0] for job in jobs.values()]
    theirs = cpu(peer, 1)[0]
    goals = 1000, 1000, 1000 / 4
    table(
        SPEED,
        [
            faster(case, "mlxtend, 1,000 rounds", our_time, theirs, least)
            for case, our_time, least in zip(jobs, seconds, goals, strict=True)
        ],
    )


def memory():
    few, many = (peak_bytes(partial(ours, count)) for count in (20_000, 100_000))
    numbers = (many - few) / 8 / 80_000 / len(DEGREES)
    table(
        ["numbers held for each further replicate and candidate", "goal"],
        [[f"{numbers:.1f}", goal(numbers, high=10)]],
    )


def run(options):
    degrees()
    least_norm()
    speed()
    memory()
