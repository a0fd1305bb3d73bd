"""Kernel ridge regression with a free intercept, in the dual.

Everything follows from one matrix G: the inverse of the weighted kernel plus alpha, on the vectors
orthogonal to the constant. The dual coefficients are Gy, the residuals alpha·Gy, and a held-out
block B has the residuals (G_BB)⁻¹(Gy)_B. All vectors here carry the root of the row's weight.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from tradeoff.base.arrays import BLOCK_CELLS, Bools, Floats, Ints, blocks
from tradeoff.solvers.kernels.radial import radial
from tradeoff.solvers.squares.svd import svd

_KERNEL_ROUNDING = 1e-13  # an eigenvalue under this share of the trace is rounding error
_BAND_SIZE = 128  # eigenvalues in a band
_BAND_RANK_CUTOFF = 1e-15  # relative; about machine precision, so the factors lose nothing
_MOST_BAND_CELLS = 2e7  # floats held at once by the banded route: 160 MB


def gaussian(left: Floats, right: Floats) -> Floats:
    """exp(−‖a − b‖²/2) for each row a of `left` and b of `right`, (left rows, right rows)."""
    return radial("gaussian", left, right)


def scale_gradient(weighted: Floats, points: Floats) -> Floats:
    """The derivative of Σ Q∘K by the log of each column's length scale, from `weighted` = Q∘K."""
    margins = weighted.sum(axis=0) + weighted.sum(axis=1)
    return margins @ np.square(points) - 2 * np.einsum("ij,ij->j", points, weighted @ points)


@dataclass(frozen=True)
class DualFactors:
    """For penalty c, G = `vectors`·diag(`gains`[:, c])·`vectors`ᵀ."""

    vectors: Floats  # (rows, rank)
    gains: Floats  # (rank, penalties)
    stable: Bools  # for each penalty, whether it stands clear of the kernel's rounding

    @classmethod
    def of(cls, kernel: Floats, roots: Floats, alphas: Floats) -> "DualFactors":
        """Factorise `kernel`, which is overwritten. `roots` are the roots of the rows' weights."""
        kernel *= np.outer(roots, roots)
        trace, constant = np.trace(kernel), roots / np.linalg.norm(roots)
        # Project the constant out, and make it an eigenvector that is easy to drop. One penalty
        # takes a Cholesky factor, which needs its eigenvalue positive; otherwise it sorts first.
        single = len(alphas) == 1
        update = kernel @ constant
        update -= constant * (constant @ update + (trace if single else -trace)) / 2
        kernel -= np.column_stack([constant, update]) @ np.vstack([update, constant])
        if single and alphas[0] > _KERNEL_ROUNDING * trace:
            kernel[np.diag_indices_from(kernel)] += alphas[0]
            factor = lapack.dpotrf(kernel.T, overwrite_a=True)[0]
            vectors = lapack.dtrtri(factor, overwrite_c=True)[0]
            vectors -= np.outer(constant, constant @ vectors)
            return cls(vectors, np.ones((len(constant), 1)), np.ones(1, dtype=bool))
        values, vectors = np.linalg.eigh(kernel)
        kept = slice(None, -1) if single else slice(1, None)
        values = np.maximum(values[kept], 0)
        stable = values.min(initial=trace) + alphas > _KERNEL_ROUNDING * trace
        return cls(
            vectors[:, kept], 1 / (values[:, None] + np.where(stable, alphas, trace)), stable
        )

    def apply(self, y: Floats) -> Floats:
        """Gy, (rows, penalties, targets)."""
        scores = self.gains[:, :, None] * (self.vectors.T @ y)[:, None, :]
        return np.tensordot(self.vectors, scores, 1)

    def diagonal(self) -> Floats:
        """The diagonal of G, (rows, penalties)."""
        return np.square(self.vectors) @ self.gains

    @cached_property
    def _bands(self) -> list[tuple[slice, Floats, Floats]]:
        """Runs of eigenvalues, each with its gains as a product of two thin factors.

        Among neighbouring eigenvalues, the gains of all penalties span only a few directions.
        """
        bands = []
        for span in blocks(len(self.gains), BLOCK_CELLS, least=_BAND_SIZE):
            largest = self.gains[span].max(axis=0)
            left, values, right = svd(self.gains[span] / largest)
            kept = values > _BAND_RANK_CUTOFF * values[0]
            bands.append((span, left[:, kept], (right[:, kept] * values[kept]) * largest[:, None]))
        return bands

    def _blocks(self, rows: Floats) -> Iterable[Floats]:
        """G_BB for each penalty, from the block's rows of the `vectors`."""
        penalties, size = self.gains.shape[1], len(rows)
        total_rank = sum(left.shape[1] for _, left, _ in self._bands)
        bands_save_work = 2 * total_rank < penalties * len(self._bands)
        if not bands_save_work or (total_rank + penalties) * size**2 > _MOST_BAND_CELLS:
            return (
                scaled @ scaled.T for scaled in (rows * roots for roots in np.sqrt(self.gains.T))
            )
        products = np.empty((total_rank, size, size))
        each = ((rows[:, span], profile) for span, left, _ in self._bands for profile in left.T)
        for product, (part, profile) in zip(products, each, strict=True):
            np.matmul(part * profile, part.T, out=product)
        return np.tensordot(np.hstack([right for *_, right in self._bands]), products, 1)

    def held_out(self, block: Ints, coefficients: Floats) -> Floats:
        """The block's residuals when it is left out, from `coefficients` = Gy."""
        out = np.empty_like(coefficients[block])
        for index, matrix in enumerate(self._blocks(self.vectors[block])):
            _, solution, failed = lapack.dposv(
                matrix.T, coefficients[block, index], overwrite_a=True
            )
            out[:, index] = np.nan if failed else solution
        return out


def held_out_gradient(
    dual: DualFactors, y: Floats, tests: list[Ints] | None, scored: Floats
) -> tuple[float, Floats]:
    """The held-out error at one penalty, and its derivative by the weighted kernel, (rows, rows).

    `tests` are the held-out blocks, or None to leave out each row on its own. Only the `scored`
    rows count in the error.
    """
    inverse = (dual.vectors * dual.gains[:, 0]) @ dual.vectors.T
    coefficients = inverse @ y
    if tests is None:
        residuals = coefficients / inverse.diagonal()[:, None]
        adjoints = 2 * scored[:, None] * residuals / inverse.diagonal()[:, None]
        derivative = (inverse * (adjoints * residuals).sum(axis=1)) @ inverse
    else:
        residuals, adjoints, derivative = np.zeros_like(y), np.zeros_like(y), np.zeros_like(inverse)
        for test in tests:
            block = np.linalg.inv(inverse[np.ix_(test, test)])
            residuals[test] = block @ coefficients[test]
            adjoints[test] = block @ (2 * scored[test, None] * residuals[test])
            derivative += (inverse[:, test] @ adjoints[test]) @ (residuals[test].T @ inverse[test])
    error = float(scored @ np.square(residuals).sum(axis=1))
    return error, derivative - (inverse @ adjoints) @ coefficients.T
