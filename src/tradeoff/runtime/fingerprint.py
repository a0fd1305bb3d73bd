"""Settings as a text that is the same in every process, to recognise work already done.

The text follows a value's content. A `repr` will not do: it may hold an address, cut an array
short, or leave out the very thing in which two objects differ.
"""

import copyreg
import dataclasses
import hashlib
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterator
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

# An array with more entries is hashed, which is much faster than listing it.
_LONGEST_LISTED = 1_000
_PICKLE_PROTOCOL = 4  # fixed, so that a newer Python takes objects apart in the same way
_LIBRARY_FOLDERS = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
)


def fingerprint(value: Any) -> str:
    """Equal for values with the same content, however and wherever they were made."""
    return _text(value, ())


def _text(value: Any, within: tuple[int, ...]) -> str:
    """`within` holds the ids of the objects that contain this one, to end a circle of them."""
    if isinstance(value, str | int | float | complex | bytes | np.generic | None):
        return repr(value)
    if id(value) in within:
        return f"<circle {within.index(id(value))}>"
    within = (*within, id(value))
    kind = type(value)
    if kind in (dict, MappingProxyType):
        pairs = (f"{_text(key, within)}: {_text(item, within)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if kind in (list, tuple):
        return "[" + ", ".join(_text(item, within) for item in value) + "]"
    if kind in (set, frozenset):
        return "{" + ", ".join(sorted(_text(item, within) for item in value)) + "}"
    if kind is np.ndarray:
        shape = "" if value.ndim == 1 else str(value.shape)
        if value.size > _LONGEST_LISTED and value.dtype.kind in "biuf":
            return f"{shape}{value.dtype}:{hashlib.sha256(value.tobytes()).hexdigest()}"
        return shape + _text(list(value.flat), within)
    if dataclasses.is_dataclass(kind) and _is_ours(kind):
        fields = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.compare}
        return kind.__name__ + _text(fields, within)
    return "<" + _text(_content(value), within) + ">"


def _content(value: Any) -> Any:
    """The parts that decide how an object behaves."""
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, type | FunctionType) and _is_named_in_library(value):
        return f"{value.__module__}.{value.__qualname__}"
    if isinstance(value, FunctionType):
        return [*_function(value), _globals_read(value)]
    if isinstance(value, type):
        return _class(value)
    if all(hasattr(type(value), name) for name in ("rvs", "support")) and hasattr(value, "dist"):
        # A SciPy distribution also holds NumPy's global generator, which differs in each process.
        return [type(value.dist), value.args, value.kwds]
    return _as_pickled(value)


def _in_library(module: str | None) -> bool:
    package = (module or "").partition(".")[0]
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    return package in ("tradeoff", "builtins") or file.startswith(_LIBRARY_FOLDERS)


def _is_named_in_library(value: Any) -> bool:
    """Whether this function or class is installed under its own name, which then identifies it."""
    if not _in_library(value.__module__):
        return False
    if isinstance(value, type):
        return "<locals>" not in value.__qualname__
    found: Any = sys.modules.get(value.__module__)
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is value


def _function(function: FunctionType) -> list[Any]:
    captured = []
    for cell in function.__closure__ or ():
        try:
            captured.append(cell.cell_contents)
        except ValueError:  # the variable has no value yet
            captured.append(None)
    defaults = [function.__defaults__, function.__kwdefaults__]
    return [function.__qualname__, function.__code__, defaults, captured]


def _globals_read(function: FunctionType) -> dict[str, Any]:
    """The global variables that a user's function names. A library's are caches and constants."""
    scope = function.__globals__
    if _in_library(scope.get("__name__")):
        return {}
    return {name: scope[name] for name in _names(function.__code__) if name in scope}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _class(kind: type) -> list[Any]:
    """A user's class: its methods, and its attributes too if a function makes it anew each call."""
    members: dict[str, Any] = {}
    for name, member in vars(kind).items():
        method = member.fget if isinstance(member, property) else member
        method = getattr(method, "__func__", method)
        if isinstance(method, FunctionType):
            members[name] = _function(inspect.unwrap(method))
        elif "<locals>" in kind.__qualname__ and not name.startswith("_"):
            members[name] = member
    return [kind.__qualname__, kind.__bases__, members]


def _as_pickled(value: Any) -> Any:
    """What pickle would store. Pickle's own bytes vary with the order of sets and with sharing."""
    reduce = copyreg.dispatch_table.get(type(value))
    try:
        parts = reduce(value) if reduce else value.__reduce_ex__(_PICKLE_PROTOCOL)
    except Exception:  # noqa: BLE001 (a lock or an open file may refuse in any way)
        return [type(value), getattr(value, "__dict__", None)]
    if isinstance(parts, str):  # it is stored by name
        return [getattr(value, "__module__", None), parts, getattr(value, "__wrapped__", None)]
    return [list(part) if isinstance(part, Iterator) else part for part in parts]


def _is_ours(kind: type) -> bool:
    return any(base.__module__.startswith("tradeoff.") for base in kind.__mro__)
