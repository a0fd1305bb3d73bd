"""One factorisation, from which a run of candidates is read."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Floats, Ints


@dataclass(frozen=True)
class Spectrum:
    """For candidate c, the inverse of ΦᵀWΦ + penalty is D·diag(gains[:, c])·Dᵀ, D the directions.

    Nested degrees and ridge penalties differ only in their gains: 0 or 1, against 1/(s² + alpha).
    """

    directions: Floats  # (columns, rank)
    gains: Floats  # (rank, candidates)
    projection: Floats  # directionsᵀ ΦᵀWy, (rank, targets)
    free: int  # the number of leading directions, which no penalty touches
    missing: Floats  # for each candidate, how many coefficients the data leave undetermined

    @classmethod
    def failed(cls, columns: int, candidates: int, targets: int) -> "Spectrum":
        """A spectrum whose coefficients are all NaN, to stand for a fit that failed."""
        gains = np.full((1, candidates), np.nan)
        return cls(np.zeros((columns, 1)), gains, np.zeros((1, targets)), 1, np.zeros(candidates))

    def coefficients(self) -> Floats:
        """(columns, candidates, targets)."""
        return np.asarray(np.tensordot(self.directions, self.scores(), 1))

    def scores(self) -> Floats:
        """The coefficients of the directions, (rank, candidates, targets)."""
        return self.gains[:, :, None] * self.projection[:, None, :]

    def solve(self, right: Floats) -> Floats:
        """The first candidate's inverse times `right`."""
        return self.directions @ (self.gains[:, :1] * (self.directions.T @ right))


def nested_spectrum(inverse: Floats, projection: Floats, sizes: Ints, columns: int) -> Spectrum:
    """Least squares on leading blocks of columns, from the inverse of one triangular factor."""
    directions = np.zeros((columns, len(inverse)))
    directions[: len(inverse)] = inverse
    gains = (np.arange(len(inverse))[:, None] < sizes).astype(float)
    return Spectrum(directions, gains, projection, len(inverse), np.zeros(len(sizes)))


def split_by_penalty(penalty: Floats) -> tuple[Ints, Ints]:
    """The free columns and the penalised ones. A column with an infinite penalty is in neither."""
    return np.flatnonzero(penalty == 0), np.flatnonzero((penalty > 0) & (penalty < np.inf))
