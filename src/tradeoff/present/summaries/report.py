"""What only the report of a selection shows, which depends on whether it may show single rows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from tradeoff.base.arrays import Floats, Ints, Params
from tradeoff.present.summaries.model import Effect
from tradeoff.present.summaries.selection import Agreement, Forecasts, Outcomes


@dataclass(frozen=True, eq=False)
class Misses:
    """For one target of numbers, in its own units or, with `log_y`, in its logarithm."""

    nine_in_ten: float  # the miss that this share of the held-out predictions did not exceed
    baseline_mae: float  # the mean miss of each training set's best constant


@dataclass(frozen=True, eq=False)
class WorstRows:
    """The held-out rows with the largest loss, the worst first."""

    positions: Ints  # in the caller's table, from 0
    cells: pd.DataFrame  # as the caller gave them, under a pandas frame's own index
    indexed: bool  # whether that index is the caller's
    observed: Floats  # (rows, outputs)
    predicted: Floats
    decided: Ints | None  # the place of each predicted class
    share: float  # of the total loss


class Member(NamedTuple):
    """The chosen model or, if that is a blend, one of its parts."""

    name: str
    kind: str  # that of its family, whatever the user named it
    params: Params
    log_x: list[str]  # the columns whose logarithms it takes
    log_y: bool
    monotone: bool
    weight: float


@dataclass(frozen=True, eq=False)
class ReportExhibits:
    """All that a report shows beside the selection's summary."""

    rows: bool  # whether single rows may be shown; if not, no field below holds one
    columns: list[str]  # that the model reads, in the calculator's order
    members: list[Member]
    chosen_error: float  # the validation error that the chosen candidate competed by
    flattered: bool  # whether that was raised above its score, to allow for a long search
    effects: list[Effect]  # the summary's `dates`, then the most important columns
    agreement: Agreement | None  # None for classes
    outcomes: Outcomes  # drawn only in bins
    forecasts: Forecasts | None  # None without times or without outer folds
    tested: int  # rows that an outer fold predicted: not all under time, or of a large table
    misses: Misses | None
    worst: WorstRows | None
    calculator: dict[str, Any] | None  # the model as the page's script reads it
    no_calculator: str  # why it is missing, or ''
    chances: dict[str, Any] | None  # of the held-out rows' classes, packed likewise
    foreign: bool  # whether the model holds the user's own estimator
    exposure: str  # the name of its column, or '' if the model has none
    formulas: dict[str, str]  # by the name of the notation
    no_formula: str  # why a formula is missing, or ''
    addresses: dict[str, str]  # the cell from which the Excel formula reads each feature
    settings: dict[str, Any]  # for a reader who would repeat the run

    @property
    def invertible(self) -> bool:
        """Whether the calculator reads the model backwards."""
        return bool(self.calculator and self.calculator["tree"]["inverse"])
