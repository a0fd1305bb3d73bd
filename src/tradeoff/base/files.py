"""Writing a file so that a failure leaves the earlier one whole."""

import os
import shutil
import uuid
from pathlib import Path

from tradeoff.base.errors import TradeoffError

PathLike = str | os.PathLike[str]


def _beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex[:12]}.part")


def _unwritable(path: PathLike, error: OSError) -> TradeoffError:
    return TradeoffError(f"Cannot write {path}: {error.strerror}. Any earlier file is unchanged.")


def refuse_other_format(path: PathLike, written: str) -> None:
    """A name that promises a format which is not the one `written`."""
    suffix = Path(path).suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".parquet", ".pdf", ".docx", ".png", ".gz", ".zip"):
        raise TradeoffError(
            f"{path} would hold {written}, not {suffix}. End it in .{written.lower()}."
        )


def check_writable(path: PathLike) -> None:
    """Fail now, not after the long work."""
    target = Path(os.path.realpath(path))
    try:
        if target.is_dir():
            raise TradeoffError(f"Cannot write '{path}': it is a folder. Give a file name.")
        if not target.parent.is_dir():
            raise TradeoffError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
        if target.exists() and not os.access(target, os.W_OK):
            raise TradeoffError(f"Cannot write {path}: it is read-only. Give another name.")
        if not _is_stream(path):
            trial = _beside(target)
            trial.touch()
            trial.unlink()
    except OSError as error:
        raise _unwritable(path, error) from error


def _is_stream(path: PathLike) -> bool:
    """A device or a pipe, which must be written to and never replaced."""
    return Path(path).exists() and not Path(path).is_file()


def write_atomically(path: PathLike, content: bytes) -> None:
    check_writable(path)
    target = Path(os.path.realpath(path))
    draft = _beside(target)
    try:
        if _is_stream(path):
            Path(path).write_bytes(content)
            return
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        draft.unlink(missing_ok=True)
