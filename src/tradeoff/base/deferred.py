"""A value that is worked out when it is first needed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

Value = TypeVar("Value")
Later = TypeVar("Later", covariant=True)


@dataclass(frozen=True, eq=False)
class Deferred(Generic[Later]):
    compute: Callable[[], Later]

    @cached_property
    def value(self) -> Later:
        return self.compute()


def resolved(value: Value | Deferred[Value]) -> Value:
    return value.value if isinstance(value, Deferred) else value
