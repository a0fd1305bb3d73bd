"""A curve's rows, reduced to all that its likelihood depends on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.families.curve.equation import Equation
from tradeoff.families.curve.fitting import CurveSetup
from tradeoff.families.curve.residuals import DevianceResiduals, WeightedResiduals, residuals_of
from tradeoff.losses.catalogue import as_loss
from tradeoff.losses.loss import Loss
from tradeoff.solvers.curves.joint import Local

_ROUNDING = 1e-12  # as a share of the targets' size


@dataclass(frozen=True, eq=False)
class MeasuredLevels:
    """The levels that each condition was measured at: the distinct rows of the curve's features."""

    x: Floats  # (conditions, levels, features); a condition with fewer repeats its first
    sizes: Ints  # each condition's number of levels
    cells: Ints  # each row's place among conditions × levels

    @classmethod
    def of(cls, X: Floats, conditions: Ints) -> Self:
        """The `conditions` are codes from 0, and each has a row."""
        order = np.lexsort([*X.T, conditions])
        X, codes = X[order], conditions[order]
        opens = np.diff(codes, prepend=-1) != 0
        new = opens | np.append(True, (X[1:] != X[:-1]).any(axis=1))
        count = new.cumsum()
        levels, sizes = count - count[opens][codes], np.bincount(codes[new])
        x = X[opens][:, None].repeat(sizes.max(), axis=1)
        x[codes, levels] = X
        cells = np.empty(len(X), int)
        cells[order] = codes * sizes.max() + levels
        return cls(x, sizes, cells)


@dataclass(frozen=True, eq=False)
class Readings:
    """A formula, and one target's mean at each level. The fields are part of the file's format.

    A block is one condition's levels in one set of rows, and arrays are (blocks, levels). Any
    deviance is that of the means plus a part that no curve can change, so only means are fitted.
    """

    formula: str  # on the scale of the fit
    features: tuple[str, ...]
    parameters: tuple[str, ...]
    loss: str
    x: Floats  # as in `MeasuredLevels`
    y: Floats
    weights: Floats  # their sum; 0 where a block has no row
    counts: Floats  # of rows
    scatter: Floats | None  # the weighted sum of squares about the mean; not in a file

    @classmethod
    def of(
        cls,
        setup: CurveSetup,
        design: MeasuredLevels,
        y: Floats,
        weights: Floats,
        loss: Loss,
        sets: Sequence[Ints | slice] = (slice(None),),
    ) -> Self:
        """The blocks run through the conditions for each of the `sets` of rows."""
        conditions, levels, _ = design.x.shape
        size, columns = conditions * levels, []
        for rows in sets:
            cells, own = design.cells[rows], weights[rows]
            totals = np.bincount(cells, own, size)
            sums = np.bincount(cells, own * y[rows], size)
            means = np.divide(sums, totals, out=np.ones(size), where=totals > 0)
            scatter = np.bincount(cells, own * np.square(y[rows] - means[cells]), size)
            columns.append([means, totals, np.bincount(cells, minlength=size), scatter])
        arrays = np.swapaxes(columns, 0, 1).reshape(4, -1, levels)
        return cls(
            setup.on_fit_scale, setup.features, setup.parameters, loss.name, design.x, *arrays
        )

    @property
    def conditions(self) -> int:
        return len(self.x)

    def residuals(self, blocks: Ints) -> WeightedResiduals:
        """A function of values (parameters, blocks, 1)."""
        columns = np.moveaxis(self.x[blocks % self.conditions], -1, 0)
        features = dict(zip(self.features, columns, strict=True))
        equation = Equation(self.formula, self.parameters, features)
        return residuals_of(equation, self.y[blocks], self.weights[blocks], as_loss(self.loss))

    @cached_property
    def linear(self) -> Bools:
        """Parameters in which the formula is linear, all at once."""
        linear = Equation(self.formula, self.parameters, {}).linear_among(self.parameters)
        return np.isin(self.parameters, linear)

    def linearised(
        self, blocks: Ints, values: Floats, wanted: Bools | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """These blocks' costs, residuals and derivatives, at values (blocks, parameters)."""
        problem, values = self.residuals(blocks), values.T[:, :, None]
        residuals, jacobian = problem.linearised(values, wanted)
        exact = problem(values) if isinstance(problem, DevianceResiduals) else residuals
        empty = problem.weights == 0
        exact[empty] = residuals[empty] = jacobian[empty] = 0
        return np.vecdot(exact, exact), residuals, jacobian

    def near(self, blocks: Ints, values: Floats, wanted: Bools) -> Local:
        costs, residuals, jacobian = self.linearised(blocks, values, wanted)
        return Local.of(residuals, jacobian)._replace(costs=costs)

    @cached_property
    def rounding(self) -> Floats:
        """For each block, a cost so small that it is rounding error."""
        sizes = self.residuals(np.arange(len(self.y))).root_working_weights(self.y) * self.y
        return np.asarray(_ROUNDING**2 * np.vecdot(sizes, sizes))

    def pearson(self, values: Floats) -> Floats:
        """Each condition's sum of squares over all its rows, each over its variance."""
        assert self.scatter is not None
        problem = self.residuals(np.arange(self.conditions))
        with np.errstate(all="ignore"):
            means = problem.equation(values.T[:, :, None])
            precisions = np.square(problem.root_working_weights(means))
            squares = precisions * (np.square(means - self.y) + self.scatter / self.weights)
        return np.asarray(np.where(self.weights > 0, squares, 0).sum(axis=1))
