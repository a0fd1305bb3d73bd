"""Ridge coefficients for many penalties, for a third of the cost of an eigendecomposition.

The Gram matrix is only reduced to tridiagonal form, in which each penalty is a linear-time solve.
"""

import numpy as np
from scipy.linalg import lapack

from tradeoff.base.types import Floats
from tradeoff.linalg import gram


def ridge_coefficients(sums: gram.Gram, penalty: Floats, alphas: Floats) -> Floats | None:
    """(columns, alphas, targets), the first column being a free constant; None if it is unsafe."""
    scales, means = penalty[1:] ** -0.5, sums.inner[0, 1:] / sums.inner[0, 0]
    centred = sums.inner[1:, 1:] - np.outer(means, sums.inner[0, 1:])
    centred *= scales
    centred *= scales[:, None]
    count, work = len(scales), 32 * (len(scales) + len(alphas) * len(sums.total))
    packed, diagonal, beside, factors, _ = lapack.dsytrd(
        centred.T, lower=1, lwork=work, overwrite_a=1
    )
    size = max(diagonal.max() + 2 * abs(beside).max(), (sums.squares()[1:] * scales**2).max())
    if lapack.dpttrf(diagonal + alphas.min() - size / gram.MOST_CONDITION, beside)[2]:
        return None
    reflectors = np.asfortranarray(packed[1:, :-1])

    def turned(vectors: Floats, way: str) -> Floats:
        vectors[1:] = lapack.dormqr("L", way, reflectors, factors, vectors[1:], work)[0]
        return vectors

    right = turned((sums.cross[1:] - np.outer(means, sums.cross[0])) * scales[:, None], "T")
    besides = np.tile(np.append(beside, 0), len(alphas))[:-1]  # one long system holds them all
    solved = lapack.dptsv(
        np.add.outer(alphas, diagonal).ravel(), besides, np.tile(right, (len(alphas), 1))
    )[2]
    by_column = solved.reshape(len(alphas), count, -1).swapaxes(0, 1).reshape(count, -1)
    slopes = (turned(by_column, "N") * scales[:, None]).reshape(count, len(alphas), -1)
    intercepts = sums.cross[0] / sums.inner[0, 0] - np.tensordot(means, slopes, 1)
    return np.concatenate([intercepts[None], slopes])
