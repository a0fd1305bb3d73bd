"""How numbers, columns, calendar terms and tests of a category are spelled in a formula."""

import keyword
import re
from collections.abc import Iterable

from tradeoff.base.words import printable
from tradeoff.data.calendar import DAY, FIRST_WEEKDAY, HOUR, YEAR, CalendarTerm
from tradeoff.data.cells import normal_form
from tradeoff.data.column import Column, loosely
from tradeoff.data.schema import Schema

_FIRST_DATA_ROW = 2  # of a sheet, under its header
_USED_IN_PYTHON = ("sum", "float", "ValueError")  # in the written function, so no argument's name
_EXACT_NUMBER = r"-?[0-9]{1,15}(\.[0-9]+)?"  # a float holds every whole number of 15 digits
_TIME_UNITS = {
    "date": "counts days from 1970-01-01 (in UTC, if it has a time zone)",
    "duration": "is in days (since midnight, if it is a time of day)",
}


def numeral(value: float, digits: int = 0) -> str:
    """To this many significant digits, or by default with all that the value has."""
    return f"{value:.{digits}g}" if digits else repr(value).removesuffix(".0")


def quoted(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"


def identifiers(names: list[str], taken: tuple[str, ...] = _USED_IN_PYTHON) -> list[str]:
    """A distinct Python name for each column, which is none of those `taken`."""
    found: list[str] = []
    for name in names:
        word = re.sub("[^0-9A-Za-z_]+", "_", name).strip("_") or "x"
        word = f"x_{word}" if word[0].isdigit() else word
        while keyword.iskeyword(word) or word in (*taken, *found):
            word += "_"
        found.append(word)
    return found


def address(place: int, row: int) -> str:
    """A sheet's name for a cell, such as B2. The column at place 0 is A."""
    letters = ""
    while place >= 0:
        letters, place = chr(ord("A") + place % 26) + letters, place // 26 - 1
    return f"{letters}{row}"


def default_addresses(schema: Schema) -> dict[str, str]:
    return {name: address(place, _FIRST_DATA_ROW) for place, name in enumerate(schema.given)}


def _value(column: Column, level: str) -> bool | float | None:
    """The number or truth value that stands for this level and no other, if there is one."""

    def value(label: str) -> bool | float | None:
        if re.fullmatch(_EXACT_NUMBER, key := loosely(label)):
            return float(key)
        return {"true": True, "false": False}.get(key)

    own = value(level)
    return own if own is not None and list(map(value, column.levels)).count(own) == 1 else None


def _forms(column: Column, level: str) -> list[str]:
    """The level, and its other Unicode forms among the training cells."""
    return [level, *(each for each in column.variants if normal_form(each) == normal_form(level))]


def python_spellings(column: Column, level: str) -> tuple[object, ...]:
    """The arguments that mean this level: its labels, any padded original, and its value."""
    forms = _forms(column, level)
    padded = [each for each in column.originals if isinstance(each, str) and each.strip() in forms]
    value = _value(column, level)
    return tuple(dict.fromkeys([*forms, *padded, *([] if value is None else [value])]))


def excel_test(cell: str, column: Column, level: str) -> str:
    """An Excel expression that is true if the cell holds this level, as text or as a value."""
    texts = [printable(form).replace('"', '""') for form in _forms(column, level)]
    trimmed = cell if "  " in level else f"TRIM({cell})"  # TRIM also closes up inner spaces
    tests = [f'EXACT({trimmed},"{text}")' for text in texts]
    test = tests[0] if len(tests) == 1 else f"OR({','.join(tests)})"
    value = _value(column, level)
    if isinstance(value, bool):
        return f"IF(ISLOGICAL({cell}),{cell}={str(value).upper()},{test})"
    return test if value is None else f"IF(ISNUMBER({cell}),{cell}={numeral(value)},{test})"


def excel_empty(cell: str, column: Column) -> str:
    """An Excel expression that is true if the cell is blank, or holds a code for missing."""
    tests = [f"{cell}={numeral(code)}" for code in column.spelling.codes]
    words = [printable(word).replace('"', '""') for word in column.spelling.missing]
    tests += [f'EXACT(TRIM({cell}),"{word}")' for word in words]
    return f"OR(ISBLANK({cell}),{','.join(tests)})" if tests else f"ISBLANK({cell})"


def excel_amount(cell: str, column: Column) -> str:
    """The cell's number, also where it is text with a unit, as in 5 mg."""
    unit = printable(column.spelling.unit).replace('"', '""')
    if unit in ("", "%"):
        return cell
    bare, plural = cell, [f"{unit}s"] if re.fullmatch("[a-z]{3,}", unit) else []
    for form in dict.fromkeys([*plural, unit, unit.replace("\u00b5", "\u03bc")]):  # micro and mu
        bare = f'SUBSTITUTE({bare},"{form}","")'
    return f"IF(ISNUMBER({cell}),{cell},VALUE({bare}))"


def python_emptying(names: list[str], columns: Iterable[Column]) -> list[str]:
    """Statements that make an argument NaN if it is a code for missing."""
    return [
        f'{name} = float("nan") if {name} in {(*own.codes, *own.missing)!r} else {name}'
        for name, own in zip(names, (column.spelling for column in columns), strict=True)
        if own.missing
    ]


def unit_notes(names: list[str], columns: Iterable[Column]) -> list[str]:
    """A sentence on each column whose number is not what its cells show."""
    notes = []
    for name, column in zip(names, columns, strict=True):
        if column.kind in _TIME_UNITS:
            notes.append(f"{name} {_TIME_UNITS[column.kind]}.")
        elif unit := printable(column.spelling.unit):
            notes.append(f"{name} is {'a share: 12% is 0.12' if unit == '%' else f'in {unit}'}.")
    return notes


def calendar_python(term: CalendarTerm, days: str) -> str:
    """A Python expression for this term of a date, which counts `days` from 1970."""
    seconds = f"round({days}*{DAY})"
    if term.is_wave:
        wave = "sin" if term.unit == "yearly sine" else "cos"
        return f"_math.{wave}({2 * term.number}*_math.pi*{seconds}/{DAY}/{YEAR})"
    moment = f"(_datetime.datetime(1970, 1, 1) + _datetime.timedelta(seconds={seconds}))"
    return f"({moment}.{'weekday()' if term.unit == 'weekday' else term.unit} == {term.number})"


def calendar_excel(term: CalendarTerm, cell: str, epoch: str) -> str:
    """An Excel expression for this term of the date in a cell. 1970 begins at `epoch`."""
    seconds = f"ROUND(({cell}-{epoch})*{DAY},0)"
    if term.is_wave:
        wave = "SIN" if term.unit == "yearly sine" else "COS"
        return f"{wave}({2 * term.number}*PI()*{seconds}/{DAY}/{YEAR})"
    parts = {
        "weekday": f"MOD(INT({seconds}/{DAY})+{FIRST_WEEKDAY},7)",
        "month": f"MONTH(INT({seconds}/{DAY})+{epoch})",
        "hour": f"MOD(INT({seconds}/{HOUR}),24)",
    }
    return f"({parts[term.unit]}={term.number})"
