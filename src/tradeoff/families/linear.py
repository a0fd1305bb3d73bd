"""The path of every family that is penalised least squares on a fixed basis.

One pass reduces each fold to a summary, and every candidate of every split is read from those.
Summaries are Gram matrices until one reports lost digits, and QR factors from then on.
"""

import functools
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from operator import add
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import numpy as np

from tradeoff.base.blocks import blocks
from tradeoff.base.types import Bools, Floats, Ints, Params
from tradeoff.data.dataset import Dataset
from tradeoff.data.folds import Folds
from tradeoff.families.basis import Basis, LinearPredictor
from tradeoff.families.path import HeldOut, Path, Setting
from tradeoff.families.scaling import middle
from tradeoff.linalg.complements import complements
from tradeoff.linalg.gram import Gram, LostDigitsError
from tradeoff.linalg.leave_one_out import interpolating_residuals, shortcut_residuals
from tradeoff.linalg.root import Root, UnresolvedError
from tradeoff.linalg.spectrum import Spectrum
from tradeoff.runtime.threads import fan_out, reserved_threads

Summary = Gram | Root
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

_THREADED_WORK = 5e8  # multiplications, below which starting threads costs more than it saves


class Run(NamedTuple):
    """The candidates that one spectrum serves."""

    candidates: Ints
    spectrum: Spectrum


def stable(
    method: Callable[Concatenate[Any, Arguments], Result],
) -> Callable[Concatenate[Any, Arguments], Result]:
    """Start again on QR factors if the Gram matrices lose digits."""

    @functools.wraps(method)
    def guarded(path: Any, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return method(path, *args, **kwargs)
        except LostDigitsError:
            path.use_roots()
            return method(path, *args, **kwargs)

    return guarded


class LinearPath(Path):
    """A subclass gives the basis and `solve`.

    The model's columns are the basis times `transform`, if there is one. `discrete` marks those
    that hold only 0 and 1, and `redundant` counts those that the coding of categories repeats.
    """

    def __init__(
        self,
        data: Dataset,
        candidates: list[Params],
        setting: Setting,
        basis: Basis,
        discrete: Bools,
        *,
        free_intercept: bool = True,
        redundant: int = 0,
        transform: Floats | None = None,
    ) -> None:
        super().__init__(data, candidates, setting)
        self.basis, self.discrete, self.transform = basis, discrete, transform
        self.redundant = redundant
        self.offset = middle(data.y) * free_intercept
        self.kind: type[Summary] = Gram if len(data) > len(discrete) else Root
        self._whole: Summary | None = None
        self._whole_runs: list[Run] | None = None
        self._parts: tuple[Folds, list[Summary]] | None = None

    @abstractmethod
    def solve(self, summary: Summary) -> list[Run]:
        """Every candidate's fit to the rows that `summary` stands for."""

    def penalised(
        self,
        summary: Summary,
        candidates: Ints,
        penalty: Floats,
        alphas: Floats,
        rotation: Floats | None = None,
    ) -> list[Run]:
        """These candidates, one for each alpha. One that cannot be fitted fails on its own."""
        runs: list[Run] = []
        while len(candidates):
            try:
                spectrum = summary.penalised(penalty, alphas, self.discrete, rotation)
                return [*runs, Run(candidates, spectrum)]
            except UnresolvedError as error:
                least = alphas == alphas.min()
                runs.append(self.failed(candidates[least], str(error)))
                candidates, alphas = candidates[~least], alphas[~least]
        return runs

    def failed(self, candidates: Ints, cause: str) -> Run:
        self.failures.update(dict.fromkeys(candidates.tolist(), cause))
        shape = len(self.discrete), len(candidates), self.data.y.shape[1]
        return Run(candidates, Spectrum.failed(*shape))

    def threads(self) -> AbstractContextManager[None]:
        return reserved_threads() if self.basis.width < 1_000 else super().threads()

    def use_roots(self) -> None:
        self.kind, self._whole, self._parts = Root, None, None
        self.forget_fits()

    def forget_fits(self) -> None:
        self._whole_runs = None

    def alphas(self) -> Floats:
        if "alpha_per_row" in self.candidates[0]:
            weight = self.setting.train_weight or self.data.weights.sum()
            return self.values_of("alpha_per_row") * weight
        return np.array([candidate.get("alpha", 0.0) for candidate in self.candidates])

    def weighted_rows(self, rows: Ints | slice) -> tuple[Floats, Floats]:
        """The basis and the shifted targets, each row times the root of its weight."""
        design, y = self.basis.rows(self.data.matrix[rows]), self.data.y[rows] - self.offset
        if self.data.weighted:
            roots = np.sqrt(self.data.weights[rows])[:, None]
            design *= roots
            y *= roots
        return design, y

    def summarise(self, rows: Ints, kind: type[Summary] | None = None) -> Summary:
        kind = kind or self.kind
        least = 512 if kind is Gram else 8 * self.basis.width
        pieces = (
            kind.of(*self.weighted_rows(rows[block]))
            for block in blocks(len(rows), self.basis.width, least)
        )
        summary: Summary = functools.reduce(add, pieces)
        return summary if self.transform is None else summary.transformed(self.transform)

    def _map(self, work: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
        if len(self.data) * (self.basis.width + 30) ** 2 < _THREADED_WORK:
            return [work(item) for item in items]
        self.data.matrix  # noqa: B018 (encoded once, before the threads ask for it)
        return fan_out(work, items)

    @property
    def whole(self) -> Summary:
        if self._whole is None:
            shares = np.array_split(np.arange(len(self.data)), min(8, 1 + len(self.data) // 8192))
            self._whole = functools.reduce(add, self._map(self.summarise, shares))
        return self._whole

    def whole_runs(self) -> list[Run]:
        if self._whole_runs is None:
            self._whole_runs = self.solve(self.whole)
        return self._whole_runs

    def test_summaries(self, folds: Folds) -> list[Summary]:
        if self._parts is None or self._parts[0] is not folds:
            self._parts = folds, self._map(self.summarise, folds.tests)
            if folds.trains is None and self._whole is None:
                self._whole = functools.reduce(add, self._parts[1])
        return self._parts[1]

    def train_summaries(self, folds: Folds) -> Iterator[Summary]:
        if folds.trains is None:
            return complements(self.test_summaries(folds))
        return map(self.summarise, folds.trains)

    def seen_directions(self) -> Floats | None:
        few = 0 < self.basis.width < len(self.data)
        return self.basis.rows(self.data.matrix) * self.data.weights[:, None] if few else None

    def coefficients(self, runs: list[Run]) -> Floats:
        """(model columns, candidates, targets)."""
        out = np.empty((len(self.discrete), len(self.candidates), self.data.y.shape[1]))
        for run in runs:
            out[:, run.candidates] = run.spectrum.coefficients()
        return out

    def coefficients_for(self, summary: Summary) -> Floats:
        return self.coefficients(self.solve(summary))

    def in_basis(self, values: Floats) -> Floats:
        return values if self.transform is None else np.tensordot(self.transform, values, 1)

    def predictor(self, coefficients: Floats) -> LinearPredictor:
        return LinearPredictor(self.basis, self.in_basis(coefficients), self.offset)

    def _solved(self, summary: Summary, runs: list[Run] | None = None) -> Floats:
        coefficients = self.coefficients(runs or self.solve(summary))
        if isinstance(summary, Gram):
            summary.errors(coefficients)  # a fit this close needs the digits of the other route
        return coefficients

    @stable
    def fit(self, rows: Ints | None = None) -> LinearPredictor:
        if rows is None:
            return self.predictor(self._solved(self.whole, self.whole_runs()))
        return self.predictor(self._solved(self.summarise(rows)))

    @stable
    def edf(self) -> Floats:
        edf = np.empty(len(self.candidates))
        for candidates, spectrum in self.whole_runs():
            edf[candidates] = self.whole.lengths(spectrum.directions) @ spectrum.gains
        return np.where(abs(edf - edf.round()) < 1e-8, edf.round(), edf)

    @stable
    def deficient(self) -> Bools:
        missing = np.empty(len(self.candidates))
        for candidates, spectrum in self.whole_runs():
            missing[candidates] = spectrum.missing
        return missing > self.redundant

    @stable
    def training_errors(self) -> Floats:
        return self.whole.errors(self.coefficients(self.whole_runs()))

    def _fold_coefficients(self, folds: Folds) -> list[Floats]:
        trains = self.train_summaries(folds)
        self.fit()  # settles the route, and what the folds' threads share
        found: list[Floats] = []
        while len(found) < len(folds):
            some = [next(trains) for _ in range(min(16, len(folds) - len(found)))]
            found += self._map(self.coefficients_for, some)
        return found

    @stable
    def fold_errors(self, folds: Folds) -> Floats | None:
        if not self._summarises(folds):
            return None
        pairs = zip(self.test_summaries(folds), self._fold_coefficients(folds), strict=True)
        return np.array([test.errors(coefficients) for test, coefficients in pairs])

    def _summarises(self, folds: Folds) -> bool:
        """Whether to keep a summary of every fold. Thousands of wide ones would not fit."""
        width = self.basis.width
        return not folds.one_by_one and width * min(len(folds) * width, len(self.data)) < 2e8

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        if folds.one_by_one:
            yield from self._leave_one_out()
        elif self._summarises(folds):
            solutions = stable(LinearPath._fold_coefficients)(self, folds)
            for fold, coefficients in enumerate(solutions):
                for piece in self.residuals(
                    self.predictor(coefficients), self.data, folds.tests[fold]
                ):
                    yield HeldOut(fold, *piece)
        else:
            yield from super().held_out(folds)

    def _leave_one_out(self) -> Iterator[HeldOut]:
        """By the leverage formula, refitting the rows whose leverage is too near 1 for it."""
        self.fit()
        runs, count = self.whole_runs(), len(self.data)
        directions = [self.in_basis(run.spectrum.directions) for run in runs]
        least_room = 1e-2 if self.kind is Gram else 1e-5
        least_block = count if count <= len(self.discrete) else 1024

        def residuals_of(block: slice) -> Floats:
            design, y = self.weighted_rows(block)
            out = np.empty((len(y), len(self.candidates), y.shape[1]))
            for (candidates, spectrum), turn in zip(runs, directions, strict=True):
                place = candidates if len(runs) > 1 else slice(None)
                if spectrum.free < count == len(spectrum.gains) == len(y):
                    out[:, place] = interpolating_residuals(design @ turn, spectrum)
                else:
                    out[:, place] = shortcut_residuals(design @ turn, y, spectrum, least_room)
            if self.data.weighted:
                out /= np.sqrt(self.data.weights[block])[:, None, None]
            return out

        unsafe: list[int] = []
        fitted = ~np.isin(np.arange(len(self.candidates)), list(self.failures))
        spans = list(blocks(count, self.basis.width, least_block))
        for start in range(0, len(spans), 16):
            some = spans[start : start + 16]
            for block, residuals in zip(some, self._map(residuals_of, some), strict=True):
                rows = np.arange(block.start, block.stop)
                bad = np.isnan((residuals[:, fitted] if self.failures else residuals).sum((1, 2)))
                unsafe += rows[bad].tolist()
                yield HeldOut(0, rows[~bad], residuals[~bad] if bad.any() else residuals)
        for row, train, _ in self.without_each(np.array(unsafe, dtype=int)):
            for piece in self.residuals(self.predictor(self._solved(train)), self.data, row):
                yield HeldOut(0, *piece)

    def without_each(self, rows: Ints) -> Iterator[tuple[Ints, Summary, Summary]]:
        """Each of these rows, with the QR summaries of all other rows and of itself."""
        if not len(rows):
            return
        others = np.delete(np.arange(len(self.data)), rows)
        singles = [self.summarise(row, Root) for row in rows[:, None]]
        outside = self.summarise(others, Root) if len(others) else None
        yield from zip(rows[:, None], complements(singles, outside), singles, strict=True)
