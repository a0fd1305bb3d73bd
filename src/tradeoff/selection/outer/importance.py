"""Permutation importance: how much the held-out error rises when a column is shuffled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tradeoff.base.arrays import Arrays, Floats, Ints, Params
from tradeoff.base.errors import TradeoffError
from tradeoff.base.estimate import ERRORS_FOR_90, cap_weights, errors_for_90
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.folds import Folds, make_units
from tradeoff.data.splits.splitting import make_folds
from tradeoff.families.family import Family
from tradeoff.families.path import FitOptions
from tradeoff.runtime.jobs import batch
from tradeoff.runtime.run import Run
from tradeoff.selection.choosing.choice import Choice
from tradeoff.selection.outer.nested import Nested
from tradeoff.selection.outer.shuffling import Swaps, plan_swaps, rises_of_fit
from tradeoff.validation.resampling import Resampling

MOST_COLUMNS = 10_000  # the work grows as their square, and here takes minutes
_MOST_REFITS = 20  # with more folds, as in leave-one-out, further fits would be nearly the same


def measured_importance(data: Dataset, nested: Nested | None) -> pd.DataFrame | None:
    """From the outer folds, if there were any and they shuffled the columns."""
    if nested is None:
        return None
    shuffled = [outcome.shuffled for outcome in nested.outcomes if outcome.shuffled]
    if not shuffled:
        return None
    swaps, rises = zip(*shuffled, strict=True)
    return importance_table(data, nested.folds, swaps, rises)


@dataclass(frozen=True, eq=False)
class _RefitAndShuffle:
    family: Family
    candidate: Params
    options: FitOptions
    train: Ints
    swaps: Swaps

    def __call__(self, data: Dataset) -> Arrays:
        path = self.family.path(data.take(self.train), [self.candidate], self.options)
        return {"rises": rises_of_fit(path, path.fit(), data, self.swaps)}


def refitted_importance(
    resampling: Resampling, choice: Choice, nested: Nested | None, run: Run
) -> pd.DataFrame:
    """From new fits: of each outer fold's choice or, if there are none, of `choice`."""
    data = nested.tested.data if nested else resampling.whole
    folds = nested.folds if nested else resampling.folds
    if len(data.schema.given) > MOST_COLUMNS:
        raise TradeoffError(
            f"The importance of {len(data.schema.given):,} columns is past the limit of "
            f"{MOST_COLUMNS:,}. Leave some out, or read a linear model's coefficients."
        )
    if nested:
        chosen = [(outcome.family, outcome.candidate) for outcome in nested.outcomes]
        options = FitOptions(run.seed)
    else:
        if folds.criterion or (folds.trains is None and len(folds) > _MOST_REFITS):
            folds = make_folds(data, _MOST_REFITS, run.seed, lenient=True)
        chosen = [(choice.family, choice.candidate)] * len(folds)
        options = resampling.options
    swaps = plan_swaps(data, folds.tests, run.seed)
    used = [fold for fold, own in enumerate(swaps) if len(own.rows)]
    tasks = [_RefitAndShuffle(*chosen[k], options, folds.train(k), swaps[k]) for k in used]
    rises = [result["rises"] for result in run.perform(batch(tasks), data)]
    return importance_table(data, folds, [swaps[k] for k in used], rises)


def importance_table(
    data: Dataset, folds: Folds, swaps: Sequence[Swaps], rises: Sequence[Floats]
) -> pd.DataFrame:
    """The mean rise of each of the caller's columns with its 90% range, the largest first."""
    units, tested = make_units(data, folds).of_row, np.concatenate(folds.tests)
    # Swaps are drawn by the weights, so their plain mean lacks only the allowance for exposure.
    stacked = np.vstack(rises) * data.mean_loss(np.ones(len(tested)), tested)
    takers = units[np.concatenate([each.rows for each in swaps])]
    givers = units[np.concatenate([each.donors for each in swaps])]
    stacked[:, np.abs(stacked).mean(axis=0) <= data.rounding_floor()] = 0
    mean, half_width = stacked.mean(axis=0), _half_width(stacked, takers, givers)
    table = pd.DataFrame(
        {"importance": mean, "low": mean - half_width, "high": mean + half_width},
        index=pd.Index(data.schema.given, name="column"),
    )
    return table.sort_values("importance", ascending=False, kind="stable")


def _half_width(rises: Floats, takers: Ints, givers: Ints) -> Floats:
    """Half the 90% range of each column's mean, given the units of each swap's row and donor.

    An unusual unit moves the mean both when it takes cells and when it gives them, so its part in
    the variance has both sums. That counts each swap's own square twice, and once is taken off.
    """
    _, codes = np.unique(np.concatenate([takers, givers]), return_inverse=True)
    takers, givers = np.split(codes, 2)
    counts = np.bincount(takers).astype(float)
    if len(counts) < 2:  # one unit shows no spread, and is about as uncertain as it is large
        return ERRORS_FOR_90 * np.abs(rises.mean(axis=0))
    scales, widening = cap_weights(counts)
    shares = scales[takers] * scales[givers]
    shares /= shares.sum()
    gaps = shares[:, None] * (rises - shares @ rises)
    taken, given = np.zeros((2, len(counts), rises.shape[1]))
    np.add.at(taken, takers, gaps)
    np.add.at(given, givers, gaps)
    both = np.square(taken + given).sum(axis=0) - np.square(gaps).sum(axis=0)
    variance = np.maximum(both, np.square(taken).sum(axis=0)) * len(counts) / (len(counts) - 1)
    return np.asarray(errors_for_90(len(counts)) * widening * np.sqrt(variance))
