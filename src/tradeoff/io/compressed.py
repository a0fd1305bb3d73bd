"""The one file inside a compressed file or an archive. Each form is told by its first bytes."""

import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from pathlib import PurePosixPath
from typing import IO

import pyarrow as pa

from tradeoff.base.errors import TradeoffError, listing

MOST_UNPACKED = 2**30  # bytes: some five million rows of twenty numbers
_PIECE = 2**22  # bytes unpacked at once

ZIP = b"PK\x03\x04"
# A workbook is a zip archive too, and has one of these members.
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype", "xl/workbook.xml"}
_TAR = re.compile(b".{257}ustar(\x0000|  \0)", re.DOTALL)
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_CODECS = {b"BZh[1-9]1AY&SY": "bz2", b"\\(\xb5/\xfd": "zstd", b'\x04"M\x18': "lz4"}


def unpacked(content: bytes) -> bytes:
    """The content itself, if it is neither compressed nor an archive."""
    try:
        return _decompressed(_extracted(_decompressed(content)))
    except (*_DAMAGE, RuntimeError) as error:  # the last for a password or an unknown method
        raise TradeoffError(
            f"It is compressed, and cannot be unpacked: {error}. Unpack it or fetch it again."
        ) from error


def _decompressed(content: bytes) -> bytes:
    if content.startswith(b"\xfd7zXZ\0"):
        return _within_limit(lzma.open(io.BytesIO(content)))
    if content.startswith(b"\x1f\x8b"):  # Arrow refuses the zeros with which tapes pad it
        return _within_limit(gzip.open(io.BytesIO(content)))
    for signature, codec in _CODECS.items():
        if re.match(signature, content):
            return _within_limit(pa.input_stream(io.BytesIO(content), compression=codec))
    return content


def _within_limit(stream: IO[bytes] | gzip.GzipFile) -> bytes:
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
    elif _TAR.match(content):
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
