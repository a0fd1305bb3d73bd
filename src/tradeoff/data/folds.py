"""A split is only indices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tradeoff.base.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Folds:
    """The held-out rows of each split.

    With no `trains`, the `tests` cover every row once and each split trains on all the others,
    which is what lets paths share work between splits.
    """

    rows: int
    tests: Sequence[Ints]
    trains: Sequence[Ints] | None
    name: str
    rebuild: bool = False  # whether each split learns its own scaling and knots
    gcv: bool = False

    def __len__(self) -> int:
        return len(self.tests)

    @property
    def one_by_one(self) -> bool:
        return self.trains is None and len(self.tests) == self.rows and not self.rebuild

    def train(self, fold: int) -> Ints:
        if self.trains is not None:
            return self.trains[fold]
        return np.delete(np.arange(self.rows), self.tests[fold])

    def train_weight(self, weights: Floats) -> float:
        """The mean weight of a training set."""
        if self.gcv:
            return float(weights.sum())
        if self.trains is None:
            return float(weights.sum()) * (1 - 1 / len(self))
        return float(np.mean([weights[rows].sum() for rows in self.trains]))

    def test_weights(self, weights: Floats) -> Floats:
        return np.array([weights[rows].sum() for rows in self.tests])
