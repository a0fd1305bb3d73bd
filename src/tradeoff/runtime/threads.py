"""Control of BLAS and OpenMP threads.

Their number changes the order of sums, and a search can amplify the last digit. Tasks therefore
run on one thread wherever they run, which also keeps workers from oversubscribing the cores.
"""

import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

CELLS_A_THREAD = 2**22  # for one pass over a smaller table, `fan_out` costs more than it saves


@functools.lru_cache(maxsize=1)
def _controller(_modules: int) -> Any:
    """Finding the libraries is slow, and only an import can add one."""
    return ThreadpoolController()


class _BlasLimit:
    """BLAS has one setting for the process, so the last thread to leave restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limits: list[Any] = []

    @property
    def held(self) -> bool:
        return self._holders > 0

    def hold(self, controller: Any) -> None:
        with self._lock:
            self._holders += 1
            blas = controller.select(user_api="blas")
            if any(library.num_threads > 1 for library in blas.lib_controllers):
                self._limits.append(blas.limit(limits=1))

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            while self._limits and not self._holders:
                # Only as a block does a limit end its thread's sole control of OpenBLAS.
                with self._limits.pop():
                    pass


_BLAS = _BlasLimit()


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit the libraries that are loaded by now to one thread."""
    controller = _controller(len(sys.modules))
    _BLAS.hold(controller)
    try:
        with controller.select(user_api="openmp").limit(limits=1):
            yield
    finally:
        _BLAS.release()


def allowed_threads() -> int:
    """As many as BLAS may use. Apple's Accelerate does not say, so there OpenMP's limit counts."""
    controller = _controller(len(sys.modules))
    libraries = controller.select(user_api="blas").lib_controllers
    if not libraries and _BLAS.held:
        return 1
    counts = [library.num_threads for library in libraries or controller.lib_controllers]
    return min(counts, default=os.cpu_count() or 1)


_RESERVED: ContextVar[int] = ContextVar("reserved threads", default=1)


@contextmanager
def reserved_threads() -> Iterator[None]:
    """Take BLAS's threads away and keep them for `fan_out`.

    After any small product they would spin for a tenth of a second, in the way of its threads.
    """
    token = _RESERVED.set(allowed_threads())
    try:
        with one_thread():
            yield
    finally:
        _RESERVED.reset(token)


def fan_out(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Map `work` on the threads that BLAS would use, so that copying runs in parallel too."""
    threads = min(max(allowed_threads(), _RESERVED.get()), len(items))
    if threads < 2:
        return [work(item) for item in items]
    with one_thread(), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
