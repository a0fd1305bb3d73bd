"""Work written as straight-line code, and run as flat batches of independent tasks.

A job is a generator: it yields a list of tasks and is sent their results. Jobs compose with
`yield from` and `together`, so outer folds, families and inner folds all share one pool of
workers, one progress bar and one checkpoint.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from tradeoff.base.arrays import Arrays
from tradeoff.runtime.fingerprint import fingerprint

Result = TypeVar("Result")


class LostWorker(Exception):
    """A worker died or never started, through no fault of a task."""


class Task(Protocol):
    """A pure function of the data that all tasks share. Its fields name it in a checkpoint."""

    def __call__(self, shared: Any, /) -> Arrays: ...


@dataclass(frozen=True)
class Joint:
    """Tasks that share their work: `perform` gives the list of their results."""

    tasks: tuple[Task, ...]
    perform: Callable[[Any, Any], list[Arrays]]  # of the tasks and the shared data

    def __call__(self, shared: Any, /) -> Any:
        return self.perform(self.tasks, shared)


Job = Generator[Sequence[Task], Sequence[Any], Result]


def together(jobs: Sequence[Job[Result]]) -> Job[list[Result]]:
    """Advance the jobs in step, pooling their tasks."""
    results: dict[int, Result] = {}
    replies: dict[int, Any] = dict.fromkeys(range(len(jobs)))
    while replies:
        asked = {}
        for index, reply in replies.items():
            try:
                asked[index] = jobs[index].send(reply)
            except StopIteration as stop:
                results[index] = stop.value
        answers = iter((yield [task for tasks in asked.values() for task in tasks]))
        replies = {index: [next(answers) for _ in tasks] for index, tasks in asked.items()}
    return [results[index] for index in range(len(jobs))]


def batch(tasks: Sequence[Task]) -> Job[Sequence[Arrays]]:
    """The job of running these tasks."""
    return (yield tasks)


def through(
    job: Job[Result], perform: Callable[[Sequence[Task]], Job[list[Arrays]]]
) -> Job[Result]:
    """The same job, with each of its batches done by the job that `perform` makes of it."""
    results: list[Arrays] | None = None
    while True:
        try:
            tasks = job.send(results)  # type: ignore[arg-type]
        except StopIteration as stop:
            return stop.value
        results = yield from perform(tasks)


def recalling(job: Job[Result], done: Mapping[str, Arrays]) -> Job[Result]:
    """The same job, without the tasks whose results are `done`, by their fingerprints."""

    def only_new(tasks: Sequence[Task]) -> Job[list[Arrays]]:
        keys = [fingerprint(task) for task in tasks]
        new = iter((yield [task for task, key in zip(tasks, keys, strict=True) if key not in done]))
        return [done[key] if key in done else next(new) for key in keys]

    return through(job, only_new) if done else job
