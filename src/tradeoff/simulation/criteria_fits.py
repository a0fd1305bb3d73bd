"""For each training set: every candidate's true risk, and the score that each criterion gives it.

Polynomials are fitted to a whole stack of training sets at once. Another smoother on a fixed design
takes several sets as so many targets. All else is fitted set by set, with its path's shortcuts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Arrays, Bools, Floats, Ints, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.abilities import SharesFolds, Smoother
from tradeoff.families.family import Family, sweeps_of
from tradeoff.families.linear.least_squares import LEAST_SLACK
from tradeoff.families.linear.polynomial import PlainPolynomialPath
from tradeoff.families.path import FitOptions, Path
from tradeoff.runtime.seeds import stream
from tradeoff.runtime.threads import one_thread
from tradeoff.simulation.criteria import Chooser, Splitter, Training
from tradeoff.simulation.experiment import Experiment
from tradeoff.simulation.linked import LinkedExperiment
from tradeoff.simulation.monte_carlo import concatenated
from tradeoff.simulation.replicates import draws
from tradeoff.solvers.qr import QR
from tradeoff.validation.information import Charges, edf_of

# On a fixed design so many training sets share one shuffle of the rows, and so their fits. More
# would be quicker, but would leave the hold-out at the mercy of a few shuffles.
_SETS_A_SHUFFLE = 8
_MOST_STACKED_CELLS = 100_000  # rows × terms of one set; a larger fit gains nothing from a stack


class Sets(NamedTuple):
    """Some training sets."""

    X: Floats  # (sets, rows, features)
    y: Floats  # (sets, rows, targets)
    orders: Ints  # the shuffle from which each one's splits are cut, (sets, rows)

    def take(self, chosen: Ints) -> "Sets":
        return Sets(self.X[chosen], self.y[chosen], self.orders[chosen])


def shuffled_sets(experiment: Experiment, group: int, count: int) -> Iterator[tuple[Sets, Ints]]:
    """The same training sets as `simulate` draws, and for each the number of its shuffle."""
    rng = stream(experiment.seed, "splits", group)
    sharing = 1 if experiment.fixed is None else _SETS_A_SHUFFLE
    for _, X, y in draws(experiment, group, count):
        shuffles = np.arange(len(X)) // sharing
        orders = rng.random((shuffles[-1] + 1, experiment.rows)).argsort(axis=1)
        yield Sets(X, y, orders[shuffles]), shuffles


@dataclass
class PlainFits:
    """Fits one set or, for a smoother, several with the same inputs and shuffle."""

    experiment: Experiment
    family: Family
    candidates: list[Params]
    failures: dict[int, str] = field(default_factory=dict)

    @cached_property
    def truth(self) -> Floats:
        return self.experiment.mean(self.experiment.at)

    @cached_property
    def at(self) -> Dataset:
        return self.experiment.dataset(self.experiment.at)

    @cached_property
    def at_weights(self) -> Floats:
        if isinstance(self.experiment, LinkedExperiment):
            return self.experiment.at_weights * self.experiment.loss_scale(self.experiment.at)
        return self.experiment.at_weights

    def whole(self, sets: Sets) -> Floats:
        """The excess risk, training error and edf of the whole fits: (3, sets, candidates)."""
        data, count = self._dataset(sets), len(sets.y)
        found = np.zeros((3, count, len(self.candidates)))
        for sweep, path in self._paths(data, FitOptions(self.experiment.seed)):
            fits = path.fit()
            for rows, at in path.predict_in_blocks(fits, self.at, np.arange(len(self.at))):
                by_set = at.reshape(len(rows), len(sweep), count, -1)
                losses = self.experiment.loss.of(self.truth[rows, None, None], by_set)
                found[0][:, sweep] += np.tensordot(self.at_weights[rows], losses, 1).T
            for rows, fitted in path.predict_in_blocks(fits, data, np.arange(len(data))):
                found[1][:, sweep] += _total_loss(data, rows, fitted, count)
            found[2][:, sweep] = edf_of(path)
        found[1] /= data.given_weights().sum()
        return found

    def held_out(self, sets: Sets, splitter: Splitter) -> Floats:
        """The validation error, (sets, candidates), as `validate` gives it for the same splits."""
        data, folds = self._dataset(sets), splitter.folds(sets.orders[0])
        options = FitOptions(self.experiment.seed, folds.train_weight(data.weights))
        totals = np.zeros((len(sets.y), len(self.candidates)))
        for sweep, path in self._paths(data, options):
            every_fold = path.held_out if isinstance(path, SharesFolds) else path.refit_folds
            for _, rows, predictions in every_fold(folds):
                totals[:, sweep] += _total_loss(data, rows, predictions, len(sets.y))
        return totals / data.given_weights()[folds.tested()].sum()

    def _dataset(self, sets: Sets) -> Dataset:
        return self.experiment.dataset(sets.X[0], np.hstack(list(sets.y)))

    def _paths(self, data: Dataset, options: FitOptions) -> Iterator[tuple[list[int], Path]]:
        for sweep in sweeps_of(self.family, self.candidates):
            path = self.family.path(data, [self.candidates[index] for index in sweep], options)
            yield sweep, path
            self.failures |= {sweep[index]: cause for index, cause in path.failures.items()}


def _total_loss(data: Dataset, rows: Ints, predictions: Floats, sets: int) -> Floats:
    """(sets, candidates), from predictions (rows, candidates, every set's targets)."""
    targets = data.y.shape[1] // sets
    y = data.y[rows].reshape(len(rows), 1, sets, targets)
    losses = data.target.loss.of(y, predictions.reshape(*predictions.shape[:2], sets, targets))
    return np.tensordot(data.weights[rows], losses, 1).T


@dataclass(frozen=True)
class StackedFits:
    """As `PlainFits`, for many sets at once. It also says which sets' figures can be trusted."""

    path: PlainPolynomialPath
    plain: PlainFits

    @classmethod
    def of(cls, plain: PlainFits) -> "StackedFits | None":
        experiment, family = plain.experiment, plain.family
        if family.path_class(experiment.pilot) is not PlainPolynomialPath:
            return None
        typical = experiment.dataset(np.vstack([experiment.pilot.values, experiment.at]))
        path = PlainPolynomialPath(family, typical, plain.candidates, FitOptions())
        rows, width = experiment.rows, path.basis.width
        return cls(path, plain) if width <= rows <= _MOST_STACKED_CELLS / width else None

    def whole(self, sets: Sets) -> tuple[Floats, Bools]:
        fits = self.path.fit_many(sets.X, sets.y)
        squares = np.square(fits.predict(self.path.columns(self.plain.at)) - self.plain.truth).sum(
            axis=3
        )
        edf = np.broadcast_to(self.path.complexity(), fits.errors.shape)
        train = fits.errors / sets.X.shape[1]
        return np.array([squares @ self.plain.at_weights, train, edf]), fits.trusted

    def held_out(self, sets: Sets, splitter: Splitter) -> tuple[Floats, Bools]:
        count, rows, features = sets.X.shape
        X, y = (np.take_along_axis(each, sets.orders[:, :, None], 1) for each in (sets.X, sets.y))
        columns = self.path.basis.rows(X.reshape(-1, features)).reshape(count, rows, -1)
        folds = splitter.folds(np.arange(rows))
        if folds.one_by_one:
            return self._leave_one_out(X, y, columns)
        totals, trusted = np.zeros((count, len(self.path.candidates))), np.ones(count, dtype=bool)
        for fold, test in enumerate(folds.tests):
            train = folds.train(fold)
            fits = self.path.fit_many(X[:, train], y[:, train])
            totals += _squares(fits.coefficients, columns[:, test], y[:, test]).sum(axis=1)
            trusted &= fits.trusted & (len(train) >= columns.shape[2])
        return totals / len(folds.tested()), trusted

    def _leave_one_out(self, X: Floats, y: Floats, columns: Floats) -> tuple[Floats, Bools]:
        """Each candidate is a leading block of columns, so one QR gives all their leverages."""
        fits = self.path.fit_many(X, y)
        lasts = self.path.complexity().astype(int) - 1
        slack = 1 - np.square(np.linalg.qr(columns)[0]).cumsum(axis=2)[:, :, lasts]
        squares = _squares(fits.coefficients, columns, y) / np.square(slack)
        return squares.mean(axis=1), fits.trusted & (slack.min(axis=(1, 2)) >= LEAST_SLACK[QR])


def _squares(coefficients: Floats, columns: Floats, y: Floats) -> Floats:
    """Each set's squared errors at its own rows, (sets, rows, candidates)."""
    predictions = np.einsum("sctk,srk->srct", coefficients, columns, optimize=True)
    return np.square(predictions - y[:, :, None]).sum(axis=3)


def shares_sets(experiment: Experiment, family: Family) -> bool:
    """Whether several training sets can be the targets of one fit."""
    smoother = family.offers(Smoother, experiment.pilot)
    return smoother and experiment.fixed is not None and not experiment.loss.linked


@dataclass(frozen=True)
class ScoreGroup:
    """A task: draw and fit one group's `count` training sets. It gives these.

    - `excess`: the risk of each fit less the noise, (sets, candidates).
    - `scores`: on the scale of a mean loss, (sets, criteria, candidates).
    - `starts`: whether a set is the first with its shuffle, (sets,).
    """

    family: Family
    candidates: list[Params]
    choosers: list[Chooser]
    group: int
    count: int

    def __call__(self, experiment: Experiment) -> Arrays:
        plain = PlainFits(experiment, self.family, self.candidates)
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"), one_thread():
            stacked = StackedFits.of(plain)
            parts = [
                self._scored(sets, shuffles, plain, stacked)
                for sets, shuffles in shuffled_sets(experiment, self.group, self.count)
            ]
        causes = [plain.failures.get(index, "") for index in range(len(self.candidates))]
        return concatenated(parts) | {"failures": np.array([causes])}

    def _scored(
        self, sets: Sets, shuffles: Ints, plain: PlainFits, stacked: StackedFits | None
    ) -> Arrays:
        experiment, shape = plain.experiment, (len(shuffles), len(self.candidates))
        none = np.zeros(len(shuffles), dtype=bool)
        batch_of = shuffles if shares_sets(experiment, self.family) else np.arange(len(shuffles))

        def left(trusted: Bools) -> list[Ints]:
            """The sets that are still to be fitted, in batches that can share a fit."""
            return [np.flatnonzero(batch_of == each) for each in np.unique(batch_of[~trusted])]

        whole, trusted = stacked.whole(sets) if stacked else (np.empty((3, *shape)), none)
        for chosen in left(trusted):
            whole[:, chosen] = plain.whole(sets.take(chosen))
        excess, train, edf = whole

        charges, scores = Charges.of(experiment.pilot), []
        for each in self.choosers:
            if isinstance(each, Training):
                own = charges.as_error(each.criterion, train, edf) if each.criterion else train
            else:
                own, trusted = stacked.held_out(sets, each) if stacked else (np.empty(shape), none)
                for chosen in left(trusted):
                    own[chosen] = plain.held_out(sets.take(chosen), each)
            scores.append(own)
        starts = np.diff(shuffles, prepend=-1) > 0
        return {"excess": excess, "scores": np.stack(scores, axis=1), "starts": starts}
