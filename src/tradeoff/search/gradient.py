"""A coarse sweep, then L-BFGS-B in the logarithms of the hyperparameters."""

import contextlib
import itertools
from collections.abc import Callable

import numpy as np

from tradeoff.base.types import Floats, Params
from tradeoff.search.space import Space, point_at

GRADIENT_BUDGET = 100

Objective = Callable[[Params], tuple[float, Params]]  # the loss, and its slope by each logarithm


def coarse_sweep(space: Space, budget: int) -> list[Params]:
    """The loss has local minima, so the start matters. Features' own values move as one here."""
    kinds = list(dict.fromkeys(name.partition("[")[0] for name in space if space[name].varies))
    steps = max(1, int(min(12, budget // 4) ** (1 / max(len(kinds), 1))))
    points = []
    for shares in itertools.product((np.arange(steps) + 0.5) / steps, repeat=len(kinds)):
        by_kind = dict(zip(kinds, shares, strict=True))
        points.append(point_at(space, {n: by_kind.get(n.partition("[")[0], 0) for n in space}))
    return points


def continuous(space: Space) -> list[str]:
    return [n for n, d in space.items() if d.varies and d.interval and not d.interval.integer]


class _SpentError(Exception):
    pass


def descend(objective: Objective, space: Space, start: Params, budget: int) -> list[Params]:
    """The points visited after `start`, at most `budget` of them."""
    from scipy.optimize import minimize

    names = continuous(space)
    ends = np.array([(space[name].grid[0], space[name].grid[-1]) for name in names])
    ends[:, 0] = np.where(ends[:, 0] > 0, ends[:, 0], 1e-12 * ends[:, 1])
    visited: list[Params] = []
    first: list[float] = []

    def loss_and_slopes(logs: Floats) -> tuple[float, Floats]:
        if len(visited) >= budget:
            raise _SpentError
        values = np.clip(np.exp(logs), ends[:, 0], ends[:, 1])
        point = start | dict(zip(names, values.tolist(), strict=True))
        loss, slopes = objective(point)
        visited.extend([point] if first else [])
        first.append(loss)
        # In percent of the first loss, whatever the target's units.
        scale = 100 / first[0] if first[0] > 0 else 0.0
        return loss * scale, np.array([slopes[name] for name in names]) * scale

    origin = np.log(np.clip([start[name] for name in names], ends[:, 0], ends[:, 1]))
    options = {"ftol": 1e-8, "gtol": 1e-6}
    with contextlib.suppress(_SpentError):
        minimize(
            loss_and_slopes, origin, (), "L-BFGS-B", True, bounds=np.log(ends), options=options
        )
    return visited
