"""The checked rows that every computation starts from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.base.timeline import Timeline
from tradeoff.data.columns.frames import take_rows
from tradeoff.data.columns.schema import Schema
from tradeoff.data.constant import constant_columns
from tradeoff.data.encoding.deriving import (
    Adjusted,
    TrainingRows,
    adjusted_targets,
    cross_fit,
    with_calendar_terms,
    with_level_effects,
)
from tradeoff.data.encoding.encoder import VALUE, Encoder
from tradeoff.data.encoding.level_effects import CrossFitParts
from tradeoff.data.target import Target


@dataclass(frozen=True)
class Roles:
    """The names of the caller's columns for these, or empty. They are part of a model's file."""

    groups: str = ""
    time: str = ""
    weights: str = ""


NO_ROLES = Roles()


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows that have a target and a positive weight. Groups, time and weights travel with them."""

    schema: Schema
    values: Floats  # (rows, columns), NaN where empty
    y: Floats  # (rows, targets)
    weights: Floats  # (rows,), all positive; those of the fit, under any rule or exposure
    groups: Ints | None  # (rows,), a code for each group
    time: Floats | None  # (rows,), ranks; equal times share one
    source: Any  # the caller's whole table, for their own estimator
    positions: Ints  # of these rows in the caller's table
    given_rows: int  # the length of the caller's table, with the rows that were left out
    target: Target
    weighted: bool  # whether the caller gave weights
    complete: bool  # no cell of `values` is empty
    group_labels: Sequence[str] = ()  # the caller's own, by code
    exposure: Floats | None = None  # if given, `y` holds rates and `weights` allow for it
    calendar: bool = False  # whether dates give weekday, season and hour, where `y` shows them
    copies: Ints | None = None  # (rows,), a code that copies of one row share; see `copies.py`
    roles: Roles = NO_ROLES
    timeline: Timeline | None = None  # the caller's time at each rank of `time`

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints) -> "Dataset":
        """These rows as a dataset of their own, which learns its own encoding."""
        return replace(
            self,
            values=self.values[rows],
            y=self.y[rows],
            weights=self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            time=None if self.time is None else self.time[rows],
            positions=self.positions[rows],
            exposure=None if self.exposure is None else self.exposure[rows],
            copies=None if self.copies is None else self.copies[rows],
        )

    @property
    def conditions(self) -> Ints:
        """Each row's place among the levels of the column of conditions; 0 if there is none."""
        column = self.schema.conditions
        return np.zeros(len(self), int) if column is None else self.values[:, column].astype(int)

    @property
    def clusters(self) -> Ints | None:
        """A code for the rows that a shuffled split keeps together: a group's, or else copies."""
        return self.copies if self.groups is None and self.time is None else self.groups

    def furthest_ahead(self, splits: Iterable[tuple[Ints, Ints]]) -> str:
        """How far any split's tested rows lie past its training rows, such as "19 months"."""
        assert self.time is not None
        assert self.timeline
        ends = np.array([[self.time[rows].max() for rows in split] for split in splits], int)
        last, furthest = ends[np.diff(self.timeline.values[ends]).argmax()].tolist()
        return self.timeline.span(furthest - last, last)

    def encode(self, other: "Dataset") -> Floats:
        """Rows to predict, in this encoding. Any that are among these rows are as in `matrix`.

        The encoder's level effects hold the targets of these rows, and would give them away.
        """
        matrix = self.encoder.encode(other.values, other.complete)
        if self.encoder.has_effects:
            order = self._by_position
            found = np.searchsorted(self.positions, other.positions, sorter=order)
            rows = order[np.minimum(found, len(self) - 1)]
            alike = np.isclose(self.values[rows], other.values, 0, 0, equal_nan=True).all(axis=1)
            own = alike & (self.positions[rows] == other.positions)
            matrix[own] = self.matrix[rows[own]]
        return matrix

    @cached_property
    def _by_position(self) -> Ints:
        return np.argsort(self.positions)

    @cached_property
    def encoder(self) -> Encoder:
        if not self._adjusted:
            return self._without_effects
        rows = self._training()
        return with_level_effects(self._without_effects, rows, self._adjusted, self._parts())

    @cached_property
    def _without_effects(self) -> Encoder:
        encoder = Encoder.learn(self.schema, self.values, self.weights, self.complete)
        return with_calendar_terms(encoder, self._training()) if self.calendar else encoder

    @cached_property
    def _adjusted(self) -> Adjusted:
        pooled = any(column.pooled for column in self.schema.columns)
        return adjusted_targets(self._without_effects, self._training()) if pooled else {}

    def _training(self) -> TrainingRows:
        """It keeps only the second of two classes, as the first would mirror each column."""
        y = self.y[:, 1:] if len(self.target.classes) == 2 else self.y
        return TrainingRows(self.values, y, self.weights, self.target.loss)

    def _parts(self) -> CrossFitParts:
        return CrossFitParts.of(self.positions, self.clusters, self.time)

    @cached_property
    def matrix(self) -> Floats:
        """The encoded features, (rows, matrix columns). Possibly the caller's array: read only.

        A spread that is only rounding is taken out, or scaling would make a feature of it.
        """
        matrix = self.encoder.encode(self.values, self.complete)
        if self.encoder.has_effects:
            cross_fit(matrix, self.encoder, self._training(), self._adjusted, self._parts())
        if self.flat.any():
            matrix = np.where(self.flat, matrix[0], matrix)
        return matrix

    @cached_property
    def constant(self) -> Bools:
        """Which columns of `values` have no spread."""
        return constant_columns(self.values)

    @property
    def flat(self) -> Bools:
        """The columns of the matrix that hold the values of `constant` ones."""
        return np.asarray(self.constant[self.encoder.sources] & (self.encoder.roles == VALUE))

    @property
    def curved(self) -> Bools:
        """Which columns of the matrix a fit can bend along: the quantities that vary."""
        return np.asarray(self.encoder.continuous & ~self.flat)

    def exposed(self, rates: Floats, rows: Ints | slice = slice(None)) -> Floats:
        """Targets or predictions of these rows, (rows, outputs), times any exposure."""
        return rates if self.exposure is None else rates * self.exposure[rows, None]

    def given_weights(self) -> Floats:
        """The weights without the allowance for exposure, to go with `exposed` values."""
        if self.exposure is None:
            return self.weights
        assert self.target.loss.degree is not None
        return self.weights / self.exposure**self.target.loss.degree

    @property
    def has_given_weights(self) -> bool:
        """Whether any differ from 1. Unlike `weighted`, an exposure does not make it so."""
        return not np.allclose(self.given_weights(), 1)

    def importance(self) -> Floats:
        """How much each row matters. Weights by a rule say only how noisy it is."""
        return np.ones(len(self)) if self.target.scale.rule else self.given_weights()

    def labels(self) -> NDArray[Any]:
        """Each row's class, for scikit-learn. It takes no fraction for a class, so that is text."""
        classes = self.target.classes
        as_text = any(isinstance(each, float) and not each.is_integer() for each in classes)
        return np.array(classes, dtype=str if as_text else None)[self.y.argmax(axis=1)]

    def encoded_as(self, other: "Dataset") -> "Dataset":
        """This new dataset, with the encoding that `other` learned from the same features."""
        vars(self).update(encoder=other.encoder, matrix=other.matrix)  # fills the cached properties
        return self

    def without_source(self) -> "Dataset":
        """For workers that read only the encoded features, and so need not be sent the table."""
        return replace(self, source=None, group_labels=())

    def rounding_floor(self) -> float:
        """Mean losses on these rows that are closer than this differ only by rounding."""
        return self.target.loss.rounding_floor(self.exposed(self.y))

    def constant_loss(self) -> float:
        """The mean loss of the best constant, which a model must beat to explain anything."""
        loss = self.target.loss
        return float(self.mean_loss(loss.of(self.y, loss.best_constant(self.y, self.weights))))

    def mean_loss(self, losses: Floats, rows: Ints | slice = slice(None)) -> Floats:
        """The error on some `rows`, from their `losses` against `y`, (rows, ...).

        With an exposure `y` holds rates, and this is still the mean loss of the counts or amounts.
        """
        return np.asarray(self.weights[rows] @ losses / self.given_weights()[rows].sum())

    def as_given(self) -> Any:
        """These rows of the caller's table, in its own type."""
        return take_rows(self.source, self.positions)

    def mean(self, values: Floats) -> Floats:
        """The weighted mean over rows."""
        return np.asarray(np.tensordot(self.weights, values, 1) / self.weights.sum())

    def spread(self, values: Floats) -> Floats:
        """The weighted standard deviation over rows; exactly 0 for a constant."""
        shifted = np.subtract(values, values[0], dtype=float)
        shifted -= self.mean(shifted)  # in place, as each copy of a large table counts
        return np.sqrt(self.mean(np.square(shifted, out=shifted)))
