"""A curve's formula with each name given its part: a feature, a parameter or a constant."""

import ast
import functools
import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from tradeoff.base.arithmetic import CONSTANTS, Arithmetic, operands, operation
from tradeoff.base.arrays import Bools, Floats
from tradeoff.base.errors import TradeoffError, listing
from tradeoff.solvers.curves.dual import KINKED, DualNumber

MOST_PARAMETERS = 30
_NONLINEAR = 2  # stands for any degree above 1


@functools.lru_cache(maxsize=256)
def parsed(text: str) -> Arithmetic:
    return Arithmetic(text, "x or the columns' names, names for the parameters, pi")


def split_names(
    text: str, columns: Sequence[str], declared: Collection[str]
) -> tuple[dict[str, int], tuple[str, ...]]:
    """The features, each with its place among the `columns`; and the parameters.

    Names that are `declared`, by a start or a bound, are parameters in any case.
    """
    formula = parsed(text)
    names = [name for name in formula.names if name not in declared]
    if "x" in names and len(columns) == 1:
        features = {"x": 0}
    else:
        features = {name: columns.index(name) for name in names if name in columns}
    others = [name for name in names if name not in features and not _is_constant(formula, name)]
    unused = {name.casefold() for k, name in enumerate(columns) if k not in features.values()}
    mistaken = [
        name
        for name in others
        if name.casefold() in unused or (len(columns) > 1 and re.fullmatch(r"x\d*", name))
    ]
    if mistaken or not features:
        fault = f"has '{mistaken[0]}', which is no column" if mistaken else "mentions no column"
        raise TradeoffError(
            f"The formula {text!r} {fault}. The columns in use are {listing(columns, 12)}. Write "
            "them exactly, in backticks if they hold spaces or signs, or x if there is only one "
            "apart from the conditions in by= (--by). "
            "A name that has a start is always a parameter."
        )
    parameters = tuple(name for name in formula.names if name in others or name in declared)
    if not 0 < len(parameters) <= MOST_PARAMETERS:
        raise TradeoffError(
            f"The formula {text!r} has {len(parameters)} parameters, and a curve needs from 1 to "
            f"{MOST_PARAMETERS}. Every name that is no column is one, as a and b are in a*x^b."
        )
    return features, parameters


def _is_constant(formula: Arithmetic, name: str) -> bool:
    """e is Euler's number only where it is raised to a power, since a, b, c, d, e is common."""
    if name != "e":
        return name in CONSTANTS
    return any(
        isinstance(node, ast.BinOp)
        and isinstance(node.op, ast.Pow)
        and isinstance(node.left, ast.Name)
        and formula.name_of(node.left) == name
        for node in ast.walk(formula.tree)
    )


class Equation:
    """The formula at some rows, as a function of its parameters. For one thread's use."""

    def __init__(self, text: str, parameters: Sequence[str], features: dict[str, Floats]) -> None:
        self.text, self.parameters, self.features = text, parameters, features
        self._formula = parsed(text)
        self._evaluate = self._formula.evaluator()
        self._known = CONSTANTS | features

    def __call__(self, values: Any) -> Floats:
        """(rows,). Values of shape (parameters, trials, 1) give (trials, rows)."""
        return self._evaluate(self._known | dict(zip(self.parameters, values, strict=True)))

    def with_gradient(self, values: Floats, wanted: Bools | None = None) -> tuple[Floats, Floats]:
        """The curve, and along one more axis its derivatives by the parameters.

        They are 0 for a parameter that is not `wanted`, and wherever they are not finite.
        """
        places = range(len(values)) if wanted is None else np.flatnonzero(wanted).tolist()
        duals = [DualNumber(own, {k: 1.0}) if k in places else own for k, own in enumerate(values)]
        dual: Any = self(duals)
        gradient = np.zeros((len(values), *dual.value.shape))
        for place, slopes in dual.slopes.items():
            gradient[place] = slopes
        gradient[~np.isfinite(gradient)] = 0
        return dual.value, np.moveaxis(gradient, 0, -1)

    @property
    def kinked(self) -> bool:
        """Whether its derivatives jump, so that they need not vanish at the best fit."""
        nodes = ast.walk(self._formula.tree)
        return any(isinstance(node, ast.expr) and operation(node) in KINKED for node in nodes)

    def linear_among(self, names: Sequence[str]) -> list[str]:
        """Some of these parameters in which the formula is linear, all at once."""
        found: list[str] = []
        for name in names:
            if self._degree(self._formula.tree, [*found, name]) < _NONLINEAR:
                found.append(name)
        return found

    def _degree(self, node: ast.expr, names: list[str]) -> int:
        if isinstance(node, ast.Name):
            return int(self._formula.name_of(node) in names)
        degrees = [self._degree(each, names) for each in operands(node)]
        function = operation(node)
        if function in (np.add, np.subtract, np.negative, np.positive):
            return max(degrees)
        if function is np.multiply or (function is np.divide and not degrees[1]):
            return sum(degrees)
        return _NONLINEAR if any(degrees) else 0
