"""Fits to a few replicates along one feature, for drawing."""

import itertools

import numpy as np

from tradeoff.base.types import Arrays, Params
from tradeoff.families.family import Family
from tradeoff.risk.exact import exact_moments
from tradeoff.risk.experiment import Experiment
from tradeoff.risk.monte_carlo import group_sizes
from tradeoff.risk.replicates import Fitter, draws

_DRAWN, _AVERAGED, _POINTS = 20, 200, 200


def sample_curves(
    experiment: Experiment, family: Family, candidates: list[Params], replicates: int | None
) -> Arrays:
    """Of the first target. `fits` is (replicates, candidates, x) and `mean` (candidates, x).

    The mean is exact if `replicates` is None, and otherwise that of the first few hundred.
    """
    [(low, high)] = experiment.domain
    x = np.linspace(low, high, _POINTS)[:, None]
    groups = group_sizes(replicates or _DRAWN)
    sets = (draw for group in groups for draw in draws(experiment, *group))
    first = next(sets)
    fitted = Fitter(experiment, family, candidates, x).fit(itertools.chain([first], sets))
    each = (curves[:, :, 0] for some in fitted for curves in some.predictions)
    fits = np.array(list(itertools.islice(each, _AVERAGED)))
    mean = fits.mean(axis=0)
    if replicates is None:
        mean = exact_moments(experiment.measured_at(x), family, candidates, False).mean[:, :, 0]
    return {
        "x": x[:, 0],
        "truth": experiment.mean(x)[:, 0],
        "fits": fits[:_DRAWN],
        "mean": mean,
        "sample_x": first.X[0, :500, 0],
        "sample_y": first.y[0, :500, 0],
    }
