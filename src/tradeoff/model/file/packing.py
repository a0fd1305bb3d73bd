"""A model's parts as a JSON tree with members beside it, and back.

An object in the tree names its type, which must be one of a fixed few classes of plain data, so
unpacking runs no code from the file.
"""

import dataclasses
import inspect
import io
import typing
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.base.deferred import resolved
from tradeoff.base.errors import TradeoffError, listing
from tradeoff.families.foreign.predictors import EstimatorPredictor
from tradeoff.families.kernel.basis import KernelBasis
from tradeoff.families.neighbors import NeighborsPredictor
from tradeoff.families.trees.ensemble import TreesPredictor
from tradeoff.model.file.stored_types import TYPES

ESTIMATOR_SUFFIX = ".skops"
_FIRST_ESTIMATOR = f"estimator{ESTIMATOR_SUFFIX}"  # where a node names no file

# What a loaded field must be an instance of, by its annotation.
_PLAIN: dict[Any, Any] = {
    Floats: np.ndarray,
    str: str,
    int: int,
    float: int | float,
    tuple: tuple,
    typing.Literal: str,
}


class UnknownContentError(Exception):
    """The file holds something that this release does not know. The message says what."""


def refuse_unknown(what: str, names: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise UnknownContentError(f"{what} {listing(unknown)}")


def import_skops() -> Any:
    try:
        import skops.io
    except ImportError as error:
        raise TradeoffError(
            "Your own estimator is stored through skops: pip install skops."
        ) from error
    return skops.io


def holds_rows(part: object) -> bool:
    """Whether training rows can be read from a part's own fields."""
    if isinstance(part, KernelBasis | TreesPredictor):
        return part.at_rows
    return isinstance(part, NeighborsPredictor)


class Packer:
    """Collects the `members` of what it packs."""

    def __init__(self) -> None:
        self.members: dict[str, bytes] = {}
        self.holds_rows = False
        self._names = {cls: name for name, cls in TYPES.items()}

    def pack(self, value: Any) -> Any:
        value = resolved(value)
        if isinstance(value, np.ndarray):
            content = io.BytesIO()
            np.save(content, value, allow_pickle=False)
            return self._member("array", ".npy", content.getvalue())
        if isinstance(value, EstimatorPredictor):
            return self._member("estimator", ESTIMATOR_SUFFIX, _estimator_bytes(value))
        if type(value) in self._names:
            return self._object(value)
        if isinstance(value, list | tuple):
            return [self.pack(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    def _member(self, kind: str, suffix: str, content: bytes) -> dict[str, str]:
        name = f"{kind}s/{len(self.members)}{suffix}"
        self.members[name] = content
        return {"type": kind, "file": name}

    def _object(self, value: Any) -> dict[str, Any]:
        self.holds_rows |= holds_rows(value)
        fields = {f.name: self.pack(getattr(value, f.name)) for f in dataclasses.fields(value)}
        return {"type": self._names[type(value)]} | fields


def _estimator_bytes(predictor: EstimatorPredictor) -> bytes:
    skops = import_skops()
    try:
        content = skops.dumps(list(predictor.regressors))
        skops.loads(content, trusted=skops.get_untrusted_types(data=content))
    except Exception as error:
        raise TradeoffError(
            f"skops cannot store this estimator ({error}). It stores no lambda, local class or "
            "DataFrame: define functions and classes at the top of a module."
        ) from error
    return bytes(content)


class Unpacker:
    """`member` gives a member's bytes by its name, and `regressors` an estimator's contents.

    `makers` has a class or a function for each type, which takes its fields.
    """

    def __init__(
        self,
        member: Callable[[str], bytes],
        regressors: Callable[[str], Any],
        makers: Mapping[str, Callable[..., Any]],
    ) -> None:
        self._member, self._regressors, self._makers = member, regressors, makers

    def unpack(self, node: Any) -> Any:
        if isinstance(node, list):
            return tuple(map(self.unpack, node))
        if not isinstance(node, dict):
            return node
        fields = dict(node)
        kind = fields.pop("type")
        refuse_unknown("the type", [kind], ["array", "estimator", *self._makers])
        if kind in self._makers:
            return self._object(kind, fields)
        refuse_unknown(f"in an object of type '{kind}' the field", fields, ["file"])
        if kind == "estimator":
            return EstimatorPredictor(tuple(self._regressors(fields.get("file", _FIRST_ESTIMATOR))))
        array = np.lib.format.read_array(io.BytesIO(self._member(fields["file"])))
        if array.dtype.kind not in "iuf":
            raise ValueError("an array holds no numbers")
        return array

    def _object(self, kind: str, fields: Mapping[str, Any]) -> Any:
        """A field that the file leaves out takes its default."""
        known = inspect.signature(self._makers[kind]).parameters
        refuse_unknown(f"in an object of type '{kind}' the field", fields, known)
        values = {name: self.unpack(node) for name, node in fields.items()}
        for name, value in values.items():
            annotation = known[name].annotation
            expected = _PLAIN.get(annotation) or _PLAIN.get(typing.get_origin(annotation), object)
            if not isinstance(value, expected):
                raise TypeError(f"the {name} of a {kind} is of the wrong kind")
        return self._makers[kind](**values)
