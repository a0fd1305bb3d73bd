"""Drawing training sets, and fitting every candidate to each."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tradeoff.base.types import Floats, Params
from tradeoff.families.family import Family
from tradeoff.families.path import Setting, losses
from tradeoff.risk.experiment import Experiment
from tradeoff.runtime.seeds import stream
from tradeoff.validation.scores import runs_of


class Draw(NamedTuple):
    """A few replicates of one group."""

    group: int
    X: Floats  # (replicates, rows, features)
    y: Floats  # (replicates, rows, targets)


class Fitted(NamedTuple):
    group: int
    predictions: Floats  # (replicates, candidates, points, targets)
    train_mse: Floats  # (replicates, candidates)


def draws(experiment: Experiment, group: int, count: int) -> Iterator[Draw]:
    """They depend on the seed and the experiment alone, so every family sees the same ones."""
    rng = stream(experiment.seed, "replicates", group)
    step = int(np.clip(2**14 // max(experiment.rows, len(experiment.at)), 1, 64))
    for start in range(0, count, step):
        X = experiment.inputs(rng, min(step, count - start))
        flat = X.reshape(-1, X.shape[2])
        truth = experiment.mean(flat).reshape(*X.shape[:2], -1)
        noise = experiment.noise(rng, truth.shape) * experiment.sd(flat).reshape(*X.shape[:2], 1)
        yield Draw(group, X, truth + noise)


@dataclass
class Fitter:
    """Predicts at `points` from each replicate, by the quickest way that the family allows."""

    experiment: Experiment
    family: Family
    candidates: list[Params]
    points: Floats
    failures: dict[int, str] = field(default_factory=dict)

    def fit(self, sets: Iterator[Draw]) -> Iterator[Fitted]:
        if self.experiment.fixed is not None and self.family.smoother:
            return map(self._as_targets, sets)
        return self._stacked(sets) if self.family.stacks(self.candidates) else map(self._each, sets)

    def _one(self, X: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Predictions (points, candidates, targets), and residuals (rows, candidates, targets)."""
        data = self.experiment.dataset(X, y)
        where = self.experiment.dataset(np.vstack([self.points, X]))
        out = np.empty((len(where), len(self.candidates), y.shape[1]))
        for run in runs_of(self.family, self.candidates):
            chosen = [self.candidates[index] for index in run]
            path = self.family.path(data, chosen, Setting(self.experiment.seed))
            out[:, run] = path.predict(path.fit(), where)
            self.failures.update({run[index]: cause for index, cause in path.failures.items()})
        return out[: len(self.points)], y[:, None] - out[len(self.points) :]

    def _each(self, draw: Draw) -> Fitted:
        fits = [self._one(X, y) for X, y in zip(draw.X, draw.y, strict=True)]
        predictions = np.array([at.swapaxes(0, 1) for at, _ in fits])
        return Fitted(draw.group, predictions, np.array([losses(r).mean(axis=0) for _, r in fits]))

    def _as_targets(self, draw: Draw) -> Fitted:
        """On one design, a linear smoother fits all replicates as so many targets."""
        at, residuals = self._one(draw.X[0], np.hstack(list(draw.y)))
        shape = -1, len(self.candidates), len(draw.y), draw.y.shape[2]
        train_mse = np.square(residuals).reshape(shape).sum(axis=3).mean(axis=0)
        return Fitted(draw.group, at.reshape(shape).transpose(2, 1, 0, 3).copy(), train_mse.T)

    def _stacked(self, sets: Iterator[Draw]) -> Iterator[Fitted]:
        spread = self.experiment.dataset(
            np.vstack([self.experiment.pilot.values, self.experiment.at])
        )
        path = self.family.path(spread, self.candidates, Setting())
        at = self.experiment.dataset(self.points)
        while some := list(itertools.islice(sets, 8)):
            X, y = (np.concatenate(parts) for parts in list(zip(*some, strict=True))[1:])
            stack = path.fit_stack(X, y, at)
            start = 0
            for draw in some:
                span = slice(start, start + len(draw.X))
                start = span.stop
                fitted = Fitted(draw.group, stack.predict(span), stack.errors[span] / X.shape[1])
                for index in np.flatnonzero(~stack.trusted[span]):
                    alone = self._each(Draw(0, draw.X[[index]], draw.y[[index]]))
                    fitted.predictions[index] = alone.predictions[0]
                    fitted.train_mse[index] = alone.train_mse[0]
                yield fitted
