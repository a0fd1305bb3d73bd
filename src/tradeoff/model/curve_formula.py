"""A fitted curve written out, as text, Python or Excel."""

import ast
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tradeoff.base.arithmetic import CONSTANTS, operands, operation
from tradeoff.base.errors import TradeoffError
from tradeoff.base.words import printable
from tradeoff.data.column import Column
from tradeoff.data.encoding import Encoder
from tradeoff.families.curve.equation import parsed
from tradeoff.families.curve.predictor import CurvePredictor
from tradeoff.model.formula import EXCEL_1970, EXCEL_CHARACTERS
from tradeoff.model.notations import (
    default_addresses,
    excel_amount,
    excel_empty,
    identifiers,
    numeral,
    python_emptying,
    quoted,
    unit_notes,
)
from tradeoff.model.parameters import NO_NOISE

_SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(5)  # how tightly each binds
_OPERATORS: dict[np.ufunc | None, tuple[str, int]] = {
    np.add: (" + ", _SUM),
    np.subtract: (" - ", _SUM),
    np.multiply: ("*", _PRODUCT),
    np.divide: ("/", _PRODUCT),
    np.mod: ("%", _PRODUCT),
    np.power: ("^", _POWER),
}
_TEXT_CALLS = {"absolute": "abs({})", "minimum": "min({}, {})", "maximum": "max({}, {})"}
_PYTHON_CALLS = _TEXT_CALLS | {
    "arcsin": "math.asin({})",
    "arccos": "math.acos({})",
    "arctan": "math.atan({})",
    "sign": "(({0} > 0) - ({0} < 0))",
}
_EXCEL_CALLS = {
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
}
_LARGEST_EXPONENT = 700  # Python and Excel stop at e^710, where NumPy goes on with infinity
_USED_IN_PYTHON = ("math", "abs", "min", "max", "float")


@dataclass(frozen=True)
class _Notation:
    """How one language spells a formula."""

    calls: dict[str, str]  # by NumPy's name of the function, where not the `usual`
    usual: Callable[[str], str]
    power: str = "^"
    capped_exp: str | None = None  # for an exponent that depends on the features

    def call(self, function: str) -> str:
        """With {} for each argument."""
        return self.calls.get(function) or self.usual(function)


_TEXT = _Notation(_TEXT_CALLS, lambda name: f"{name}({{}})")
_PYTHON = _Notation(
    _PYTHON_CALLS,
    lambda name: f"math.{name}({{}})",
    power="**",
    capped_exp=f"math.exp(min({{}}, {_LARGEST_EXPONENT}))",
)
_EXCEL = _Notation(
    _EXCEL_CALLS,
    lambda name: f"{name.upper()}({{}})",
    capped_exp=f"EXP(MIN({{}},{_LARGEST_EXPONENT}))",
)


@dataclass(frozen=True)
class CurveFormula:
    curve: CurvePredictor
    encoder: Encoder
    targets: tuple[str, ...]
    exposed: bool
    log_y: bool = False  # whether the curve gives the logarithm of each target

    @property
    def _sources(self) -> list[int]:
        """The place in the schema of each feature of the curve."""
        return self.encoder.sources[self.curve.columns].tolist()

    @property
    def _columns(self) -> list[Column]:
        return [self.encoder.schema.columns[source] for source in self._sources]

    def _written(self, notation: _Notation, features: list[str], target: int | None) -> str:
        """With the parameters of this target, or else with their names."""
        curve, formula = self.curve, parsed(self.curve.formula)
        words = {name: name if notation is _TEXT else repr(at) for name, at in CONSTANTS.items()}
        for name, values in zip(curve.parameters, curve.values.tolist(), strict=True):
            words[name] = quoted(name) if target is None else numeral(values[target])
        logged = {}
        for name, word, column in zip(curve.features, features, self._columns, strict=True):
            words[name] = notation.call("log").format(word) if column.log else word
            if column.log:
                logged[name] = word

        def spell(node: ast.expr, least: int = _SUM) -> str:
            """In brackets if it binds less tightly than `least`."""
            function, parts = operation(node), operands(node)
            if isinstance(node, ast.Name):
                word = words[formula.name_of(node)]
                return f"({word})" if word.startswith("-") and least > _SUM else word
            if function is None:
                return numeral(ast.literal_eval(node))
            inner = formula.name_of(parts[0]) if isinstance(parts[0], ast.Name) else None
            if function is np.exp and inner in logged:  # rather than exp(log(x))
                return logged[inner]
            if function is np.positive:
                return spell(parts[0], least)
            if function is np.negative:  # Excel reads -x^2 as (-x)^2
                text, binding = f"-{spell(parts[0], _ATOM)}", _SIGN
            elif function in _OPERATORS and function.__name__ not in notation.calls:
                sign, binding = _OPERATORS[function]
                left, right = (_ATOM, _ATOM) if function is np.power else (binding, binding + 1)
                sign = notation.power if function is np.power else sign
                text = f"{spell(parts[0], left)}{sign}{spell(parts[1], right)}"
            else:
                call = notation.call(function.__name__)
                if function is np.exp and notation.capped_exp:
                    call = notation.capped_exp
                return call.format(*map(spell, parts))
            return text if binding >= least else f"({text})"

        if not self.log_y:
            return spell(formula.tree)
        if operation(formula.tree) is np.log:  # rather than exp(log(...))
            return spell(operands(formula.tree)[0])
        return notation.call("exp").format(spell(formula.tree))

    def _at_zero(self, target: int) -> list[tuple[int, float]]:
        """The features at whose 0 the formula passes through infinity, and its value there.

        Python and Excel stop at ec50/0, so that case is written apart. The value must not depend
        on another feature.
        """
        curve, found = self.curve, []
        for place, column in enumerate(curve.columns):
            rows = np.ones((2, len(self.encoder.sources))) * [[0.7], [1.9]]
            rows[:, column] = 0
            with np.errstate(over="ignore"):
                values = curve.predict(rows)[:, target]
                values = np.exp(values) if self.log_y else values
            if (
                not self._columns[place].log
                and math.isfinite(values[0])
                and values[0] == values[1]
                and self._is_singular(rows, target)
            ):
                found.append((place, float(values[0])))
        return found

    def _is_singular(self, rows: np.ndarray, target: int) -> bool:
        """Whether a step of the formula is not finite at the first of these rows."""
        curve, formula = self.curve, parsed(self.curve.formula)
        known = CONSTANTS | dict(zip(curve.parameters, curve.values[:, target], strict=True))
        known |= dict(zip(curve.features, rows[0, curve.columns], strict=True))

        def value(node: ast.expr) -> float:
            if function := operation(node):
                return function(*map(value, operands(node)))
            return (
                known[formula.name_of(node)]
                if isinstance(node, ast.Name)
                else ast.literal_eval(node)
            )

        try:
            with np.errstate(divide="raise", invalid="raise", over="ignore", under="ignore"):
                value(formula.tree)
        except FloatingPointError:
            return True
        return False

    def _notes(self, names: list[str]) -> list[str]:
        notes = unit_notes(names, self._columns)
        return [*notes, "This is the rate: multiply it by the exposure."] if self.exposed else notes

    def in_symbols(self) -> str:
        """One line for all targets, with the names of the parameters in place of their values."""
        target = quoted(self.targets[0]) if len(self.targets) == 1 else "each target"
        right = self._written(_TEXT, [quoted(column.name) for column in self._columns], None)
        return f"{'the rate of ' if self.exposed else ''}{target} = {right}"

    def text(self) -> str:
        names, curve = [quoted(column.name) for column in self._columns], self.curve
        lines = [
            f"{quoted(target)} = {self._written(_TEXT, names, index)}"
            for index, target in enumerate(self.targets)
        ]
        lines += ["", f"This is {self._written(_TEXT, names, None)}.", *self._notes(names)]
        for index, target in enumerate(self.targets):
            lines += [
                f"Where {names[place]} is 0, {quoted(target)} is {numeral(value)}."
                for place, value in self._at_zero(index)
            ]
        for index, target in enumerate(self.targets):
            rows = [("parameter" if len(self.targets) == 1 else target, "value", "standard error")]
            own = zip(curve.parameters, curve.values[:, index], curve.errors[:, index], strict=True)
            for name, value, error in own:
                rows.append((name, f"{value:.6g}", "none" if np.isnan(error) else f"{error:.6g}"))
            width = max(len(row[0]) for row in rows)
            lines += ["", *(f"{a:<{width}}  {b:>13}  {c:>14}" for a, b, c in rows)]
        if np.isnan(curve.noise_sd).all():
            lines += ["", f"There are no standard errors: {NO_NOISE}."]
        return printable("\n".join(lines))

    def python(self) -> str:
        arguments = identifiers(self.encoder.schema.names, _USED_IN_PYTHON)
        names, bodies = [arguments[source] for source in self._sources], []
        for target in range(len(self.targets)):
            body = self._written(_PYTHON, names, target)
            for place, value in self._at_zero(target):
                body = f"{value!r} if {names[place]} == 0 else {body}"
            bodies.append(body)
        lines = [f"# {note}" for note in self._notes(names)]
        lines += python_emptying(names, self._columns)
        if any("math." in body for body in bodies):
            lines.append("import math")
        lines.append(f"return {', '.join(bodies)}")
        return f"def predict({', '.join(arguments)}):\n" + "".join(
            f"    {each}\n" for each in lines
        )

    def excel(self, addresses: dict[str, str] | None = None, epoch: str | None = None) -> str:
        """A sheet would take a blank for a dose of 0, so among several columns it gives #N/A.

        `epoch` is the sheet's number for 1970-01-01, if it is known.
        """
        addresses = addresses or default_addresses(self.encoder.schema)
        cells = [addresses[column.name] for column in self._columns]
        readings = {"date": f"({{}}-{epoch or EXCEL_1970})", "boolean": "(1*{})"}
        pairs = list(zip(cells, self._columns, strict=True))
        names = [readings.get(c.kind, "{}").format(excel_amount(cell, c)) for cell, c in pairs]
        lines = []
        for target in range(len(self.targets)):
            body = self._written(_EXCEL, names, target)
            for place, value in self._at_zero(target):
                body = f"IF({names[place]}=0,{numeral(value)},{body})"
            if len(self.encoder.schema.columns) > 1 or self._columns[0].spelling.missing:
                body = f"IF({'+'.join(excel_empty(*pair) for pair in pairs)},NA(),{body})"
            lines.append(f"={body}")
        if (length := max(map(len, lines))) > EXCEL_CHARACTERS:
            raise TradeoffError(
                f"The formula has {length:,} characters, and Excel takes {EXCEL_CHARACTERS:,}. "
                "Use the Python formula, or tradeoff predict."
            )
        return "\n".join(lines)
