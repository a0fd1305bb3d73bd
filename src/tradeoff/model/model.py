"""The fitted model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tradeoff.base.arrays import Bools, Floats, Params
from tradeoff.base.errors import TradeoffError, one_of, real_number
from tradeoff.base.files import PathLike
from tradeoff.base.findings import Finding
from tradeoff.base.inputs import PerRow, Table
from tradeoff.base.plain import plain
from tradeoff.base.shown import Shown
from tradeoff.base.words import model_name
from tradeoff.data.encoding import Encoder
from tradeoff.data.intake import new_exposure
from tradeoff.families.curve.predictor import CurvePredictor
from tradeoff.families.linear.basis import LinearPredictor
from tradeoff.losses.catalogue import as_loss
from tradeoff.model import storage
from tradeoff.model.coefficients import Expansion, expand, linear_part, term_name
from tradeoff.model.curve_formula import CurveFormula
from tradeoff.model.details import ModelDetails
from tradeoff.model.effects import typical_effects
from tradeoff.model.formula import STYLES, Formula
from tradeoff.model.inverse import invert
from tradeoff.model.link_scale import LinkScale
from tradeoff.model.log_formula import LogFormula
from tradeoff.model.parameters import curve_coefficients, standard_errors
from tradeoff.model.printed import is_short_polynomial, parameter_rows
from tradeoff.model.recovery import check_exhibits, check_facts
from tradeoff.present.model_text import model_text
from tradeoff.present.summaries.checks import Checks
from tradeoff.present.summaries.model import (
    ModelSummary,
    Parameter,
    Problem,
    Residuals,
    Scatter,
    ShortFormula,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class NoCoefficientsError(TradeoffError, AttributeError):
    """Also an AttributeError, so that `hasattr(model, "coefficients")` answers."""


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
            Rows with the training features. A frame's columns are matched by name.
        exposure : array or float, optional
            Only for a model that was fitted with one. Left out it is 1, which gives the rate.

        Returns
        -------
        ndarray
            The mean of the target, or the likeliest class. Fitted to the target's logarithm, it is
            the median, in the target's units. (rows,) if the training y was a vector or classes,
            and otherwise (rows, targets).
        """
        means = self._means(X)
        if exposure is not None:
            means = means * self._exposure(X, exposure, len(means))
        return self.classes[means.argmax(axis=1)] if self.details.classes else self._shaped(means)

    @property
    def classes(self) -> NDArray[Any]:
        """The classes in sorted order, as the columns of `predict_proba`."""
        if not self.details.classes:
            raise NoClassesError(
                "This model predicts numbers, not classes. Fit it with loss='log' to get "
                "probabilities."
            )
        text = isinstance(self.details.classes[0], str)
        return np.array(self.details.classes, dtype=object if text else None)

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
        self.classes  # noqa: B018 (refuses a model of numbers)
        return self._means(X)

    def _exposure(self, X: Table, exposure: PerRow | float, rows: int) -> Floats:
        if not self.details.exposed:
            raise TradeoffError("This model was fitted without an exposure, so it takes none.")
        return new_exposure(X, exposure, rows)[:, None]

    def _means(self, X: Table) -> Floats:
        """(rows, outputs), in the target's units."""
        return self.details.in_own_units(self._fitted(X))

    def _fitted(self, X: Table) -> Floats:
        """The same on the scale of the fit."""
        details = self.details
        table = details.schema.new_table(X)
        if details.encoder:
            predictions = details.predict_values(details.schema.read(table))
        else:
            predictions = self._predict_as_given(table)
        finite = np.isfinite(details.in_own_units(predictions))
        if not finite.all():
            raise TradeoffError(
                f"The prediction for row {np.argwhere(~finite)[0, 0] + 1} is not "
                "a finite number. Check that row for a value far outside the training data."
            )
        return predictions

    def _predict_as_given(self, table: Any) -> Floats:
        if not len(table):
            return np.empty((0, self.details.outputs))
        if self.details.schema.logged:
            self.details.schema.read(table)  # refuses a cell that has no logarithm
        try:
            return self.details.predictor.predict(self.details.schema.arranged(table))
        except Exception as error:  # the user's estimator may raise anything
            raise TradeoffError(f"{self.family} cannot predict these rows: {error}") from error

    def _shaped(self, values: Floats) -> Floats:
        return values[:, 0] if self.details.flat else values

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
        that had few or none. It does not hold for a feature outside its training range.

        It is asymmetric where errors are skewed, and holds only values like the training targets:
        none below 0 or, for a proportion, above 1, and whole numbers for a count. Classes have
        `predict_proba` instead.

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
        if self.details.classes:
            raise TradeoffError(
                "This model predicts classes, which have no interval. Use predict_proba for the "
                "probability of each."
            )
        _check_level(level)
        rates = self._fitted(X)
        exposures = None if exposure is None else self._exposure(X, exposure, len(rates))[:, 0]
        bounds = self.details.bounds(self._values(X), rates, level, exposures)
        low, high = self.details.in_own_units(bounds)
        return self._shaped(low), self._shaped(high)

    def invert(self, y: PerRow | float, level: float = 0.9) -> pd.DataFrame:
        """The x at which a model of one feature predicts each reading, as in a calibration.

        The interval is the set of x whose `interval` holds the reading (Fieller's, for a line). It
        is that of a single reading, and not of a mean of replicates. A curve that clearly rises
        and falls among the standards is refused, and one that only wavers gives a warning.

        Parameters
        ----------
        y : float or array
            The readings, in the target's units. A model with an exposure takes rates.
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
        _check_level(level)
        return invert(self.details, y, level)

    def extrapolated(self, X: Table) -> Bools:
        """Which rows have a feature outside its training range, or an unseen category.

        An empty cell counts too, if its column had none in training. So does an unseen weekday,
        month or hour, if the model reads those.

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
    def _is_polynomial(self) -> bool:
        return linear_part(self.details.predictor, bool(self.details.classes)) is not None

    def _polynomial(self) -> tuple[LinearPredictor, Encoder]:
        fitted = linear_part(self.details.predictor, bool(self.details.classes))
        if fitted is None:
            raise NoCoefficientsError(
                "Only polynomial, ridge, lasso and curve models have coefficients and a formula, "
                f"and this one is {self.family}. Select among those families to get one."
            )
        assert self.details.encoder
        return fitted, self.details.encoder

    @cached_property
    def _expansion(self) -> Expansion:
        exact = self.details.exact
        return exact if isinstance(exact, Expansion) else expand(*self._polynomial(), exact)

    @property
    def coefficients(self) -> pd.Series | pd.DataFrame:
        """A polynomial, ridge, lasso or curve model's coefficients, in the data's own units.

        A series indexed by term (the intercept, then rising powers), or a frame with a column for
        each of several targets. Dates count days from 1970, and a category's first level is its
        zero. A curve's are indexed by the names of its parameters. Other families have no such
        attribute.

        For counts and amounts they add up to the logarithm of the mean. For classes they add up to
        the log odds against the first, with a column for each other class if there are several.
        With `log_y` they add up to the target's natural logarithm, and with `log_x` a term such as
        `log(x)` is a natural logarithm too.
        """
        if isinstance(self.details.predictor, CurvePredictor):
            return curve_coefficients(self.details.predictor, self.details.targets)
        names = self._polynomial()[1].names
        index = [term_name(term, names) for term in self._expansion.terms]
        details, link = self.details, _link_scale(self.details)
        columns = pd.Index(link.names if link else details.targets)
        if len(details.classes) > 2:
            columns = pd.Index(details.classes[1:], name=f"log odds against {details.classes[0]!r}")
        table = pd.DataFrame(self._expansion.values.copy(), index, columns)
        return table.iloc[:, 0] if len(columns) == 1 else table

    @property
    def standard_errors(self) -> pd.Series | pd.DataFrame:
        """The standard errors of `coefficients`, in the same shape.

        Curves have them, and polynomials and lines without a penalty, if the rows are independent.
        A curve's parameter has NaN if it is on a bound or the data leave it free, and 0 if fixed.
        """
        source = self._expansion if self._is_polynomial else self.details.predictor
        return standard_errors(source, self.family, lambda: self.coefficients)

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
        return str(getattr(formula_of(self), style)())

    def save(self, path: PathLike) -> None:
        """Write the model to one file, for `load`.

        It warns if the file holds training rows, as that of a named kernel or of neighbours does.

        Parameters
        ----------
        path : str or path
            The file to write. If writing fails, an earlier file of that name is left whole.
        """
        parts = {
            "findings": self.findings,
            "predictor": self.details.predictor,
            "encoder": self.details.encoder,
            "schema": None if self.details.encoder else self.details.schema,
            "extent": self.details.extent,
            "expansion": self._expansion if self._is_polynomial else None,
            "spreads": self.details.error_sizes if self.details.calibration else None,
            "blanks": self.details.blank_sizes,
            "supports": self.details.supports,
        }
        in_parts = "findings", "log_x"
        summary = {name: value for name, value in self.to_dict().items() if name not in in_parts}
        summary |= {"flat": self.details.flat, "exposure_name": self.details.exposure_name or None}
        storage.write(path, summary, parts, self.details.own_calibration)

    def plot(self, kind: str = "all", ax: "Axes | Sequence[Axes] | None" = None) -> "Figure":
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

        Returns
        -------
        matplotlib.figure.Figure
            That of `ax`, or else a new one; pyplot is not involved.
        """
        from tradeoff.present.plots.checks import model_figure

        return model_figure(model_summary(self), kind, ax)

    @cached_property
    def _checks(self) -> dict[str, Any] | None:
        return check_facts(self.details)

    def to_dict(self) -> dict[str, Any]:
        """The `family`, `params`, `rows`, `targets` and `findings`, in plain JSON types.

        A model of classes, counts or amounts also has its `loss`, `classes` and `exposure`.
        `log_x` (the columns), `log_y` and `weights` (the rule) are there if they were used.
        A smooth curve in one feature has `checks`: lack of fit, outliers and recovery.
        """
        facts = {"family": self.family, "params": self.params, "rows": self.details.rows}
        if self.details.loss.linked:
            facts |= {
                "loss": self.details.loss.name,
                "classes": self.details.classes or None,
                "exposure": self.details.exposed or None,
            }
        schema = self.details.schema
        optional = {
            "log_x": [schema.names[index] for index in schema.logged],
            "log_y": self.details.log_y,
            "weights": self.details.weighting,
            "checks": self._checks,
        }
        facts |= {name: value for name, value in optional.items() if value}
        return dict(plain(facts | {"targets": self.details.targets, "findings": self.findings}))

    def _repr_html_(self) -> str:
        from tradeoff.present.report.notebook import model_html

        return model_html(model_summary(self))

    def __str__(self) -> str:
        return model_text(model_summary(self))


def formula_of(model: Model) -> Formula | CurveFormula:
    """The formula of a model that has one, ready to be written in any notation."""
    details = model.details
    if isinstance(curve := details.predictor, CurvePredictor):
        assert details.encoder
        return CurveFormula(curve, details.encoder, details.targets, details.exposed, details.log_y)
    polynomial, expansion = model._polynomial(), model._expansion  # noqa: SLF001 (its own module)
    kind = LogFormula if details.schema.logged else Formula
    return kind.of(*polynomial, details.extent, expansion, details.targets, _link_scale(details))


def model_summary(model: Model) -> ModelSummary:
    details, schema = model.details, model.details.schema
    entry, fitted = model._checks, model._fitted  # noqa: SLF001 (its own module)
    checks = Checks.read(entry) if entry else None

    def residuals() -> Residuals:
        review, fit, _ = check_exhibits(details)
        assert checks
        against_x = Scatter(review.x, review.scores, review.rows)
        return Residuals(against_x, Scatter(*review.normal_plot()), fit, checks)

    return ModelSummary(
        name=model_name(model.family, plain(model.params)),
        problem=Problem(
            targets=list(details.targets),
            classes=plain(details.classes),
            features=list(schema.names),
            rows=details.rows,
            loss=details.loss,
            exposure=details.exposed,
            log_x=[schema.names[index] for index in schema.logged],
            log_y=details.log_y,
            weight_rule=details.weighting,
        ),
        formula=_short_formula(model),
        checks=checks,
        findings=model.findings,
        coefficients=lambda: getattr(model, "coefficients", None),
        effects=lambda only: typical_effects(details, fitted, only),
        residuals=residuals,
    )


def _short_formula(model: Model) -> ShortFormula | None:
    text = None
    if isinstance(model.details.predictor, CurvePredictor):
        text = cast(CurveFormula, formula_of(model)).in_symbols()
    elif is_short_polynomial(model.details):
        with suppress(TradeoffError):  # written out, it would lose its digits
            text = model.formula().split("\n\n")[0]
    if not text:
        return None
    rows = parameter_rows(model.coefficients, getattr(model, "standard_errors", None))
    return ShortFormula(text, [Parameter(**row) for row in plain(rows)])


def _check_level(level: float) -> None:
    if not 0 < real_number("level", level) < 1:
        raise TradeoffError(f"The level of an interval is a share such as 0.9, not {level}.")


def _link_scale(details: ModelDetails) -> LinkScale | None:
    if not (details.loss.linked or details.log_y):
        return None
    return LinkScale(details.targets, details.classes, details.exposed, details.log_y)


def load(path: PathLike, *, trusted: bool | Sequence[str] | None = None) -> Model:
    """Read a saved model. No code from the file runs.

    Parameters
    ----------
    path : str or path
        A file written by `Model.save`.
    trusted : bool or list of str, optional
        Needed only for a model of your own estimator: the names of the types that may be loaded,
        which the error lists, or True for all of them.

    Returns
    -------
    Model
        It predicts as the saved one did.

    Examples
    --------
    >>> import tempfile, tradeoff
    >>> model = tradeoff.fit([0, 1, 2, 3], [1, 3, 5, 7], tradeoff.Polynomial(1))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     model.save(f"{folder}/line.model")
    ...     tradeoff.load(f"{folder}/line.model").predict([10]).round(6)
    array([21.])
    """
    return storage.read(path, trusted, _rebuilt)


def _rebuilt(summary: dict[str, Any], parts: dict[str, Any]) -> Model:
    encoder = parts["encoder"]
    details = ModelDetails(
        predictor=parts["predictor"],
        schema=encoder.schema if encoder else parts["schema"],
        encoder=encoder,
        extent=parts["extent"],
        targets=tuple(summary["targets"]),
        flat=bool(summary["flat"]),
        rows=int(summary["rows"]),
        loss=as_loss(summary["loss"]),
        classes=tuple(summary["classes"] or ()),
        exposed=bool(summary["exposure"]),
        exposure_name=str(summary["exposure_name"] or ""),
        exact=parts["expansion"],
        calibration=parts["spreads"],
        blank_calibration=parts["blanks"],
        supports=parts["supports"],
        log_y=bool(summary["log_y"]),
        weighting=str(summary["weights"] or ""),
        own_calibration=parts[storage.OWN_SPREADS],
        saved_checks=summary[storage.CHECKS],
    )
    model = Model(str(summary["family"]), dict(summary["params"]), parts["findings"], details)
    _try_out(model)
    return model


def _try_out(model: Model) -> None:
    """Use each part once, so that a damaged file fails when it is loaded and not later."""
    details = model.details
    rows = np.array([details.extent.lows, details.extent.highs, details.extent.typical])
    shape = len(rows), details.outputs
    details.schema.read(details.schema.table(rows))
    trial = details.predict_values(rows) if details.encoder else np.zeros(shape)
    if details.error_sizes:
        for values in (rows, np.full_like(rows, np.nan)):
            if not np.isfinite(details.bounds(values, trial)).all():
                raise ValueError("its intervals are not finite")
    if trial.shape != shape or not np.isfinite(trial).all():
        raise ValueError("its parts do not fit together")
    str(model)
    getattr(model, "coefficients", None)
