"""A basis, and the predictor that is a weighted sum of its columns."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tradeoff.base.blocks import blocks
from tradeoff.base.types import Floats


class Basis(Protocol):
    """It may also have `sparse_rows`, which predictions then use."""

    @property
    def width(self) -> int: ...

    def rows(self, X: Floats) -> Floats:
        """(rows, width), in a new array."""


@dataclass(frozen=True, eq=False)
class LinearPredictor:
    basis: Basis
    coefficients: Floats  # (width, targets), or (width, candidates, targets)
    offset: Floats  # (targets,)

    def predict(self, X: Floats) -> Floats:
        flat = self.coefficients.reshape(self.basis.width, math.prod(self.coefficients.shape[1:]))
        out = np.empty((len(X), flat.shape[1]))
        sparse = getattr(self.basis, "sparse_rows", None)
        for block in blocks(len(X), 8 * X.shape[1] if sparse else self.basis.width):
            out[block] = (sparse or self.basis.rows)(X[block]) @ flat
        shaped = out.reshape(len(X), *self.coefficients.shape[1:])
        shaped += self.offset
        return shaped

    def predictor(self, candidate: int) -> "LinearPredictor":
        return LinearPredictor(self.basis, self.coefficients[:, candidate].copy(), self.offset)
