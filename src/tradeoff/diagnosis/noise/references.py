"""Upper estimates of the noise that do not depend on the user's model.

Whatever a reference model fails to predict is noise or its own error. For a linear smoother, the
part of that error that is the training rows' noise is known, and is divided out. Under a loss
with a link, that part is measured and taken off.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Arrays, Floats, Ints
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.splitting import make_folds
from tradeoff.diagnosis.noise.likelihood import (
    CENTRES,
    held_out_by_loss,
    penalty_unit,
    targets_on_link_scale,
)
from tradeoff.families.family import Family
from tradeoff.families.linear.ridge import Ridge
from tradeoff.families.path import FitOptions
from tradeoff.families.predicting import fit_and_predict
from tradeoff.families.scaling import Scaling
from tradeoff.families.trees.boosting import Boosting
from tradeoff.families.trees.forest import Forest
from tradeoff.runtime.jobs import Job, Task
from tradeoff.runtime.seeds import stream
from tradeoff.search.space import grid_points
from tradeoff.solvers.kernels.evidence import max_marginal_likelihood
from tradeoff.solvers.kernels.ridge import DualFactors, gaussian

PURE_ERROR = "repeated inputs"

# Sizes that bound the cost of the references.
_TUNING_ROWS = 400  # the kernel's marginal likelihood is maximised on this many
_BLOCK_ROWS = 2_000  # the rows of one kernel matrix, whose inverse costs the cube of this
_MOST_SMOOTH_ROWS = 3 * _BLOCK_ROWS
_MOST_SCALED_FEATURES = 50  # with more, all features share one length scale
_MOST_FOREST_ROWS = 5_000  # a larger table gets no forest
_MOST_FOREST_CELLS = 250_000  # on a table with more cells, a forest is slow and seldom the best
_MOST_HOLD_OUT_ROWS = 100_000  # a larger table is sampled
_FEWEST_BOOSTING_ROWS = 200
_FOLDS = 5

_SLIGHT_PENALTY = 1e-3  # for the linear reference, which is not tuned
_LEAST_PENALTY = 1e-11  # times the kernel's trace, to stay above its rounding
_KERNEL_OFFSET = 1e-9  # keeps the trace positive when no feature varies

# Rows are taken for copies when over this share of the repeats agree exactly, although the target
# has too many distinct values for that to be chance.
_COPIED_SHARE = 0.25
_MOST_DISCRETE_VALUES = 20


class Reference(NamedTuple):
    """Each row's estimate of the noise and its plain error; NaN where it was not scored."""

    name: str
    noise: Floats
    error: Floats


def _sample(data: Dataset, seed: int, most: int) -> Ints:
    return stream(seed, "reference rows").permutation(len(data))[:most]


def _held_out(data: Dataset, kernel: Floats, alpha: float) -> Arrays:
    """Each row's "error" and "noise", (rows,), when kernel ridge is fitted without it or its group.

    The residuals are T·y for a matrix T, so noise of variance 1 would give a residual the variance
    ‖row of T‖². Dividing the error by that gives the noise.
    """
    weights = data.weights / data.weights.mean()
    dual = DualFactors.of(
        kernel, np.sqrt(weights), np.array([max(alpha, _LEAST_PENALTY * np.trace(kernel))])
    )
    root = dual.vectors
    root *= np.sqrt(dual.gains[:, 0])
    inverse = root @ root.T
    if data.clusters is None:
        inverse /= inverse.diagonal()[:, None].copy()
    elif np.ptp(data.clusters):
        for rows in pd.Series(data.clusters).groupby(data.clusters).indices.values():
            inverse[rows] = np.linalg.solve(inverse[np.ix_(rows, rows)], inverse[rows])
    else:  # a single group leaves nothing to train on
        inverse[:] = np.nan
    residuals = inverse @ ((data.y - data.y[0]) * np.sqrt(weights)[:, None])
    error = np.square(residuals).sum(axis=1) / weights
    return {"error": error, "noise": error / np.einsum("ij,ij->i", inverse, inverse)}


@dataclass(frozen=True)
class SmoothReference:
    """A kernel model tuned on one half of the rows or groups, and scored on the other.

    With no `half`, a linear model, which needs no tuning.
    """

    half: int | None
    seed: int

    def __call__(self, data: Dataset) -> Arrays:
        rows = _sample(data, self.seed, _MOST_SMOOTH_ROWS)
        some = data.take(rows)
        Z = Scaling.of(some)(some.matrix)
        scored = np.ones(len(rows), dtype=bool)
        points, alpha, linear_weight = None, _SLIGHT_PENALTY, 1.0
        if self.half is not None:
            codes = (
                np.arange(len(rows)) if some.clusters is None else pd.factorize(some.clusters)[0]
            )
            scored = codes % 2 == self.half
            tuning = np.flatnonzero(~scored)[:_TUNING_ROWS]
            owners = some.encoder.sources
            if len(data.schema.columns) > _MOST_SCALED_FEATURES:
                owners = np.zeros_like(owners)
            y = targets_on_link_scale(some) if data.target.linked else some.y
            scales, alpha, linear_weight = max_marginal_likelihood(
                Z[tuning], owners, y[tuning], some.weights[tuning], linear=True
            )
            points = Z / scales[owners]

        def kernel(left: Ints, right: Ints) -> Floats:
            values = linear_weight * Z[left] @ Z[right].T
            if points is not None:
                values += gaussian(points[left], points[right])
            return values + _KERNEL_OFFSET

        every = np.arange(len(rows))
        if data.target.linked:
            parts = [held_out_by_loss(some, kernel(every, every[:CENTRES]), scored, self.seed)]
        else:
            blocks = np.array_split(every, math.ceil(len(rows) / _BLOCK_ROWS))
            parts = [_held_out(some.take(block), kernel(block, block), alpha) for block in blocks]
        found = {name: np.concatenate([part[name] for part in parts])[scored] for name in parts[0]}
        return found | {"rows": rows[scored]}


@dataclass(frozen=True)
class HoldOutReference:
    """One fold of a family's plain validation."""

    family: Family
    fold: int
    seed: int

    def __call__(self, data: Dataset) -> Arrays:
        rows = np.sort(_sample(data, self.seed, _MOST_HOLD_OUT_ROWS))
        some = data.take(rows)
        folds = make_folds(some, _FOLDS, self.seed, "reference", lenient=True)
        train, test = some.take(folds.train(self.fold)), some.take(folds.tests[self.fold])
        candidate = grid_points(self.family.dimensions(train))[-1]
        fitted = fit_and_predict(self.family, [candidate], train, test, FitOptions(self.seed))
        error = data.target.loss.of(test.y, fitted.values[:, 0])
        return {"rows": rows[folds.tests[self.fold]], "noise": error, "error": error}


def pure_error(data: Dataset) -> Floats:
    """Half of each row's mean squared difference from other groups' rows with equal inputs.

    The shape is (rows,), with NaN for a row that has no replicate, or only copies.
    """
    inputs = pd.DataFrame(data.values + 0.0)  # adding zero makes −0.0 hash as 0.0
    cells = pd.factorize(pd.util.hash_pandas_object(inputs, index=False))[0]
    if data.clusters is None:
        own = np.arange(len(data))
    else:
        own = pd.factorize(cells * len(data) + data.clusters)[0]
    y = data.y - data.y[np.unique(cells, return_index=True)[1]][cells]

    def sum_over_replicates(values: Floats) -> Floats:
        """For each row, the sum over rows with its inputs, without itself or its group."""
        return np.bincount(cells, values)[cells] - np.bincount(own, values)[own]

    weight = sum_over_replicates(data.weights)  # 0 also where one huge weight hides the rest
    weight = np.where((sum_over_replicates(np.ones(len(y))) > 0) & (weight > 0), weight, np.nan)
    total = np.zeros(len(y))
    for target in y.T:
        first, second = (
            sum_over_replicates(data.weights * target**power) / weight for power in (1, 2)
        )
        total += np.maximum(target**2 - 2 * target * first + second, 0) / 2
    # Copies are no replicates: they would show a noise of zero. Rows that differ still count.
    many_agree = (total == 0).sum() > _COPIED_SHARE * np.isfinite(total).sum()
    if many_agree and len(np.unique(data.y)) > _MOST_DISCRETE_VALUES:
        total[total == 0] = np.nan
    return total


def references(
    data: Dataset, seed: int, rivals: list[Reference] | None = None
) -> Job[list[Reference]]:
    """Every reference that suits the table. Under time, only those trained on the past do.

    The `rivals` in a default comparison stand in for the trees. On a table that is larger than a
    smooth reference's block they have seen more rows than it would, and stand in for that too.
    """
    if not data.schema.columns:
        return []
    tasks = _tree_tasks(data, seed) if rivals is None else {}
    if rivals is None or len(data) <= _BLOCK_ROWS:
        tasks |= _smooth_tasks(data, seed)
    results = iter((yield [task for some in tasks.values() for task in some]))
    found = [each for each in rivals or [] if each.name not in tasks]
    for name, some in tasks.items():
        noise, error = np.full((2, len(data)), np.nan)
        for result in (next(results) for _ in some):
            noise[result["rows"]], error[result["rows"]] = result["noise"], result["error"]
        found.append(Reference(name, noise, error))
    # Under another loss, a few rows with the same inputs give no unbiased estimate of the noise.
    if data.time is None and data.target.squared:
        found.append(Reference(PURE_ERROR, pure_error(data), np.full(len(data), np.nan)))
    return found


def _tree_tasks(data: Dataset, seed: int) -> dict[str, list[Task]]:
    trees: list[Family] = []
    if len(data) <= min(_MOST_FOREST_ROWS, _MOST_FOREST_CELLS / len(data.encoder.sources)):
        trees.append(Forest(trees=40, min_leaf=3))
    if len(data) >= _FEWEST_BOOSTING_ROWS:
        trees.append(Boosting(rounds=200))
    return {each.name: [HoldOutReference(each, k, seed) for k in range(_FOLDS)] for each in trees}


def _smooth_tasks(data: Dataset, seed: int) -> dict[str, list[Task]]:
    if data.time is None:
        kernels: list[Task] = [SmoothReference(half, seed) for half in (0, 1)]
        return {"ridge": [SmoothReference(None, seed)], "kernel-ridge": kernels}
    penalty = _SLIGHT_PENALTY * (penalty_unit(data) if data.target.linked else 1)
    line = Ridge(alpha_per_row=penalty)
    return {"ridge": [HoldOutReference(line, k, seed) for k in range(_FOLDS)]}
