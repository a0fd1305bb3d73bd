"""Workers on this machine, through joblib: they end with their parent, and fail in one line."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, nullcontext
from multiprocessing import resource_tracker
from pickle import PicklingError
from typing import Any

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError
from joblib.parallel import LokyBackend

from tradeoff.runtime.jobs import LostWorker, Result

_WATCH_SECONDS = 0.5  # how often a worker checks that its parent is alive
# joblib prints a KeyError if it is stopped before its own thread has queued the tasks just given.
_SETTLE_SECONDS = 0.3
_ONE_WORKER = "use n_jobs=1 (--jobs 1)"


def _start_worker(parent: int, initializer: Callable[..., None] | None, arguments: Any) -> None:
    """Leave Ctrl-C to the parent, exit once it is gone, and run the user's own `initializer`."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    if initializer:
        initializer(*arguments)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Ctrl-C and SIGTERM wait for the end of the block; its new processes never hear Ctrl-C."""
    resource_tracker.ensure_running()  # starting it later would unblock the signal
    heard: list[int] = []
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) is not None:  # None: set from C, and not restorable
                    handler = signal.signal(number, lambda number, _: heard.append(number))
                    stack.callback(signal.signal, number, handler)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield
    if heard:
        time.sleep(_SETTLE_SECONDS)
        signal.raise_signal(heard[0])


def _no_space(cause: object) -> LostWorker:
    return LostWorker(
        f"The workers cannot start or cannot be sent the data ({cause}). Free temporary space, "
        f"set JOBLIB_TEMP_FOLDER to a folder that has some, or {_ONE_WORKER}."
    )


@contextmanager
def _failures_explained() -> Iterator[None]:
    try:
        yield
    except TerminatedWorkerError as error:
        raise LostWorker(
            "A worker process was killed or crashed, most often for lack of memory. Use fewer "
            "workers (n_jobs, --jobs)."
        ) from error
    except (PicklingError, BrokenProcessPool) as error:
        # joblib keeps the cause only as the text of a traceback.
        cause = str(error.__cause__ or error).strip('"\n').splitlines()[-1]
        if "[Errno" in cause:
            raise _no_space(cause) from error
        raise LostWorker(
            f"The work cannot be sent to another process ({cause}). Change that, or {_ONE_WORKER}."
        ) from error


class LocalPool:
    """The processes or threads of joblib's active `backend`."""

    def __init__(self, backend: Any, n_jobs: int, shared: Any) -> None:
        self.size: int = backend.effective_n_jobs(n_jobs)
        self._shared, self._open = shared, ExitStack()
        self._outputs: Any = None
        self._spawns = isinstance(backend, LokyBackend) and os.name == "posix"
        options: dict[str, Any] = {}
        if backend.supports_return_generator:
            options["return_as"] = "generator_unordered"
        if self._spawns:
            given = backend.backend_kwargs
            options["initializer"] = _start_worker
            options["initargs"] = os.getpid(), given.get("initializer"), given.get("initargs", ())
        try:
            self._parallel = self._open.enter_context(joblib.Parallel(n_jobs, **options))
        except OSError as error:
            raise _no_space(error) from error

    def map(self, calls: Sequence[Callable[[Any], Result]]) -> Iterator[Result]:
        with _failures_explained():
            with _interrupts_held() if self._spawns else nullcontext():
                self._outputs = self._parallel(joblib.delayed(call)(self._shared) for call in calls)
            # Not `yield from`, which would close the outputs before `close` mutes their warning.
            for output in self._outputs:  # noqa: UP028
                yield output

    def close(self) -> None:
        """Tasks that are still running are stopped, without joblib's warning that they were."""
        with self._open, warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            if hasattr(self._outputs, "close"):
                self._outputs.close()
