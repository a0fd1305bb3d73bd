"""The model file: a ZIP archive of one JSON document and NumPy arrays.

The document is a tree. An object in it names its type, which must be one of a fixed few classes of
plain data, so loading runs no code from the file. docs/model-file.md describes every field.
"""

import dataclasses
import io
import json
import typing
import zipfile
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tradeoff import __version__
from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.files import PathLike, write_atomically
from tradeoff.base.findings import Finding
from tradeoff.base.types import Floats
from tradeoff.data.column import Column
from tradeoff.data.encoding import Encoder
from tradeoff.data.schema import Schema
from tradeoff.families.basis import LinearPredictor
from tradeoff.families.estimator import EstimatorPredictor
from tradeoff.families.gaussian_basis import BumpBasis
from tradeoff.families.kernel_paths import KernelBasis
from tradeoff.families.monomials import NewtonBasis
from tradeoff.families.neighbors import NeighborsPredictor
from tradeoff.families.scaling import Scaling
from tradeoff.families.spline_basis import SplineBasis
from tradeoff.families.trees import TreesPredictor
from tradeoff.model.coefficients import Expansion
from tradeoff.model.extent import Extent
from tradeoff.model.spread import Factor, Spread

FORMAT = 1
MOST_BYTES, MOST_DOCUMENT_BYTES = 2**31, 2**27  # unpacked
_DOCUMENT, _ESTIMATOR = "model.json", "estimator.skops"

# These names and the classes' fields are the file format. To change one, raise FORMAT and migrate.
_TYPES: dict[str, Any] = {
    "finding": Finding,
    "column": Column,
    "schema": Schema,
    "encoder": Encoder,
    "extent": Extent,
    "scaling": Scaling,
    "linear": LinearPredictor,
    "newton-basis": NewtonBasis,
    "bump-basis": BumpBasis,
    "spline-basis": SplineBasis,
    "kernel-basis": KernelBasis,
    "neighbors": NeighborsPredictor,
    "trees": TreesPredictor,
    "expansion": Expansion,
    "spread": Spread,
    "factor": Factor,
}
_PLAIN: dict[Any, Any] = {Floats: np.ndarray, str: str, int: int, float: int | float, tuple: tuple}
_NAMES = {kind: name for name, kind in _TYPES.items()}


def _skops() -> Any:
    try:
        import skops.io
    except ImportError as error:
        raise TradeoffError(
            "Your own estimator is stored through skops: pip install skops."
        ) from error
    return skops.io


def _packed(value: Any, members: dict[str, bytes]) -> Any:
    if isinstance(value, np.ndarray):
        name, content = f"arrays/{len(members)}.npy", io.BytesIO()
        np.save(content, value, allow_pickle=False)
        members[name] = content.getvalue()
        return {"type": "array", "file": name}
    if isinstance(value, EstimatorPredictor):
        members[_ESTIMATOR] = _estimator_bytes(value)
        return {"type": "estimator"}
    if type(value) in _NAMES:
        fields = {
            f.name: _packed(getattr(value, f.name), members) for f in dataclasses.fields(value)
        }
        return {"type": _NAMES[type(value)], **fields}
    if isinstance(value, list | tuple):
        return [_packed(item, members) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _estimator_bytes(predictor: EstimatorPredictor) -> bytes:
    skops = _skops()
    try:
        content = skops.dumps(list(predictor.regressors))
        skops.loads(content, trusted=skops.get_untrusted_types(data=content))
    except Exception as error:
        raise TradeoffError(
            f"skops cannot store this estimator ({error}). It stores no lambda, local class or "
            "DataFrame: define functions and classes at the top of a module."
        ) from error
    return bytes(content)


def write(path: PathLike, summary: dict[str, Any], parts: dict[str, Any]) -> None:
    """`summary` is plain JSON already."""
    members: dict[str, bytes] = {}
    packed = {name: _packed(part, members) for name, part in parts.items()}
    document = {"format": FORMAT, "tradeoff": __version__, **summary, "parts": packed}
    members = {_DOCUMENT: json.dumps(document, allow_nan=False).encode()} | members
    _refuse_large({name: len(content) for name, content in members.items()})
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED, compresslevel=1)
    write_atomically(path, content.getvalue())


def _refuse_large(sizes: dict[str, int]) -> None:
    if sum(sizes.values()) > MOST_BYTES or sizes[_DOCUMENT] > MOST_DOCUMENT_BYTES:
        raise TradeoffError(
            f"The model unpacks to {sum(sizes.values()) / 2**20:,.0f} MiB, past the limit of a "
            f"model file ({MOST_BYTES // 2**20:,} MiB, of which {MOST_DOCUMENT_BYTES // 2**20} for "
            "its JSON). Use fewer trees or rows."
        )


class _Unpacker:
    def __init__(self, archive: zipfile.ZipFile, trusted: bool | Sequence[str] | None) -> None:
        self.archive, self.trusted = archive, trusted
        self.unread = set(archive.namelist())

    def member(self, name: str) -> bytes:
        self.unread.remove(name)  # each once, or a small file could fill the memory
        return self.archive.read(name)

    def __call__(self, node: Any) -> Any:
        if isinstance(node, list):
            return tuple(map(self, node))
        if not isinstance(node, dict):
            return node
        if node["type"] == "array":
            array = np.lib.format.read_array(io.BytesIO(self.member(node["file"])))
            if array.dtype.kind not in "iuf":
                raise ValueError("an array holds no numbers")
            return array
        if node["type"] == "estimator":
            return EstimatorPredictor(tuple(self.estimator(self.member(_ESTIMATOR))))
        made = _TYPES[node["type"]](**{k: self(v) for k, v in node.items() if k != "type"})
        for field in dataclasses.fields(made):
            expected = _PLAIN.get(field.type) or _PLAIN.get(typing.get_origin(field.type), object)
            if not isinstance(getattr(made, field.name), expected):
                raise TypeError(f"the {field.name} of a {node['type']} is of the wrong kind")
        return made

    def estimator(self, content: bytes) -> Any:
        skops = _skops()
        with zipfile.ZipFile(io.BytesIO(content)) as inner:
            _refuse_large(
                {_DOCUMENT: 0, _ESTIMATOR: sum(each.file_size for each in inner.infolist())}
            )
        unknown = skops.get_untrusted_types(data=content)
        named = [] if isinstance(self.trusted, bool | None) else list(self.trusted)
        if self.trusted in (None, False) or (
            self.trusted is not True and set(unknown) - set(named)
        ):
            types = f", with the types {listing(unknown, 20)}" if unknown else ""
            raise TradeoffError(
                f"The file holds someone's own estimator{types}. If you trust its source, load it "
                f"with trusted={unknown} (--trust)."
            )
        return skops.loads(content, trusted=unknown)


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
            unpack = _Unpacker(archive, trusted)
            return build(document, {name: unpack(part) for name, part in document["parts"].items()})
    except TradeoffError:
        raise
    except Exception as error:  # damage can break any step in any way
        raise TradeoffError(
            f"{path} is damaged, or is no model file ({type(error).__name__}: {error}). "
            "Check the name, or save the model again."
        ) from error
