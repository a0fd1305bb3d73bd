"""Smoothing splines that only rise, or only fall, along some features.

A spline whose B-spline coefficients are in order is monotone everywhere, and so are the lines
that continue it. The fit is the usual penalised one under that constraint.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints, Params, blocks
from tradeoff.data.dataset import Dataset
from tradeoff.data.folds import Folds
from tradeoff.families.linear.design import Penalty
from tradeoff.families.linear.spline_basis import SplineBasis
from tradeoff.families.linked import OnLink
from tradeoff.families.path import FitOptions, Fits, HeldOut, Path
from tradeoff.losses.loss import ABSENT_ROWS
from tradeoff.losses.tweedie import Tweedie
from tradeoff.solvers.cone import Constrained, constrained
from tradeoff.solvers.gram import Gram
from tradeoff.solvers.splines import centres

_STEPS, _HALVINGS = 60, 30
_SETTLED = 1e-6  # the largest change, on the link scale, in a step that ends the reweighting
_LARGEST_LOG_ODDS = 30  # beyond, a probability rounds to 0 or 1
_UNCONVERGED = "its monotone fit did not converge. Use a lower df, or fewer knots."


class _Solved(NamedTuple):
    coefficients: Floats  # (columns, candidates, targets)
    edf: Floats  # only for the fit to all rows
    separated: Bools


class MonotonePath(Path):
    """It SharesFolds and is Iterative: which constraints bind depends on y."""

    def __init__(
        self, family: Any, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        self.design = family.design(data, candidates, options)
        self.normals = _normals(self.design, family.directions(data))
        self.y = data.y[:, 1:] if data.target.classes else data.y
        self.offset = np.zeros(self.y.shape[1]) if data.target.linked else np.median(self.y, axis=0)

    def _columns(self, rows: Ints) -> Floats:
        return self.design.basis.sparse_rows(self.data.matrix[rows]) @ self.design.transform

    def _gram(self, rows: Ints) -> tuple[Floats, Floats]:
        """ΦᵀWΦ and ΦᵀWy, under the rows' own weights."""
        gram, right = np.zeros((self.design.width,) * 2), 0.0
        for block in blocks(len(rows), self.design.width):
            own = rows[block]
            columns = self._columns(own)
            weighted = columns.T * self.data.weights[own]
            gram, right = gram + weighted @ columns, right + weighted @ (self.y[own] - self.offset)
        return gram, np.asarray(right)

    @cached_property
    def _penalties(self) -> Floats:
        """(candidates, columns): those at which the unconstrained spline has each df."""
        summary = Gram(*self._gram(np.arange(len(self.data))), np.zeros(self.y.shape[1]))
        found = np.empty((len(self.candidates), self.design.width))
        for penalty in self.design.penalties(self.candidates, summary):
            assert isinstance(penalty, Penalty)
            with np.errstate(invalid="ignore"):
                scaled = np.outer(penalty.alphas, penalty.diagonal)
            found[penalty.candidates] = np.where(penalty.diagonal == 0, 0, scaled)
        return found

    def _solve(self, rows: Ints, with_edf: bool = False) -> _Solved:
        count, targets = len(self.candidates), self.y.shape[1]
        found = _Solved(
            np.full((self.design.width, count, targets), np.nan),
            np.zeros(count),
            np.zeros(count, dtype=bool),
        )
        linked = self.data.target.linked
        columns = self._columns(rows) if linked else np.empty(0)
        gram, right = (np.empty(0), np.empty(0)) if linked else self._gram(rows)
        for index, penalty in enumerate(self._penalties):
            for target in range(targets):
                try:
                    if linked:
                        fit, gram, separated = self._likeliest(columns, rows, target, penalty)
                        found.separated[index] |= separated
                    else:
                        fit = constrained(gram, right[:, target], penalty, self.normals)
                except (RuntimeError, ValueError):  # how SciPy's solvers give up
                    self.failures[index], found.edf[index] = _UNCONVERGED, np.nan
                    continue
                found.coefficients[:, index, target] = fit.coefficients
                found.edf[index] += fit.edf(gram) / targets if with_edf else 0
        return found

    def _likeliest(
        self, columns: Floats, rows: Ints, target: int, penalty: Floats
    ) -> tuple[Constrained, Floats, bool]:
        """The fit, its information, and whether it had to be held back from infinity."""
        y, weights, loss = self.y[rows, target], self.data.weights[rows], self.data.target.loss
        constant = loss.best_constant(self.data.y[rows], weights)
        mean = constant[-1 if self.data.target.classes else target]
        share = ABSENT_ROWS / (len(y) + ABSENT_ROWS)
        for separated, own in ((False, y), (True, y + share * (mean - y))):
            if found := self._reweighted(columns, own, weights, penalty, mean):
                return *found, separated
        raise RuntimeError

    def _reweighted(
        self, columns: Floats, y: Floats, weights: Floats, penalty: Floats, mean: float
    ) -> tuple[Constrained, Floats] | None:
        """Newton's method from the constant. Every point between two steps is monotone too."""
        loss, classes = self.data.target.loss, bool(self.data.target.classes)
        observed = np.column_stack([1 - y, y]) if classes else y[:, None]
        charged = np.where(np.isfinite(penalty), penalty, 0)

        def deviance(w: Floats) -> float:
            losses = loss.of(observed, loss.inverse_link(columns @ w[:, None]))
            factor = 2 if classes else 1
            return float(factor * weights @ losses + charged @ w**2)

        w = np.zeros(len(penalty))
        w[0] = np.log(mean / (1 - mean) if classes else mean)
        for _ in range(_STEPS):
            sums = columns @ w
            kept = sums.clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS) if classes else sums
            means = loss.inverse_link(kept[:, None])[:, -1]
            if isinstance(loss, Tweedie):
                ratios = weights * means / loss.variance(means)
                curvatures = ratios * ((2 - loss.power) * means + (loss.power - 1) * y)
            else:
                ratios, curvatures = weights, weights * means * (1 - means)
            gram = (columns.T * curvatures) @ columns
            right = columns.T @ (curvatures * sums + ratios * (y - means))
            fit = constrained(gram, right, penalty, self.normals)
            step, before = fit.coefficients - w, deviance(w)
            if abs(columns @ step).max() < _SETTLED:
                return fit, gram
            for _ in range(_HALVINGS):
                if deviance(w + step) <= before * (1 + 1e-12):
                    break
                step /= 2
            w = w + step
        return None

    @cached_property
    def _whole(self) -> _Solved:
        return self._solve(np.arange(len(self.data)), with_edf=True)

    def fit(self, rows: Ints | None = None) -> Fits:
        solved = self._whole if rows is None else self._solve(rows)
        sums: Fits = self.design.predictor(solved.coefficients, self.offset)
        return OnLink(sums, self.data.target.loss.name) if self.data.target.linked else sums

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        return self.refit_folds(folds)

    def working_edf(self) -> Floats:
        return self._whole.edf

    def complexity(self) -> Floats:
        return self.design.terms(self.candidates).astype(float)

    def separated(self) -> Bools:
        return self._whole.separated


def _normals(design: Any, directions: dict[int, int]) -> Floats:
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
