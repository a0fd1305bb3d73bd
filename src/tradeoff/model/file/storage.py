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
from tradeoff.model.file import migration, packing
from tradeoff.model.file.stored_types import FORMAT, PARTS, SUMMARY, TYPES

# Unpacked sizes, which keep a small file from filling the memory.
MOST_BYTES = 2**31
MOST_DOCUMENT_BYTES = 2**27
_DOCUMENT = "model.json"


def write(path: PathLike, summary: dict[str, Any], parts: dict[str, Any]) -> None:
    """`summary` is plain JSON already."""
    packer = packing.Packer()
    packed = {name: packer.pack(part) for name, part in parts.items()}
    document = {"format": FORMAT, "tradeoff": __version__, **summary, "parts": packed}
    members = {_DOCUMENT: json.dumps(document, allow_nan=False).encode()} | packer.members
    _refuse_large({name: len(content) for name, content in members.items()})
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED, compresslevel=1)
    write_atomically(path, content.getvalue(), MODEL)
    if packer.holds_rows:
        warnings.warn(
            f"{path} holds training rows, as nearest neighbours, a kernel, and trees with "
            "one or two rows in a leaf do. Share it only as you would the table. "
            "KernelRidge(keep_rows=False) and trees with min_leaf=3, as in the default comparison, "
            "are safer.",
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
    nodes, names, makers = document.pop("parts"), PARTS, dict[str, Any](TYPES)
    if old := document["format"] < FORMAT:
        nodes[migration.OWN_SPREADS] = document.pop(migration.OWN_SPREADS, None)
        names, makers = (*PARTS, *migration.OLD_PARTS), makers | migration.RETIRED
    packing.refuse_unknown("in its summary the field", document, SUMMARY)
    packing.refuse_unknown("in its parts the field", nodes, names)
    unpacker = packing.Unpacker(members.read, members.regressors, makers)
    parts = {name: unpacker.unpack(nodes.get(name)) for name in names}
    packing.refuse_unknown("the member", sorted(members.unread), known=())
    return dict.fromkeys(SUMMARY) | document, migration.with_predictive(parts) if old else parts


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
