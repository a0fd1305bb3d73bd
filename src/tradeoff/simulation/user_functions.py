"""Calling the functions that a user gives, such as the truth, and checking what they return."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from tradeoff.base.arrays import Bools, Floats
from tradeoff.base.errors import TradeoffError
from tradeoff.simulation.expression import Expression

_LARGEST = 1e60  # so that fourth powers, as in the spread of a squared error, stay finite


def finite_array(what: str, value: object) -> Floats:
    """A copy as floats. `what` names the value in the error, if it is not real and finite."""
    try:
        array = np.array(value)
        array = array.astype(float, casting="unsafe" if array.dtype == object else "same_kind")
    except (TypeError, ValueError) as error:
        raise TradeoffError(f"{what} must be an array of real numbers.") from error
    if not array.size or not (np.abs(array) < _LARGEST).all():
        raise TradeoffError(f"{what} must hold finite numbers (below 1e60), and at least one.")
    return array


def call_checked(what: str, function: Callable[[Floats], ArrayLike], X: Floats) -> Floats:
    """A user's function at X, as (rows, columns). It gets a copy of X, which it may alter."""
    inputs = np.array(X[:, 0] if X.shape[1] == 1 else X)
    try:
        with np.errstate(all="ignore"):
            values = np.asarray(function(inputs))
    except TradeoffError:
        raise
    except (TypeError, ValueError, IndexError) as error:
        raise TradeoffError(
            f"{what} failed on an array of shape {inputs.shape}: {error}. It must take all inputs "
            "at once (numpy.sin, not math.sin); for several features, give a domain for each."
        ) from error
    values = np.full(len(X), values) if values.ndim == 0 else values
    if values.ndim > 2 or len(values) != len(X):
        raise TradeoffError(
            f"{what} gave shape {values.shape} for {len(X):,} inputs. It must give one row for "
            "each."
        )
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        where = point_text(X[np.argwhere(~np.isfinite(values))[0, 0]])
        raise TradeoffError(f"{what} is not a finite number at x = {where}. Change the domain.")
    return finite_array(what, values).reshape(len(X), -1)


def refuse_where(bad: Bools, subject: str, values: Floats, X: Floats, rule: str) -> None:
    """Raise for the first input at which `bad` holds. It is (rows, columns), like `values`."""
    if bad.any():
        row, column = np.argwhere(bad)[0]
        raise TradeoffError(
            f"{subject} {values[row, column]:.7g} at x = {point_text(X[row])}. {rule}"
        )


def point_text(point: Floats) -> str:
    return ", ".join(f"{value:g}" for value in point)


def named(value: object) -> object:
    """A formula's text, a function's name, or else the value itself."""
    return value.text if isinstance(value, Expression) else getattr(value, "__name__", value)
