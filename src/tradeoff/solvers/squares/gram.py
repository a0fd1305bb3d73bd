"""Least squares from the Gram matrix: the fast route, which declines when it would lose digits."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.solvers.squares.spectrum import Spectrum, nested_spectrum, split_by_penalty

# Rounding in the Gram matrix grows by its condition number. This keeps about nine digits.
MOST_CONDITION = 1e7

_NULL_EIGENVALUE = 1e-13  # relative to the largest; a smaller one cannot be told from rounding
_NULL_LEAK = 1e-9  # the most of a truly null direction's length that may lie in continuous columns
_LEAST_EIGENVALUE = 1e-16  # relative; about machine precision, and keeps a logarithm finite
_BUFFER_ROWS = 1024
_MOST_VECTOR_PRODUCTS = 3  # up to here, one product for each vector beats a matrix product


class LostDigitsError(ArithmeticError):
    """The Gram matrix would lose too many digits here, so the caller must use `QR`."""


@dataclass(frozen=True)
class Gram:
    """The sums that stand for a design Φ and targets y. Its methods match those of `QR`.

    Adding two gives the sums of both sets of rows.
    """

    inner: Floats  # ΦᵀΦ, (columns, columns)
    cross: Floats  # Φᵀy, (columns, targets)
    total: Floats  # each target's yᵀy, (targets,)

    @classmethod
    def of(cls, design: Floats, y: Floats) -> "Gram":
        """`dot` lets other threads run meanwhile, which `@` does only for a large product."""
        return cls(np.dot(design.T, design), np.dot(design.T, y), np.square(y).sum(axis=0))

    @classmethod
    def of_lines(
        cls, X: Floats, rows: Ints, shift: Floats, y: Floats, weights: Floats | None
    ) -> "Gram":
        """The sums for the design [1, X[rows] − shift], with `y` and `weights` for those rows.

        One buffer serves every block: at this speed, fresh memory would cost more than the sums.
        """
        roots = np.ones((len(rows), 1)) if weights is None else np.sqrt(weights)[:, None]
        one_and_y = np.hstack([roots, y * roots])
        width = X.shape[1]
        buffer, product = np.empty((min(len(rows), _BUFFER_ROWS), width)), np.empty((width, width))
        inner, cross = np.zeros((width, width)), np.zeros((one_and_y.shape[1], width))
        for start in range(0, len(rows), len(buffer)):
            span = slice(start, start + len(buffer))
            block = buffer[: len(rows[span])]
            if X.flags.c_contiguous:
                np.take(X, rows[span], axis=0, out=block, mode="clip")
            else:  # take would first copy all of X
                block[:] = X[rows[span]]
            if shift.any():
                block -= shift
            if weights is not None:
                block *= roots[span]
            inner += np.matmul(block.T, block, out=product)
            if len(cross) > _MOST_VECTOR_PRODUCTS:
                cross += one_and_y[span].T @ block
            else:  # a matrix product would first copy the block
                cross += [column @ block for column in np.ascontiguousarray(one_and_y[span].T)]
        corner = one_and_y.T @ one_and_y
        return cls(
            np.block([[corner[:1, :1], cross[:1]], [cross[:1].T, inner]]),
            np.vstack([corner[:1, 1:], cross[1:].T]),
            corner.diagonal()[1:],
        )

    def __add__(self, other: "Gram") -> "Gram":
        return Gram(self.inner + other.inner, self.cross + other.cross, self.total + other.total)

    def transformed(self, transform: Floats) -> "Gram":
        return Gram(transform.T @ self.inner @ transform, transform.T @ self.cross, self.total)

    def squared_norms(self, directions: Floats) -> Floats:
        return np.asarray(np.einsum("ij,ij->j", directions, self.inner @ directions))

    def variances(self) -> Floats:
        return np.maximum(self.squares() - self.inner[0] ** 2 / self.inner[0, 0], 0)

    def squares(self) -> Floats:
        return self.inner.diagonal()

    def eigenvalues(self, columns: Ints, free: int) -> Floats:
        block = self.inner[np.ix_(columns, columns)]
        overlap = (
            _inverse_root(block[:free, :free], block.diagonal()[:free]).T @ block[:free, free:]
        )
        values = np.linalg.eigvalsh(block[free:, free:] - overlap.T @ overlap)
        return np.maximum(values, _LEAST_EIGENVALUE * block.diagonal()[free:].max())

    def rss(self, coefficients: Floats) -> Floats:
        """As in `QR`. Raises `LostDigitsError` for a nearly exact fit, where the sums cancel."""
        per_column = np.tensordot(self.inner, coefficients, 1) - 2 * self.cross[:, None, :]
        errors = np.einsum("mcd,mcd->c", coefficients, per_column) + self.total.sum()
        magnitudes = np.einsum("m,mcd->c", self.squares(), coefficients**2) + self.total.sum()
        if (errors * MOST_CONDITION < 10 * magnitudes).any():
            raise LostDigitsError
        return np.asarray(errors)

    def rss_by_target(self, coefficients: Floats) -> Floats:
        """As in `QR`, for a fit that `rss` accepts."""
        per_column = self.inner @ coefficients - 2 * self.cross
        return np.maximum((coefficients * per_column).sum(axis=0) + self.total, 0)

    def times(self, vectors: Floats) -> Floats:
        return self.inner @ vectors

    def half_gradient(self, coefficients: Floats) -> Floats:
        return self.inner @ coefficients - self.cross

    def nested(self, sizes: Ints) -> tuple[Spectrum, Bools]:
        """As in `QR`, but a size counts as solved only if its block is well conditioned."""
        inverse: Floats = np.empty((0, 0))
        for size in np.unique(sizes[sizes > 0]).astype(int)[::-1]:
            try:
                inverse = _inverse_root(self.inner[:size, :size], self.squares()[:size])
                break
            except LostDigitsError:
                continue
        solved = sizes <= len(inverse)
        projection = inverse.T @ self.cross[: len(inverse)]
        return nested_spectrum(inverse, projection, sizes[solved], len(self.inner)), solved

    def penalised(
        self, penalty: Floats, alphas: Floats, discrete: Bools, rotation: Floats | None = None
    ) -> Spectrum:
        """As in `QR`, but raises `LostDigitsError` if the least alpha leaves it ill conditioned.

        Among `discrete` columns, of 0 and 1, a tiny eigenvalue is a true zero and is dropped.
        """
        gram = self if rotation is None else self.transformed(rotation)
        norms = np.sqrt(self.squares())
        sizes = norms**2 if rotation is None else norms**2 @ rotation**2
        free, penalised = split_by_penalty(penalty)
        continuous_norms = np.where(discrete, 0, norms)

        def decompose(
            block: Floats, columns: Ints, scales: Floats, least_alpha: float
        ) -> tuple[Floats, Floats]:
            """Eigenvalues and vectors of the scaled `block` of `columns`, less the true zeros."""
            values, vectors = np.linalg.eigh(block * np.outer(scales, scales))
            vectors *= scales[:, None]
            size = max(values.max(initial=0), (sizes[columns] * scales**2).max(initial=0))
            null = values <= _NULL_EIGENVALUE * size
            if null.any():
                candidates = np.zeros((len(penalty), null.sum()))
                candidates[columns] = vectors[:, null]
                if rotation is not None:
                    candidates = rotation @ candidates
                whole = norms[:, None] * candidates
                leak = np.linalg.norm(continuous_norms[:, None] * candidates, axis=0)
                among_discrete = leak <= _NULL_LEAK * np.linalg.norm(whole, axis=0)
                null[null] = among_discrete | ~whole.any(axis=0)
            if (values[~null].min(initial=np.inf) + least_alpha) * MOST_CONDITION < size:
                raise LostDigitsError
            return np.maximum(values[~null], 0), vectors[:, ~null]

        # Solve the free columns, then the penalised ones on what the free ones leave.
        free_scales = np.where(sizes[free] > 0, sizes[free], 1) ** -0.5
        values, vectors = decompose(gram.inner[np.ix_(free, free)], free, free_scales, 0)
        free_directions = vectors / np.sqrt(values)
        overlap = free_directions.T @ gram.inner[np.ix_(free, penalised)]
        remaining = gram.inner.take(penalised, 0).take(penalised, 1) - overlap.T @ overlap
        if len(alphas) == 1 and 0 < alphas[0] < np.inf and len(penalised):
            # A single penalty needs only a Cholesky factor.
            ridge = alphas[0] * penalty[penalised]
            remaining[np.diag_indices_from(remaining)] += ridge
            vectors, gains = (
                _inverse_root(remaining, sizes[penalised] + ridge),
                np.ones((len(penalised), 1)),
            )
        else:
            values, vectors = decompose(
                remaining, penalised, penalty[penalised] ** -0.5, alphas.min()
            )
            gains = 1 / (values[:, None] + alphas)

        rank = free_directions.shape[1]
        directions = np.zeros((len(penalty), rank + len(gains)))
        directions[free, :rank] = free_directions
        directions[penalised, rank:] = vectors
        directions[free, rank:] = -free_directions @ (overlap @ vectors)
        return Spectrum(
            directions if rotation is None else rotation @ directions,
            np.vstack([np.ones((rank, len(alphas))), gains]),
            directions.T @ gram.cross,
            rank,
            len(free) - rank + np.where(alphas == 0, float(len(penalised) - len(gains)), 0.0),
        )


def _inverse_root(matrix: Floats, sizes: Floats) -> Floats:
    """The upper triangular D with DDᵀ = `matrix`⁻¹, or `LostDigitsError`.

    The condition is judged against `sizes`, the diagonal before anything was subtracted from it,
    since that sets the rounding in `matrix`.
    """
    if not sizes.all():
        raise LostDigitsError
    scales = sizes**-0.5
    scaled = matrix * np.outer(scales, scales)
    factor, failed = lapack.dpotrf(scaled)
    if failed or lapack.dpocon(factor, 1.0)[0] * MOST_CONDITION < 1:
        raise LostDigitsError
    return np.asarray(lapack.dtrtri(factor)[0] * scales[:, None])
