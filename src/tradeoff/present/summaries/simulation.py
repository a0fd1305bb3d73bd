"""The summary of a simulation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from tradeoff.base.arrays import Floats
from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.losses.loss import Loss
from tradeoff.present.summaries.laboratory import Laboratory
from tradeoff.search.profile import Roles

Row = Mapping[str, Any]  # of a table, by column


class Condition(NamedTuple):
    """What a sweep varies in the training sets. The fields are named as the tables' columns."""

    n: int
    noise_sd: float | None  # None for a function of the inputs


def varied(conditions: Sequence[Condition]) -> list[str]:
    """The fields in which these differ."""
    columns = zip(Condition._fields, zip(*conditions, strict=True), strict=True)
    return [name for name, values in columns if len(set(values)) > 1]


class Best(NamedTuple):
    """The candidates of every family in one condition, compared. Rows are those of the table."""

    condition: Condition
    row: int  # of the lowest mean risk
    resolved: bool  # whether it may be called the best: it is the only contender
    contenders: tuple[int, ...]  # it, and the rows that the replicates cannot rule out
    median_row: int | None  # of the lowest median risk, if some mean has not settled


class SampleCurves(NamedTuple):
    """Fits of one target or class along the only feature, with the truth and one training set."""

    x: Floats
    truth: Floats  # at x
    fits: Floats  # (replicates, candidates, x)
    mean: Floats  # the central fit, (candidates, x)
    sample_x: Floats  # the training set of the first of the `fits`
    sample_y: Floats
    label: str  # of the vertical axis
    loss: Loss


@dataclass(frozen=True, eq=False)
class CellSummary:
    """One family in one condition."""

    family: str
    condition: Condition
    method: str
    replicates: int | None
    hyperparameters: list[str]
    roles: Roles
    pointwise: Callable[[], pd.DataFrame]  # a row for each candidate and input
    # Refits some candidates. It needs a single feature.
    fits: Callable[[Sequence[int]], SampleCurves]
    # A live page that opens at a row and reaches some conditions, or else why there is none
    laboratory: Callable[[int, Sequence[Condition]], Laboratory | str]


@dataclass(frozen=True, eq=False)
class SimulationSummary:
    """Its `table` is the public one, with four columns of booleans.

    - `bias2_resolved`: False where the bias cannot be told from zero. `bias2` is then 0.
    - `bias2_known`: False where such a bias may still be large, and is not to be shown as 0.
    - `settled`: False where a few replicates make up the mean risk and variance. Show
      `risk_median` beside them.
    - `contender`: the row is among the `contenders` in its condition.
    """

    label: str  # a preset's name for the truth, or ""
    formula: str  # of the truth, or ""
    loss: Loss
    design: str  # "fixed" or "random"
    features: list[str]
    averaged_over: str
    cells: tuple[CellSummary, ...]  # by family, then by noise_sd, then by n
    swept: tuple[str, ...]  # the columns that tell the cells apart
    table: pd.DataFrame
    names: list[str]  # of each row's candidate
    bests: tuple[Best, ...]  # one for each condition, in the order of the cells
    shown: tuple[int, ...]  # the rows whose fits a preset draws
    settings: dict[str, Any]  # for a reader who would repeat the run
    findings: tuple[Finding, ...]
    singles: Callable[[], list["SimulationSummary"]]  # each cell alone, with a best of its own

    @property
    def best(self) -> Best:
        """At the largest n and noise_sd."""
        return self.bests[-1]

    @property
    def varied(self) -> list[str]:
        """Which of "n" and "noise_sd" take several values."""
        return varied([best.condition for best in self.bests])

    @property
    def is_sweep(self) -> bool:
        return len(self.cells) > 1

    @property
    def families(self) -> list[str]:
        return list(dict.fromkeys(cell.family for cell in self.cells))

    @cached_property
    def rows(self) -> list[Row]:
        """Of the table, with None for a number that is not finite."""
        return plain(self.table)
