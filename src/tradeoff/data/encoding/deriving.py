"""The columns of the matrix that are learned with the target: calendar terms and level effects."""

from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Floats
from tradeoff.data.encoding.adjusting import WorkingResponse, adjusted
from tradeoff.data.encoding.calendar import DatedRows, read_clock, shown_terms
from tradeoff.data.encoding.encoder import Encoder
from tradeoff.data.encoding.level_effects import (
    CrossFitParts,
    LevelEffects,
    cross_fitted,
    shown_effects,
    without_levels,
)
from tradeoff.losses.loss import Loss
from tradeoff.runtime.seeds import stream

# The test for calendar patterns reads at most these, since every fold repeats it.
_TESTED_ROWS, _TESTED_COLUMNS = 10_000, 100

Adjusted = dict[tuple[int, int], WorkingResponse]


class TrainingRows(NamedTuple):
    values: Floats
    y: Floats
    weights: Floats
    loss: Loss


def with_calendar_terms(encoder: Encoder, rows: TrainingRows) -> Encoder:
    """The encoder, with the terms of each date that the target shows."""
    for source, column in enumerate(encoder.schema.columns):
        if column.kind != "date":
            continue
        tested = np.flatnonzero(~np.isnan(rows.values[:, source]))
        if len(tested) > _TESTED_ROWS:
            tested = np.sort(stream(0, "calendar").choice(tested, _TESTED_ROWS, replace=False))
        values, y, weights = rows.values[tested], rows.y[tested], rows.weights[tested]
        others = np.flatnonzero(encoder.sources != source)[:_TESTED_COLUMNS]
        days = values[:, source]
        terms = shown_terms(column, DatedRows(days, y, weights, encoder.encode(values)[:, others]))
        clock = read_clock(column, days)
        for term in terms:
            encoder = encoder.adding(source, term, np.average(term.of(clock), weights=weights))
    return encoder


def with_level_effects(
    encoder: Encoder, rows: TrainingRows, targets: Adjusted, parts: CrossFitParts
) -> Encoder:
    """The encoder, with the effects of rare levels that other rows can tell something about."""
    for (source, target), working in targets.items():
        own = encoder.schema.columns[source], rows.values[:, source], *working
        effects = shown_effects(target, *own)
        if effects and cross_fitted(effects, *own, parts).any():  # all 0 if levels are the groups
            encoder = encoder.adding(source, effects, 0.0)
    return encoder


def cross_fit(
    matrix: Floats, encoder: Encoder, rows: TrainingRows, targets: Adjusted, parts: CrossFitParts
) -> None:
    """Replace the level effects in the training rows' matrix, which hold their own targets."""
    for index, term in encoder.derived_by_index.items():
        if isinstance(term, LevelEffects):
            source = encoder.sources[index]
            column, codes = encoder.schema.columns[source], rows.values[:, source]
            working = targets[source, term.target]
            matrix[:, index] = cross_fitted(term, column, codes, *working, parts)


def adjusted_targets(encoder: Encoder, rows: TrainingRows) -> Adjusted:
    """By each column with rare levels and each target: what the other columns leave of it."""
    pooled = [source for source, column in enumerate(encoder.schema.columns) if column.pooled]
    levels = {k: np.unique(rows.values[:, k], return_inverse=True)[1] for k in pooled}
    plain = ~np.isin(encoder.sources, pooled)
    others = encoder.encode(rows.values)[:, plain], encoder.continuous[plain]
    found = {}
    for source, own in levels.items():
        crossed = [codes for other, codes in levels.items() if other != source]
        for target, y in enumerate(rows.y.T):
            working = adjusted(y, rows.weights, rows.loss, own, *others)
            found[source, target] = without_levels(working, own, crossed)
    return found
