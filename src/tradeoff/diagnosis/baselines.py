"""Under time: the model against naive forecasts, and its error against the horizon.

A step is one distinct time. Every forecast of a split starts from the same training period, so
its errors go together, and the ranges count splits.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Floats, Ints
from tradeoff.base.estimate import Estimate, ratio
from tradeoff.base.findings import Finding
from tradeoff.base.words import number
from tradeoff.data.dataset import Dataset
from tradeoff.diagnosis.out_of_fold import OutOfFold
from tradeoff.diagnosis.refits import Split
from tradeoff.diagnosis.season import period_of
from tradeoff.losses.loss import ABSENT_ROWS
from tradeoff.present.summaries.diagnosis import Horizon

_ABOUT_AS_GOOD = 0.8  # a ratio from here up is no real lead, unless its range is all below 1
# A column with fewer rows a level, on average, is nearer to a row's label.
_FEWEST_ROWS_A_SERIES = 4


@dataclass(frozen=True)
class Baseline:
    name: Literal["last value", "seasonal"]
    period: int | None  # in steps
    per: str | None  # "group", or the column whose levels each have a series of their own
    error: float  # its mean loss
    ratio: Estimate  # the model's mean loss over that


@dataclass(frozen=True)
class OverTime:
    baselines: list[Baseline]
    horizon: Horizon | None  # None if the splits are single steps


class _Series(NamedTuple):
    name: str | None
    codes: Ints  # each row's series


def over_time(held_out: OutOfFold) -> OverTime | None:
    """On the splits that tested the model. None without time."""
    data, splits = held_out.data, held_out.splits
    if data.time is None:
        return None
    steps = np.unique(data.time, return_inverse=True)[1]
    weights = np.array([data.given_weights()[split.test].sum() for split in splits])
    floor = data.rounding_floor() * weights  # so that two exact forecasts tie
    pairs = zip(splits, held_out.losses_by_split, strict=True)
    own = np.array([data.weights[split.test] @ losses for split, losses in pairs])
    baselines = []
    for series in _series(data, steps):
        season = _season(data, steps, series, _past(steps, series, splits[0]))
        for period in [None] if season is None else [None, season]:
            totals = np.array([_total_loss(data, steps, series, period, each) for each in splits])
            baselines.append(
                Baseline(
                    "last value" if period is None else "seasonal",
                    period,
                    series.name,
                    float(totals.sum() / weights.sum()),
                    ratio(np.maximum(own, floor), np.maximum(totals, floor), weights),
                )
            )
    return OverTime(baselines, _horizon(held_out, steps))


def _series(data: Dataset, steps: Ints) -> list[_Series]:
    """The ways to take the rows as series: all as one, by group, or by a column that marks them."""
    whole = _Series(None, np.zeros(len(data), dtype=int))
    if data.groups is not None:
        return [whole, _Series("group", data.groups)]
    if steps.max() + 1 < len(data):
        for column, cells in zip(data.schema.columns, data.values.T, strict=True):
            if column.kind != "category":
                continue
            codes = pd.factorize(cells)[0]
            once_a_time = pd.Index(codes * len(data) + steps).is_unique
            if once_a_time and (codes.max() + 1) * _FEWEST_ROWS_A_SERIES <= len(data):
                return [_Series(column.name, codes)]
    return [whole]


def _past(steps: Ints, series: _Series, split: Split) -> Ints:
    """The rows that a baseline may read. A tested group's own are not among the model's."""
    if series.name is None:
        return split.train
    return np.flatnonzero(steps < steps[split.test].min())


def _means(data: Dataset, rows: Ints, keys: Ints, values: Floats) -> Floats:
    """The weighted mean of `values`, (rows, outputs), by key from 0; NaN for an absent key."""
    weights = data.weights[rows]
    totals = np.bincount(keys, weights)
    sums = np.column_stack([np.bincount(keys, weights * each) for each in values.T])
    return sums / np.where(totals > 0, totals, np.nan)[:, None]


def _season(data: Dataset, steps: Ints, series: _Series, rows: Ints) -> int | None:
    """The period that these rows show, once each series has lost its own level."""
    y, codes = data.y[rows], series.codes[rows]
    by_step = _means(data, rows, steps[rows], y - _means(data, rows, codes, y)[codes])
    return period_of(pd.DataFrame(by_step).ffill().dropna().to_numpy())


def _total_loss(
    data: Dataset, steps: Ints, series: _Series, period: int | None, split: Split
) -> float:
    """The weighted loss of one baseline on one split.

    A row with no past in its season gets its series' last value, and failing that the last of all.
    """
    past, test = _past(steps, series, split), split.test
    keyings = [np.zeros_like(steps), series.codes]
    if period is not None:
        keyings.append(series.codes * period + steps % period)
    forecasts = np.zeros_like(data.y[test])
    for keys in keyings:
        codes, known = pd.factorize(keys[past])
        last = steps[past] == pd.Series(steps[past]).groupby(codes).transform("max").to_numpy()
        means = _means(data, past[last], codes[last], data.y[past[last]])
        means = _possible(data, past, means, np.bincount(codes[last]))
        places = pd.Index(known).get_indexer(pd.Index(keys[test]))
        forecasts[places >= 0] = means[places[places >= 0]]
    return float(data.weights[test] @ data.target.loss.of(data.y[test], forecasts))


def _possible(data: Dataset, past: Ints, means: Floats, counts: Ints) -> Floats:
    """Means of `counts` rows each, without the zeros that a loss with a link would rule out."""
    if not data.target.linked:
        return means
    y = data.y[past]
    usual = data.target.loss.best_constant(y, data.weights[past])
    if data.target.classes:
        return (counts[:, None] * means + ABSENT_ROWS * usual) / (counts[:, None] + ABSENT_ROWS)
    least = np.min(y, axis=0, where=y > 0, initial=np.inf)
    return np.where(means > 0, means, np.minimum(usual, ABSENT_ROWS * least))


def _horizon(held_out: OutOfFold, steps: Ints) -> Horizon | None:
    data, totals, furthest = held_out.data, [], 0
    for split, own in zip(held_out.splits, held_out.losses_by_split, strict=True):
        losses = np.maximum(own, data.rounding_floor())
        ahead = steps[split.test] - steps[split.train].max()
        far = ahead > (ahead.min() + ahead.max()) / 2
        furthest = max(furthest, int(ahead.max()))
        if far.any():
            means = [data.mean_loss(losses[half], split.test[half]) for half in (far, ~far)]
            totals.append(data.given_weights()[split.test].sum() * np.array([*means, 1]))
    if len(totals) < 2:
        return None
    far_totals, near_totals, split_weights = np.transpose(totals)
    growth = ratio(far_totals, near_totals, split_weights)
    span = data.furthest_ahead((split.train, split.test) for split in held_out.splits)
    return Horizon(furthest, growth, growth.low > 1, span)


def repeated(data: Dataset, baseline: Baseline) -> str:
    """What a naive forecast repeats, such as "the last season of 12 months of each city"."""
    what = "the last value"
    if baseline.period and data.timeline and data.time is not None:
        what = f"the last season of {data.timeline.at(np.unique(data.time)).span(baseline.period)}"
    return what if baseline.per is None else f"{what} of each {baseline.per}"


def baseline_findings(data: Dataset, found: OverTime | None) -> list[Finding]:
    """One for the best baseline, if the model has no real lead over it."""
    if found is None:
        return []
    best = min(found.baselines, key=lambda baseline: baseline.error)
    if best.ratio.high < 1 or best.ratio.value < _ABOUT_AS_GOOD:
        return []
    if best.ratio.low > 1:
        how = "better than"
    else:
        how = "as well as, or better than," if best.ratio.value >= 1 else "about as well as"
    message = (
        f"Repeating {repeated(data, best)} forecasts {how} the model: "
        f"its mean loss is {number(best.error)}. Use it, or give the model such earlier values as "
        "features."
    )
    if data.groups is not None and best.per is not None:
        message += (
            " It needs a group's own past, which the model was not shown. To forecast groups "
            "that you already know, give time without groups."
        )
    return [Finding("baseline-as-good", message)]
