"""Known truths for the backtest. They keep its constants from finding bias where there is none.

Each shape comes with free or correlated columns, and with normal or heavy-tailed noise.
"""

import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from benchmarks.backtest_truth import LEARNERS, predictions
from benchmarks.scenarios import friedman

ROWS, TEST_ROWS, SAMPLES = 500, 4_000, 3
CORRELATION = 0.6
# Each takes standard normal columns, and normal coefficients with a row for each column.
SHAPES = {
    "line": lambda X, b: X @ b[:, 0],
    "waves": lambda X, b: np.sin(1.5 * X + b[:, 1]) @ b[:, 0],
    "product": lambda X, b: X[:, 0] * X[:, 1] + X @ b[:, 0] / 2,
    "steps": lambda X, b: (b[:, 1] / 2 < X) @ b[:, 0],
    "ridges": lambda X, b: np.tanh(X @ b / 2).sum(axis=1),
    "Friedman 1": lambda X, b: friedman(ndtr(X)),
}


class Truth(NamedTuple):
    shape: str
    correlated: bool
    heavy: bool
    tuned_on: bool
    seed: int
    loss: str = "squared"

    def __str__(self):
        return f"{self.shape} {self.seed}"

    def draw(self, rows, sample):
        """X, y and the truth. The noise has from 0.15 to 1.2 times the truth's spread."""
        own, rng = np.random.default_rng(self.seed), np.random.default_rng([self.seed, sample + 1])
        columns, shared = own.integers(5, 9), CORRELATION * self.correlated
        b, sd = own.normal(size=(columns, 3)), 0.15 * 8 ** own.random()

        def inputs(source, count):
            free = source.normal(size=(count, columns + 1))
            return np.sqrt(1 - shared) * free[:, 1:] + np.sqrt(shared) * free[:, :1]

        X = inputs(rng, rows)
        truth = SHAPES[self.shape](X, b) / SHAPES[self.shape](inputs(own, TEST_ROWS), b).std()
        noise = rng.standard_t(5, rows) / np.sqrt(5 / 3) if self.heavy else rng.normal(size=rows)
        return pd.DataFrame(X).add_prefix("x"), pd.Series(truth + sd * noise), truth

    def samples(self, rows):
        return [self.draw(rows, sample)[:2] for sample in range(SAMPLES)]

    def learners(self):
        return LEARNERS


TRUTHS = [
    Truth(*kind, seed) for seed, kind in enumerate(itertools.product(SHAPES, *[(False, True)] * 3))
]


def true_shares(truth, name):
    """The shares of the noise and of the variance in the risk of the learner of that `name`."""
    X, y, mean = truth.draw(TEST_ROWS, SAMPLES)
    fits = np.array([predictions(truth, *rows, LEARNERS[name], X) for rows in truth.samples(ROWS)])
    noise = np.mean((y - mean) ** 2)
    risk = noise + np.mean((fits - mean) ** 2)
    return noise / risk, fits.var(axis=0, ddof=1).mean() / risk
