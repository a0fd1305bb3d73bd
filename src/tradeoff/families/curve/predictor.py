"""A fitted curve, with what is known about its parameters."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.families.curve.equation import Equation


def first_places(slots: Ints) -> Ints:
    """For each value, the first cell that holds it in a flattened (conditions, parameters)."""
    return np.asarray(np.unique(slots, return_index=True)[1])


@dataclass(frozen=True, eq=False)
class CurvePredictor:
    """The `formula` with one set of `values` for each target. The fields are the file's format."""

    formula: str
    features: tuple[str, ...]  # as the formula calls them
    columns: Ints  # their places in the encoded matrix
    parameters: tuple[str, ...]
    values: Floats  # (parameters, targets)
    errors: Floats  # likewise; 0 if fixed, and NaN if on a bound or left free by the data
    # (targets, parameters, parameters). Times its transpose, the covariance for noise of size 1.
    roots: Floats
    noise_sd: Floats  # (targets,), of a row of weight 1; NaN if the rows cannot tell it
    residual_df: Floats  # (targets,): the rows, less the parameters that they determine

    @property
    def names(self) -> list[str]:
        """Of the `values`."""
        return list(self.parameters)

    @property
    def slots(self) -> Ints:
        """Where the `values` hold each parameter, (conditions, parameters)."""
        return np.arange(len(self.parameters))[None]

    def _equation(self, X: Floats) -> Equation:
        features = dict(zip(self.features, X[:, self.columns].T, strict=True))
        return Equation(self.formula, self.parameters, features)

    def predict(self, X: Floats) -> Floats:
        return self._equation(X)(self.values[:, :, None]).T

    def gradient(self, X: Floats) -> Floats:
        """The derivatives of the predictions by the parameters, (rows, targets, parameters)."""
        equation = self._equation(X)
        return np.stack([equation.with_gradient(own)[1] for own in self.values.T], axis=1)

    def linearised(self, target: int) -> tuple[Self, Floats]:
        """A basis whose `rows`, times this root, have the length of a prediction's error."""
        return replace(self, values=self.values[:, [target]]), self.roots[target]

    def rows(self, X: Floats) -> Floats:
        """The first target's `gradient`, (rows, parameters): near the fit, the curve's basis."""
        return self.gradient(X)[:, 0]
