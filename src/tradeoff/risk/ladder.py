"""The parts of the error against complexity, from the user's own data."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tradeoff.base.types import Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family
from tradeoff.risk.parts import split_risk, variance_estimates
from tradeoff.risk.refits import Refits

_STEPS = 12


def ladder(family: Family, data: Dataset, candidate: Params, most: int = _STEPS) -> list[Params]:
    """Candidates that differ from this one in the hyperparameter that sets complexity.

    The values are the family's own or, where it fixes one, those that the data would suggest.
    """
    space = family.dimensions(data)
    varying = [name for name in space if space[name].varies and "[" not in name]
    name = next((n for n in (*family.swept, *varying) if n in varying), family.complexity)
    if name not in space:
        return [candidate]
    if not space[name].varies:
        space = replace(family, **{name: None}).dimensions(data)
    grid = space[name].grid
    if space[name].numeric and name in ("k", "min_leaf"):  # these matter by their ratio
        places = np.geomspace(1, len(grid), most) - 1
    else:
        places = np.linspace(0, len(grid) - 1, most)
    values = [grid[index] for index in np.unique(places.round().astype(int))]
    values += [candidate[name]] * (candidate[name] not in values)
    return [candidate | {name: v} for v in (sorted(values) if space[name].numeric else values)]


def parts_along(data: Dataset, steps: list[Params], refits: Refits, noise: float) -> pd.DataFrame:
    """A row for each candidate. They share the one estimate of the noise."""
    means = {}
    for name, values in refits.columns.items():
        weights = data.weights @ np.isfinite(values)
        means[name] = data.weights @ np.nan_to_num(values) / np.where(weights, weights, np.nan)
    variance = np.median(variance_estimates(means, refits.trained, refits.swap), axis=0)
    variance = np.minimum(variance, np.maximum(means["whole"] - noise, 0))
    parts = split_risk(means, variance, np.array(noise), refits.trained, known=True)
    bias2, variance, floor = parts.at(1)
    return pd.DataFrame(steps).assign(
        bias2=bias2, variance=variance, noise=floor, risk=parts.risk()
    )
