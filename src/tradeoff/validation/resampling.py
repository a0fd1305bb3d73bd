"""The rows on which one choice is made, and how they are split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds, Units, constant_in_training, make_units
from tradeoff.data.target import Target
from tradeoff.families.path import FitOptions
from tradeoff.runtime.seeds import stream

# Held-out predictions are kept for this many rows: enough to compare or blend families.
MOST_KEPT_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Resampling:
    """All the rows, or an outer fold's training `rows` with the `unseen` ones that will test it.

    Tasks share a list of these, and `number` is the place in it. All of them hold the `whole`
    dataset, and each cuts its own rows out on demand. `folds` count those own rows.
    """

    number: int
    whole: Dataset
    folds: Folds
    options: FitOptions
    rows: Ints | None = None
    unseen: Ints | None = None
    thrifty: bool = False  # whether to spare fits that would only fill in the table
    partners: tuple[int, ...] = ()  # for each fold, the resampling whose `unseen` rows it holds out
    noise: float | None = None  # Cp's σ², once the candidates have been fitted to estimate it

    def __len__(self) -> int:
        return self.folds.rows

    @property
    def target(self) -> Target:
        return self.whole.target

    def data(self) -> Dataset:
        return self.whole if self.rows is None else self.whole.take(self.rows)

    @property
    def weights(self) -> Floats:
        return self.whole.weights if self.rows is None else self.whole.weights[self.rows]

    @property
    def given_weights(self) -> Floats:
        """The weights by which an error divides: see `Dataset.mean_loss`."""
        weights = self.whole.given_weights()
        return weights if self.rows is None else weights[self.rows]

    @cached_property
    def units(self) -> Units:
        return make_units(self.data(), self.folds)

    @cached_property
    def constant_in_training(self) -> dict[int, Ints]:
        return constant_in_training(self.data(), self.folds)

    @cached_property
    def kept(self) -> Ints:
        """The tested rows whose held-out predictions are kept: all, or a sample of very many."""
        tested = self.folds.tested()
        if len(tested) <= MOST_KEPT_ROWS:
            return tested
        return np.sort(stream(0, "kept rows").choice(tested, MOST_KEPT_ROWS, replace=False))

    @cached_property
    def kept_places(self) -> Ints:
        """Each row's place in `kept`, or -1."""
        places = np.full(self.folds.rows, -1, dtype=np.int32)
        places[self.kept] = np.arange(len(self.kept))
        return places
