"""A Dask frame or a folder of files, as partitions on which some work can be done."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

import pandas as pd

from tradeoff.base.errors import TradeoffError
from tradeoff.base.message import message_of
from tradeoff.data.columns.frames import as_table
from tradeoff.io.folder import Folder, Reader
from tradeoff.io.listing import File
from tradeoff.io.pieces import Piece
from tradeoff.io.table import Reading
from tradeoff.runtime.passes import Task
from tradeoff.runtime.threads import one_thread


class Partition(NamedTuple):
    number: int
    frame: pd.DataFrame  # indexed from 0
    offset: int = 0  # tells the batches apart, if the partition is read in several
    remark: str = ""  # on lines that the reader left out


Work = Callable[[Partition], Any]


class Partitions(Protocol):
    @property
    def columns(self) -> list[str]: ...

    @property
    def files(self) -> list[str]:
        """The name of each partition's file; none for a Dask frame."""

    def tasks(self, work: Work, columns: Sequence[str]) -> list[Task]:
        """The work on these columns of each partition that has rows."""


def _shared(value: object) -> Task:
    """It goes to each worker once, however many tasks take it."""
    from dask.delayed import delayed

    return delayed([value], traverse=False)[0]


@dataclass(frozen=True)
class FramePartitions:
    frame: Any  # of Dask, with text for names

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    @property
    def files(self) -> list[str]:
        return []

    def tasks(self, work: Work, columns: Sequence[str]) -> list[Task]:
        from dask.delayed import delayed

        # Dask's further optimisation would merge partitions, and differently for other columns.
        frames = self.frame[list(columns)].simplify().to_delayed(optimize_graph=False)
        shared = _shared(work)
        return [delayed(_on_frame)(shared, number, each) for number, each in enumerate(frames)]


def _on_frame(work: Work, number: int, frame: pd.DataFrame) -> list[Any]:
    if not len(frame):
        return []
    with in_partition(number):
        return [work(Partition(number, as_table(frame, "X").reset_index(drop=True)))]


@contextmanager
def in_partition(number: int | None) -> Iterator[None]:
    """Work on one thread, whose errors name any partition."""
    try:
        with one_thread():
            yield
    except TradeoffError as error:
        where = "" if number is None else f"In partition {number}: "
        raise TradeoffError(where + message_of(error)) from None


@dataclass(frozen=True)
class FilePartitions:
    folder: Folder
    prepared: Callable[[Reading], pd.DataFrame]  # from a piece as it was read to its frame

    @property
    def columns(self) -> list[str]:
        return self.folder.columns

    @property
    def files(self) -> list[str]:
        return [file.name for file, _ in self.folder.pieces]

    def tasks(self, work: Work, columns: Sequence[str]) -> list[Task]:
        own = partial(_as_partition, work, self.prepared, list(columns))
        return tasks_on(self.folder, own, columns)


def _as_partition(
    work: Work,
    prepared: Callable[[Reading], pd.DataFrame],
    columns: list[str],
    number: int,
    reading: Reading,
) -> Any:
    frame = prepared(reading)[columns].reset_index(drop=True)
    return work(Partition(number, frame, int(reading.table.index[0]), reading.sheet.remark()))


def tasks_on(
    folder: Folder, work: Callable[[int, Reading], Any], columns: Sequence[str] | None = None
) -> list[Task]:
    """The work on each piece, which it takes with its number."""
    from dask.delayed import delayed

    shared = _shared(folder.reader), _shared(work)
    return [
        delayed(partial(_on_piece, number, file, piece, columns))(*shared)
        for number, (file, piece) in enumerate(folder.pieces)
    ]


def _on_piece(
    number: int,
    file: File,
    piece: Piece,
    columns: Sequence[str] | None,
    reader: Reader,
    work: Callable[[int, Reading], Any],
) -> list[Any]:
    with one_thread():
        return list(reader(file, piece, partial(work, number), columns))
