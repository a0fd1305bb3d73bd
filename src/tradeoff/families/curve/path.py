"""The fits of one curve: to all rows, and to each fold's."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tradeoff.base.arithmetic import operation
from tradeoff.base.arrays import Floats, Ints, Params, blocks
from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.findings import Finding
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds
from tradeoff.families.curve import projection
from tradeoff.families.curve.equal_fits import equal_fit
from tradeoff.families.curve.equation import Equation, parsed
from tradeoff.families.curve.fitting import (
    CurveFit,
    CurveSetup,
    FailedFitError,
    fit_curve,
    listed,
    lower_minimum,
)
from tradeoff.families.curve.named import NAMED
from tradeoff.families.curve.predictor import CurvePredictor
from tradeoff.families.path import FitOptions, Fits, HeldOut, Path
from tradeoff.solvers.curves.nonlinear import EXACT, SCORING, Effort

_CELLS_A_LEVEL = 40  # the numbers that a fold holds for each level: several basins and trial steps
_GRID_CELLS = 10_000  # the numbers that the largest grid holds for each fold
# A curve on logarithms is held above 0, this many decades below the lowest target.
_DECADES_BELOW = 2
# With more rows, the fit to all rows is judged first, as it costs less than the folds.
_JUDGED_FIRST = 60


@dataclass(frozen=True, eq=False)
class CurveFits:
    curve: CurvePredictor | None  # None if the fit failed
    targets: int

    def predict(self, X: Floats) -> Floats:
        if self.curve is None:
            return np.full((len(X), 1, self.targets), np.nan)
        return self.curve.predict(X)[:, None]

    def predictor(self, candidate: int) -> CurvePredictor:
        assert self.curve
        return self.curve


class CurvePath(Path):
    """It has one candidate, SharesFolds and is Iterative.

    Each fold finds its own start, so that no held-out row can steer its fit to a basin.
    """

    def __init__(
        self, family: Any, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        self.formula: str = candidates[0]["formula"]
        self.by: str | None = candidates[0].get("by")
        self.setup: CurveSetup | None = None
        self._starts: dict[int, list[projection.Start]] = {}  # for all rows, by target
        try:
            self.setup = family.setup(self.formula, data)
        except TradeoffError as error:  # some of a table's rows may not suit what all of them do
            self.failures[0] = str(error)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the values in a fit."""
        assert self.setup
        return self.setup.parameters

    def _solve(self, rows: Ints | slice, effort: Effort) -> list[CurveFit]:
        """A fit for each target, or none if any fails."""
        setup, data = self.setup, self.data
        if setup is None:
            return []
        X, weights = data.matrix[rows][:, setup.columns], data.weights[rows]
        starts = self._starts if isinstance(rows, slice) else {}
        try:
            return [
                fit_curve(setup, X, y, weights, data.target.loss, effort, starts.get(target))
                for target, y in enumerate(data.y[rows].T)
            ]
        except FailedFitError as error:
            if isinstance(rows, slice):
                self.failures[0] = str(error)
            else:
                self.failures.setdefault(0, f"with some rows held out to test it, {error}")
            return []

    @cached_property
    def whole(self) -> list[CurveFit]:
        return self._solve(slice(None), EXACT)

    def fit(self, rows: Ints | None = None) -> Fits:
        fits = self.whole if rows is None else self._solve(rows, SCORING)
        return CurveFits(self._predictor(fits) if fits else None, self.data.y.shape[1])

    def _predictor(self, fits: list[CurveFit]) -> CurvePredictor:
        setup, data = self.setup, self.data
        assert setup
        values, statuses, roots, noise, residual_df, _ = map(np.array, zip(*fits, strict=True))
        if data.groups is not None or data.time is not None:
            noise = np.full(len(fits), np.nan)  # rows that depend on each other would understate it
        errors = self._unit_errors(roots) * noise[:, None]
        errors[np.isin(statuses, ["on a bound", "undetermined"])] = np.nan
        return CurvePredictor(
            formula=self._stored_formula(values),
            features=setup.features,
            columns=setup.columns,
            parameters=setup.parameters,
            values=values.T.copy(),
            errors=errors.T.copy(),
            roots=roots,
            noise_sd=noise,
            residual_df=residual_df.astype(float),
        )

    def _unit_errors(self, roots: Floats) -> Floats:
        """The standard errors for noise of size 1, (targets, values)."""
        return np.asarray(np.hypot.reduce(roots, axis=-1))

    def _stored_formula(self, values: Floats) -> str:
        """On the scale of the fit. Beyond the rows, a curve may pass below any possible target.

        The last axis of `values` runs over the formula's parameters.
        """
        setup, data = self.setup, self.data
        assert setup
        formula, named = setup.formula, setup.named
        if data.target.linked and (named is None or named.shifted):
            return f"max({formula}, 0)"
        if not (named and setup.log_y):
            return formula
        if (values[..., : named.linear] < 0).any():
            decade = math.floor(data.y.min() / math.log(10))
            formula = f"max({formula}, 1e{decade - _DECADES_BELOW})"
        return f"log({formula})"

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        if not (self.setup and self.setup.projects and self.data.target.squared):
            yield from self.refit_folds(folds)
            return
        setup, numbers = self.setup, np.arange(len(folds))
        levels = min(len(self.data), projection.FINE_LEVELS)
        for block in blocks(len(folds), _GRID_CELLS + _CELLS_A_LEVEL * levels + len(self.data), 1):
            values = self._projected([folds.train(fold) for fold in numbers[block]])
            tests = [folds.tests[fold] for fold in numbers[block]]
            sizes = [len(rows) for rows in tests]
            x = self.data.matrix[np.concatenate(tests), setup.columns[0]]
            equation = Equation(setup.formula, setup.parameters, {"x": x})
            predictions = np.split(equation(values.repeat(sizes, axis=2)).T, np.cumsum(sizes))
            for place, fold in enumerate(numbers[block].tolist()):
                if np.isnan(values[:, :, place]).any():  # the plain way says why
                    yield from self.refit_fold(folds, fold)
                else:
                    yield HeldOut(fold, tests[place], predictions[place][:, None])

    def _projected(self, trains: list[Ints]) -> Floats:
        """The fits to these sets of rows, (parameters, targets, sets); NaN where none was found.

        The search for all rows joins theirs, where it costs almost nothing.
        """
        setup, data = self.setup, self.data
        assert setup
        assert setup.named
        x = setup.positions(data.matrix[:, setup.columns[0]])
        values = np.full((len(setup.parameters), data.y.shape[1], len(trains)), np.nan)
        for target, y in enumerate(data.y.T):
            sets = trains if target in self._starts else [*trains, np.arange(len(data))]
            levels = projection.Levels.of(setup.named, x, y, data.weights, sets)
            enough = np.flatnonzero(levels.suffice_for(setup.free))
            found = projection.starts(levels, setup.lows, setup.highs) if len(enough) else []
            for place in enough:
                if place == len(trains):
                    self._starts[target] = found[place]
                elif found[place]:
                    values[:, target, place] = found[place][0].values
        return values

    def complexity(self) -> Floats:
        return np.array([self.setup.free if self.setup else np.nan], dtype=float)

    def working_edf(self) -> Floats:
        """NaN if the fit to all rows fails. Asking records that, so such a curve never wins."""
        return self.complexity() if self.whole else np.full(1, np.nan)

    @property
    def poorly_determined(self) -> str:
        """The parameters that all the rows leave undetermined for some target, or else ''."""
        which = np.any([fitted.poorly_determined for fitted in self.whole], axis=0)
        return listed(self.names, which) if which.any() else ""

    def doubts(self) -> list[Finding]:
        """Each parameter of the fit to all rows that cannot be taken at its value."""
        findings, targets = [], self.data.target.names
        describes_y = self.formula in NAMED or operation(parsed(self.formula).tree) is np.log
        if self.data.target.scale.log and not describes_y:
            message = (
                f"The formula gives the logarithm of {listing(targets)}, so its parameters are not "
                "those of the same curve for the target itself. To get those, type it as "
                f"log({self.formula})."
            )
            findings.append(Finding("log-scale", message))
        findings += self._pooled_labels()
        for target, y, fitted in zip(targets, self.data.y.T, self.whole, strict=False):
            curve = f"the curve {self.formula}" + (f" for '{target}'" if len(targets) > 1 else "")
            each = list(zip(self.names, fitted.values, fitted.statuses, strict=True))
            if fitted.poorly_determined.any():
                names = listed(self.names, fitted.poorly_determined)
                message = (
                    f"The data do not determine {names} in {curve}: very "
                    "different values fit about as well. Do not quote them, or predict beyond the "
                    "data. Measure over a wider range, fix a parameter by giving it two equal "
                    "bounds, or use a curve with fewer parameters."
                )
                findings.append(Finding("undetermined-parameter", message))
            if held := [f"'{name}' = {at:g}" for name, at, how in each if how == "on a bound"]:
                message = (
                    f"The fit of {curve} stopped on a bound, at {', '.join(held)}. That value "
                    "comes from the bound and not from the data, and the other standard errors "
                    "take it as known. Widen the bound, or check that the curve suits the data."
                )
                findings.append(Finding("parameter-on-bound", message))
            findings += self._other_minima(curve, fitted, y)
        return findings

    def _pooled_labels(self) -> list[Finding]:
        """Columns of labels that a typed formula passes over."""
        data = self.data
        read = data.encoder.sources[self.setup.columns if self.setup else slice(None)]
        labels = [
            column.name
            for place, column in enumerate(data.schema.columns)
            if column.kind in ("category", "boolean")
            and not (place in read or data.constant[place] or column.name == self.by)
        ]
        if not labels:
            return []
        advice = "" if self.by else f" For a curve for each, give by='{labels[0]}' (--by)."
        message = (
            f"The curve does not read {listing(labels)}, so it pools all their levels.{advice}"
        )
        return [Finding("conditions-pooled", message)]

    def _other_minima(self, curve: str, fitted: CurveFit, y: Floats) -> list[Finding]:
        return self._stopped_short(curve, fitted, y) or self._equal_fits(curve, fitted)

    def _stopped_short(self, curve: str, fitted: CurveFit, y: Floats) -> list[Finding]:
        """The user's start is kept, since it may choose a minimum on purpose."""
        setup, data = self.setup, self.data
        assert setup
        X = data.matrix[:, setup.columns]
        if not (lower := lower_minimum(setup, fitted, X, y, data.weights, data.target.loss)):
            return []
        values = zip(setup.parameters, lower.values, strict=True)
        start = ", ".join(f"{name}={value:.6g}" for name, value in values)
        message = (
            f"From your start, {curve} stopped in a local minimum. Its loss on these rows is "
            f"{1 - lower.squares / fitted.squares:.0%} lower at {start}. Start there, or give no "
            "start, unless those values make no sense."
        )
        return [Finding("local-minimum", message)]

    def _equal_fits(
        self, curve: str, fitted: CurveFit, rows: Ints | slice = slice(None)
    ) -> list[Finding]:
        setup = self.setup
        assert setup
        if (other := equal_fit(setup, fitted, self.data.matrix[rows][:, setup.columns])) is None:
            return []
        values = zip(setup.parameters, other, strict=True)
        written = ", ".join(f"{name}={value:.6g}" for name, value in values)
        message = (
            f"The data cannot choose between two solutions of {curve}: {written} gives the very "
            "same predictions. Choose by what the parameters mean, and give a start or bounds "
            "(--start, --bounds) to get that solution every time."
        )
        return [Finding("equal-fits", message)]


class SoundCurvePath(CurvePath):
    """It fails a comparison, though never a fit, if the rows leave a parameter undetermined."""

    @cached_property
    def whole(self) -> list[CurveFit]:
        """A curve that projection does not finish is diverging, so it gets no further steps."""
        quick = self.setup and self.setup.projects and self.data.target.squared
        return self._solve(slice(None), EXACT.at_most(0) if quick else EXACT)

    def _is_sound(self) -> bool:
        if self.poorly_determined:
            self.failures[0] = f"the data do not determine {self.poorly_determined}."
        return bool(self.whole) and not self.poorly_determined

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        if len(self.data) > _JUDGED_FIRST and not self._is_sound():
            fits = CurveFits(None, self.data.y.shape[1])
            for fold, rows in enumerate(folds.tests):
                yield HeldOut(fold, rows, fits.predict(self.data.matrix[rows]))
        else:
            yield from super().held_out(folds)

    def working_edf(self) -> Floats:
        return self.complexity() if self._is_sound() else np.full(1, np.nan)
