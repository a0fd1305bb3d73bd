"""Ridge coefficients for many penalties, for a third of the cost of an eigendecomposition.

The Gram matrix is only reduced to tridiagonal form, in which each penalty is a linear-time solve.
"""

from typing import Literal

import numpy as np
from scipy.linalg import lapack

from tradeoff.base.arrays import Floats
from tradeoff.solvers.squares import gram

_LAPACK_BLOCK = 32  # workspace for each column, so that LAPACK can use its blocked routines


def ridge_coefficients(sums: gram.Gram, penalty: Floats, alphas: Floats) -> Floats | None:
    """Ridge coefficients, (columns, alphas, targets), or None if another route must give them.

    This one needs a free constant as the first column, a penalty on every other, and a condition
    number within `gram.MOST_CONDITION`.
    """
    if penalty[0] or not ((penalty[1:] > 0) & (penalty[1:] < np.inf)).all():
        return None
    scales, means = penalty[1:] ** -0.5, sums.inner[0, 1:] / sums.inner[0, 0]
    centred = sums.inner[1:, 1:] - np.outer(means, sums.inner[0, 1:])
    centred *= scales
    centred *= scales[:, None]
    count, work = len(scales), _LAPACK_BLOCK * (len(scales) + len(alphas) * len(sums.total))
    packed, diagonal, off_diagonal, factors, _ = lapack.dsytrd(
        centred.T, lower=1, lwork=work, overwrite_a=1
    )
    size = max(diagonal.max() + 2 * abs(off_diagonal).max(), (sums.squares()[1:] * scales**2).max())
    # This factorisation fails if the least eigenvalue plus alpha is under size / MOST_CONDITION.
    if lapack.dpttrf(diagonal + alphas.min() - size / gram.MOST_CONDITION, off_diagonal)[2]:
        return None
    reflectors = np.asfortranarray(packed[1:, :-1])

    def rotated(vectors: Floats, way: Literal["T", "N"]) -> Floats:
        """Qᵀ·vectors ("T") or Q·vectors ("N") in place, where Q made the matrix tridiagonal."""
        vectors[1:] = lapack.dormqr("L", way, reflectors, factors, vectors[1:], work)[0]
        return vectors

    right = rotated((sums.cross[1:] - np.outer(means, sums.cross[0])) * scales[:, None], "T")
    # The systems of all penalties are solved as one long one, with zeros where they join.
    joined = np.tile(np.append(off_diagonal, 0), len(alphas))[:-1]
    solved = lapack.dptsv(
        np.add.outer(alphas, diagonal).ravel(), joined, np.tile(right, (len(alphas), 1))
    )[2]
    by_column = solved.reshape(len(alphas), count, -1).swapaxes(0, 1).reshape(count, -1)
    slopes = (rotated(by_column, "N") * scales[:, None]).reshape(count, len(alphas), -1)
    intercepts = sums.cross[0] / sums.inner[0, 0] - np.tensordot(means, slopes, 1)
    return np.concatenate([intercepts[None], slopes])
