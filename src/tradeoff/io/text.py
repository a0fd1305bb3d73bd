"""From a file's bytes to lines of text."""

import io
import re

import pandas as pd

from tradeoff.base.errors import TradeoffError
from tradeoff.data.columns.patterns import match

_DOS_END_OF_FILE = b"\x1a"
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
# Cyrillic or Chinese passes for Windows-1252, and turns into words with no ASCII letter. chardet
# cannot tell them apart: once it may choose Windows-1251, it takes "Temp (°C)" for that.
_GARBLED = r"(?s)(?:.*[^A-Za-z])?(?:[^\x00-\xa0€£…‘’“”•–—«»]{3,}|[À-ÿ]{2})(?:[^A-Za-z].*)?"
_ARFF = re.compile(r"(?:%.*\n|\s)*@relation\s", re.IGNORECASE)


def as_lines(content: bytes, encoding: str | None) -> str:
    """The text, with a line feed between its lines."""
    text = _decoded(content.removesuffix(_DOS_END_OF_FILE), encoding).removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        raise TradeoffError("It is no text, workbook or Parquet file. If text, give --encoding.")
    if not text or text.isspace():
        raise TradeoffError("It is empty.")
    return _from_arff(text) if _ARFF.match(text) else text


def _decoded(content: bytes, encoding: str | None) -> str:
    import chardet

    tried = encoding or "UTF-8, UTF-16 or Windows-1252"
    refusal = TradeoffError(f"It is not text in {tried}. Give its encoding (--encoding).")
    found = (
        encoding
        or chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=2**62)["encoding"]
    )
    if found is None:
        raise refusal
    try:
        text = content.decode(found)
    except (UnicodeError, LookupError) as error:
        raise refusal from error
    if not encoding and found == "Windows-1252" and match(pd.Series([text]), _GARBLED)[0]:
        raise refusal
    return text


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
