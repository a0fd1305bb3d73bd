"""The parts of a fitted model, and what other packages compute from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tradeoff.base.arrays import Bools, Floats
from tradeoff.base.deferred import Deferred, resolved
from tradeoff.base.errors import TradeoffError
from tradeoff.base.inputs import Table
from tradeoff.base.message import Message, Row
from tradeoff.data.columns.column import UNSEEN
from tradeoff.data.columns.schema import Schema
from tradeoff.data.dataset import NO_ROLES, Dataset, Roles
from tradeoff.data.encoding.encoder import EMPTY, Encoder
from tradeoff.data.logs import take_logs
from tradeoff.data.target import Target
from tradeoff.families.curve.conditions.predictor import ConditionCurves
from tradeoff.families.path import Predictor
from tradeoff.model.coefficients import CoefficientCovariance, Expansion, expand, linear_part
from tradeoff.model.extent import Extent
from tradeoff.model.inference import Inference
from tradeoff.model.predictive.distribution import Predictive
from tradeoff.model.predictive.scale import PredictedRows
from tradeoff.model.review import Review
from tradeoff.scoring.promise import Promise

_ROWS_AT_ONCE = 2**16

Distributions = tuple[Predictive, ...]  # one for each target


@dataclass(frozen=True, eq=False, repr=False)
class ModelDetails:
    """What a `Model` is made of. Predictions here are always (rows, targets).

    Values and predictions are on the scales that it was fitted on, which may be logarithms.
    """

    predictor: Predictor
    schema: Schema  # the columns of the training table
    encoder: Encoder | None  # None if the predictor reads the caller's columns as given
    extent: Extent  # the range of each feature in training
    target: Target
    rows: int  # how many it was fitted to
    # What coefficients and their errors come from. A loaded model has only the expansion.
    exact: CoefficientCovariance | Expansion | None = None
    predictive: Distributions | Deferred[Distributions] | None = None  # `fit` seldom has them
    review: Review | None = None  # of a smooth curve in one feature; its rows are not saved
    saved_checks: dict[str, Any] | None = None  # what a file says of the review
    roles: Roles = NO_ROLES
    promise: Promise | None = None  # only from `select`, with outer folds
    inference: Inference | None = None  # of a curve; not in a file of format 1 or 2

    @cached_property
    def expansion(self) -> Expansion | None:
        """The coefficients of a polynomial, ridge or lasso model."""
        fitted = linear_part(self.predictor, bool(self.target.classes))
        if fitted is None or self.encoder is None:
            return None
        exact = self.exact
        return exact if isinstance(exact, Expansion) else expand(fitted, self.encoder, exact)

    def predict_table(self, X: Table) -> Floats:
        """For the caller's new rows."""
        table = self.schema.new_table(X)
        self.schema.refuse_new_conditions(table)
        if self.encoder:
            predictions = self.predict_values(self.schema.read(table))
        else:
            predictions = self.predict_as_given(table)
        finite = np.isfinite(self.target.scale.from_fit(predictions))
        if not finite.all():
            row = Row(np.argwhere(~finite)[0, 0] + 1)
            advice = "Check that row for a value far outside the training data."
            raise TradeoffError(
                Message("The prediction for row ", row, f" is not a finite number. {advice}")
            )
        return predictions

    def predict_as_given(self, table: Any) -> Floats:
        if not len(table):
            return np.empty((0, self.target.outputs))
        if self.schema.logged:
            self.schema.read(table)  # refuses a cell that has no logarithm
        try:
            return self.predictor.predict(self.schema.arranged(table))
        except Exception as error:  # the user's estimator may raise anything
            raise TradeoffError(f"Your estimator cannot predict these rows: {error}") from error

    def predict_values(self, values: Floats) -> Floats:
        """For rows that the schema has read into numbers."""
        if not self.encoder:
            return self.predictor.predict(self.schema.arranged(self.schema.table(values)))
        # In blocks, since encoding and scaling copy the rows several times.
        some = np.array_split(values, 1 + len(values) // _ROWS_AT_ONCE)
        with np.errstate(over="ignore", invalid="ignore"):
            return np.concatenate([self.predictor.predict(self.encoder.encode(v)) for v in some])

    def predict_rows(self, rows: Dataset) -> Floats:
        """For rows of the dataset that the model was chosen on, and on the scale of its `y`."""
        if not self.encoder:
            return self.predictor.predict(rows.as_given())
        predictions = self.predict_values(take_logs(rows, self.schema.logged, False).values)
        return predictions if rows.target.scale.log else self.target.scale.from_fit(predictions)

    def on_own_scales(self, rows: Dataset) -> Dataset:
        """Such rows with the logarithms that the model's family took, if it took any."""
        return take_logs(rows, self.schema.logged, self.target.scale.log)

    def unknown_row(self) -> Floats:
        """The values of a row in which every cell is empty or unseen."""
        return np.array([UNSEEN if c.kind == "category" else np.nan for c in self.schema.columns])

    def new_blanks(self, values: Floats) -> Bools:
        """Which cells are empty in a column that had no empty cell in training, (rows, columns)."""
        columns = np.arange(len(self.schema.columns))
        if self.encoder:
            complete = ~np.isin(columns, self.encoder.sources[self.encoder.roles == EMPTY])
        else:
            complete = np.isin(columns, self.extent.complete)
        return np.asarray(np.isnan(values) & complete)

    def unseen(self, values: Floats) -> Bools:
        """Which cells hold a category, weekday, month or hour that no training row had."""
        unseen = self.schema.categories & (values == UNSEEN)
        return np.asarray(unseen | self.encoder.unseen_times(values) if self.encoder else unseen)

    @cached_property
    def ranges(self) -> Floats:
        """The lows and highs of each condition's rows, (2, conditions, columns)."""
        place, curves = self.schema.conditions, self.predictor
        count = 1 if place is None else len(self.schema.columns[place].levels)
        ranges = np.array([[self.extent.lows], [self.extent.highs]]).repeat(count, axis=1)
        if isinstance(curves, ConditionCurves) and self.encoder:
            ranges[:, :, self.encoder.sources[curves.columns]] = curves.lows, curves.highs
        return ranges

    def outside(self, values: Floats) -> Bools:
        """Which cells are unseen, or beyond their column's range in their own condition."""
        place = self.schema.conditions
        lows, highs = self.ranges[:, 0 if place is None else values[:, place].astype(int)]
        beyond = (values < lows) | (values > highs + self.extent.ahead)
        return np.asarray(beyond | self.unseen(values))

    def extrapolated(self, values: Floats) -> Bools:
        """Which rows have a cell unlike any in training."""
        return np.asarray((self.outside(values) | self.new_blanks(values)).any(axis=1))

    def as_rows(
        self, values: Floats, rates: Floats, exposure: Floats | None = None, encoded: bool = True
    ) -> list[PredictedRows]:
        """For each target's distribution. `exposure` is (rows,), and 1 if it is left out."""
        matrix = self.encoder.encode(values) if self.encoder and encoded else values[:, :0]
        unknown = np.isnan(values) | self.unseen(values)
        exposure = np.ones(len(values)) if exposure is None else exposure
        return [PredictedRows(values, matrix, unknown, own, exposure) for own in rates.T]

    def distributions(self) -> Distributions:
        if not self.predictive:
            raise TradeoffError(
                "This model's intervals and quantiles are built from held-out residuals, which fit "
                "does not have. Use the model from select, with the same family. From fit, only a "
                "smooth curve in one feature has them: under squared error, and with more rows "
                "than coefficients."
            )
        return resolved(self.predictive)

    def bounds(
        self, values: Floats, rates: Floats, level: float = 0.9, exposure: Floats | None = None
    ) -> Floats:
        """The intervals' lows and highs, (2, rows, targets), given these rows' predictions."""
        pairs = zip(self.distributions(), self.as_rows(values, rates, exposure), strict=True)
        return np.stack([own.possible(rows, own.interval(rows, level)) for own, rows in pairs], -1)

    def quantiles(
        self, values: Floats, rates: Floats, shares: list[float], exposure: Floats | None
    ) -> Floats:
        """(rows, shares, targets). They are sorted, as widening for blanks can make two cross."""
        pairs = zip(self.distributions(), self.as_rows(values, rates, exposure), strict=True)
        found = np.transpose([[own.quantile(rows, q) for q in shares] for own, rows in pairs])
        return np.sort(found, axis=1)[:, np.searchsorted(np.sort(shares), shares)]
