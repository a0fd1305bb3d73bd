"""The fits along a path of falling penalties, each of which starts from the one before."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Bools, Floats, Ints
from tradeoff.losses.loss import Loss
from tradeoff.solvers.glm.folds import SharedFolds
from tradeoff.solvers.glm.lasso import LassoSolver, shares_folds, working_set
from tradeoff.solvers.glm.newton import FINE, ROUGH, Newton
from tradeoff.solvers.glm.objective import Objective, objectives
from tradeoff.solvers.glm.ridge import ConeSolver, RidgeSolver


class PathFits(NamedTuple):
    """The fits to all rows, one for each penalty."""

    coefficients: Floats  # (columns, penalties, η); NaN where a fit did not converge
    edf: Floats  # the trace of the working smoother, over all the η of one target
    separated: Bools  # whether the targets were smoothed, to keep the fit finite
    missing: Ints  # how many free columns the rows do not determine
    folds: Floats  # the coefficients of each training set, along a first axis

    @classmethod
    def empty(cls, columns: int, penalties: int, predictors: int, folds: int) -> "PathFits":
        """Room for fits, which are NaN until they are put in."""
        return cls(
            np.full((columns, penalties, predictors), np.nan),
            np.full(penalties, np.nan),
            np.zeros(penalties, dtype=bool),
            np.zeros(penalties, dtype=int),
            np.full((folds, columns, penalties, predictors), np.nan),
        )

    def rotated(self, rotation: Floats) -> "PathFits":
        """As coefficients of Φ, if these are of Φ·`rotation`."""
        return self._replace(
            coefficients=np.tensordot(rotation, self.coefficients, 1),
            folds=np.tensordot(rotation, self.folds, (1, 1)).swapaxes(0, 1),
        )

    def put(self, places: Ints, part: "PathFits") -> None:
        """Overwrites the fits at these places."""
        self.coefficients[:, places], self.folds[:, :, places] = part.coefficients, part.folds
        self.edf[places], self.missing[places] = part.edf, part.missing
        self.separated[places] = part.separated


def scaled_penalties(diagonal: Floats, alphas: Floats) -> Floats:
    """(alphas, columns). A column that is free or left out stays so, whatever the alpha."""
    fixed = (diagonal == 0) | np.isinf(diagonal)
    return np.where(fixed, diagonal, alphas[:, None] * np.where(fixed, 1.0, diagonal))


def ridge_path(
    columns: Floats,
    y: Floats,
    weights: Floats,
    loss: Loss,
    penalties: Floats,
    *,
    normals: Floats | None = None,
    trains: Sequence[Ints] = (),
    tolerance: float = FINE,
) -> PathFits:
    """Minimises deviance + Σ penalty·w² for each row of `penalties`, (fits, columns).

    A penalty of 0 leaves a column free, and infinity leaves it out. With `normals`, the minimum is
    over normals·w ≥ 0. The rows of each of `trains` are fitted too, far more cheaply than by a call
    of their own.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        targets = objectives(columns, y, weights, loss)
        return _joined([_ridge(each, penalties, normals, trains, tolerance) for each in targets])


def _ridge(
    objective: Objective,
    penalties: Floats,
    normals: Floats | None,
    trains: Sequence[Ints],
    tolerance: float,
) -> PathFits:
    count, to_link = len(penalties), objective.to_link
    w = np.zeros((1 + len(trains), count, len(to_link), penalties.shape[1]))
    edf, separated, missing = np.zeros(count), np.zeros(count, bool), np.zeros(count, int)
    last = None
    for used, run in _runs(penalties):
        own = objective if used.all() else replace(objective, columns=objective.columns[:, used])
        whole = Newton(own, None if last is None else last[:, used])
        shared = SharedFolds(whole, trains if normals is None else (), penalties[run[-1], used])
        alone = [] if normals is None else [Newton(own.take(rows)) for rows in trains]
        for index in run:
            penalty = penalties[index, used]
            solver: RidgeSolver | ConeSolver
            if normals is None:
                found, ridge = whole.fit(partial(RidgeSolver, diagonal=penalty), tolerance)
                folds, solver = shared.fit(found, ridge), ridge
            else:
                cone = partial(ConeSolver, diagonal=penalty, normals=normals[:, used])
                found, solver = whole.fit(cone, tolerance)
                folds = np.reshape([each.fit(cone, ROUGH)[0] for each in alone], (-1, *found.shape))
            w[0, index][:, used], w[1:, index][..., used] = found, folds
            separated[index] = whole.separated
            missing[index] = (penalty == 0).sum() - whole.rank(penalty == 0)
            plain = normals is None and not penalty.any()
            edf[index] = found.size - len(found) * missing[index] if plain else solver.edf()
        last = w[0, run[-1]] if np.isfinite(w[0, run[-1]]).all() else None
    coefficients = w.transpose(0, 3, 1, 2) @ to_link
    return PathFits(coefficients[0], edf, separated, missing, coefficients[1:])


def _runs(penalties: Floats) -> Iterator[tuple[Bools, Ints]]:
    """The fits from stiff to flexible, in runs that use the same columns, if they use any."""
    used = np.isfinite(penalties)
    order = np.lexsort((-np.nan_to_num(penalties, posinf=0).sum(1), used.sum(1)))
    changes = (used[order[1:]] != used[order[:-1]]).any(axis=1)
    for run in np.split(order, 1 + np.flatnonzero(changes)):
        if used[run[0]].any():
            yield used[run[0]], run


def lasso_path(
    columns: Floats,
    y: Floats,
    weights: Floats,
    loss: Loss,
    scales: Floats,
    alphas: Floats,
    l1_ratio: float,
    trains: Sequence[Ints],
    tolerance: float,
) -> PathFits:
    """As glmnet does, minimises half the mean deviance plus the elastic net's penalty on scales·w.

    That is alpha·(l1_ratio·‖v‖₁ + (1 − l1_ratio)·‖v‖²/2). The first column is the constant, which
    is free. `alphas` are positive, in any order.
    """
    units, parts = np.append(1.0, scales), []
    for objective in objectives(columns / units, y, weights, loss, by_class=True):
        with np.errstate(over="ignore", invalid="ignore"):
            shared, apart = (trains, ()) if shares_folds(objective) else ((), trains)
            whole, *folds = _lasso(objective, alphas, l1_ratio, tolerance, shared)
            folds += [_lasso(objective.take(rows), alphas, l1_ratio, ROUGH)[0] for rows in apart]
        free = len(objective.contrasts)
        kept = np.minimum(np.count_nonzero(whole[1:], axis=2), free).sum(axis=0)
        parts.append(
            PathFits(
                whole / units[:, None, None],
                np.where(np.isnan(whole[0, :, 0]), np.nan, free + kept),
                np.full(len(alphas), objective.lacks_outcome()),
                np.zeros(len(alphas), dtype=int),
                np.reshape(folds, (len(folds), *whole.shape)) / units[:, None, None],
            )
        )
    return _joined(parts)


def _lasso(
    objective: Objective,
    alphas: Floats,
    l1_ratio: float,
    tolerance: float,
    trains: Sequence[Ints] = (),
) -> Floats:
    """(fits, columns, alphas, η): the fit to all rows, and then those to the `trains`."""
    newton, totals = Newton(objective, working_set=working_set), alphas * objective.weights.sum()
    solver = LassoSolver(newton.objective, l2=totals.min() * (1 - l1_ratio))
    shared = SharedFolds(newton, trains, solver.diagonal, rescaled=True)
    found = np.empty((1 + len(trains), len(alphas), len(objective.to_link), len(solver.free)))
    for index in np.argsort(-alphas):
        solver.l1, solver.l2 = totals[index] * l1_ratio, totals[index] * (1 - l1_ratio)
        found[0, index] = newton.fit(solver.on, tolerance)[0]
        found[1:, index] = shared.fit(found[0, index], solver)
    return found.transpose(0, 3, 1, 2)


def _joined(targets: list[PathFits]) -> PathFits:
    """The separate fits of several targets as one."""
    coefficients, edf, separated, missing, folds = zip(*targets, strict=True)
    return PathFits(
        np.concatenate(coefficients, axis=-1),
        np.mean(edf, axis=0),
        np.any(separated, axis=0),
        missing[0],
        np.concatenate(folds, axis=-1),
    )
