"""What a page needs to repeat a simulation by itself, with other settings."""

from dataclasses import dataclass
from typing import Literal

from tradeoff.base.arrays import Floats


@dataclass(frozen=True, eq=False)
class Control:
    """A slider. Those of hyperparameters run from simple to flexible."""

    name: str  # of an argument of `simulate`, or of a hyperparameter
    values: list[float]
    start: int  # the place of the simulation's own value


@dataclass(frozen=True, eq=False)
class LiveFamily:
    """Penalised least squares on one feature. The fields are those of the families."""

    basis: Literal["powers", "bumps"]
    intercept: str
    standardize: bool
    centers: list[float] | None
    constants: dict[str, float]  # the hyperparameters that have no control


@dataclass(frozen=True, eq=False)
class Tabulated:
    """The truth and the noise at rising `x`. Between those, the page interpolates."""

    x: Floats
    truth: Floats
    sd: Floats | None  # the control `noise_sd` multiplies it; None if the noise is even


@dataclass(frozen=True, eq=False)
class Laboratory:
    family: LiveFamily
    hyperparameters: list[Control]  # the chart of the errors opens along the first
    rows: Control
    noise: Control
    design: Literal["random", "even", "given"]  # the reader can space random inputs evenly
    domain: Floats  # (low, high)
    table: Tabulated
    at: Floats | None  # None for the training inputs, which then follow the rows
    at_weights: Floats | None
    first_x: Floats  # the inputs of the simulation's training set 0
    first_noise: Floats  # and its noise in standard deviations; NaN where it has none
    seed: int
    floor: float  # a smaller mean loss is rounding, or the table's own error
    evidence: dict[str, float]  # the thresholds of `simulation/evidence.py`
