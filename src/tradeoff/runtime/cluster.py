"""Workers on a Dask cluster.

Tasks go to the client of joblib's backend directly. joblib would run them here while the cluster
has one thread, and queue too few at a time for an adaptive cluster to grow.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from tradeoff.runtime.jobs import LostWorker, Result

_WAIT_SECONDS = 60  # how long to wait for the first worker, unless the backend sets a longer time
_POLL_SECONDS = 0.05
_LOST = (
    "The Dask cluster lost its scheduler, or the workers that held this work. Look in its logs for "
    "the cause, which is most often a lack of memory."
)
_TRIES_TO_SEND = 3  # an adaptive cluster may retire a worker just as the data reach it


class ClusterPool:
    def __init__(self, backend: Any, shared: Any) -> None:
        self._backend, self._client = backend, backend.client
        self._running: set[Any] = set()
        self.size = sum(self._client.nthreads().values())
        if not self.size:
            self._ask_for_a_worker()
        self._shared = self._sent(shared)

    def _sent(self, shared: Any) -> Any:
        """A copy on each worker, which outlives the death of one."""
        for _ in range(_TRIES_TO_SEND):
            with suppress(OSError):  # Dask's closed connections are OSErrors too
                return self._client.scatter([shared], broadcast=True, hash=False)[0]
        raise LostWorker("The Dask cluster's workers could not be sent the data. Look in its logs.")

    def _ask_for_a_worker(self) -> None:
        """An adaptive cluster starts one only for a task, and keeps it while a result is held."""
        seconds = max(_WAIT_SECONDS, self._backend.wait_for_workers_timeout or 0)
        self._request = self._client.submit(int, pure=False)
        try:
            self._request.result(timeout=seconds)
        except TimeoutError as error:
            self._request.cancel()
            raise LostWorker(
                f"The Dask cluster has no worker after {seconds:g} seconds. Start one, or raise "
                "wait_for_workers_timeout in joblib.parallel_config."
            ) from error

    def map(self, calls: Sequence[Callable[[Any], Result]]) -> Iterator[Result]:
        from distributed import KilledWorker, as_completed
        from distributed.comm.core import CommClosedError

        options = self._backend.submit_kwargs | {"pure": False}
        try:
            self.size = max(1, sum(self._client.nthreads().values()))
            self._running = {self._client.submit(call, self._shared, **options) for call in calls}
            finished = as_completed(self._running, loop=self._client.loop, with_results=True)
            with self._backend.retrieval_context():
                for future, result in finished:
                    if future.cancelled():
                        raise CancelledError
                    self._running.remove(future)
                    yield result
        except (KilledWorker, CancelledError, CommClosedError) as error:
            raise LostWorker(_LOST) from error

    def close(self) -> None:
        for future in (*self._running, self._shared):
            future.release()


def computed_on(
    client: Any, wanted: Sequence[Any], counted: Sequence[Any], finished: Callable[[], None]
) -> list[Any]:
    """The results of the `wanted` tasks. `finished` is called as each `counted` one ends.

    Dask gives a lost worker's tasks to the others, and would wait for ever once there are none.
    """
    from distributed import KilledWorker
    from distributed.comm.core import CommClosedError

    tasks = {task.key: task for task in (*counted, *wanted)}
    running: dict[Any, Any] = {}
    try:
        running = dict(zip(tasks, client.compute(list(tasks.values())), strict=True))
        results, keys = [running[task.key] for task in wanted], {task.key for task in counted}
        seen = time.monotonic()
        while running:
            time.sleep(_POLL_SECONDS)
            for key in [key for key, future in running.items() if future.done()]:
                if (future := running.pop(key)).status not in ("finished", "lost"):
                    future.result()
                if key in keys:
                    finished()
            if client.nthreads():
                seen = time.monotonic()
            elif time.monotonic() - seen > _WAIT_SECONDS:
                raise LostWorker(
                    f"The Dask cluster has had no worker for {_WAIT_SECONDS:g} seconds. Start one "
                    "or, if they were lost, look in its logs for the cause."
                )
        return list(client.gather(results))
    except (KilledWorker, CancelledError, CommClosedError) as error:
        raise LostWorker(_LOST) from error
    finally:
        running.clear()  # which cancels them
