"""The decomposition of any loss, for any family, by drawing whole training sets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tradeoff.base.arrays import Floats
from tradeoff.families.abilities import ManyFits
from tradeoff.families.family import sweeps_of
from tradeoff.runtime.seeds import stream
from tradeoff.simulation.engines.fitter import (
    Fitter,
    ReplicateFits,
    as_coefficients,
    corners,
    shares_design,
)
from tradeoff.simulation.engines.replicates import Draw, Engine, Failures, Group, draws
from tradeoff.simulation.engines.stack import Stack, by_trust
from tradeoff.simulation.engines.tally import (
    CoefficientScatter,
    GroupTally,
    MeanLosses,
    PredictionScatter,
    by_group,
)


@dataclass(frozen=True, eq=False)
class MonteCarlo(Engine[GroupTally]):
    linear: bool = False  # whether to tally the coefficients as well

    @cached_property
    def _stack(self) -> Stack | None:
        if shares_design(self.experiment, self.family):
            return None
        return Stack.of(self.experiment, self.family, self.candidates)

    @property
    def separate_fits(self) -> int:
        shared = self._stack or shares_design(self.experiment, self.family)
        return 0 if shared else len(sweeps_of(self.family, self.candidates))

    def measure(self, groups: Sequence[Group], failures: Failures) -> Iterator[GroupTally]:
        return by_group(self._tallies(groups, failures), self.experiment.distribution)

    def predictions(self, sets: Iterator[Draw], points: Floats) -> Iterator[Floats]:
        """For each training set, (candidates, points, targets)."""
        fitter = Fitter(self.experiment, self.family, self.candidates, points)
        for draw, fits in self._stacked(sets):
            if self._stack and fits:
                yield from fits.predict(self._stack.columns(points))
            else:
                yield from fitter.fit(draw).predictions

    def _stacked(self, sets: Iterator[Draw]) -> Iterator[tuple[Draw, ManyFits | None]]:
        """The training sets in their order, with their fits where a stack can make them."""
        if self._stack is None:
            return ((draw, None) for draw in sets)
        return (run for draw, fits in self._stack.fit(sets) for run in by_trust(draw, fits))

    def _tallies(self, groups: Sequence[Group], failures: Failures) -> Iterator[GroupTally]:
        experiment = self.experiment
        fitter = Fitter(
            experiment, self.family, self.candidates, experiment.at, self.linear, failures
        )
        streams = {number: stream(experiment.seed, "fresh targets", number) for number, _ in groups}
        for draw, fits in self._stacked(draws(experiment, groups)):
            fresh = experiment.fresh_targets(streams[draw.group], len(draw.X))
            if fits is None:
                yield self._from_predictions(draw.group, fitter.fit(draw), fresh)
            else:
                yield self._from_stack(draw.group, fits, fresh)

    def _from_predictions(self, group: int, fits: ReplicateFits, fresh: Floats) -> GroupTally:
        experiment = self.experiment
        excess = experiment.mean_loss(experiment.truth_at, fits.predictions)
        test = experiment.mean_loss(fresh[:, None], fits.predictions)
        scatter = PredictionScatter.of(experiment.distribution, fits.predictions)
        coefficients = CoefficientScatter.of(fits.coefficients) if self.linear else None
        return GroupTally(group, scatter, MeanLosses(excess, fits.train, test), coefficients)

    def _from_stack(self, group: int, fits: ManyFits, fresh: Floats) -> GroupTally:
        assert self._stack is not None
        experiment, basis, coefficients = self.experiment, self._stack.basis, None
        excess = basis.excess(fits.coefficients)
        test = excess + basis.added_by_noise(fits.coefficients, fresh - experiment.truth_at)
        losses = MeanLosses(excess, fits.errors / experiment.rows, test)
        if self.linear:
            at_corners = fits.predict(self._stack.columns(corners(len(experiment.domain))))
            coefficients = CoefficientScatter.of(as_coefficients(at_corners))
        return GroupTally(group, basis.scatter(fits.coefficients), losses, coefficients)
