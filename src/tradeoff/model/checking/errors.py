"""Whether the error on later rows grew past the promise, or leans to one side.

Each test compares two estimates, and so counts the uncertainty of both.
"""

import math
from dataclasses import replace

import numpy as np

from tradeoff.base.arrays import Ints
from tradeoff.base.estimate import (
    ERRORS_FOR_90,
    NORMAL_95,
    Estimate,
    design_effect,
    mapped,
    welch_freedom,
)
from tradeoff.data.logs import take_logs
from tradeoff.data.splits.folds import Units, all_rows
from tradeoff.model.checking.rows import LaterRows
from tradeoff.model.details import ModelDetails
from tradeoff.present.summaries.error import Metrics
from tradeoff.present.summaries.model_check import Growth, Lean
from tradeoff.scoring.drift import find_drift, missed_quantity
from tradeoff.scoring.promise import ErrorSize, Promise, error_sizes
from tradeoff.scoring.tested import Tested

# With the shifts' 2%, these keep false alarms of any kind under one in ten.
# The two for growth are one-sided. The stronger test gets more: the cube root's for numbers, whose
# tails may be heavy, and the mean's for classes, where the few large losses are the rare class.
_STRONGER_LEVEL, _WEAKER_LEVEL = 0.04, 0.005
_LEAN_LEVEL = 0.005
_STRETCHES = 5  # the clearest stretch of time counts as the best of so many separate tries
# Very many rows prove changes that are not worth an alarm.
_LEAST_GROWTH = 1.05  # of the error as it is quoted
_LEAST_LEAN = 0.1  # of the root mean square miss, which then makes 1% of the squared error


def tested_rows(model: ModelDetails, later: LaterRows) -> Tested:
    """A weighting rule keeps the scale that it had in training, wherever these rows lie."""
    data, predictions, promise = later.data, later.predictions, model.promise
    assert predictions is not None
    if not (promise and promise.precision):
        tested = Tested.of(data, all_rows(data), predictions)
        return tested.part(tested.rows, later.units)
    weights = 1 / promise.precision.variances(data.values, predictions[:, 0])
    data = replace(data, weights=weights, target=data.target.rescaled(rule="its own"))
    units = Units(later.units, promise.mean_weight * np.bincount(later.units))
    return replace(Tested.of(data, all_rows(data), predictions), units=units)


def growth(promise: Promise, later: LaterRows, tested: Tested, metrics: Metrics) -> Growth:
    """Welch's test of the logarithm of each ratio, new over promised."""
    from scipy.special import stdtr, stdtrit

    loss, floor = tested.data.target.loss, max(tested.data.rounding_floor(), np.finfo(float).tiny)

    def compared(old: ErrorSize, new: ErrorSize, least: float) -> tuple[Estimate, float]:
        effect = later.effect(new.design_effect, old.design_effect) / new.design_effect
        shared_training = ERRORS_FOR_90 / NORMAL_95
        variances = (shared_training * old.relative_error) ** 2, effect * new.relative_error**2
        freedom, error = welch_freedom(variances, (old.units, new.units)), math.sqrt(sum(variances))
        change = math.log(max(new.value, least)) - math.log(max(old.value, least))
        reach = float(stdtrit(freedom, 0.95)) * error
        p = float(stdtr(freedom, -change / error)) if error else float(change <= 0)
        with np.errstate(over="ignore"):
            return Estimate(*np.exp([change, change - reach, change + reach]).tolist()), p

    target, (mean_before, *roots_before) = tested.data.target, promise.sizes
    mean_now, *roots_now = error_sizes(tested, later.in_order)
    mean, p_mean = compared(mean_before, mean_now, floor)
    roots = [
        compared(*pair, math.cbrt(floor)) for pair in zip(roots_before, roots_now, strict=True)
    ]
    worst = int(np.argmin([p for _, p in roots]))
    quoted = mapped(mean, loss.reported)
    typical = mapped(roots[worst][0], lambda root: loss.reported(root * root * root))
    levels = _WEAKER_LEVEL, _STRONGER_LEVEL
    for_mean, for_roots = levels[::-1] if target.classes else levels
    fell = quoted.high < 1 and len(roots) == 1  # of several targets, the largest makes the mean
    by_quoted = p_mean < for_mean and quoted.value > _LEAST_GROWTH
    by_typical = roots[worst][1] * len(roots) < for_roots and typical.value > _LEAST_GROWTH
    by_ranking = _ranks_worse(promise.metrics.get("auc"), metrics.get("auc"))
    name = target.names[worst] if len(roots) > 1 else ""
    return Growth(quoted, typical, by_quoted, by_typical and not fell, by_ranking, name)


def _ranks_worse(before: Estimate | None, now: Estimate | None) -> bool:
    """Whether the two AUCs' ranges do not meet."""
    if before is None or now is None:
        return False
    return now.high < before.low and 1 - now.value > _LEAST_GROWTH * (1 - before.value)


def lean(model: ModelDetails, later: LaterRows, tested: Tested) -> Lean | None:
    """The clearest mean miss, over all rows or, under time, over a stretch of them.

    A model's level is itself an estimate, as uncertain as the mean miss of as many rows as it had.
    """
    from scipy.special import stdtrit

    data, predictions = tested.data, later.predictions
    assert predictions is not None
    if model.target.scale.log and not data.target.scale.log and (data.y > 0).all():
        data, predictions = take_logs(data, [], True), np.log(predictions)  # they are medians
    if data.mean_loss(data.target.loss.of(data.y, predictions)) <= data.rounding_floor():
        return None
    misses, weights = data.exposed(data.y - predictions), data.given_weights()
    # A run without a rare event looks steady. But counts and classes have a known least variance.
    least = data.target.loss.fixed_dispersion * data.target.loss.variance(data.exposed(predictions))
    shares, units = weights / weights.sum(), later.units
    variances = np.square(shares) @ np.square(misses - shares @ misses)
    variances = np.maximum(variances, np.square(shares) @ least)
    effect = design_effect(misses, weights, units, later.in_order)
    variances *= later.effect(effect, _miss_design_effect(model))
    outputs = np.arange(len(data.target.classes) == 2, misses.shape[1])  # two mirror each other
    freedom = max(len(np.unique(units)) - 1, 1)
    smallest = _LEAST_LEAN * np.sqrt(np.average(np.square(misses), axis=0, weights=weights))

    def found(rows: Ints, output: int, tries: int) -> Lean | None:
        miss = float(np.average(misses[rows, output], weights=weights[rows]))
        variance = variances[output] * len(data) * (1 / len(rows) + 1 / model.rows)
        needed = stdtrit(freedom, 1 - _LEAN_LEVEL / 2 / len(outputs) / tries)
        if abs(miss) <= max(needed * math.sqrt(variance), smallest[output]):
            return None
        times = later.timeline.values[rows] if later.timeline and len(rows) < len(data) else None
        stretch = None if times is None else (float(times.min()), float(times.max()))
        lasts = data.time is None or data.time[rows].max() == data.time.max()
        return Lean(missed_quantity(data.target, output), miss, stretch, bool(lasts))

    drift = find_drift(data, tested.rows, predictions)
    if drift and (stretch := found(drift.rows, drift.output, _STRETCHES)):
        return stretch
    scores = np.abs(shares @ misses) / np.sqrt(np.maximum(variances, np.finfo(float).tiny))
    return found(tested.rows, int(outputs[scores[outputs].argmax()]), 1)


def _miss_design_effect(model: ModelDetails) -> float:
    """In training. Where no rows were held out, the worst case: a unit's rows all miss alike."""
    if model.promise:
        return model.promise.miss_design_effect
    marginals = model.extent.marginals
    return marginals.rows / marginals.units if marginals else 1.0


def coverage(
    model: ModelDetails, later: LaterRows, tested: Tested, level: float
) -> Estimate | None:
    """The share of the targets within their intervals; None if the model has none."""
    if not model.predictive:
        return None
    data, own = later.data, model.target.scale
    assert later.predictions is not None
    rates = later.predictions if own.log == data.target.scale.log else np.log(later.predictions)
    low, high = own.from_fit(model.bounds(data.values, rates, level, data.exposure))
    y = data.target.scale.from_fit(tested.y)
    inside = np.isclose(y.clip(low, high), y, rtol=1e-12, atol=0)  # y was divided by any exposure
    return tested.share(inside.mean(axis=1))
