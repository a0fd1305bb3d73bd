"""Why a row got its prediction: Shapley values, against the marginals of the training columns.

A walk starts at a made-up row, whose cells are drawn from the marginals, and takes on the real
row's cells one column at a time. Each column is credited with the change at its step, so every walk
adds up. The mean over walks in random orders is the Shapley value. Each order is also walked
backwards, which splits what two columns do together evenly between them.

Over rows that are drawn from the marginals, a column's true reasons average 0. Those from a few
starts do not, so their average is measured and taken off. That makes an additive model's exact.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats, Ints, blocks
from tradeoff.base.errors import TradeoffError
from tradeoff.data.columns.column import Column
from tradeoff.data.columns.frames import as_frame
from tradeoff.data.columns.schema import Schema
from tradeoff.model.details import ModelDetails
from tradeoff.model.marginals import Marginals
from tradeoff.runtime.seeds import stream
from tradeoff.runtime.threads import fan_out

MOST_COLUMNS = 2_000  # the work grows as their square, and here takes a tenth of a second a row
_PREDICTIONS = 160  # for each row
_FEWEST_STARTS, _MOST_STARTS = 4, 32
_CENTRING_ROWS = 100
_WILD = 5  # times the target's spread; no model of real rows has predictions that vary so much

# From the row of the pool that gives each cell, (rows, columns), to predictions, (rows, outputs).
Mixer = Callable[[Ints], Floats]


def shapley_values(model: ModelDetails, table: Any, predictions: Floats) -> tuple[Floats, Floats]:
    """The baseline (outputs,), and the reasons (rows, the caller's columns, outputs).

    They add up to the `predictions`, which are in the target's units and for an exposure of 1.
    The pool's first rows hold the marginals' points, and the caller's rows follow.
    """
    schema = model.schema
    names = schema.names if model.encoder else list(schema.given)
    if len(names) > MOST_COLUMNS:
        raise TradeoffError(
            f"Explaining {len(names):,} columns is past the limit of {MOST_COLUMNS:,}. Select on "
            "fewer, or read a linear model's coefficients."
        )
    points, shares = _side_by_side(model)
    if model.encoder:
        mix = partial(_mix_values, model, np.vstack([points, schema.read(table)]))
    else:
        mix = partial(_mix_cells, model, _pool_of_cells(schema, points, table))
        # A column that was not described, such as free text, is compared with an empty cell.
        known, shares = shares, np.eye(len(points), 1).repeat(len(names), axis=1)
        shares[:, [names.index(name) for name in schema.names]] = known

    walks = _Walks.of(mix, shares, threaded=model.encoder is not None)
    centres = walks.centres(shares)
    rows = np.broadcast_to(len(points) + np.arange(len(table))[:, None], (len(table), len(names)))
    parts = np.zeros((len(table), len(schema.given), model.target.outputs))
    parts[:, [schema.given.index(name) for name in names]] = walks.to(rows, predictions) - centres
    if not np.isfinite(parts).all():
        raise TradeoffError(
            "Reasons compare a row with others that have some of its cells, and the model has no "
            "finite prediction for some of those. Its columns may be valid only together."
        )
    if walks.run_wild(model):
        warnings.warn(
            "These reasons are huge and cancel, so do not read them singly. The model relies on "
            "columns that go together, and its predictions run wild once they are taken apart. "
            "Leave out columns that others determine, or use a penalty.",
            stacklevel=4,
        )
    return walks.baseline(centres), parts


class Route(NamedTuple):
    """The same walks, for `present/report/templates/calculator/reasons.js` to take."""

    starts: Floats  # (starts, columns): the values of made-up rows
    orders: Ints  # (walks, columns); the second half are the first, backwards
    centres: Floats  # (columns, outputs)
    baseline: Floats
    wild: bool


def route_of(model: ModelDetails) -> Route:
    """For a model with an encoder."""
    points, shares = _side_by_side(model)
    with np.errstate(all="ignore"):  # the page says so if reasons are not finite
        walks = _Walks.of(partial(_mix_values, model, points), shares, threaded=True)
        centres, orders = walks.centres(shares), np.concatenate(walks.steps).argsort(axis=1)
        starts = np.take_along_axis(points, walks.starts, axis=0)
        return Route(starts, orders, centres, walks.baseline(centres), walks.run_wild(model))


def _side_by_side(model: ModelDetails) -> tuple[Floats, Floats]:
    """The marginals' points and shares, both (points, columns). Any padding has a share of 0."""
    marginals = model.extent.marginals or Marginals.at(model.extent.typical)
    each = [marginals[column] for column in range(len(marginals.starts) - 1)]
    shares = np.zeros((max(np.count_nonzero(own.shares) for own in each), len(each)))
    points = np.empty_like(shares)
    for column, own in enumerate(each):
        kept = np.flatnonzero(own.shares)
        points[:, column] = np.resize(own.points[kept], len(points))
        shares[: len(kept), column] = own.shares[kept]
    return points, shares


def _drawn(shares: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Made-up rows, (count, columns): a Latin hypercube of the points."""
    levels = (np.arange(count) + 0.5) / count
    evenly = np.column_stack([np.searchsorted(own.cumsum(), levels) for own in shares.T])
    return rng.permuted(evenly, axis=0)


@dataclass(frozen=True, eq=False)
class _Walks:
    """The same for every row, so that a row's reasons do not depend on the others."""

    mix: Mixer
    starts: Ints  # (starts, columns)
    at_starts: Floats  # their predictions
    steps: Ints  # (2, starts, columns): when each column is taken on, forwards and backwards
    threaded: bool

    @classmethod
    def of(cls, mix: Mixer, shares: Floats, threaded: bool) -> "_Walks":
        columns, rng = shares.shape[1], stream(0, "walks")
        count = int(np.clip(_PREDICTIONS // (2 * columns), _FEWEST_STARTS, _MOST_STARTS))
        starts = _drawn(shares, count, rng)
        steps = rng.permuted(np.tile(np.arange(columns), (count, 1)), axis=1)
        return cls(mix, starts, mix(starts), np.array([steps, columns - 1 - steps]), threaded)

    def to(self, rows: Ints, at_rows: Floats) -> Floats:
        """Each column's mean change on the way to these rows, (rows, columns, outputs)."""
        count, columns = rows.shape

        def walk(block: slice) -> Floats:
            along = np.empty(
                (len(rows[block]), *self.steps.shape[:2], columns + 1, at_rows.shape[1])
            )
            along[..., 0, :], along[..., -1, :] = self.at_starts, at_rows[block, None, None]
            if columns > 1:
                taken = self.steps[..., None, :] < np.arange(1, columns)[:, None]
                origins = np.where(taken, rows[block, None, None, None], self.starts[:, None])
                between = self.mix(origins.reshape(-1, columns))
                along[..., 1:-1, :] = between.reshape(*origins.shape[:-1], -1)
            changes = np.take_along_axis(np.diff(along, axis=-2), self.steps[None, ..., None], -2)
            return np.asarray(changes.mean(axis=(1, 2)))

        spans = list(blocks(count, self.steps.size * columns, least=1))
        found = fan_out(walk, spans) if self.threaded else map(walk, spans)
        return np.concatenate([np.empty((0, columns, at_rows.shape[1])), *found])

    def centres(self, shares: Floats) -> Floats:
        """Each column's mean reason over the marginals, (columns, outputs).

        What a cell does alone is averaged over all points, and only the rest over a sample of rows.
        """
        rows, alone = _drawn(shares, _CENTRING_ROWS, stream(0, "centres")), self._alone(shares)
        rest = self.to(rows, self.mix(rows)) - alone[rows, np.arange(shares.shape[1])]
        return np.asarray(np.einsum("pc,pco->co", shares, alone) + rest.mean(axis=0))

    def baseline(self, centres: Floats) -> Floats:
        return np.asarray(self.at_starts.mean(axis=0) + centres.sum(axis=0))

    def run_wild(self, model: ModelDetails) -> bool:
        """Whether the made-up rows get predictions unlike any target."""
        spread = model.target.scale.to_fit(self.at_starts).std(axis=0)
        usual = model.extent.target_spread
        return bool(((spread > _WILD * usual) & (usual > 0)).any())

    def _alone(self, shares: Floats) -> Floats:
        """How each point alone changes the starts' predictions, (points, columns, outputs)."""
        points, columns = np.nonzero(shares)
        changes = np.zeros((*shares.shape, self.at_starts.shape[1]))
        for block in blocks(len(points), self.starts.size, least=1):
            point, column = points[block], columns[block]
            origins = np.tile(self.starts, (len(point), 1, 1))
            origins[np.arange(len(point)), :, column] = point[:, None]
            moved = self.mix(np.concatenate(origins)).reshape(len(point), *self.at_starts.shape)
            changes[point, column] = (moved - self.at_starts).mean(axis=1)
        return changes


def _mix_values(model: ModelDetails, pool: Floats, origins: Ints) -> Floats:
    values = np.take_along_axis(pool, origins, axis=0)
    return model.target.scale.from_fit(model.predict_values(values))


def _mix_cells(model: ModelDetails, pool: dict[str, pd.Series], origins: Ints) -> Floats:
    pairs = zip(pool.items(), origins.T, strict=True)
    table = pd.DataFrame({name: cells.array.take(own) for (name, cells), own in pairs})
    return model.target.scale.from_fit(model.predict_as_given(table))


def _pool_of_cells(schema: Schema, points: Floats, table: Any) -> dict[str, pd.Series]:
    """For the user's own estimator, which needs the types of the caller's columns."""
    rows = as_frame(schema.arranged(table), "X").set_axis(list(schema.given), axis=1)
    made = as_frame(schema.table(points), "X").set_axis(list(schema.given), axis=1)
    for column, values in zip(schema.columns, points.T, strict=True):
        made[column.name] = _as_trained(column, made[column.name].mask(np.isnan(values)))
    return {name: _joined(made[name], rows[name]) for name in schema.given}


def _as_trained(column: Column, cells: pd.Series) -> pd.Series:
    if column.kind == "category":
        return column.respelled(cells, foreign=False)
    return cells.astype(str) if column.as_text else cells


def _joined(made: pd.Series, given: pd.Series) -> pd.Series:
    """In the type of the `given` cells, if that can hold the others."""
    if isinstance(given.dtype, pd.CategoricalDtype):
        given = given.cat.add_categories(pd.Index(made.dropna()).difference(given.cat.categories))
        made = made.astype(given.dtype)
    elif given.dtype.kind in "iuf":
        made = pd.to_numeric(
            made, errors="coerce", downcast="integer" if given.dtype.kind != "f" else None
        )
    return pd.concat([made, given], ignore_index=True).infer_objects()
