"""Upper estimates of the noise that do not depend on the user's model.

Whatever a reference model fails to predict is noise or its own error. For a linear smoother, the
part of that error that is the training rows' noise is known, and is divided out.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from tradeoff.base.types import Arrays, Floats, Ints
from tradeoff.data.dataset import Dataset
from tradeoff.families.boosting import Boosting
from tradeoff.families.family import Family
from tradeoff.families.forest import Forest
from tradeoff.families.path import Setting, losses
from tradeoff.families.ridge import Ridge
from tradeoff.families.scaling import Scaling
from tradeoff.linalg.evidence import most_likely
from tradeoff.linalg.kernel import Dual, gaussian
from tradeoff.runtime.jobs import Job, Task
from tradeoff.runtime.seeds import stream
from tradeoff.search.space import grid_points
from tradeoff.validation.splits import make_folds

REPEATS = "repeated inputs"
_BOOSTING_ROWS = 200
_TUNING_ROWS, _BLOCK_ROWS, _BLOCKS, _FOREST_ROWS, _TREE_ROWS = 400, 2_000, 3, 5_000, 100_000


class Reference(NamedTuple):
    """Each row's estimate of the noise and its plain error; NaN where it was not scored."""

    name: str
    noise: Floats
    error: Floats


def _sample(data: Dataset, seed: int, most: int) -> Ints:
    return stream(seed, "reference rows").permutation(len(data))[:most]


def _held_out(data: Dataset, kernel: Floats, alpha: float) -> Arrays:
    """Each row predicted without itself or its group. The residuals are T·y, and unit noise would
    give a residual the variance ‖row of T‖².
    """
    weights = data.weights / data.weights.mean()
    dual = Dual.of(kernel, np.sqrt(weights), np.array([max(alpha, 1e-11 * np.trace(kernel))]))
    inverse = (dual.vectors * dual.gains[:, 0]) @ dual.vectors.T
    if data.groups is None:
        inverse /= inverse.diagonal()[:, None].copy()
    elif np.ptp(data.groups):
        for rows in pd.Series(data.groups).groupby(data.groups).indices.values():
            inverse[rows] = np.linalg.solve(inverse[np.ix_(rows, rows)], inverse[rows])
    else:
        inverse *= np.nan
    residuals = inverse @ ((data.y - data.y[0]) * np.sqrt(weights)[:, None])
    error = np.square(residuals).sum(axis=1) / weights
    return {"error": error, "noise": error / np.square(inverse).sum(axis=1)}


@dataclass(frozen=True)
class Smooth:
    """A kernel model tuned on one half of the rows or groups, and scored on the other.

    With no `half`, a linear model, which needs no tuning.
    """

    half: int | None
    seed: int

    def __call__(self, data: Dataset) -> Arrays:
        rows = _sample(data, self.seed, _BLOCK_ROWS * _BLOCKS)
        some = data.take(rows)
        Z = Scaling.of(some)(some.matrix)
        scored = np.ones(len(rows), dtype=bool)
        points, alpha, slope = None, 1e-3, 1.0
        if self.half is not None:
            codes = np.arange(len(rows)) if some.groups is None else pd.factorize(some.groups)[0]
            scored = codes % 2 == self.half
            tuning = np.flatnonzero(~scored)[:_TUNING_ROWS]
            owners = some.encoder.sources * (len(data.schema.columns) <= 50)
            scales, alpha, slope = most_likely(
                Z[tuning], owners, some.y[tuning], some.weights[tuning], True
            )
            points = Z / scales[owners]
        parts = []
        for block in np.array_split(np.arange(len(rows)), -(-len(rows) // _BLOCK_ROWS)):
            kernel = slope * Z[block] @ Z[block].T
            kernel += 0 if points is None else gaussian(points[block], points[block])
            parts.append(_held_out(some.take(block), kernel + 1e-9, alpha))
        found = {name: np.concatenate([part[name] for part in parts])[scored] for name in parts[0]}
        return found | {"rows": rows[scored]}


@dataclass(frozen=True)
class HoldOut:
    """One fold of a family's plain validation."""

    family: Family
    fold: int
    seed: int

    def __call__(self, data: Dataset) -> Arrays:
        rows = np.sort(_sample(data, self.seed, _TREE_ROWS))
        some = data.take(rows)
        folds = make_folds(some, 5, self.seed, "reference", lenient=True)
        train, test = some.take(folds.train(self.fold)), some.take(folds.tests[self.fold])
        candidate = grid_points(self.family.dimensions(train))[-1]
        path = self.family.path(train, [candidate], Setting(self.seed))
        error = losses(path.predict(path.fit(), test) - test.y[:, None])[:, 0]
        return {"rows": rows[folds.tests[self.fold]], "noise": error, "error": error}


def repeated_inputs(data: Dataset) -> Floats:
    """Half of each row's mean squared difference from other groups' rows with equal inputs."""
    cells = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(data.values + 0.0), index=False))[
        0
    ]
    own = (
        np.arange(len(data))
        if data.groups is None
        else pd.factorize(cells * len(data) + data.groups)[0]
    )
    y = data.y - data.y[np.unique(cells, return_index=True)[1]][cells]

    def over_others(values: Floats) -> Floats:
        return np.bincount(cells, values)[cells] - np.bincount(own, values)[own]

    weight = np.where(over_others(np.ones(len(y))) > 0, over_others(data.weights), np.nan)
    total = np.zeros(len(y))
    for target in y.T:
        first, second = (over_others(data.weights * target**power) / weight for power in (1, 2))
        total += np.maximum(target**2 - 2 * target * first + second, 0) / 2
    # Copied rows are no repeats: they would show a noise of zero.
    copied = (total == 0).sum() > 0.25 * np.isfinite(total).sum() and len(np.unique(data.y)) > 20
    return total * np.nan if copied else total


def references(data: Dataset, seed: int) -> Job[list[Reference]]:
    """Under time, only models that were trained on the past count."""
    if not data.schema.columns:
        return []
    trees: list[Family] = [Forest(40, 3)] if len(data) <= _FOREST_ROWS else []
    trees += [Boosting(200)] if len(data) >= _BOOSTING_ROWS else []
    tasks: dict[str, list[Task]] = {t.name: [HoldOut(t, k, seed) for k in range(5)] for t in trees}
    if data.time is None:
        tasks |= {"ridge": [Smooth(None, seed)], "kernel-ridge": [Smooth(h, seed) for h in (0, 1)]}
    else:
        tasks["ridge"] = [HoldOut(Ridge(alpha_per_row=1e-3), k, seed) for k in range(5)]
    results = iter((yield [task for some in tasks.values() for task in some]))
    found = []
    for name, some in tasks.items():
        noise, error = np.full((2, len(data)), np.nan)
        for result in (next(results) for _ in some):
            noise[result["rows"]], error[result["rows"]] = result["noise"], result["error"]
        found.append(Reference(name, noise, error))
    if data.time is None:
        found.append(Reference(REPEATS, repeated_inputs(data), np.full(len(data), np.nan)))
    return found
