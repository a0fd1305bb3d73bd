"""Singular values that stay accurate when rows or columns differ in scale by many orders."""

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from tradeoff.base.arrays import Floats

_RESOLVED_VALUE = 1e-5  # relative to the largest; a plain SVD gives such a value eleven digits


def svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Thin U, s and V (not transposed), with errors relative to the largest singular value."""
    try:
        left, values, right = np.linalg.svd(matrix, full_matrices=False)
    except np.linalg.LinAlgError:  # divide and conquer fails to converge on rare matrices
        left, values, right = linalg.svd(matrix, full_matrices=False, lapack_driver="gesvd")
    return left, values, right.T


def graded_svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """As `svd`, but a Jacobi method resolves small singular values that are due to scaling."""
    left, values, right = svd(matrix)
    if not len(values) or values[-1] > _RESOLVED_VALUE * values[0]:
        return left, values, right
    wide = matrix.shape[0] < matrix.shape[1]
    # joba=2 allows for scaling of both rows and columns; jobu=jobv=0 ask for thin U and V.
    values, left, right, work, _, _ = lapack.dgejsv(
        matrix.T if wide else matrix, joba=2, jobu=0, jobv=0, jobr=0, jobt=0, jobp=0
    )
    values = values * (work[0] / work[1])  # LAPACK returns them scaled
    return (right, values, left) if wide else (left, values, right)
