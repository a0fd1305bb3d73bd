"""What is being predicted, the scale on which it is fitted, and how predictions are judged."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.errors import TradeoffError
from tradeoff.data.precision import Precision
from tradeoff.losses.loss import Loss
from tradeoff.losses.squared import SQUARED

Label = str | int | float | bool


@dataclass(frozen=True)
class Scale:
    """What is fitted is the target, its logarithm, or its rate for an exposure of 1.

    Families see only that `y` and its weights, so none needs to know which it is.
    """

    log: bool = False  # whether `y` holds natural logarithms
    exposed: bool = False  # whether it holds rates
    exposure_name: str = ""  # of the caller's column
    rule: str = ""  # if a rule such as "1/x^2" made the weights the inverse variances
    precision: Precision | None = None  # those variances; a loaded model knows only the rule

    @property
    def exposure_column(self) -> str:
        """What to call it; empty if there is none."""
        return (self.exposure_name or "exposure") if self.exposed else ""

    def to_fit(self, y: Floats) -> Floats:
        """For an exposure of 1. On logarithms, a value of 0 or less lies below all others."""
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(y, 0)) if self.log else y

    def from_fit(self, values: Floats) -> Floats:
        """Targets, predictions or quantiles in the caller's units, for an exposure of 1."""
        with np.errstate(over="ignore"):
            return np.exp(values) if self.log else values


AS_GIVEN = Scale()


@dataclass(frozen=True)
class Target:
    """Describes the columns of a dataset's `y`, which is always (rows, outputs).

    Numbers have an output for each of the `names`. Classes have one name, and an output for each
    class that is 1 in its rows.
    """

    names: tuple[str, ...]
    flat: bool  # whether the caller's y had the shape (rows,)
    loss: Loss = SQUARED
    classes: tuple[Label, ...] = ()  # in sorted order
    scale: Scale = AS_GIVEN
    costs: tuple[float, ...] = ()  # of missing each class, if the caller gave any

    @property
    def outputs(self) -> int:
        return len(self.classes or self.names)

    @property
    def class_costs(self) -> Floats:
        return np.array(self.costs or [1.0] * len(self.classes))

    def decide(self, probabilities: Floats) -> Ints:
        """Each row's class of least expected cost: the one that it would cost most to miss."""
        return np.asarray((probabilities * self.class_costs).argmax(axis=1))

    def rescaled(self, **changes: Any) -> "Target":
        return replace(self, scale=replace(self.scale, **changes))

    @property
    def squared(self) -> bool:
        """Whether the shortcuts that hold only for squared error apply."""
        return self.loss == SQUARED

    @property
    def linked(self) -> bool:
        """Whether its predictions are bounded: above 0, or probabilities."""
        return self.loss.linked

    def need_squared(self, what: str) -> None:
        if not self.squared:
            raise TradeoffError(
                f"{what} is derived for squared error, and does not hold for "
                f"loss='{self.loss.name}'."
            )

    def need_exposure(self) -> None:
        if not self.scale.exposed:
            raise TradeoffError("This model was fitted without an exposure, so it takes none.")

    def shaped(self, values: Floats) -> Floats:
        """From (rows, outputs) to the shape and units of the caller's y. Probabilities stay."""
        values = self.scale.from_fit(values)
        return values[:, 0] if self.flat and not self.classes else values
