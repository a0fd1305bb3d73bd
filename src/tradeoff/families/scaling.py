"""Centring and scaling of features and targets."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.types import Floats
from tradeoff.data.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Scaling:
    centres: Floats
    scales: Floats

    @classmethod
    def of(cls, data: Dataset, standardize: bool = True) -> "Scaling":
        """Indicators keep their 0 and 1: scaled, a rare category would lie far from all else."""
        spreads = data.spread(data.matrix)
        scaled = standardize & data.encoder.continuous & (spreads > 0)
        centres = np.where(spreads > 0, data.mean(data.matrix), data.matrix[0])
        return cls(centres, np.where(scaled, spreads, 1.0))

    def __call__(self, X: Floats) -> Floats:
        return (X - self.centres) / self.scales


def middle(values: Floats) -> Floats:
    """A central value of each column, from a few rows. Unlike the mean, one wild cell leaves it."""
    sample = np.sort(values[:: max(1, len(values) // 63)], axis=0)
    return np.asarray(sample[len(sample) // 2])


def count_distinct(x: Floats, enough: int) -> int:
    found = len(np.unique(x[: 4 * enough]))
    return found if found >= enough else len(np.unique(x))
