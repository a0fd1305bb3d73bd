"""Kernel ridge regression with a free intercept, in the dual.

Everything follows from one matrix G: the inverse of the weighted kernel plus alpha, on the vectors
orthogonal to the constant. The dual coefficients are Gy, the residuals alpha·Gy, and a held-out
block B has the residuals (G_BB)⁻¹(Gy)_B. All vectors here carry the root of the row's weight.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import cdist

from tradeoff.base.types import Bools, Floats, Ints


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

    def held_out(self, block: Ints, coefficients: Floats) -> Floats:
        """The block's residuals when it is left out, from `coefficients` = Gy."""
        rows, out = self.vectors[block], np.empty_like(coefficients[block])
        scaled = np.empty_like(rows)
        for index, roots in enumerate(np.sqrt(self.gains.T)):
            np.multiply(rows, roots, out=scaled)
            _, solution, failed = lapack.dposv((scaled @ scaled.T).T, coefficients[block, index])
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
