"""Which columns of later rows are no longer distributed as they were in training.

Each column has a few events, such as lying above a quantile or being a level. Each event's share is
tested by the likelihood ratio of two proportions, each at its effective sample size.
Bonferroni's correction then covers all events of all columns.
"""

import math

import numpy as np
import pandas as pd
from scipy.special import fdtrc, rel_entr

from tradeoff.base.arrays import Floats
from tradeoff.base.estimate import design_effect, effective_sample_size, welch_freedom
from tradeoff.data.checks.screening import sampled
from tradeoff.data.columns.column import Column
from tradeoff.model.checking.rows import LaterRows
from tradeoff.model.details import ModelDetails
from tradeoff.model.marginals import Marginal
from tradeoff.present.summaries.model_check import Shift
from tradeoff.present.text.common import cell_words

_LEVEL = 0.02
_LEAST_GAP = 0.05  # very many rows prove smaller ones, which are not worth an alarm
_FEWEST_CASES = 5  # a level with fewer in training, such as one subject, is not tested alone
_FAR = 10  # times its range in training; a column that rose with time does not get so far
_MOST_ROWS = 50_000  # they give any share to within half a point


def shifts(model: ModelDetails, later: LaterRows) -> list[Shift]:
    """One for each column, the clearest first."""
    some, marginals = sampled(len(later.data), _MOST_ROWS), model.extent.marginals
    data = later.data.take(some)
    weights, units = data.importance() / data.importance().sum(), later.units[some]
    outside = weights @ (model.outside(data.values) | model.new_blanks(data.values))
    columns, found = model.schema.columns, []
    for place, column in enumerate(columns):
        if marginals is None:
            found.append(Shift(column.name, float(outside[place])))
            continue
        effect = marginals.design_effects[place]
        trained = marginals.rows / effect
        names, before, events = _events(column, marginals[place], data.values[:, place], trained)
        is_time = column.kind == "date" or column.name == model.roles.time
        if column.kind != "category" and (is_time or model.extent.ahead[place]):
            names, before, events = names[:2], before[:2], events[:, :2]  # later rows lie above
            if not is_time:
                low, high = model.extent.lows[place], model.extent.highs[place]
                far = data.values[:, place] > high + _FAR * (high - low)
                names, before = [*names, "far above its range"], np.append(before, 0)
                events = np.column_stack([events, far])
        effect = later.effect(design_effect(events, weights, units, later.in_order), effect)
        rows, now = effective_sample_size(weights) / effect, weights @ events
        counts = marginals.units, len(np.unique(units))
        freedom = welch_freedom((1 / trained, 1 / rows), counts)
        statistics, gaps = _likelihood_ratio(before, trained, now, rows), np.abs(now - before)
        p = np.minimum(fdtrc(1, freedom, statistics) * len(names) * len(columns), 1)
        clear = (p < _LEVEL) & (gaps >= _LEAST_GAP)
        k = int(np.argmax(gaps * clear if clear.any() else gaps))
        figures = float(before[k]), float(now[k]), float(p[k])
        found.append(Shift(column.name, float(outside[place]), names[k], *figures, bool(clear[k])))
    return sorted(found, key=lambda each: (not each.shifted, -np.nan_to_num(each.gap, nan=-1)))


def _events(
    column: Column, marginal: Marginal, cells: Floats, trained: float
) -> tuple[list[str], Floats, Floats]:
    """Their words, their shares in training, and which of these cells have each."""
    category = column.kind == "category"
    before, events = marginal.expected(category), marginal.events(cells, category)
    if not category:
        values = [_written(column, point) for point in marginal.points[:-1]]
        names = [f"below {values[0]}", *(f"above {value}" for value in values)]
        if column.kind == "boolean":  # only one of the others can happen
            names = ["false", *["true"] * len(values)]
        return ["empty", *names], before, events
    common = before * trained >= _FEWEST_CASES
    names = [
        f"'{column.level_name(int(code))}'"
        for code in marginal.points[marginal.commonest()][common]
    ]
    # A level is rare if training had it at most once. A training row must not count itself.
    cases = np.round(marginal.shares * trained)
    rare = ~np.isin(cells, marginal.points[cases > 1])
    before = np.append(before[common], marginal.shares[cases <= 2].sum())
    return [*names, "rare or new"], before, np.column_stack([events[:, common], rare])


def _written(column: Column, value: float) -> str:
    [cell] = column.cells(np.array([value]))
    return cell_words(pd.Series([cell]).iloc[0])


def _likelihood_ratio(one: Floats, ones: float, other: Floats, others: float) -> Floats:
    """G, for shares of so many rows each."""
    one, other = one.clip(0, 1), other.clip(0, 1)
    pooled = np.clip((ones * one + others * other) / (ones + others), math.ulp(1), 1 - math.ulp(1))
    each = ((one, ones), (other, others))
    parts = [n * (rel_entr(share, pooled) + rel_entr(1 - share, 1 - pooled)) for share, n in each]
    return np.maximum(2 * np.sum(parts, axis=0), 0)
