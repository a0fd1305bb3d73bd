"""Smoothing splines that only rise, or only fall, along some features.

A spline whose B-spline coefficients are in order is monotone everywhere, and so are the lines
that continue it. The fit is the usual penalised one under that constraint.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tradeoff.base.arrays import Floats, Ints, Params, blocks
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds
from tradeoff.families.linear.design import Penalty
from tradeoff.families.linear.spline_basis import SplineBasis
from tradeoff.families.path import FitOptions, Fits, HeldOut, Path
from tradeoff.solvers.glm.paths import scaled_penalties
from tradeoff.solvers.splines import centres
from tradeoff.solvers.squares.cone import constrained
from tradeoff.solvers.squares.gram import Gram

_UNCONVERGED = "its monotone fit did not converge. Use a lower df, or fewer knots."


class _Solved(NamedTuple):
    coefficients: Floats  # (columns, candidates, targets)
    edf: Floats  # only for the fit to all rows


class MonotonePath(Path):
    """Under squared error. It SharesFolds and is Iterative: which constraints bind depends on y."""

    def __init__(
        self, family: Any, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        self.design = family.design(data, candidates, options)
        self.offset = np.median(data.y, axis=0)

    def _columns(self, rows: Ints) -> Floats:
        return self.design.basis.sparse_rows(self.data.matrix[rows]) @ self.design.transform

    def _gram(self, rows: Ints) -> tuple[Floats, Floats]:
        """ΦᵀWΦ and ΦᵀWy, under the rows' own weights."""
        if (table := self.options.table) and len(rows) == len(self.data):
            stats = table.stats(self.data, self.design.basis, self.offset, Gram)
            stats = stats.transformed(self.design.transform)
            return stats.inner, stats.cross
        gram, right = np.zeros((self.design.width,) * 2), 0.0
        for block in blocks(len(rows), self.design.width):
            own = rows[block]
            columns = self._columns(own)
            weighted = columns.T * self.data.weights[own]
            gram, right = (
                gram + weighted @ columns,
                right + weighted @ (self.data.y[own] - self.offset),
            )
        return gram, np.asarray(right)

    @cached_property
    def _penalties(self) -> Floats:
        """(candidates, columns): those at which the unconstrained spline has each df."""
        stats = Gram(*self._gram(np.arange(len(self.data))), np.zeros_like(self.offset))
        found = np.empty((len(self.candidates), self.design.width))
        for penalty in self.design.penalties(self.candidates, stats):
            assert isinstance(penalty, Penalty)
            found[penalty.candidates] = scaled_penalties(penalty.diagonal, penalty.alphas)
        return found

    def _solve(self, rows: Ints, with_edf: bool = False) -> _Solved:
        count, targets = len(self.candidates), len(self.offset)
        found = _Solved(np.full((self.design.width, count, targets), np.nan), np.zeros(count))
        gram, right = self._gram(rows)
        for index, penalty in enumerate(self._penalties):
            for target in range(targets):
                if fit := constrained(gram, right[:, target], penalty, self.design.normals):
                    found.coefficients[:, index, target] = fit.coefficients
                    found.edf[index] += fit.edf(gram) / targets if with_edf else 0
                else:
                    self.failures[index], found.edf[index] = _UNCONVERGED, np.nan
        return found

    @cached_property
    def _whole(self) -> _Solved:
        return self._solve(np.arange(len(self.data)), with_edf=True)

    def fit(self, rows: Ints | None = None) -> Fits:
        solved = self._whole if rows is None else self._solve(rows)
        fits: Fits = self.design.predictor(solved.coefficients, self.offset)
        return fits

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        return self.refit_folds(folds)

    def working_edf(self) -> Floats:
        return self._whole.edf

    def complexity(self) -> Floats:
        return self.design.terms(self.candidates).astype(float)


def monotone_normals(design: Any, directions: dict[int, int]) -> Floats:
    """A row for each step between neighbouring coefficients, which must not go the wrong way."""
    basis: SplineBasis = design.basis
    ends = 1 + len(basis.lows) + np.cumsum([len(knots) + 4 for knots in basis.knots])
    curved = dict(zip(basis.curved.tolist(), zip(basis.knots, ends, strict=True), strict=True))
    rows = [np.empty((0, design.width))]
    for column, sign in directions.items():
        line = design.transform[[1 + column]]
        if column not in curved:
            rows.append(sign * line)
            continue
        knots, end = curved[column]
        bends = np.diff(design.transform[end - len(knots) - 2 : end], axis=0)
        slopes = line + bends / np.diff(centres(knots))[:, None]
        rows.append(sign * slopes[1:-1])  # a natural spline's first two are equal, as are its last
    return np.vstack(rows)
