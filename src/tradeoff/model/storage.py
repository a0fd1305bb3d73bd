"""The model file: a ZIP archive of one JSON document, NumPy arrays and any user's estimators."""

import io
import json
import warnings
import zipfile
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from tradeoff import __version__
from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.files import MODEL, PathLike, write_atomically
from tradeoff.model import packing
from tradeoff.model.stored_types import FORMAT, PARTS, SUMMARY

# Unpacked sizes, which keep a small file from filling the memory.
MOST_BYTES, MOST_DOCUMENT_BYTES = 2**31, 2**27
_DOCUMENT = "model.json"
OWN_SPREADS, CHECKS = "own_spreads", "checks"


def write(
    path: PathLike, summary: dict[str, Any], parts: dict[str, Any], own_spreads: Any = None
) -> None:
    """Write in the lowest format that can hold the model. `summary` is plain JSON already.

    `own_spreads` are the intervals that a fit has by itself. They and the summary's checks raise no
    format, since a release that passes over them only has less to tell.
    """
    packer, checks = packing.Packer(), summary.get(CHECKS)
    summary = {name: value for name, value in summary.items() if name != CHECKS}
    summary = packer.without_defaults("summary", summary, SUMMARY)
    parts = packer.without_defaults("parts", parts, PARTS)
    packed = {name: packer.pack(part) for name, part in parts.items()}
    document = {"format": packer.format, "tradeoff": __version__, **summary, "parts": packed}
    if checks:
        document[CHECKS] = checks
    if own_spreads:
        document[OWN_SPREADS] = packer.pack(own_spreads)
    members = {_DOCUMENT: json.dumps(document, allow_nan=False).encode()} | packer.members
    _refuse_large({name: len(content) for name, content in members.items()})
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED, compresslevel=1)
    write_atomically(path, content.getvalue(), MODEL)
    if packer.holds_rows:
        warnings.warn(
            f"{path} holds training rows, since a kernel or nearest neighbours predict from them. "
            "Share it only as you would the table. KernelRidge(keep_rows=False), as in the "
            "default comparison, holds none.",
            stacklevel=3,
        )


def _refuse_large(sizes: dict[str, int]) -> None:
    if sum(sizes.values()) > MOST_BYTES or sizes[_DOCUMENT] > MOST_DOCUMENT_BYTES:
        raise TradeoffError(
            f"The model unpacks to {sum(sizes.values()) / 2**20:,.0f} MiB, past the limit of a "
            f"model file ({MOST_BYTES // 2**20:,} MiB, of which {MOST_DOCUMENT_BYTES // 2**20} for "
            "its JSON). Use fewer trees or rows."
        )


class _Members:
    """The members beside the document. Each is read once, or a small file could fill the memory."""

    def __init__(self, archive: zipfile.ZipFile, trusted: bool | Sequence[str] | None) -> None:
        self._archive, self._trusted = archive, trusted
        self.names = [each.filename for each in archive.infolist() if not each.is_dir()]
        self.unread = set(self.names) - {_DOCUMENT}

    def read(self, name: str) -> bytes:
        self.unread.remove(name)
        return self._archive.read(name)

    def regressors(self, name: str) -> Any:
        trusted = self._trusted_types[name]
        return packing.import_skops().loads(self.read(name), trusted=trusted)

    @cached_property
    def _trusted_types(self) -> dict[str, list[str]]:
        """By member. All the estimators are checked before any loads, so one error lists all."""
        names = [name for name in self.names if name.endswith(packing.ESTIMATOR_SUFFIX)]
        contents = {name: self._archive.read(name) for name in names}
        _refuse_large({_DOCUMENT: 0} | {n: _unpacked_size(each) for n, each in contents.items()})
        skops = packing.import_skops()
        types = {name: skops.get_untrusted_types(data=each) for name, each in contents.items()}
        _refuse_untrusted(sorted(set().union(*types.values())), self._trusted, len(names))
        return types


def _unpacked_size(content: bytes) -> int:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return sum(each.file_size for each in archive.infolist())


def _refuse_untrusted(types: list[str], trusted: bool | Sequence[str] | None, count: int) -> None:
    if trusted is True:
        return
    if trusted is None or trusted is False or set(types) - set(trusted):
        holds = "estimator" if count == 1 else "estimators"
        with_types = f", with the types {listing(types, 20)}" if types else ""
        raise TradeoffError(
            f"The file holds someone's own {holds}{with_types}. If you trust its source, load it "
            f"with trusted={types} (--trust)."
        )


def _unpacked(document: dict[str, Any], members: _Members) -> tuple[dict[str, Any], dict[str, Any]]:
    """The summary and the parts. Anything unknown is refused, as it might change predictions."""
    known = ("format", "tradeoff", "parts", OWN_SPREADS, CHECKS, *SUMMARY)
    summary = packing.with_added_fields("summary", document, known) | {CHECKS: document.get(CHECKS)}
    nodes = packing.with_added_fields("parts", document["parts"], PARTS)
    unpacker = packing.Unpacker(members.read, members.regressors)
    parts = {name: unpacker.unpack(node) for name, node in nodes.items()}
    parts[OWN_SPREADS] = unpacker.unpack(document.get(OWN_SPREADS))
    packing.refuse_unknown("the member", sorted(members.unread), known=())
    return summary, parts


def read(
    path: PathLike,
    trusted: bool | Sequence[str] | None,
    build: Callable[[dict[str, Any], dict[str, Any]], Any],
) -> Any:
    """`build` makes the model from the summary and the parts, and raises if they do not work."""
    try:
        file = open(path, "rb")  # noqa: SIM115 (a missing file is not a damaged one)
    except OSError as error:
        raise TradeoffError(f"Cannot read {path}: {error.strerror}.") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            _refuse_large({each.filename: each.file_size for each in archive.infolist()})
            document = json.loads(archive.read(_DOCUMENT))
            if document["format"] > FORMAT:
                raise TradeoffError(
                    f"{path} has format {document['format']}, from a newer tradeoff. This one "
                    f"reads up to format {FORMAT}: upgrade it."
                )
            return build(*_unpacked(document, _Members(archive, trusted)))
    except packing.UnknownContentError as unknown:
        raise TradeoffError(
            f"{path} has {unknown}, which tradeoff {__version__} does not know. The file is "
            "probably from a newer tradeoff: upgrade to read it."
        ) from None
    except TradeoffError:
        raise
    except Exception as error:  # damage can break any step in any way
        raise TradeoffError(
            f"{path} is damaged, or is no model file ({type(error).__name__}: {error}). "
            "Check the name, or save the model again."
        ) from error
