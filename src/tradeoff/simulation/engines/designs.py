"""The decomposition of a linear smoother on a random design, by drawing only the designs.

Given a design, the mean fit and the variance that noise adds are exact, as in `exact.py`. The
variance is the mean of the second over designs, plus the variance of the first. The designs are
those of Monte Carlo's training sets.

Averaging over the noise sharpens a mean, but would narrow the quantiles of the risk. Those come
from the fits to the training sets themselves, noise and all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.data.dataset import Dataset
from tradeoff.families.abilities import ManyFits, Smoother
from tradeoff.families.family import sweeps_of
from tradeoff.families.path import FitOptions
from tradeoff.simulation.engines.exact import expected_train_mse, noise_probes
from tradeoff.simulation.engines.fitter import Fitter, as_coefficients, corners
from tradeoff.simulation.engines.replicates import (
    REPLICATES,
    Draw,
    Engine,
    Failures,
    Group,
    draws,
    joined,
)
from tradeoff.simulation.engines.stack import SharedBasis, Stack, batches, by_trust
from tradeoff.simulation.engines.tally import (
    CoefficientScatter,
    GroupTally,
    MeanLosses,
    PredictionScatter,
    by_group,
    pooled_coefficients,
)

_FEW_ROWS = 64  # up to here a probe for every row is quicker than finding fewer
_LEAST_TRUSTED = 0.97  # stacking counts as quick if this share of a trial stack can be trusted
_STACK_COST = 8  # a stack's elementwise steps are about this much slower than a matrix product's
_FIT_OVERHEAD = 2e6  # multiplications that take as long as setting one fit up


class _DesignFits(NamedTuple):
    """The fits on one design. The first three are (candidates, points, columns)."""

    mean: Floats  # to the truth
    noisy: Floats  # to the drawn targets
    probed: Floats  # to the probes
    train: Floats  # the expected training error, (candidates,)
    coefficients: CoefficientScatter | None


class _Lines(NamedTuple):
    """Lines are known from their predictions at a centre and one step along each axis."""

    anchors: Floats
    basis: SharedBasis


@dataclass(frozen=True, eq=False)
class RandomDesigns(Engine[GroupTally]):
    linear: bool = False  # whether to tally the coefficients as well

    @cached_property
    def stack(self) -> Stack | None:
        """None unless most designs can be fitted many at a time, which needs even noise."""
        experiment = self.experiment
        if self.linear or np.ptp(experiment.sd(experiment.pilot.values)):
            return None
        if not (stack := Stack.of(experiment, self.family, self.candidates)):
            return None
        _, X, _, y = next(draws(experiment, [Group(0, REPLICATES)]))
        return stack if stack.path.fit_many(X, y).trusted.mean() >= _LEAST_TRUSTED else None

    @cached_property
    def _lines(self) -> _Lines | None:
        """None unless every fit is a line, and the anchors are fewer than the points."""
        at = self.experiment.at
        if len(at) <= at.shape[1] or not all(map(self.family.is_line, self.candidates)):
            return None
        centre, spread = at.mean(axis=0), at.std(axis=0)
        steps = np.where(spread > 0, spread, 1)
        columns = np.column_stack([np.ones(len(at)), (at - centre) / steps])
        basis = SharedBasis(columns, self.experiment.truth_at, self.experiment.at_weights)
        return _Lines(centre + corners(len(steps)) * steps, basis)

    @property
    def _points(self) -> Floats:
        """Where a design that is fitted alone predicts."""
        return self._lines.anchors if self._lines else self.experiment.at

    @cached_property
    def _sweeps(self) -> int:
        return len(sweeps_of(self.family, self.candidates))

    @property
    def separate_fits(self) -> int:
        return 0 if self.stack else self._sweeps

    def _probing_path(self, data: Dataset) -> Smoother | None:
        """The path whose seen directions give the probes. None for a probe for every row."""
        if self._sweeps > 1 or len(data) <= _FEW_ROWS:
            return None
        path = self.family.path(data, self.candidates, FitOptions())
        assert isinstance(path, Smoother)
        return path

    @cached_property
    def _probe_count(self) -> int:
        path = self._probing_path(self.experiment.pilot)
        seen = None if path is None else path.row_space()
        return self.experiment.rows if seen is None else seen.shape[1]

    def cells(self) -> int:
        """How many numbers the fits on one design hold, if it is fitted alone."""
        terms = len(self.experiment.domain) + 1 if self.linear else 0
        inputs = self.experiment.rows + len(self._points) + terms
        return self._probe_count * len(self.candidates) * inputs

    def work(self) -> float:
        """About how many multiplications a design takes."""
        if self.stack:
            width = self.stack.basis.width
            return (self.experiment.rows + width) * width**2 * _STACK_COST
        return self.cells() * self._probe_count + self._sweeps * _FIT_OVERHEAD

    def measure(self, groups: Sequence[Group], failures: Failures) -> Iterator[GroupTally]:
        return by_group(self._tallies(groups, failures), self.experiment.distribution)

    def _tallies(self, groups: Sequence[Group], failures: Failures) -> Iterator[GroupTally]:
        experiment = self.experiment
        fitter = Fitter(
            experiment, self.family, self.candidates, self._points, self.linear, failures
        )
        sets = (joined(some) for group in groups for some in batches(draws(experiment, [group])))
        for draw, fits in self._stacked(sets):
            if fits:
                yield self._from_stack(draw, fits)
                continue
            alone = map(partial(self._fit, fitter), draw.X, draw.truth, draw.y)
            if self._lines:
                yield self._from_lines(draw.group, list(alone), self._lines.basis)
            else:
                yield from (self._from_predictions(draw.group, each) for each in alone)

    def _stacked(self, sets: Iterator[Draw]) -> Iterator[tuple[Draw, ManyFits | None]]:
        """The designs in their order, with their fits where a stack can make them."""
        if self.stack is None:
            yield from ((draw, None) for draw in sets)
            return
        for draw, fits in self.stack.fit(sets, lambda draw: draw.truth):
            sd = self.experiment.sd(draw.X.reshape(-1, draw.X.shape[2])).reshape(len(draw.X), -1)
            even = (sd == sd[:, :1]).all(axis=1)
            yield from by_trust(draw, fits._replace(trusted=fits.trusted & even))

    def _from_stack(self, draw: Draw, fits: ManyFits) -> GroupTally:
        """The probes are the columns that are orthonormal on a design, times σ.

        A candidate reproduces those among its terms, and fits 0 to the others.
        """
        assert self.stack is not None
        (designs, rows, features), targets = draw.X.shape, draw.y.shape[2]
        basis, mean, orthonormal = self.stack.basis, fits.coefficients, fits.orthonormal()
        uses = (np.arange(basis.width) < fits.terms[:, None]).astype(float)  # (candidates, probes)
        noise = targets * np.square(self.experiment.sd(draw.X[:, 0]))
        probed = orthonormal * np.sqrt(noise)[:, None]

        # The drawn noise adds each orthonormal column to a fit, times its product with the noise.
        columns = self.stack.columns(draw.X.reshape(-1, features)).reshape(designs, rows, -1)
        products = (draw.y - draw.truth).swapaxes(1, 2) @ columns @ orthonormal.transpose(1, 2, 0)
        used = (uses[:, None] * products[:, None]).reshape(designs, -1, basis.width)
        noisy = mean + (used @ orthonormal.swapaxes(0, 1)).reshape(mean.shape)

        losses = MeanLosses(
            excess=basis.excess(mean) + (uses @ basis.mean_squares(probed)).T,
            train=(fits.errors + np.outer(noise, rows - fits.terms)) / rows,
            noisy_excess=basis.excess(noisy),
        )
        scatter = basis.scatter(mean)._replace(from_noise=uses @ basis.squares(probed))
        return GroupTally(draw.group, scatter, losses)

    def _fit(self, fitter: Fitter, X: Floats, truth: Floats, y: Floats) -> _DesignFits:
        sd, targets = self.experiment.sd(X), truth.shape[1]
        path = self._probing_path(self.experiment.dataset(X, truth))
        probes = np.diag(sd) if path is None else np.hstack(list(noise_probes(path, sd, 1)))
        fits = fitter.fit_columns(X, np.hstack([truth, y, probes]))

        def apart(values: Floats) -> list[Floats]:
            return np.split(values, [targets, 2 * targets], axis=-1)

        of_truth, _, of_probes = apart(fits.residual_squares)
        absorbed = np.square(probes).sum() - of_probes.sum(axis=1)
        train, coefficients = expected_train_mse(of_truth, absorbed, sd), None
        if self.linear:
            of_truth, _, of_probes = apart(fits.coefficients)
            covariance = (of_probes @ of_probes.swapaxes(1, 2))[..., None]
            coefficients = CoefficientScatter.of(of_truth[None])._replace(from_noise=covariance)
        mean, noisy, probed = apart(fits.predictions)
        return _DesignFits(mean, noisy, probed, train, coefficients)

    def _from_predictions(self, group: int, fits: _DesignFits) -> GroupTally:
        experiment, truth = self.experiment, self.experiment.truth_at
        from_noise = truth.shape[1] * np.einsum("cpz,cpz->cp", fits.probed, fits.probed)
        added = from_noise @ experiment.at_weights
        losses = MeanLosses(
            excess=experiment.mean_loss(truth, fits.mean[None]) + added,
            train=fits.train[None],
            noisy_excess=experiment.mean_loss(truth, fits.noisy[None]),
        )
        scatter = PredictionScatter.of(experiment.distribution, fits.mean[None])
        return GroupTally(group, scatter._replace(from_noise=from_noise), losses, fits.coefficients)

    def _from_lines(self, group: int, fits: list[_DesignFits], basis: SharedBasis) -> GroupTally:
        """From predictions at the anchors."""

        def through(at_anchors: Floats) -> Floats:
            return as_coefficients(at_anchors).swapaxes(-1, -2)

        mean = through(np.array([each.mean for each in fits]))
        probed = [through(each.probed) * np.sqrt(mean.shape[2]) for each in fits]
        losses = MeanLosses(
            excess=basis.excess(mean) + [basis.mean_squares(each).sum(axis=1) for each in probed],
            train=np.array([each.train for each in fits]),
            noisy_excess=basis.excess(through(np.array([each.noisy for each in fits]))),
        )
        from_noise = basis.squares(np.concatenate(probed, axis=1))
        scatter = basis.scatter(mean)._replace(from_noise=from_noise)
        coefficients = pooled_coefficients(each.coefficients for each in fits)
        return GroupTally(group, scatter, losses, coefficients)
