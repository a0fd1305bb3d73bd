"""The summary of a diagnosis."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tradeoff.base.estimate import Estimate
from tradeoff.base.findings import Finding
from tradeoff.losses.loss import Loss
from tradeoff.search.profile import Profile


@dataclass(frozen=True)
class Parts:
    """The risk, and what it is made of."""

    loss: Loss
    risk: Estimate
    shares: Mapping[str, Estimate]  # of "bias2", "variance" and "noise"
    noise_method: str  # "given", "repeated inputs", "own", or the name of a reference model
    proven_noise: float  # a lower bound, in the mean loss


@dataclass(frozen=True)
class Units:
    """What counts as independent, and what more data would mean more of."""

    count: int
    name: str  # such as "row" or "group"
    few: bool


@dataclass(frozen=True)
class Action:
    """What could lower the error. Its fields are the keys of an entry of `to_dict()["actions"]`."""

    action: str  # "rows", "features", or the kind of change to the model
    model: str | None  # the call that constructs the model to try
    gain: Estimate  # the share by which the quoted error falls; a bound has NaN for its value
    basis: Literal["measured", "forecast", "bound"]
    text: str


class Segment(NamedTuple):
    """A range or some categories where the error concentrates."""

    name: str
    row_share: float
    error_share: float
    cause: str


class NaiveForecast(NamedTuple):
    repeats: str  # such as "the last value"
    ratio: Estimate  # the model's mean loss over this forecast's


@dataclass(frozen=True)
class Horizon:
    steps: int  # the furthest that a split looks ahead
    ratio: Estimate  # the model's mean loss in the far half of each split over the near half
    grows: bool
    ahead: str  # the furthest in the caller's units, such as "19 months"


class PartsAlong(NamedTuple):
    """The parts of the error against complexity."""

    line: Profile  # a row a candidate: its hyperparameters, bias2, variance, noise and risk
    own: int  # the row of the diagnosed model


@dataclass(frozen=True, eq=False)
class DiagnosisSummary:
    name: str  # of the model
    rows: int
    units: Units
    weighted: bool
    parts: Parts
    flattered: bool  # whether the risk is that on the rows that chose the model
    exact: bool  # whether there is no error but rounding
    verdict: str
    fourfold_gain: Estimate | None  # the fall in the quoted error; None for rows in time order
    chosen: bool  # by validation; the forecast is then for a new choice, and not for this model
    spare_rows: bool  # whether the table has four times those that were fitted
    bias_falls: bool  # whether the forecast has more rows lower the bias
    actions: list[Action]  # the largest gain first, and bounds last
    segments: list[Segment]
    baselines: list[NaiveForecast]
    horizon: Horizon | None
    findings: tuple[Finding, ...]
    measured: Mapping[float, Estimate]  # the error, by the multiple of the data
    forecasts: Callable[[], Mapping[float, Estimate]]  # its ratio to today's, likewise
    gain_from: Callable[[float], Estimate]  # as `fourfold_gain`, from a multiple up to the furthest
    quick_to_vary: Callable[[], bool]  # whether `along_complexity` is possible, and takes few fits
    along_complexity: Callable[[], PartsAlong]

    @property
    def timed(self) -> bool:
        return self.fourfold_gain is None

    @property
    def has_shares(self) -> bool:
        """They mean little for an exact model, or for rows in time order."""
        return not (self.exact or self.timed)

    @property
    def ranked_actions(self) -> list[Action]:
        return [each for each in self.actions if each.basis != "bound"]

    @property
    def bounded_actions(self) -> list[Action]:
        return [each for each in self.actions if each.basis == "bound"]
