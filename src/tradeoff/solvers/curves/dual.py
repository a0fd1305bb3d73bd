"""Exact derivatives of a formula, by carrying them through each operation beside its value."""

from collections.abc import Callable
from typing import Any

import numpy as np

# The derivative by each argument, as a function of the result and the arguments.
_PARTIALS: dict[np.ufunc, tuple[Callable[..., Any], ...]] = {
    np.add: (lambda f, a, b: 1.0, lambda f, a, b: 1.0),
    np.subtract: (lambda f, a, b: 1.0, lambda f, a, b: -1.0),
    np.multiply: (lambda f, a, b: b, lambda f, a, b: a),
    np.divide: (lambda f, a, b: np.divide(1.0, b), lambda f, a, b: -f / b),
    np.power: (lambda f, a, b: b * np.power(a, b - 1), lambda f, a, b: f * np.log(a)),
    np.mod: (lambda f, a, b: 1.0, lambda f, a, b: -np.floor_divide(a, b)),
    np.minimum: (lambda f, a, b: a <= b, lambda f, a, b: a > b),
    np.maximum: (lambda f, a, b: a >= b, lambda f, a, b: a < b),
    np.negative: (lambda f, a: -1.0,),
    np.positive: (lambda f, a: 1.0,),
    np.sin: (lambda f, a: np.cos(a),),
    np.cos: (lambda f, a: -np.sin(a),),
    np.tan: (lambda f, a: 1 + f * f,),
    np.sinh: (lambda f, a: np.cosh(a),),
    np.cosh: (lambda f, a: np.sinh(a),),
    np.tanh: (lambda f, a: np.cosh(a) ** -2,),
    np.arcsin: (lambda f, a: 1 / np.sqrt(1 - a * a),),
    np.arccos: (lambda f, a: -1 / np.sqrt(1 - a * a),),
    np.arctan: (lambda f, a: 1 / (1 + a * a),),
    np.exp: (lambda f, a: f,),
    np.log: (lambda f, a: 1 / a,),
    np.log2: (lambda f, a: 1 / (a * np.log(2)),),
    np.log10: (lambda f, a: 1 / (a * np.log(10)),),
    np.sqrt: (lambda f, a: 0.5 / f,),
    np.absolute: (lambda f, a: np.sign(a),),
    np.sign: (lambda f, a: 0.0,),
    np.floor: (lambda f, a: 0.0,),
    np.ceil: (lambda f, a: 0.0,),
}
KINKED = (np.mod, np.minimum, np.maximum, np.absolute, np.sign, np.floor, np.ceil)


class DualNumber:
    """A `value` with its `slopes`, by the place of each parameter that it depends on.

    Where the chain rule meets 0 × ∞, a step of the formula is infinite, as ec50/x is at a dose of
    0. No small change of a parameter gets through such a step, so the product counts as 0.
    """

    def __init__(self, value: Any, slopes: dict[int, Any]) -> None:
        self.value, self.slopes = value, slopes

    def __array_ufunc__(self, function: np.ufunc, method: str, *inputs: Any) -> "DualNumber":
        values = [each.value if isinstance(each, DualNumber) else each for each in inputs]
        result, slopes = function(*values), dict[int, Any]()
        for partial, each in zip(_PARTIALS[function], inputs, strict=True):
            if isinstance(each, DualNumber):
                factor = partial(result, *values)
                for place, slope in each.slopes.items():
                    term = np.asarray(factor * slope)
                    term[np.isnan(term)] = 0
                    slopes[place] = slopes[place] + term if place in slopes else term
        return DualNumber(result, slopes)
