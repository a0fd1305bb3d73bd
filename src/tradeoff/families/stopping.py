"""Ending a run of trees or of steps once its held-out loss has stopped falling."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar, Protocol

import numpy as np

from tradeoff.base import tuned
from tradeoff.base.arrays import Floats, Ints
from tradeoff.data.dataset import Dataset
from tradeoff.families.abilities import Watched
from tradeoff.families.path import Fits, Path

_PATIENCE = 2  # a run ends when it is this many times as long as at its last progress


class Growing(Fits, Protocol):
    """The fits of one run, whose candidates are its lengths."""

    def grow_to(self, length: int) -> None: ...

    def in_turn(self, X: Floats) -> Iterator[Floats]:
        """Each candidate's predictions (rows, targets). Ask for one only once it is grown."""


class StoppingPath(Path):
    """It StopsEarly. Its candidates are the rising `lengths` of one run."""

    lengths: Ints
    slow_start: ClassVar[int] = 0  # a length within which a run may show no progress yet

    @abstractmethod
    def start(self, rows: Ints | None) -> Growing:
        """The run on these rows, before it has begun."""

    def fit_watching(
        self, rows: Ints | None, watched: list[Dataset], least: int
    ) -> tuple[Fits, list[Watched]]:
        if (np.diff(self.lengths) <= 0).any():
            fits = self.fit(rows)
            return fits, [Watched(self.predict(fits, each), len(self.lengths)) for each in watched]
        run = self.start(rows)
        watches = [
            _Watch(each, run.in_turn(self.inputs(each)), self.slow_start) for each in watched
        ]
        for place, length in enumerate(self.lengths.tolist()):
            waiting = [watch for watch in watches if place < least or not watch.stalled]
            if not waiting:
                break
            run.grow_to(length)
            for watch in waiting:
                watch.advance(length)
        return run, [watch.result(len(self.lengths)) for watch in watches]


class _Watch:
    """The loss on some held-out rows, as a run goes on."""

    def __init__(self, rows: Dataset, coming: Iterator[Floats], slow_start: int) -> None:
        self.rows, self.coming, self.deadline = rows, coming, slow_start
        self.seen: list[Floats] = []
        self.lowest, self.stalled = np.inf, False

    def advance(self, length: int) -> None:
        self.seen.append(next(self.coming))
        loss = float(self.rows.mean(self.rows.target.loss.of(self.rows.y, self.seen[-1])))
        if loss < self.lowest * (1 - tuned.PROGRESS):
            self.deadline = max(self.deadline, _PATIENCE * length)
        self.lowest, self.stalled = min(self.lowest, loss), length >= self.deadline

    def result(self, count: int) -> Watched:
        filled = self.seen + self.seen[-1:] * (count - len(self.seen))
        return Watched(np.stack(filled, axis=1), len(self.seen))
