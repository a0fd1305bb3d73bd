"""Weights under a rule whose variance follows the target's level, such as 1/y².

Taken at the readings themselves, they would favour those that are low by chance, and pull every
fit down by twice the squared coefficient of variation. So they are taken at a fitted level.
Models that are compared share one set of weights, since under its own a model could lower its
error by predicting too much.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family
from tradeoff.families.linear.least_squares import LeastSquaresPath
from tradeoff.families.linear.ridge import Ridge
from tradeoff.families.linear.spline import Spline
from tradeoff.families.path import FitOptions, Path
from tradeoff.search.space import grid_points

_MOST_REFITS = 60  # a fit that suits the rows settles in under ten
_MOST_STALLS = 6  # the refits that may come no nearer, as when a curve jumps between two minima
_TOLERANCE = 1e-9  # the refits end once no weight changes by more than this share
_LOOSE_TOLERANCE = 1e-2  # if they stall, the best is still used if it came this near
_LEAST_STEP = 0.05  # the smallest share of the way to the new weights that a refit takes


def with_shared_weights(data: Dataset) -> Dataset:
    """The dataset with weights that depend on no one family, for comparing and scoring.

    The logarithms of the readings' own variances are smoothed over the features, by a ridge or an
    additive spline, whichever has the lower GCV. Ranks space a dilution series evenly.
    """
    if not (data.target.scale.precision and data.target.scale.precision.follows_target):
        return data
    logs = np.log(data.target.scale.precision.variances(data.values, data.y[:, 0]))
    numbers = [column.kind == "number" for column in data.schema.columns]
    ranks = np.where(numbers, pd.DataFrame(data.values).rank(), data.values)
    rows = replace(data, values=ranks, y=logs[:, None], weights=np.ones(len(data)), weighted=False)
    smoothers = [each for each in (Ridge(), Spline()) if not each.unsuited_to(rows)]
    _, smooth = min((_smoothed(each, rows) for each in smoothers), key=lambda pair: pair[0])
    return replace(data, weights=np.exp(-smooth.clip(logs.min(), logs.max())))


def _smoothed(family: Family, data: Dataset) -> tuple[float, Floats]:
    """The family's lowest GCV, up to a factor, and that candidate's fitted values."""
    path = family.path(data, grid_points(family.dimensions(data)), FitOptions())
    assert isinstance(path, LeastSquaresPath)
    residual_df = len(data) - path.edf()
    scores = path.training_squares() / np.where(residual_df >= 1, residual_df, np.nan) ** 2
    best = int(np.nan_to_num(scores, nan=np.inf).argmin())
    return float(scores[best]), path.fit().predictor(best).predict(data.matrix)[:, 0]


def own_path(data: Dataset, family: Family, candidate: Params, seed: int) -> Path:
    """The path of this one model, under weights that come from these rows alone.

    A linear family or a curve is fitted again until its weights are those of its own predictions,
    which under 1/y² is the gamma likelihood's fit. Any other may reproduce the readings, and
    their noise with them, so it takes the shared weights. So does a fit that never settles.
    """
    options = FitOptions(seed)
    if (
        data.target.scale.precision
        and data.target.scale.precision.follows_target
        and family.readable
    ):
        least, stalls, best = math.inf, 0, None
        for path, change in islice(_refits(data, family, candidate, options), _MOST_REFITS):
            if change < least:
                least, best = change, path
            else:
                stalls += 1
            if least <= _TOLERANCE or stalls == _MOST_STALLS:
                break
        if best and least <= _LOOSE_TOLERANCE:
            return best
    return family.path(with_shared_weights(data), [candidate], options)


def _refits(
    data: Dataset, family: Family, candidate: Params, options: FitOptions
) -> Iterator[tuple[Path, float]]:
    """Iterated weighted least squares: each fit, and the most that it would change a log weight."""
    assert data.target.scale.precision
    logs = np.log(data.target.scale.precision.variances(data.values, data.y[:, 0]))
    step, last = 1.0, np.zeros(len(data))
    while True:
        path = family.path(replace(data, weights=np.exp(-logs)), [candidate], options)
        with np.errstate(over="ignore", invalid="ignore"):
            levels = path.predict(path.fit(), path.data)[:, 0, 0]
            change = np.log(data.target.scale.precision.variances(data.values, levels)) - logs
        if not np.isfinite([levels, change]).all():
            return
        yield path, float(abs(change).max())
        if last.any() and (turn := last - change).any():
            # Aitken's relaxation: where the model misses the rows, whole steps overshoot and cycle.
            step = float(np.clip(step * (last @ turn) / (turn @ turn), _LEAST_STEP, 1))
        logs, last = logs + step * change, change
