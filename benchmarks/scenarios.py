"""Known truths and learners, on which the diagnosis is checked."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from tradeoff import Forest, Neighbors, Polynomial

GROUP_ROWS = 4


class Scenario(NamedTuple):
    """`sd` is the noise of a row, and `group_sd` that shared by a group of similar rows."""

    features: int
    truth: Callable
    sd: Callable = lambda X: np.ones(len(X))
    flexible: int = 2  # a polynomial degree
    heavy: bool = False
    group_sd: float = 0
    category: bool = False

    def draw(self, rng, rows, grouped=True):
        """The table, its target, its groups, the truth and the noise's variance."""
        X, groups, shared = rng.uniform(size=(rows, self.features)), None, 0
        if self.group_sd:
            groups = np.arange(rows) // (GROUP_ROWS if grouped else 1)
            X[:, 0], shared = X[groups, 0], self.group_sd * rng.normal(size=rows)[groups]
        table = pd.DataFrame(X).add_prefix("x")
        if self.category:
            X[:, 0] = np.floor(4 * X[:, 0])
            table["x0"] = np.array(list("abcd"))[X[:, 0].astype(int)]
        noise = rng.standard_t(5, rows) / np.sqrt(5 / 3) if self.heavy else rng.normal(size=rows)
        truth, sd = self.truth(X), self.sd(X)
        return table, truth + shared + sd * noise, groups, truth, np.mean(sd**2) + self.group_sd**2


def even(sd):
    return lambda X: np.full(len(X), sd)


def friedman(X):
    a, b, c, d, e = X.T[:5]
    return 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


UNLEARNABLE = "unlearnable"
SCENARIOS = {
    "wave": Scenario(1, lambda X: 10 + 5 * X[:, 0] ** 2 * np.sin(2 * np.pi * X[:, 0]), flexible=6),
    "uneven noise": Scenario(
        1, lambda X: np.sin(2 * np.pi * X[:, 0]), lambda X: 0.06 + 0.6 * X[:, 0], 6
    ),
    "steps, heavy tails": Scenario(
        1, lambda X: np.floor(3 * X[:, 0]) % 2, even(0.5), 6, heavy=True
    ),
    "Friedman 1": Scenario(7, friedman),
    "linear in 20": Scenario(20, lambda X: X @ np.linspace(-2, 2, 20), flexible=0),
    "categories": Scenario(
        3, lambda X: X[:, 0] * X[:, 1] + np.sin(5 * X[:, 2]), even(0.5), 3, category=True
    ),
    "groups": Scenario(
        2, lambda X: 2 * np.sin(4 * X[:, 0]) + 2 * X[:, 1], even(0.5), 3, group_sd=0.5
    ),
    UNLEARNABLE: Scenario(5, lambda X: X[:, 0] + np.sin(24 * X[:, 1:].sum(axis=1)), even(0.5)),
}


def learners(scenario):
    return {
        "line": Polynomial(1),
        "polynomial": Polynomial(scenario.flexible),
        "1 neighbour": Neighbors(1),
        "10 neighbours": Neighbors(10),
        "tree": DecisionTreeRegressor(),
        "forest": Forest(8, 2),
    }
