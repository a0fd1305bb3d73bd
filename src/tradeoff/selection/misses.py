"""How far the held-out predictions missed: most of them, and the worst."""

import numpy as np
import pandas as pd

from tradeoff.data.columns.frames import as_frame
from tradeoff.data.logs import in_own_units
from tradeoff.present.summaries.report import Misses, WorstRows
from tradeoff.selection.details import SelectionDetails

WORST_ROWS = 10  # about as many as a person will look up
_MOST = 0.9  # the share of predictions that the usual miss covers, as in every other range


def misses(details: SelectionDetails) -> Misses | None:
    """None for classes, for several targets, and without outer folds."""
    if not details.nested or details.data.y.shape[1] > 1:
        return None
    tested = details.nested.tested
    sizes = np.abs(tested.y - tested.predictions)[:, 0]
    weights = details.data.importance()[tested.rows]
    most = np.quantile(sizes, _MOST, weights=weights, method="inverted_cdf")
    return Misses(float(most), tested.mean(np.abs(tested.y - tested.means)[:, 0]))


def worst_rows(details: SelectionDetails) -> WorstRows | None:
    """None without outer folds, or if no row is wrong.

    A heavy weight makes no row worse, unless a rule gave it for being precise.
    """
    data, nested, held_out = details.data, details.nested, details.out_of_fold()
    if nested is None or held_out is None or nested.error.estimate.value <= data.rounding_floor():
        return None
    tested = nested.tested
    losses = tested.losses
    weighted = tested.weights * losses
    tests = np.bincount(tested.rows, minlength=len(data))
    means = np.bincount(
        tested.rows, weighted if data.target.scale.rule else losses, len(data)
    ) / np.maximum(tests, 1)
    if data.target.classes:  # a row that got its own class is not wrong, however unsure
        means[data.target.decide(held_out[data.positions]) == data.y.argmax(axis=1)] = 0
    worst = np.argsort(-means, kind="stable")[:WORST_ROWS]
    worst = worst[means[worst] > 0]
    if not len(worst):
        return None
    rows = data.take(worst)
    return WorstRows(
        positions=details.in_table(rows.positions),
        cells=as_frame(rows.as_given(), "X").set_axis(list(data.schema.given), axis=1),
        indexed=isinstance(data.source, pd.DataFrame) and not details.sampled,
        observed=rows.exposed(in_own_units(rows).y),
        predicted=data.target.scale.from_fit(held_out[rows.positions]),
        decided=data.target.decide(held_out[rows.positions]) if data.target.classes else None,
        share=float(weighted[np.isin(tested.rows, worst)].sum() / weighted.sum()),
    )
