"""The settings of one call that say how its work is done, and the loop that does it."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from tradeoff.base.arrays import Arrays
from tradeoff.base.errors import TradeoffError, whole_number
from tradeoff.base.files import PathLike
from tradeoff.runtime.checkpoint import Checkpoint, Identity
from tradeoff.runtime.jobs import Job, LostWorker, Result, Task
from tradeoff.runtime.progress import Progress
from tradeoff.runtime.workers import Workers


@dataclass(frozen=True)
class Run:
    """Of these, only the `seed` can change a result.

    With `n_jobs=None` the workers follow `joblib.parallel_config`, or else how heavy the job is.
    """

    seed: int = 0
    n_jobs: int | None = 1
    progress: Progress = field(default_factory=Progress)
    checkpoint: PathLike | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", whole_number("seed", self.seed, 0))
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or self.n_jobs == 0):
            raise TradeoffError(
                f"n_jobs (--jobs) is a number of workers, or -1 for all cores, not {self.n_jobs!r}."
            )

    def perform(
        self,
        job: Job[Result],
        shared: Any,
        *,
        heavy: bool = False,
        identity: Identity | None = None,
    ) -> Result:
        """Do a job's tasks, each of which is called with `shared`.

        A `heavy` job is worth a worker on every core. A job with an `identity` keeps its
        results in the checkpoint, which must have been made for the same identity.
        """
        with ExitStack() as stack:
            journal = None
            if self.checkpoint is not None and identity is not None:
                journal = stack.enter_context(closing(Checkpoint(self.checkpoint, identity)))
            workers = stack.enter_context(closing(Workers(shared, self.n_jobs, heavy)))
            results: Any = None
            while True:
                try:
                    tasks = job.send(results)
                except StopIteration as stop:
                    return stop.value
                self.progress.expect(len(tasks))
                try:
                    results = self._results(tasks, workers, journal)
                except LostWorker as error:
                    raise TradeoffError(f"{error} {self._way_back(identity)}") from error

    def _results(
        self, tasks: Sequence[Task], workers: Workers, journal: Checkpoint | None
    ) -> list[Arrays]:
        """Each task's result, recalled or done."""
        results, todo = {}, {}
        for index, task in enumerate(tasks):
            if journal and (known := journal.recall(task)) is not None:
                results[index] = known
                self.progress.advance()
            else:
                todo[index] = task
        for index, result, seconds in workers.perform(todo, alone=len(tasks) == 1):
            if journal:
                journal.record(tasks[index], result)
            results[index] = result
            self.progress.advance()
            self.progress.timed(seconds, workers.size)
        return [results[index] for index in range(len(tasks))]

    def _way_back(self, identity: Identity | None) -> str:
        if self.checkpoint is not None and identity is not None:
            return f"Repeat the call to resume from {self.checkpoint}."
        return "Then start again; select can resume if it is given a checkpoint (--checkpoint)."
