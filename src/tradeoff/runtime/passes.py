"""Passes over a table's partitions, on Dask: on its client if there is one, and else on threads."""

import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from itertools import chain
from typing import Any

import pyarrow as pa

from tradeoff.base.errors import TradeoffError
from tradeoff.runtime.cluster import computed_on
from tradeoff.runtime.jobs import LostWorker
from tradeoff.runtime.progress import Progress
from tradeoff.runtime.run import Run

Task = Any  # a `dask.delayed`, which gives a list: a result for each batch of a partition's rows

_FAN_IN = 8  # results that one task adds up


def need_dask(what: str, module: str = "dask") -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        install = 'pip install "dask[dataframe,distributed]"'
        raise TradeoffError(f"{what} needs Dask: {install}.") from error


def _sum(*lists: list[Any]) -> list[Any]:
    """As a task gives it. None counts for nothing."""
    results = [each for own in lists for each in own if each is not None]
    return [sum(results[1:], results[0])] if results else []


def _client() -> Any:
    from dask.base import get_scheduler

    return getattr(get_scheduler(), "__self__", None)


@dataclass(frozen=True)
class Passes:
    """`n_jobs` counts this machine's threads, and `shown` is as in `Progress`."""

    n_jobs: int | None = None
    shown: bool | None = None

    def __post_init__(self) -> None:
        Run(n_jobs=self.n_jobs)  # refuses what is no number of workers

    def total(self, label: str, tasks: Sequence[Task]) -> Any:
        """The sum of the results, added in an order that the workers do not change; or None."""
        from dask.delayed import delayed

        sums = list(tasks)
        while len(sums) > 1:
            sums = [delayed(_sum)(*sums[k : k + _FAN_IN]) for k in range(0, len(sums), _FAN_IN)]
        with self._counting(label, len(tasks)) as finished:
            return next(iter(_sum(*self._computed(sums, tasks, finished))), None)

    def each(self, label: str, tasks: Sequence[Task]) -> list[Any]:
        """The results, which must fit in memory together."""
        with self._counting(label, len(tasks)) as finished:
            return list(chain.from_iterable(self._computed(tasks, tasks, finished)))

    def in_order(self, label: str, tasks: Sequence[Task]) -> Iterator[Any]:
        """The results of one task for each worker at a time.

        The next tasks start once the caller has used half of these, which bounds the memory.
        """
        step, ready = self._workers(), deque[Any]()
        with self._counting(label, len(tasks)) as finished, ThreadPoolExecutor(1) as ahead:

            def compute(batch: Sequence[Task]) -> None:
                ready.extend(chain.from_iterable(self._computed(batch, batch, finished)))

            for start in range(0, len(tasks), step):
                waiting = len(ready)
                yield from (ready.popleft() for _ in range(waiting // 2))
                running = ahead.submit(compute, tasks[start : start + step])
                yield from (ready.popleft() for _ in range(waiting - waiting // 2))
                running.result()
            yield from ready

    def _workers(self) -> int:
        import joblib

        if client := _client():
            return max(sum(client.nthreads().values()), 1)
        return int(joblib.effective_n_jobs(self.n_jobs or -1))

    @contextmanager
    def _counting(self, label: str, tasks: int) -> Iterator[Callable[[], None]]:
        """Gives what to call as each task ends."""
        workers, last = self._workers(), time.monotonic()

        def finished() -> None:
            nonlocal last
            before, last = last, time.monotonic()
            progress.advance()
            progress.timed((last - before) * workers, workers)

        # Readers on several threads restore the filters of warnings in the wrong order.
        with Progress(label, self.shown) as progress, warnings.catch_warnings():
            progress.expect(tasks)
            try:
                yield finished
            except LostWorker as error:
                raise TradeoffError(f"{error} Then start again.") from error

    def _computed(
        self, wanted: Sequence[Task], counted: Sequence[Task], finished: Callable[[], None]
    ) -> Sequence[Any]:
        from dask.base import compute

        if client := _client():
            return computed_on(client, wanted, counted, finished)
        keys = {task.key for task in counted}

        def after_task(key: object, *_: object) -> None:
            if key in keys:
                finished()

        callbacks = [(None, None, None, after_task, None)]
        results = compute(*wanted, num_workers=self._workers(), callbacks=callbacks)
        pa.default_memory_pool().release_unused()  # Arrow would keep several partitions' worth
        return results
