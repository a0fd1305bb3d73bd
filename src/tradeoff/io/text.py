"""From a file's bytes to lines of text."""

import io
import re

import pandas as pd

from tradeoff.base.errors import TradeoffError

_BYTE_ORDER_MARK, _DOS_END_OF_FILE = "\ufeff", "\x1a"
_KNOWN = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
# Almost any bytes pass for Windows-1252, but only other scripts have words with no plain letter.
_FOREIGN_WORD = re.compile(rb"(?<![A-Za-z])(?:[\x80-\xff]{3,}|[\xc0-\xff]{2})(?![A-Za-z])")
_SYMBOLS = "€£…‘’“”•–—«»\xa0".encode("cp1252")
_ARFF = re.compile(r"(?:%.*\n|\s)*@relation\s", re.IGNORECASE)


def as_lines(content: bytes, encoding: str | None) -> str:
    """The text, with a line feed between its lines."""
    text = _decoded(content, encoding).removeprefix(_BYTE_ORDER_MARK).removesuffix(_DOS_END_OF_FILE)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise TradeoffError("It is no text, workbook or Parquet file. If text, give --encoding.")
    if not text or text.isspace():
        raise TradeoffError("It is empty.")
    return _from_arff(text) if _ARFF.match(text) else text


def _decoded(content: bytes, encoding: str | None) -> str:
    import chardet

    text = content.removesuffix(_DOS_END_OF_FILE.encode())
    found = encoding or chardet.detect(text, include_encodings=_KNOWN, max_bytes=2**62)["encoding"]
    if not encoding and found == "Windows-1252":
        found = None if b"".join(_FOREIGN_WORD.findall(content)).strip(_SYMBOLS) else found
    try:
        return content.decode(found or "utf-8")  # control characters pass for no text at all
    except (UnicodeError, LookupError) as error:
        tried = encoding or "UTF-8, UTF-16 or Windows-1252"
        raise TradeoffError(
            f"It is not text in {tried}. Give its encoding (--encoding)."
        ) from error


def _from_arff(text: str) -> str:
    """Weka's format, as comma-separated text."""
    from scipy.io import arff

    try:
        table = pd.DataFrame(arff.loadarff(io.StringIO(text))[0])
    except (OSError, ValueError, NotImplementedError, IndexError, StopIteration) as error:
        raise TradeoffError(
            "It is ARFF, which is read only with dense rows of numbers, dates and ASCII "
            f"categories ({error}). Save it as CSV."
        ) from error
    for name in table.select_dtypes(object):
        table[name] = table[name].str.decode("ascii").replace("?", "")
    return str(table.to_csv(index=False, lineterminator="\n"))
