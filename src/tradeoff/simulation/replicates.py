"""Drawing training sets, and fitting every candidate to each."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Floats, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.abilities import FitsMany, ManyFits, Smoother
from tradeoff.families.family import Family
from tradeoff.families.path import FitOptions
from tradeoff.families.predicting import fit_and_predict
from tradeoff.runtime.seeds import stream
from tradeoff.simulation.experiment import Experiment

# Replicates are drawn a few at a time, to bound memory. A change to these two changes which random
# numbers each replicate gets, and so every seeded result.
_ROWS_A_DRAW, _MOST_REPLICATES_A_DRAW = 2**14, 64
# A family that can fit many training sets at once takes this many draws in one call, or fewer if
# they hold this many sets. A larger stack would no longer fit the processor's cache.
_DRAWS_A_STACK, _FULL_STACK = 8, 300


class Draw(NamedTuple):
    """A few replicates of one group."""

    group: int
    X: Floats  # (replicates, rows, features)
    y: Floats  # (replicates, rows, targets)


class Fitted(NamedTuple):
    """The fits to one `Draw`."""

    group: int
    predictions: Floats  # (replicates, candidates, points, targets)
    train: Floats  # the mean loss on the training rows, (replicates, candidates)


def draws(experiment: Experiment, group: int, count: int) -> Iterator[Draw]:
    """A group's `count` training sets. They do not depend on the family, so all see the same."""
    edges = [0, *experiment.smaller, experiment.rows]
    layers = [_layer(experiment, group, count, *rows) for rows in itertools.pairwise(edges)]
    if len(layers) == 1:
        yield from layers[0]
        return
    # A layer draws at its own pace, the same in every experiment that has it. The last is slowest.
    sets = [(pair for _, X, y in layer for pair in zip(X, y, strict=True)) for layer in layers[:-1]]
    for last in layers[-1]:
        earlier = [zip(*itertools.islice(each, len(last.X)), strict=True) for each in sets]
        X, y = zip(*earlier, (last.X, last.y), strict=True)
        yield Draw(group, np.concatenate(X, axis=1), np.concatenate(y, axis=1))


def _layer(experiment: Experiment, group: int, count: int, start: int, stop: int) -> Iterator[Draw]:
    """The rows from `start` to `stop` of a group's training sets."""
    rng = stream(experiment.seed, "replicates", group, *([start] if start else []))
    step = min(max(_ROWS_A_DRAW // max(stop, len(experiment.at)), 1), _MOST_REPLICATES_A_DRAW)
    for done in range(0, count, step):
        X = experiment.inputs(rng, min(step, count - done), stop - start)
        yield Draw(group, X, experiment.targets(rng, X))


def stacking_path(experiment: Experiment, family: Family, candidates: list[Params]) -> FitsMany:
    """A path whose columns suit any of the experiment's training sets."""
    typical_inputs = experiment.dataset(np.vstack([experiment.pilot.values, experiment.at]))
    path = family.path(typical_inputs, candidates, FitOptions())
    assert isinstance(path, FitsMany)
    return path


def merged(sets: Iterator[Draw]) -> Iterator[Draw]:
    """Successive draws of one group as one, up to a stack's worth."""
    for group, own in itertools.groupby(sets, lambda draw: draw.group):
        for some in _batches(own):
            _, X, y = zip(*some, strict=True)
            yield Draw(group, np.concatenate(X), np.concatenate(y))


def _batches(sets: Iterator[Draw]) -> Iterator[list[Draw]]:
    together: list[Draw] = []
    for draw in sets:
        together.append(draw)
        if len(together) == _DRAWS_A_STACK or sum(len(each.X) for each in together) >= _FULL_STACK:
            yield together
            together = []
    if together:
        yield together


def stacks(path: FitsMany, sets: Iterator[Draw]) -> Iterator[tuple[Draw, ManyFits]]:
    """Each draw with its fits, which are made for several draws at once."""
    for together in _batches(sets):
        X = np.concatenate([draw.X for draw in together])
        fits, start = path.fit_many(X, np.concatenate([draw.y for draw in together])), 0
        for draw in together:
            yield draw, fits.take(slice(start, start + len(draw.X)))
            start += len(draw.X)


@dataclass
class Fitter:
    """Predicts at `points` from each replicate, by the quickest way that the family allows."""

    experiment: Experiment
    family: Family
    candidates: list[Params]
    points: Floats
    failures: dict[int, str] = field(default_factory=dict)

    @property
    def _smoother_on_fixed_design(self) -> bool:
        smoother = self.family.offers(Smoother, self.experiment.pilot)
        return smoother and self.experiment.fixed is not None

    @property
    def quick(self) -> bool:
        """Whether replicates share their work."""
        if self.experiment.loss.linked:
            return False
        return self._smoother_on_fixed_design or self.family.offers(FitsMany, self.experiment.pilot)

    @property
    def stacked(self) -> bool:
        return self.quick and not self._smoother_on_fixed_design

    def fit(self, sets: Iterator[Draw]) -> Iterator[Fitted]:
        if self.experiment.loss.linked:
            return map(self._fit_by_loss, sets)
        if self._smoother_on_fixed_design:
            return map(self._fit_as_targets, sets)
        return self._fit_stacked(sets) if self.quick else map(self._fit_each, sets)

    def _fit_one(self, X: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Predictions (points, candidates, targets), and residuals (rows, candidates, targets)."""
        at, fitted = self._predict(self.experiment.dataset(X, y))
        return at, y[:, None] - fitted

    def _predict(self, data: Dataset) -> tuple[Floats, Floats]:
        """At the points and at the training rows, each (inputs, candidates, targets)."""
        predict_at = self.experiment.dataset(np.vstack([self.points, data.values]))
        options = FitOptions(self.experiment.seed)
        predictions, failures = fit_and_predict(
            self.family, self.candidates, data, predict_at, options
        )
        self.failures |= failures
        return predictions[: len(self.points)], predictions[len(self.points) :]

    def _fit_by_loss(self, draw: Draw) -> Fitted:
        predictions, train = [], []
        for X, y in zip(draw.X, draw.y, strict=True):
            data = self.experiment.dataset(X, y)
            at, fitted = self._predict(data)
            predictions.append(at.swapaxes(0, 1))
            train.append(data.mean_loss(data.target.loss.by_candidate(data.y, fitted)))
        return Fitted(draw.group, np.array(predictions), np.array(train))

    def _fit_each(self, draw: Draw) -> Fitted:
        fits = [self._fit_one(X, y) for X, y in zip(draw.X, draw.y, strict=True)]
        predictions = np.array([at.swapaxes(0, 1) for at, _ in fits])
        train_mse = [np.square(residuals).sum(axis=2).mean(axis=0) for _, residuals in fits]
        return Fitted(draw.group, predictions, np.array(train_mse))

    def _fit_as_targets(self, draw: Draw) -> Fitted:
        """On one design, a linear smoother fits all replicates as so many targets."""
        at, residuals = self._fit_one(draw.X[0], np.hstack(list(draw.y)))
        shape = -1, len(self.candidates), len(draw.y), draw.y.shape[2]
        train_mse = np.square(residuals).reshape(shape).sum(axis=3).mean(axis=0)
        return Fitted(draw.group, at.reshape(shape).transpose(2, 1, 0, 3).copy(), train_mse.T)

    def _fit_stacked(self, sets: Iterator[Draw]) -> Iterator[Fitted]:
        path = stacking_path(self.experiment, self.family, self.candidates)
        columns = path.columns(self.experiment.dataset(self.points))
        return (self.completed(draw, fits, columns) for draw, fits in stacks(path, sets))

    def completed(self, draw: Draw, fits: ManyFits, columns: Floats) -> Fitted:
        """A stack's predictions, with any fit that it does not trust redone alone."""
        fitted = Fitted(draw.group, fits.predict(columns), fits.errors / draw.X.shape[1])
        for index in np.flatnonzero(~fits.trusted):
            alone = self._fit_each(Draw(0, draw.X[[index]], draw.y[[index]]))
            fitted.predictions[index] = alone.predictions[0]
            fitted.train[index] = alone.train[0]
        return fitted
