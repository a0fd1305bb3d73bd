"""Other values of a typed formula's parameters that give the very same curve.

Two rates or two peaks may trade places, and a width that is squared may change its sign. No rows
can tell such fits apart, so which one a search ends at is chance.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.families.curve.equation import Equation
from tradeoff.families.curve.fitting import CurveFit, CurveSetup
from tradeoff.families.curve.guessing import best_trials, guesses, spaced_rows
from tradeoff.families.curve.residuals import WeightedResiduals
from tradeoff.solvers.curves.nonlinear import SCOUTING, minimise

_SAME_CURVE = 1e-9  # curves are the same if they differ by less than this share of their range
# Two solutions are distinct if the curve halfway between them differs by more than this share.
_OTHER_CURVE = 1e-6
_SEARCH = SCOUTING._replace(offset=1e-12)  # near an exact fit, polishing gains all the digits


def equal_fit(setup: CurveSetup, fitted: CurveFit, X: Floats) -> Floats | None:
    """Such values within the bounds, if a search finds any. `X` holds the formula's features."""
    if setup.named or "undetermined" in fitted.statuses:  # then they are endless, and said to be
        return None
    whole, some = setup.equation(X), setup.equation(X[spaced_rows(X[:, 0])])
    curve, y = whole(fitted.values), some(fitted.values)
    problem = WeightedResiduals(some, y, np.ones(len(y)))

    def gap(values: Floats) -> float:
        return float(np.nan_to_num(abs(whole(values) - curve).max() / np.ptp(curve), nan=np.inf))

    with np.errstate(all="ignore"):
        for start in _starts(setup, fitted.values, some, y):
            found = minimise(problem, start, setup.lows, setup.highs, _SEARCH)
            if not found or gap(found.values) > _SAME_CURVE:
                continue
            if gap((found.values + fitted.values) / 2) > _OTHER_CURVE:
                return found.values
    return None


def _starts(setup: CurveSetup, values: Floats, equation: Equation, y: Floats) -> Iterator[Floats]:
    """The likeliest swaps of two values, then of changed signs, then the usual guesses."""
    bounds, weights = (setup.lows, setup.highs), np.ones(len(y))
    free = setup.lows < setup.highs
    linear = equation.linear_among(np.array(setup.parameters)[free].tolist())
    if not (nonlinear := [k for k in np.flatnonzero(free) if setup.parameters[k] not in linear]):
        return
    pairs = list(combinations(nonlinear, 2))
    swaps = np.tile(values, (len(pairs), 1))
    for trial, (first, second) in zip(swaps, pairs, strict=True):
        trial[[first, second]] = values[[second, first]]
    for trials in swaps, values * (1 - 2 * np.eye(len(values))[nonlinear]):
        if len(trials):
            yield from best_trials(equation, y, weights, trials, free, *bounds)
    yield from guesses(equation, y, weights, np.full(len(values), np.nan), *bounds)
