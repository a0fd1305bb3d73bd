"""Models that do not depend on the user's, and show how low the error can go with these rows.

For a linear smoother, the part of its error that is variance is known. Under a loss with a link,
that part is measured.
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


class Reference(NamedTuple):
    """A model's held-out `error`, (rows,), with NaN for a row that was not scored."""

    name: str
    error: Floats
    variance: Floats | None = None  # the part of each row's error, if it was measured
    readable: bool = False


def _sample(data: Dataset, seed: int, most: int) -> Ints:
    return stream(seed, "reference rows").permutation(len(data))[:most]


def _held_out(data: Dataset, kernel: Floats, alpha: float) -> Arrays:
    """Each row's "error" and "variance", (rows,), when kernel ridge is fitted without its group.

    The residuals are T·y for a matrix T, so noise of variance 1 would give a residual the variance
    ‖row of T‖². Of that, 1 is the row's own noise, and the rest is the fit's variance.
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
    return {"error": error, "variance": error * (1 - 1 / np.einsum("ij,ij->i", inverse, inverse))}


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
        return {"rows": rows[folds.tests[self.fold]], "error": error}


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
        columns: Arrays = {}
        for result in (next(results) for _ in some):
            for key in result.keys() - {"rows"}:
                columns.setdefault(key, np.full(len(data), np.nan))[result["rows"]] = result[key]
        found.append(Reference(name, columns["error"], columns.get("variance"), name == "ridge"))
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
