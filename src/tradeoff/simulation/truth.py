"""A linear truth, for which the risk can be written in the space of coefficients."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tradeoff.base.arrays import Floats
from tradeoff.base.errors import TradeoffError
from tradeoff.base.inputs import Table
from tradeoff.simulation.user_functions import finite_array


@dataclass(frozen=True, eq=False, init=False)
class LinearTruth:
    """The truth f(x) = x·`theta`, with no intercept.

    Given to `simulate` with ridge or least squares, it also yields the bias and the covariance of
    the fitted coefficients.

    Parameters
    ----------
    theta : array-like, (features,) or (features, targets)
        The true coefficients. They are kept as a read-only array of the same name.

    Examples
    --------
    >>> LinearTruth([1, 2]).theta
    array([1., 2.])
    """

    theta: Floats

    def __init__(self, theta: ArrayLike) -> None:
        theta = np.atleast_1d(finite_array("theta", theta))
        if theta.ndim > 2:
            raise TradeoffError("theta must be (features,) or (features, targets).")
        theta.flags.writeable = False
        object.__setattr__(self, "theta", theta)

    def __call__(self, X: Table) -> Floats:
        """The truth at some inputs.

        Parameters
        ----------
        X : array-like, (rows, features), or (rows,) for one feature
            The inputs.

        Returns
        -------
        ndarray, (rows,) or (rows, targets)

        Examples
        --------
        >>> LinearTruth([1, 2])([[1, 1], [0, 3]])
        array([3., 6.])
        """
        return self._inputs(X) @ self.theta

    def excess_risk(self, theta: ArrayLike, X: Table) -> float:
        """How far the risk of other coefficients is above the noise.

        Parameters
        ----------
        theta : array-like
            The other coefficients, in the shape of the truth's own θ*.
        X : array-like, (rows, features)
            The inputs over which the risk is averaged.

        Returns
        -------
        float
            ‖theta − θ*‖² in the norm of XᵀX/n, summed over the targets.

        Examples
        --------
        >>> LinearTruth([1, 2]).excess_risk([1, 3], [[0, 1], [0, 3]])
        5.0
        """
        other = np.atleast_1d(finite_array("theta", theta))
        if other.shape != self.theta.shape:
            raise TradeoffError(
                f"theta has shape {other.shape}, but the truth's has {self.theta.shape}. "
                "Give one coefficient a feature, with no intercept."
            )
        inputs = self._inputs(X)
        return float(np.square(inputs @ (other - self.theta)).sum() / len(inputs))

    def _inputs(self, X: Table) -> Floats:
        inputs = finite_array("X", X)
        inputs = inputs.reshape(-1, 1) if inputs.ndim < 2 else inputs
        if inputs.shape[1:] != self.theta.shape[:1]:
            raise TradeoffError(
                f"The truth has {len(self.theta)} coefficients, but the inputs have shape "
                f"{inputs.shape}. Give one column a coefficient."
            )
        return inputs
