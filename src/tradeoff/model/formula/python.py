"""A formula as the source of a Python function that needs only the standard library."""

import keyword
import re
from typing import ClassVar

from tradeoff.base.timeline import DAY, YEAR
from tradeoff.model.formula.printer import LARGEST_EXPONENT, Printer, level_forms, level_value
from tradeoff.model.formula.tree import Calendar, Call, Equations, MonomialSum, Node

_MOST_CHAINED_TERMS = 300  # thousands of + in a chain overflow Python's parser; sum([...]) does not
# Names that the function uses while it reads its arguments, so that no argument may have them.
_USED_BY_POLYNOMIALS = ("sum", "float", "ValueError")
_USED_BY_CURVES = ("math", "abs", "min", "max", "float", "sum", "ValueError")
_USED_BY_CALENDARS = ("round",)


class PythonPrinter(Printer):
    power = "**"
    only_if = "(({value}) if {test} else 0)"
    templates: ClassVar = {
        "absolute": "abs({})",
        "minimum": "min({}, {})",
        "maximum": "max({}, {})",
        "arcsin": "math.asin({})",
        "arccos": "math.acos({})",
        "arctan": "math.atan({})",
        "sign": "(({0} > 0) - ({0} < 0))",
        "exp": f"math.exp(min({{}}, {LARGEST_EXPONENT}))",
        "log_x": "_log({})",
        "inverse_link": "math.exp({})",
        "as_number": "{}",
    }

    def __init__(self, equations: Equations) -> None:
        taken: tuple[str, ...] = _USED_BY_CURVES if equations.symbolic else _USED_BY_POLYNOMIALS
        if equations.calendar:
            taken += _USED_BY_CALENDARS
        super().__init__(equations, _identifiers(equations.schema.names, taken))

    def formula(self) -> str:
        self.refuse_zones("Python")
        lines = ["from math import log as _log"] if self.equations.takes_logs else []
        lines += [f"# {note}" for note in self.notes()]
        lines += self._emptying()
        if self.equations.calendar:
            lines.append("import datetime as _datetime, math as _math")
        lines += self._refusing_unknowns()
        lines += self._returning()
        body = "".join(f"    {line}\n" for line in lines)
        return f"def predict({', '.join(self.names)}):\n{body}"

    def _emptying(self) -> list[str]:
        """Statements that make an argument NaN if it is a code for missing."""
        lines = []
        for column in self.equations.columns:
            name, spelling = self.names[column], self.columns[column].spelling
            if spelling.missing:
                codes = (*spelling.codes, *spelling.missing)
                lines.append(f'{name} = float("nan") if {name} in {codes!r} else {name}')
        return lines

    def _refusing_unknowns(self) -> list[str]:
        """Statements that raise an error for a category or a time that training lacked."""
        lines = []
        for column, levels in self.equations.levels.items():
            unknown = f"not {self._is_among(column, [level for level in levels if level])}"
            if "" in levels:
                unknown += f" and not {self.is_empty(column)}"
            lines += [f"if {unknown}:", f'    raise ValueError("unknown {self.names[column]}")']
        for mark in self.equations.unseen_times:
            what = f"{mark.term.unit} of {self.names[mark.column]}"
            lines += [f"if {self.write(mark)}:", f'    raise ValueError("unknown {what}")']
        return lines

    def _returning(self) -> list[str]:
        """A polynomial is summed before `math` is imported, which may be an argument's name."""
        outputs, classes = self.equations.outputs, self.equations.classes
        if classes:
            return [
                f"log_odds = [0, {', '.join(map(self.write, outputs))}]",
                "import builtins, math",
                "top = builtins.max(log_odds)",
                "odds = [math.exp(each - top) for each in log_odds]",
                f"return [each / sum(odds) for each in odds]  # of {list(classes)!r}",
            ]
        if logs := [inner for output in outputs if (inner := _linear_predictor(output))]:
            means = ", ".join(f"math.exp(logs[{place}])" for place in range(len(logs)))
            return [
                f"logs = [{', '.join(map(self.write, logs))}]",
                "import math",
                f"return {means}",
            ]
        result = f"return {', '.join(map(self.write, outputs))}"
        return ["import math", result] if re.search(r"\bmath\.", result) else [result]

    def function(self, name: str) -> str:
        return f"math.{name}"

    def sum(self, terms: list[str]) -> str:
        if len(terms) < _MOST_CHAINED_TERMS:
            return "(\n        " + "\n        ".join(terms) + "\n    )"
        return "sum([\n        " + ",\n        ".join(terms) + ",\n    ])"

    def is_empty(self, column: int) -> str:
        name = self.names[column]
        blank = 'in (None, "")' if self.columns[column].levels else "is None"
        return f"({name} {blank} or {name} != {name})"

    def is_level(self, column: int, level: str) -> str:
        return self._is_among(column, [level])

    def _is_among(self, column: int, levels: list[str]) -> str:
        known = tuple(each for level in levels for each in self._spellings(column, level))
        test = f"== {known[0]!r}" if len(known) == 1 else f"in {known}"
        return f"({self.names[column]} {test})"

    def _spellings(self, column: int, level: str) -> list[object]:
        """The arguments that mean this level: its labels, any padded original, and its value."""
        own = self.columns[column]
        forms, value = level_forms(own, level), level_value(own, level)
        padded = [each for each in own.originals if isinstance(each, str) and each.strip() in forms]
        return list(dict.fromkeys([*forms, *padded, *([] if value is None else [value])]))

    def filled(self, column: int, fill: float, value: str) -> str:
        return f"({fill!r} if {self.is_empty(column)} else {value})"

    def calendar(self, node: Calendar) -> str:
        term, seconds = node.term, f"round({self.names[node.column]}*{DAY})"
        if term.is_wave:
            wave = "sin" if term.unit == "yearly sine" else "cos"
            return f"_math.{wave}({2 * term.number}*_math.pi*{seconds}/{DAY}/{YEAR})"
        moment = f"(_datetime.datetime(1970, 1, 1) + _datetime.timedelta(seconds={seconds}))"
        part = "weekday()" if term.unit == "weekday" else term.unit
        return f"({moment}.{part} == {term.number})"

    def at_zero(self, cell: str, limit: float, otherwise: str) -> str:
        return f"{limit!r} if {cell} == 0 else {otherwise}"


def _linear_predictor(output: Node) -> MonomialSum | None:
    match output:
        case Call("inverse_link", (MonomialSum() as inner,)):
            return inner
    return None


def _identifiers(names: list[str], taken: tuple[str, ...]) -> list[str]:
    """A distinct Python name for each column, which is none of those `taken`."""
    found, used = [], set(taken)
    for name in names:
        word = re.sub("[^0-9A-Za-z_]+", "_", name).strip("_") or "x"
        word = f"x_{word}" if word[0].isdigit() else word
        while keyword.iskeyword(word) or word in used:
            word += "_"
        found.append(word)
        used.add(word)
    return found
