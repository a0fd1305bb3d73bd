"""The summary of a selection."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from tradeoff.base.arrays import Floats, Ints, Params
from tradeoff.base.estimate import Estimate
from tradeoff.base.findings import Finding
from tradeoff.base.timeline import Timeline
from tradeoff.present.summaries.diagnosis import DiagnosisSummary
from tradeoff.present.summaries.error import ErrorSummary, WildCell
from tradeoff.present.summaries.model import Effect, ModelSummary, Problem
from tradeoff.present.summaries.parameters import Asked, Narrowing
from tradeoff.present.summaries.validation import ScoreTable

_LARGE_RISE = 0.25  # of the mean loss, when a column is shuffled


@dataclass(frozen=True)
class Rival:
    """A candidate that was not chosen."""

    name: str
    family: str
    params: Params
    error_change: float | None  # by which share its quoted error is higher; None if without bound
    spans_decades: bool  # whether a lower error would rest on the largest rows


@dataclass(frozen=True, eq=False)
class ChoiceSummary:
    """Which candidate was chosen, and how it stands among the others."""

    name: str
    family: str
    penalised: bool
    blend: list[tuple[str, float]]  # each member's family and weight; empty if it is no blend
    candidates: int
    families: int
    validation: str  # such as "10-fold validation"
    by_criterion: bool  # whether that is a formula, such as AIC, and holds no rows out
    reason: str
    behind_best: float | None  # by which share its quoted error exceeds the lowest
    readable: Rival | None  # the best that a person can read
    runners_up: list[Rival]
    outer_folds: int
    family_wins: int  # of those


@dataclass(frozen=True)
class RowsUsed:
    """The rows of a table that was sampled. The fields are keys of `to_dict()["rows_used"]`."""

    table: int  # that have a target and a weight
    chosen: int  # on which the model was chosen
    fitted: int
    tested: int  # on which the error was measured
    tested_fit: int | None  # the rows of the fit that those tested; None for the sample's own folds
    rest: float  # the table's rows or groups, over those that were fitted
    rare: list[str]  # the classes of which more than their share was drawn


class Importance(NamedTuple):
    column: str
    rise: Estimate  # in the mean loss, when it is shuffled; NaN if that could not be measured

    @property
    def is_clear(self) -> bool:
        return self.rise.low > 0


class Standing(NamedTuple):
    """One family's best candidate, with the validation error that it competed by."""

    family: str
    error: float  # a mean loss, raised for what a long search flatters
    standard_error: float


class SearchTrace(NamedTuple):
    """One family's candidates, in the order of its table."""

    name: str
    evaluations: Ints  # in which each was scored, from 0
    errors: Floats


@dataclass(frozen=True, eq=False)
class Agreement:
    """The first target beside its predictions, for a sample of the rows."""

    target: str
    predicted: Floats
    observed: Floats
    held_out: bool  # whether outer folds made the predictions, and not the model itself
    log: bool = False  # whether errors are ratios, which calls for logarithmic axes


@dataclass(frozen=True, eq=False)
class Outcomes:
    """All tested rows beside their predictions, (rows, outputs), on the scale `target` names."""

    target: str
    classes: tuple[str, ...]
    predicted: Floats
    observed: Floats
    weights: Floats
    decide: Callable[[Floats], Ints]  # from probabilities to the place of the predicted class
    rows: str  # what they are, such as "held-out rows"


@dataclass(frozen=True, eq=False)
class Forecasts:
    """The first target over time, beside its predictions from earlier rows."""

    target: str
    times: Timeline  # of each row
    predicted: Floats  # NaN for rows that were only trained on
    observed: Floats
    log: bool = False  # as in `Agreement`


FitExhibit = Effect | Forecasts | Agreement | Outcomes


@dataclass(frozen=True, eq=False)
class SelectionSummary:
    problem: Problem
    new: str  # what the error is to be expected on, such as "new groups"
    choice: ChoiceSummary
    model: ModelSummary
    error: ErrorSummary | None  # None without outer folds
    importance: list[Importance]  # of the features, the most important first; empty if unknown
    diagnosis: DiagnosisSummary | None
    rows_used: RowsUsed | None  # None if all were used in memory
    timed: bool
    calendar: bool  # whether the families could read a date's weekday, season and hour
    dates: Callable[[], list[Effect]]  # the parts of each date that matters, the strongest first
    asked: tuple[Asked, ...]
    narrowings: Callable[[], list[Narrowing]]  # of a curve's parameters
    findings: tuple[Finding, ...]
    scores: Callable[[], ScoreTable]  # of the chosen family
    standings: Callable[[], list[Standing]]  # the lowest error first
    searches: Callable[[], list[SearchTrace]]
    fit: Callable[[], FitExhibit]  # the one best view of it
    outcomes: Callable[[], Outcomes]

    @property
    def parameters_lead(self) -> bool:
        return self.model.formula is not None and self.model.formula.leads

    @property
    def rest_gain(self) -> Estimate | None:
        """The fall in the quoted error that the rows outside the fit should bring, if known."""
        if not (self.rows_used and self.rows_used.rest > 1 and self.diagnosis) or self.timed:
            return None
        return self.diagnosis.gain_from(self.rows_used.rest)

    @property
    def wild_cell(self) -> WildCell | None:
        return self.error.wild_cell if self.error else None

    @property
    def measured_importance(self) -> list[Importance]:
        """Empty unless there are two columns to compare."""
        known = [each for each in self.importance if math.isfinite(each.rise.value)]
        return known if len(known) > 1 else []

    @property
    def uncertain_importance(self) -> list[Importance]:
        """Those that are not clear, yet add much to the error."""
        least = _LARGE_RISE * self.error.mean_loss.value if self.error else math.inf
        known = self.measured_importance
        return [each for each in known if not each.is_clear and each.rise.value > least]
