"""Runs a job's tasks, here or through joblib."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from tradeoff.base.errors import TradeoffError
from tradeoff.base.types import Arrays
from tradeoff.runtime.checkpoint import Checkpoint
from tradeoff.runtime.jobs import Job, Result, Task
from tradeoff.runtime.progress import Progress
from tradeoff.runtime.threads import one_thread


def _perform(index: int, task: Task, shared: Any) -> tuple[int, Arrays]:
    with one_thread():
        return index, task(shared)


@dataclass
class Runner:
    """With `n_jobs=None`, follows `joblib.parallel_config`, or else takes all cores if `heavy`."""

    n_jobs: int | None = 1
    progress: Progress = field(default_factory=Progress)
    heavy: bool = False
    checkpoint: Checkpoint | None = None

    def __post_init__(self) -> None:
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or self.n_jobs == 0):
            raise TradeoffError(
                f"n_jobs (--jobs) is a number of workers, or -1 for all cores, not {self.n_jobs!r}."
            )

    def run(self, job: Job[Result], shared: Any) -> Result:
        with ExitStack() as stack:
            workers = _Workers(self, shared, stack)
            reply: Any = None
            while True:
                try:
                    tasks = job.send(reply)
                except StopIteration as stop:
                    return stop.value
                reply = self._round(tasks, workers, shared)

    def _round(self, tasks: Sequence[Task], workers: "_Workers", shared: Any) -> list[Arrays]:
        self.progress.expect(len(tasks))
        done: dict[int, Arrays] = {}
        for index, task in enumerate(tasks):
            if self.checkpoint and (known := self.checkpoint.recall(task)) is not None:
                done[index] = known
                self.progress.advance()
        todo = {index: task for index, task in enumerate(tasks) if index not in done}
        # A lone task stays here and keeps BLAS's own threads, whatever the number of workers.
        lone = ((index, task(shared)) for index, task in todo.items())
        for index, result in lone if len(tasks) < 2 or not todo else workers.perform(todo):
            done[index] = result
            if self.checkpoint:
                self.checkpoint.record(tasks[index], result)
            self.progress.advance()
        return [done[index] for index in range(len(tasks))]


class _Workers:
    """A pool that starts on first use and is sent the shared data once."""

    def __init__(self, runner: Runner, shared: Any, stack: ExitStack) -> None:
        self._runner, self._shared, self._stack = runner, shared, stack
        self._parallel: Any = None

    def perform(self, tasks: dict[int, Task]) -> Iterator[tuple[int, Arrays]]:
        import joblib

        if self._parallel is None:
            self._start()
        if self._parallel:
            call = joblib.delayed(_perform)
            yield from self._parallel(call(*entry, self._shared) for entry in tasks.items())
        else:
            for entry in tasks.items():
                yield _perform(*entry, self._shared)

    def _start(self) -> None:
        import joblib
        from joblib.parallel import get_active_backend

        backend, configured = get_active_backend()
        n_jobs = self._runner.n_jobs or configured
        client = getattr(backend, "client", None)
        if n_jobs is None:
            spare_cores = self._runner.heavy and not backend.nesting_level
            n_jobs = -1 if client or spare_cores else 1
        if client:
            # joblib would send the data again in every round. A copy on each worker also
            # outlives the death of one.
            self._stack.enter_context(
                joblib.parallel_config("dask", client=client, scatter=[self._shared])
            )
        elif backend.effective_n_jobs(n_jobs) == 1:
            self._parallel = False
            return
        style = "generator_unordered" if backend.supports_return_generator else "list"
        self._parallel = self._stack.enter_context(joblib.Parallel(n_jobs, return_as=style))
