"""The shortcuts that a path may offer. It offers one by having the protocol's methods.

Callers ask `isinstance(path, Smoother)`, or `family.offers(Smoother, data)` before there is a path,
and fall back on plain refits.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints, Params
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds
from tradeoff.families.path import Fits, HeldOut

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@runtime_checkable
class Smoother(Protocol):
    """Its predictions are linear in y: they are S·y, for a matrix S that the features decide."""

    def edf(self) -> Floats:
        """Each candidate's effective degrees of freedom, the trace of S."""

    def row_space(self) -> Floats | None:
        """Columns (rows, few) whose products with y are all that the fits depend on, if few."""


@runtime_checkable
class Iterative(Protocol):
    """It is a smoother only near its solution, so it has no shortcut for leave-one-out."""

    def working_edf(self) -> Floats:
        """The trace of that smoother. For a lasso, the coefficients kept, with the intercept."""


class SmootherRows(NamedTuple):
    """Some rows of one candidate's S."""

    candidate: int
    rows: slice
    matrix: "csr_array"  # (those rows, training rows)


@runtime_checkable
class SparseSmoother(Protocol):
    """A smoother whose every prediction draws on only a few rows."""

    def smoother_rows(self, at: Dataset) -> Iterator[SmootherRows]:
        """The S that predicts `at`, in pieces, for every candidate that has not failed."""


@runtime_checkable
class SharesFolds(Protocol):
    """Its folds share work. Unless it is `Iterative`, even leave-one-out costs about one fit."""

    def held_out(self, folds: Folds) -> Iterator[HeldOut]: ...


@runtime_checkable
class SumsSquares(Protocol):
    """It gives weighted sums of squared errors without predicting rows. For squared error only."""

    def training_squares(self) -> Floats:
        """The sums for the fit to all rows, (candidates,)."""

    def fold_squares(self, folds: Folds) -> Floats | None:
        """The held-out sums, (folds, candidates); None if these folds allow no shortcut."""


class Watched(NamedTuple):
    """Rows that a run watched. Their loss called for its first `reached` candidates."""

    predictions: Floats  # (rows, candidates, targets); those of later candidates are void
    reached: int


@runtime_checkable
class StopsEarly(Protocol):
    """Its candidates are ever longer runs of one fit, which it can end once they stop improving."""

    def fit_watching(
        self, rows: Ints | None, watched: list[Dataset], least: int
    ) -> tuple[Fits, list[Watched]]:
        """As `fit`, but only as far as any of the `watched` calls for, and at least to `least`."""


class Gradient(NamedTuple):
    error: float
    slopes: Params  # by the logarithm of each hyperparameter


@runtime_checkable
class Differentiable(Protocol):
    """It knows how the held-out squared error changes with its continuous hyperparameters."""

    def gradient(self, candidate: Params, folds: Folds, scored: Floats) -> Gradient:
        """At any candidate of the family. `scored` is 1 for a row whose error counts, else 0."""


class ManyFits(NamedTuple):
    """Least-squares fits to many training sets. Those not `trusted` must be fitted again alone."""

    coefficients: Floats  # (sets, candidates, targets, columns)
    errors: Floats  # training sums of squares, (sets, candidates)
    trusted: Bools
    orthogonal: Floats  # each column less its fit by the earlier ones, (sets, columns, columns)
    squares: Floats  # the sums of squares of those over the set, (sets, columns)
    terms: Ints  # how many leading columns each candidate uses

    def take(self, sets: slice | Bools) -> "ManyFits":
        *by_set, terms = self
        coefficients, errors, trusted, orthogonal, squares = (each[sets] for each in by_set)
        return ManyFits(coefficients, errors, trusted, orthogonal, squares, terms)

    def orthonormal(self) -> Floats:
        """The coefficients of columns that are orthonormal on each set, (those, sets, columns)."""
        scaled = self.orthogonal / np.sqrt(self.squares)[:, :, None]
        return np.ascontiguousarray(scaled.swapaxes(0, 1))

    def predict(self, columns: Floats) -> Floats:
        """(sets, candidates, points, targets), from the path's `columns` at the points."""
        return np.tensordot(self.coefficients, columns.T, 1).swapaxes(2, 3)


@runtime_checkable
class FitsMany(Protocol):
    """It fits many small training sets at once, as a simulation draws them."""

    def fit_many(self, X: Floats, y: Floats) -> ManyFits:
        """X is (sets, rows, features) and y is (sets, rows, targets)."""

    def columns(self, at: Dataset) -> Floats:
        """What the coefficients multiply, (points, columns)."""
