"""What it costs that a row lacks a cell which the training rows nearly always had.

Held-out errors cannot show that. So each column in turn is emptied in the held-out rows, and the
change in the prediction is added to their errors. A category that no training row had says as
little as an empty cell, and counts as one.

Under a log link the terms multiply, so there the change is measured and added on the log scale.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.model.predictive.scale import PredictedRows
from tradeoff.model.predictive.shapes import Symmetric

_ENOUGH_BLANKS = 20  # with this many, a column's empty cells are among the held-out errors
_MOST_BLOCKS = 60  # a wider table's columns are emptied several at a time, to bound the time
_MOST_SCORES = 200  # how many are kept for each block
# Predictions are raised to this share of their mean. The logs of smaller ones swing widely, to no
# effect.
_LEAST_SHARE = 0.05
_NO_BLOCK = -1


@dataclass(frozen=True, eq=False)
class Blanks:
    """For one target: the sizes of held-out errors, with and without each block of columns."""

    blocks: Ints  # for each column of the schema, the block that it was emptied with, or -1
    filled: Symmetric
    emptied: tuple[Symmetric, ...]
    all_emptied: Symmetric | None = None  # only for sizes on the log scale, which it caps

    @classmethod
    def of(cls, blocks: Ints, errors: Floats, changes: Floats, weights: Floats) -> Self:
        """`changes` are those of the predictions, (blocks, rows)."""
        filled, emptied = Symmetric.of(errors, weights, _MOST_SCORES), []
        for change in changes:
            after = Symmetric.of(errors - change, weights, _MOST_SCORES).sizes
            # What is added must not fall as the level rises, or quantiles could cross.
            added = np.maximum.accumulate(np.sqrt(np.maximum(after**2 - filled.sizes**2, 0)))
            emptied.append(Symmetric(np.hypot(filled.sizes, added), filled.count))
        return cls(blocks, filled, tuple(emptied))

    @classmethod
    def on_logs(cls, blocks: Ints, rates: Floats, changes: Floats, weights: Floats) -> Self:
        """The last of the `changes` is that with every column emptied."""
        least = max(_LEAST_SHARE * rates.mean(), np.finfo(float).tiny)
        logs = np.log(np.maximum(rates + changes, least) / np.maximum(rates, least))
        none, *emptied, all_emptied = (
            Symmetric.of(each, weights, _MOST_SCORES) for each in (0 * rates, *logs)
        )
        return cls(blocks, none, tuple(emptied), all_emptied)

    def added(self, unknown: Bools, level: float) -> Floats:
        """What to add in quadrature to each row's half width, given its unknown cells.

        The parts of several blocks are summed, which allows for columns that rise together.
        """
        added, before = np.zeros(len(unknown)), self.filled.size(level)
        for block, emptied in enumerate(self.emptied):
            after = emptied.size(level)
            part = np.sqrt(max(after - before, 0)) * np.sqrt(after + before)
            added[unknown[:, self.blocks == block].any(axis=1)] += part
        return added

    def widened(self, ends: Floats, rows: PredictedRows, lost: Bools, level: float) -> Floats:
        """The `ends` of an interval. A `lost` row's scale followed a cell that is unknown."""
        added, outward = self.added(rows.unknown, level), np.array([[-1], [1]])
        if self.all_emptied:
            logs = np.log(np.maximum([*ends, rows.means], np.finfo(float).tiny))
            reaches, added = (
                abs(logs[:2] - logs[2]),
                np.minimum(added, self.all_emptied.size(level)),
            )
            return ends * np.exp(outward * (np.hypot(reaches, added) - reaches))
        widths = (ends[1] - ends[0]) / 2
        wider = np.where(lost, np.maximum(widths, self.filled.size(level)), widths)
        return ends + outward * (np.hypot(wider, added) - widths)


def blocks_to_empty(values: Floats) -> Ints:
    """The `blocks`, for the columns whose empty cells are too few for held-out errors to show."""
    columns = np.flatnonzero(np.isnan(values).sum(axis=0) < _ENOUGH_BLANKS)
    blocks = np.full(values.shape[1], _NO_BLOCK)
    blocks[columns] = np.arange(len(columns)) % _MOST_BLOCKS
    return blocks
