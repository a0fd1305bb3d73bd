"""Least squares from a square root of the rows' Gram matrix: the accurate route."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.base.errors import TradeoffError
from tradeoff.solvers.squares.spectrum import Spectrum, nested_spectrum, split_by_penalty
from tradeoff.solvers.squares.svd import graded_svd, svd

# With columns of unit length, a direction shorter than this is rounding, not information.
RANK_CUTOFF = 1e-12
_FULL_RANK = 100 * RANK_CUTOFF  # the least reciprocal condition number, which is only estimated

# A plain SVD has errors relative to its largest value. It is enough if the scaled columns are alike
# in size, or if the smallest singular value, with the penalty, is large enough beside the largest.
_ALIKE_SIZES = 100
_RESOLVED_VALUE = 1e-6
# The error allowed in the left singular vectors, when they are rebuilt from the right ones.
_MOST_SVD_RESIDUAL = 1e-5


class UnresolvedError(TradeoffError):
    """Even this route cannot give the fit with the smallest penalty accurately."""


@dataclass(frozen=True)
class QR:
    """A few rows [Φ y] that stand for many: the R of their QR factorisation.

    With fewer rows than columns they are the rows themselves, so the work is done in the dual.
    """

    matrix: Floats
    targets: int

    @classmethod
    def of(cls, design: Floats, y: Floats) -> "QR":
        return cls(_reduced(np.hstack([design, y])), y.shape[1])

    def __add__(self, other: "QR") -> "QR":
        return QR(_reduced(np.vstack([self.matrix, other.matrix])), self.targets)

    @property
    def design(self) -> Floats:
        return self.matrix[:, : -self.targets]

    @property
    def y(self) -> Floats:
        return self.matrix[:, -self.targets :]

    def transformed(self, transform: Floats) -> "QR":
        """The same rows with the design Φ·`transform`."""
        return QR.of(self.design @ transform, self.y)

    def squared_norms(self, directions: Floats) -> Floats:
        """‖Φd‖² for each column d."""
        return np.asarray(np.square(self.design @ directions).sum(axis=0))

    def variances(self) -> Floats:
        """Each column's sum of squares about its mean. The first column is the constant."""
        one = self.design[:, 0]
        centred = self.design - np.outer(one, one @ self.design / (one @ one))
        return np.asarray(np.square(centred).sum(axis=0))

    def squares(self) -> Floats:
        """Each column's sum of squares."""
        return np.asarray(np.square(self.design).sum(axis=0))

    def eigenvalues(self, columns: Ints, free: int) -> Floats:
        """Squared singular values of these columns, with the first `free` of them projected out."""
        rest = _triangle(self.design[:, columns])[free:, free:]
        values = np.linalg.svd(rest, compute_uv=False)
        return np.maximum(values, RANK_CUTOFF * values.max(initial=0)) ** 2

    def rss(self, coefficients: Floats) -> Floats:
        """The sum of squared errors of each candidate, from (columns, candidates, targets)."""
        residuals = np.tensordot(self.design, coefficients, 1) - self.y[:, None, :]
        return np.asarray(np.square(residuals).sum(axis=(0, 2)))

    def rss_by_target(self, coefficients: Floats) -> Floats:
        """The same for each target, from (columns, targets)."""
        return np.asarray(np.square(self.design @ coefficients - self.y).sum(axis=0))

    def times(self, vectors: Floats) -> Floats:
        """ΦᵀΦ·vectors."""
        return self.design.T @ (self.design @ vectors)

    def half_gradient(self, coefficients: Floats) -> Floats:
        """Half the gradient of the error at (columns, targets)."""
        return self.design.T @ (self.design @ coefficients - self.y)

    def nested(self, sizes: Ints) -> tuple[Spectrum, Bools]:
        """Least squares on the leading `sizes` columns, and which sizes had full rank."""
        widest = min(int(sizes.max()), len(self.matrix))
        norms = _ones_for_zeros(np.sqrt(self.squares()[:widest]))
        factor = _triangle(np.hstack([self.design[:, :widest] / norms, self.y]))
        usable = 0
        for size in np.unique(sizes[(sizes <= widest) & (sizes > 0)]).astype(int)[::-1]:
            if lapack.dgecon(factor[:size, :size], 1.0)[0] > _FULL_RANK:
                usable = size
                break
        inverse = lapack.dtrtri(factor[:usable, :usable])[0] if usable else np.empty((0, 0))
        solved = sizes <= usable
        spectrum = nested_spectrum(
            inverse / norms[:usable, None],
            factor[:usable, widest:],
            sizes[solved],
            self.design.shape[1],
        )
        return spectrum, solved

    def penalised(
        self, penalty: Floats, alphas: Floats, discrete: Bools, rotation: Floats | None = None
    ) -> Spectrum:
        """Minimise ‖Φw − y‖² + alpha Σ penalty·w², with w in the basis `rotation` if given.

        A penalty of 0 leaves a column free, and infinity leaves it out. Where alpha is 0 and
        many fits are equally good, this is the one with the least penalty.
        """
        design, norms = self.design, np.sqrt(self.squares())
        if rotation is not None:
            design, norms = design @ rotation, np.linalg.norm(norms[:, None] * rotation, axis=0)
        free, penalised = split_by_penalty(penalty)

        # Solve the free columns, then the penalised ones on what the free ones leave.
        units = _ones_for_zeros(norms[free])
        free_basis, values, right = _truncated(*svd(design[:, free] / units), 1.0)
        free_directions = right / values / units[:, None]
        overlap = free_basis.T @ design[:, penalised]
        rest = design[:, penalised] - free_basis @ overlap
        left, values, right = _scaled_svd(
            rest, norms[penalised], penalty[penalised] ** -0.5, alphas.min()
        )

        rank = free_basis.shape[1]
        directions = np.zeros((design.shape[1], rank + len(values)))
        directions[free, :rank] = free_directions
        directions[penalised, rank:] = right
        directions[free, rank:] = -free_directions @ (overlap @ right)
        gains = np.vstack([np.ones((rank, len(alphas))), 1 / (values[:, None] ** 2 + alphas)])
        unexplained = self.y - free_basis @ (free_basis.T @ self.y)
        return Spectrum(
            directions if rotation is None else rotation @ directions,
            gains,
            np.vstack([free_basis.T @ self.y, values[:, None] * (left.T @ unexplained)]),
            rank,
            len(free) - rank + np.where(alphas == 0, float(len(penalised) - len(values)), 0.0),
        )


def _triangle(rows: Floats) -> Floats:
    return np.asarray(np.linalg.qr(rows, mode="r"))


def _reduced(rows: Floats) -> Floats:
    return _triangle(rows) if rows.shape[0] > rows.shape[1] else rows


def _ones_for_zeros(norms: Floats) -> Floats:
    return np.where(norms > 0, norms, 1.0)


def _truncated(
    left: Floats, values: Floats, right: Floats, size: float
) -> tuple[Floats, Floats, Floats]:
    """An SVD without the values that are rounding beside the largest, or beside `size`."""
    kept = values > RANK_CUTOFF * max(size, values.max(initial=0))
    return left[:, kept], values[kept], right[:, kept]


def _scaled_svd(
    design: Floats, norms: Floats, scales: Floats, least_alpha: float
) -> tuple[Floats, Floats, Floats]:
    """U, s and diag(scales)·V of `design`·diag(scales), at the rank that `design` has.

    The rank is a fact about the data, so it is judged with columns of unit length, whatever
    sizes the penalty gives them.
    """
    sizes = (norms * scales)[norms > 0]
    left, values, right = svd(design * scales)
    largest = sizes.max(initial=0)
    alike = largest <= _ALIKE_SIZES * sizes.min(initial=np.inf)
    if alike or values.min() + np.sqrt(least_alpha) > _RESOLVED_VALUE * largest:
        left, values, right = _truncated(left, values, right, largest)
        return left, values, right * scales[:, None]

    # Find the rank with columns of unit length, then put their sizes back by a graded SVD.
    units = _ones_for_zeros(norms)
    unit_left, unit_values, unit_right = _truncated(*svd(design / units), 1.0)
    turn, values, right = graded_svd((unit_right * unit_values).T * (norms * scales))
    left = unit_left @ turn
    if len(unit_values) == len(sizes):
        return left, values, (unit_right / unit_values) @ turn * values / units[:, None]
    right = right * scales[:, None]
    if np.abs(design @ right / values - left).max(initial=0) > _MOST_SVD_RESIDUAL:
        raise UnresolvedError(
            "its terms are too nearly dependent, and too unlike in size, to be fitted accurately. "
            "Take the logarithm of a very skewed feature, or use a simpler or standardized model."
        )
    return left, values, right
