"""Bagged trees: the risk of their average, and how much of the gain is their diversity.

For squared error, the members' mean risk less that of their average is exactly the members' mean
squared distance from the average. That term is called the diversity, or ambiguity.
"""

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats
from tradeoff.base.errors import TradeoffError, whole_number
from tradeoff.families.path import FitOptions
from tradeoff.families.predicting import fit_and_predict
from tradeoff.families.trees.forest import Forest
from tradeoff.present.summaries.preset import BaggingSummary
from tradeoff.runtime.seeds import stream
from tradeoff.simulation.distributions import Gaussian
from tradeoff.simulation.engines.replicates import LEAST_REPLICATES
from tradeoff.simulation.engines.tally import PredictionScatter, jackknife, standard_error
from tradeoff.simulation.evidence import STANDARD_ERRORS, bias_known
from tradeoff.simulation.experiment import Experiment

TREES = 25  # an average of this many has 96% of the diversity that any number could have
_SIZES = np.arange(1, TREES + 1)
_MOST_REPLICATES = 2_000  # every tree's predictions are kept: 40 kB a replicate
_MOST_ROWS = 10_000_000  # rows × replicates, which take some minutes


def run_bagging(experiment: Experiment, replicates: int) -> BaggingSummary:
    """For an experiment with one feature and one target."""
    replicates = whole_number("replicates", replicates, LEAST_REPLICATES)
    most = min(_MOST_REPLICATES, _MOST_ROWS // experiment.rows)
    if replicates > most:
        raise TradeoffError(
            f"{replicates:,} replicates is past the limit, which is {most:,} for bagging "
            f"{experiment.rows:,} rows. Ask for fewer."
        )
    rng = stream(experiment.seed, "bagging")
    X = experiment.inputs(rng, replicates)
    _, y = experiment.truth_and_targets(rng, X)
    seeds = rng.integers(2**31, size=replicates).tolist()  # each set has its own bootstrap samples
    members = np.array([tree_fits(experiment, *each) for each in zip(X, y, seeds, strict=True)])
    truth = experiment.truth_at[:, 0]
    noise = float(experiment.noise_at @ experiment.at_weights)
    table = ensemble_table(members - truth, experiment.at_weights, noise)
    first_set = experiment.at[:, 0], truth, members[0], X[0, :, 0], y[0, :, 0]
    return BaggingSummary(table, experiment.averaged_over, *first_set)


def tree_fits(experiment: Experiment, X: Floats, y: Floats, seed: int) -> Floats:
    """Each tree's predictions, (trees, points): the steps between the sums of nested forests."""
    family = Forest(_SIZES.tolist(), min_leaf=1, max_features=1)
    candidates = [{"trees": size, "min_leaf": 1, "max_features": 1} for size in _SIZES.tolist()]
    train, at = experiment.dataset(X, y), experiment.dataset(experiment.at)
    averages = fit_and_predict(family, candidates, train, at, FitOptions(seed)).values[:, :, 0]
    return np.diff(averages * _SIZES, axis=1, prepend=0).T


def ensemble_table(errors: Floats, weights: Floats, noise: float) -> pd.DataFrame:
    """The parts of the risk of the first 1, 2, ... members' average.

    `errors` is each member's prediction less the truth, (replicates, members, points), and
    `weights` averages over the points.
    """
    replicates, sizes = len(errors), np.arange(1, errors.shape[1] + 1)
    averaged = errors.cumsum(axis=1) / sizes[:, None]
    excess = np.square(averaged) @ weights
    member_excess = (np.square(errors) @ weights).cumsum(axis=1) / sizes
    diversity = member_excess - excess
    # Every size has the same mean fit, which all the members together measure best.
    each_alone = [PredictionScatter.of(Gaussian(), each[None, -1:, :, None]) for each in averaged]
    estimates = jackknife(each_alone, np.zeros(1), Gaussian()).bias[:, 0] @ weights
    estimate, bias2_se = estimates[0], standard_error(estimates)
    resolved = estimate >= STANDARD_ERRORS * bias2_se
    bias2, risk = estimate if resolved else 0.0, excess.mean(axis=0) + noise
    return pd.DataFrame(
        {
            "trees": sizes,
            "bias2": bias2,
            "variance": excess.mean(axis=0) - bias2,
            "noise": noise,
            "risk": risk,
            "bias2_se": bias2_se,
            "risk_se": excess.std(axis=0, ddof=1) / np.sqrt(replicates),
            "member_risk": member_excess.mean(axis=0) + noise,
            "diversity": diversity.mean(axis=0),
            "diversity_se": diversity.std(axis=0, ddof=1) / np.sqrt(replicates),
            "bias2_resolved": resolved,
            "bias2_known": bool(bias_known(estimate, bias2_se, risk.min())),
        }
    )
