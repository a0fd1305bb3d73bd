"""Progress on standard error: notes anywhere, a bar only on a terminal."""

import sys
from typing import Any, Self


class Progress:
    """`shown` is True, False, or None for 'if standard error is a terminal'."""

    def __init__(self, label: str = "", shown: bool | None = False) -> None:
        self._label = label
        self._terminal = sys.stderr is not None and sys.stderr.isatty()
        self._shown = self._terminal if shown is None else shown
        self._bar: Any = None
        self._total = 0

    def __enter__(self) -> Self:
        if self._shown and self._terminal:
            from rich import console, progress

            self._bar = progress.Progress(
                progress.SpinnerColumn(),
                progress.TextColumn("{task.description}"),
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeElapsedColumn(),
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self._task = self._bar.add_task(self._label, total=None)
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def note(self, text: str) -> None:
        if self._shown:
            print(text, file=sys.stderr)

    def expect(self, steps: int) -> None:
        """Add to the total, which grows as a search learns what it has to do."""
        self._total += steps
        if self._bar:
            self._bar.update(self._task, total=self._total)

    def advance(self) -> None:
        if self._bar:
            self._bar.advance(self._task)
