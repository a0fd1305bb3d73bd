"""Least squares for many small designs at once."""

from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Bools, Floats

# An orthogonalised column must keep this share of the squared length of the terms that cancelled
# to make it. That leaves it about seven digits.
_LEAST_REMAINDER = 1e-18


class NestedFits(NamedTuple):
    coefficients: Floats  # (last column, columns, targets, sets)
    errors: Floats  # the sums of squared residuals, (last column, sets)
    trusted: Bools  # which sets were well enough conditioned
    directions: Floats  # the coefficients of orthogonal columns, (that column, columns, sets)
    squares: Floats  # their squared lengths, (that column, sets)


def nested_fits(design: Floats, y: Floats) -> NestedFits:
    """Fits of every leading block of columns, by modified Gram-Schmidt on [design y].

    `design` is (columns, rows, sets) and `y` is (targets, rows, sets); the sets run along the last
    axis so that every step is one long vector operation.
    """
    count, sets = len(design), design.shape[2]
    work = np.concatenate([design, y])
    lengths = np.einsum("crs,crs->cs", design, design)
    overlaps = np.zeros((len(work), count, sets))  # of each column with the orthogonal ones
    directions = np.zeros((count, count, sets))  # the orthogonal columns, from the given ones
    squares, errors = np.empty((2, count, sets))
    scratch = np.empty_like(work[0])
    with np.errstate(all="ignore"):
        for index, column in enumerate(work[:count]):
            products = np.einsum("crs,rs->cs", work[index:], column)
            squares[index], overlaps[index + 1 :, index] = products[0], products[1:] / products[0]
            for later, overlap in zip(work[index + 1 :], overlaps[index + 1 :, index], strict=True):
                later -= np.multiply(overlap, column, out=scratch)
            earlier = directions[:index, :index]
            directions[index, :index] = -np.einsum("ks,kcs->cs", overlaps[index, :index], earlier)
            directions[index, index] = 1
            errors[index] = np.einsum("trs,trs->s", work[count:], work[count:])
        cancelled = np.einsum("kcs,kcs,cs->ks", directions, directions, lengths)
        coefficients = directions[:, :, None] * overlaps[count:].swapaxes(0, 1)[:, None]
        for index in range(1, count):
            coefficients[index, :index] += coefficients[index - 1, :index]
    trusted = (squares > _LEAST_REMAINDER * cancelled).all(axis=0)
    return NestedFits(coefficients, errors, trusted, directions, squares)
