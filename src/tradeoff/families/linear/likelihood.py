"""Solves any design by Newton's method, under a loss other than squared error."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints, Params, blocks
from tradeoff.base.errors import TradeoffError
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds
from tradeoff.families.linear.design import Design, Penalty, SufficientStats, Unfit
from tradeoff.families.output import on_link
from tradeoff.families.path import FitOptions, Fits, HeldOut, Path
from tradeoff.solvers.glm import objective
from tradeoff.solvers.glm.newton import FINE, ROUGH
from tradeoff.solvers.glm.paths import PathFits, ridge_path, scaled_penalties
from tradeoff.solvers.squares.gram import Gram
from tradeoff.solvers.squares.qr import QR
from tradeoff.solvers.squares.spectrum import split_by_penalty

MOST_COEFFICIENTS = 6_000  # factorising the Hessian of one such fit takes seconds
MOST_CELLS = 500_000_000  # rows × columns, which are all kept in memory: 4 GB
_FOLDS_AT_ONCE = 200  # the folds fitted together, unless their weights would pass `_FOLD_CELLS`
_FOLD_CELLS = 20_000_000
_TOO_MANY = (
    f"its columns, times one less than any classes, pass the limit of {MOST_COEFFICIENTS:,} "
    "coefficients. Use fewer columns or classes, or Boosting."
)
_UNCONVERGED = (
    "the likelihood did not reach its maximum, as happens when columns nearly repeat each other or "
    "a cell is wild. Use a larger penalty, or a simpler model."
)


def information(data: Dataset) -> float:
    """A row's working weight at the best constant: 1 for squared error, p(1 − p) for two classes.

    A penalty shrinks about as much as one this many times smaller does in least squares.
    """
    loss = data.target.loss
    return objective.information(loss, loss.best_constant(data.y, data.weights))


def linear_predictors(data: Dataset) -> int:
    """How many coefficients each column has in one fit."""
    return max(1, len(data.target.classes) - 1)


class GlmPath(Path):
    """A generalised linear model of a design's columns. It SharesFolds and is Iterative."""

    def __init__(
        self, family: Any, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        self.design = self.designed()
        self.tolerance = FINE if len(candidates) == 1 else ROUGH
        self._whole: PathFits | None = None

    @abstractmethod
    def designed(self) -> Design: ...

    @abstractmethod
    def solve(self, rows: Ints | slice, trains: Sequence[Ints] = ()) -> PathFits:
        """Every candidate's fit to these rows, and to each of `trains` among them."""

    @cached_property
    def columns(self) -> Floats:
        """The model's columns at every row. Each step of a fit reads them again."""
        design, X = self.design, self.data.matrix
        if len(X) * design.width > MOST_CELLS:
            raise TradeoffError(
                f"Under loss='{self.data.target.loss.name}', {self.family.name} keeps "
                f"{len(X):,} rows × {design.width:,} columns in memory, past the limit of "
                f"{MOST_CELLS:,} cells. Use fewer rows, or Boosting."
            )
        columns = np.empty((len(X), design.width))
        for block in blocks(len(X), design.basis.width):
            rows = design.basis.rows(X[block])
            columns[block] = rows if design.transform is None else rows @ design.transform
        return columns

    @cached_property
    def stats(self) -> SufficientStats:
        """The columns' sums of products under the rows' own weights."""
        data, roots = self.data, np.sqrt(self.data.weights)[:, None]
        if len(data) <= self.design.width:
            return QR.of(self.columns * roots, data.y[:, :1] * roots)
        spans = blocks(len(data), self.design.width)
        grams = (Gram.of(self.columns[s] * roots[s], data.y[s, :1] * roots[s]) for s in spans)
        return sum(grams, next(grams))

    @property
    def whole(self) -> PathFits:
        if self._whole is None:
            self._whole = self.solve(slice(None))
        return self._whole

    def unfitted(self, folds: int) -> PathFits:
        """Room for every candidate's fits, which are NaN until they are put in."""
        count, links = len(self.candidates), self.data.target.loss.link(self.data.y[:1]).shape[1]
        return PathFits.empty(self.design.width, count, links, folds)

    def _fits(self, coefficients: Floats) -> Fits:
        for index in np.flatnonzero(np.isnan(coefficients).any(axis=(0, 2))).tolist():
            self.failures.setdefault(index, _UNCONVERGED)
        offset = np.zeros(coefficients.shape[2])
        return on_link(self.design.predictor(coefficients, offset), self.data)

    def fit(self, rows: Ints | None = None) -> Fits:
        return self._fits((self.whole if rows is None else self.solve(rows)).coefficients)

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        at_once = int(np.clip(_FOLD_CELLS // len(self.data), 1, _FOLDS_AT_ONCE))
        for first in range(0, len(folds), at_once):
            some = range(first, min(first + at_once, len(folds)))
            self._whole = self.solve(slice(None), [folds.train(fold) for fold in some])
            for fold, coefficients in zip(some, self._whole.folds, strict=True):
                fits = self._fits(coefficients)
                for piece in self.predict_in_blocks(fits, self.data, folds.tests[fold]):
                    yield HeldOut(fold, *piece)

    def working_edf(self) -> Floats:
        return self.whole.edf

    def deficient(self) -> Bools:
        return self.whole.missing > self.design.redundant

    def separated(self) -> Bools:
        return self.whole.separated


class LikelihoodPath(GlmPath):
    """The path of a family that has a `design`, and so a quadratic penalty."""

    def designed(self) -> Design:
        design: Design = self.family.design(self.data, self.candidates, self.options)
        return design

    def complexity(self) -> Floats:
        return self.design.terms(self.candidates).astype(float)

    @cached_property
    def _penalties(self) -> list[Penalty]:
        """A group for each rotation. Each candidate has a row of `diagonal`, and the alpha 1."""
        design = self.design
        diagonals = np.full((len(self.candidates), design.width), np.nan)
        plain = design.unpenalised(self.candidates)
        used = np.arange(design.width) < design.terms(self.candidates)[plain, None]
        diagonals[plain] = np.where(used, 0, np.inf)
        others, groups = np.flatnonzero(~plain), []
        candidates = [self.candidates[index] for index in others]
        for penalty in design.penalties(candidates, self.stats) if candidates else []:
            own = others[penalty.candidates]
            if isinstance(penalty, Unfit):
                self.failures |= dict.fromkeys(own.tolist(), penalty.cause)
                continue
            if (
                penalty.rotation is None
                and design.normals is None
                and len(self.data) < design.width
            ):
                penalty = _in_row_space(penalty, self.columns)
            scaled = scaled_penalties(penalty.diagonal, penalty.alphas)
            if penalty.rotation is None:
                diagonals[own] = scaled
            else:
                groups.append(Penalty(own, scaled, np.ones(len(own)), penalty.rotation))
        if len(own := np.flatnonzero(~np.isnan(diagonals).any(axis=1))):
            groups.append(Penalty(own, diagonals[own], np.ones(len(own))))
        return groups

    def solve(self, rows: Ints | slice, trains: Sequence[Ints] = ()) -> PathFits:
        data, loss, found = self.data, self.data.target.loss, self.unfitted(len(trains))
        for group, diagonals, _, rotation in self._penalties:
            sizes = np.isfinite(diagonals).sum(axis=1) * linear_predictors(data)
            few = sizes <= MOST_COEFFICIENTS
            self.failures |= dict.fromkeys(group[~few].tolist(), _TOO_MANY)
            if not few.any():
                continue
            columns = self.columns[rows] if rotation is None else self.columns[rows] @ rotation
            part = ridge_path(
                *(columns, data.y[rows], data.weights[rows], loss, diagonals[few]),
                normals=self.design.normals,
                trains=trains,
                tolerance=self.tolerance,
            )
            found.put(group[few], part if rotation is None else part.rotated(rotation))
        return found


def _in_row_space(penalty: Penalty, columns: Floats) -> Penalty:
    """The same penalty on no more columns than rows, since every fit is a mix of the rows."""
    free, held = split_by_penalty(penalty.diagonal)
    if len(held) <= len(columns):
        return penalty
    scales = penalty.diagonal[held, None] ** -0.5
    rotation = np.zeros((columns.shape[1], len(free) + len(columns)))
    rotation[free, np.arange(len(free))] = 1
    rotation[held, len(free) :] = scales * np.linalg.qr(scales * columns[:, held].T)[0]
    diagonal = np.repeat([0.0, 1.0], [len(free), len(columns)])
    return penalty._replace(diagonal=diagonal, rotation=rotation)
