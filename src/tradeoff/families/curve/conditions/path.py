"""The fits of a curve for each condition. Its candidates are the ways of sharing parameters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints, Params, blocks
from tradeoff.base.errors import counted
from tradeoff.base.findings import Finding
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds
from tradeoff.families.curve.conditions.judging import judged
from tradeoff.families.curve.conditions.predictor import (
    ConditionCurves,
    names_of,
    read_conditions,
    slots_of,
    with_typical,
)
from tradeoff.families.curve.conditions.search import (
    TO_PREDICT,
    TO_SCORE,
    TO_SETTLE,
    JointSearch,
    Stop,
)
from tradeoff.families.curve.conditions.sharing import count_parameters, f_test
from tradeoff.families.curve.equation import Equation
from tradeoff.families.curve.fitting import CurveFit, CurveSetup, no_start
from tradeoff.families.curve.path import CurvePath
from tradeoff.families.curve.predictor import first_places
from tradeoff.families.curve.readings import MeasuredLevels, Readings
from tradeoff.families.curve.residuals import residuals_of
from tradeoff.families.path import FitOptions, HeldOut
from tradeoff.solvers.curves.joint import Descent

_CLEARLY_REJECTED = 0.01  # at the usual 5%, true sharings would often be lost
_UNSETTLED = (
    "the fit did not converge. Give a nearer start or bounds, share some parameters, or use a "
    "curve with fewer."
)


class ConditionsPath(CurvePath):
    """Each fold finds its own starts, and the ways of sharing all start from its separate fits."""

    setup: CurveSetup

    def __init__(
        self, family: Any, data: Dataset, candidates: list[Params], options: FitOptions
    ) -> None:
        super().__init__(family, data, candidates, options)
        column = data.schema.conditions or 0
        present, self.codes = np.unique(data.conditions, return_inverse=True)
        self.labels = tuple(data.schema.columns[column].levels[code] for code in present)
        self.indicators = np.flatnonzero(data.encoder.sources == column)
        if self.failures:
            self.failures = dict.fromkeys(range(len(candidates)), self.failures[0])

    @cached_property
    def design(self) -> MeasuredLevels:
        return MeasuredLevels.of(self.data.matrix[:, self.setup.columns], self.codes)

    @cached_property
    def shared(self) -> Bools:
        """(candidates, parameters)."""
        return np.array(
            [np.isin(self.setup.parameters, each["shared"]) for each in self.candidates]
        )

    @cached_property
    def common(self) -> Bools:
        """The first candidate's parameters that have one value: those shared, and those fixed."""
        return np.asarray(self.shared[0] | (self.setup.lows == self.setup.highs))

    @cached_property
    def slots(self) -> Ints:
        return slots_of(self.common, len(self.labels))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(names_of(self.setup.parameters, self.common, self.labels))

    def _searches(self, sets: Sequence[Ints | slice], stop: Stop) -> list[JointSearch]:
        """One for each target."""
        data, setup = self.data, self.setup
        return [
            JointSearch(
                setup,
                Readings.of(setup, self.design, y, data.weights, data.target.loss, sets),
                stop,
            )
            for y in data.y.T
        ]

    @cached_property
    def searches(self) -> list[JointSearch]:
        """Of all rows."""
        return self._searches([slice(None)], TO_PREDICT)

    def unfit(self) -> dict[int, str]:
        """Why the first candidate has no curve for some conditions, by their codes."""
        own = int((~self.common).sum())
        if len(short := np.flatnonzero(self.design.sizes < own)):
            cause = (
                f"there are too few points: {counted(own, 'parameter')} of a condition's own need "
                "as many different values of x. Measure more, or share or fix some parameters."
            )
            return dict.fromkeys(short.tolist(), cause)
        if self.setup.projects and self.data.target.squared:  # such a fit always ends
            return {}
        causes: dict[int, str] = {}
        for search in self._searches([slice(None)], TO_SETTLE):
            if search.all_settle():
                continue
            [found] = search.sharing(self.shared[:1])
            if not self.setup.named:
                causes |= dict.fromkeys(np.flatnonzero(found.moving).tolist(), _UNSETTLED)
            lost = np.flatnonzero(np.isinf(search.separate.costs)).tolist()
            causes |= dict.fromkeys(lost, no_start(self.setup, self.data.target.loss))
        return causes

    def _values(self, found: list[list[Descent]], held_out: bool) -> Floats:
        """(sets, conditions, parameters, candidates, targets); NaN for a candidate that failed."""
        values = np.array([[each.values for each in own] for own in found])
        costs = np.array([[each.costs for each in own] for own in found])
        for candidate in np.flatnonzero(np.isinf(costs).any(axis=(0, 2))).tolist():
            cause = no_start(self.setup, self.data.target.loss)
            self.failures.setdefault(
                candidate, "with some rows held out to test it, " * held_out + cause
            )
            values[:, candidate] = np.nan
        values = values.transpose(2, 3, 1, 0)
        return values.reshape(-1, len(self.labels), *values.shape[1:])

    def _fits(self, sets: Sequence[Ints]) -> list["ConditionFits"]:
        found = [search.sharing(self.shared) for search in self._searches(sets, TO_SCORE)]
        return [ConditionFits(self, values) for values in self._values(found, held_out=True)]

    def fit(self, rows: Ints | None = None) -> "ConditionFits":
        if not self.setup:
            return ConditionFits(self, None)
        if rows is not None:
            return self._fits([rows])[0]
        return ConditionFits(self, self._values(self._found, held_out=False)[0])

    @cached_property
    def _found(self) -> list[list[Descent]]:
        """The fits to all rows, by target and candidate."""
        return [search.sharing(self.shared) for search in self.searches]

    def contradicted(self) -> Bools:
        """The ways of sharing that an F test against sharing nothing clearly rejects."""
        if not self.setup:
            return super().contradicted()
        rejected, nothing = np.zeros(len(self.candidates), bool), np.zeros(len(self.shared.T), bool)
        if self.data.groups is None and self.data.time is None and len(rejected) > 1:
            for search, fits in zip(self.searches, self._found, strict=True):
                for way, found in enumerate(fits):
                    *_, p = f_test(search, self.shared[way], found, nothing, search.separate)
                    rejected[way] |= p < _CLEARLY_REJECTED
        return rejected

    def held_out(self, folds: Folds) -> Iterator[HeldOut]:
        if not self.setup:
            yield from self.refit_folds(folds)
            return
        numbers = range(len(folds))
        for block in blocks(len(folds), self.design.x[..., 0].size * len(self.candidates), 1):
            fitted = self._fits([folds.train(fold) for fold in numbers[block]])
            for fold, fits in zip(numbers[block], fitted, strict=True):
                rows = folds.tests[fold]
                yield HeldOut(fold, rows, fits.predict(self.data.matrix[rows]))

    def complexity(self) -> Floats:
        if not self.setup:
            return np.full(len(self.candidates), np.nan)
        readings = self.searches[0].readings
        return np.array(
            [count_parameters(self.setup, readings, each) for each in self.shared], float
        )

    def working_edf(self) -> Floats:
        return self.complexity()

    @cached_property
    def _rows(self) -> list[Ints]:
        """Each condition's."""
        return np.split(
            np.argsort(self.codes, kind="stable"), np.bincount(self.codes).cumsum()[:-1]
        )

    @cached_property
    def whole(self) -> list[CurveFit]:
        """Of the first candidate. Its parameters are reported, so the search is thorough."""
        if self.fit().values is None or 0 in self.failures:
            return []
        setup, data = self.setup, self.data
        X, fits = data.matrix[:, setup.columns], []
        equations = [setup.equation(X[rows]) for rows in self._rows]
        for y, search in zip(data.y.T, self.searches, strict=True):
            [found] = search.sharing(self.shared[:1], thorough=True)
            problems = [
                residuals_of(equation, y[rows], data.weights[rows], data.target.loss)
                for equation, rows in zip(equations, self._rows, strict=True)
            ]
            fits.append(judged(search, found, self.shared[0], self.slots, problems))
        return fits

    def predictor(self) -> ConditionCurves:
        """Of the first candidate."""
        x, common = self.design.x, np.array(self.setup.parameters)[self.common]
        return ConditionCurves(
            **vars(self._predictor(self.whole)),
            conditions=self.labels,
            indicators=self.indicators,
            shared=tuple(common.tolist()),
            lows=x.min(axis=1),
            highs=x.max(axis=1),
        )

    def _unit_errors(self, roots: Floats) -> Floats:
        return super()._unit_errors(roots).reshape(len(roots), -1)[:, first_places(self.slots)]

    def _stored_formula(self, values: Floats) -> str:
        return super()._stored_formula(values[:, self.slots])

    def equation(self, X: Floats, values: Floats) -> Equation:
        """At encoded rows, for any `values` whose last axis runs over the parameters."""
        features = dict(zip(self.setup.features, X[:, self.setup.columns].T, strict=True))
        return Equation(super()._stored_formula(values), self.setup.parameters, features)

    def _other_minima(self, curve: str, fitted: CurveFit, y: Floats) -> list[Finding]:
        """The formula is the same for all, so the first condition shows any equal fit."""
        own = self.slots[0]
        first = fitted._replace(
            values=fitted.values[own], statuses=[fitted.statuses[k] for k in own]
        )
        return self._equal_fits(f"{curve}, as for '{self.labels[0]}'", first, self._rows[0])


@dataclass(frozen=True, eq=False)
class ConditionFits:
    path: ConditionsPath
    values: Floats | None  # (conditions, parameters, candidates, targets); None if unsuited

    def predict(self, X: Floats) -> Floats:
        path, values = self.path, self.values
        if values is None:
            return np.full((len(X), len(path.candidates), path.data.y.shape[1]), np.nan)
        by_row = with_typical(values)[read_conditions(X, path.indicators, len(values))]
        equation = path.equation(X, np.moveaxis(values, 1, -1))
        return np.moveaxis(equation(np.moveaxis(by_row, 0, -1)), -1, 0)

    def predictor(self, candidate: int) -> ConditionCurves:
        """Of the fit to all rows."""
        path = self.path
        if candidate:
            path = ConditionsPath(
                path.family, path.data, [path.candidates[candidate]], path.options
            )
        return path.predictor()
