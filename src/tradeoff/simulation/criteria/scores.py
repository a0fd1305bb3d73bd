"""For each training set: every candidate's true risk, and the score that each criterion gives it.

Polynomials are fitted to a whole stack of training sets at once. Another smoother on a fixed design
takes several sets as so many targets. All else is fitted set by set, with its path's shortcuts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.data.dataset import Dataset
from tradeoff.families.abilities import SharesFolds, Smoother
from tradeoff.families.family import sweeps_of
from tradeoff.families.linear.least_squares import LEAST_ONE_MINUS_LEVERAGE
from tradeoff.families.path import FitOptions, Path
from tradeoff.runtime.seeds import stream
from tradeoff.simulation.criteria.catalogue import Chooser, InSample, OutOfSample
from tradeoff.simulation.engines.fitter import shares_design
from tradeoff.simulation.engines.replicates import Engine, Failures, Group, draws
from tradeoff.simulation.engines.stack import Stack
from tradeoff.simulation.experiment import Experiment
from tradeoff.solvers.squares.qr import QR
from tradeoff.validation.information import InformationCriteria, edf_of

# On a fixed design so many training sets share one shuffle of the rows, and so their fits. More
# would be quicker, but the hold-out's figures would then rest on too few shuffles.
_SETS_A_SHUFFLE = 8
_MOST_STACKED_CELLS = 100_000  # rows × terms of one set; a larger fit gains nothing from a stack


class ShuffledSets(NamedTuple):
    """Some training sets."""

    X: Floats  # (sets, rows, features)
    y: Floats  # (sets, rows, targets)
    orders: Ints  # the shuffle from which each one's splits are cut, (sets, rows)

    def take(self, chosen: Ints) -> "ShuffledSets":
        return ShuffledSets(self.X[chosen], self.y[chosen], self.orders[chosen])


def shuffled_sets(experiment: Experiment, group: Group) -> Iterator[tuple[ShuffledSets, Ints]]:
    """The same training sets as `simulate` draws, and for each the number of its shuffle."""
    rng = stream(experiment.seed, "splits", group.number)
    sharing = 1 if experiment.fixed is None else _SETS_A_SHUFFLE
    for _, X, _, y in draws(experiment, [group]):
        shuffles = np.arange(len(X)) // sharing
        orders = rng.random((shuffles[-1] + 1, experiment.rows)).argsort(axis=1)
        yield ShuffledSets(X, y, orders[shuffles]), shuffles


class ScoredSets(NamedTuple):
    """What is kept of some training sets."""

    excess: Floats  # the risk of each fit less the noise, (sets, candidates)
    scores: Floats  # on the scale of a mean loss, (sets, criteria, candidates)
    starts: Bools  # whether a set is the first with its shuffle, (sets,)


@dataclass(frozen=True, eq=False)
class CriteriaScores(Engine[ScoredSets]):
    choosers: list[Chooser]

    @cached_property
    def stack(self) -> Stack | None:
        if not (stack := Stack.of(self.experiment, self.family, self.candidates)):
            return None
        width = stack.basis.width
        return stack if width <= self.experiment.rows <= _MOST_STACKED_CELLS / width else None

    @property
    def fits_a_set(self) -> int:
        """The fits to one set without a stack. A smoother reads all folds off about one fit."""
        smoother = self.family.offers(Smoother, self.experiment.pilot)
        splits = [each for each in self.choosers if isinstance(each, OutOfSample)]
        fits = 1 + sum(1 if smoother else each.fits for each in splits)
        return fits * len(sweeps_of(self.family, self.candidates))

    @property
    def separate_fits(self) -> int:
        return 0 if self.stack or shares_design(self.experiment, self.family) else self.fits_a_set

    def groups_a_task(self, groups: Sequence[Group]) -> int:
        return 1  # no fit serves two groups

    def measure(self, groups: Sequence[Group], failures: Failures) -> Iterator[ScoredSets]:
        for group in groups:
            for sets, shuffles in shuffled_sets(self.experiment, group):
                yield self._scored(sets, shuffles, failures)

    def _scored(self, sets: ShuffledSets, shuffles: Ints, failures: Failures) -> ScoredSets:
        stack, shape = self.stack, (len(shuffles), len(self.candidates))
        none = np.zeros(len(shuffles), dtype=bool)
        shared = shares_design(self.experiment, self.family)
        batch_of = shuffles if shared else np.arange(len(shuffles))

        def left(trusted: Bools) -> list[Ints]:
            """The sets that are still to be fitted, in batches that can share a fit."""
            return [np.flatnonzero(batch_of == each) for each in np.unique(batch_of[~trusted])]

        whole, trusted = _stacked_whole(stack, sets) if stack else (np.empty((3, *shape)), none)
        for chosen in left(trusted):
            whole[:, chosen] = self._whole(sets.take(chosen), failures)
        excess, train, edf = whole

        criteria, scores = InformationCriteria.of(self.experiment.pilot), []
        for each in self.choosers:
            if isinstance(each, InSample):
                own = criteria.as_error(each.criterion, train, edf) if each.criterion else train
            else:
                own, trusted = (
                    _stacked_held_out(stack, sets, each) if stack else (np.empty(shape), none)
                )
                for chosen in left(trusted):
                    own[chosen] = self._held_out(sets.take(chosen), each, failures)
            scores.append(own)
        return ScoredSets(excess, np.stack(scores, axis=1), np.diff(shuffles, prepend=-1) > 0)

    def _whole(self, sets: ShuffledSets, failures: Failures) -> Floats:
        """The excess risk, training error and edf of the fits to all rows: (3, sets, candidates).

        `sets` is one set or, for a smoother, several with the same inputs and shuffle.
        """
        experiment, data, count = self.experiment, self._dataset(sets), len(sets.y)
        weights = experiment.at_weights * experiment.loss_scale_at
        excess, train, edf = np.zeros((3, count, len(self.candidates)))
        for sweep, path in self._paths(data, FitOptions(experiment.seed), failures):
            fits = path.fit()
            for rows, at in path.predict_in_blocks(fits, self._at, np.arange(len(self._at))):
                by_set = at.reshape(len(rows), len(sweep), count, -1)
                losses = experiment.loss.of(experiment.truth_at[rows, None, None], by_set)
                excess[:, sweep] += np.tensordot(weights[rows], losses, 1).T
            for rows, fitted in path.predict_in_blocks(fits, data, np.arange(len(data))):
                train[:, sweep] += _total_loss(data, rows, fitted, count)
            edf[:, sweep] = edf_of(path)
        return np.array([excess, train / data.given_weights().sum(), edf])

    def _held_out(self, sets: ShuffledSets, chooser: OutOfSample, failures: Failures) -> Floats:
        """The validation error, (sets, candidates), as `validate` gives it for the same splits."""
        data, folds = self._dataset(sets), chooser.folds(sets.orders[0])
        options = FitOptions(self.experiment.seed, folds.train_weight(data.weights))
        totals = np.zeros((len(sets.y), len(self.candidates)))
        for sweep, path in self._paths(data, options, failures):
            every_fold = path.held_out if isinstance(path, SharesFolds) else path.refit_folds
            for _, rows, predictions in every_fold(folds):
                totals[:, sweep] += _total_loss(data, rows, predictions, len(sets.y))
        return totals / data.given_weights()[folds.tested()].sum()

    @cached_property
    def _at(self) -> Dataset:
        return self.experiment.dataset(self.experiment.at)

    def _dataset(self, sets: ShuffledSets) -> Dataset:
        return self.experiment.dataset(sets.X[0], np.hstack(list(sets.y)))

    def _paths(
        self, data: Dataset, options: FitOptions, failures: Failures
    ) -> Iterator[tuple[list[int], Path]]:
        for sweep in sweeps_of(self.family, self.candidates):
            path = self.family.path(data, [self.candidates[index] for index in sweep], options)
            yield sweep, path
            failures |= {sweep[index]: cause for index, cause in path.failures.items()}


def _total_loss(data: Dataset, rows: Ints, predictions: Floats, sets: int) -> Floats:
    """(sets, candidates), from predictions (rows, candidates, every set's targets)."""
    targets = data.y.shape[1] // sets
    y = data.y[rows].reshape(len(rows), 1, sets, targets)
    losses = data.target.loss.of(y, predictions.reshape(*predictions.shape[:2], sets, targets))
    return np.tensordot(data.weights[rows], losses, 1).T


def _stacked_whole(stack: Stack, sets: ShuffledSets) -> tuple[Floats, Bools]:
    """As `CriteriaScores._whole`, for any sets, and which sets' figures can be trusted."""
    fits = stack.path.fit_many(sets.X, sets.y)
    excess, train = stack.basis.excess(fits.coefficients), fits.errors / sets.X.shape[1]
    return np.array([excess, train, np.broadcast_to(fits.terms, train.shape)]), fits.trusted


def _stacked_held_out(
    stack: Stack, sets: ShuffledSets, chooser: OutOfSample
) -> tuple[Floats, Bools]:
    """As `CriteriaScores._held_out`, for any sets, and which sets' figures can be trusted."""
    count, rows, features = sets.X.shape
    X, y = (np.take_along_axis(each, sets.orders[:, :, None], 1) for each in (sets.X, sets.y))
    columns = stack.columns(X.reshape(-1, features)).reshape(count, rows, -1)
    folds = chooser.folds(np.arange(rows))
    if folds.one_by_one:
        # Each candidate is a leading block of columns, so one QR gives all their leverages.
        fits = stack.path.fit_many(X, y)
        leverage = np.square(np.linalg.qr(columns)[0]).cumsum(axis=2)[:, :, fits.terms - 1]
        squares = _squares(fits.coefficients, columns, y) / np.square(1 - leverage)
        stable = 1 - leverage.max(axis=(1, 2)) >= LEAST_ONE_MINUS_LEVERAGE[QR]
        return squares.mean(axis=1), fits.trusted & stable
    totals, trusted = np.zeros(()), np.ones(count, dtype=bool)
    for fold, test in enumerate(folds.tests):
        train = folds.train(fold)
        fits = stack.path.fit_many(X[:, train], y[:, train])
        totals = totals + _squares(fits.coefficients, columns[:, test], y[:, test]).sum(axis=1)
        trusted &= fits.trusted & (len(train) >= stack.basis.width)
    return totals / len(folds.tested()), trusted


def _squares(coefficients: Floats, columns: Floats, y: Floats) -> Floats:
    """Each set's squared errors at its own rows, (sets, rows, candidates)."""
    predictions = np.einsum("sctk,srk->srct", coefficients, columns, optimize=True)
    return np.square(predictions - y[:, :, None]).sum(axis=3)
