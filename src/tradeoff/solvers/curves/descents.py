"""Many small least-squares problems at once, by Levenberg-Marquardt in the unit box.

SciPy solves one problem a call, and for a few parameters and a few dozen rows nearly all of its
time goes to the calls themselves. Here every step is taken for all the problems together, which
makes the default comparison of an assay about four times as fast.
"""

from collections.abc import Callable

import numpy as np

from tradeoff.base.arrays import Floats, Ints

_STEPS = 100
_DIFFERENCE = 1e-8
_TOLERANCE = 1e-10  # the relative gain at which a descent ends
_FIRST_RADIUS = 0.02  # the longest first step, so that a descent stays in its start's basin
# Multiples of the last damping that succeeded. All are tried at once.
_DAMPINGS = np.array([1e-4, 1e-2, 0.2, 1, 30])
_LEAST_DAMPING = 1e-10  # both limits are shares of the trace of JᵀJ
_MOST_DAMPING = 1e4
# A descent gives up if, at its last step's gain, it needs more steps to catch its best rival.
_MOST_STEPS_BEHIND = 1_000


def descend(residuals: Callable[[Ints, Floats], Floats], starts: Floats, rivals: Ints) -> Floats:
    """The ends of descents from the `starts` (problems, variables), which stay from 0 to 1.

    `residuals(problems, points)` takes points (some problems, trials, variables) and gives finite
    (some problems, trials, rows). Of problems with the same number in `rivals`, only the lowest
    matters, so the others may stop early.
    """
    count, size = starts.shape
    ends, lowest = starts.copy(), np.full(rivals.max() + 1, np.inf)
    unit = np.eye(size)
    nudges = np.vstack([np.zeros(size), _DIFFERENCE * unit])
    active, damping, radius = np.arange(count), np.full(count, 1e-3), np.full(count, _FIRST_RADIUS)
    for _ in range(_STEPS):
        points = ends[active]
        near = residuals(active, points[:, None] + nudges)
        here = near[:, 0]
        slopes = (near[:, 1:] - near[:, :1]) / _DIFFERENCE
        downhill = -np.vecdot(slopes, here[:, None])
        free = np.where(downhill > 0, points < 1, points > 0)
        slopes *= free[:, :, None]
        gram = slopes @ slopes.swapaxes(1, 2)
        trace = gram.trace(axis1=1, axis2=2)[:, None] + np.finfo(float).tiny
        dampings = damping[:, None] * _DAMPINGS
        systems = (gram / trace[:, None])[:, None] + dampings[:, :, None, None] * unit
        steps = np.linalg.solve(systems, (downhill * free / trace)[:, None, :, None])[..., 0]
        lengths = abs(steps).max(axis=2)
        steps *= (radius[:, None] / np.maximum(lengths, radius[:, None]))[:, :, None]
        trials = (points[:, None] + steps).clip(0, 1)
        there = residuals(active, trials)
        before, after = np.vecdot(here, here), np.vecdot(there, there)

        best = np.arange(len(active)), after.argmin(axis=1)
        gain = before - after[best]
        better = gain > 0
        ends[active[better]] = trials[best][better]
        squares = np.where(better, after[best], before)
        np.minimum.at(lowest, rivals[active], squares)
        damping = np.where(better, dampings[best], dampings[:, -1] * _DAMPINGS[-1] ** 2)
        radius = np.maximum(_FIRST_RADIUS, 2 * np.minimum(lengths[best], radius))
        enough = np.maximum(
            _TOLERANCE * before, (squares - lowest[rivals[active]]) / _MOST_STEPS_BEHIND
        )
        more = np.where(better, gain > enough, damping < _MOST_DAMPING)
        active, damping, radius = active[more], damping[more].clip(_LEAST_DAMPING), radius[more]
        if not len(active):
            break
    return ends
