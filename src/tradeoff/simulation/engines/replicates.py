"""Drawing training sets, and working through them in groups.

The replicates fall into a fixed number of groups, each with its own random streams. So results do
not depend on the number of workers, and every family and every engine sees the same training sets.
"""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from tradeoff.base.arrays import Floats, Params
from tradeoff.families.family import Family
from tradeoff.runtime.jobs import batch
from tradeoff.runtime.progress import NOTABLE_FITS
from tradeoff.runtime.run import Run
from tradeoff.runtime.seeds import stream
from tradeoff.runtime.threads import one_thread
from tradeoff.simulation.experiment import Experiment

REPLICATES = 200  # the default, unless replicates are cheap
LEAST_REPLICATES = 3  # the jackknife leaves one out, and a variance needs two
# A change to these three changes the random numbers of each replicate, and so every seeded result.
_GROUPS = 32
_ROWS_A_DRAW = 2**14  # this limit and the next bound the memory
_MOST_REPLICATES_A_DRAW = 64
_REPLICATES_A_TASK = 2_000  # the size of a task, where groups share their work
_HEAVY_FITS = 2_000  # this many separate fits are worth starting a worker on every core

Failures = dict[int, str]  # the cause, by the candidate's position
Kept = TypeVar("Kept")


class Group(NamedTuple):
    number: int
    replicates: int


def groups_of(replicates: int) -> list[Group]:
    """The replicates in groups whose sizes differ by at most 1."""
    count = min(_GROUPS, replicates)
    return [Group(number, (replicates + count - 1 - number) // count) for number in range(count)]


class Draw(NamedTuple):
    """A few replicates of one group."""

    group: int
    X: Floats  # (replicates, rows, features)
    truth: Floats  # (replicates, rows, targets)
    y: Floats  # likewise

    def take(self, replicates: slice) -> "Draw":
        return Draw(self.group, self.X[replicates], self.truth[replicates], self.y[replicates])


def joined(parts: Sequence[Draw], axis: int = 0) -> Draw:
    """As one draw with all their replicates, or for `axis` 1 with all their rows."""
    if len(parts) == 1:
        return parts[0]
    groups, *arrays = zip(*parts, strict=True)
    return Draw(groups[0], *(np.concatenate(each, axis) for each in arrays))


def draws(experiment: Experiment, groups: Iterable[Group]) -> Iterator[Draw]:
    """The training sets of these groups, a few at a time.

    In a sweep over n, each set is put together from the rows that every smaller n added. Those are
    drawn as they are in that smaller experiment, so in draws that may hold more replicates.
    """
    *earlier, last = itertools.pairwise([0, *experiment.smaller, experiment.rows])
    for group in groups:
        shared = [_one_by_one(_rows(experiment, group, *rows)) for rows in earlier]
        for draw in _rows(experiment, group, *last):
            parts = [joined(list(itertools.islice(each, len(draw.X)))) for each in shared]
            yield joined([*parts, draw], axis=1)


def training_set(experiment: Experiment, replicates: int | None, index: int) -> Draw:
    """One of a run's training sets. An exact run draws none, and so has a group for every index."""
    if replicates is None:
        return next(draws(experiment, [Group(index, 1)]))
    for group in groups_of(replicates):
        if index < group.replicates:
            return next(itertools.islice(_one_by_one(draws(experiment, [group])), index, None))
        index -= group.replicates
    raise IndexError(index)


def _one_by_one(sets: Iterator[Draw]) -> Iterator[Draw]:
    return (draw.take(slice(k, k + 1)) for draw in sets for k in range(len(draw.X)))


def _rows(experiment: Experiment, group: Group, start: int, stop: int) -> Iterator[Draw]:
    """The rows from `start` to `stop` of a group's training sets."""
    rng = stream(experiment.seed, "replicates", group.number, *([start] if start else []))
    step = min(max(_ROWS_A_DRAW // max(stop, len(experiment.at)), 1), _MOST_REPLICATES_A_DRAW)
    for done in range(0, group.replicates, step):
        X = experiment.inputs(rng, min(step, group.replicates - done), stop - start)
        yield Draw(group.number, X, *experiment.truth_and_targets(rng, X))


@dataclass(frozen=True, eq=False)
class Engine(ABC, Generic[Kept]):
    """A way to measure a family's candidates on an experiment's replicates.

    Workers share it, so it holds only what can be computed from its fields.
    """

    experiment: Experiment
    family: Family
    candidates: list[Params]

    @abstractmethod
    def measure(self, groups: Sequence[Group], failures: Failures) -> Iterator[Kept]:
        """Draw and fit the groups' training sets. Why a candidate failed is added to `failures`."""

    @property
    @abstractmethod
    def separate_fits(self) -> int:
        """How many fits each replicate takes, or 0 if replicates share theirs."""

    def groups_a_task(self, groups: Sequence[Group]) -> int:
        return 1 if self.separate_fits else max(1, _REPLICATES_A_TASK // groups[0].replicates)

    def run(self, replicates: int, run: Run) -> tuple[list[Kept], Failures]:
        """What `measure` keeps of all the groups. Many separate fits get workers and progress."""
        groups, fits = groups_of(replicates), replicates * self.separate_fits
        step = self.groups_a_task(groups)
        tasks = [partial(_task, groups[g : g + step]) for g in range(0, len(groups), step)]
        if fits >= NOTABLE_FITS:
            name = self.family.name
            run.progress.note(f"Simulating {name}: {replicates:,} replicates, {fits:,} fits.")
            run.progress.plan(len(tasks))
        results: Sequence[Any] = run.perform(batch(tasks), self, heavy=fits >= _HEAVY_FITS)
        failures = {index: cause for _, causes in results for index, cause in causes.items()}
        return [each for kept, _ in results for each in kept], failures


def _task(groups: Sequence[Group], engine: Engine[Any]) -> Any:
    """A simulation keeps no checkpoint, so its tasks need not return plain arrays."""
    failures: Failures = {}
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"), one_thread():
        return list(engine.measure(groups, failures)), failures
