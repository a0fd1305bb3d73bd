"""The summary of a validation."""

from dataclasses import dataclass

import pandas as pd

from tradeoff.base.findings import Finding
from tradeoff.losses.loss import Loss
from tradeoff.search.profile import Profile, Roles, profile


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """One family's candidates with their errors."""

    table: pd.DataFrame
    loss: Loss  # it names the table's error columns
    hyperparameters: list[str]  # the table's first columns
    roles: Roles  # what a larger value of each does to the fit
    marked: int  # the row that was chosen, or else that of the lowest error

    def line(self) -> Profile:
        """The candidates along one hyperparameter, through the marked one."""
        return profile(self.table, self.hyperparameters, self.marked, self.roles)


@dataclass(frozen=True, eq=False)
class ValidationSummary:
    family: str
    rows: int  # how many were used
    method: str  # how they were split, in words
    scores: ScoreTable
    findings: tuple[Finding, ...]
