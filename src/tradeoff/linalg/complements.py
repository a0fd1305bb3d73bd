"""Training sets as sums of the other folds' summaries."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add
from typing import Any


def complements(parts: Sequence[Any], outside: Any = None) -> Iterator[Any]:
    """For each part in turn, `outside` plus all the others, in K log K additions.

    Nothing is subtracted, so a fold with a huge value leaves no trace in its own training set.
    """
    if len(parts) == 1:
        yield outside
        return
    first, second = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    for half, other in ((first, second), (second, first)):
        yield from complements(half, reduce(add, other if outside is None else [outside, *other]))
