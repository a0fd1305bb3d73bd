"""What every decomposition, exact or sampled, arrives at."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from tradeoff.base.arrays import Arrays, Floats, blocks
from tradeoff.runtime.run import Run
from tradeoff.runtime.threads import one_thread
from tradeoff.simulation.engines.replicates import Engine, Failures
from tradeoff.simulation.engines.tally import (
    GroupTally,
    MeanLosses,
    PredictionScatter,
    jackknife,
    pooled_coefficients,
    standard_error,
)
from tradeoff.simulation.experiment import Experiment

Method = Literal["exact", "designs", "monte-carlo"]
QUANTILES = {"risk_median": 0.5, "risk_q05": 0.05, "risk_q95": 0.95}  # over training sets
# About this many arrays, each with a value for every group, must fit the cache.
_JACKKNIFE_ARRAYS = 4


@dataclass(frozen=True, eq=False)
class Moments:
    """The first axis of every array runs over candidates.

    `averaged` and `pointwise` hold the columns of the two tables that are not sums of others.
    The `QUANTILES` among them still lack the noise.
    """

    mean: Floats  # the central prediction, (candidates, points, targets)
    averaged: Arrays  # each (candidates,)
    pointwise: Arrays  # each (candidates, points)
    # Only for a linear truth and linear candidates. The terms are the intercept, then the slopes.
    coefficient_mean: Floats | None = None  # (candidates, terms, targets)
    coefficient_covariance: Floats | None = None  # (candidates, terms, terms, targets)
    # Each replicate's mean loss from the truth, (candidates, replicates); None if exact
    excess: Floats | None = None
    failures: Failures = field(default_factory=dict)

    def without_rounding(self, floor: float) -> "Moments":
        """The moments with 0 for each mean loss under `floor`.

        Rounding repeats from fit to fit, so standard errors would take it for a real bias, and
        rank exact fits by it.
        """

        def cleared(losses: Floats) -> Floats:
            return np.where(abs(losses) < floor, 0.0, losses)

        return replace(
            self,
            averaged={name: cleared(values) for name, values in self.averaged.items()},
            pointwise={name: cleared(values) for name, values in self.pointwise.items()},
            excess=None if self.excess is None else cleared(self.excess),
        )


def sampled_moments(engine: Engine[GroupTally], replicates: int, run: Run) -> Moments:
    """Run the engine, and combine the tallies of its groups."""
    experiment = engine.experiment
    tallies, failures = engine.run(replicates, run)
    losses = MeanLosses.joined([tally.losses for tally in tallies])
    with np.errstate(over="ignore", invalid="ignore"), one_thread():
        central, pointwise, averaged = _split([tally.scatter for tally in tallies], experiment)
        averaged |= _over_replicates(losses, experiment.loss.column)
        coefficients = pooled_coefficients(tally.coefficients for tally in tallies)
    return Moments(
        mean=central,
        averaged=averaged,
        pointwise=pointwise,
        coefficient_mean=coefficients.mean if coefficients else None,
        coefficient_covariance=coefficients.covariance if coefficients else None,
        excess=losses.excess.T,
        failures=failures,
    )


def _split(
    groups: list[PredictionScatter], experiment: Experiment
) -> tuple[Floats, Arrays, Arrays]:
    """The central prediction, and the parts at each point and averaged over the points."""
    central, pointwise, averaged = [], [], []
    scale = experiment.loss_scale_at
    weights = experiment.at_weights * scale
    width = _JACKKNIFE_ARRAYS * len(groups) * experiment.truth_at.size
    for block in blocks(len(groups[0].divergence), width, least=1):
        some = [scatter.take(block) for scatter in groups]
        centrals, bias, variance = jackknife(some, experiment.truth_at, experiment.distribution)
        central.append(centrals[0].copy())
        pointwise.append({name: part * scale for name, part in _parts(bias, variance).items()})
        averaged.append(_parts(bias @ weights, variance @ weights))
    return np.concatenate(central), _joined(pointwise), _joined(averaged)


def _joined(parts: list[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _parts(bias: Floats, variance: Floats) -> Arrays:
    """From `Jackknifed` estimates."""
    return {
        "bias2": bias[0],
        "variance": variance[0],
        "bias2_se": standard_error(bias),
        "variance_se": standard_error(variance),
        "risk_se": standard_error(bias + variance),
    }


def _over_replicates(losses: MeanLosses, column: str) -> Arrays:
    """The columns of the table that come from each replicate's mean losses."""
    root = np.sqrt(len(losses.excess))
    columns = {
        "risk_se": losses.excess.std(axis=0, ddof=1) / root,
        f"train_{column}": losses.train.mean(axis=0),
    }
    if losses.test is not None:
        columns[f"test_{column}"] = losses.test.mean(axis=0)
        columns[f"test_{column}_se"] = losses.test.std(axis=0, ddof=1) / root
    single_fits = losses.excess if losses.noisy_excess is None else losses.noisy_excess
    quantiles = np.quantile(single_fits, [*QUANTILES.values()], axis=0)
    return columns | dict(zip(QUANTILES, quantiles, strict=True))
