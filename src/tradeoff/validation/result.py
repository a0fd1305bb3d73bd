"""The result of `validate`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.data.dataset import Dataset
from tradeoff.data.folds import Folds
from tradeoff.families.family import Family
from tradeoff.families.hyper import MOST_CANDIDATES, gathered
from tradeoff.families.path import Setting
from tradeoff.model.fitting import rank_deficient
from tradeoff.runtime.runner import Runner
from tradeoff.search.grid import MOST_POINTS, refuse_large_grid
from tradeoff.search.space import Space, grid_points
from tradeoff.validation import checks
from tradeoff.validation.scores import score
from tradeoff.validation.stage import Stage
from tradeoff.views.shown import Shown
from tradeoff.views.text import MEASURES, validation_text
from tradeoff.views.words import model_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Shown):
    """Every candidate of one family, scored.

    `table` has a row for each candidate in grid order: its hyperparameters, then `edf`,
    `train_mse`, `cv_mse` and `cv_se`.
    """

    table: pd.DataFrame
    family: str
    findings: tuple[Finding, ...]
    _rows: int
    _method: str

    def to_dict(self) -> dict[str, Any]:
        """The result in plain JSON types."""
        facts = {"family": self.family, "rows": self._rows, "validation": self._method}
        return dict(plain(facts | {"table": self.table, "findings": self.findings}))

    def plot(self) -> "Figure":
        """The error curve with its band, or a heat map for two hyperparameters."""
        from tradeoff.views.plots.comparison import draw_scores, figure_of

        names, lowest = list(self.table.columns[: -len(MEASURES)]), int(self.table.cv_mse.idxmin())
        title = f"{self.family}, by {self._method}"
        return figure_of(
            [lambda axes: draw_scores(axes, self.table, names, lowest, "lowest", title)]
        )

    def __str__(self) -> str:
        return validation_text(self.to_dict())


def whole_grid(family: Family, space: Space) -> list[dict[str, Any]]:
    refuse_large_grid(space, MOST_CANDIDATES)
    refuse_large_grid({k: d for k, d in space.items() if k not in family.swept}, MOST_POINTS)
    return grid_points(space)


def validate_grid(
    data: Dataset, family: Family, folds: Folds, seed: int, runner: Runner, findings: list[Finding]
) -> Validation:
    space = family.dimensions(data)
    stage = Stage(0, data, folds, Setting(seed, folds.train_weight(data.weights)))
    scores = runner.run(score(stage, family, whole_grid(family, space), by_unit=False), [stage])
    checks.refuse_if_all_failed(family.name, scores)
    findings = findings + checks.failed_candidates(family.name, scores)
    findings += checks.edges(family.name, space, scores.candidates[np.nanargmin(scores.cv_mse)])
    for index in np.flatnonzero(scores.deficient)[:1]:
        name = model_name(family.name, gathered(scores.candidates[index]))
        findings.append(rank_deficient(name))
    return Validation(scores.table(), family.name, tuple(findings), len(data), folds.name)
