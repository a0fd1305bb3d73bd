"""The summary of a preset, and of the studies that some hold in place of simulations."""

from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd

from tradeoff.base.arrays import Floats
from tradeoff.base.findings import Finding
from tradeoff.present.summaries.criteria import CriteriaSummary
from tradeoff.present.summaries.simulation import SimulationSummary


@dataclass(frozen=True, eq=False)
class BaggingSummary:
    """`table` has a row for each number of trees. The arrays show the first training set."""

    table: pd.DataFrame
    averaged_over: str
    x: Floats  # (points,)
    truth: Floats  # (points,)
    members: Floats  # (trees, points)
    sample_x: Floats  # (rows,)
    sample_y: Floats  # (rows,)


@dataclass(frozen=True, eq=False)
class SearchesSummary:
    """Several searches on one validation surface."""

    table: pd.DataFrame  # a row for each search, replicate and evaluation
    surface: pd.DataFrame  # the loss, with a row for each alpha and a column for each length scale
    lowest: dict[str, float]  # the best point known, with its loss as `cv_mse`
    best_so_far: pd.DataFrame  # the median over replicates, (evaluations, searches)
    excess: pd.DataFrame  # the share by which that exceeds the lowest loss


Study = BaggingSummary | SearchesSummary | CriteriaSummary
_Study = TypeVar("_Study", bound=Study)


@dataclass(frozen=True, eq=False)
class PresetSummary:
    name: str
    settings: dict[str, Any]  # enough to repeat the run
    table: pd.DataFrame
    simulations: list[SimulationSummary]
    study: Study | None  # in place of simulations
    findings: tuple[Finding, ...]

    def study_of(self, kind: type[_Study]) -> _Study:
        assert isinstance(self.study, kind)
        return self.study
