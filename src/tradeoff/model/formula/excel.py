"""A formula for a spreadsheet, with a line for each column of a prediction."""

import re
from typing import ClassVar

from tradeoff.base.errors import TradeoffError
from tradeoff.base.timeline import DAY, HOUR, YEAR
from tradeoff.base.words import printable
from tradeoff.data.columns.schema import Schema
from tradeoff.data.encoding.calendar import FIRST_WEEKDAY
from tradeoff.model.formula.printer import (
    LARGEST_EXPONENT,
    Printer,
    level_forms,
    level_value,
    numeral,
)
from tradeoff.model.formula.tree import Calendar, Equations, Level

_MOST_CHARACTERS = 8_192  # the longest formula that Excel takes
_USUAL_EPOCH = "25569"  # Excel's usual number for 1970-01-01, from which our dates count
_FIRST_DATA_ROW = 2  # of a sheet, under its header


class ExcelPrinter(Printer):
    """`addresses` has each column's cell, and `epoch` is the sheet's number for 1970-01-01."""

    templates: ClassVar = {
        "absolute": "ABS({})",
        "minimum": "MIN({},{})",
        "maximum": "MAX({},{})",
        "remainder": "MOD({},{})",
        "arcsin": "ASIN({})",
        "arccos": "ACOS({})",
        "arctan": "ATAN({})",
        "log": "LN({})",
        "log2": "LOG({},2)",
        "floor": "INT({})",
        "ceil": "(-INT(-({})))",
        "exp": f"EXP(MIN({{}},{LARGEST_EXPONENT}))",
        "log_x": "LN({})",
        "inverse_link": "EXP({})",
        "as_number": "(1*{})",
    }

    def __init__(
        self, equations: Equations, addresses: dict[str, str] | None, epoch: str | None
    ) -> None:
        addresses = addresses or default_addresses(equations.schema)
        super().__init__(equations, [addresses[name] for name in equations.schema.names])
        self.epoch = epoch or _USUAL_EPOCH

    def formula(self) -> str:
        self.refuse_zones("Excel")
        values = [self.write(output) for output in self.equations.outputs]
        if self.equations.classes:
            values = self.probabilities(values)
        faults = "+".join(self._faults())
        lines = [f"=IF({faults},NA(),{value})" if faults else f"={value}" for value in values]
        if (length := max(map(len, lines))) > _MOST_CHARACTERS:
            raise TradeoffError(
                f"The formula has {length:,} characters, and Excel takes {_MOST_CHARACTERS:,}. "
                "Use the Python formula, or tradeoff predict."
            )
        return "\n".join(lines)

    def _faults(self) -> list[str]:
        """Tests for what a sheet would misread: a blank as 0, and a new category as the first."""
        equations, levels, faults = self.equations, self.equations.levels, []
        used = [column for column in equations.columns if column not in equations.unused]
        # With one column, a blank is plain to see and needs no test.
        if len(self.columns) > 1 or self.columns[0].spelling.missing:
            marked = {each.column for each in equations.inputs if isinstance(each, Level)}
            faults += [self.is_empty(column) for column in used if column not in marked]
        for column in used:
            if column in levels:
                known = ",".join(self.write(Level(column, level)) for level in levels[column])
                faults.append(f"NOT(OR({known}))")
        return faults + [self.write(mark) for mark in equations.unseen_times if mark.column in used]

    def function(self, name: str) -> str:
        return name.upper()

    def cell(self, column: int) -> str:
        """Its number, also where it is text with a unit, as in 5 mg."""
        cell, unit = self.names[column], self.columns[column].spelling.unit
        if self.columns[column].kind == "date":
            return f"({cell}-{self.epoch})"
        if unit in ("", "%"):
            return cell
        bare, plural = cell, [f"{unit}s"] if re.fullmatch("[a-z]{3,}", unit) else []
        for form in dict.fromkeys([*plural, unit, unit.replace("\u00b5", "\u03bc")]):  # micro, mu
            bare = f'SUBSTITUTE({bare},{_string(form)},"")'
        return f"IF(ISNUMBER({cell}),{cell},VALUE({bare}))"

    def is_empty(self, column: int) -> str:
        """Blank, or holding a code for missing."""
        cell, spelling = self.names[column], self.columns[column].spelling
        tests = [f"{cell}={numeral(code)}" for code in spelling.codes]
        tests += [f"EXACT(TRIM({cell}),{_string(word)})" for word in spelling.missing]
        return _any([f"ISBLANK({cell})", *tests])

    def is_level(self, column: int, level: str) -> str:
        """As text or as a value."""
        cell, own = self.names[column], self.columns[column]
        trimmed = cell if "  " in level else f"TRIM({cell})"  # TRIM also closes up inner spaces
        test = _any([f"EXACT({trimmed},{_string(form)})" for form in level_forms(own, level)])
        value = level_value(own, level)
        if isinstance(value, bool):
            return f"IF(ISLOGICAL({cell}),{cell}={str(value).upper()},{test})"
        return test if value is None else f"IF(ISNUMBER({cell}),{cell}={numeral(value)},{test})"

    def filled(self, column: int, fill: float, value: str) -> str:
        return f"IF({self.is_empty(column)},{numeral(fill)},{value})"

    def calendar(self, node: Calendar) -> str:
        term, seconds = node.term, f"ROUND({self.cell(node.column)}*{DAY},0)"
        if term.is_wave:
            wave = "SIN" if term.unit == "yearly sine" else "COS"
            return f"{wave}({2 * term.number}*PI()*{seconds}/{DAY}/{YEAR})"
        parts = {
            "weekday": f"MOD(INT({seconds}/{DAY})+{FIRST_WEEKDAY},7)",
            "month": f"MONTH(INT({seconds}/{DAY})+{self.epoch})",
            "hour": f"MOD(INT({seconds}/{HOUR}),24)",
        }
        return f"({parts[term.unit]}={term.number})"

    def at_zero(self, cell: str, limit: float, otherwise: str) -> str:
        return f"IF({cell}=0,{numeral(limit)},{otherwise})"


def address(place: int, row: int) -> str:
    """A sheet's name for a cell, such as B2. The column at place 0 is A."""
    letters = ""
    while place >= 0:
        letters, place = chr(ord("A") + place % 26) + letters, place // 26 - 1
    return f"{letters}{row}"


def default_addresses(schema: Schema) -> dict[str, str]:
    return {name: address(place, _FIRST_DATA_ROW) for place, name in enumerate(schema.given)}


def _string(text: str) -> str:
    return '"' + printable(text).replace('"', '""') + '"'


def _any(tests: list[str]) -> str:
    return tests[0] if len(tests) == 1 else f"OR({','.join(tests)})"
