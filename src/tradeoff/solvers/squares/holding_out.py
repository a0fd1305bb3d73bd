"""Holding rows out of penalised least squares without another pass over the rest.

A fold is left out by adding up the other folds' summaries, and a single row by its leverage.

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


def shortcut_residuals(
    projected: Floats, y: Floats, spectrum: Spectrum, least_slack: float
) -> Floats:
    """Leave-one-out residuals as e / (1 − leverage), where e is the training residual.

    The slack, 1 − leverage, loses its digits near 0, so rows under `least_slack` get NaN.
    """
    residuals = np.tensordot(projected, spectrum.scores(), 1)
    np.subtract(y[:, None, :], residuals, out=residuals)
    slack = np.square(projected) @ spectrum.gains
    np.subtract(1, slack, out=slack)
    slack[slack.min(axis=1) < least_slack] = np.nan
    residuals /= slack[:, :, None]
    return np.asarray(residuals)


def interpolating_residuals(projected: Floats, spectrum: Spectrum) -> Floats:
    """Leave-one-out residuals when there are as many directions as rows.

    Both e and 1 − leverage then carry a factor alpha. Cancelling it leaves no subtraction, and a
    formula that holds for alpha = 0 too.
    """
    penalised = projected[:, spectrum.free :]
    strengths = np.square(penalised).sum(axis=0)
    numerator = np.tensordot(penalised / strengths, spectrum.scores()[spectrum.free :], 1)
    shares = np.square(penalised) / strengths
    slack = shares @ spectrum.gains[spectrum.free :]
    slack[(slack <= 0) | (shares.sum(axis=1) < _LEAST_PENALISED_SHARE)[:, None]] = np.nan
    return np.asarray(numerator / slack[:, :, None])
