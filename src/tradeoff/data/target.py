"""What is being predicted, and how predictions of it are judged."""

from dataclasses import dataclass

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.base.errors import TradeoffError
from tradeoff.losses.loss import Loss
from tradeoff.losses.squared import SQUARED

Label = str | int | float | bool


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
    log: bool = False  # whether `y` holds the natural logarithms of the caller's numbers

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

    def in_own_units(self, values: Floats) -> Floats:
        """Targets or predictions, with any logarithm undone."""
        with np.errstate(over="ignore"):
            return np.exp(values) if self.log else values

    def shaped(self, values: Floats) -> Floats:
        """From (rows, outputs) to the shape and units of the caller's y. Probabilities stay."""
        values = self.in_own_units(values)
        return values[:, 0] if self.flat and not self.classes else values
