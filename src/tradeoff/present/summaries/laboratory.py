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

    name: str  # its own, which holds at any hyperparameters, as a user's "cubic" may not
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
class Points:
    """Where a risk is measured."""

    x: Floats
    weights: Floats
    words: str  # to follow "averaged over"


@dataclass(frozen=True, eq=False)
class Laboratory:
    family: LiveFamily
    hyperparameters: list[Control]
    rows: Control
    noise: Control
    along: str  # the control along which the chart of the errors opens
    design: Literal["random", "even", "given"]  # the reader can space random inputs evenly
    domain: Floats  # (low, high)
    table: Tabulated
    # The first and last of evenly spaced points: for each of the `rows`, and for a drawn curve
    row_ends: list[Floats]
    drawn_ends: Floats
    at: Points
    # Whether the run was judged at its training inputs. `at` is then the reader's other choice.
    own_inputs: bool
    first_x: Floats  # the inputs of the simulation's training set 0
    first_noise: Floats  # and its noise in standard deviations; NaN where it has none
    seed: int
    floor: float  # a smaller mean loss is rounding, or the table's own error
    evidence: dict[str, float]  # the thresholds of `simulation/evidence.py`
