"""The decomposition by drawing training sets.

Replicates fall into a fixed number of groups. Each group keeps only running moments at every
point, and leaving out one group at a time (the jackknife) gives the standard errors.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tradeoff.base.arrays import Arrays, Floats, Params
from tradeoff.families.family import Family, sweeps_of
from tradeoff.runtime.jobs import batch
from tradeoff.runtime.progress import NOTABLE_FITS
from tradeoff.runtime.run import Run
from tradeoff.runtime.seeds import stream
from tradeoff.runtime.threads import one_thread
from tradeoff.simulation.experiment import Experiment
from tradeoff.simulation.moments import QUANTILES, Moments, as_coefficients, corners
from tradeoff.simulation.replicates import Draw, Fitted, Fitter, draws, stacking_path, stacks
from tradeoff.simulation.spread import SharedBasis, Spread, pooled, spread_of

GROUPS = 32  # fixed, so that results do not depend on the number of workers
_REPLICATES_A_TASK = 2_000  # where replicates share their work; otherwise a task is one group
_HEAVY_FITS = 2_000  # this many separate fits repay starting a worker on every core


class _Measured(NamedTuple):
    """The fits to one draw, against the truth. The last three are (replicates, candidates)."""

    group: int
    spread: Spread
    theta: Floats | None  # the coefficients' errors, (terms, replicates, candidates, targets)
    excess: Floats
    test: Floats
    train: Floats


class _Gauge:
    """Measures fits against the truth, and against fresh targets."""

    def __init__(self, experiment: Experiment, linear: bool) -> None:
        self.experiment, self.linear = experiment, linear
        self.truth, self.sd = experiment.mean(experiment.at), experiment.sd(experiment.at)
        self.weights = np.repeat(experiment.at_weights, self.truth.shape[1])
        self.fresh: dict[int, np.random.Generator] = {}

    def _noise(self, group: int, count: int) -> tuple[Floats, Floats]:
        """Of fresh targets: times the weights, (count, points × targets), and its mean square."""
        if group not in self.fresh:
            self.fresh[group] = stream(self.experiment.seed, "fresh targets", group)
        noise = self.experiment.noise(self.fresh[group], (count, *self.truth.shape))
        noise = (noise * self.sd[:, None]).reshape(count, -1)
        weighted = noise * self.weights
        return weighted, np.einsum("rp,rp->r", weighted, noise)[:, None]

    def of_predictions(self, fitted: Fitted) -> _Measured:
        group, predictions, train = fitted
        points, theta = len(self.truth), None
        if self.linear:
            theta = as_coefficients(predictions[:, :, points:].transpose(2, 0, 1, 3))
            theta -= _true_coefficients(self.experiment)[:, None, None]
        errors = predictions[:, :, :points] - self.truth
        flat = errors.reshape(*train.shape, -1)
        weighted, noise = self._noise(group, len(train))
        excess = np.square(flat) @ self.weights
        test = excess - 2 * (flat @ weighted[:, :, None])[:, :, 0] + noise
        return _Measured(group, spread_of(errors), theta, excess, test, train)

    def of_stacks(self, fitter: Fitter, sets: Iterator[Draw]) -> Iterator[_Measured]:
        """From the coefficients, which are far fewer than the predictions."""
        experiment = self.experiment
        path = stacking_path(experiment, fitter.family, fitter.candidates)
        columns = path.columns(experiment.dataset(experiment.at))
        basis = SharedBasis(columns, self.truth, experiment.at_weights)
        for draw, fits in stacks(path, sets):
            if not fits.trusted.all():
                yield self.of_predictions(fitter.completed(draw, fits, columns))
                continue
            count, coefficients = len(draw.X), fits.coefficients
            weighted, noise = self._noise(draw.group, count)
            by_column = np.tensordot(weighted.reshape(count, *self.truth.shape), columns, (1, 0))
            cross = np.einsum("sctk,stk->sc", coefficients, by_column)
            cross -= weighted @ self.truth.reshape(-1, 1)
            excess, train = basis.excess(coefficients), fits.errors / experiment.rows
            spread = basis.spread(coefficients)
            yield _Measured(draw.group, spread, None, excess, excess - 2 * cross + noise, train)


@dataclass(frozen=True)
class _TallyGroups:
    """A task: fit and tally some groups, each given as (its number, its count of replicates)."""

    family: Family
    candidates: list[Params]
    groups: list[tuple[int, int]]
    linear: bool

    def __call__(self, experiment: Experiment) -> Arrays:
        points = np.vstack([experiment.at, corners(experiment)]) if self.linear else experiment.at
        fitter = Fitter(experiment, self.family, self.candidates, points)
        sets = (draw for group in self.groups for draw in draws(experiment, *group))
        gauge = _Gauge(experiment, self.linear)
        with np.errstate(over="ignore", invalid="ignore"), one_thread():  # the products are small
            if fitter.stacked and not self.linear:
                measured = gauge.of_stacks(fitter, sets)
            else:
                measured = map(gauge.of_predictions, fitter.fit(sets))
            groups = itertools.groupby(measured, lambda each: each.group)
            tallies = [_tally(some) for _, some in groups]
        causes = [fitter.failures.get(index, "") for index in range(len(self.candidates))]
        return concatenated(tallies) | {"failures": np.array([causes])}


def _tally(measured: Iterable[_Measured]) -> Arrays:
    """What is kept of one group.

    - `excess`, `test`, `train`: mean losses, (replicates, candidates).
    - `bias`: the mean error, (1, candidates, points, targets).
    - `squares`: the sum of squares about that mean, (1, candidates, points).
    - `theta_sum`, `theta_outer`: sums of the coefficients' errors and of their products.
    """
    per_replicate: list[Arrays] = []
    spreads: list[Spread] = []
    theta_sum = theta_outer = np.zeros(())
    for _, spread, theta, excess, test, train in measured:
        per_replicate.append({"excess": excess, "test": test, "train": train})
        spreads = [pooled([*spreads, spread])]
        if theta is not None:
            theta_sum = theta_sum + theta.sum(axis=1).swapaxes(0, 1)
            theta_outer = theta_outer + np.einsum("ircd,jrcd->cijd", theta, theta)
    [(count, bias, squares)] = spreads
    return concatenated(per_replicate) | {
        "count": np.array([count]),
        "theta_sum": theta_sum[None],
        "theta_outer": theta_outer[None],
        "bias": bias[None],
        "squares": squares[None],
    }


def _true_coefficients(experiment: Experiment) -> Floats:
    return as_coefficients(experiment.mean(corners(experiment)))


def concatenated(parts: Sequence[Arrays]) -> Arrays:
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def group_sizes(replicates: int) -> list[tuple[int, int]]:
    """(group, its replicates) for each group. The sizes differ by at most 1."""
    count = min(GROUPS, replicates)
    return [(group, (replicates + count - 1 - group) // count) for group in range(count)]


def monte_carlo_moments(
    experiment: Experiment,
    family: Family,
    candidates: list[Params],
    linear: bool,
    replicates: int,
    run: Run,
) -> Moments:
    groups = group_sizes(replicates)
    quick = Fitter(experiment, family, candidates, experiment.at).quick
    step = max(1, _REPLICATES_A_TASK // groups[0][1]) if quick else 1
    tasks = [
        _TallyGroups(family, candidates, groups[g : g + step], linear)
        for g in range(0, len(groups), step)
    ]
    fits = 0 if quick else replicates * len(sweeps_of(family, candidates))
    tally = tallied(tasks, experiment, family, replicates, fits, run)
    with np.errstate(over="ignore", invalid="ignore"), one_thread():
        return combined(experiment, tally, linear)


def tallied(
    tasks: Sequence[Callable[[Any], Arrays]],
    experiment: Experiment,
    family: Family,
    replicates: int,
    fits: int,
    run: Run,
) -> Arrays:
    """Run the tasks and join what they keep. Many separate `fits` get workers and progress."""
    if fits >= NOTABLE_FITS:
        run.progress.note(f"Simulating {family.name}: {replicates:,} replicates, {fits:,} fits.")
        run.progress.plan(len(tasks))
    return concatenated(run.perform(batch(tasks), experiment, heavy=fits >= _HEAVY_FITS))


def over_replicates(experiment: Experiment, tally: Arrays) -> Arrays:
    """The columns of the table that come from each replicate's mean losses.

    The quantiles are of the excess risk of single fits. Where `excess` is averaged over the noise,
    `drawn` holds theirs.
    """
    column, root = experiment.loss.column, np.sqrt(len(tally["excess"]))
    columns = {
        "risk_se": tally["excess"].std(axis=0, ddof=1) / root,
        f"train_{column}": tally["train"].mean(axis=0),
    }
    if "test" in tally:
        columns[f"test_{column}"] = tally["test"].mean(axis=0)
        columns[f"test_{column}_se"] = tally["test"].std(axis=0, ddof=1) / root
    quantiles = np.quantile(tally.get("drawn", tally["excess"]), [*QUANTILES.values()], axis=0)
    return columns | dict(zip(QUANTILES, quantiles, strict=True))


def failures_in(tally: Arrays) -> dict[int, str]:
    causes = tally["failures"]  # (tasks, candidates), empty text where nothing failed
    return {int(index): str(causes[task, index]) for task, index in np.argwhere(causes)}


def combined(experiment: Experiment, tally: Arrays, linear: bool) -> Moments:
    """Combine the groups' tallies. Axes: g groups, c candidates, p points, d targets.

    Where the noise was not drawn, `noise` and `theta_noise` hold sums of the variance that it adds.
    """
    counts = tally["count"][:, None, None]
    total = int(counts.sum())
    bias = np.tensordot(tally["count"], tally["bias"], 1) / total
    offsets = tally["bias"] - bias  # of each group's mean from the overall mean
    offsets2 = np.einsum("gcpd,gcpd->gcp", offsets, offsets)
    squares = (tally["squares"] + counts * offsets2).sum(axis=0)
    variance = squares / (total - 1)
    # The mean of the replicates has variance/total itself, which would be counted as bias².
    pointwise = {"bias2": np.square(bias).sum(axis=2) - variance / total, "variance": variance}

    # The estimates without each group in turn. Leaving one out moves the mean by -share * offsets.
    # `biases` omits the overall mean's square, a constant that no standard deviation sees.
    remaining = total - counts
    share = counts / remaining
    variances = (squares - tally["squares"] - total * share * offsets2) / (remaining - 1)
    cross = np.einsum("gcpd,cpd->gcp", offsets, bias)
    biases = share * (share * offsets2 - 2 * cross) - variances / remaining
    if "noise" in tally:
        noise = tally["noise"].sum(axis=0)
        pointwise["variance"] = variance + noise / total
        variances += (noise - tally["noise"]) / remaining
    left_out = {"bias2_se": biases, "variance_se": variances, "risk_se": biases + variances}
    jackknife_factor = np.sqrt(len(counts) - 1)
    weights = experiment.at_weights
    averaged = {name: values @ weights for name, values in pointwise.items()}
    for name, values in left_out.items():
        pointwise[name] = values.std(axis=0) * jackknife_factor
        averaged[name] = (values @ weights).std(axis=0) * jackknife_factor
    averaged |= over_replicates(experiment, tally)

    centre = covariance = None
    if linear:
        centre, covariance = _coefficient_moments(experiment, tally, total)
    failures = failures_in(tally)
    mean = bias + experiment.mean(experiment.at)
    return Moments(mean, averaged, pointwise, centre, covariance, tally["excess"].T, failures)


def _coefficient_moments(
    experiment: Experiment, tally: Arrays, replicates: int
) -> tuple[Floats, Floats]:
    """The coefficients' mean and covariance, shaped as in `Moments`."""
    bias = tally["theta_sum"].sum(axis=0) / replicates
    products = tally["theta_outer"].sum(axis=0) - replicates * bias[:, :, None] * bias[:, None]
    noise = tally["theta_noise"].sum(axis=0) if "theta_noise" in tally else 0
    return bias + _true_coefficients(experiment), products / (replicates - 1) + noise / replicates
