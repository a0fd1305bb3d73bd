"""The result of `Model.check`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from tradeoff.base.estimate import Estimate
from tradeoff.base.files import PathLike
from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.base.shown import Shown
from tradeoff.present.summaries.model_check import CheckSummary, Verdict
from tradeoff.present.text.model_check import advice, check_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class ModelCheck(Shown):
    """How a model fares on later rows, from `Model.check`.

    Attributes
    ----------
    details : CheckSummary
        For the package's own use. It may change between releases.

    Examples
    --------
    >>> import numpy as np, tradeoff
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 400))
    >>> model = tradeoff.select(x[:200], x[:200] + noise[:200], tradeoff.Polynomial(1)).model
    >>> check = model.check(x[200:], x[200:] + 2 * noise[200:])
    >>> check.verdict, [finding.code for finding in check.findings]
    ('refit', ['error-grew'])
    """

    details: CheckSummary

    @property
    def verdict(self) -> Verdict:
        """ "refit" if the error grew or still leans to one side, and otherwise "keep".

        It is "unclear" with nothing to compare, and for inputs that shifted but have no targets.
        """
        return self.details.verdict

    @property
    def error(self) -> Estimate | None:
        """The mean loss on these rows; None without targets."""
        return self.details.error.mean_loss if self.details.error else None

    @property
    def promised(self) -> Estimate | None:
        """The selection's `error`; None for a model from `fit`, `outer=None` or an older file."""
        return self.details.promised

    @property
    def metrics(self) -> dict[str, Estimate] | None:
        """As `Selection.metrics`, but `r2` is against these rows' own mean; None without y."""
        return dict(self.details.error.metrics) if self.details.error else None

    @property
    def coverage(self) -> Estimate | None:
        """The share of the targets within their 90% intervals; None if there are none of either."""
        return self.details.error.coverage if self.details.error else None

    @property
    def shift(self) -> pd.DataFrame:
        """A frame indexed by the model's columns, the most changed first.

        `cells` names what changed most, such as "above 36", and `training` and `now` are its shares
        of the rows. `p` allows for all columns together, and `shifted` is the verdict. These are
        empty for a model from an older file. `outside` is the share of the cells
        that are unlike any in training.
        """
        order = ["cells", "training", "now", "p", "shifted", "outside"]
        return pd.DataFrame(self.details.shifts).set_index("column")[order]

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Any of `error-grew`, `drift` and `inputs-shifted`, then those about the rows."""
        return self.details.findings

    def to_dict(self) -> dict[str, Any]:
        """The result in plain JSON types.

        Returns
        -------
        dict
            The attributes, with the `rows` that were used, the `loss`, the `advice` in words and
            the `promised_metrics`. `ratio` is the quoted error over the promised one, `drift` any
            one-sided error, and `extrapolated` the share of such rows. Classes have `by_class`.
        """
        summary, error = self.details, self.details.error
        drift = None
        if error and (lean := error.lean):
            ends = (
                lean.stretch
                and summary.timeline
                and list(map(summary.timeline.words, lean.stretch))
            )
            drift = {
                "of": lean.quantity,
                "mean_miss": lean.miss,
                "stretch": ends,
                "lasts": lean.lasts,
            }
        entries = {
            "verdict": self.verdict,
            "advice": " ".join(advice(summary)),
            "rows": summary.problem.rows,
            "loss": summary.problem.loss.name,
            "error": self.error,
            "promised": self.promised,
            "ratio": error and error.growth and error.growth.quoted,
            "metrics": self.metrics,
            "promised_metrics": summary.promised_metrics or None,
            "by_class": error and error.classes and error.classes.by_class,
            "coverage": self.coverage,
            "drift": drift,
            "extrapolated": summary.extrapolated,
            "shift": self.shift.reset_index(),
            "findings": self.findings,
        }
        return dict(plain(entries))

    def plot(self, kind: str = "all", ax: "Axes | Sequence[Axes] | None" = None) -> "Figure":
        """Draw the error against the promise, and the columns against training.

        Parameters
        ----------
        kind : "all", "error", "drift", "calibration" or "shift"
            "error" runs over time if there is a time or a date, and "drift" is then the mean miss.
            "all" is every one that these rows allow.
        ax : matplotlib.axes.Axes, or a list of them, optional
            Where to draw, with an axes for each panel.

        Returns
        -------
        matplotlib.figure.Figure
            That of `ax`, or else a new one; pyplot is not involved.
        """
        from tradeoff.present.plots.model_check import check_figure

        return check_figure(self.details, kind, ax)

    def report(self, path: PathLike) -> None:
        """Write one self-contained HTML page. It shows no single row.

        Parameters
        ----------
        path : str or path
            The file to write.
        """
        from tradeoff.present.report.model_check import write_check

        write_check(self.details, path)

    def _repr_html_(self) -> str:
        from tradeoff.present.report.notebook import check_html

        return check_html(self.details)

    def __str__(self) -> str:
        return check_text(self.details)
