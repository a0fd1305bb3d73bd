"""Natural cubic splines on [0, 1], in coordinates whose roughness penalty is a plain ridge."""

import numpy as np
from scipy import linalg

from tradeoff.base.arrays import Floats, Ints

_LOG_MARGIN = 40  # a penalty e⁴⁰ times beyond every eigenvalue acts as 0 or infinity, to rounding
_BISECTIONS = 56  # enough to narrow the log of the penalty to about its rounding


def _padded(knots: Floats) -> Floats:
    """The knots with each end repeated three more times, as cubic B-splines need."""
    return np.concatenate([[0.0] * 3, knots, [1.0] * 3])


def cubic_values(t: Floats, knots: Floats) -> tuple[Ints, list[Floats]]:
    """For each t in [0, 1], the first of the four B-splines that reach it, and their values."""
    first = np.searchsorted(knots[1:-1], t, side="right")
    padded = _padded(knots)
    behind = [t - padded[3 - order :][first] for order in range(3)]
    ahead = [padded[4 + order :][first] - t for order in range(3)]
    values = [np.ones(len(t))]
    for degree in range(1, 4):  # de Boor's recurrence
        raised, carried = [], np.zeros(len(t))
        for index, value in enumerate(values):
            back = behind[degree - 1 - index]
            share = value / (ahead[index] + back)
            raised.append(carried + ahead[index] * share)
            carried = back * share
        values = [*raised, carried]
    return first, values


def centres(knots: Floats) -> Floats:
    """The mean of each B-spline's inner knots: the coefficients that make the line t itself."""
    padded = _padded(knots)
    return (padded[1:-3] + padded[2:-2] + padded[3:-1]) / 3


def unit_roughness(knots: Floats) -> Floats:
    """Curves with ∫f″g″ = 0 between any two and ∫f″² = 1, as (2 + knots + 2, knots − 2).

    A column holds the slopes at 0 and at 1, then the B-spline coefficients. It is built by
    integrating f″ twice, which stays accurate for knots that nearly coincide; the usual penalty
    matrix grows as their distance⁻³.
    """
    gaps = np.diff(knots)
    mass = np.diag((gaps[:-1] + gaps[1:]) / 3) + np.diag(gaps[1:-1] / 6, 1)
    inside = linalg.solve_triangular(linalg.cholesky(mass), np.eye(len(mass)))
    second_derivatives = np.pad(inside, ((1, 1), (0, 0)))
    padded = _padded(knots)
    slopes = _integral(second_derivatives, (padded[4:-2] - padded[2:-4]) / 2)
    widths = (padded[4:-1] - padded[1:-4]) / 3
    curves = _integral(slopes, widths)
    # A line costs no roughness. Taking the nearest one out spares a later cancellation.
    line = np.column_stack([np.ones(len(curves)), np.append(0, widths.cumsum())])
    trend = np.linalg.lstsq(line, curves, rcond=None)[0]
    return np.vstack([slopes[[0, -1]] - trend[1], curves - line @ trend])


def _integral(coefficients: Floats, widths: Floats) -> Floats:
    """B-spline coefficients of the integral from 0, given each B-spline's area in `widths`."""
    return np.pad((coefficients * widths[:, None]).cumsum(axis=0), ((1, 0), (0, 0)))


def penalty_for(eigenvalues: Floats, df: Floats) -> Floats:
    """The penalties λ at which Σ s/(s + λ) over the `eigenvalues` s equals each `df`."""
    if not len(eigenvalues):
        return np.full(len(df), np.inf)
    low = np.full(len(df), np.log(eigenvalues.min()) - _LOG_MARGIN)
    high = np.full(len(df), np.log(eigenvalues.max()) + _LOG_MARGIN)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        too_flexible = (eigenvalues / (eigenvalues + np.exp(middle)[:, None])).sum(axis=1) > df
        low, high = np.where(too_flexible, middle, low), np.where(too_flexible, high, middle)
    return np.where(df <= 0, np.inf, np.where(df >= len(eigenvalues), 0, np.exp(low)))
