"""Columns as users name them: letter case, spaces and underscores do not matter."""

import re
from collections.abc import Sequence

from tradeoff.base.errors import TradeoffError, suggestion


def _words(name: str) -> list[str]:
    return name.casefold().replace("_", " ").split()


def same_name(one: str, other: str) -> bool:
    return _words(one) == _words(other)


def matching(name: str, columns: Sequence[str]) -> str | None:
    """The column with exactly this name, or else the only one that is the same."""
    if name in columns:
        return name
    alike = [column for column in columns if same_name(name, column)]
    return alike[0] if len(alike) == 1 else None


def find_column(name: str, columns: Sequence[str], source: str) -> str:
    if (found := matching(name, columns)) is None:
        raise TradeoffError(f"Column '{name}' is not in {source}. {suggestion(name, columns)}")
    return found


def find_columns(names: str, columns: Sequence[str], source: str) -> list[str]:
    """A list separated by commas, unless the whole text names one column."""
    parts = [names] if matching(names, columns) else [n for n in names.split(",") if n.strip()]
    return list(dict.fromkeys(find_column(name, columns, source) for name in parts))


def natural_order(label: str) -> list[str | float]:
    """A key that sorts A2 before A10."""
    parts = re.split(r"((?:^-)?[0-9]+(?:\.[0-9]+)?)", label)
    return [float(part) if place % 2 else part for place, part in enumerate(parts)]
