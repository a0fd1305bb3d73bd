"""Under time: a stretch in which the forecasts keep missing on one side, as noise would not."""

import math
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Floats, Ints
from tradeoff.data.dataset import Dataset
from tradeoff.data.target import Target

_MOST_STEPS = 200  # more times are pooled into this many, as every stretch of them is tried
_SCAN_MARGIN = 1.5  # the best stretch of T steps of noise seldom passes √(2 ln T) by this
_ROUNDING = 1e-12  # this share of the squared misses keeps the score of a constant miss finite
# The least ratio of a stretch's total miss to its root sum of squares. Reaching it takes seven
# steps.
_LEAST_EVEN = 2.5


class Drift(NamedTuple):
    rows: Ints  # the tested rows of the stretch
    output: int  # the target or class whose forecasts miss


def time_steps(time: Floats, most: int) -> Ints:
    """Each row's step, from 0. More than `most` distinct times are pooled into even runs."""
    times, steps = np.unique(time, return_inverse=True)
    return np.asarray(steps * min(len(times), most) // len(times))


def find_drift(data: Dataset, rows: Ints, predictions: Floats) -> Drift | None:
    """The stretch of time in which these tested rows' errors lean most clearly to one side.

    One that lasts to the end goes first, since the next forecasts will share it.
    The `predictions` are of all rows of `data.y`.
    """
    loss, predictions = data.target.loss, predictions[rows]
    error = data.mean_loss(loss.of(data.y[rows], predictions), rows)
    if data.time is None or error <= data.rounding_floor():
        return None
    steps = time_steps(data.time[rows], _MOST_STEPS)
    weights = data.weights[rows, None]
    misses = weights * (data.y[rows] - predictions)
    # A run without a rare event looks steady. But counts and classes have a known least variance.
    least = weights * data.given_weights()[rows, None] * loss.variance(predictions)
    least *= loss.fixed_dispersion
    # Of two classes, the first one's misses only mirror the second's.
    outputs = range(len(data.target.classes) == 2, misses.shape[1])
    scans = (_scan(*(np.bincount(steps, each[:, k]) for each in (misses, least))) for k in outputs)
    scores = np.array(list(scans))
    needed = math.sqrt(2 * math.log(scores.shape[1] * len(outputs))) + _SCAN_MARGIN
    lasting = np.argwhere(np.abs(scores[..., -1].T) > needed)
    if len(lasting):  # the shortest of these says which way the latest forecasts lean
        start, output = lasting[-1]
        side = np.sign(scores[output, start, -1])
        start, stop = (side * scores[output, :, -1]).argmax(), scores.shape[2] - 1
    elif np.abs(scores).max() > needed:
        output, start, stop = np.unravel_index(np.abs(scores).argmax(), scores.shape)
    else:
        return None
    return Drift(rows[(steps >= start) & (steps < stop)], outputs[output])


def _scan(misses: Floats, least: Floats) -> Floats:
    """The total of every stretch of `misses` in standard errors, by its start and its stop.

    Their variance is measured by successive differences, which a shift of level leaves alone. It
    is that of the stretch, that of all steps, or the `least` that each has, whichever is largest.
    A total that a few steps make up scores 0.
    """

    def totals(values: Floats) -> Floats:
        running = np.append(0, values.cumsum())
        return np.triu(running - running[:, None])

    jumps = np.diff(misses, prepend=misses[0]) ** 2 / 2
    usual = np.full(len(misses), jumps.mean())
    sums, squares = totals(misses), totals(misses**2)
    within = totals(jumps) - np.append(jumps, 0)[:, None]  # without the jump into the stretch
    variances = np.max([within, totals(usual), totals(least), _ROUNDING * squares], axis=0)
    even = (squares > 0) & (sums**2 > _LEAST_EVEN**2 * squares)
    return np.divide(sums, np.sqrt(variances), out=np.zeros_like(sums), where=even)


def missed_quantity(target: Target, output: int) -> str:
    if target.classes:
        return f"the probability of '{target.classes[output]}'"
    return f"{'the logarithm of ' if target.scale.log else ''}'{target.names[output]}'"
