"""The fitted model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tradeoff.base.arrays import Bools, Floats, Params
from tradeoff.base.errors import TradeoffError, one_of, real_number
from tradeoff.base.estimate import Estimate
from tradeoff.base.files import PathLike
from tradeoff.base.findings import Finding
from tradeoff.base.inputs import PerRow, Table
from tradeoff.base.plain import plain
from tradeoff.base.shown import Shown
from tradeoff.base.words import blend_name, model_name
from tradeoff.data.columns.frames import is_dask
from tradeoff.data.roles import new_exposure
from tradeoff.data.target import Label
from tradeoff.families.blend import BlendPredictor
from tradeoff.model import parameters
from tradeoff.model.checking.procedure import run_check
from tradeoff.model.checking.result import ModelCheck
from tradeoff.model.checking.rows import later_rows
from tradeoff.model.checking.sampled import sampled_rows
from tradeoff.model.curves.estimates import differences_frame, estimate
from tradeoff.model.curves.inverse import invert
from tradeoff.model.curves.recovery import check_facts
from tradeoff.model.details import ModelDetails
from tradeoff.model.file import saving, storage
from tradeoff.model.formula.formula import STYLES
from tradeoff.model.formula.of_model import formula_of
from tradeoff.model.reasons import reason_frame, row_reasons
from tradeoff.model.summary import summarised
from tradeoff.partitions.lazy import Answer, by_partition
from tradeoff.present.summaries.model import (
    ModelSummary,
)
from tradeoff.present.text.model import model_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class NoClassesError(TradeoffError, AttributeError):
    """Also an AttributeError, so that `hasattr(model, "classes")` answers."""


@dataclass(frozen=True, eq=False, repr=False)
class Model(Shown):
    """One fitted candidate, from `fit`, `Selection.model` or `load`.

    Attributes
    ----------
    family : str
        The family's name.
    params : dict
        The hyperparameters that it was fitted with.
    findings : tuple of Finding
        What to know about the data and the fit.
    details : ModelDetails
        For the package's own use. It may change between releases.

    Examples
    --------
    >>> import tradeoff
    >>> model = tradeoff.fit([0, 1, 2, 3], [1, 3, 5, 7], tradeoff.Polynomial(1))
    >>> model.predict([10]).round(6)
    array([21.])
    >>> model.extrapolated([2, 10])
    array([False,  True])
    """

    family: str
    params: Params
    findings: tuple[Finding, ...]
    details: ModelDetails

    def predict(self, X: Table, *, exposure: PerRow | float | None = None) -> Floats:
        """Predict the target for new rows.

        Parameters
        ----------
        X : frame or array
            Rows with the training features. A frame's columns are matched by name. A Dask frame
            gives a Dask series, and `exposure` may name its column.
        exposure : array or float, optional
            Only for a model that was fitted with one. Left out it is 1, which gives the rate.

        Returns
        -------
        ndarray
            The mean of the target, or the likeliest class; with costs, the class of least expected
            cost. Fitted to the target's logarithm, it is the median, in the target's units. (rows,)
            if the training y was a vector or classes, and otherwise (rows, targets).
        """
        if is_dask(X):
            return self._lazily(self.predict, X, exposure, 1)[0]
        means = self._means(X)
        if (exposures := self._exposure(X, exposure)) is not None:
            means = means * exposures
        return (
            self.classes[self.details.target.decide(means)]
            if self.details.target.classes
            else self._shaped(means)
        )

    @property
    def classes(self) -> NDArray[Any]:
        """The classes in sorted order, as the columns of `predict_proba`."""
        if not self.details.target.classes:
            raise NoClassesError(
                "This model predicts numbers, not classes. Fit it with loss='log' to get "
                "probabilities."
            )
        text = isinstance(self.details.target.classes[0], str)
        return np.array(self.details.target.classes, dtype=object if text else None)

    def predict_proba(self, X: Table) -> Floats:
        """The probability of each class.

        Parameters
        ----------
        X : frame or array
            Rows, as for `predict`.

        Returns
        -------
        ndarray
            (rows, classes), in the order of `classes`.
        """
        classes = self.classes  # refuses a model of numbers
        return by_partition(self._means, X, None, classes) if is_dask(X) else self._means(X)

    def _lazily(self, answer: Answer, X: Any, exposure: Any, parts: int) -> list[Any]:
        """Each of so many `parts` of the answer: a Dask series, or a frame of several targets."""
        target = self.details.target
        names, places = list(target.names), np.arange(parts * len(target.names)).reshape(parts, -1)
        frame = by_partition(answer, X, exposure, places.ravel().tolist())
        each = [
            frame[own].rename(columns=dict(zip(own, names, strict=True))) for own in places.tolist()
        ]
        return [own[names[0]] for own in each] if target.flat or target.classes else each

    def _exposure(self, X: Table, exposure: PerRow | float | None) -> Floats | None:
        """(rows, 1)."""
        if exposure is None:
            return None
        rows = len(self.details.schema.new_table(X))
        return new_exposure(self.details.target, X, exposure, rows)[:, None]

    def _means(self, X: Table) -> Floats:
        """(rows, outputs), in the target's units."""
        return self.details.target.scale.from_fit(self.details.predict_table(X))

    def _shaped(self, values: Floats) -> Floats:
        return values[..., 0] if self.details.target.flat else values

    def _values(self, X: Table) -> Floats:
        return self.details.schema.read(self.details.schema.new_table(X))

    def interval(
        self, X: Table, level: float = 0.9, *, exposure: PerRow | float | None = None
    ) -> tuple[Floats, Floats]:
        """The range in which each new row's target is expected to fall.

        A smooth curve in one feature has the classical t band, unless its residuals speak against
        that: always from `fit`, and from `select` on up to 100 rows at up to 32 values of x. Any
        other interval is built from held-out residuals, so a model from `select` has it and one
        from `fit` does not. It widens for an unseen category, and for an empty cell in a column
        that had few or none. Beyond the training rows it widens as a line's would, which is too
        little if the relation changes there. With weights, the level is a share of the weight.

        It is asymmetric where errors are skewed, and holds only values like the training targets:
        none below 0 or, for a proportion, above 1, and whole numbers for a count. A bound that the
        rows never tested gives way to a prediction beyond it. Classes have `predict_proba` instead.

        Parameters
        ----------
        X : frame or array
            Rows, as for `predict`.
        level : float
            The share of new targets that should fall inside, between 0 and 1.
        exposure : array or float, optional
            As for `predict`. Left out, the interval is that of a row with an exposure of 1.

        Returns
        -------
        low, high : ndarray
            Each in the shape of `predict(X)`.
        """
        check_share("The level of an interval", level)
        if is_dask(X):
            low, high = self._lazily(partial(self._both_ends, level), X, exposure, 2)
            return low, high
        values, rates, exposures = self._for_distribution(X, exposure)
        bounds = self.details.bounds(values, rates, level, exposures)
        low, high = self._shaped(self.details.target.scale.from_fit(bounds))
        return low, high

    def _both_ends(self, level: float, X: Table, exposure: Any = None) -> Floats:
        return np.column_stack(self.interval(X, level, exposure=exposure))

    def quantile(
        self, X: Table, q: float | Sequence[float], exposure: PerRow | float | None = None
    ) -> Floats:
        """The value that each new row's target stays at or below, with the probability `q`.

        It comes from the same distribution as `interval`, and needs what that needs.

        Parameters
        ----------
        X : frame or array
            Rows, as for `predict`.
        q : float or list of float
            Each between 0 and 1. A stock that suffices nine days in ten is the quantile 0.9.
        exposure : array or float, optional
            As for `predict`.

        Returns
        -------
        ndarray
            For one `q`, in the shape of `predict(X)`. A list adds an axis after that of the rows.

        Examples
        --------
        >>> import tradeoff
        >>> readings = [0.1, 2.0, 3.9, 6.1, 8.0, 9.9]
        >>> line = tradeoff.fit([0, 1, 2, 3, 4, 5], readings, tradeoff.Polynomial(1))
        >>> line.quantile([2.5], [0.5, 0.9]).round(2)
        array([[5.  , 5.15]])
        """
        if np.ndim(q) > 1 or not np.size(q):
            raise TradeoffError("q is one share, such as 0.9, or a list of them.")
        shares = [check_share("A quantile's q", each) for each in np.ravel(q).tolist()]
        values, rates, exposures = self._for_distribution(X, exposure)
        found = self.details.quantiles(values, rates, shares, exposures)
        found = self._shaped(self.details.target.scale.from_fit(found))
        return found if np.ndim(q) else found[:, 0]

    def _for_distribution(
        self, X: Table, exposure: PerRow | float | None
    ) -> tuple[Floats, Floats, Floats | None]:
        """The rows' values, their predictions on the scale of the fit, and any exposures."""
        if self.details.target.classes:
            raise TradeoffError(
                "This model predicts classes, which have no interval or quantile. Use the "
                "probability of each (predict_proba), or select with their costs."
            )
        rates = self.details.predict_table(X)
        exposures = self._exposure(X, exposure)
        return self._values(X), rates, None if exposures is None else exposures[:, 0]

    def explain(
        self, X: Table, *, of: Label | None = None, exposure: PerRow | float | None = None
    ) -> pd.DataFrame:
        """Why each row got its prediction: what each of your columns adds to a baseline.

        These are Shapley values, against each column's distribution in training. They are exact
        for an additive model, and sampled where columns act together. They say what the model
        does, and not what causes the target.

        Parameters
        ----------
        X : frame or array
            Rows, as for `predict`.
        of : a class, or the name of a target, optional
            What to explain. For classes it is a probability: by default that of the second of two
            `classes`, or of each row's predicted class if there are more.
        exposure : array or float, optional
            As for `predict`.

        Returns
        -------
        DataFrame
            `baseline`, then a column for each of the training table's. A row adds up to its
            prediction, and `columns.name` says of what. Several targets each have such columns.

        Examples
        --------
        >>> import tradeoff
        >>> rows = {"a": [0, 1, 0, 1], "b": [0, 0, 1, 1]}
        >>> model = tradeoff.fit(rows, [10, 12, 20, 22], tradeoff.Polynomial(1))
        >>> model.explain({"a": 1, "b": 0}).round(6)
        y  baseline    a    b
        0      16.0  1.0 -5.0
        """
        return reason_frame(self.details, X, of, exposure)

    def check(
        self,
        X: Table,
        y: Table | None = None,
        *,
        groups: PerRow | None = None,
        time: PerRow | None = None,
        weights: PerRow | float | None = None,
        exposure: PerRow | float | None = None,
    ) -> ModelCheck:
        """Whether the model has kept its promise on later rows, and whether their inputs shifted.

        Parameters
        ----------
        X : frame or array
            At least 10 rows that the model was not fitted to, as for `predict`. Of a Dask frame a
            sample is checked, and the other arguments name its columns.
        y : array or frame, optional
            Their targets. Without them, the inputs alone are checked.
        groups, time, weights, exposure : array, optional
            As in `select`. Groups and time are also found in X, under the names that they had. A
            model that had weights or an exposure needs them, and 1 says that all rows are alike.

        Returns
        -------
        ModelCheck
            Its `verdict` is "keep", "refit" or "unclear".
        """
        given = {"groups": groups, "time": time, "weights": weights, "exposure": exposure}
        later = sampled_rows(self.details, X, y, given) or later_rows(self.details, X, y, given)
        return run_check(self.details, model_summary(self).name, later)

    def invert(self, y: Table | PerRow | float, level: float = 0.9) -> pd.DataFrame:
        """The x at which a model of one feature predicts each reading, as in a calibration.

        The interval is the set of x whose `interval` holds the reading (Fieller's, for a line). It
        is that of a single reading, and not of a mean of replicates. A curve that clearly rises
        and falls among the standards is refused, and one that only wavers gives a warning.

        Parameters
        ----------
        y : float, array or frame
            The readings, in the target's units. A model with an exposure takes rates. One with
            conditions takes a frame or a dict, with their column beside that of the readings.
        level : float
            The share of intervals that should hold the true x, between 0 and 1.

        Returns
        -------
        DataFrame
            A row for each reading, with the index of a pandas `y`. `x` is NaN for a reading that
            the curve never reaches. `low` or `high` is infinite where the interval is open, or 0
            where x cannot be less; both are NaN if no x fits, or if the model has no intervals.
            `extrapolated` marks a reading that the curve does not reach between the lowest and the
            highest standard.

        Examples
        --------
        >>> import tradeoff
        >>> readings = [0.1, 2.0, 3.9, 6.1, 8.0, 9.9]
        >>> line = tradeoff.fit([0, 1, 2, 3, 4, 5], readings, tradeoff.Polynomial(1))
        >>> line.invert([5, 12]).round(2)
              x   low  high  extrapolated
        0  2.50  2.40  2.60         False
        1  6.04  5.91  6.17          True
        """
        check_share("The level of an interval", level)
        return invert(self.details, y, level)

    def extrapolated(self, X: Table) -> Bools:
        """Which rows have a feature outside its training range, or an unseen category.

        An empty cell counts too, if its column had none in training. So does an unseen weekday,
        month or hour, if the model reads those. With `time`, a date is flagged only if it lies
        further ahead than any that was tested.

        Parameters
        ----------
        X : frame or array
            Rows, as for `predict`.

        Returns
        -------
        ndarray of bool
            One for each row.
        """
        return self.details.extrapolated(self._values(X))

    @property
    def coefficients(self) -> pd.Series | pd.DataFrame:
        """A polynomial, ridge, lasso or curve model's coefficients, in the data's own units.

        A series indexed by term (the intercept, then rising powers), or a frame with a column for
        each of several targets. Dates count days from 1970, and a category's first level is its
        zero. A curve's are indexed by the names of its parameters, as `km[treated]` for a
        condition's own. Other families have no such attribute.

        For counts and amounts they add up to the logarithm of the mean. For classes they add up to
        the log odds against the first, with a column for each other class if there are several.
        With `log_y` they add up to the target's natural logarithm, and with `log_x` a term such as
        `log(x)` is a natural logarithm too.
        """
        return parameters.coefficients(self.details, self.family)

    @property
    def standard_errors(self) -> pd.Series | pd.DataFrame:
        """The standard errors of `coefficients`, in the same shape.

        Curves have them, and polynomials and lines without a penalty, if the rows are independent.
        A curve's parameter has NaN if it is on a bound or the data leave it free, and 0 if fixed.
        """
        return parameters.standard_errors(self.details, self.family)

    def estimate(self, expression: str, level: float = 0.9, *, of: str | None = None) -> Estimate:
        """A curve's parameter, or a formula of its parameters, with its profile interval.

        The interval holds every value at which the best fit is not clearly worse. It takes the
        curve's shape to be right, and the parameters that you shared to be the same. It does not
        rely on what `select` chose to share, so "km[a]/km[b]" can be asked even if that was `km`.

        Parameters
        ----------
        expression : str
            Such as "ec50", "log(2)/rate" or, with conditions, "km[treated]/km[untreated]".
        level : float
            The share of such intervals that should hold the true value, between 0 and 1.
        of : str, optional
            Which of several targets is meant.

        Returns
        -------
        Estimate
            An end that the data do not set is infinite, or 0 for what cannot pass 0.

        Examples
        --------
        >>> import tradeoff
        >>> hours, left = [0, 1, 2, 4, 8], [101, 79, 64, 41, 16]
        >>> decay = tradeoff.fit(hours, left, tradeoff.Curve("a*exp(-rate*x)"))
        >>> f"{decay.estimate('log(2)/rate'):.2f}"
        '3.05 (2.93 to 3.17)'
        """
        return estimate(self.details, expression, check_share("An interval's level", level), of)

    @property
    def differences(self) -> pd.DataFrame:
        """For each of a curve's parameters, the F test of "the same in all conditions".

        A frame by parameter, with `f`, `df`, `residual_df` and `p`. A small `p` says that the
        conditions differ in it. Each test takes as shared only the other parameters that you listed
        in `shared`, so what `select` chose to share changes no test.
        """
        return differences_frame(self.details)

    def formula(self, style: str = "text") -> str:
        """A polynomial, ridge, lasso or curve model, written out.

        Parameters
        ----------
        style : {"text", "python", "excel"}
            The text adds the coefficients' standard errors if there is no penalty. "python" gives
            the source of a function. The Excel formula reads row 2, with the columns of X in order
            from A. A category that the model never saw raises an error in Python and gives #N/A
            in Excel. For classes it gives each one's probability, and with an exposure the rate.

        Returns
        -------
        str
            The formula.
        """
        one_of("style", style, STYLES)
        parameters.need_coefficients(self.details, self.family)
        return str(getattr(formula_of(self.details), style)())

    def save(self, path: PathLike) -> None:
        """Write the model to one file, for `load`.

        It warns if the file holds training rows, as that of a named kernel or of neighbours does.

        Parameters
        ----------
        path : str or path
            The file to write. If writing fails, an earlier file of that name is left whole.
        """
        more, parts = saving.entries(self.details)
        in_parts = "findings", "log_x"
        summary = {name: value for name, value in self.to_dict().items() if name not in in_parts}
        storage.write(path, summary | more, parts | {"findings": self.findings})

    def plot(
        self,
        kind: str = "all",
        ax: "Axes | Sequence[Axes] | None" = None,
        *,
        row: Table | None = None,
        of: Label | None = None,
        exposure: PerRow | float | None = None,
    ) -> "Figure":
        """Draw the prediction along each feature, with the others at their typical values.

        It shows the first target. Classes are drawn as probabilities, and a model with an exposure
        as rates. A smooth curve in one feature is drawn over its rows, unless it was loaded.

        Parameters
        ----------
        kind : "all", "fit", the name of a feature, "residuals", "normal", "recovery" or "checks"
            "all" is a panel for each of the strongest features, up to nine, and "fit" the
            strongest alone. The rest are for a smooth curve in one feature, and need its rows,
            which a loaded model lacks: the residuals against x, their normal plot, each standard's
            recovery, and all of those beside the curve over the data.
        ax : matplotlib.axes.Axes, or a list of them, optional
            Where to draw, with an axes for each panel.
        row : frame, series or dict, optional
            Draw this one row's reasons instead, as steps from the baseline to its prediction.
        of, exposure : optional
            For that row, as in `explain`.

        Returns
        -------
        matplotlib.figure.Figure
            That of `ax`, or else a new one; pyplot is not involved.
        """
        from tradeoff.present.plots.checks import model_figure
        from tradeoff.present.plots.reasons import reasons_figure

        if row is not None:
            one_of("plot of a row", kind, ["all", "explain"])
            return reasons_figure(row_reasons(self.details, row, of, exposure), ax)
        if of is not None or exposure is not None:
            raise TradeoffError("A plot of reasons needs its row, as in plot(row=X.iloc[0]).")
        return model_figure(model_summary(self), kind, ax)

    @cached_property
    def _checks(self) -> dict[str, Any] | None:
        return check_facts(self.details)

    def to_dict(self) -> dict[str, Any]:
        """The `family`, `params`, `rows`, `targets` and `findings`, in plain JSON types.

        A model of classes, counts or amounts also has its `loss`, `classes` and `exposure`.
        `costs` (one for each class), `log_x` (the columns), `log_y` and `weights` (the rule) are
        there if they were used.
        A smooth curve in one feature has `checks`: lack of fit, outliers and recovery.
        """
        facts = {"family": self.family, "params": self.params, "rows": self.details.rows}
        target, schema = self.details.target, self.details.schema
        if not target.squared:
            facts |= {
                "loss": target.loss.name,
                "classes": target.classes or None,
                "exposure": target.scale.exposed or None,
            }
        optional = {
            "log_x": [schema.names[index] for index in schema.logged],
            "costs": target.costs,
            "log_y": target.scale.log,
            "weights": target.scale.rule,
            "checks": self._checks,
        }
        facts |= {name: value for name, value in optional.items() if value}
        return dict(plain(facts | {"targets": target.names, "findings": self.findings}))

    def _repr_html_(self) -> str:
        from tradeoff.present.report.notebook import model_html

        return model_html(model_summary(self))

    def __str__(self) -> str:
        return model_text(model_summary(self))


def model_summary(model: Model) -> ModelSummary:
    in_words = blend_name if isinstance(model.details.predictor, BlendPredictor) else model_name
    name = in_words(model.family, plain(model.params))
    return summarised(model.details, name, model.findings, model._checks)  # noqa: SLF001 (its module)


def check_share(what: str, share: float) -> float:
    if not 0 < real_number(what, share) < 1:
        raise TradeoffError(f"{what} is a share such as 0.9, not {share}.")
    return share
