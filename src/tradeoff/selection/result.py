"""The result of `select`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, get_args

import pandas as pd

from tradeoff.base.arrays import Floats, Params
from tradeoff.base.errors import TradeoffError, one_of
from tradeoff.base.estimate import Estimate, root
from tradeoff.base.files import PathLike, check_writable, refuse_other_format
from tradeoff.base.findings import Finding
from tradeoff.base.inputs import NoiseSD, PerRow, Table
from tradeoff.base.plain import plain
from tradeoff.base.shown import Shown
from tradeoff.data.outcomes import with_costs
from tradeoff.diagnosis.procedure import run_diagnosis
from tradeoff.diagnosis.result import Diagnosis
from tradeoff.families.family import Family
from tradeoff.model.curves.estimates import estimates
from tradeoff.model.model import Model
from tradeoff.present.summaries.parameters import Asked
from tradeoff.present.summaries.selection import SelectionSummary
from tradeoff.present.text.selection import selection_text
from tradeoff.runtime.progress import Progress
from tradeoff.runtime.run import Run
from tradeoff.scoring.promise import Promise
from tradeoff.selection.details import SelectionDetails
from tradeoff.selection.exhibits import report_exhibits
from tradeoff.selection.finalists import Models
from tradeoff.selection.outer.importance import MOST_COLUMNS, refitted_importance
from tradeoff.selection.outer.wild import wild_cell_finding
from tradeoff.selection.summary import entries_of, summary_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


CheckKind = Literal["residuals", "normal", "recovery", "checks"]
PlotKind = Literal[
    "all", "fit", "curve", "families", "search", "calibration", "roc", "confusion", CheckKind
]


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Shown):
    """The model that `select` chose, and the error to expect from it on new rows.

    Attributes
    ----------
    table : DataFrame
        A row for each candidate that was scored: its `family` and hyperparameters, then `edf`,
        `train_mse`, `cv_mse` and `cv_se`. Another loss puts its own name in place of `mse`.
    model : Model
        The chosen candidate, fitted to all rows.
    findings : tuple of Finding
        What to know about the data and the choice.
    details : SelectionDetails
        For the package's own use. It may change between releases.

    Examples
    --------
    >>> import numpy as np, tradeoff
    >>> x = np.linspace(-1, 1, 50)
    >>> y = x**2 + np.random.default_rng(0).normal(0, 0.1, 50)
    >>> chosen = tradeoff.select(x, y, tradeoff.Polynomial([0, 1, 2]))
    >>> chosen.params
    {'degree': 2}
    >>> round(chosen.rmse.value, 1)
    0.1
    """

    table: pd.DataFrame
    model: Model
    findings: tuple[Finding, ...]
    details: SelectionDetails

    @property
    def family(self) -> str:
        """The chosen family's name."""
        return self.model.family

    @property
    def params(self) -> Params:
        """The chosen hyperparameters, by name."""
        return self.details.choice.family.params(self.details.choice.candidate)

    @property
    def best(self) -> Family:
        """The chosen family with its values fixed, ready for `fit`."""
        return self.details.best

    @property
    def error(self) -> Estimate | None:
        """The mean loss on new rows, from the outer folds; None if there were none."""
        nested = self.details.nested
        return nested.error.estimate if nested else None

    @property
    def mse(self) -> Estimate | None:
        """The mean squared error on new rows, in the target's units squared.

        None for classes, and if there were no outer folds.
        """
        nested = self.details.nested
        return nested.tested.squared.estimate if nested and nested.tested.squared else None

    @property
    def rmse(self) -> Estimate | None:
        """The root of `mse`, in the target's units; None where that is."""
        return None if self.mse is None else root(self.mse)

    @property
    def out_of_fold(self) -> Floats | None:
        """Each given row as predicted by the outer folds, in the shape of y.

        For classes it is (rows, classes) probabilities, in the order of `model.classes`. With an
        exposure it is the predicted count or amount, and not the rate.
        NaN for a row that was never tested, and None if there were no outer folds.

        On a large table, the first use runs the outer folds that `select` did without. A table
        that was sampled has none.
        """
        predictions = self.details.completed_out_of_fold()
        return None if predictions is None else self.details.data.target.shaped(predictions)

    @property
    def wins(self) -> dict[str, int]:
        """How many outer folds made each choice, the commonest first."""
        return self.details.wins()

    @property
    def metrics(self) -> dict[str, Estimate] | None:
        """The usual measures on new rows, from the outer folds; None if there were none.

        `rmse` and `mae` are in the target's units. With several targets both measure the distance
        from the predicted ones, and `to_dict()["by_target"]` has each target's own measures.
        `r2` is against predicting the training mean, and is absent for a constant target.
        `median_percent_error` is 5 for predictions that are typically 5% off; it leaves out
        targets of 0. All use the weights, and their ranges count groups or blocks of time.
        Counts and amounts also have `deviance` and `deviance_explained`. Classes have `log_loss`,
        `brier`, `accuracy` and `auc` instead; of more than two classes, `auc` is the mean of
        each one's against the rest, weighted by their shares. After `with_costs` there is also
        `cost`, the mean cost of a row.
        """
        metrics = self.details.metrics
        return None if metrics is None else dict(metrics)

    @property
    def confusion(self) -> pd.DataFrame | None:
        """How many held-out rows of each true class (down) were predicted as each class (across).

        It counts rows, whatever their weights. None for numbers, and without outer folds.
        """
        return self.details.confusion

    def with_costs(self, costs: Mapping[Any, float]) -> "Selection":
        """The same selection, deciding by the least expected cost. Nothing is fitted again.

        Parameters
        ----------
        costs : dict
            By class, what it costs to miss a row of that class, whatever is predicted instead. A
            class that is left out costs 1, and a right prediction nothing.

        Returns
        -------
        Selection
            Its model predicts the class with the highest cost × probability, also once it is saved.
            `metrics` gains `cost`. The accuracy, recall and `confusion` are those of the new
            decisions, and the probabilities stay as they were.

        Examples
        --------
        >>> import numpy as np, tradeoff
        >>> rng = np.random.default_rng(0)
        >>> x = rng.normal(size=300)
        >>> y = np.where(x + rng.normal(size=300) > 1, "bad", "good")
        >>> chosen = tradeoff.select(x, y, tradeoff.Polynomial(1))
        >>> chosen.predict([0.5]), chosen.with_costs({"bad": 5}).predict([0.5])
        (array(['good'], dtype=object), array(['bad'], dtype=object))
        """
        details = self.details.with_target(with_costs(self.details.data.target, costs))
        fitted = self.model.details
        fitted = replace(
            fitted,
            target=details.data.target,
            promise=Promise.of(details.nested.tested, fitted.schema) if details.nested else None,
        )
        return replace(self, model=replace(self.model, details=fitted), details=details)

    @cached_property
    def importance(self) -> pd.DataFrame:
        """How much the error on held-out rows rises when each column is shuffled among them.

        A frame indexed by the columns of X, the most important first. `importance` is the rise and
        `low` to `high` its 90% range, in the units of `error`: for squared error, the target's
        squared. A column that the model ignores has 0, and one for which it could not predict the
        shuffled rows has NaN. This is Breiman's permutation importance. It says what the model
        relies on, not what causes the target, and correlated columns share or hide each other's.

        The outer folds measure it on their own fits. With `outer=None`, or for a very wide table,
        the first use refits once for each fold.

        Examples
        --------
        >>> import numpy as np, tradeoff
        >>> X = np.random.default_rng(0).normal(size=(100, 3))
        >>> chosen = tradeoff.select(X, X[:, 0] + 3 * X[:, 2], "ridge")
        >>> list(chosen.importance.index)
        ['x2', 'x0', 'x1']
        """
        details = self.details
        if details.importance is not None:
            return details.importance.copy()
        with Progress("Shuffling columns", None) as shown:
            run = Run(details.resampling.options.seed, details.n_jobs, shown)
            return refitted_importance(details.resampling, details.choice, details.nested, run)

    @cached_property
    def models(self) -> Mapping[str, Model]:
        """Each family's best model by the family's name, the lowest validation error first.

        Each is fitted to all rows on first use, and has intervals. The best is the candidate with
        the lowest error, whereas `model` may be a simpler one that is nearly as good.
        """
        choice = self.details.choice
        chose_best = choice.place_in_family == choice.winner.scores.best
        return Models(self.details.finalists, {self.family: self.model} if chose_best else {})

    def predict(self, X: Table, *, exposure: PerRow | float | None = None) -> Floats:
        """Predict the target for new rows with the chosen model, as `model.predict` does.

        Parameters
        ----------
        X : frame or array
            Rows with the training features. A frame's columns are matched by name.
        exposure : float or list of float, optional
            As for `Model.predict`.

        Returns
        -------
        ndarray
            The mean, or the class. (rows,) if the training y was a vector or classes,
            and otherwise (rows, targets).
        """
        return self.model.predict(X, exposure=exposure)

    def compare(self, a: str, b: str) -> Estimate:
        """One family's validation error over another's, each at its best, paired row by row.

        Parameters
        ----------
        a, b : str
            Names of families, as in `models`.

        Returns
        -------
        Estimate
            The ratio of mean losses, which for squared error is the square of the ratio of RMSEs.
            Below 1, `a` is better; if the 90% range holds 1, these rows cannot tell them apart.

        Examples
        --------
        >>> import numpy as np, tradeoff
        >>> x = np.linspace(-1, 1, 50)
        >>> y = x**2 + np.random.default_rng(0).normal(0, 0.1, 50)
        >>> families = {"line": tradeoff.Polynomial(1), "curve": tradeoff.Polynomial(2)}
        >>> tradeoff.select(x, y, families).compare("curve", "line").high < 1
        True
        """
        return self.details.finalists.compare(a, b)

    def diagnose(self, *, noise_sd: NoiseSD = None, progress: bool | None = None) -> Diagnosis:
        """Split the chosen model's error into bias², variance and noise.

        Parameters
        ----------
        noise_sd : float or list of float, optional
            The standard deviation of the measurement noise, if you know it: one for all targets,
            or one for each. Otherwise the noise is estimated.
        progress : bool, optional
            Whether to show progress, as in `select`.

        Returns
        -------
        Diagnosis
            Its `risk` is `error`, which includes what choosing the model costs. For a sampled
            table, it is that error carried forward to the rows of the final fit.
            Its forecast is for choosing again with more rows.
            It is kept, so asking again costs nothing.
        """
        details, key = self.details, repr(noise_sd)
        if key not in details.diagnoses:
            with Progress("Diagnosing", progress) as shown:
                run = Run(details.resampling.options.seed, details.n_jobs, shown)
                known = [wild_cell_finding(details.wild_cell)] if details.wild_cell else []
                found = run_diagnosis(details.subject(), noise_sd, run, [])
            own = (
                details.sampled.numbering.findings(found.findings)
                if details.sampled
                else found.findings
            )
            details.diagnoses[key] = replace(found, findings=(*known, *own))
        return details.diagnoses[key]

    def to_dict(self) -> dict[str, Any]:
        """The result in plain JSON types.

        Returns
        -------
        dict
            The choice, its errors, the `runners_up`, the `findings` and the `table`. `behind_best`
            and a runner-up's `error_change` are relative changes in the error that the summary
            quotes, which is the RMSE for squared error. For another loss `rmse_change` is None.
            `models` has each family's best `params`, and its `compare` with the chosen family.
            `importance` is None where it would take refits. A curve, or a short polynomial in one
            feature, has a `formula` and `parameters`, and a smooth fit to one feature has `checks`.
        """
        details, summary = self.details, selection_summary(self)
        entries = {
            "family": self.family,
            "params": self.params,
            "rows": summary.problem.rows,
            "targets": summary.problem.targets,
            "features": summary.problem.features,
            "loss": details.loss.name,
            "error": self.error,
            "mse": self.mse,
            "rmse": self.rmse,
            **entries_of(details, summary),
            "checks": self.model.to_dict().get("checks"),
            "findings": self.findings,
            "diagnosis": details.diagnosis.to_dict() if details.diagnosis else None,
            "table": self.table,
        }
        return dict(plain(entries))

    def plot(self, kind: PlotKind = "all", ax: "Axes | Sequence[Axes] | None" = None) -> "Figure":
        """Draw the fit and the comparison.

        Parameters
        ----------
        kind : str
            "fit" is the model beside the data, "curve" the errors of the chosen family's
            candidates, "families" the best of each family, and "search" the errors in the order
            of evaluation. "calibration" is the observed mean or share against the predicted one.
            "roc" and "confusion" are for classes. These three use the outer folds or, without
            any, the training rows. "all" is an overview. A smooth fit to one feature also has
            "residuals", "normal", "recovery" and "checks", as in `Model.plot`.
        ax : matplotlib.axes.Axes, or a list of them, optional
            Where to draw, with an axes for each panel.

        Returns
        -------
        matplotlib.figure.Figure
            That of `ax`, or else a new one; pyplot is not involved.
        """
        from tradeoff.present.plots.selection import selection_figure

        one_of("plot", kind, get_args(PlotKind))
        if kind in get_args(CheckKind):
            return self.model.plot(kind, ax)
        if kind in ("roc", "confusion") and not self.details.data.target.classes:
            raise TradeoffError(
                f"The plot '{kind}' is for classes, and this target is a number. Use 'fit' or "
                "'calibration', or select with loss='log' if its values are classes."
            )
        return selection_figure(selection_summary(self), kind, ax)

    def report(self, path: PathLike, *, rows: bool = True, diagnose: bool = True) -> None:
        """Write one self-contained HTML page: the answer in plain words, and the detail behind it.

        Writing it fits nothing. What this selection has put off is done first, and kept: the
        diagnosis and, with `outer=None`, the importance and the intervals.

        Parameters
        ----------
        path : str or path
            The file to write.
        rows : bool
            False leaves out all that shows a single row, for a page that will be shared: the worst
            rows, the points in the plots, and the cells that findings quote. The names of columns
            and categories stay, and so do summaries such as the fitted curves.
        diagnose : bool
            False starts no diagnosis, and ranks the columns only if that takes no fits. Either
            way, the page shows the latest diagnosis that was already made.

        Examples
        --------
        >>> import numpy as np, pathlib, tempfile, tradeoff
        >>> x = np.linspace(-1, 1, 50)
        >>> chosen = tradeoff.select(x, np.sin(3 * x), tradeoff.Polynomial([1, 3]))
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     chosen.report(f"{folder}/shared.html", rows=False, diagnose=False)
        ...     "Which model" in pathlib.Path(folder, "shared.html").read_text("utf-8")
        True
        """
        from tradeoff.present.report.selection import write_report

        refuse_other_format(path, "HTML")
        check_writable(path)
        full = with_importance(self) if diagnose else self
        if made := list(self.details.diagnoses.values()):
            full = _showing(full, made[-1])
        elif diagnose:
            full = with_diagnosis(full)
        exhibits = report_exhibits(self.details, self.model, rows=rows)
        write_report(selection_summary(full), exhibits, path)

    def _repr_html_(self) -> str:
        from tradeoff.present.report.notebook import selection_html

        return selection_html(selection_summary(self))

    def __str__(self) -> str:
        return selection_text(selection_summary(self))


def selection_summary(selection: Selection) -> SelectionSummary:
    return summary_of(selection.details, selection.model, selection.findings)


def with_importance(selection: Selection) -> Selection:
    """A copy with the importance in its summary, refitted if need be and within the limit."""
    details = selection.details
    if details.importance is not None or len(details.data.schema.given) > MOST_COLUMNS:
        return selection
    return replace(selection, details=replace(details, refitted_importance=selection.importance))


def with_estimates(selection: Selection, expressions: list[str], level: float) -> Selection:
    """A copy with these in its summary: for each target, and any condition that one leaves open."""
    model = selection.model.details
    asked = [
        Asked(expression, name, condition, level, found)
        for expression in expressions
        for target, name in enumerate(model.target.names)
        for condition, found in estimates(model, expression, level, target, each=True).items()
    ]
    return replace(selection, details=replace(selection.details, asked=tuple(asked)))


def with_diagnosis(
    selection: Selection, noise_sd: NoiseSD = None, progress: bool | None = None
) -> Selection:
    """A copy with the diagnosis in its summary, or with a finding that says why there is none."""
    try:
        diagnosis = selection.diagnose(noise_sd=noise_sd, progress=progress)
    except TradeoffError as error:
        excuse = Finding("no-diagnosis", str(error))
        return replace(selection, findings=(*selection.findings, excuse))
    return _showing(selection, diagnosis)


def _showing(selection: Selection, diagnosis: Diagnosis) -> Selection:
    said = {finding.code for finding in selection.findings}
    new = tuple(finding for finding in diagnosis.findings if finding.code not in said)
    details = replace(selection.details, diagnosis=diagnosis)
    return replace(selection, findings=selection.findings + new, details=details)
