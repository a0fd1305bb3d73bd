"""A journal of finished tasks, in SQLite, which survives a kill at any moment.

Searches are seeded, so a resumed run asks for the same tasks again and finds their results here.
"""

import contextlib
import hashlib
import io
import os
import sqlite3
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from tradeoff import __version__
from tradeoff.base.errors import TradeoffError
from tradeoff.base.files import PathLike, check_writable
from tradeoff.runtime.fingerprint import fingerprint
from tradeoff.runtime.jobs import Joint, Task

FORMAT = 2
_APPLICATION = 0x74726164  # 'trad'
_SMALLEST_DATABASE = 512  # bytes; SQLite might take a shorter file for empty and overwrite it


@dataclass(frozen=True)
class Identity:
    """Digests of what must not have changed since a checkpoint was made."""

    data: str
    settings: str


class Checkpoint:
    """The results of one call. A file that this release made for another `identity` is refused.

    Another release may compute anything differently, so its entries are left alone and unread.
    """

    def __init__(self, path: PathLike, identity: Identity) -> None:
        check_writable(path)
        self._path, self._identity = path, identity
        if os.path.exists(path) and 0 < os.path.getsize(path) < _SMALLEST_DATABASE:
            raise TradeoffError(f"{path} is not a checkpoint. Give another file name.")
        with self._guarded():
            self._store = sqlite3.connect(path, isolation_level=None)
        try:
            with self._guarded():
                self._open()
        except TradeoffError:
            self.close()
            raise

    def _open(self) -> None:
        run = self._store.execute
        if not run("PRAGMA page_count").fetchone()[0]:
            run("BEGIN")
            run(f"PRAGMA application_id = {_APPLICATION}")
            run(f"PRAGMA user_version = {FORMAT}")
            run("CREATE TABLE identity (name TEXT PRIMARY KEY, digest TEXT)")
            run("CREATE TABLE results (task TEXT PRIMARY KEY, arrays BLOB)")
            run("COMMIT")
        if run("PRAGMA application_id").fetchone()[0] != _APPLICATION:
            raise TradeoffError(f"{self._path} is not a checkpoint. Give another file name.")
        if run("PRAGMA user_version").fetchone()[0] > FORMAT:
            raise TradeoffError(f"{self._path} is from a newer tradeoff. Upgrade to resume it.")
        changed = []
        for what, digest in asdict(self._identity).items():
            name = f"{what} in {__version__}"
            run("INSERT OR IGNORE INTO identity VALUES (?, ?)", [name, digest])
            if run("SELECT digest FROM identity WHERE name = ?", [name]).fetchone()[0] != digest:
                changed.append(what)
        if changed:
            raise TradeoffError(
                f"The checkpoint {self._path} was made with other {' and '.join(changed)}. "
                "Repeat the earlier call, or give another file name."
            )
        run("PRAGMA synchronous = NORMAL")

    def _key(self, task: Task) -> str:
        return hashlib.sha256(f"{__version__} {fingerprint(task)}".encode()).hexdigest()

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        from zipfile import BadZipFile

        try:
            yield
        except (sqlite3.Error, BadZipFile, EOFError) as error:
            raise TradeoffError(
                f"Cannot use {self._path} as a checkpoint: {error}. Give another file name."
            ) from error

    def recall(self, task: Task) -> Any:
        """Its result, or None if it has yet to be done."""
        if isinstance(task, Joint):
            results = [self.recall(each) for each in task.tasks]
            return None if None in results else results
        with self._guarded():
            query = "SELECT arrays FROM results WHERE task = ?"
            found = self._store.execute(query, [self._key(task)]).fetchone()
            return dict(np.load(io.BytesIO(found[0]))) if found else None

    def record(self, task: Task, result: Any) -> None:
        if isinstance(task, Joint):
            for pair in zip(task.tasks, result, strict=True):
                self.record(*pair)
            return
        content = io.BytesIO()
        np.savez(content, **result)
        with self._guarded():
            self._store.execute(
                "REPLACE INTO results VALUES (?, ?)", [self._key(task), content.getvalue()]
            )

    def close(self) -> None:
        self._store.close()
