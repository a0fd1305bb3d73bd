"""Least squares from the Gram matrix: the fast route, which declines when it would lose digits."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from tradeoff.base.types import Bools, Floats, Ints
from tradeoff.linalg.spectrum import Spectrum, nested_spectrum

# Rounding in the Gram matrix grows by its condition number. This keeps about nine digits.
MOST_CONDITION = 1e7


class LostDigitsError(ArithmeticError):
    """The answer needs the accurate route."""


@dataclass(frozen=True)
class Gram:
    """ΦᵀΦ, Φᵀy and each target's yᵀy. It has the methods of `Root`."""

    inner: Floats
    cross: Floats
    total: Floats

    @classmethod
    def of(cls, design: Floats, y: Floats) -> "Gram":
        return cls(design.T @ design, design.T @ y, np.square(y).sum(axis=0))

    @classmethod
    def of_lines(
        cls, X: Floats, rows: Ints, shift: Floats, y: Floats, weights: Floats | None
    ) -> "Gram":
        """Of the design [1, X[rows] − shift], with `y` and `weights` for those rows.

        One buffer serves every block: at this speed, fresh memory would cost more than the sums.
        """
        roots = np.ones((len(rows), 1)) if weights is None else np.sqrt(weights)[:, None]
        edge = np.hstack([roots, y * roots])
        width = X.shape[1]
        buffer, product = np.empty((min(len(rows), 1024), width)), np.empty((width, width))
        inner, cross = np.zeros((width, width)), np.zeros((edge.shape[1], width))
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
            if len(cross) > 3:
                cross += edge[span].T @ block
            else:  # a matrix product would first copy the block
                cross += [column @ block for column in np.ascontiguousarray(edge[span].T)]
        corner = edge.T @ edge
        return cls(
            np.block([[corner[:1, :1], cross[:1]], [cross[:1].T, inner]]),
            np.vstack([corner[:1, 1:], cross[1:].T]),
            corner.diagonal()[1:],
        )

    def __add__(self, other: "Gram") -> "Gram":
        return Gram(self.inner + other.inner, self.cross + other.cross, self.total + other.total)

    def transformed(self, transform: Floats) -> "Gram":
        return Gram(transform.T @ self.inner @ transform, transform.T @ self.cross, self.total)

    def lengths(self, directions: Floats) -> Floats:
        return np.asarray(np.einsum("ij,ij->j", directions, self.inner @ directions))

    def variances(self) -> Floats:
        return np.maximum(self.squares() - self.inner[0] ** 2 / self.inner[0, 0], 0)

    def squares(self) -> Floats:
        return self.inner.diagonal()

    def strengths(self, columns: Ints, free: int) -> Floats:
        block = self.inner[np.ix_(columns, columns)]
        overlap = (
            _inverse_root(block[:free, :free], block.diagonal()[:free]).T @ block[:free, free:]
        )
        values = np.linalg.eigvalsh(block[free:, free:] - overlap.T @ overlap)
        return np.maximum(values, 1e-16 * block.diagonal()[free:].max())

    def errors(self, coefficients: Floats) -> Floats:
        pull = np.tensordot(self.inner, coefficients, 1) - 2 * self.cross[:, None, :]
        errors = np.einsum("mcd,mcd->c", coefficients, pull) + self.total.sum()
        terms = np.einsum("m,mcd->c", self.squares(), coefficients**2) + self.total.sum()
        if (errors * MOST_CONDITION < 10 * terms).any():
            raise LostDigitsError
        return np.asarray(errors)

    def times(self, vectors: Floats) -> Floats:
        return self.inner @ vectors

    def slope(self, coefficients: Floats) -> Floats:
        return self.inner @ coefficients - self.cross

    def nested(self, sizes: Ints) -> tuple[Spectrum, Bools]:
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
        """As in `Root`. Among `discrete` columns, of 0 and 1, a tiny eigenvalue is a true zero."""
        gram = self if rotation is None else self.transformed(rotation)
        norms = np.sqrt(self.squares())
        sizes = norms**2 if rotation is None else norms**2 @ rotation**2
        free, held = (
            np.flatnonzero(penalty == 0),
            np.flatnonzero((penalty > 0) & (penalty < np.inf)),
        )
        inexact = np.where(discrete, 0, norms)

        def eigen(
            block: Floats, columns: Ints, scales: Floats, least_alpha: float
        ) -> tuple[Floats, Floats]:
            values, vectors = np.linalg.eigh(block * np.outer(scales, scales))
            vectors *= scales[:, None]
            size = max(values.max(initial=0), (sizes[columns] * scales**2).max(initial=0))
            null = values <= 1e-13 * size
            if null.any():
                moved = np.zeros((len(penalty), null.sum()))
                moved[columns] = vectors[:, null]
                moved = moved if rotation is None else rotation @ moved
                exact = np.linalg.norm(inexact[:, None] * moved, axis=0) <= 1e-9 * np.linalg.norm(
                    norms[:, None] * moved, axis=0
                )
                null[null] = exact | ~np.any(norms[:, None] * moved, axis=0)
            if (values[~null].min(initial=np.inf) + least_alpha) * MOST_CONDITION < size:
                raise LostDigitsError
            return np.maximum(values[~null], 0), vectors[:, ~null]

        units = np.where(sizes[free] > 0, sizes[free], 1) ** -0.5
        values, vectors = eigen(gram.inner[np.ix_(free, free)], free, units, 0)
        free_directions = vectors / np.sqrt(values)
        overlap = free_directions.T @ gram.inner[np.ix_(free, held)]
        rest = gram.inner.take(held, 0).take(held, 1) - overlap.T @ overlap
        if len(alphas) == 1 and 0 < alphas[0] < np.inf and len(held):
            ridge = alphas[0] * penalty[held]
            rest[np.diag_indices_from(rest)] += ridge
            vectors, gains = _inverse_root(rest, sizes[held] + ridge), np.ones((len(held), 1))
        else:
            values, vectors = eigen(rest, held, penalty[held] ** -0.5, alphas.min())
            gains = 1 / (values[:, None] + alphas)

        rank = free_directions.shape[1]
        directions = np.zeros((len(penalty), rank + len(gains)))
        directions[free, :rank] = free_directions
        directions[held, rank:] = vectors
        directions[free, rank:] = -free_directions @ (overlap @ vectors)
        return Spectrum(
            directions if rotation is None else rotation @ directions,
            np.vstack([np.ones((rank, len(alphas))), gains]),
            directions.T @ gram.cross,
            rank,
            len(free) - rank + (alphas == 0) * float(len(held) - len(gains)),
        )


def _inverse_root(matrix: Floats, sizes: Floats) -> Floats:
    """The upper triangular D with DDᵀ = `matrix`⁻¹, whose entries have rounding of `sizes`."""
    if not sizes.all():
        raise LostDigitsError
    scales = sizes**-0.5
    scaled = matrix * np.outer(scales, scales)
    factor, failed = lapack.dpotrf(scaled)
    if failed or lapack.dpocon(factor, 1.0)[0] * MOST_CONDITION < 1:
        raise LostDigitsError
    return np.asarray(lapack.dtrtri(factor)[0] * scales[:, None])
