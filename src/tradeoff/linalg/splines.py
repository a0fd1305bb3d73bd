"""Natural cubic splines on [0, 1], in coordinates whose roughness penalty is a plain ridge."""

import numpy as np
from scipy import linalg

from tradeoff.base.types import Floats, Ints


def _padded(knots: Floats) -> Floats:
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


def unit_roughness(knots: Floats) -> Floats:
    """Curves with ∫f″g″ = 0 between any two and ∫f″² = 1, as (2 + knots + 2, knots − 2).

    A column holds the slopes at 0 and at 1, then the B-spline coefficients. It is built by
    integrating f″ twice, which stays accurate for knots that nearly coincide; the usual penalty
    matrix grows as their distance⁻³.
    """
    gaps = np.diff(knots)
    mass = np.diag((gaps[:-1] + gaps[1:]) / 3) + np.diag(gaps[1:-1] / 6, 1)
    inside = linalg.solve_triangular(linalg.cholesky(mass), np.eye(len(mass)))
    bends = np.pad(inside, ((1, 1), (0, 0)))
    padded = _padded(knots)
    slopes = _integral(bends, (padded[4:-2] - padded[2:-4]) / 2)
    widths = (padded[4:-1] - padded[1:-4]) / 3
    curves = _integral(slopes, widths)
    # A line costs no roughness. Taking the nearest one out spares a later cancellation.
    line = np.column_stack([np.ones(len(curves)), np.append(0, widths.cumsum())])
    trend = np.linalg.lstsq(line, curves, rcond=None)[0]
    return np.vstack([slopes[[0, -1]] - trend[1], curves - line @ trend])


def _integral(coefficients: Floats, widths: Floats) -> Floats:
    return np.pad((coefficients * widths[:, None]).cumsum(axis=0), ((1, 0), (0, 0)))


def penalty_for(strengths: Floats, freedom: Floats) -> Floats:
    """The penalties λ at which Σ s/(s + λ) over the `strengths` s equals each `freedom`."""
    if not len(strengths):
        return np.full(len(freedom), np.inf)
    low = np.full(len(freedom), np.log(strengths.min()) - 40)
    high = np.full(len(freedom), np.log(strengths.max()) + 40)
    for _ in range(56):
        middle = (low + high) / 2
        rough = (strengths / (strengths + np.exp(middle)[:, None])).sum(axis=1) > freedom
        low, high = np.where(rough, middle, low), np.where(rough, high, middle)
    return np.where(freedom <= 0, np.inf, np.where(freedom >= len(strengths), 0, np.exp(low)))
