"""How numbers, columns and tests of a category are spelled in a formula."""

import keyword
import re

from tradeoff.data.column import Column, loosely
from tradeoff.data.schema import Schema
from tradeoff.views.text import printable


def numeral(value: float, digits: int = 0) -> str:
    return f"{value:.{digits}g}" if digits else repr(value).removesuffix(".0")


def quoted(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"


def identifiers(names: list[str]) -> list[str]:
    found: list[str] = []
    for name in names:
        word = re.sub("[^0-9A-Za-z_]+", "_", name).strip("_") or "x"
        word = f"x_{word}" if word[0].isdigit() else word
        while keyword.iskeyword(word) or word in ("sum", "ValueError", *found):
            word += "_"
        found.append(word)
    return found


def address(place: int, row: int) -> str:
    """Of a sheet's cell, in the column at this place."""
    letters = ""
    while place >= 0:
        letters, place = chr(ord("A") + place % 26) + letters, place // 26 - 1
    return f"{letters}{row}"


def default_addresses(schema: Schema) -> dict[str, str]:
    return {name: address(place, 2) for place, name in enumerate(schema.given)}


def _value(column: Column, level: str) -> bool | float | None:
    """The number or truth value that stands for this level and no other, if there is one."""

    def value(label: str) -> bool | float | None:
        if re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", key := loosely(label)):
            return float(key)
        return {"true": True, "false": False}.get(key)

    own = value(level)
    return own if own is not None and list(map(value, column.levels)).count(own) == 1 else None


def python_spellings(column: Column, level: str) -> tuple[object, ...]:
    padded = [each for each in column.originals if isinstance(each, str) and each.strip() == level]
    value = _value(column, level)
    return tuple(dict.fromkeys([level, *padded, *([] if value is None else [value])]))


def excel_test(cell: str, column: Column, level: str) -> str:
    text = printable(level).replace('"', '""')
    trimmed = cell if "  " in level else f"TRIM({cell})"  # TRIM also closes up inner spaces
    test = f'EXACT({trimmed},"{text}")'
    value = _value(column, level)
    if isinstance(value, bool):
        return f"IF(ISLOGICAL({cell}),{cell}={str(value).upper()},{test})"
    return test if value is None else f"IF(ISNUMBER({cell}),{cell}={numeral(value)},{test})"
