"""The one file inside a compressed file or an archive.

pandas and Arrow infer compression only from a file's name, and standard input has none.
"""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

import pyarrow as pa

from tradeoff.base.errors import TradeoffError, listing

MOST_UNPACKED = 2**30  # bytes: some five million rows of twenty numbers
_PIECE = 2**22  # bytes unpacked at once

ZIP = b"PK\x03\x04"
# A workbook is a zip archive too, and has one of these members.
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype", "xl/workbook.xml"}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
# Each compressed format, by its first bytes.
_OPENERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    **{b"BZh%d" % level: bz2.open for level in range(1, 10)},
    b"\x28\xb5\x2f\xfd": partial(pa.input_stream, compression="zstd"),
    b"\x04\x22\x4d\x18": partial(pa.input_stream, compression="lz4"),
}


def is_packed(opening: bytes) -> bool:
    return opening.startswith((ZIP, *_OPENERS))


def unpacked(content: bytes) -> bytes:
    """The content itself, if it is neither compressed nor an archive."""
    try:
        return _decompressed(_extracted(_decompressed(content)))
    except (*_DAMAGE, RuntimeError) as error:  # zipfile raises RuntimeError for a password
        raise TradeoffError(
            f"It is compressed, and cannot be unpacked: {error}. Unpack it or fetch it again."
        ) from error


def _decompressed(content: bytes) -> bytes:
    for signature, opener in _OPENERS.items():
        if content.startswith(signature):
            return _within_limit(opener(io.BytesIO(content)))
    return content


def _within_limit(stream: IO[bytes]) -> bytes:
    """All of a stream. A small file can unpack to more than any memory holds."""
    content = io.BytesIO()
    with stream:
        while piece := stream.read(_PIECE):
            content.write(piece)
            if content.tell() > MOST_UNPACKED:
                raise TradeoffError(
                    f"It unpacks to over {MOST_UNPACKED >> 20:,} MiB, the limit for a compressed "
                    "table. Unpack it first."
                )
    return content.getvalue()


def _extracted(content: bytes) -> bytes:
    if content.startswith(ZIP) and zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                files = [member.filename for member in archive.infolist() if not member.is_dir()]
                return _within_limit(archive.open(_only(files)))
    elif tarfile.is_tarfile(io.BytesIO(content)):
        with tarfile.open(fileobj=io.BytesIO(content)) as tar:
            file = tar.extractfile(_only([member.name for member in tar if member.isfile()]))
            return _within_limit(file) if file else b""
    return content


def _only(names: list[str]) -> str:
    """The one file, apart from hidden ones such as macOS adds."""
    visible = [name for name in names if not PurePosixPath(name).name.startswith(".")]
    if len(visible) != 1:
        raise TradeoffError(
            f"It is an archive of {listing(visible) or 'no files'}. Unpack it, and give one table."
        )
    return visible[0]
