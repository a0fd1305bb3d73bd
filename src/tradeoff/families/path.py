"""A path is the work shared by a run of candidates.

It must be able to fit. The other methods fall back on refitting, and a path overrides those for
which it knows a shortcut.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from tradeoff.base.blocks import blocks
from tradeoff.base.types import Bools, Floats, Ints, Params
from tradeoff.data.dataset import Dataset
from tradeoff.data.folds import Folds


@dataclass(frozen=True)
class Setting:
    """`train_weight` turns `alpha_per_row` into `alpha`; by default it is the data's own weight."""

    seed: int = 0
    train_weight: float | None = None
    comparing: bool = False  # the fit only ranks candidates, so a smaller ensemble will do


Gradient = tuple[float, Params]  # an error, and its slope by the log of each hyperparameter


class Predictor(Protocol):
    """One fitted candidate, holding no more than predicting needs."""

    def predict(self, X: Any) -> Floats:
        """(rows, targets)."""


class Fits(Protocol):
    """Every candidate of a path, fitted to the same rows."""

    def predict(self, X: Any) -> Floats:
        """(rows, candidates, targets); NaN for a candidate that failed."""

    def predictor(self, candidate: int) -> Predictor: ...


class HeldOut(NamedTuple):
    fold: int
    rows: Ints
    residuals: Floats  # (rows, candidates, targets)


class Stack(NamedTuple):
    """Linear fits to many training sets. Those not `trusted` must be fitted again on their own."""

    coefficients: Floats  # (sets, candidates, targets, columns)
    design: Floats  # at the points to predict, (points, columns)
    errors: Floats  # training sums of squares, (sets, candidates)
    trusted: Bools

    def predict(self, sets: slice) -> Floats:
        """(sets, candidates, points, targets)."""
        return np.tensordot(self.coefficients[sets], self.design.T, 1).swapaxes(2, 3)


class Path(ABC):
    least_block: ClassVar[int] = 512  # rows to predict at once

    def __init__(self, data: Dataset, candidates: list[Params], setting: Setting) -> None:
        self.data, self.candidates, self.setting = data, candidates, setting
        self.failures: dict[int, str] = {}

    @abstractmethod
    def fit(self, rows: Ints | None = None) -> Fits:
        """Fit these rows, or all. Scaling and knots stay those of the whole dataset."""

    def threads(self) -> AbstractContextManager[None]:
        """The use of threads that suits this path's work."""
        return nullcontext()

    def inputs(self, other: Dataset) -> Any:
        """Other rows in the form that `Fits.predict` takes."""
        return self.data.encoder.encode(other.values, other.complete)

    def values_of(self, name: str) -> Floats:
        return np.array([candidate[name] for candidate in self.candidates], dtype=float)

    def edf(self) -> Floats:
        """The trace of each candidate's smoother matrix; NaN where there is none."""
        return np.full(len(self.candidates), np.nan)

    def deficient(self) -> Bools:
        """Which candidates have coefficients that the data do not determine."""
        return np.zeros(len(self.candidates), dtype=bool)

    def seen_directions(self) -> Floats | None:
        """Columns (rows, few) whose products with y are all that the fits depend on."""
        return None

    def fit_stack(self, X: Floats, y: Floats, at: Dataset) -> Stack:
        """Fit X (sets, rows, features) and y (sets, rows, targets), if the family `stacks`."""
        raise NotImplementedError

    def moved_to(self, family: Any, candidate: Params) -> "Path":
        """The family's path for another candidate, which keeps what work it can."""
        return family.path(self.data, [candidate], self.setting)

    def gradient(self, folds: Folds, scored: Floats) -> Gradient:
        """Of the one candidate's held-out squared error, summed with `scored` (1 or 0) a row."""
        raise NotImplementedError

    def predict(self, fits: Fits, other: Dataset) -> Floats:
        """(rows, candidates, targets), for rows that fit in memory together."""
        return fits.predict(self.inputs(other))

    def residuals(self, fits: Fits, other: Dataset, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
        width = max(len(self.candidates) * other.y.shape[1], other.values.shape[1])
        for block in blocks(len(rows), width, self.least_block):
            part = other.take(rows[block])
            yield rows[block], part.y[:, None, :] - self.predict(fits, part)

    def training_errors(self) -> Floats:
        """Each candidate's weighted sum of squared errors on the rows it was fitted to."""
        pieces = self.residuals(self.fit(), self.data, np.arange(len(self.data)))
        return np.sum([self.data.weights[rows] @ losses(r) for rows, r in pieces], axis=0)

    def fold_errors(self, folds: Folds) -> Floats | None:
        """Sums of squared errors, (folds, candidates), if they can be had without residuals."""
        return None

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        for fold in range(len(folds)):
            yield from self.held_out_of(folds, fold)

    def held_out_of(self, folds: Folds, fold: int) -> Iterator[HeldOut]:
        fits = self.fit(folds.train(fold))
        for rows, residuals in self.residuals(fits, self.data, folds.tests[fold]):
            yield HeldOut(fold, rows, residuals)


def losses(residuals: Floats) -> Floats:
    """Squared errors summed over targets, (rows, candidates)."""
    return np.asarray(np.einsum("rcd,rcd->rc", residuals, residuals))


def by_name(hyper: str, columns: list[str], slopes: Floats, candidate: Params) -> Params:
    """Slopes by column, added up under the names that the candidate has for them."""
    total: Params = {}
    for column, slope in zip(columns, slopes.tolist(), strict=True):
        name = hyper if hyper in candidate else f"{hyper}[{column}]"
        total[name] = total.get(name, 0.0) + slope
    return total
