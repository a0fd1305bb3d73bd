"""What a selection's intervals are built from: the residuals of held-out rows."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tradeoff.base.arrays import Floats, Ints, Params
from tradeoff.data.column import UNSEEN
from tradeoff.data.dataset import Dataset
from tradeoff.data.frames import with_column
from tradeoff.families.family import Family
from tradeoff.model.band import Band, fit_weighted_errors
from tradeoff.model.blanks import BlankSizes, fit_blank_sizes, fit_log_blank_sizes, seldom_empty
from tradeoff.model.details import Calibration, ModelDetails
from tradeoff.model.skewed import fit_linked_errors
from tradeoff.model.support import Support
from tradeoff.runtime.seeds import stream
from tradeoff.validation.resampling import Resampling
from tradeoff.validation.tasks import held_out_predictions

_MOST_ROWS = 50_000  # held-out residuals for intervals; more change little
# An interval from n held-out residuals may cover up to 1/(n + 1) more than it should, which is 3
# points at 32. Replicates count for less, since the errors of one standard go together.
_MOST_LEVELS_FOR_BAND, _MOST_ROWS_FOR_BAND = 32, 100
_MOST_EMPTIED_ROWS = 1_000  # each is predicted again for every column


def calibrated(model: ModelDetails, data: Dataset, rows: Ints, predictions: Floats) -> ModelDetails:
    """The model with intervals, from held-out predictions of these rows. Classes have none."""
    if model.classes:
        return model
    data, predictions = _on_own_scales(model, data, predictions)
    blanks = _BlankTrial.of(model, data, rows, predictions)
    model = replace(model, blank_calibration=blanks, supports=_supports(data))
    if _keeps_band(model, data):
        return model
    return replace(model, calibration=_error_sizes(data, rows, predictions), own_calibration=None)


def calibrated_later(
    model: ModelDetails, resampling: Resampling, family: Family, candidate: Params
) -> ModelDetails:
    """Without outer folds, intervals come from the winner's own validation, when first needed."""
    if model.classes:
        return model
    inner = _InnerValidation(model, resampling, family, candidate)
    data = model.on_own_scales(resampling.data())
    model = replace(model, blank_calibration=inner.blank_sizes, supports=_supports(data))
    if _keeps_band(model, data):
        return model
    return replace(model, calibration=inner.error_sizes, own_calibration=None)


def _keeps_band(model: ModelDetails, data: Dataset) -> bool:
    """Whether the fit's classical band is better than what so few held-out residuals can show.

    A band is symmetric, which does not suit counts.
    """
    classical = all(isinstance(each, Band) for each in model.own_calibration or [None])
    counts = any(support and support.whole for support in model.supports or ())
    if not classical or counts or len(data) > _MOST_ROWS_FOR_BAND:
        return False
    return len(np.unique(data.values)) <= _MOST_LEVELS_FOR_BAND


def _on_own_scales(
    model: ModelDetails, data: Dataset, predictions: Floats
) -> tuple[Dataset, Floats]:
    """The rows and their held-out predictions, with any logarithms that the family took."""
    if model.log_y and not data.target.log:
        # Another family may have won an outer fold, and predicted a value that has no logarithm.
        predictions = np.log(np.where(predictions > 0, predictions, data.y.min(axis=0)))
    return model.on_own_scales(data), predictions


def _supports(data: Dataset) -> tuple[Support | None, ...] | None:
    if data.target.log:  # the exponential keeps bounds above 0
        return None
    supports = tuple(Support.of(y, data.target.loss) for y in data.exposed(data.y).T)
    return supports if any(supports) else None


def _sample(count: int, most: int) -> Ints:
    return np.sort(stream(0, "calibration").permutation(count)[:most])


def _categories(data: Dataset) -> list[bool]:
    return [column.kind == "category" for column in data.schema.columns]


def _error_sizes(data: Dataset, rows: Ints, predictions: Floats) -> Calibration:
    kept = _sample(len(rows), _MOST_ROWS)
    rows, loss = rows[kept], data.target.loss
    values, categories = data.values[rows], np.array(_categories(data))
    pairs = zip(predictions[kept].T, data.exposed(data.y[rows], rows).T, strict=True)
    if loss.degree is None:
        return tuple(
            fit_weighted_errors(values, categories, *pair, data.precision) for pair in pairs
        )
    exposure = np.ones(len(rows)) if data.exposure is None else data.exposure[rows]
    return tuple(
        fit_linked_errors(values, categories, *pair, exposure, 2 - loss.degree) for pair in pairs
    )


@dataclass(frozen=True, eq=False)
class _InnerValidation:
    model: ModelDetails
    resampling: Resampling
    family: Family
    candidate: Params

    @cached_property
    def _held_out(self) -> tuple[Dataset, Ints, Floats]:
        rows, predictions = held_out_predictions(self.resampling, self.family, self.candidate)
        data, predictions = _on_own_scales(self.model, self.resampling.data(), predictions)
        return data, rows, predictions

    def error_sizes(self) -> Calibration:
        return _error_sizes(*self._held_out)

    def blank_sizes(self) -> BlankSizes:
        return _BlankTrial.of(self.model, *self._held_out)()


@dataclass(frozen=True, eq=False)
class _BlankTrial:
    """Held-out rows, whose columns are emptied once an interval or a model file needs it."""

    model: ModelDetails
    rows: Dataset
    residuals: Floats
    columns: Ints

    @classmethod
    def of(
        cls, model: ModelDetails, data: Dataset, rows: Ints, predictions: Floats
    ) -> "_BlankTrial":
        kept = _sample(len(rows), _MOST_EMPTIED_ROWS)
        sample = data.take(rows[kept])
        source = None if model.encoder else sample.as_given()
        sample = replace(sample, source=source, positions=np.arange(len(kept)))
        return cls(model, sample, sample.y - predictions[kept], seldom_empty(data))

    def __call__(self) -> BlankSizes:
        before = self.model.predict_rows(self.rows)

        def shift(columns: Ints) -> Floats:
            try:
                with warnings.catch_warnings(action="ignore"):
                    change = self.model.predict_rows(self._emptied(columns)) - before
            except Exception:
                if self.model.encoder:
                    raise
                return np.zeros_like(before)  # the user's estimator refuses such rows
            return np.where(np.isfinite(change), change, 0)  # `predict` refuses the others

        width = len(self.rows.schema.columns)
        if self.model.loss.linked:
            return fit_log_blank_sizes(width, self.columns, before, shift)
        return fit_blank_sizes(width, self.columns, self.residuals, shift)

    def _emptied(self, columns: Ints) -> Dataset:
        rows = self.rows
        values, source = rows.values.copy(), rows.source
        values[:, columns] = np.where(_categories(rows), UNSEEN, np.nan)[columns]
        if source is not None:
            for column in columns:
                place = rows.schema.given.index(rows.schema.names[column])
                blanks = np.full(len(rows), np.nan)
                source = with_column(source, rows.positions, place, blanks, rows.positions)
        return replace(rows, values=values, source=source, complete=False)
