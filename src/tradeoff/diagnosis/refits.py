"""Fits to wholes, halves and quarters of each training fold, compared on its held-out rows.

Disjoint parts are independent training sets, which bootstrap samples are not.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from tradeoff.base.arrays import Arrays, Floats, Ints, Params
from tradeoff.base.errors import TradeoffError, counted
from tradeoff.data.dataset import Dataset
from tradeoff.data.splits.splitting import make_folds, units_of
from tradeoff.families.blend import Blend
from tradeoff.families.family import Family
from tradeoff.families.path import FitOptions
from tradeoff.families.predicting import fit_and_predict
from tradeoff.losses.loss import Deviance, Loss
from tradeoff.losses.squared import SQUARED
from tradeoff.runtime.jobs import Job
from tradeoff.runtime.seeds import stream
from tradeoff.validation.enough import folds_needed

FEWEST = {"row": 12, "distinct row": 12, "group": 6, "distinct time": 12}
_MOST_ERROR = 1e140  # the square of a larger one could overflow
_ENOUGH_HELD_OUT = 100_000  # the held-out rows over all repeats; a large table needs fewer folds
# For a costly family, this effective sample size is enough. It gives the risk to about 4%.
_ENOUGH_IF_COSTLY = 4_000
_WIDE = 200  # with more columns, each fit costs so much that a precision of 7% must do
# The effective sample size for that. It also does where a selection has measured the risk.
_ENOUGH_IF_ROUGH = 1_200
_FOLDS = 10
_REPEATS = 2
_LARGER_FOLDS = 5  # where a tenth is too few rows, five folds hold out enough in half the fits
# From this many rows a blend has the larger folds too, since each of its fits is several. So has
# the default's choice, whose own five folds then serve as the second repeat.
LARGER_FOLD_ROWS = 800
_FORWARD_SPLITS = 5  # under time, where splits are not random and so are not repeated
_FITS_PER_SPLIT = 6  # one for each of `training_sets`


class Split(NamedTuple):
    repeat: int
    train: Ints
    test: Ints


class Refits(NamedTuple):
    """Each of the `columns` is (rows, candidates), averaged over the repeats; NaN if not measured.

    `whole`, `half` and `quarter` are the losses of fits to that much of a training fold. The rest
    are the `disagreement` of two fits: to disjoint `halves`, to disjoint `quarters`,
    to a half before and after some rows are `swapped`, and to the wholes of the two `repeats`.
    `direct` is half the divergence of one half from the other, which equals `halves` under squared
    error. Under another loss the two part ways when the fits lie far apart.
    """

    columns: Arrays
    by_split: Floats  # the mean of `halves` in each split, (splits, candidates)
    trained: float  # a training fold's share of the data
    swap: float  # the share of a half that was swapped
    fits: int
    failure: str  # the cause of the first failed fit, or empty
    wholes: Floats  # held-out predictions, (repeats, rows, candidates, targets); NaN if not made
    mean_of_halves: Floats  # the same for the mean of the two fits to halves, in the repeats run
    splits: list[Split]


def disagreement(loss: Loss, first: Floats, second: Floats) -> Floats:
    """A learner's variance at each row, from two independent fits. The last axis is summed over.

    Their mean divergence from their own central prediction falls short of the variance by exactly
    the variance of that central prediction. That is half of one fit's, hence the factor of 2:
    exactly for squared error, and to second order in the fits' scatter for the other losses.
    """
    if loss == SQUARED:  # the same number, without the rounding of a mean
        return SQUARED.of(first, second) / 2
    assert isinstance(loss, Deviance)
    central = loss.central(np.stack([first, second]))
    return np.maximum(loss.of(central, first) + loss.of(central, second), 0)


def make_splits(
    data: Dataset, seed: int, family: Family | None = None, once: bool = False
) -> tuple[list[Split], float]:
    """Ten folds, twice; or one run of forward splits. Also a training fold's share.

    A large table runs only the first folds of each repeat, and fewer still for a `family` whose
    fits are costly. With `once`, there is one repeat of five folds.
    """
    units, unit = units_of(data)
    if units < FEWEST[unit] or len(data) < FEWEST["row"]:
        raise TradeoffError(
            f"A diagnosis fits quarters of the data, so it needs at least {FEWEST[unit]} {unit}s"
            f"{'' if unit.endswith('row') else ' and 12 rows'}; there are {counted(units, unit)}."
        )
    if data.time is not None:
        folds = make_folds(data, _FORWARD_SPLITS, seed, "diagnosis 0")
        return [Split(0, folds.train(k), folds.tests[k]) for k in range(len(folds))], 1.0
    count = min(_FOLDS, units // 2)
    costly = family is not None and not family.readable
    fewest = LARGER_FOLD_ROWS if isinstance(family, Blend) else _ENOUGH_IF_COSTLY
    if once or (costly and fewest <= len(data) < _ENOUGH_IF_COSTLY * _FOLDS / _REPEATS):
        count = min(count, _LARGER_FOLDS)
    used = max(2, math.ceil(count * _ENOUGH_HELD_OUT / len(data) / _REPEATS))
    if once:
        used = folds_needed(data, count, _ENOUGH_IF_ROUGH)
    elif costly:
        enough = _ENOUGH_IF_ROUGH if len(data.schema.columns) > _WIDE else _ENOUGH_IF_COSTLY
        used = min(used, folds_needed(data, count, enough // _REPEATS))
    splits = []
    for repeat in range(1 if once else _REPEATS):
        folds = make_folds(data, count, seed, f"diagnosis {repeat}")
        splits += [Split(repeat, folds.train(k), folds.tests[k]) for k in range(len(folds))[:used]]
    return splits, 1 - 1 / count


def training_sets(data: Dataset, train: Ints, rng: np.random.Generator) -> tuple[list[Ints], float]:
    """Rows of the whole, two halves, the first half with a tenth swapped, and two quarters.

    Also returns the share that was swapped. Rows of one group or time stay together, as do copies.
    """
    together = data.clusters if data.clusters is not None else data.time
    codes = (
        np.arange(len(train))
        if together is None
        else np.unique(together[train], return_inverse=True)[1]
    )
    count = int(codes.max()) + 1
    if count < 4:
        raise TradeoffError("A training fold has too few groups or times to be cut in quarters.")
    place = rng.permutation(count)[codes]
    half, quarter = count // 2, count // 4
    swap = max(1, round(half / 10))
    spans = [(0, half), (half, 2 * half), (swap, half + swap), (0, quarter), (half, half + quarter)]
    return [train, *(train[(place >= a) & (place < b)] for a, b in spans)], swap / half


@dataclass(frozen=True, eq=False)
class FitSubsets:
    """The six fits of one split. Each has its own seed, as a learner's randomness is variance."""

    family: Family
    candidates: list[Params]
    split: Split
    number: int
    seed: int

    def __call__(self, data: Dataset) -> Arrays:
        rng = stream(self.seed, "parts", self.number)
        parts, swap = training_sets(data, self.split.train, rng)
        test, causes = data.take(self.split.test), list[str]()
        fitted = []
        for rows in parts:
            options = FitOptions(int(rng.integers(2**31)))
            fit = fit_and_predict(self.family, self.candidates, data.take(rows), test, options)
            fitted.append(fit.values)
            causes += fit.failures.values()
        with np.errstate(over="ignore", invalid="ignore"):
            whole, half_a, half_b, swapped, quarter_a, quarter_b = fitted
            loss = partial(data.target.loss.by_candidate, test.y)
            between, divergence = partial(disagreement, data.target.loss), data.target.loss.of
            return {
                "predictions": whole,
                "mean_of_halves": (half_a + half_b) / 2,
                "whole": loss(whole),
                "half": (loss(half_a) + loss(half_b)) / 2,
                "quarter": (loss(quarter_a) + loss(quarter_b)) / 2,
                "halves": between(half_a, half_b),
                "direct": (divergence(half_a, half_b) + divergence(half_b, half_a)) / 4,
                "swapped": between(half_a, swapped),
                "quarters": between(quarter_a, quarter_b),
                "swap": np.array(swap),
                "causes": np.array(causes, dtype=str),
            }


def refit(
    data: Dataset, family: Family, candidates: list[Params], seed: int, known: Floats | None = None
) -> Job[Refits]:
    """Run a `FitSubsets` for each split, and average its measures by held-out row.

    `known` predictions of a lone candidate, from five other folds, spare the second repeat. They
    are (rows, targets), with NaN for a row that was not held out.
    """
    splits, trained = make_splits(data, seed, family, once=known is not None)
    results = yield [
        FitSubsets(family, candidates, split, k, seed) for k, split in enumerate(splits)
    ]
    pairs = list(zip(splits, results, strict=True))
    times_tested = np.bincount(
        np.concatenate([split.test for split in splits]), minlength=len(data)
    )
    columns = {}
    for name in ("whole", "half", "quarter", "halves", "direct", "swapped", "quarters"):
        total = np.zeros((len(data), len(candidates)))
        for split, result in pairs:
            total[split.test] += result[name]
        columns[name] = total / np.where(times_tested > 0, times_tested, np.nan)[:, None]
    wholes = np.full((_REPEATS, len(data), len(candidates), data.y.shape[1]), np.nan)
    averaged = wholes[: 1 + splits[-1].repeat].copy()
    tested_twice = times_tested >= _REPEATS
    if known is not None:
        wholes[1, :, 0], tested_twice = known, (times_tested > 0) & np.isfinite(known[:, 0])
    for split, result in pairs:
        wholes[split.repeat, split.test] = result["predictions"]
        averaged[split.repeat, split.test] = result["mean_of_halves"]
    with np.errstate(over="ignore", invalid="ignore"):
        columns["repeats"] = disagreement(data.target.loss, wholes[0], wholes[1])
    for name, values in columns.items():  # one failed fit spoils a candidate's whole measure
        measured = tested_twice if name == "repeats" else times_tested > 0
        values[:, ~(values[measured] < _MOST_ERROR).all(axis=0)] = np.nan

    by_split = [np.average(r["halves"], axis=0, weights=data.weights[s.test]) for s, r in pairs]
    swap = float(np.mean([result["swap"] for result in results]))
    failure = next((str(cause) for result in results for cause in result["causes"]), "")
    fits = _FITS_PER_SPLIT * len(splits)
    return Refits(
        columns, np.array(by_split), trained, swap, fits, failure, wholes, averaged, splits
    )
