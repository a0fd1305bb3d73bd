"""Standard output, where a failed write is an error, and standard error, where it is not."""

import io
import os
import sys
from contextlib import suppress
from typing import Any

from tradeoff.base.errors import TradeoffError
from tradeoff.base.words import printable


class _Notes(io.BufferedIOBase):
    """Drops what cannot be written, so that a closed pipe or a full log never ends the work."""

    def __init__(self, raw: io.RawIOBase) -> None:
        self._raw = raw

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._raw.isatty()

    def fileno(self) -> int:
        return self._raw.fileno()

    def write(self, content: Any) -> int:
        with suppress(OSError):
            self._raw.write(content)
        return len(content)


def _raw(stream: Any) -> io.RawIOBase:
    """The stream's own, which on Windows is the only way to write Unicode to a console."""
    return getattr(stream.buffer, "raw", stream.buffer) if stream else io.FileIO(os.devnull, "w")


def prepare_streams() -> None:
    """Replace the interpreter's own streams, but not any that a caller has put in their place."""
    if sys.stdout is sys.__stdout__:
        # Always buffered: under PYTHONUNBUFFERED, Python ignores a write that is cut short.
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(_raw(sys.stdout)), "utf-8")
    if sys.stderr is sys.__stderr__:
        notes: Any = _Notes(_raw(sys.stderr))
        encoding = sys.stderr.encoding if sys.stderr else "utf-8"
        sys.stderr = io.TextIOWrapper(notes, encoding, "backslashreplace", line_buffering=True)


def emit(text: str) -> None:
    """Write a result to standard output, in full or with an error."""
    try:
        print(text, end="", flush=True)
    except BrokenPipeError:
        raise  # the reader has seen enough; Typer ends quietly
    except OSError as error:
        # Python would try the rest of the buffer again on exit, and print a second error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise TradeoffError(
            f"Cannot write to standard output: {error.strerror}. The output is incomplete. "
            "Make room, or send it elsewhere."
        ) from error


def note(message: object) -> None:
    """A line on stderr, where it does not mix with the result."""
    print(printable(f"Note: {message}"), file=sys.stderr)
