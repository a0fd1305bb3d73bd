"""Columns as users name them on the command line."""

from collections.abc import Sequence

from tradeoff.base.errors import TradeoffError, suggestion


def find_column(name: str, columns: Sequence[str], source: str) -> str:
    """The column with this name, or the only one that differs in letter case or spaces."""
    if name in columns:
        return name
    alike = [column for column in columns if column.casefold() == name.strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    raise TradeoffError(f"Column '{name}' is not in {source}. {suggestion(name, columns)}")


def find_columns(names: str, columns: Sequence[str], source: str) -> list[str]:
    """A list separated by commas, unless the whole text names one column."""
    whole = names.strip().casefold() in map(str.casefold, columns)
    parts = [names] if whole else [name for name in names.split(",") if name.strip()]
    return list(dict.fromkeys(find_column(name, columns, source) for name in parts))
