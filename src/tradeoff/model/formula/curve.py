"""The formula of a fitted curve."""

import ast
import math
from dataclasses import dataclass, replace

import numpy as np

from tradeoff.base.arithmetic import CONSTANTS, operands, operation
from tradeoff.base.arrays import Floats
from tradeoff.data.encoding.encoder import Encoder
from tradeoff.families.curve.conditions.predictor import ConditionCurves
from tradeoff.families.curve.equation import parsed
from tradeoff.families.curve.predictor import CurvePredictor
from tradeoff.model.formula.formula import Formula
from tradeoff.model.formula.link_scale import RATE_NOTE
from tradeoff.model.formula.text import TextPrinter
from tradeoff.model.formula.tree import (
    AtZero,
    Cases,
    CellValue,
    Equations,
    Estimates,
    Level,
    Node,
    Number,
    call,
)

NO_NOISE = (
    "they need independent rows, and more rows than parameters. With groups or time the usual "
    "ones would be too small"
)


@dataclass(frozen=True)
class CurveFormula(Formula):
    curve: CurvePredictor
    encoder: Encoder
    targets: tuple[str, ...]
    exposed: bool
    log_y: bool = False  # whether the curve gives the logarithm of each target

    def equations(self) -> Equations:
        curve, several = self.curve, len(self.targets) > 1
        estimates = [
            Estimates((name if several else "parameter", "value"), curve.names, values, errors)
            for name, values, errors in zip(
                self.targets, curve.values.T, curve.errors.T, strict=True
            )
        ]
        no_errors = np.isnan(curve.noise_sd).all()
        return Equations(
            self.encoder.schema,
            [*self._cells, *self._levels],
            self.targets,
            [self._output(target) for target in range(len(self.targets))],
            symbolic=self._tree(
                list(map(Number, curve.values[curve.slots[0], 0], curve.parameters))
            ),
            scale_note=RATE_NOTE if self.exposed else "",
            estimates=estimates,
            estimates_note=f"There are no standard errors: {NO_NOISE}." if no_errors else "",
        )

    def in_symbols(self) -> str:
        """One line for all targets, with the names of the parameters in place of their values."""
        line = TextPrinter(self.equations()).in_symbols()
        return f"the rate of {line}" if self.exposed else line

    @property
    def _cells(self) -> list[CellValue]:
        """One for each feature of the curve."""
        return [CellValue(source) for source in self.encoder.sources[self.curve.columns].tolist()]

    @property
    def _levels(self) -> list[Level]:
        if not isinstance(curve := self.curve, ConditionCurves):
            return []
        column = int(self.encoder.sources[curve.indicators[0]])
        return [Level(column, label) for label in curve.conditions]

    def _feature(self, cell: CellValue) -> Node:
        """In its own units."""
        is_boolean = self.encoder.schema.columns[cell.column].kind == "boolean"
        return call("as_number", cell) if is_boolean else cell

    def _output(self, target: int) -> Node:
        if isinstance(curves := self.curve, ConditionCurves):
            each = (replace(self, curve=curves.of_condition(k)) for k in range(len(curves.slots)))
            outputs = [own._output(target) for own in each]  # noqa: SLF001 (its own class)
            return Cases(
                self._levels[0].column, tuple(zip(curves.conditions, outputs, strict=True))
            )
        tree = self._tree([Number(value) for value in self.curve.values[:, target].tolist()])
        limits = self._limits_at_zero(target)
        return AtZero(limits, tree) if limits else tree

    def _tree(self, parameters: list[Node]) -> Node:
        """In the target's units, with these in place of the parameters."""
        formula = parsed(self.curve.formula)
        named: dict[str, Node] = {name: Number(value, name) for name, value in CONSTANTS.items()}
        named |= zip(self.curve.parameters, parameters, strict=True)
        logged = {}
        for name, cell in zip(self.curve.features, self._cells, strict=True):
            named[name] = self._feature(cell)
            if self.encoder.schema.columns[cell.column].log:
                logged[name], named[name] = named[name], call("log", named[name])

        def built(node: ast.expr) -> Node:
            if isinstance(node, ast.Name):
                return named[formula.name_of(node)]
            if not (function := operation(node)):
                return Number(ast.literal_eval(node))
            first = operands(node)[0]
            if function is np.positive:
                return built(first)
            name = formula.name_of(first) if isinstance(first, ast.Name) else None
            if function is np.exp and name in logged:  # rather than exp(log(x))
                return logged[name]
            return call(function.__name__, *map(built, operands(node)))

        if not self.log_y:
            return built(formula.tree)
        if operation(formula.tree) is np.log:  # rather than exp(log(...))
            return built(operands(formula.tree)[0])
        return call("inverse_link", built(formula.tree))

    def _limits_at_zero(self, target: int) -> tuple[tuple[Node, float], ...]:
        """The features at whose 0 the formula passes through infinity, and its value there.

        Python and Excel stop at ec50/0, so that case is written apart. The value must not depend
        on another feature.
        """
        found = []
        for cell, column in zip(self._cells, self.curve.columns, strict=True):
            if self.encoder.schema.columns[cell.column].log:
                continue
            rows = np.ones((2, len(self.encoder.sources))) * [[0.7], [1.9]]
            rows[:, column] = 0
            with np.errstate(over="ignore"):
                values = self.curve.predict(rows)[:, target]
                first, second = (np.exp(values) if self.log_y else values).tolist()
            if math.isfinite(first) and first == second and self._is_singular(rows[0], target):
                found.append((self._feature(cell), first))
        return tuple(found)

    def _is_singular(self, row: Floats, target: int) -> bool:
        """Whether a step of the formula is not finite at this row."""
        curve, formula = self.curve, parsed(self.curve.formula)
        known = CONSTANTS | dict(zip(curve.parameters, curve.values[:, target], strict=True))
        known |= dict(zip(curve.features, row[curve.columns], strict=True))

        def value(node: ast.expr) -> float:
            if isinstance(node, ast.Name):
                return known[formula.name_of(node)]
            if function := operation(node):
                return function(*map(value, operands(node)))
            return ast.literal_eval(node)

        try:
            with np.errstate(divide="raise", invalid="raise", over="ignore", under="ignore"):
                value(formula.tree)
        except FloatingPointError:
            return True
        return False
