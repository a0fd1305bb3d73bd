"""A linear truth, for which the risk can be written in the space of coefficients."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tradeoff.base.errors import TradeoffError
from tradeoff.base.types import Floats


def finite_array(what: str, value: Any) -> Floats:
    try:
        array = np.array(value)
        array = array.astype(float, casting="unsafe" if array.dtype == object else "same_kind")
    except (TypeError, ValueError) as error:
        raise TradeoffError(f"{what} must be an array of real numbers.") from error
    if not array.size or not (np.abs(array) < 1e60).all():
        raise TradeoffError(f"{what} must hold finite numbers (below 1e60), and at least one.")
    return array


@dataclass(frozen=True, eq=False)
class LinearTruth:
    """f(x) = x·`theta`, with no intercept. `theta` is (features,) or (features, targets).

    >>> LinearTruth([1, 2]).excess_risk([1, 3], [[0, 1], [0, 3]])
    5.0
    """

    theta: Any

    def __post_init__(self) -> None:
        theta = np.atleast_1d(finite_array("theta", self.theta))
        if theta.ndim > 2:
            raise TradeoffError("theta must be (features,) or (features, targets).")
        theta.flags.writeable = False
        object.__setattr__(self, "theta", theta)

    def __call__(self, X: Any) -> Floats:
        return self._inputs(X) @ self.theta

    def excess_risk(self, theta: Any, X: Any) -> float:
        """‖theta − θ*‖² in the norm of XᵀX/n: how far the risk of `theta` is above the noise."""
        other = np.atleast_1d(finite_array("theta", theta))
        if other.shape != self.theta.shape:
            raise TradeoffError(
                f"theta has shape {other.shape}, but the truth's has {self.theta.shape}. "
                "Give one coefficient a feature, with no intercept."
            )
        inputs = self._inputs(X)
        return float(np.square(inputs @ (other - self.theta)).sum() / len(inputs))

    def _inputs(self, X: Any) -> Floats:
        inputs = finite_array("X", X)
        inputs = inputs.reshape(-1, 1) if inputs.ndim < 2 else inputs
        if inputs.shape[1:] != self.theta.shape[:1]:
            raise TradeoffError(
                f"The truth has {len(self.theta)} coefficients, but the inputs have shape "
                f"{inputs.shape}. Give one column a coefficient."
            )
        return inputs
