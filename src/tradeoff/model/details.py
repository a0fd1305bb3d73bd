"""The parts of a fitted model, and what other packages compute from them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tradeoff.base.arrays import Bools, Floats
from tradeoff.base.errors import TradeoffError
from tradeoff.data.column import UNSEEN
from tradeoff.data.dataset import Dataset
from tradeoff.data.encoding import EMPTY, Encoder
from tradeoff.data.logs import on_logs
from tradeoff.data.schema import Schema
from tradeoff.data.target import Label
from tradeoff.families.path import Predictor
from tradeoff.losses.loss import Loss
from tradeoff.losses.squared import SQUARED
from tradeoff.model.band import Band, WeightedErrors
from tradeoff.model.blanks import BlankSizes
from tradeoff.model.coefficients import Expansion, LeastSquares
from tradeoff.model.extent import Extent
from tradeoff.model.intervals import ErrorSizes, follow
from tradeoff.model.review import Review
from tradeoff.model.skewed import SkewedErrors
from tradeoff.model.support import Support

Calibration = tuple[ErrorSizes | SkewedErrors | WeightedErrors | Band, ...]  # one for each target


@dataclass(frozen=True, eq=False, repr=False)
class ModelDetails:
    """What a `Model` is made of. Predictions here are always (rows, targets).

    Values and predictions are on the scales that it was fitted on, which may be logarithms.
    """

    predictor: Predictor
    schema: Schema  # the columns of the training table
    encoder: Encoder | None  # None if the predictor reads the caller's columns as given
    extent: Extent  # the range of each feature in training
    targets: tuple[str, ...]  # their names
    flat: bool  # whether y was given as a vector, so that predictions are returned as one
    rows: int  # how many it was fitted to
    exact: LeastSquares | Expansion | None = None  # for coefficients; an expansion once saved
    calibration: Calibration | Callable[[], Calibration] | None = None  # for intervals
    blank_calibration: BlankSizes | Callable[[], BlankSizes] | None = None  # for wider ones
    supports: tuple[Support | None, ...] | None = None  # for each target, what intervals may hold
    loss: Loss = SQUARED
    classes: tuple[Label, ...] = ()  # if any, a prediction holds their probabilities
    exposed: bool = False  # whether a prediction is a rate, for an exposure of 1
    exposure_name: str = ""  # the column that held it in training
    log_y: bool = False  # whether the predictor gives the target's logarithm
    weighting: str = ""  # the rule that gave the weights, if one did
    own_calibration: Calibration | None = None  # from the fit alone; used if there is no other
    review: Review | None = (
        None  # of a smooth curve in one feature; it holds rows, and is not saved
    )
    saved_checks: dict[str, Any] | None = None  # what a file says of the review

    @property
    def outputs(self) -> int:
        """The columns of a prediction."""
        return len(self.classes or self.targets)

    def predict_values(self, values: Floats) -> Floats:
        """For rows that the schema has read into numbers."""
        if not self.encoder:
            return self.predictor.predict(self.schema.arranged(self.schema.table(values)))
        with np.errstate(over="ignore", invalid="ignore"):
            return self.predictor.predict(self.encoder.encode(values))

    def predict_rows(self, rows: Dataset) -> Floats:
        """For rows of the dataset that the model was chosen on, and on the scale of its `y`."""
        if not self.encoder:
            return self.predictor.predict(rows.as_given())
        predictions = self.predict_values(on_logs(rows, self.schema.logged, False).values)
        return predictions if rows.target.log else self.in_own_units(predictions)

    def on_own_scales(self, rows: Dataset) -> Dataset:
        """Such rows with the logarithms that the model's family took, if it took any."""
        return on_logs(rows, self.schema.logged, self.log_y)

    def in_own_units(self, predictions: Floats) -> Floats:
        """Predictions or bounds in the target's units."""
        with np.errstate(over="ignore"):
            return np.exp(predictions) if self.log_y else predictions

    @cached_property
    def error_sizes(self) -> Calibration | None:
        """The calibration, computed now if it was put off; None for most models from `fit`."""
        held_out = self.calibration() if callable(self.calibration) else self.calibration
        return held_out or self.own_calibration

    @cached_property
    def blank_sizes(self) -> BlankSizes | None:
        """Likewise for rows with unknown cells; also None for a model from a file of format 1."""
        sizes = self.blank_calibration
        return sizes() if callable(sizes) else sizes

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
        categories = np.array([column.kind == "category" for column in self.schema.columns])
        unseen = categories & (values == UNSEEN)
        return np.asarray(unseen | self.encoder.unseen_times(values) if self.encoder else unseen)

    def outside(self, values: Floats) -> Bools:
        """Which cells are unseen, or beyond their column's range."""
        return self.extent.outside(values) | self.unseen(values)

    def extrapolated(self, values: Floats) -> Bools:
        """Which rows have a cell unlike any in training."""
        return np.asarray((self.outside(values) | self.new_blanks(values)).any(axis=1))

    def bounds(
        self, values: Floats, rates: Floats, level: float = 0.9, exposure: Floats | None = None
    ) -> Floats:
        """The intervals' lows and highs, (2, rows, targets), given these rows' predictions.

        `exposure` is (rows,), and 1 if it is left out.
        """
        bounds = self.unrounded_bounds(values, rates, level, exposure)
        for target, support in enumerate(self.supports or ()):
            if support:
                bounds[..., target] = support.nearest(bounds[..., target])
        return bounds

    def unrounded_bounds(
        self, values: Floats, rates: Floats, level: float, exposure: Floats | None = None
    ) -> Floats:
        """As `bounds`, before they are moved to the nearest values that the target can take."""
        if not self.error_sizes:
            raise TradeoffError(
                "This model's intervals are built from held-out residuals, which fit does not "
                "have. Use the model from select, with the same family. From fit, only a smooth "
                "curve in one feature has intervals, and only with more rows than coefficients."
            )
        if exposure is None:
            exposure = np.ones(len(rates))
        pairs = zip(self.error_sizes, rates.T, strict=True)
        bounds = np.stack([each.bounds(values, own, exposure, level) for each, own in pairs], -1)
        return self._widened(bounds, values, rates * exposure[:, None], level)

    def _widened(self, bounds: Floats, values: Floats, means: Floats, level: float) -> Floats:
        """For the rows that have an empty cell or an unseen one."""
        unknown = np.isnan(values) | self.unseen(values)
        if not (unknown.any() and self.blank_sizes and self.error_sizes):
            return bounds
        if self.loss.linked:
            return self.blank_sizes.stretched(bounds, means, unknown, level)
        low, high = bounds
        widths = (high - low) / 2
        # A width that follows an unknown cell gives way to that of all rows together.
        lost = np.column_stack([follow(each.factors, unknown) for each in self.error_sizes])
        wider = np.where(lost, np.maximum(widths, self.blank_sizes.overall(level)), widths)
        growth = np.hypot(wider, self.blank_sizes.added_widths(unknown, level)) - widths
        return np.array([low - growth, high + growth])
