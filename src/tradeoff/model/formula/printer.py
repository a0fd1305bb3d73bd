"""What the printers of all languages share: precedence, numbers and the walk over a tree."""

import functools
import re
from abc import ABC, abstractmethod
from typing import ClassVar

from tradeoff.base.errors import TradeoffError
from tradeoff.base.words import printable
from tradeoff.data.columns.cells import normal_form
from tradeoff.data.columns.column import Column, loosely
from tradeoff.model.coefficients import term_name
from tradeoff.model.formula.tree import (
    AtZero,
    Calendar,
    Call,
    Cases,
    CellValue,
    Equations,
    Level,
    MonomialSum,
    Node,
    Number,
)

LARGEST_EXPONENT = 700  # Python and Excel stop at e^710, where NumPy goes on with infinity
_SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(5)  # how tightly each binds
_OPERATORS = {
    "add": (" + ", _SUM),
    "subtract": (" - ", _SUM),
    "multiply": ("*", _PRODUCT),
    "divide": ("/", _PRODUCT),
    "remainder": ("%", _PRODUCT),
}
_EXACT_NUMBER = r"-?[0-9]{1,15}(\.[0-9]+)?"  # a float holds every whole number of 15 digits
_TIME_UNITS = {
    "date": "counts days from 1970-01-01 (in UTC, if it has a time zone)",
    "duration": "is in days (since midnight, if it is a time of day)",
}


class Printer(ABC):
    """Writes equations in one language, in which the schema's columns have these `names`.

    Whatever reads a column is written so that it needs no brackets around it.
    """

    power: ClassVar[str] = "^"
    only_if: ClassVar[str] = "IF({test},{value},0)"
    templates: ClassVar[dict[str, str]]  # with {} for each operand; the rest go to `function`

    def __init__(self, equations: Equations, names: list[str]) -> None:
        self.equations, self.names, self.columns = equations, names, equations.schema.columns
        self._factors = functools.cache(self._atoms)  # the outputs share their variables

    @abstractmethod
    def formula(self) -> str:
        """All of the equations, as the user gets them."""

    @abstractmethod
    def function(self, name: str) -> str:
        """The usual spelling of the function that NumPy calls so."""

    @abstractmethod
    def is_empty(self, column: int) -> str: ...

    @abstractmethod
    def is_level(self, column: int, level: str) -> str: ...

    @abstractmethod
    def filled(self, column: int, fill: float, value: str) -> str:
        """The `value`, or the `fill` where the column is empty."""

    @abstractmethod
    def calendar(self, node: Calendar) -> str: ...

    @abstractmethod
    def at_zero(self, cell: str, limit: float, otherwise: str) -> str: ...

    def cases(self, pairs: list[tuple[str, str]]) -> str:
        """The value whose test holds. It is a sum, since a language may limit nesting."""
        terms = [self.only_if.format(test=test, value=value) for test, value in pairs]
        return self.sum([terms[0], *(f"+ {term}" for term in terms[1:])])

    def cell(self, column: int) -> str:
        return self.names[column]

    def number(self, node: Number) -> str:
        return numeral(node.value)

    def coefficient(self, value: float, digits: int) -> str:
        return numeral(value)

    def sum(self, terms: list[str]) -> str:
        """Each term has its sign."""
        return " ".join(terms)

    def write(self, node: Node, least: int = _SUM) -> str:
        """In brackets if it binds less tightly than `least`."""
        binding = _ATOM
        match node:
            case Number():
                text = self.number(node)
                binding = _SUM if text.startswith("-") else _ATOM
            case CellValue(column, fill) | Calendar(column, _, fill):
                text = self.cell(column) if isinstance(node, CellValue) else self.calendar(node)
                if fill is not None:
                    text = self.filled(column, fill, text)
            case Level(column, level):
                text = self.is_level(column, level) if level else self.is_empty(column)
            case Call():
                text, binding = self._call(node)
            case MonomialSum():
                text, binding = self.sum(self._terms(node)), _SUM
            case AtZero(limits, otherwise):
                text, binding = self.write(otherwise), _SUM
                for cell, limit in limits:
                    text = self.at_zero(self.write(cell), limit, text)
            case Cases(column, by_level):
                pairs = [(self.is_level(column, level), self.write(own)) for level, own in by_level]
                text, binding = self.cases(pairs), _SUM
        return text if binding >= least else f"({text})"

    def _call(self, node: Call) -> tuple[str, int]:
        """The call's text, and how tightly it binds."""
        name, operands = node.function, node.operands
        if name in self.templates:
            return self.templates[name].format(*map(self.write, operands)), _ATOM
        if name == "negative":  # Excel reads -x^2 as (-x)^2
            return f"-{self.write(operands[0], _ATOM)}", _SIGN
        if name == "power":
            return self.power.join(self._atoms(operands)), _POWER
        if name in _OPERATORS:
            sign, binding = _OPERATORS[name]
            left, right = self.write(operands[0], binding), self.write(operands[1], binding + 1)
            return f"{left}{sign}{right}", binding
        return f"{self.function(name)}({self.write(operands[0])})", _ATOM

    def _atoms(self, nodes: tuple[Node, ...]) -> list[str]:
        return [self.write(node, _ATOM) for node in nodes]

    def _terms(self, node: MonomialSum) -> list[str]:
        factors = self._factors(node.variables)
        terms: list[str] = []
        for value, term in node.terms:
            product = self.coefficient(abs(value), node.digits)
            if term:
                product += f"*{term_name(term, factors, power=self.power)}"
            minus, plus = ("- ", "+ ") if terms else ("-", "")
            terms.append((minus if value < 0 else plus) + product)
        return terms or ["0"]

    def probabilities(self, log_odds: list[str]) -> list[str]:
        """Each class's probability, from the log odds of the others against the first."""
        exp = self.templates["inverse_link"].format
        odds = [exp(each) for each in log_odds]
        total = f"(1 + {' + '.join(odds)})"
        if len(odds) == 1:
            return [f"1/{total}", f"1/(1 + {exp(f'-({log_odds[0]})')})"]
        return [f"{top}/{total}" for top in ("1", *odds)]

    def notes(self) -> list[str]:
        """Sentences on the scale, and on each column whose number is not what its cells show."""
        notes = [self.equations.scale_note] if self.equations.scale_note else []
        for place in self.equations.columns:
            name, column = self.names[place], self.columns[place]
            if column.kind in _TIME_UNITS:
                notes.append(f"{name} {_TIME_UNITS[column.kind]}.")
            elif column.spelling.unit == "%":
                notes.append(f"{name} is a share: 12% is 0.12.")
            elif column.spelling.unit:
                notes.append(f"{name} is in {printable(column.spelling.unit)}.")
        if self.equations.takes_logs:
            notes.append("log is the natural logarithm.")
        return notes

    def refuse_zones(self, language: str) -> None:
        for each in self.equations.calendar:
            if (column := self.columns[each.column]).zone not in (None, "", "UTC"):
                raise TradeoffError(
                    f"This model reads the calendar of '{column.name}' in the zone {column.zone}, "
                    f"which the {language} formula cannot follow. Use predict, or fit it on local "
                    "times without a zone."
                )


def numeral(value: float) -> str:
    """The value as text, with all its digits."""
    return repr(value).removesuffix(".0")


def level_value(column: Column, level: str) -> bool | float | None:
    """The number or truth value that stands for this level and no other, if there is one."""

    def value(label: str) -> bool | float | None:
        if re.fullmatch(_EXACT_NUMBER, key := loosely(label)):
            return float(key)
        return {"true": True, "false": False}.get(key)

    own = value(level)
    return own if own is not None and list(map(value, column.levels)).count(own) == 1 else None


def level_forms(column: Column, level: str) -> list[str]:
    """The level, and its other Unicode forms among the training cells."""
    return [level, *(each for each in column.variants if normal_form(each) == normal_form(level))]
