"""What is being predicted, and how predictions of it are judged."""

from dataclasses import dataclass, replace
from typing import Any

from tradeoff.base.arrays import Floats
from tradeoff.base.errors import TradeoffError
from tradeoff.data.scale import AS_GIVEN, Scale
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
    scale: Scale = AS_GIVEN

    @property
    def outputs(self) -> int:
        return len(self.classes or self.names)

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

    def shaped(self, values: Floats) -> Floats:
        """From (rows, outputs) to the shape and units of the caller's y. Probabilities stay."""
        values = self.scale.from_fit(values)
        return values[:, 0] if self.flat and not self.classes else values
