"""Kernels that depend only on the distance r between two points."""

from typing import Literal, get_args

import numpy as np
from scipy.linalg import lapack
from scipy.spatial.distance import cdist

from tradeoff.base.arrays import Floats

Shape = Literal["gaussian", "laplace", "matern"]
SHAPES: tuple[Shape, ...] = get_args(Shape)

_FEW_COLUMNS = 4  # up to this many, exact distances cost no more than a matrix product
_MOST_EXACT_COLUMNS = 32  # with more, they cost too much even where a product loses digits
_FAR_OUT = 300  # a point whose squared length, in length scales, is larger lies far out
_LEAST_EXPONENT = -200  # keeps the kernel clear of underflow
_SAME_POINT = 1e-6  # a distance below which the Laplace kernel, which has a cusp, has no slope


def squared_distances(left: Floats, right: Floats, smooth: bool = False) -> Floats:
    """(left rows, right rows).

    A matrix product is much faster, but rounds each square by about 1e-16 of its points' squared
    lengths. A kernel that is `smooth` at r = 0 does not feel that, unless points lie far out.
    """
    lefts, rights = np.square(left).sum(axis=1), np.square(right).sum(axis=1)
    near = smooth and max(lefts.max(initial=0), rights.max(initial=0)) < _FAR_OUT
    if left.shape[1] <= (_FEW_COLUMNS if near else _MOST_EXACT_COLUMNS):
        return cdist(left, right, "sqeuclidean")
    extended = np.column_stack([-2 * left, lefts, np.ones(len(left))])
    squares = extended @ np.column_stack([right, np.ones(len(right)), rights]).T
    return np.maximum(squares, 0, out=squares)


def _decay(exponents: Floats) -> Floats:
    """exp(−exponents), in place."""
    np.minimum(exponents, -_LEAST_EXPONENT, out=exponents)
    return np.exp(np.negative(exponents, out=exponents), out=exponents)


def radial(shape: Shape, left: Floats, right: Floats) -> Floats:
    """exp(−r²/2), exp(−r), or Matérn's (1 + √3·r)·exp(−√3·r), which lies between them."""
    squares = squared_distances(left, right, smooth=shape != "laplace")
    if shape == "gaussian":
        squares *= 0.5
        return _decay(squares)
    distances = np.sqrt(squares, out=squares)
    if shape == "laplace":
        return _decay(distances)
    distances *= np.sqrt(3)
    rising = np.minimum(distances, -_LEAST_EXPONENT) + 1
    rising *= _decay(distances)
    return rising


def fit_slopes(shape: Shape, points: Floats, coefficients: Floats) -> Floats:
    """The gradient of Σ coefficient·kernel at each point, for one target, up to a constant."""
    squares = squared_distances(points, points)
    if shape == "gaussian":
        steepness = _decay(squares / 2)  # −(the kernel's derivative by r) / r
    elif shape == "matern":
        steepness = _decay(np.sqrt(3 * squares))
    else:
        distances = np.sqrt(squares)
        steepness = _decay(distances.copy()) / np.where(distances > _SAME_POINT, distances, np.inf)
    pulls = steepness @ (coefficients[:, None] * points)
    return pulls - (steepness @ coefficients)[:, None] * points


def dual_fit(kernel: Floats, y: Floats, weights: Floats, alpha: float) -> Floats | None:
    """Kernel ridge by one Cholesky factor: the free intercept, then each point's coefficient.

    The result is (1 + points, targets), or None if `alpha` is lost in the kernel's rounding.
    """
    matrix = kernel.copy()
    matrix[np.diag_indices_from(matrix)] += alpha / weights
    right = np.column_stack([np.ones(len(y)), y])
    _, solved, failed = lapack.dposv(matrix.T, right, lower=True, overwrite_a=True)
    if failed:
        return None
    intercept = solved[:, 1:].sum(axis=0) / solved[:, 0].sum()
    return np.vstack([intercept, solved[:, 1:] - np.outer(solved[:, 0], intercept)])
