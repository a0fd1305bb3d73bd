"""The fitted model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tradeoff.base.errors import TradeoffError, one_of, real_number
from tradeoff.base.files import PathLike
from tradeoff.base.findings import Finding
from tradeoff.base.plain import plain
from tradeoff.base.types import Bools, Floats, Params
from tradeoff.data.dataset import Dataset
from tradeoff.data.encoding import Encoder
from tradeoff.data.schema import Schema
from tradeoff.families.basis import LinearPredictor
from tradeoff.families.monomials import NewtonBasis
from tradeoff.families.path import Predictor
from tradeoff.model import storage
from tradeoff.model.coefficients import Expansion, LeastSquares, expand, term_name
from tradeoff.model.effects import typical_effects
from tradeoff.model.extent import Extent
from tradeoff.model.formula import STYLES, Formula
from tradeoff.model.spread import Spread
from tradeoff.views.shown import Shown
from tradeoff.views.text import model_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Spreads = tuple[Spread, ...]  # one for each target


class NoCoefficientsError(TradeoffError, AttributeError):
    """Also an AttributeError, so that `hasattr(model, "coefficients")` answers."""


@dataclass(frozen=True, eq=False, repr=False)
class Model(Shown):
    """One fitted candidate: its `family`'s name and its `params`."""

    family: str
    params: Params
    findings: tuple[Finding, ...]
    _predictor: Predictor
    _schema: Schema
    _encoder: Encoder | None  # None if the predictor reads the caller's columns as given
    _extent: Extent
    _targets: tuple[str, ...]
    _flat: bool
    _rows: int
    _exact: LeastSquares | Expansion | None = None  # an expansion once it has been saved
    _calibration: Spreads | Callable[[], Spreads] | None = None

    def predict(self, X: Any) -> Floats:
        """Predictions in the shape of the training y. A frame's columns are matched by name."""
        table = self._schema.new_table(X)
        if self._encoder:
            predictions = self._predict_values(self._schema.read(table))
        else:
            predictions = self._predict_as_given(table)
        if not np.isfinite(predictions).all():
            raise TradeoffError(
                f"The prediction for row {np.argwhere(~np.isfinite(predictions))[0, 0] + 1} is not "
                "a finite number. Check that row for a value far outside the training data."
            )
        return self._shaped(predictions)

    def _predict_values(self, values: Floats) -> Floats:
        assert self._encoder
        with np.errstate(over="ignore", invalid="ignore"):
            return self._predictor.predict(self._encoder.encode(values))

    def _predict_as_given(self, table: Any) -> Floats:
        if not len(table):
            return np.empty((0, len(self._targets)))
        try:
            return self._predictor.predict(self._schema.arranged(table))
        except Exception as error:  # the user's estimator may raise anything
            raise TradeoffError(f"{self.family} cannot predict these rows: {error}") from error

    def _predict_rows(self, rows: Dataset) -> Floats:
        """For rows of the dataset that it was fitted on, (rows, targets)."""
        return (
            self._predict_values(rows.values)
            if self._encoder
            else self._predictor.predict(rows.as_given())
        )

    def _shaped(self, values: Floats) -> Floats:
        return values[:, 0] if self._flat else values

    @cached_property
    def _spreads(self) -> Spreads | None:
        return self._calibration() if callable(self._calibration) else self._calibration

    def _half_widths(self, values: Floats, predictions: Floats, level: float = 0.9) -> Floats:
        if not self._spreads:
            raise TradeoffError(
                "Intervals are built from held-out residuals, which fit does not have. Use the "
                "model from select, with the same family."
            )
        pairs = zip(self._spreads, predictions.T, strict=True)
        return np.column_stack([spread.half_widths(values, own, level) for spread, own in pairs])

    def interval(self, X: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """`low, high`, between which this share of new targets falls, unless extrapolated."""
        if not 0 < real_number("level", level) < 1:
            raise TradeoffError(f"The level of an interval is a share such as 0.9, not {level}.")
        centres = self.predict(X).reshape(-1, len(self._targets))
        widths = self._half_widths(self._schema.read(self._schema.new_table(X)), centres, level)
        return self._shaped(centres - widths), self._shaped(centres + widths)

    def extrapolated(self, X: Any) -> Bools:
        """Which rows have a feature outside its training range, or an unseen category."""
        return np.asarray(
            self._extent.outside(self._schema.read(self._schema.new_table(X))).any(axis=1)
        )

    def _polynomial(self) -> tuple[LinearPredictor, Encoder]:
        fitted = self._predictor
        if not (isinstance(fitted, LinearPredictor) and isinstance(fitted.basis, NewtonBasis)):
            raise NoCoefficientsError(
                "Only polynomial and ridge models have coefficients and a formula, and this one "
                f"is {self.family}. Select among those families to get one."
            )
        assert self._encoder
        return fitted, self._encoder

    @cached_property
    def _expansion(self) -> Expansion:
        exact = self._exact
        return exact if isinstance(exact, Expansion) else expand(*self._polynomial(), exact)

    @property
    def coefficients(self) -> pd.Series | pd.DataFrame:
        """In the data's own units: the intercept, then rising powers. A column for each target if
        there are several. Dates count days from 1970, and a category's first level is its zero.
        """
        names = self._polynomial()[1].names
        index = [term_name(term, names) for term in self._expansion.terms]
        table = pd.DataFrame(self._expansion.values.copy(), index, list(self._targets))
        return table.iloc[:, 0] if len(self._targets) == 1 else table

    def formula(self, style: str = "text") -> str:
        """A polynomial or ridge model as "text", as a "python" function, or for "excel".

        The text adds the coefficients' standard errors if there is no penalty. The Excel formula
        reads row 2, with the columns of X in order from A. A category that the model never saw
        raises an error in Python and gives #N/A in Excel.
        """
        one_of("style", style, STYLES)
        return str(getattr(self._formula(), style)())

    def _formula(self) -> Formula:
        return Formula.of(*self._polynomial(), self._extent, self._expansion, self._targets)

    def save(self, path: PathLike) -> None:
        """Write the model to one file, for `load`. A failure leaves an earlier file whole."""
        parts = {
            "findings": self.findings,
            "predictor": self._predictor,
            "encoder": self._encoder,
            "schema": None if self._encoder else self._schema,
            "extent": self._extent,
            "expansion": self._expansion if hasattr(self, "coefficients") else None,
            "spreads": self._spreads,
        }
        summary = {name: value for name, value in self.to_dict().items() if name != "findings"}
        storage.write(path, summary | {"flat": self._flat}, parts)

    def plot(self) -> "Figure":
        """The prediction along each feature, with the others at their typical values."""
        from tradeoff.views.plots.comparison import figure_of
        from tradeoff.views.plots.fit import effect_panel

        band = self.interval if self._spreads else None
        effects = typical_effects(self._schema, self._extent, self._targets[0], self.predict, band)
        return figure_of([effect_panel(effect) for effect in effects])

    def to_dict(self) -> dict[str, Any]:
        """What the model is, in plain JSON types."""
        facts = {"family": self.family, "params": self.params, "rows": self._rows}
        return dict(plain(facts | {"targets": self._targets, "findings": self.findings}))

    def __str__(self) -> str:
        return model_text(self.to_dict())


def load(path: PathLike, *, trusted: bool | Sequence[str] | None = None) -> Model:
    """Read a saved model. No code from the file runs.

    A model of your own estimator loads only with `trusted`: the names of its types, which the error
    lists, or True for all of them.
    """
    return storage.read(path, trusted, _rebuilt)


def _rebuilt(summary: dict[str, Any], parts: dict[str, Any]) -> Model:
    """The model, after a trial of everything that it can do."""
    encoder = parts["encoder"]
    model = Model(
        str(summary["family"]),
        dict(summary["params"]),
        parts["findings"],
        parts["predictor"],
        encoder.schema if encoder else parts["schema"],
        encoder,
        parts["extent"],
        tuple(summary["targets"]),
        bool(summary["flat"]),
        int(summary["rows"]),
        parts["expansion"],
        parts["spreads"],
    )
    rows = np.array([model._extent.lows, model._extent.highs, model._extent.typical])
    model._schema.read(model._schema.table(rows))
    trial = model._predict_values(rows) if encoder else np.zeros((3, len(model._targets)))
    trial = trial + model._half_widths(rows, trial) if model._spreads else trial
    if trial.shape != (3, len(model._targets)) or not np.isfinite(trial).all():
        raise ValueError("its parts do not fit together")
    str(model), getattr(model, "coefficients", None)
    return model
