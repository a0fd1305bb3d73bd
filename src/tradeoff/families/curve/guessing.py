"""Starting values for a typed formula, where the user gives none."""

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.families.curve.equation import Equation

_TRIALS = 300
_ROWS = 100  # enough to tell a promising start from a poor one
_KEPT = 6


def guesses(
    equation: Equation, y: Floats, weights: Floats, given: Floats, lows: Floats, highs: Floats
) -> Floats:
    """The best of many trials, as (starts, parameters). `given` is NaN where there is no start.

    Parameters that enter linearly are solved for. The others are tried at sizes that the data
    suggest: those of the features, their reciprocals, that of y, and 1.
    """
    rows = spaced_rows(next(iter(equation.features.values())))
    features = {name: column[rows] for name, column in equation.features.items()}
    some = Equation(equation.text, equation.parameters, features)
    with np.errstate(all="ignore"):
        drawn = _trials(list(features.values()), y[rows], lows, highs)
    trials, open_ = np.where(np.isnan(given), drawn, given), np.isnan(given) & (lows < highs)
    return best_trials(some, y[rows], weights[rows], trials, open_, lows, highs)


def spaced_rows(x: Floats) -> Ints:
    """A few rows that span x."""
    places = np.linspace(0, len(x) - 1, min(len(x), _ROWS)).astype(int)
    return np.argsort(x, kind="stable")[places]


def best_trials(
    equation: Equation,
    y: Floats,
    weights: Floats,
    trials: Floats,
    open_: Bools,
    lows: Floats,
    highs: Floats,
) -> Floats:
    """The best few trials, once the `open_` parameters that enter linearly have been solved for."""
    names, roots, trials = list(equation.parameters), np.sqrt(weights), trials.copy()
    linear = [names.index(name) for name in equation.linear_among(np.array(names)[open_].tolist())]
    with np.errstate(all="ignore"):
        trials[:, linear] = 0
        trials = np.unique(trials, axis=0)
        if linear:
            trials[:, linear] = _solved(equation, trials, linear, y, roots)
        trials = np.clip(trials, lows, highs)
        squares = np.square((equation(trials.T[:, :, None]) - y) * roots).sum(axis=1)
    best = np.argsort(squares, kind="stable")[:_KEPT]
    return trials[best[np.isfinite(squares[best])]]


def _trials(features: list[Floats], y: Floats, lows: Floats, highs: Floats) -> Floats:
    """(trials, parameters). They are the same at every call, so that a fit has no seed."""
    rng, shape = np.random.default_rng(0), (_TRIALS, len(lows))
    cells = rng.choice(np.concatenate(features), shape)
    spans = rng.choice([np.ptp(each) for each in features], shape)
    factors = np.exp(rng.normal(size=shape)) * rng.choice([1, 1, 1, -1], shape)
    sizes = [np.ones(shape), cells, 1 / cells, spans / 5, 5 / spans, rng.choice(y, shape)]
    kinds = [cells, *(size * factors for size in sizes)]
    trials = np.choose(rng.integers(len(kinds), size=shape), kinds)
    trials = np.where(np.isfinite(trials), trials, 1)
    spread = lows + (highs - lows) * rng.uniform(size=shape)
    mirrored = np.where(trials < lows, 2 * lows - trials, 2 * highs - trials)
    inside = (lows <= trials) & (trials <= highs)
    return np.where(inside, trials, np.where(np.isfinite(spread), spread, mirrored))


def _solved(
    equation: Equation, trials: Floats, linear: list[int], y: Floats, roots: Floats
) -> Floats:
    """The best values of the `linear` parameters for each trial, in which they are 0."""
    rest = equation(trials.T[:, :, None])
    units = np.eye(trials.shape[1])[linear]
    columns = np.stack([equation((trials + unit).T[:, :, None]) - rest for unit in units], axis=-1)
    columns *= roots[:, None]
    lengths = np.hypot.reduce(columns, axis=1, keepdims=True)
    columns = np.nan_to_num(columns / lengths, posinf=0, neginf=0)
    found = np.linalg.pinv(columns, 1e-10) @ ((y - rest) * roots)[:, :, None]
    return np.nan_to_num(found[:, :, 0] / lengths[:, 0], posinf=0, neginf=0)
