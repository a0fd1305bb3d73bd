"""A model's predictions along one feature, as plain numbers."""

from typing import NamedTuple

from tradeoff.base.types import Floats


class Effect(NamedTuple):
    """The `curve` over the `grid`, with the data at `x` and `y`. `levels` name a category's grid.

    Unless the feature is `alone`, the curve is averaged over the other features, and `y` is the
    curve plus each row's residual.
    """

    feature: str
    target: str
    alone: bool
    grid: Floats
    curve: Floats
    x: Floats
    y: Floats
    levels: list[str]
    dates: bool
    band: Floats | None = None  # (2, grid)
