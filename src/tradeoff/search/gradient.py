"""A coarse sweep, then L-BFGS-B in the logarithms of the hyperparameters."""

import contextlib
import itertools
from collections.abc import Callable

import numpy as np

from tradeoff.base.arrays import Floats, Params
from tradeoff.search.space import Space, point_at

GRADIENT_BUDGET = 100  # evaluations, unless the user gives a budget
_MOST_SWEEP_POINTS = 12
# A low end of 0 has no logarithm, so it is replaced by this multiple of the high end.
_NEAR_ZERO = 1e-12

Objective = Callable[[Params], tuple[float, Params]]  # the loss, and its slope by each logarithm


def coarse_sweep(space: Space, budget: int) -> list[Params]:
    """A small grid of starting points, since the loss has local minima.

    It takes at most a quarter of the budget. A hyperparameter with a value for each feature counts
    as one axis, along which all those values move together.
    """
    axis_of = {name: dimension.per_feature_of or name for name, dimension in space.items()}
    axes = list(dict.fromkeys(axis_of[name] for name in space if space[name].varies))
    most_points = min(_MOST_SWEEP_POINTS, budget // 4)
    steps = max(1, int(most_points ** (1 / max(len(axes), 1))))
    points = []
    for shares in itertools.product((np.arange(steps) + 0.5) / steps, repeat=len(axes)):
        by_axis = dict(zip(axes, shares, strict=True))
        points.append(point_at(space, {n: by_axis.get(axis_of[n], 0) for n in space}))
    return points


def continuous(space: Space) -> list[str]:
    """The hyperparameters that range over real numbers, which a descent can move."""
    return [n for n, d in space.items() if d.varies and d.interval and not d.interval.integer]


class _BudgetSpentError(Exception):
    """Stops the optimiser, which checks its own limit on evaluations only between steps."""


def descend(objective: Objective, space: Space, start: Params, budget: int) -> list[Params]:
    """The points visited after `start`, at most `budget` of them."""
    from scipy.optimize import minimize

    names = continuous(space)
    ends = np.array([(space[name].grid[0], space[name].grid[-1]) for name in names])
    ends[:, 0] = np.where(ends[:, 0] > 0, ends[:, 0], _NEAR_ZERO * ends[:, 1])
    visited: list[Params] = []
    losses: list[float] = []

    def loss_and_slopes(logs: Floats) -> tuple[float, Floats]:
        if len(visited) >= budget:
            raise _BudgetSpentError
        values = np.clip(np.exp(logs), ends[:, 0], ends[:, 1])
        point = start | dict(zip(names, values.tolist(), strict=True))
        loss, slopes = objective(point)
        if losses:  # the first evaluation is of `start`
            visited.append(point)
        losses.append(loss)
        # In percent of the first loss, whatever the target's units.
        scale = 100 / losses[0] if losses[0] > 0 else 0.0
        return loss * scale, np.array([slopes[name] for name in names]) * scale

    origin = np.log(np.clip([start[name] for name in names], ends[:, 0], ends[:, 1]))
    options = {"ftol": 1e-8, "gtol": 1e-6}
    with contextlib.suppress(_BudgetSpentError):
        minimize(
            loss_and_slopes,
            origin,
            method="L-BFGS-B",
            jac=True,
            bounds=np.log(ends),
            options=options,
        )
    return visited
