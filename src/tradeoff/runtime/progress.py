"""Progress on standard error: notes anywhere, a bar only on a terminal."""

import sys
import time
from contextlib import suppress
from typing import Any, Self

from tradeoff.base.errors import counted
from tradeoff.base.timeline import DAY, HOUR

NOTABLE_FITS = 500  # with at least this many fits, their number is stated before the work starts
_LONG_SECONDS = 15  # work that will take longer is announced, even if it is only a few fits
_QUIET_SECONDS = 30  # the least time between two estimates
_REVISION = 1.5  # the factor by which the expected duration must change to be stated again


def duration(seconds: float) -> str:
    """In the largest unit of which there are at least two."""
    for unit, length in (("day", DAY), ("hour", HOUR), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(max(1, round(seconds)), "second")


class Progress:
    """`shown` is True, False, or None for 'if standard error is a terminal'."""

    def __init__(self, label: str = "", shown: bool | None = False) -> None:
        self._label = label
        self._terminal = sys.stderr is not None and sys.stderr.isatty()
        self._shown = self._terminal if shown is None else shown
        self._bar: Any = None
        self._total = self._done = self._planned = self._following = self._foreseen = 0
        self._timed_tasks, self._timed_seconds = 0, 0.0  # of the current batch
        self._started = time.monotonic()
        self._stated: tuple[float, float] | None = None  # the last estimate's time and whole length

    def __enter__(self) -> Self:
        if self._shown and self._terminal:
            from rich import console, progress

            self._bar = progress.Progress(
                progress.SpinnerColumn(),
                progress.TextColumn("{task.description}"),
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeElapsedColumn(),
                progress.TextColumn("{task.fields[left]}"),
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._task = self._bar.add_task(self._label, total=None, left="")
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def note(self, text: str) -> None:
        if self._shown:
            with suppress(OSError):  # a note that nobody can read must not end the work
                print(text, file=sys.stderr)

    def plan(self, tasks: int) -> None:
        """Count tasks that later batches will bring, and state the time once one is timed."""
        self._planned = self._total + tasks

    def allow_for(self, tasks: int) -> None:
        """Count tasks that will follow the next batch, whose own size is not known yet."""
        self._following = tasks

    def expect(self, steps: int) -> None:
        """Add to the total, which grows as a search learns what it has to do."""
        self._total += steps
        self._foreseen = max(self._foreseen, self._total + self._following)
        self._following = 0
        self._timed_tasks, self._timed_seconds = 0, 0.0
        if self._bar:
            self._bar.update(self._task, total=self._total)

    def advance(self) -> None:
        self._done += 1
        if self._bar:
            self._bar.advance(self._task)

    def timed(self, seconds: float, workers: int) -> None:
        """Record how long a task took, and state the time left if it is new or has changed."""
        self._timed_tasks += 1
        self._timed_seconds += seconds
        tasks = max(self._foreseen, self._planned) - self._done
        if not tasks:
            return
        workers = min(workers, tasks)
        left = self._timed_seconds / self._timed_tasks * tasks / workers
        if self._bar:
            self._bar.update(self._task, left=f"about {duration(left)} left")
        elapsed = time.monotonic() - self._started
        if self._is_news(elapsed, left):
            self._stated = elapsed, elapsed + left
            self.note(
                f"{self._label}: about {duration(left)} left, for {counted(tasks, 'task')} on "
                f"{counted(workers, 'worker')}."
            )

    def _is_news(self, elapsed: float, left: float) -> bool:
        if self._stated is None:
            return self._planned > 0 or left >= _LONG_SECONDS
        when, whole = self._stated
        if whole < _LONG_SECONDS <= left:
            return True
        changed = not whole / _REVISION < elapsed + left < whole * _REVISION
        return changed and elapsed - when >= _QUIET_SECONDS
