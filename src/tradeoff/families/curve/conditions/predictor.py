"""The fitted curves of several conditions."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.data.columns.column import UNSEEN
from tradeoff.families.curve.predictor import CurvePredictor


def slots_of(shared: Bools, conditions: int) -> Ints:
    """(conditions, parameters): a parameter's values stand together, or are one if shared."""
    counts = np.where(shared, 1, conditions)
    return np.asarray(counts.cumsum() - counts + np.arange(conditions)[:, None] * ~shared)


def names_of(parameters: tuple[str, ...], shared: Bools, conditions: tuple[str, ...]) -> list[str]:
    """In the order of the slots."""
    return [
        each
        for name, one in zip(parameters, shared, strict=True)
        for each in ([name] if one else [f"{name}[{label}]" for label in conditions])
    ]


def read_conditions(X: Floats, indicators: Ints, count: int) -> Ints:
    """Each encoded row's condition, or UNSEEN. Of two conditions, the first has no indicator."""
    marks = X[:, indicators[0] : indicators[-1] + 1]
    places = marks.argmax(axis=1)
    highest = marks[np.arange(len(X)), places]
    return np.select([highest == 1, highest == 0], [places + count - len(indicators), 0], UNSEEN)


def with_typical(values: Floats) -> Floats:
    """Values by condition along the first axis, then at UNSEEN the median of each parameter.

    A user's new condition is refused. This serves a fold that lacks one.
    """
    return np.concatenate([values, np.sort(values, axis=0)[[len(values) // 2]]])


@dataclass(frozen=True, eq=False)
class ConditionCurves(CurvePredictor):
    """`values` and `errors` have a row for each of its `names`. Part of the file's format.

    `roots` is (targets, conditions, parameters, parameters), and allows for the shared parameters'
    dependence on all rows. The noise is one for all conditions.
    """

    conditions: tuple[str, ...]
    indicators: Ints  # of the conditions, in the encoded matrix
    shared: tuple[str, ...]  # with any parameters that are fixed
    lows: Floats  # the range of each condition's rows, (conditions, features)
    highs: Floats

    @property
    def names(self) -> list[str]:
        return names_of(self.parameters, np.isin(self.parameters, self.shared), self.conditions)

    @cached_property
    def slots(self) -> Ints:
        return slots_of(np.isin(self.parameters, self.shared), len(self.conditions))

    def of_condition(self, code: int) -> CurvePredictor:
        """That one's curve, which reads the same matrix."""
        own = self.slots[code]
        return CurvePredictor(
            self.formula,
            self.features,
            self.columns,
            self.parameters,
            self.values[own],
            self.errors[own],
            self.roots[:, code],
            self.noise_sd,
            self.residual_df,
        )

    def _codes(self, X: Floats) -> Ints:
        return read_conditions(X, self.indicators, len(self.conditions))

    def _by_row(self, X: Floats) -> Floats:
        """(parameters, targets, rows)."""
        return np.moveaxis(with_typical(self.values[self.slots])[self._codes(X)], 0, -1)

    def predict(self, X: Floats) -> Floats:
        return self._equation(X)(self._by_row(X)).T

    def gradient(self, X: Floats) -> Floats:
        return self._equation(X).with_gradient(self._by_row(X))[1].swapaxes(0, 1)

    def linearised(self, target: int) -> tuple[Self, Floats]:
        own = replace(self, values=self.values[:, [target]], roots=self.roots[[target]])
        return own, np.eye(len(self.parameters))

    def rows(self, X: Floats) -> Floats:
        """The gradient times the root of the row's own condition."""
        return np.asarray((super().rows(X)[:, None] @ self.roots[0, self._codes(X)])[:, 0])
