"""The result of `validate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.base.shown import Shown
from tradeoff.base.words import model_name
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds
from tradeoff.families.family import Family
from tradeoff.families.hyperparameter import MOST_CANDIDATES, gathered
from tradeoff.families.path import FitOptions
from tradeoff.model.fitting import rank_deficient
from tradeoff.present.summaries.validation import ScoreTable, ValidationSummary
from tradeoff.present.text.validation import validation_text
from tradeoff.runtime.run import Run
from tradeoff.search.grid import MOST_POINTS, refuse_large_grid
from tradeoff.search.space import Space, grid_points
from tradeoff.validation import checks, information
from tradeoff.validation.resampling import Resampling
from tradeoff.validation.scores import Scores, score, with_noise
from tradeoff.validation.tally import Detail

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Shown):
    """Every candidate of one family, as scored by `validate`.

    Attributes
    ----------
    table : DataFrame
        A row for each candidate in grid order: its hyperparameters, then `edf`, `train_mse`,
        `cv_mse` and `cv_se`. Another loss puts its own name in place of `mse`. Then come `aic`,
        `bic` and `cp` where they are defined: for a family with an `edf`, on independent rows.
        `train_mse` is that of a fit to all rows or, with a single split, to its training rows.
    family : str
        The family's name.
    findings : tuple of Finding
        What to know about the data and the scores.
    details : ValidationSummary
        For the package's own use. It may change between releases.

    Examples
    --------
    >>> import numpy as np, tradeoff
    >>> x = np.linspace(-1, 1, 50)
    >>> y = x**2 + np.random.default_rng(0).normal(0, 0.1, 50)
    >>> scored = tradeoff.validate(x, y, tradeoff.Polynomial([0, 1, 2]))
    >>> scored.table.cv_mse.round(1).tolist()
    [0.1, 0.1, 0.0]
    """

    table: pd.DataFrame
    family: str
    findings: tuple[Finding, ...]
    details: ValidationSummary

    def to_dict(self) -> dict[str, Any]:
        """The `family`, `rows`, `validation`, `table` and `findings`, in plain JSON types."""
        entries = {
            "family": self.family,
            "rows": self.details.rows,
            "validation": self.details.method,
            "table": self.table,
            "findings": self.findings,
        }
        return dict(plain(entries))

    def plot(self, kind: str = "all", ax: "Axes | Sequence[Axes] | None" = None) -> "Figure":
        """Draw the errors of the candidates.

        Parameters
        ----------
        kind : {"all", "curve"}
            Both are the error curve with its band, or a heat map for two hyperparameters.
        ax : matplotlib.axes.Axes, or a list of them, optional
            Where to draw, with an axes for each panel.

        Returns
        -------
        matplotlib.figure.Figure
            That of `ax`, or else a new one; pyplot is not involved.
        """
        from tradeoff.present.plots.comparison import validation_figure

        return validation_figure(self.details, kind, ax)

    def _repr_html_(self) -> str:
        from tradeoff.present.report.notebook import validation_html

        return validation_html(self.details)

    def __str__(self) -> str:
        return validation_text(self.details)


def whole_grid(family: Family, space: Space) -> list[dict[str, Any]]:
    """Every candidate of the space, or a refusal if they are too many to score."""
    refuse_large_grid(space, MOST_CANDIDATES)
    refuse_large_grid({k: d for k, d in space.items() if k not in family.swept}, MOST_POINTS)
    return grid_points(space)


def validate_grid(
    data: Dataset, family: Family, folds: Folds, run: Run, findings: list[Finding]
) -> Validation:
    space = family.dimensions(data)
    resampling = Resampling(0, data, folds, FitOptions(run.seed, folds.train_weight(data.weights)))
    candidates = whole_grid(family, space)
    scores = run.perform(score(resampling, family, candidates, Detail.FOLDS), [resampling])
    if folds.criterion == "cp":
        resampling = with_noise(resampling, scores)
        scores = run.perform(score(resampling, family, candidates, Detail.FOLDS), [resampling])
    return validation_of(family, scores.take(scores.reached), resampling, findings)


def validation_of(
    family: Family, scores: Scores, resampling: Resampling, findings: list[Finding]
) -> Validation:
    data, folds = resampling.whole, resampling.folds
    space = family.dimensions(data)
    checks.refuse_if_all_failed(family.name, scores)
    findings = findings + checks.failed_candidates(family.name, scores)
    findings += family.cautions(data)
    findings += checks.edges(family.name, space, scores.candidates[scores.best])
    findings += checks.near_interpolation(resampling, scores.edf[scores.best])
    if scores.deficient.any():
        first = scores.candidates[int(np.argmax(scores.deficient))]
        findings.append(rank_deficient(model_name(family.name, gathered(first))))
    loss = data.target.loss
    criteria = information.columns(data, family, scores.in_sample, scores.edf)
    table = pd.DataFrame({**scores.table(loss), **criteria})
    lowest = int(table[f"cv_{loss.column}"].idxmin())
    scored = ScoreTable(table, loss, list(scores.candidates[0]), family.roles(), lowest)
    summary = ValidationSummary(family.name, len(data), folds.name, scored, tuple(findings))
    return Validation(table, family.name, summary.findings, summary)
