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
from scipy.spatial.distance import cdist

from tradeoff.base.blocks import BLOCK_CELLS, blocks
from tradeoff.base.types import Bools, Floats, Ints
from tradeoff.linalg.svd import svd


def gaussian(left: Floats, right: Floats) -> Floats:
    """exp(−‖a − b‖²/2). Exact differences, unless the columns are too many for that."""
    if left.shape[1] <= 32:
        squares = cdist(left, right, "sqeuclidean")
    else:
        squares = np.square(left).sum(axis=1)[:, None] - 2 * left @ right.T
        squares += np.square(right).sum(axis=1)
    squares *= -0.5
    return np.exp(np.clip(squares, -200, 0, out=squares), out=squares)


def scale_gradient(weighted: Floats, points: Floats) -> Floats:
    """The derivative of Σ Q∘K by the log of each column's length scale, from `weighted` = Q∘K."""
    margins = weighted.sum(axis=0) + weighted.sum(axis=1)
    return margins @ np.square(points) - 2 * np.einsum("ij,ij->j", points, weighted @ points)


@dataclass(frozen=True)
class Dual:
    """For penalty c, G = `vectors`·diag(`gains`[:, c])·`vectors`ᵀ."""

    vectors: Floats
    gains: Floats
    sound: Bools  # for each penalty, whether it stands clear of the kernel's rounding

    @classmethod
    def of(cls, kernel: Floats, roots: Floats, alphas: Floats) -> "Dual":
        """Overwrites `kernel`."""
        kernel *= np.outer(roots, roots)
        size, unit = np.trace(kernel), roots / np.linalg.norm(roots)
        pull = kernel @ unit
        # The constant becomes an eigenvector with a value that sets it apart.
        pull -= unit * (unit @ pull + (size if len(alphas) == 1 else -size)) / 2
        kernel -= np.column_stack([unit, pull]) @ np.vstack([pull, unit])
        if len(alphas) == 1 and alphas[0] > 1e-13 * size:
            kernel[np.diag_indices_from(kernel)] += alphas[0]
            vectors = lapack.dtrtri(lapack.dpotrf(kernel.T, overwrite_a=True)[0], overwrite_c=True)[
                0
            ]
            vectors -= np.outer(unit, unit @ vectors)
            return cls(vectors, np.ones((len(unit), 1)), np.ones(1, dtype=bool))
        values, vectors = np.linalg.eigh(kernel)
        kept = slice(None, -1) if len(alphas) == 1 else slice(1, None)
        values = np.maximum(values[kept], 0)
        sound = values.min(initial=size) + alphas > 1e-13 * size
        return cls(vectors[:, kept], 1 / (values[:, None] + np.where(sound, alphas, size)), sound)

    def apply(self, y: Floats) -> Floats:
        """Gy, (rows, penalties, targets)."""
        scores = self.gains[:, :, None] * (self.vectors.T @ y)[:, None, :]
        return np.tensordot(self.vectors, scores, 1)

    def diagonal(self) -> Floats:
        """(rows, penalties)."""
        return np.square(self.vectors) @ self.gains

    @cached_property
    def _bands(self) -> list[tuple[slice, Floats, Floats]]:
        """Runs of eigenvalues, each with its gains as a product of two thin factors.

        Among neighbouring eigenvalues, the gains of all penalties span only a few directions.
        """
        bands = []
        for span in blocks(len(self.gains), BLOCK_CELLS, least=128):
            largest = self.gains[span].max(axis=0)
            left, values, right = svd(self.gains[span] / largest)
            kept = values > 1e-15 * values[0]
            bands.append((span, left[:, kept], (right[:, kept] * values[kept]) * largest[:, None]))
        return bands

    def _blocks(self, rows: Floats) -> Iterable[Floats]:
        """G_BB for each penalty, from the block's rows of the `vectors`."""
        count, size = self.gains.shape[1], len(rows)
        shapes = sum(left.shape[1] for _, left, _ in self._bands)
        if 2 * shapes >= count * len(self._bands) or (shapes + count) * size**2 > 2e7:
            return (
                scaled @ scaled.T for scaled in (rows * roots for roots in np.sqrt(self.gains.T))
            )
        products = np.empty((shapes, size, size))
        each = ((rows[:, span], shape) for span, left, _ in self._bands for shape in left.T)
        for product, (part, shape) in zip(products, each, strict=True):
            np.matmul(part * shape, part.T, out=product)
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
    dual: Dual, y: Floats, tests: list[Ints] | None, scored: Floats
) -> tuple[float, Floats]:
    """The `scored` rows' held-out error at one penalty, and its derivative by each entry of the
    weighted kernel. No `tests` means every row on its own.
    """
    inverse = (dual.vectors * dual.gains[:, 0]) @ dual.vectors.T
    coefficients = inverse @ y
    if tests is None:
        residuals = coefficients / inverse.diagonal()[:, None]
        pulls = 2 * scored[:, None] * residuals / inverse.diagonal()[:, None]
        derivative = (inverse * (pulls * residuals).sum(axis=1)) @ inverse
    else:
        residuals, pulls, derivative = np.zeros_like(y), np.zeros_like(y), np.zeros_like(inverse)
        for test in tests:
            block = np.linalg.inv(inverse[np.ix_(test, test)])
            residuals[test] = block @ coefficients[test]
            pulls[test] = block @ (2 * scored[test, None] * residuals[test])
            derivative += (inverse[:, test] @ pulls[test]) @ (residuals[test].T @ inverse[test])
    error = float(scored @ np.square(residuals).sum(axis=1))
    return error, derivative - (inverse @ pulls) @ coefficients.T
