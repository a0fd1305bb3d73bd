"""A selected model's predictive distribution, from the predictions of held-out rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints, Params
from tradeoff.base.deferred import Deferred, resolved
from tradeoff.data.columns.frames import with_column
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds, make_units
from tradeoff.families.family import Family
from tradeoff.losses.loss import Deviance
from tradeoff.model.details import ModelDetails
from tradeoff.model.predictive.blanks import Blanks, blocks_to_empty
from tradeoff.model.predictive.distribution import Predictive
from tradeoff.model.predictive.held_out import (
    HeldOutErrors,
    from_errors,
    likeliest_dispersion,
    with_fit_error,
)
from tradeoff.model.predictive.shapes import StudentT, effective_weights
from tradeoff.model.predictive.support import Support
from tradeoff.runtime.seeds import stream
from tradeoff.validation.resampling import Resampling
from tradeoff.validation.tasks import held_out_predictions

_MOST_ROWS = 50_000  # held-out errors for intervals; more change little
_MOST_EMPTIED_ROWS = 1_000  # each is predicted again for every column
# Bounds the sample of rows from which the fit's own error is computed.
_MOST_ENCODED_CELLS = 2_000_000
_MOST_TRIED_COLUMNS = 100  # for that error; each costs predictions
_TRIED_ROWS = 5  # at which each column is moved from end to end
_SAME_PREDICTION = 1e-14  # relative; a smaller change is rounding
# An interval from n held-out errors may cover up to 1/(n + 1) more than it should, which is 3
# points at 32. Replicates count for less, since the errors of one standard go together.
_MOST_LEVELS_FOR_T = 32
_MOST_ROWS_FOR_T = 100


def with_intervals(
    model: ModelDetails, data: Dataset, folds: Folds, rows: Ints, predictions: Floats
) -> ModelDetails:
    """From the `predictions` of these `rows`, which the `folds` held out. Classes have none."""
    if model.target.classes:
        return model
    held_out = _HeldOut.of(model, data, folds, (rows, predictions))
    return replace(held_out.model, predictive=held_out.predictive())


def with_intervals_later(
    model: ModelDetails, resampling: Resampling, family: Family, candidate: Params
) -> ModelDetails:
    """From the candidate's own validation, which is repeated when they are first needed."""
    if model.target.classes:
        return model
    repeat: Callable[[], tuple[Ints, Floats]]
    repeat = partial(held_out_predictions, resampling, family, candidate)
    held_out = _HeldOut.of(model, resampling.data(), resampling.folds, Deferred(repeat))
    return replace(held_out.model, predictive=Deferred(held_out.predictive))


def _sample(count: int, most: int) -> Ints:
    return np.sort(stream(0, "calibration").permutation(count)[:most])


@dataclass(frozen=True, eq=False)
class _HeldOut:
    model: ModelDetails
    data: Dataset  # with any logarithms that the model's family took
    folds: Folds
    logged_since: bool  # whether the target's was taken after the predictions were made
    given: tuple[Ints, Floats] | Deferred[tuple[Ints, Floats]]  # the rows, and their predictions

    @classmethod
    def of(
        cls,
        model: ModelDetails,
        data: Dataset,
        folds: Folds,
        given: tuple[Ints, Floats] | Deferred[tuple[Ints, Floats]],
    ) -> "_HeldOut":
        own = model.on_own_scales(data)
        model = replace(model, extent=model.extent.with_horizon(own, folds))
        return cls(model, own, folds, own.target.scale.log and not data.target.scale.log, given)

    def _sampled(self, most: int) -> tuple[Ints, Floats]:
        """Up to so many of the held-out rows, and their predictions as given."""
        rows, predictions = resolved(self.given)
        kept = _sample(len(rows), most)
        return rows[kept], predictions[kept]

    def _some(self, most: int) -> tuple[Dataset, Floats]:
        """Those rows as a dataset, and their predictions on its scale."""
        rows, predictions = self._sampled(most)
        if self.logged_since:  # another family may have won a fold, and predicted 0 or less
            logs = self.data.target.scale.to_fit(predictions)
            predictions = np.where(predictions > 0, logs, self.data.y.min(axis=0))
        return self.data.take(rows), predictions

    def predictive(self) -> tuple[Predictive, ...]:
        data, target = self.data, self.data.target
        some, predictions = self._some(_MOST_EMPTIED_ROWS)
        pairs = zip(data.exposed(data.y).T, predictions.T, strict=True)
        # The exponential of a logarithm is above 0 already.
        supports = [None if target.scale.log else Support.of(*pair, target.loss) for pair in pairs]
        found = self._classical(supports) or self._from_errors()
        trial = _BlankTrial.of(self.model, some, predictions, blocks_to_empty(data.values))
        return tuple(
            replace(each, support=support, blanks=Deferred(partial(trial.blanks, k)))
            for k, (each, support) in enumerate(zip(found, supports, strict=True))
        )

    def _classical(self, supports: list[Support | None]) -> tuple[Predictive, ...] | None:
        """The fit's own, where it is better than what so few held-out errors can show.

        Student's t is symmetric, which does not suit counts.
        """
        own, data = resolved(self.model.predictive), self.data
        if not own or not all(isinstance(each.shape, StudentT) for each in own):
            return None
        if any(each and each.whole for each in supports):
            return None
        x = data.values[data.conditions == np.bincount(data.conditions).argmax()]
        few = len(x) <= _MOST_ROWS_FOR_T and len(np.unique(x, axis=0)) <= _MOST_LEVELS_FOR_T
        return own if few else None

    def _from_errors(self) -> tuple[Predictive, ...]:
        model, target = self.model, self.data.target
        some, predictions = self._some(_MOST_ROWS)
        horizon, weights = model.extent.ahead, effective_weights(some.importance())
        centred = isinstance(target.loss, Deviance)
        y, units, found = some.exposed(some.y), self._units(), []
        for k, rows in enumerate(
            model.as_rows(some.values, predictions, some.exposure, encoded=False)
        ):
            # New rows lie beyond the end of a column of time, where no factor could be learned.
            usable = horizon == 0
            errors = HeldOutErrors(rows, y[:, k], weights, some.schema.categories, usable, units)
            degree = target.loss.degree
            dispersion = (
                None
                if degree is None
                else likeliest_dispersion(errors, 2 - degree, target.loss.fixed_dispersion)
            )
            found.append(from_errors(errors, dispersion or target.scale.precision, centred))
        return tuple(self._with_fit_error(found))

    def _units(self) -> Ints | None:
        """The group, set of copies or stretch of time of each row whose error is used."""
        if self.data.clusters is None and self.data.time is None:
            return None
        rows, _ = self._sampled(_MOST_ROWS)
        return make_units(self.data, self.folds).of_row[rows]

    def _with_fit_error(self, found: list[Predictive]) -> list[Predictive]:
        model = self.model
        width = len(model.encoder.sources) if model.encoder else 1
        some, predictions = self._some(max(_MOST_ENCODED_CELLS // max(width, 1), 1))
        seen = ahead = model.as_rows(some.values, predictions, some.exposure)
        if model.extent.ahead.any():
            ahead = model.as_rows(some.values + model.extent.ahead, predictions, some.exposure)
        read, weights = _columns_read(model, seen[0].matrix), effective_weights(some.importance())
        return [
            with_fit_error(each, training, weights, model.rows, tested, read)
            for each, training, tested in zip(found, seen, ahead, strict=True)
        ]


def _columns_read(model: ModelDetails, matrix: Floats) -> Bools:
    """Those along which some prediction changes. None of a wide table's are tried."""
    width = matrix.shape[1]
    if not 0 < width <= _MOST_TRIED_COLUMNS:
        return np.zeros(width, dtype=bool)
    rows, own = matrix[_sample(len(matrix), _TRIED_ROWS)], np.eye(width, dtype=bool)[:, None]
    moved = np.array([np.where(own, end, rows) for end in (matrix.min(0), matrix.max(0))])
    with np.errstate(all="ignore"):
        low, high = model.predictor.predict(moved.reshape(-1, width)).reshape(2, width, -1)
    return np.asarray(~np.isclose(low, high, rtol=_SAME_PREDICTION, atol=0).all(axis=1))


@dataclass(frozen=True, eq=False)
class _BlankTrial:
    """Held-out rows, whose columns are emptied once an interval or a model file needs it."""

    model: ModelDetails
    rows: Dataset
    predictions: Floats
    blocks: Ints

    @classmethod
    def of(
        cls, model: ModelDetails, rows: Dataset, predictions: Floats, blocks: Ints
    ) -> "_BlankTrial":
        """It keeps no more of the caller's table than these rows."""
        source = None if model.encoder else rows.as_given()
        rows = replace(rows, source=source, positions=np.arange(len(rows)))
        return cls(model, rows, predictions, blocks)

    def blanks(self, target: int) -> Blanks:
        before, changes = (each[..., target] for each in self._trial)
        weights = effective_weights(self.rows.importance())
        if self.rows.target.linked:
            return Blanks.on_logs(self.blocks, before, changes, weights)
        return Blanks.of(self.blocks, (self.rows.y - self.predictions)[:, target], changes, weights)

    @cached_property
    def _trial(self) -> tuple[Floats, Floats]:
        """The model's predictions, and their changes for each block."""
        columns = [np.flatnonzero(self.blocks == k) for k in range(self.blocks.max() + 1)]
        columns += [np.arange(len(self.blocks))] if self.rows.target.linked else []
        before = self.model.predict_rows(self.rows)
        changes = [self._change(each, before) for each in columns]
        return before, np.reshape(changes, (-1, *before.shape))

    def _change(self, columns: Ints, before: Floats) -> Floats:
        """The change in the rows' predictions when the columns are emptied."""
        try:
            with warnings.catch_warnings(action="ignore"):
                change = self.model.predict_rows(self._emptied(columns)) - before
        except Exception:
            if self.model.encoder:
                raise
            return np.zeros_like(before)  # the user's estimator refuses such rows
        return np.where(np.isfinite(change), change, 0)  # `predict` refuses the others

    def _emptied(self, columns: Ints) -> Dataset:
        rows = self.rows
        values, source = rows.values.copy(), rows.source
        values[:, columns] = self.model.unknown_row()[columns]
        if source is not None:
            for column in columns:
                place = rows.schema.given.index(rows.schema.names[column])
                blanks = np.full(len(rows), np.nan)
                source = with_column(source, rows.positions, place, blanks, rows.positions)
        return replace(rows, values=values, source=source, complete=False)
