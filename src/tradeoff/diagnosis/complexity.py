"""The parts of the error against complexity, from the user's own data."""

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Params
from tradeoff.base.errors import TradeoffError
from tradeoff.data.dataset import Dataset
from tradeoff.diagnosis.curve import LearningCurve
from tradeoff.diagnosis.refits import Refits
from tradeoff.diagnosis.variance import variance_estimates
from tradeoff.families.family import Family
from tradeoff.runtime.fingerprint import fingerprint

_MOST_STEPS = 12  # points on the curve, besides the candidate's own

# A neighbour's value, over the candidate's. A fit's cost grows with its rounds or its degree, so
# those are at most doubled.
_GROWING_FACTORS = 0.25, 0.5, 0.75, 1.5, 2
_STIFFENING_FACTORS = 0.25, 0.5, 2, 4, 8
_SMALL_COUNT = 4  # up to this value, the next two whole numbers are neighbours too
# How many penalties are spread over the default grid, as one may be wrong by many powers of ten.
_PENALTIES = 6


def complexity_steps(
    family: Family, data: Dataset, candidate: Params, most: int = _MOST_STEPS
) -> list[Params]:
    """Candidates that differ from this one in the hyperparameter that sets complexity.

    The values are the family's own or, where it fixes one, those that the data would suggest.
    """
    space = family.dimensions(data)
    varying = [name for name in space if space[name].varies and not space[name].per_feature_of]
    name = next((n for n in (*family.swept, *varying) if n in varying), family.main_hyperparameter)
    if name not in space:
        return [candidate]
    if not space[name].varies:
        space = family.with_values({name: None}).dimensions(data)
    grid = space[name].grid
    if any(hyper.name == name and hyper.by_ratio for hyper in family.hyperparameters):
        places = np.geomspace(1, len(grid), most) - 1
    else:
        places = np.linspace(0, len(grid) - 1, most)
    values = [grid[index] for index in np.unique(places.round().astype(int))]
    if fingerprint(candidate[name]) not in map(fingerprint, values):
        values.append(candidate[name])
    if space[name].numeric:
        values.sort()
    return [candidate | {name: value} for value in values]


def neighbours(family: Family, data: Dataset, candidate: Params) -> tuple[str, list[float]]:
    """The hyperparameter that sets complexity, and a few other values that are cheap to fit."""
    name = next((n for n in (family.main_hyperparameter, *family.swept) if n in candidate), "")
    hyper = next((each for each in family.hyperparameters if each.name == name), None)
    if hyper is None:
        return name, []
    try:
        space = family.fixed(candidate).with_values({name: None}).dimensions(data)
    except TradeoffError:  # the default values are past a limit on this table
        return name, []
    if name not in space:
        return name, []
    own, grid = candidate[name], np.sort(space[name].grid)
    if name not in family.swept:  # each value is a fit of its own, so take one on either side
        values = np.append(grid[grid < own][-1:], grid[grid > own][:1])
    elif hyper.stiffens and not hyper.integer:
        values = grid[np.linspace(0, len(grid) - 1, _PENALTIES + 2)[1:-1].astype(int)]
    else:
        values = own * np.array(_STIFFENING_FACTORS if hyper.stiffens else _GROWING_FACTORS)
        if own <= _SMALL_COUNT:
            values = np.append(values, [own + 1, own + 2])
        values = np.clip(values, grid[0], grid[-1])
    rounded = {round(v) if hyper.integer else float(f"{v:.2g}") for v in values.tolist()}
    return name, sorted(rounded - {own})


def parts_along(data: Dataset, steps: list[Params], refits: Refits, noise: float) -> pd.DataFrame:
    """Bias², variance, noise and risk, in a row for each of the `steps`, given one `noise`."""
    means = {}
    for name, values in refits.columns.items():
        weights = data.given_weights() @ np.isfinite(values)
        means[name] = data.weights @ np.nan_to_num(values) / np.where(weights, weights, np.nan)
    variance = np.median(variance_estimates(means, refits.trained, refits.swap), axis=0)
    variance = np.minimum(variance, np.maximum(means["whole"] - noise, 0))
    floor = np.where(np.isnan(variance), np.nan, noise)  # a failed candidate has no parts
    curve = LearningCurve.measured(means["whole"], variance, floor, means["half"], means["halves"])
    curve = curve.at(1 / refits.trained)
    return pd.DataFrame(steps).assign(
        bias2=curve.bias2, variance=curve.variance, noise=curve.noise, risk=curve.risk
    )
