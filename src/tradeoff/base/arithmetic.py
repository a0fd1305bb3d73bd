"""Formulas typed in as text: arithmetic and the usual functions, and nothing else."""

import ast
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import simpleeval

from tradeoff.base.errors import TradeoffError

MOST_CHARACTERS = 1_000
# How deeply operations may nest. Each level costs a few of Python's stack frames.
MOST_DEPTH = 100
_QUOTED_CHARACTERS = 80  # how much of a formula an error message quotes
_NUMPY_FUNCTIONS = (
    "sin cos tan sinh cosh tanh arcsin arccos arctan exp log log2 log10 sqrt abs sign floor ceil"
)
FUNCTIONS: dict[str, np.ufunc] = {name: getattr(np, name) for name in _NUMPY_FUNCTIONS.split()} | {
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "ln": np.log,
    "min": np.minimum,
    "max": np.maximum,
}
CONSTANTS = {"pi": np.pi, "e": np.e}
_OPERATORS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.Mod: np.mod,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
# A name in backticks, or a word that is not the tail of a number such as 1e-3.
_NAME = re.compile(r"`([^`]+)`|(?<![\w.])([^\W\d]\w*)(\s*\()?")


class Arithmetic:
    """A checked formula. `^` is a power, as `**` is, and any name may stand in backticks.

    `names` lists what it mentions apart from functions, in order. `tree` is its syntax, in which
    each of those is spelled by its place, so that a name such as `lambda` is no trouble.
    `allowed` tells the user, in a refusal, which names they may use.
    """

    def __init__(self, text: str, allowed: str) -> None:
        if len(text) > MOST_CHARACTERS:
            raise TradeoffError(f"A formula can have at most {MOST_CHARACTERS:,} characters.")
        self.text, self._allowed = text, allowed
        self.names: list[str] = []
        source = _NAME.sub(self._placeholder, text.strip()).replace("^", "**")
        if "#" in source:  # Python would skip the rest as a comment
            raise self.refusal("it is not plain arithmetic")
        try:
            self.tree = ast.parse(source, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self.refusal("it is not well formed (write 2*x, not 2x)") from None
        self._check(self.tree, MOST_DEPTH)

    def _placeholder(self, match: re.Match[str]) -> str:
        quoted, word, bracket = match.groups()
        if bracket:
            if word.lower() not in FUNCTIONS:
                raise self.refusal(f"'{word}' is not known")
            return f"{word.lower()}("
        if (name := quoted or word) not in self.names:
            self.names.append(name)
        return f" _{self.names.index(name)} " if match.start() else "_0 "

    def _check(self, node: ast.expr, depth: int) -> None:
        if not depth:
            raise self.refusal(f"it chains or nests over {MOST_DEPTH} operations")
        match node:
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
                node.value = float(number)  # so that no power of whole numbers can run for ever
            case ast.Name() if node.id.startswith("_"):
                pass
            case ast.BinOp(op=operator) | ast.UnaryOp(op=operator) if type(operator) in _OPERATORS:
                pass
            # NumPy would take an extra argument as the array to write its result to.
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if (
                name in FUNCTIONS and len(arguments) == FUNCTIONS[name].nin
            ):
                pass
            case _:
                raise self.refusal("it is not plain arithmetic")
        for operand in operands(node):
            self._check(operand, depth - 1)

    def name_of(self, node: ast.Name) -> str:
        return self.names[int(node.id[1:])]

    def evaluator(self) -> Callable[[Mapping[str, Any]], Any]:
        """A function from the value of each name to that of the formula, for one thread's use."""
        evaluator = simpleeval.SimpleEval(_OPERATORS, FUNCTIONS, {})

        def evaluate(values: Mapping[str, Any]) -> Any:
            evaluator.names = {f"_{place}": values[name] for place, name in enumerate(self.names)}
            with np.errstate(all="ignore"):
                return evaluator.eval(self.text, self.tree)

        return evaluate

    def refusal(self, cause: str) -> TradeoffError:
        return TradeoffError(
            f"Cannot read the formula {self.text[:_QUOTED_CHARACTERS]!r}: {cause}. "
            f"Use numbers, {self._allowed}, + - * / ^ % and the functions {', '.join(FUNCTIONS)}."
        )


def operands(node: ast.expr) -> list[ast.expr]:
    """What an operator or a function of a checked formula acts on."""
    if isinstance(node, ast.BinOp):
        return [node.left, node.right]
    if isinstance(node, ast.UnaryOp):
        return [node.operand]
    return node.args if isinstance(node, ast.Call) else []


def operation(node: ast.expr) -> np.ufunc | None:
    """The function that a node of a checked formula applies; None for a name or a number."""
    if isinstance(node, ast.BinOp | ast.UnaryOp):
        return _OPERATORS[type(node.op)]
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        return FUNCTIONS[node.func.id]
    return None
