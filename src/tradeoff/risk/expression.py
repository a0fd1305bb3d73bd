"""A truth typed in as text: arithmetic and the usual functions, and nothing else."""

import ast
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import simpleeval

from tradeoff.base.errors import TradeoffError
from tradeoff.base.types import Floats

MOST_CHARACTERS = 1_000
_OF_ONE = (
    "sin cos tan sinh cosh tanh arcsin arccos arctan exp log log2 log10 sqrt abs sign floor ceil"
)
_FUNCTIONS = {name: getattr(np, name) for name in _OF_ONE.split()} | {
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "ln": np.log,
    "min": np.minimum,
    "max": np.maximum,
}
_CONSTANTS = {"pi": np.pi, "e": np.e}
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
_VARIABLE = re.compile(r"\bx\d*\b")


def variables(*texts: str) -> tuple[str, ...]:
    """The inputs that the texts mention: x, or x1, x2 and so on."""
    found = {name for text in texts for name in _VARIABLE.findall(text.lower())}
    return tuple(sorted(found, key=lambda name: (len(name), name))) or ("x",)


@dataclass(frozen=True)
class Expression:
    """A function of the inputs called `names`. `^` is a power, as `**` is."""

    text: str
    names: tuple[str, ...] = ("x",)

    def __post_init__(self) -> None:
        if len(self.text) > MOST_CHARACTERS:
            raise TradeoffError(f"A formula can have at most {MOST_CHARACTERS:,} characters.")
        self(np.ones((1, len(self.names))))

    def __call__(self, X: Floats) -> Floats:
        columns = dict(zip(self.names, X.reshape(len(X), -1).T, strict=True))
        evaluator = simpleeval.SimpleEval(_OPERATORS, {}, _CONSTANTS | columns)
        evaluator.functions = {name: _strict(f) for name, f in _FUNCTIONS.items()}
        kept = (ast.Name, ast.BinOp, ast.UnaryOp, ast.Call)
        evaluator.nodes = {node: evaluator.nodes[node] for node in kept} | {ast.Constant: _number}
        try:
            tree = ast.parse(self.text.strip().lower().replace("^", "**"), mode="eval")
            with np.errstate(all="ignore"):
                return evaluator.eval(self.text, tree.body) + np.zeros(len(X))
        except (simpleeval.NameNotDefined, simpleeval.FunctionNotDefined) as error:
            name = getattr(error, "name", None) or error.func_name
            raise self._refusal(f"'{name}' is not known") from None
        except SyntaxError:
            raise self._refusal("it is not well formed (write 2*x, not 2x)") from None
        except (simpleeval.InvalidExpression, TypeError, ValueError, OverflowError, RecursionError):
            raise self._refusal("it is not plain arithmetic") from None

    def _refusal(self, cause: str) -> TradeoffError:
        return TradeoffError(
            f"Cannot read the formula {self.text[:80]!r}: {cause}. Use numbers, x (or x1, x2, "
            f"...), pi, e, + - * / ^ % and the functions {', '.join(_FUNCTIONS)}."
        )


def _number(node: ast.Constant) -> float:
    """As a float, so that no power of whole numbers can run for ever."""
    if isinstance(node.value, bool) or not isinstance(node.value, int | float):
        raise TypeError
    return float(node.value)


def _strict(function: np.ufunc) -> Any:
    """NumPy would take an extra argument as the place to write its result."""

    def call(*arguments: Any) -> Any:
        if len(arguments) != function.nin:
            raise TypeError
        return function(*arguments)

    return call
