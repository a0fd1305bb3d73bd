"""The summary of a comparison of selection criteria."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.losses.loss import Loss
from tradeoff.present.summaries.simulation import Row
from tradeoff.search.profile import Roles


@dataclass(frozen=True, eq=False)
class CriteriaSummary:
    """Candidates are numbered in the order of each criterion's rows in `curves`."""

    formula: str  # of the truth, or ""
    family: str
    loss: Loss
    design: str  # "fixed" or "random"
    n: int
    replicates: int
    averaged_over: str
    table: pd.DataFrame  # a row for each criterion
    curves: pd.DataFrame  # a row for each criterion and candidate
    hyperparameters: list[str]
    roles: Roles
    names: list[str]  # of the candidates
    best: int  # the fixed candidate with the lowest mean risk
    rivals: list[int]  # those that another seed could favour over it
    best_by_median: int
    oracle_risk: float  # the mean risk of the best fit to each training set
    noise: float
    rounding_floor: float  # risks that are closer than this differ only by rounding
    settings: dict[str, Any]  # for a reader who would repeat the run
    findings: tuple[Finding, ...]

    @cached_property
    def rows(self) -> list[Row]:
        """Of the table, with None for a number that is not finite."""
        return plain(self.table)
