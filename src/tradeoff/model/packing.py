"""A model's parts as a JSON tree with members beside it, and back.

An object in the tree names its type, which must be one of a fixed few classes of plain data, so
unpacking runs no code from the file.
"""

import dataclasses
import io
import typing
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.base.errors import TradeoffError, listing
from tradeoff.families.foreign.predictors import EstimatorPredictor
from tradeoff.families.neighbors import NeighborsPredictor
from tradeoff.model.stored_types import ADDED_FIELDS, TYPES, StoredType
from tradeoff.runtime.fingerprint import at_default

ESTIMATOR_SUFFIX = ".skops"
_FIRST_ESTIMATOR = f"estimator{ESTIMATOR_SUFFIX}"  # the only one that format 1 can hold
_SEVERAL_ESTIMATORS_SINCE = 2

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


def with_added_fields(owner: str, entries: dict[str, Any], first: Iterable[str]) -> dict[str, Any]:
    """The summary or the parts as read. `first` are the names that format 1 has."""
    added = [name for own, name in ADDED_FIELDS if own == owner]
    refuse_unknown(f"in its {owner} the field", entries, [*first, *added])
    return dict.fromkeys(added) | entries


def import_skops() -> Any:
    try:
        import skops.io
    except ImportError as error:
        raise TradeoffError(
            "Your own estimator is stored through skops: pip install skops."
        ) from error
    return skops.io


class Packer:
    """Collects the `members` of what it packs, and the lowest `format` that can hold it all."""

    def __init__(self) -> None:
        self.members: dict[str, bytes] = {}
        self.format = 1
        self.holds_rows = False
        self._types = {stored.cls: stored for stored in TYPES}

    def without_defaults(
        self, owner: str, entries: dict[str, Any], first: Collection[str]
    ) -> dict[str, Any]:
        """The summary or the parts to write. `first` are the names that format 1 has."""
        kept = {}
        for name, value in entries.items():
            if name in first:
                kept[name] = value
            elif value is not None:
                self._need(ADDED_FIELDS[owner, name])
                kept[name] = value
        return kept

    def pack(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, EstimatorPredictor):
            return self._estimator(value)
        if type(value) in self._types:
            return self._object(value, self._types[type(value)])
        if isinstance(value, list | tuple):
            return [self.pack(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    def _need(self, since: int) -> None:
        self.format = max(self.format, since)

    def _array(self, array: np.ndarray) -> dict[str, str]:
        name, content = f"arrays/{len(self.members)}.npy", io.BytesIO()
        np.save(content, array, allow_pickle=False)
        self.members[name] = content.getvalue()
        return {"type": "array", "file": name}

    def _estimator(self, predictor: EstimatorPredictor) -> dict[str, str]:
        if _FIRST_ESTIMATOR not in self.members:
            self.members[_FIRST_ESTIMATOR] = _estimator_bytes(predictor)
            return {"type": "estimator"}
        self._need(_SEVERAL_ESTIMATORS_SINCE)
        name = f"estimators/{len(self.members)}{ESTIMATOR_SUFFIX}"
        self.members[name] = _estimator_bytes(predictor)
        return {"type": "estimator", "file": name}

    def _object(self, value: Any, stored: StoredType) -> dict[str, Any]:
        self._need(stored.since)
        self.holds_rows |= isinstance(value, NeighborsPredictor) or getattr(value, "at_rows", False)
        node = {"type": stored.name}
        for field in dataclasses.fields(value):
            if since := ADDED_FIELDS.get((stored.name, field.name)):
                if at_default(value, field):
                    continue
                self._need(since)
            node[field.name] = self.pack(getattr(value, field.name))
        return node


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
    """`member` gives a member's bytes by its name, and `regressors` an estimator's contents."""

    def __init__(self, member: Callable[[str], bytes], regressors: Callable[[str], Any]) -> None:
        self._member, self._regressors = member, regressors
        self._classes = {stored.name: stored.cls for stored in TYPES}

    def unpack(self, node: Any) -> Any:
        if isinstance(node, list):
            return tuple(map(self.unpack, node))
        if not isinstance(node, dict):
            return node
        fields = dict(node)
        kind = fields.pop("type")
        refuse_unknown("the type", [kind], ["array", "estimator", *self._classes])
        if kind in self._classes:
            return self._object(kind, fields)
        refuse_unknown(f"in an object of type '{kind}' the field", fields, ["file"])
        if kind == "estimator":
            return EstimatorPredictor(tuple(self._regressors(fields.get("file", _FIRST_ESTIMATOR))))
        array = np.lib.format.read_array(io.BytesIO(self._member(fields["file"])))
        if array.dtype.kind not in "iuf":
            raise ValueError("an array holds no numbers")
        return array

    def _object(self, kind: str, fields: Mapping[str, Any]) -> Any:
        """A field that the file leaves out takes the class's default."""
        cls = self._classes[kind]
        annotations = {field.name: field.type for field in dataclasses.fields(cls)}
        refuse_unknown(f"in an object of type '{kind}' the field", fields, annotations)
        made = cls(**{name: self.unpack(node) for name, node in fields.items()})
        for name, annotation in annotations.items():
            expected = _PLAIN.get(annotation) or _PLAIN.get(typing.get_origin(annotation), object)
            if not isinstance(getattr(made, name), expected):
                raise TypeError(f"the {name} of a {kind} is of the wrong kind")
        return made
