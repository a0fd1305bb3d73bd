"""The decomposition of a linear smoother on a random design, by drawing only the designs.

Given a design, the mean fit Sf and the variance σ²‖row of S‖² that noise adds are exact, as in
`exact.py`. The variance is the mean of the second over designs, plus the variance of the first.
The designs are those of Monte Carlo's training sets, in the same groups.

Averaging over the noise sharpens a mean, but would narrow the quantiles of the risk. Those come
from the fits to the training sets themselves, noise and all.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Arrays, Floats, Params
from tradeoff.families.abilities import FitsMany, ManyFits, Smoother
from tradeoff.families.family import Family, sweeps_of
from tradeoff.families.path import FitOptions
from tradeoff.families.predicting import fit_and_predict
from tradeoff.runtime.run import Run
from tradeoff.runtime.threads import one_thread
from tradeoff.simulation.exact import CANCELLED, noise_probes
from tradeoff.simulation.experiment import Experiment
from tradeoff.simulation.moments import Moments, as_coefficients, corners
from tradeoff.simulation.monte_carlo import combined, concatenated, group_sizes, tallied
from tradeoff.simulation.replicates import Draw, draws, merged, stacking_path, stacks
from tradeoff.simulation.spread import SharedBasis, Spread, pooled, spread_of

_FEW_ROWS = 64  # up to here a probe for every row is quicker than finding fewer
_TRIAL_DESIGNS, _LEAST_TRUSTED = 200, 0.97  # of a trial stack, for stacking to count as quick
_DESIGNS_A_TASK = 20_000  # where they are stacked; otherwise a task is one group
_STACK_COST = 8  # a stack's elementwise steps are about this much slower than a matrix product's
_FIT_OVERHEAD = 2e6  # multiplications that take as long as setting one fit up


class _Piece(NamedTuple):
    """What is kept of a few designs. All but `drawn` is averaged over the noise."""

    spread: Spread  # of the mean fits
    noise: Floats  # the sum of the variances that noise adds, (candidates, points)
    excess: Floats  # (designs, candidates)
    train: Floats  # (designs, candidates)
    drawn: Floats  # the excess risk of the fits to the noisy targets, (designs, candidates)


class _Fits(NamedTuple):
    """To one design, at some points."""

    mean: Floats  # (candidates, points, targets)
    probes: Floats  # (candidates, points, probes), whose squares add up to a target's variance
    train: Floats  # (candidates,)
    drawn: Floats  # to the noisy targets, (candidates, points, targets)


@dataclass(eq=False)
class DesignFitter:
    """Fits the truth and the noise to designs, by the quickest way that the family allows.

    `linear` asks for the moments of the coefficients as well.
    """

    experiment: Experiment
    family: Family
    candidates: list[Params]
    linear: bool
    stacks_well: bool | None = None  # the outcome of the trial, if an earlier fitter has made it

    def __post_init__(self) -> None:
        self.failures: dict[int, str] = {}
        self.truth = self.experiment.mean(self.experiment.at)
        self.theta: list[tuple[Floats, Floats]] = []  # each design's mean and covariance

    @cached_property
    def _stack(self) -> tuple[FitsMany, SharedBasis] | None:
        """None unless most designs can be fitted many at a time, which needs even noise."""
        experiment = self.experiment
        if self.linear or not self.family.offers(FitsMany, experiment.pilot):
            return None
        if np.ptp(experiment.sd(experiment.pilot.values)):
            return None
        path = stacking_path(experiment, self.family, self.candidates)
        if self.stacks_well is None:
            trial = next(draws(experiment, 0, _TRIAL_DESIGNS))
            self.stacks_well = bool(
                path.fit_many(trial.X, trial.y).trusted.mean() >= _LEAST_TRUSTED
            )
        if not self.stacks_well:
            return None
        columns = path.columns(experiment.dataset(experiment.at))
        return path, SharedBasis(columns, self.truth, experiment.at_weights)

    @cached_property
    def _lines(self) -> tuple[Floats, SharedBasis] | None:
        """If every fit is a line, the points that fix it: a centre, and a step along each axis."""
        at = self.experiment.at
        if len(at) <= at.shape[1] or not all(map(self.family.is_line, self.candidates)):
            return None
        centre, spread = at.mean(axis=0), at.std(axis=0)
        steps = np.where(spread > 0, spread, 1)
        columns = np.column_stack([np.ones(len(at)), (at - centre) / steps])
        anchors = centre + corners(self.experiment) * steps
        return anchors, SharedBasis(columns, self.truth, self.experiment.at_weights)

    @cached_property
    def _points(self) -> Floats:
        """Where a lone fit predicts, besides its own rows."""
        points = self.experiment.at if self._lines is None else self._lines[0]
        return np.vstack([points, corners(self.experiment)]) if self.linear else points

    @property
    def stacked(self) -> bool:
        return self._stack is not None

    @cached_property
    def _finds_probes(self) -> bool:
        """Whether to ask the path which directions it sees. Each path sees its own."""
        one_path = len(sweeps_of(self.family, self.candidates)) == 1
        return one_path and self.experiment.rows > _FEW_ROWS

    @cached_property
    def _probes(self) -> int:
        """About how many columns of noise a design is fitted to."""
        pilot = self.experiment.pilot
        if not self._finds_probes:
            return len(pilot)
        path = self.family.path(pilot, self.candidates, FitOptions())
        assert isinstance(path, Smoother)
        seen = path.seen_directions()
        return len(pilot) if seen is None else seen.shape[1]

    def cells(self) -> int:
        """How many numbers the fit to one design holds."""
        return self._probes * len(self.candidates) * (len(self._points) + self.experiment.rows)

    def work(self) -> float:
        """About how many multiplications a design takes."""
        if self._stack is not None:
            width = self._stack[1].columns.shape[1]
            return (self.experiment.rows + width) * width**2 * _STACK_COST
        fits = len(sweeps_of(self.family, self.candidates))
        return self.cells() * self._probes + fits * _FIT_OVERHEAD

    def pieces(self, groups: list[tuple[int, int]]) -> Iterator[tuple[int, _Piece]]:
        """Of some groups, each given as (its number, its count of designs). Each has its group."""
        noisy, sets = itertools.tee(
            merged(draw for group in groups for draw in draws(self.experiment, *group))
        )
        noiseless = map(self._noiseless, sets)
        fitted: Iterator[tuple[Draw, ManyFits | None]] = (
            zip(noiseless, itertools.repeat(None))
            if self._stack is None
            else stacks(self._stack[0], noiseless)
        )
        for drawn, (draw, fits) in zip(noisy, fitted, strict=True):
            yield draw.group, self._piece(draw, drawn.y - draw.y, fits)

    def _noiseless(self, draw: Draw) -> Draw:
        truth = self.experiment.mean(draw.X.reshape(-1, draw.X.shape[2]))
        return draw._replace(y=truth.reshape(draw.y.shape))

    def _piece(self, draw: Draw, noise: Floats, fits: ManyFits | None) -> _Piece:
        """Designs that the stack cannot serve are fitted alone."""
        _, designs, truths = draw
        sds = self.experiment.sd(designs.reshape(-1, designs.shape[2])).reshape(designs.shape[:2])
        alone, pieces = np.ones(len(designs), dtype=bool), []
        if fits is not None:
            alone = ~fits.trusted | (sds != sds[:, :1]).any(axis=1)
            if not alone.any():
                return self._stacked(fits, designs, noise, sds[:, 0])
            if (kept := ~alone).any():
                pieces = [self._stacked(fits.take(kept), designs[kept], noise[kept], sds[kept, 0])]
        lone = map(self._fit, designs[alone], truths[alone], noise[alone], sds[alone])
        if self._lines is None:
            pieces.append(_joined(map(self._at_points, lone)))
        else:
            pieces.append(self._as_lines(self._lines[1], list(lone)))
        # Back in the order of drawing, by which families are paired.
        whole, order = _joined(iter(pieces)), np.argsort(np.argsort(alone, kind="stable"))
        spread, variance, *by_design = whole
        return _Piece(spread, variance, *(each[order] for each in by_design))

    def _stacked(self, fits: ManyFits, designs: Floats, drawn_noise: Floats, sd: Floats) -> _Piece:
        """Each column that is orthonormal on a design adds its square times σ² to the variance.

        To the fit of the noisy targets, it adds itself times its product with their noise.
        """
        assert self._stack is not None
        (path, basis), orthonormal = self._stack, fits.orthonormal()
        rows, targets, lasts = self.experiment.rows, self.truth.shape[1], fits.terms - 1
        probes = orthonormal * (sd * np.sqrt(targets))[:, None]
        noise = basis.squares(probes).cumsum(axis=0)[lasts]
        added = basis.mean_squares(probes).cumsum(axis=0)[lasts].T
        train = (fits.errors + targets * np.outer(np.square(sd), rows - fits.terms)) / rows
        excess = basis.excess(fits.coefficients) + added
        columns = path.columns(self.experiment.dataset(designs.reshape(-1, designs.shape[2])))
        products = drawn_noise.swapaxes(1, 2) @ columns.reshape(len(designs), rows, -1)
        steps = (
            np.einsum("ksc,stc->kst", orthonormal, products)[..., None] * orthonormal[:, :, None]
        )
        drawn = basis.excess(fits.coefficients + steps.cumsum(axis=0)[lasts].swapaxes(0, 1))
        return _Piece(basis.spread(fits.coefficients), noise, excess, train, drawn)

    def _fit(self, X: Floats, truth: Floats, drawn_noise: Floats, sd: Floats) -> _Fits:
        experiment, (rows, targets) = self.experiment, truth.shape
        probes = np.diag(sd)
        if self._finds_probes:
            path = self.family.path(experiment.dataset(X, truth), self.candidates, FitOptions())
            assert isinstance(path, Smoother)
            probes = np.hstack(list(noise_probes(path, sd, 1)))
        values, failures = fit_and_predict(
            self.family,
            self.candidates,
            experiment.dataset(X, np.hstack([truth + drawn_noise, truth, probes])),
            experiment.dataset(np.vstack([X, self._points])),
            FitOptions(experiment.seed),
        )
        self.failures |= failures
        drawn, values = values[rows:, :, :targets], values[:, :, targets:]
        missed, noisy = values[:rows, :, :targets] - truth[:, None], values[:rows, :, targets:]
        # For a smoother S, E‖Se − e‖² is E‖e‖² plus the sum of Sz·(Sz − 2z).
        noise = sd @ sd + np.einsum("rcz,rcz->c", noisy, noisy - 2 * probes[:, None])
        noise[noise < CANCELLED * (sd @ sd)] = 0
        train = (np.square(missed).sum(axis=(0, 2)) + targets * noise) / rows
        values = values[rows:]
        if self.linear:
            values, at_corners = np.split(values, [-X.shape[1] - 1])
            theta = as_coefficients(at_corners).swapaxes(0, 1)
            scatter = theta[:, :, targets:]
            self.theta.append((theta[:, :, :targets].copy(), scatter @ scatter.swapaxes(1, 2)))
        values, drawn = values.swapaxes(0, 1), drawn[: len(values)].swapaxes(0, 1)
        return _Fits(values[:, :, :targets], values[:, :, targets:], train, drawn)

    def _at_points(self, fits: _Fits) -> _Piece:
        errors = fits.mean - self.truth
        noise = self.truth.shape[1] * np.einsum("cpz,cpz->cp", fits.probes, fits.probes)
        excess = (np.square(errors).sum(axis=2) + noise) @ self.experiment.at_weights
        drawn = np.square(fits.drawn - self.truth).sum(axis=2) @ self.experiment.at_weights
        return _Piece(spread_of(errors[None]), noise, excess[None], fits.train[None], drawn[None])

    def _as_lines(self, basis: SharedBasis, fits: list[_Fits]) -> _Piece:
        """From predictions at the anchors."""
        targets = self.truth.shape[1]
        means = _lines_through(np.array([each.mean for each in fits]))
        drawn = _lines_through(np.array([each.drawn for each in fits]))
        probes = [_lines_through(each.probes) for each in fits]
        added = np.array([basis.mean_squares(each).sum(axis=1) for each in probes])
        noise = basis.squares(np.concatenate(probes, axis=1))
        train = np.array([each.train for each in fits])
        excess = basis.excess(means) + targets * added
        return _Piece(basis.spread(means), targets * noise, excess, train, basis.excess(drawn))

    def theta_sums(self, count: int) -> Arrays:
        """Of the next `count` designs that were fitted, as Monte Carlo tallies them."""
        if not self.linear:
            return {}
        true = as_coefficients(self.experiment.mean(corners(self.experiment)))
        own, self.theta = self.theta[:count], self.theta[count:]
        errors = np.array([mean for mean, _ in own]) - true
        noise = np.sum([covariance for _, covariance in own], axis=0)
        return {
            "theta_sum": errors.sum(axis=0)[None],
            "theta_outer": np.einsum("scid,scjd->cijd", errors, errors)[None],
            "theta_noise": noise[None, ..., None],
        }


def _lines_through(at_anchors: Floats) -> Floats:
    """From predictions (..., anchors, columns) to coefficients (..., columns, width)."""
    return np.moveaxis(as_coefficients(np.moveaxis(at_anchors, -2, 0)), 0, -1)


def _joined(pieces: Iterator[_Piece]) -> _Piece:
    whole = next(pieces)
    for piece in pieces:
        whole = _Piece(
            pooled([whole.spread, piece.spread]),
            whole.noise + piece.noise,
            np.concatenate([whole.excess, piece.excess]),
            np.concatenate([whole.train, piece.train]),
            np.concatenate([whole.drawn, piece.drawn]),
        )
    return whole


@dataclass(frozen=True)
class _TallyGroups:
    """A task: tally some groups, each given as (its number, its count of designs)."""

    family: Family
    candidates: list[Params]
    groups: list[tuple[int, int]]
    linear: bool
    stacked: bool

    def __call__(self, experiment: Experiment) -> Arrays:
        fitter = DesignFitter(experiment, self.family, self.candidates, self.linear, self.stacked)
        tallies = []
        with np.errstate(over="ignore", invalid="ignore"), one_thread():
            for _, own in itertools.groupby(fitter.pieces(self.groups), lambda each: each[0]):
                spread, noise, excess, train, drawn = _joined(piece for _, piece in own)
                count, bias, squares = spread
                tally = {"excess": excess, "train": train, "drawn": drawn}
                tally["count"] = np.array([count])
                tally |= {"bias": bias[None], "squares": squares[None], "noise": noise[None]}
                tallies.append(tally | fitter.theta_sums(count))
        causes = [fitter.failures.get(index, "") for index in range(len(self.candidates))]
        return concatenated(tallies) | {"failures": np.array([causes])}


def design_moments(fitter: DesignFitter, designs: int, run: Run) -> Moments:
    experiment, family, candidates = fitter.experiment, fitter.family, fitter.candidates
    groups = group_sizes(designs)
    step = max(1, _DESIGNS_A_TASK // groups[0][1]) if fitter.stacked else 1
    tasks = [
        _TallyGroups(family, candidates, groups[g : g + step], fitter.linear, fitter.stacked)
        for g in range(0, len(groups), step)
    ]
    fits = 0 if fitter.stacked else designs * len(sweeps_of(family, candidates))
    tally = tallied(tasks, experiment, family, designs, fits, run)
    with np.errstate(over="ignore", invalid="ignore"), one_thread():
        return combined(experiment, tally, fitter.linear)
