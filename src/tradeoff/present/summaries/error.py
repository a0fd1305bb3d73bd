"""The error of a model on rows that it has not seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tradeoff.base.estimate import Estimate
from tradeoff.present.summaries.model import Problem

Metrics = Mapping[str, Estimate]  # as in `Selection.metrics`


@dataclass(frozen=True)
class WildCell:
    """A feature cell far from the rest of its column, whose row makes up much of the error."""

    row: int  # in the caller's table, counted from 1
    column: str
    value: str  # as text, since it may be a date
    other_rows: tuple[int, ...]  # any further such rows; the figures below cover them too
    share: float  # of the total loss
    error_without: float  # the mean held-out loss of the other rows


@dataclass(frozen=True)
class ClassResult:
    """How the tested rows of one class fared. The two shares are by weight."""

    label: Any
    rows: int
    found: int  # those that were predicted as this class
    recall: float
    precision: float | None  # of the rows predicted as this class; None if there are none


@dataclass(frozen=True)
class ClassErrors:
    """The predicted classes, against one `guess` for all rows. Without costs, a mistake costs 1."""

    guess: Any  # the class that costs least
    baseline_accuracy: float
    baseline_cost: float
    avoided: Estimate | None  # as a share of the guess's cost; None if that is 0
    by_class: list[ClassResult]


@dataclass(frozen=True)
class SquaredErrors:
    """The predicted numbers, against always guessing the mean."""

    rmse: Estimate
    baseline_rmse: float
    r2: float | None  # None for a constant target


@dataclass(frozen=True, eq=False)
class ErrorSummary:
    problem: Problem
    new: str  # what the tested rows stand for, such as "new groups"
    ahead: str  # under time, how far the tests looked, such as "19 months"; or else ""
    weighted: bool
    mean_loss: Estimate
    baseline: float  # the mean loss of the best constant
    metrics: Metrics
    by_target: Mapping[str, Metrics]  # empty for a single target
    classes: ClassErrors | None  # None for numbers
    squared: SquaredErrors | None  # None for classes
    wild_cell: WildCell | None
    choices_differ: bool  # whether the rows were predicted by different candidates
