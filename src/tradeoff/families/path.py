"""A path is the work that a sweep of candidates shares, such as one factorisation.

All that a path must do is fit. `abilities.py` lists the shortcuts that it may offer besides.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints, Params, blocks
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds


class EveryRow(Protocol):
    """A table of which a path has only a sample. Least squares can fit all of it all the same."""

    @property
    def rows(self) -> int: ...

    def stats(self, data: Dataset, basis: Any, offset: Floats, route: Any) -> Any:
        """The sufficient statistics of `basis` and y − `offset`, with rows read as `data`'s are."""


@dataclass(frozen=True)
class FitOptions:
    """What a fit depends on, apart from its rows and its hyperparameters."""

    seed: int = 0
    train_weight: float | None = None  # turns alpha_per_row into alpha; by default the data's own
    comparing: bool = False  # the fit only ranks candidates, so a smaller ensemble will do
    table: EveryRow | None = None  # stands for "all rows" in least squares


class Predictor(Protocol):
    """One fitted candidate, holding no more than predicting needs."""

    def predict(self, X: Any) -> Floats:
        """(rows, targets)."""


class Fits(Protocol):
    """Every candidate of a path, fitted to the same rows."""

    def predict(self, X: Any) -> Floats:
        """(rows, candidates, targets); NaN for a candidate that failed."""

    def predictor(self, candidate: int) -> Predictor:
        """The candidate at this position, on its own."""


class HeldOut(NamedTuple):
    """Some rows of one fold, as predicted by fits that did not see them."""

    fold: int
    rows: Ints
    predictions: Floats  # (rows, candidates, targets)


class Path(ABC):
    """`candidates` differ only in the hyperparameters that the `family` sweeps.

    A candidate that cannot be fitted predicts NaN, and `failures` holds the cause by its position.
    """

    least_block: ClassVar[int] = 512  # rows to predict at once

    def __init__(
        self, family: Any, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        self.family, self.data, self.candidates, self.options = family, data, candidates, options
        self.failures: dict[int, str] = {}

    @abstractmethod
    def fit(self, rows: Ints | None = None) -> Fits:
        """Fit these rows, or all. Scaling and knots stay those of the whole dataset."""

    def complexity(self) -> Floats:
        """How many numbers each candidate fits, however much it shrinks them; NaN if unknown."""
        return np.full(len(self.candidates), np.nan)

    def deficient(self) -> Bools:
        """Which candidates have coefficients that the data do not determine."""
        return np.zeros(len(self.candidates), dtype=bool)

    def contradicted(self) -> Bools:
        """Which candidates assume what the rows clearly refute, and so never count as simpler."""
        return np.zeros(len(self.candidates), dtype=bool)

    def separated(self) -> Bools:
        """Which candidates' likelihoods have no maximum, so that their fits are held back."""
        return np.zeros(len(self.candidates), dtype=bool)

    def threads(self) -> AbstractContextManager[None]:
        """The use of threads that suits this path's work."""
        return nullcontext()

    def values_of(self, name: str) -> Floats:
        """Each candidate's value of one hyperparameter."""
        return np.array([candidate[name] for candidate in self.candidates], dtype=float)

    def inputs(self, other: Dataset) -> Any:
        """Other rows in the form that `Fits.predict` takes."""
        return self.data.encode(other)

    def predict(self, fits: Fits, other: Dataset) -> Floats:
        """(rows, candidates, targets), for rows that fit in memory together."""
        return fits.predict(self.inputs(other))

    def predict_in_blocks(
        self, fits: Fits, other: Dataset, rows: Ints
    ) -> Iterator[tuple[Ints, Floats]]:
        """These `rows` of `other`, a block at a time, each with its predictions."""
        width = max(len(self.candidates) * other.y.shape[1], other.values.shape[1])
        for block in blocks(len(rows), width, self.least_block):
            yield rows[block], self.predict(fits, other.take(rows[block]))

    def training_predictions(self) -> Iterator[tuple[Ints, Floats]]:
        """The fit to all rows at those same rows, a block at a time."""
        return self.predict_in_blocks(self.fit(), self.data, np.arange(len(self.data)))

    def refit_fold(self, folds: Folds, fold: int) -> Iterator[HeldOut]:
        """One fold's held-out predictions, by the plain way of fitting its training rows."""
        fits = self.fit(folds.train(fold))
        for rows, predictions in self.predict_in_blocks(fits, self.data, folds.tests[fold]):
            yield HeldOut(fold, rows, predictions)

    def refit_folds(self, folds: Folds) -> Iterator[HeldOut]:
        for fold in range(len(folds)):
            yield from self.refit_fold(folds, fold)
