"""The checked rows that every computation starts from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tradeoff.base.types import Floats, Ints
from tradeoff.data.encoding import Encoder
from tradeoff.data.frames import take_rows
from tradeoff.data.schema import Schema


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows that have a target and a positive weight. Groups, time and weights travel with them."""

    schema: Schema
    values: Floats  # (rows, columns), NaN where empty
    y: Floats  # (rows, targets)
    weights: Floats
    groups: Ints | None
    time: Floats | None
    source: Any  # the caller's whole table, for their own estimator
    positions: Ints  # of these rows in the caller's table
    given_rows: int
    targets: tuple[str, ...]
    flat_target: bool  # whether y came as (rows,)
    weighted: bool
    complete: bool  # no cell of `values` is empty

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
        )

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder.learn(self.schema, self.values, self.weights, self.complete)

    @cached_property
    def matrix(self) -> Floats:
        """The encoded features, (rows, matrix columns). Possibly the caller's array: read only."""
        return self.encoder.encode(self.values, self.complete)

    def as_given(self) -> Any:
        return take_rows(self.source, self.positions)

    def mean(self, values: Floats) -> Floats:
        """The weighted mean over rows."""
        return np.asarray(np.tensordot(self.weights, values, 1) / self.weights.sum())

    def spread(self, values: Floats) -> Floats:
        """The weighted standard deviation over rows; exactly 0 for a constant."""
        shifted = values - values[0]
        return np.sqrt(self.mean(np.square(shifted - self.mean(shifted))))
