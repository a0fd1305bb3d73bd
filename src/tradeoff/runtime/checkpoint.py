"""A journal of finished tasks, in SQLite, which survives a kill at any moment.

Searches are seeded, so a resumed run asks for the same tasks again and finds their results here.
"""

import contextlib
import hashlib
import io
import os
import sqlite3
from collections.abc import Iterator

import numpy as np

from tradeoff import __version__
from tradeoff.base.errors import TradeoffError
from tradeoff.base.files import PathLike, check_writable
from tradeoff.base.types import Arrays
from tradeoff.runtime.describe import describe
from tradeoff.runtime.jobs import Task

FORMAT = 1
_APPLICATION = 0x74726164  # 'trad'


class Checkpoint:
    """`identity` holds a digest for each thing that must not have changed, by its name."""

    def __init__(self, path: PathLike, identity: dict[str, str]) -> None:
        check_writable(path)
        self._path = path
        if os.path.exists(path) and 0 < os.path.getsize(path) < 512:  # SQLite might overwrite it
            raise TradeoffError(f"{path} is not a checkpoint. Give another file name.")
        with self._guarded():
            self._store = sqlite3.connect(path, isolation_level=None)
        try:
            with self._guarded():
                self._open(identity)
        except TradeoffError:
            self.close()
            raise

    def _open(self, identity: dict[str, str]) -> None:
        run = self._store.execute
        if not run("PRAGMA page_count").fetchone()[0]:
            run("BEGIN")
            run(f"PRAGMA application_id = {_APPLICATION}")
            run(f"PRAGMA user_version = {FORMAT}")
            run("CREATE TABLE identity (name TEXT PRIMARY KEY, digest TEXT)")
            run("CREATE TABLE results (task TEXT PRIMARY KEY, arrays BLOB)")
            self._store.executemany("INSERT INTO identity VALUES (?, ?)", identity.items())
            run("COMMIT")
        if run("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise TradeoffError(f"{self._path} is not a checkpoint. Give another file name.")
        if run("PRAGMA user_version").fetchone()[0] > FORMAT:
            raise TradeoffError(f"{self._path} is from a newer tradeoff. Upgrade to resume it.")
        stored = dict(run("SELECT name, digest FROM identity"))
        if changed := [name for name, digest in identity.items() if stored.get(name) != digest]:
            raise TradeoffError(
                f"The checkpoint {self._path} was made with other {' and '.join(changed)}. "
                "Repeat the earlier call, or give another file name."
            )
        run("PRAGMA synchronous = NORMAL")

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        from zipfile import BadZipFile

        try:
            yield
        except (sqlite3.Error, BadZipFile, EOFError) as error:
            raise TradeoffError(
                f"Cannot use {self._path} as a checkpoint: {error}. Give another file name."
            ) from error

    def recall(self, task: Task) -> Arrays | None:
        with self._guarded():
            query = "SELECT arrays FROM results WHERE task = ?"
            found = self._store.execute(query, [_key(task)]).fetchone()
            return dict(np.load(io.BytesIO(found[0]))) if found else None

    def record(self, task: Task, result: Arrays) -> None:
        content = io.BytesIO()
        np.savez(content, **result)  # type: ignore[arg-type]
        with self._guarded():
            self._store.execute(
                "REPLACE INTO results VALUES (?, ?)", [_key(task), content.getvalue()]
            )

    def close(self) -> None:
        self._store.close()


def _key(task: Task) -> str:
    """Another release may compute a task differently, so it does the work again."""
    return hashlib.sha256(f"{__version__} {describe(task)}".encode()).hexdigest()
