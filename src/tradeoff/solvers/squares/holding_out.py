"""Holding rows out of penalised least squares without another pass over the rest.

A fold is left out by adding up the other folds' sufficient statistics, and a single row by its
leverage.

`projected` is the weighted design times the spectrum's directions, (rows, rank). Residuals are
(rows, candidates, targets), and NaN marks a row that the caller must refit.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.solvers.squares.spectrum import Spectrum

_LEAST_PENALISED_SHARE = 1e-8  # a row with less is fitted by the free directions alone


def complements(parts: Sequence[Any], outside: Any = None) -> Iterator[Any]:
    """For each part in turn, `outside` plus all the others, in K log K additions.

    Nothing is subtracted, so a fold with a huge value leaves no trace in its own training set.
    """
    if len(parts) == 1:
        yield outside
        return
    first, second = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    for half, other in ((first, second), (second, first)):
        yield from complements(half, reduce(add, other if outside is None else [outside, *other]))


def shortcut_residuals(projected: Floats, y: Floats, spectrum: Spectrum, least: float) -> Floats:
    """Leave-one-out residuals as e / (1 − leverage), where e is the training residual.

    1 − leverage loses its digits near 0, so a row for which it is under `least` gets NaN.
    """
    residuals = np.tensordot(projected, spectrum.scores(), 1)
    np.subtract(y[:, None, :], residuals, out=residuals)
    one_minus_leverage = np.square(projected) @ spectrum.gains
    np.subtract(1, one_minus_leverage, out=one_minus_leverage)
    one_minus_leverage[one_minus_leverage.min(axis=1) < least] = np.nan
    residuals /= one_minus_leverage[:, :, None]
    return np.asarray(residuals)


def interpolating_residuals(projected: Floats, spectrum: Spectrum) -> Floats:
    """Leave-one-out residuals when there are as many directions as rows.

    Both e and 1 − leverage then carry a factor alpha. Cancelling it leaves no subtraction, and a
    formula that holds for alpha = 0 too.
    """
    penalised = projected[:, spectrum.free :]
    eigenvalues = np.square(penalised).sum(axis=0)
    numerator = np.tensordot(penalised / eigenvalues, spectrum.scores()[spectrum.free :], 1)
    shares = np.square(penalised) / eigenvalues
    one_minus_leverage = shares @ spectrum.gains[spectrum.free :]
    one_minus_leverage[
        (one_minus_leverage <= 0) | (shares.sum(axis=1) < _LEAST_PENALISED_SHARE)[:, None]
    ] = np.nan
    return np.asarray(numerator / one_minus_leverage[:, :, None])
