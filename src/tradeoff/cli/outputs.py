"""What the commands write."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePath
from typing import Any, Protocol

from tradeoff.base import files
from tradeoff.base.errors import TradeoffError
from tradeoff.cli.streams import emit

# A checkpoint is told from other files when it is opened.
_KINDS = {"--save": files.MODEL, "--report": files.REPORT, "--output": files.PREDICTIONS}


class Result(Protocol):
    """What a command prints: as text by `str`, or as JSON."""

    def to_dict(self) -> dict[str, Any]: ...


def _same_file(path: str, other: str) -> bool:
    """Real paths also match files that do not exist yet; `samefile` also finds hard links."""
    if other == "-":
        with suppress(OSError):
            return os.path.samestat(os.stat(path), os.fstat(0)) and os.path.isfile(path)
    if os.path.realpath(path) == os.path.realpath(other):
        return True
    return os.path.exists(path) and os.path.exists(other) and os.path.samefile(path, other)


def check_outputs(outputs: dict[str, str | None], inputs: list[str]) -> None:
    """Refuse, before any work, an output that cannot be written or would overwrite another file.

    `outputs` maps each option, such as "--plot", to its path, or to None if it was not given.
    """
    taken = list(inputs)
    for option, path in outputs.items():
        if path is None:
            continue
        for other in taken:
            if _same_file(path, other):
                raise TradeoffError(f"{option} would overwrite {path}. Give another name.")
        picture = files.PICTURES.get(PurePath(path).suffix.lower())
        if option == "--plot" and not picture:
            raise TradeoffError(f"Cannot tell the format of {path}. End it in .png, .svg or .pdf.")
        if option == "--report" or (option == "--output" and not files.is_parquet_name(path)):
            files.refuse_other_format(path, "CSV" if option == "--output" else "HTML")
        files.check_writable(path, picture if option == "--plot" else _KINDS.get(option))
        taken.append(path)


@contextmanager
def shown_afterwards(result: Result, as_json: bool) -> Iterator[None]:
    """Print the result after the block has saved its files, which a closed pipe then cannot cost.

    It is printed even if saving fails, and that failure is the one reported.
    """

    def show() -> None:
        emit(f"{json.dumps(result.to_dict(), indent=2) if as_json else result}\n")

    try:
        yield
    except Exception:
        with suppress(OSError, TradeoffError):
            show()
        raise
    show()
