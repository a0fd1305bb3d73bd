"""Solves any design by penalised least squares.

One pass reduces each fold to its sufficient statistics, which give every candidate of every split.
They are Gram matrices until one reports lost digits, and QR factors from then on.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import islice
from operator import add
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints, Params, blocks
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds
from tradeoff.families.linear.basis import LinearPredictor
from tradeoff.families.linear.design import Design, Penalty, SufficientStats, Unfit
from tradeoff.families.path import FitOptions, HeldOut, Path
from tradeoff.families.scaling import middle
from tradeoff.runtime.threads import fan_out, reserved_threads
from tradeoff.solvers.squares.gram import Gram, LostDigitsError
from tradeoff.solvers.squares.holding_out import (
    complements,
    interpolating_residuals,
    shortcut_residuals,
)
from tradeoff.solvers.squares.qr import QR, UnresolvedError
from tradeoff.solvers.squares.spectrum import Spectrum
from tradeoff.solvers.squares.tridiagonal import ridge_coefficients

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

_THREADED_WORK = 5e8  # with fewer multiplications, starting threads costs more than it saves
_BLAS_WIDTH = 1_000  # with this many columns, BLAS's own threads beat one thread for each fold
_TRIDIAGONAL_WIDTH = 20  # with fewer columns, an eigendecomposition is as quick
_MOST_STATS_CELLS = 2e8  # in all the folds' statistics together: 1.6 GB
_AT_ONCE = 16  # folds or blocks of rows that are in memory together

# The leave-one-out formula divides by 1 − leverage. Below these, it would keep under nine digits.
LEAST_ONE_MINUS_LEVERAGE: dict[type[SufficientStats], float] = {Gram: 1e-2, QR: 1e-5}


class Solution(NamedTuple):
    """The candidates that one spectrum serves."""

    candidates: Ints
    spectrum: Spectrum


def retried_on_qr(
    method: Callable[Concatenate[Any, Arguments], Result],
) -> Callable[Concatenate[Any, Arguments], Result]:
    """Makes a path's method start again on QR factors if the Gram matrices lose digits."""

    @functools.wraps(method)
    def guarded(path: Any, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return method(path, *args, **kwargs)
        except LostDigitsError:
            path.use_qr()
            return method(path, *args, **kwargs)

    return guarded


class LeastSquaresPath(Path):
    """The path of a family that has a `design`. It is a Smoother, SharesFolds and SumsSquares."""

    def __init__(
        self, family: Any, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        self.design: Design = family.design(data, candidates, options)
        self.basis = self.design.basis
        # Taking a central value out of y keeps a large offset from costing digits.
        self.offset = middle(data.y) if self.design.free_intercept else np.zeros(data.y.shape[1])
        self.route: type[SufficientStats] = Gram if len(data) > self.design.width else QR
        self._forget()

    def use_qr(self) -> None:
        self.route = QR
        self._forget()

    def _forget(self) -> None:
        self._whole: SufficientStats | None = None
        self._whole_solutions: list[Solution] | None = None
        self._parts: tuple[Folds, list[SufficientStats]] | None = None
        self._penalties: dict[bytes, list[Penalty | Unfit]] = {}

    def threads(self) -> AbstractContextManager[None]:
        return reserved_threads() if self.basis.width < _BLAS_WIDTH else super().threads()

    def _map(self, work: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
        overhead = 30  # copying a row costs about as much as this many more columns
        if len(self.data) * (self.basis.width + overhead) ** 2 < _THREADED_WORK:
            return [work(item) for item in items]
        self.data.matrix  # noqa: B018 (encoded once, before the threads ask for it)
        return fan_out(work, items)

    # From rows to sufficient statistics

    def weighted_rows(self, rows: Ints | slice) -> tuple[Floats, Floats]:
        """The basis and the shifted targets, each row times the root of its weight."""
        columns, y = self.basis.rows(self.data.matrix[rows]), self.data.y[rows] - self.offset
        if self.data.weighted:
            roots = np.sqrt(self.data.weights[rows])[:, None]
            columns *= roots
            y *= roots
        return columns, y

    def stats_of(self, rows: Ints, route: type[SufficientStats] | None = None) -> SufficientStats:
        route, data = route or self.route, self.data
        stats: SufficientStats | None = None
        if route is Gram:
            weights = data.weights[rows] if data.weighted else None
            stats = self.design.quick_gram(rows, data.y[rows] - self.offset, weights)
        if stats is None:
            # Adding two QR factors is a factorisation too, so their blocks must be tall.
            least = self.least_block if route is Gram else 8 * self.basis.width
            spans = blocks(len(rows), self.basis.width, least)
            stats = functools.reduce(add, (route.of(*self.weighted_rows(rows[s])) for s in spans))
        return self._in_model_columns(stats)

    def _in_model_columns(self, stats: SufficientStats) -> SufficientStats:
        transform = self.design.transform
        return stats if transform is None else stats.transformed(transform)

    @property
    def whole(self) -> SufficientStats:
        """The statistics of all rows. The shares do not depend on the number of threads."""
        if self._whole is None and (table := self.options.table):
            stats = table.stats(self.data, self.basis, self.offset, self.route)
            self._whole = self._in_model_columns(stats)
        if self._whole is None:
            shares = np.array_split(np.arange(len(self.data)), min(8, 1 + len(self.data) // 8192))
            self._whole = functools.reduce(add, self._map(self.stats_of, shares))
        return self._whole

    def _part_stats(self, folds: Folds) -> list[SufficientStats]:
        """Of each fold's held-out rows, and then of those that a partition's first folds leave."""
        if self._parts is None or self._parts[0] is not folds:
            parts = list(folds.tests)
            if folds.first_only:
                parts.append(np.delete(np.arange(folds.rows), folds.tested()))
            self._parts = folds, self._map(self.stats_of, parts)
            if folds.trains_on_the_rest and self._whole is None:
                self._whole = functools.reduce(add, self._parts[1])
        return self._parts[1]

    def test_stats(self, folds: Folds) -> list[SufficientStats]:
        return self._part_stats(folds)[: len(folds)]

    def train_stats(self, folds: Folds) -> Iterator[SufficientStats]:
        if folds.trains_on_the_rest:
            return islice(complements(self._part_stats(folds)), len(folds))
        return (self.stats_of(folds.train(fold)) for fold in range(len(folds)))

    def without_each(self, rows: Ints) -> Iterator[tuple[Ints, SufficientStats, SufficientStats]]:
        """Each of these rows, with the QR factors of all other rows and of itself."""
        if not len(rows):
            return
        others = np.delete(np.arange(len(self.data)), rows)
        singles = [self.stats_of(row, QR) for row in rows[:, None]]
        outside = self.stats_of(others, QR) if len(others) else None
        yield from zip(rows[:, None], complements(singles, outside), singles, strict=True)

    # From sufficient statistics to coefficients

    def solve(self, stats: SufficientStats) -> list[Solution]:
        """Every candidate's fit to the rows that `stats` stands for."""
        solutions, unsolved = [], np.ones(len(self.candidates), dtype=bool)
        plain = np.flatnonzero(self.design.unpenalised(self.candidates))
        if len(plain):
            spectrum, full_rank = stats.nested(self.design.terms(self.candidates)[plain])
            unsolved[plain[full_rank]] = False
            if full_rank.any():
                solutions.append(Solution(plain[full_rank], spectrum))
        for penalty in self._penalties_of(np.flatnonzero(unsolved)):
            if isinstance(penalty, Unfit):
                solutions.append(self._failed(*penalty))
            else:
                solutions += self._penalised(stats, penalty)
        return solutions

    def _penalties_of(self, chosen: Ints) -> list[Penalty | Unfit]:
        """The design's penalties for the candidates at these positions. All folds share them."""
        key = chosen.tobytes()
        if key not in self._penalties:
            candidates = [self.candidates[index] for index in chosen]
            found = self.design.penalties(candidates, self.whole) if candidates else []
            self._penalties[key] = [p._replace(candidates=chosen[p.candidates]) for p in found]
        return self._penalties[key]

    def _penalised(self, stats: SufficientStats, penalty: Penalty) -> list[Solution]:
        """A candidate whose alpha is too small to be fitted fails on its own."""
        candidates, diagonal, alphas, rotation = penalty
        failed: list[Solution] = []
        while len(candidates):
            try:
                spectrum = stats.penalised(diagonal, alphas, self.design.discrete, rotation)
                return [*failed, Solution(candidates, spectrum)]
            except UnresolvedError as error:
                least = alphas == alphas.min()
                failed.append(self._failed(candidates[least], str(error)))
                candidates, alphas = candidates[~least], alphas[~least]
        return failed

    def _failed(self, candidates: Ints, cause: str) -> Solution:
        self.failures.update(dict.fromkeys(candidates.tolist(), cause))
        shape = self.design.width, len(candidates), self.data.y.shape[1]
        return Solution(candidates, Spectrum.failed(*shape))

    def whole_solutions(self) -> list[Solution]:
        if self._whole_solutions is None:
            self._whole_solutions = self.solve(self.whole)
        return self._whole_solutions

    def _coefficients(self, solutions: list[Solution]) -> Floats:
        """(model columns, candidates, targets)."""
        out = np.empty((self.design.width, len(self.candidates), self.data.y.shape[1]))
        for candidates, spectrum in solutions:
            out[:, candidates] = spectrum.coefficients()
        return out

    def _only_coefficients(self, stats: SufficientStats) -> Floats:
        """A fold needs no spectrum, so a plain ridge penalty can take a quicker way."""
        plain = self.design.unpenalised(self.candidates).any()
        if isinstance(stats, Gram) and self.design.width >= _TRIDIAGONAL_WIDTH and not plain:
            match self._penalties_of(np.arange(len(self.candidates))):
                case [Penalty(_, diagonal, alphas, None)]:
                    if (found := ridge_coefficients(stats, diagonal, alphas)) is not None:
                        return found
        return self._coefficients(self.solve(stats))

    def _fitted(self, stats: SufficientStats, solutions: list[Solution]) -> LinearPredictor:
        coefficients = self._coefficients(solutions)
        if isinstance(stats, Gram):
            stats.rss(coefficients)  # raises if the fit is so close that it needs QR's digits
        return self.design.predictor(coefficients, self.offset)

    # What callers ask of a path

    @retried_on_qr
    def fit(self, rows: Ints | None = None) -> LinearPredictor:
        if rows is None:
            return self._fitted(self.whole, self.whole_solutions())
        stats = self.stats_of(rows)
        return self._fitted(stats, self.solve(stats))

    def complexity(self) -> Floats:
        return self.design.terms(self.candidates).astype(float)

    @retried_on_qr
    def deficient(self) -> Bools:
        missing = np.empty(len(self.candidates))
        for candidates, spectrum in self.whole_solutions():
            missing[candidates] = spectrum.missing
        return missing > self.design.redundant

    @retried_on_qr
    def edf(self) -> Floats:
        edf = np.empty(len(self.candidates))
        for candidates, spectrum in self.whole_solutions():
            edf[candidates] = self.whole.squared_norms(spectrum.directions) @ spectrum.gains
        return np.where(abs(edf - edf.round()) < 1e-8, edf.round(), edf)

    def row_space(self) -> Floats | None:
        few = 0 < self.basis.width < len(self.data)
        return self.basis.rows(self.data.matrix) * self.data.weights[:, None] if few else None

    @retried_on_qr
    def training_squares(self) -> Floats:
        return self.whole.rss(self._coefficients(self.whole_solutions()))

    @retried_on_qr
    def fold_squares(self, folds: Folds) -> Floats | None:
        if not self.keeps_stats(folds):
            return None
        pairs = zip(self.test_stats(folds), self._fold_coefficients(folds), strict=True)
        return np.array([test.rss(coefficients) for test, coefficients in pairs])

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        if folds.one_by_one:
            yield from self._leave_one_out()
        elif self.keeps_stats(folds):
            by_fold = retried_on_qr(LeastSquaresPath._fold_coefficients)(self, folds)
            for fold, coefficients in enumerate(by_fold):
                fits = self.design.predictor(coefficients, self.offset)
                for piece in self.predict_in_blocks(fits, self.data, folds.tests[fold]):
                    yield HeldOut(fold, *piece)
        else:
            yield from self.refit_folds(folds)

    def keeps_stats(self, folds: Folds) -> bool:
        """Whether to keep every fold's statistics. Thousands of wide ones would fill the memory."""
        width = self.basis.width
        cells = width * min(len(folds) * width, len(self.data))
        return not folds.one_by_one and cells < _MOST_STATS_CELLS

    def _fold_coefficients(self, folds: Folds) -> list[Floats]:
        trains = self.train_stats(folds)
        self.fit()  # settles the route, and the penalties that the folds' threads share
        found: list[Floats] = []
        while len(found) < len(folds):
            some = [next(trains) for _ in range(min(_AT_ONCE, len(folds) - len(found)))]
            found += self._map(self._only_coefficients, some)
        return found

    def _leave_one_out(self) -> Iterator[HeldOut]:
        """By the leverage formula, refitting the rows whose leverage is too near 1 for it."""
        self.fit()
        solutions, count = self.whole_solutions(), len(self.data)
        directions = [self.design.in_basis(each.spectrum.directions) for each in solutions]

        def predictions_of(block: slice) -> Floats:
            columns, y = self.weighted_rows(block)
            residuals = np.empty((len(y), len(self.candidates), y.shape[1]))
            for (candidates, spectrum), turn in zip(solutions, directions, strict=True):
                place = candidates if len(solutions) > 1 else slice(None)
                if spectrum.free < count == len(spectrum.gains) == len(y):
                    residuals[:, place] = interpolating_residuals(columns @ turn, spectrum)
                else:
                    least = LEAST_ONE_MINUS_LEVERAGE[self.route]
                    residuals[:, place] = shortcut_residuals(columns @ turn, y, spectrum, least)
            if self.data.weighted:
                residuals /= np.sqrt(self.data.weights[block])[:, None, None]
            return np.subtract(self.data.y[block, None], residuals, out=residuals)

        unsafe: list[int] = []
        fitted = ~np.isin(np.arange(len(self.candidates)), list(self.failures))
        # The formula for an interpolating fit needs all the rows at once.
        spans = list(blocks(count, self.basis.width, count if count <= self.design.width else 1024))
        for start in range(0, len(spans), _AT_ONCE):
            some = spans[start : start + _AT_ONCE]
            for block, predictions in zip(some, self._map(predictions_of, some), strict=True):
                rows = np.arange(block.start, block.stop)
                checked = predictions[:, fitted] if self.failures else predictions
                lost = np.isnan(checked.sum(axis=(1, 2)))
                unsafe += rows[lost].tolist()
                yield HeldOut(0, rows[~lost], predictions[~lost] if lost.any() else predictions)
        for row, train, _ in self.without_each(np.array(unsafe, dtype=int)):
            fits = self._fitted(train, self.solve(train))
            yield HeldOut(0, row, self.predict(fits, self.data.take(row)))
