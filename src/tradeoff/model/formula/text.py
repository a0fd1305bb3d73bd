"""A formula for people to read, with notes and standard errors."""

import math
from itertools import cycle
from typing import ClassVar

from tradeoff.base.timeline import YEAR
from tradeoff.base.words import printable
from tradeoff.model.formula.printer import Printer, numeral
from tradeoff.model.formula.tree import AtZero, Calendar, Cases, Equations, Estimates, Node, Number

_CALENDAR_NOTE = (
    "A weekday, month or hour is 1 when it holds, in local time, and otherwise 0. Yearly sine k is "
    f"sin(2*pi*k*days/{YEAR}), with local days from 1970-01-01; likewise the cosine."
)


class TextPrinter(Printer):
    templates: ClassVar = {
        "absolute": "abs({})",
        "minimum": "min({}, {})",
        "maximum": "max({}, {})",
        "log_x": "log({})",
        "inverse_link": "exp({})",
        "as_number": "{}",
    }

    def __init__(self, equations: Equations) -> None:
        super().__init__(equations, [_quoted(name) for name in equations.schema.names])

    def formula(self) -> str:
        equations = self.equations
        paragraphs = [
            "\n".join(self._equations()),
            "\n".join(self._all_notes()),
            *map(_table, equations.estimates),
            equations.estimates_note,
        ]
        return printable("\n\n".join(filter(None, paragraphs)))

    def in_symbols(self) -> str:
        """One line for all targets."""
        targets, symbolic = self.equations.targets, self.equations.symbolic
        assert symbolic
        left = _quoted(targets[0]) if len(targets) == 1 else "each target"
        return f"{left} = {self.write(symbolic)}"

    def _equations(self) -> list[str]:
        targets, classes = list(map(_quoted, self.equations.targets)), self.equations.classes
        lines = self._by_condition()
        lefts, rights = [left for left, _ in lines], [self.write(output) for _, output in lines]
        if classes:
            log_odds = [f"log_odds[{label!r}]" for label in classes[1:]]
            lefts = log_odds + [f"P({targets[0]} is {label!r})" for label in classes]
            rights += self.probabilities(log_odds)
        return [f"{left} = {right}" for left, right in zip(lefts, rights, strict=True)]

    def _by_condition(self) -> list[tuple[str, Node]]:
        """Each output under its target's name, with a line of its own for each of its cases."""
        lines: list[tuple[str, Node]] = []
        for target, output in zip(cycle(self.equations.targets), self.equations.outputs):
            if isinstance(output, Cases):
                lines += [(f"{_quoted(target)}[{level}]", own) for level, own in output.by_level]
            else:
                lines.append((_quoted(target), output))
        return lines

    def _all_notes(self) -> list[str]:
        equations, notes = self.equations, self.notes()
        if equations.symbolic:
            notes.insert(0, f"This is {self.write(equations.symbolic)}.")
        for column, levels in equations.levels.items():
            known = ", ".join(repr(level) if level else "empty" for level in levels)
            notes.append(f"{self.names[column]} must be one of {known}.")
        if equations.calendar:
            notes.append(_CALENDAR_NOTE)
        for target, output in self._by_condition():
            if isinstance(output, AtZero):
                notes += [
                    f"Where {self.write(cell)} is 0, {target} is {numeral(limit)}."
                    for cell, limit in output.limits
                ]
        return notes

    def function(self, name: str) -> str:
        return name

    def number(self, node: Number) -> str:
        return _quoted(node.name) if node.name else numeral(node.value)

    def coefficient(self, value: float, digits: int) -> str:
        return f"{value:.{digits}g}"

    def is_empty(self, column: int) -> str:
        return f"({self.names[column]} is empty)"

    def is_level(self, column: int, level: str) -> str:
        return f"({self.names[column]} == {level!r})"

    def filled(self, column: int, fill: float, value: str) -> str:
        return f"({value}, or {numeral(fill)} if empty)"

    def calendar(self, node: Calendar) -> str:
        name = node.term.name(self.names[node.column])
        return f"({name})" if node.fill is None else name  # `filled` adds the brackets

    def at_zero(self, cell: str, limit: float, otherwise: str) -> str:
        """A note gives the limit."""
        return otherwise


def _quoted(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"


def _table(estimates: Estimates) -> str:
    rows = [(*estimates.headings, "standard error")]
    for name, value, error in zip(estimates.names, estimates.values, estimates.errors, strict=True):
        rows.append((name, f"{value:.6g}", "none" if math.isnan(error) else f"{error:.6g}"))
    width = max(len(row[0]) for row in rows)
    return "\n".join(f"{name:<{width}}  {value:>13}  {error:>14}" for name, value, error in rows)
