"""The decomposition by drawing training sets.

Replicates fall into a fixed number of groups. Each group keeps only running moments at every
point, and leaving out one group at a time (the jackknife) gives the standard errors.
"""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tradeoff.base.types import Arrays, Floats, Params
from tradeoff.families.family import Family
from tradeoff.risk.experiment import Experiment
from tradeoff.risk.moments import Moments, as_coefficients, corners
from tradeoff.risk.replicates import Fitted, Fitter, draws
from tradeoff.runtime.jobs import batch
from tradeoff.runtime.runner import Runner
from tradeoff.runtime.seeds import stream
from tradeoff.runtime.threads import one_thread
from tradeoff.validation.scores import runs_of

GROUPS = 32
_REPLICATES_A_TASK = 2_000  # where they are fitted in stacks


@dataclass(frozen=True)
class Replicate:
    """Some groups, each given as its number and its count of replicates."""

    family: Family
    candidates: list[Params]
    groups: list[tuple[int, int]]
    linear: bool

    def __call__(self, experiment: Experiment) -> Arrays:
        points = np.vstack([experiment.at, corners(experiment)]) if self.linear else experiment.at
        fitter = Fitter(experiment, self.family, self.candidates, points)
        sets = (draw for group in self.groups for draw in draws(experiment, *group))
        truth, sd = experiment.mean(experiment.at), experiment.sd(experiment.at)
        with np.errstate(over="ignore", invalid="ignore"), one_thread():  # the products are small
            tallies = [
                self._tally(experiment, truth, sd, group, fits)
                for group, fits in itertools.groupby(fitter.fit(sets), lambda fitted: fitted.group)
            ]
        causes = [fitter.failures.get(index, "") for index in range(len(self.candidates))]
        return _pooled(tallies) | {"failures": np.array([causes])}

    def _tally(
        self, experiment: Experiment, truth: Floats, sd: Floats, group: int, fits: Iterable[Fitted]
    ) -> Arrays:
        """Sums about the group's first replicate, which is near enough its mean to keep digits."""
        rng = stream(experiment.seed, "fresh targets", group)
        weights = np.repeat(experiment.at_weights, truth.shape[1])
        each: list[Arrays] = []
        count = 0
        first = sums = squares = theta_sum = theta_outer = np.zeros(())
        for _, predictions, train_mse in fits:
            errors = predictions[:, :, : len(truth)]
            errors -= truth
            errors = errors.reshape(*errors.shape[:2], -1)
            noise = experiment.noise(rng, (len(errors), *truth.shape)) * sd[:, None]
            noise = noise.reshape(len(errors), -1)
            excess = np.square(errors) @ weights
            cross = (errors @ (noise * weights)[:, :, None])[:, :, 0]
            test_mse = excess - 2 * cross + (np.square(noise) @ weights)[:, None]
            each.append({"excess": excess, "test_mse": test_mse, "train_mse": train_mse})
            if self.linear:
                theta = as_coefficients(predictions[:, :, len(truth) :].transpose(2, 0, 1, 3))
                theta -= _true_coefficients(experiment)[:, None, None]
                theta_sum = theta_sum + theta.sum(axis=1).swapaxes(0, 1)
                theta_outer = theta_outer + np.einsum("ircd,jrcd->cijd", theta, theta)
            first = first if count else errors[0].copy()
            errors -= first
            count += len(errors)
            sums = sums + errors.sum(axis=0)
            squares = squares + np.einsum("rcp,rcp->cp", errors, errors)
        shape = 1, -1, *truth.shape
        return _pooled(each) | {
            "count": np.array([count]),
            "theta_sum": theta_sum[None],
            "theta_outer": theta_outer[None],
            "bias": np.reshape(first + sums / count, shape),
            "squares": np.reshape(squares - np.square(sums) / count, shape).sum(axis=3),
        }


def _true_coefficients(experiment: Experiment) -> Floats:
    return as_coefficients(experiment.mean(corners(experiment)))


def _pooled(parts: Sequence[Arrays]) -> Arrays:
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def group_sizes(replicates: int) -> list[tuple[int, int]]:
    count = min(GROUPS, replicates)
    return [(group, (replicates + count - 1 - group) // count) for group in range(count)]


def monte_carlo_moments(
    experiment: Experiment,
    family: Family,
    candidates: list[Params],
    linear: bool,
    replicates: int,
    runner: Runner,
) -> Moments:
    groups = group_sizes(replicates)
    quick = family.stacks(candidates) or (experiment.fixed is not None and family.smoother)
    step = max(1, _REPLICATES_A_TASK // groups[0][1]) if quick else 1
    tasks = [
        Replicate(family, candidates, groups[g : g + step], linear)
        for g in range(0, len(groups), step)
    ]
    runner.heavy = not quick and replicates * len(runs_of(family, candidates)) >= 2_000
    tally = _pooled(runner.run(batch(tasks), experiment))
    with np.errstate(over="ignore", invalid="ignore"), one_thread():
        return _moments(experiment, tally, linear)


def _moments(experiment: Experiment, tally: Arrays, linear: bool) -> Moments:
    counts = tally["count"][:, None, None]
    total = int(counts.sum())
    bias = np.tensordot(tally["count"], tally["bias"], 1) / total
    gaps = tally["bias"] - bias
    apart = np.einsum("gcpd,gcpd->gcp", gaps, gaps)
    squares = (tally["squares"] + counts * apart).sum(axis=0)
    variance = squares / (total - 1)
    # The mean of the replicates still varies, which would pass for bias.
    naive = np.square(bias).sum(axis=2)
    pointwise = {"bias2": naive - variance / total, "variance": variance}

    rest = total - counts
    share = counts / rest
    variances = (squares - tally["squares"] - total * share * apart) / (rest - 1)
    biases = share * (share * apart - 2 * np.einsum("gcpd,cpd->gcp", gaps, bias)) - variances / rest
    left_out = {"bias2_se": biases, "variance_se": variances, "risk_se": biases + variances}
    jackknife = np.sqrt(len(counts) - 1)
    weights = experiment.at_weights
    averaged = {name: values @ weights for name, values in pointwise.items()}
    for name, values in left_out.items():
        pointwise[name] = values.std(axis=0) * jackknife
        averaged[name] = (values @ weights).std(axis=0) * jackknife
    averaged |= {
        "risk_se": tally["excess"].std(axis=0, ddof=1) / np.sqrt(total),
        "train_mse": tally["train_mse"].mean(axis=0),
        "test_mse": tally["test_mse"].mean(axis=0),
        "test_mse_se": tally["test_mse"].std(axis=0, ddof=1) / np.sqrt(total),
    }

    centre = covariance = None
    if linear:
        off = tally["theta_sum"].sum(axis=0) / total
        centre = off + _true_coefficients(experiment)
        outer = tally["theta_outer"].sum(axis=0) - total * off[:, :, None] * off[:, None]
        covariance = outer / (total - 1)
    failures = {int(i): str(tally["failures"][t, i]) for t, i in np.argwhere(tally["failures"])}
    mean = bias + experiment.mean(experiment.at)
    return Moments(mean, averaged, pointwise, centre, covariance, tally["excess"].T, failures)
