"""The summary of a model's check on later rows."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tradeoff.base.arrays import Floats
from tradeoff.base.estimate import Estimate
from tradeoff.base.findings import Finding
from tradeoff.base.timeline import Timeline
from tradeoff.present.summaries.error import ClassErrors, Metrics
from tradeoff.present.summaries.model import Problem
from tradeoff.present.summaries.selection import Outcomes

Verdict = Literal["keep", "refit", "unclear"]


class Growth(NamedTuple):
    """Two ratios of the new error to the promised one, and whether each is clearly above 1."""

    quoted: Estimate  # as the error is quoted, such as the RMSE
    typical: Estimate  # the same for a typical row, which a few large misses hardly sway
    by_quoted: bool
    by_typical: bool
    by_ranking: bool  # whether the AUC clearly fell, which a rare class's log loss may not show
    target: str  # the one whose typical row fared worst, if there are several

    @property
    def grew(self) -> bool:
        return self.by_quoted or self.by_typical or self.by_ranking


class Lean(NamedTuple):
    """A one-sided error."""

    quantity: str  # such as "the probability of 'yes'"
    miss: float  # the mean of observed less predicted
    stretch: tuple[float, float] | None  # its first and last time; None if it covers all rows
    lasts: bool  # to the latest rows


class Shift(NamedTuple):
    """One column, and the kind of cell whose share changed most. None if it was not tested."""

    column: str
    outside: float  # the share of its cells that are unlike any in training
    cells: str | None = None  # such as "above 36" or "empty"
    training: float = math.nan
    now: float = math.nan
    p: float = math.nan
    shifted: bool = False

    @property
    def gap(self) -> float:
        return abs(self.now - self.training)


class OverTime(NamedTuple):
    times: Floats  # the middle of each period
    errors: list[Estimate]  # mean losses
    misses: Floats  # means of observed less predicted
    quantity: str  # that they are of


@dataclass(frozen=True, eq=False)
class CheckedError:
    mean_loss: Estimate
    metrics: Metrics
    classes: ClassErrors | None
    growth: Growth | None  # None without a promise
    lean: Lean | None
    level: float  # of the intervals
    coverage: Estimate | None
    over_time: OverTime | None
    outcomes: Outcomes


@dataclass(frozen=True, eq=False)
class CheckSummary:
    name: str  # of the model
    problem: Problem  # with the rows that were checked
    weighted: bool
    error: CheckedError | None  # None without targets
    promised: Estimate | None
    promised_metrics: Metrics
    shifts: list[Shift]  # the clearest first
    extrapolated: float  # the share of the rows with a cell unlike any in training
    timeline: Timeline | None  # with a value for each row
    findings: tuple[Finding, ...] = ()

    @property
    def shifted(self) -> list[Shift]:
        return [each for each in self.shifts if each.shifted]

    @property
    def compared(self) -> list[Shift]:
        return [each for each in self.shifts if each.cells]

    @property
    def verdict(self) -> Verdict:
        if not (error := self.error):
            return "keep" if self.compared and not self.shifted else "unclear"
        if (error.growth and error.growth.grew) or (error.lean and error.lean.lasts):
            return "refit"
        return "keep" if error.growth else "unclear"
