"""Centring and scaling, for the families that measure distances or round their inputs."""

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
