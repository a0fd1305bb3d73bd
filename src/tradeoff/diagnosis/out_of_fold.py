"""The held-out predictions that a diagnosis speaks of, and the splits that made them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.estimate import Estimate
from tradeoff.data.dataset import Dataset
from tradeoff.diagnosis.refits import Refits, Split


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """They come from a selection's outer folds or, for a fixed model, the diagnosis's refits.

    A model that was chosen on these rows does better in refits than it will on new rows. The outer
    folds repeat the choice, so where there are any, every figure refers to them.
    """

    data: Dataset
    splits: Sequence[Split]
    by_split: Sequence[Floats]  # the predictions of each split's test rows, as `data.y` holds them
    nested_error: Estimate | None = None  # the selection's error, if these are its outer folds

    @classmethod
    def of_refits(cls, data: Dataset, refits: Refits) -> "OutOfFold":
        splits = [split for split in refits.splits if len(split.test)]
        return cls(data, splits, [refits.wholes[split.repeat, split.test, 0] for split in splits])

    @cached_property
    def losses_by_split(self) -> list[Floats]:
        pairs = zip(self.splits, self.by_split, strict=True)
        return [self.data.target.loss.of(self.data.y[split.test], own) for split, own in pairs]

    @cached_property
    def losses(self) -> Floats:
        """Each row's mean over the times that it was tested, (rows,); NaN if it never was."""
        return self._by_row(np.concatenate(self.losses_by_split))

    @cached_property
    def predictions(self) -> Floats:
        """Each row's mean prediction over its tests, (rows, outputs)."""
        return np.column_stack([self._by_row(each) for each in np.vstack(self.by_split).T])

    @property
    def rows(self) -> Ints:
        """The rows that were tested."""
        return np.flatnonzero(np.isfinite(self.losses))

    def _by_row(self, values: Floats) -> Floats:
        rows, count = np.concatenate([split.test for split in self.splits]), len(self.data)
        tests = np.bincount(rows, minlength=count)
        return np.asarray(np.bincount(rows, values, count) / np.where(tests, tests, np.nan))
