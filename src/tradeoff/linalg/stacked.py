"""Least squares for many small designs at once."""

import numpy as np

from tradeoff.base.types import Bools, Floats


def nested_fits(design: Floats, y: Floats) -> tuple[Floats, Floats, Bools]:
    """Fits of every leading block of columns, by Gram-Schmidt on [design y], which is as stable.

    `design` is (columns, rows, sets) and `y` is (targets, rows, sets); the sets run along the last
    axis so that every step is one long vector operation. Returns the coefficients (last column,
    columns, targets, sets), the sums of squared residuals (last column, sets), and which sets were
    well enough conditioned to trust.
    """
    count = len(design)
    work = np.concatenate([design, y])
    lengths = np.einsum("crs,crs->cs", design, design)
    inverse = np.zeros((count, count, work.shape[2]))  # by columns
    inverse[range(count), range(count)] = 1
    coefficients = np.empty((count, count, len(y), work.shape[2]))
    errors = np.empty((count, work.shape[2]))
    trusted = np.ones(work.shape[2], dtype=bool)
    with np.errstate(all="ignore"):
        for index, column in enumerate(work[:count]):
            square = np.einsum("rs,rs->s", column, column)
            overlaps = np.einsum("crs,rs->cs", work[index + 1 :], column) / square
            for later, overlap in zip(work[index + 1 :], overlaps, strict=True):
                later -= overlap * column
            direction = inverse[index, : index + 1]
            inverse[index + 1 :, : index + 1] -= overlaps[: count - index - 1, None] * direction
            coefficients[index] = coefficients[index - 1] if index else 0
            coefficients[index, : index + 1] += direction[:, None] * overlaps[count - index - 1 :]
            errors[index] = np.einsum("trs,trs->s", work[count:], work[count:])
            trusted &= square > 1e-18 * np.einsum("cs,cs->s", direction**2, lengths[: index + 1])
    return coefficients, errors, trusted
