"""Writing a file so that it replaces only one of its own kind, and a failure leaves that whole."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import BinaryIO

from tradeoff.base.errors import TradeoffError

PathLike = str | os.PathLike[str]

# Each kind of output, by how its content starts.
MODEL, REPORT, PREDICTIONS = "model", "report", "table of predictions"
PICTURES = {".png": "PNG plot", ".svg": "SVG plot", ".pdf": "PDF plot"}
PARQUET_MARK = b"tradeoff predictions"  # a key in the metadata
_REASON = rb',(explained_class|baseline|reason_)[^,\n]*|,"(baseline|reason_)([^"]|"")*"'
_STARTS = {
    MODEL: rb"PK\x03\x04.{26}model\.json",
    REPORT: rb"<!doctype html>.{,500}default-src 'none'; img-src data:",
    PICTURES[".png"]: rb"\x89PNG.{,200}Software\0Matplotlib",
    PICTURES[".svg"]: rb"<\?xml.{,500}<svg.{,1000}<dc:title>Matplotlib",
    PICTURES[".pdf"]: rb"%PDF-.*/Creator \(Matplotlib",
    PREDICTIONS: rb"[^\n]*,extrapolated(_\d+)?(%s)*\r?\n|PAR1.*%s" % (_REASON, PARQUET_MARK),
}


def _beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex[:12]}.part")


def _unwritable(path: PathLike, error: OSError) -> TradeoffError:
    return TradeoffError(f"Cannot write {path}: {error.strerror}. Any earlier file is unchanged.")


def is_parquet_name(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".parquet"


def refuse_other_format(path: PathLike, written: str) -> None:
    """A name that promises a format which is not the one `written`."""
    suffix = Path(path).suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".parquet", ".pdf", ".docx", ".png", ".gz", ".zip"):
        raise TradeoffError(
            f"{path} would hold {written}, not {suffix}. End it in .{written.lower()}."
        )


def check_writable(path: PathLike, kind: str | None = None) -> None:
    """Fail now, not after the long work. An earlier file must be empty, or of this `kind`."""
    target = Path(os.path.realpath(path))
    try:
        if target.is_dir():
            raise TradeoffError(f"Cannot write '{path}': it is a folder. Give a file name.")
        if not target.parent.is_dir():
            raise TradeoffError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
        if target.exists() and not os.access(target, os.W_OK):
            raise TradeoffError(f"Cannot write {path}: it is read-only. Give another name.")
        if kind and target.is_file() and target.stat().st_size:
            with target.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as earlier:
                if not re.match(_STARTS[kind], earlier, re.DOTALL):
                    raise TradeoffError(
                        f"Writing {path} would overwrite a file that is no {kind}. Give another "
                        "name, or delete that file first."
                    )
        if not _is_stream(path):
            trial = _beside(target)
            trial.touch()
            trial.unlink()
    except OSError as error:
        raise _unwritable(path, error) from error


def _is_stream(path: PathLike) -> bool:
    """A device or a pipe, which must be written to and never replaced."""
    return Path(path).exists() and not Path(path).is_file()


@contextmanager
def replacing(path: PathLike, kind: str) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of any earlier one if the block succeeds."""
    check_writable(path, kind)
    target = Path(os.path.realpath(path))
    draft = _beside(target)
    try:
        if _is_stream(path):
            with open(path, "wb") as stream:
                yield stream
            return
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise _unwritable(path, error) from error
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: PathLike, content: bytes, kind: str) -> None:
    with replacing(path, kind) as file:
        file.write(content)
