"""Fits to wholes, halves and quarters of each training fold, compared on its held-out rows.

Disjoint parts are independent training sets, which bootstrap samples are not.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tradeoff.base.errors import TradeoffError, counted
from tradeoff.base.types import Arrays, Floats, Ints, Params
from tradeoff.data.dataset import Dataset
from tradeoff.families.family import Family
from tradeoff.families.path import Setting, losses
from tradeoff.runtime.jobs import Job
from tradeoff.runtime.seeds import stream
from tradeoff.validation.scores import runs_of
from tradeoff.validation.splits import make_folds, units_of

FEWEST = {"row": 12, "group": 6, "distinct time": 12}
_WILD = 1e140  # an error whose square would overflow
_ENOUGH_ROWS = 100_000  # held out in a repeat; more rows need fewer of the folds


class Split(NamedTuple):
    repeat: int
    train: Ints
    test: Ints


class Refits(NamedTuple):
    """Each of the `columns` is (rows, candidates), averaged over the repeats; NaN if not measured.

    `whole`, `half` and `quarter` are losses. `halves`, `quarters`, `swapped` and `repeats` are half
    the squared differences between two fits.
    """

    columns: Arrays
    by_split: Floats  # the mean of `halves` in each split, (splits, candidates)
    trained: float  # a training fold's share of the data
    swap: float  # the share of a half that was swapped
    fits: int
    failure: str


def make_splits(data: Dataset, seed: int) -> tuple[list[Split], float]:
    """Ten folds, twice; or one run of forward splits. Also a training fold's share."""
    units, unit = units_of(data)
    if units < FEWEST[unit] or len(data) < FEWEST["row"]:
        raise TradeoffError(
            f"A diagnosis fits quarters of the data, so it needs at least {FEWEST[unit]} {unit}s"
            f"{'' if unit == 'row' else ' and 12 rows'}; there are {counted(units, unit)}."
        )
    count = min(10, units // 2) if data.time is None else 5
    used = max(2, math.ceil(count * _ENOUGH_ROWS / len(data) / 2))
    splits = []
    for repeat in range(2 if data.time is None else 1):
        folds = make_folds(data, count, seed, f"diagnosis {repeat}")
        kept = range(len(folds))[: used if data.time is None else None]
        splits += [Split(repeat, folds.train(k), folds.tests[k]) for k in kept]
    return splits, 1 - 1 / count if data.time is None else 1.0


def _parts(data: Dataset, train: Ints, rng: np.random.Generator) -> tuple[list[Ints], float]:
    """The whole, two halves, the first half with a tenth swapped, and two quarters."""
    together = data.groups if data.groups is not None else data.time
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
class Refit:
    """The six fits of one split. Each has its own seed, since a learner's dice are variance too."""

    family: Family
    candidates: list[Params]
    split: Split
    number: int
    seed: int

    def __call__(self, data: Dataset) -> Arrays:
        rng = stream(self.seed, "parts", self.number)
        parts, swap = _parts(data, self.split.train, rng)
        test, causes = data.take(self.split.test), list[str]()
        fitted = np.empty((len(parts), len(test), len(self.candidates), data.y.shape[1]))
        with np.errstate(over="ignore", invalid="ignore"):
            for out, rows in zip(fitted, parts, strict=True):
                setting = Setting(int(rng.integers(2**31)))
                for run in runs_of(self.family, self.candidates):
                    chosen = [self.candidates[index] for index in run]
                    path = self.family.path(data.take(rows), chosen, setting)
                    out[:, run] = path.predict(path.fit(), test)
                    causes += path.failures.values()
            errors = [losses(each - test.y[:, None]) for each in fitted]
            return {
                "predictions": fitted[0],
                "whole": errors[0],
                "half": (errors[1] + errors[2]) / 2,
                "quarter": (errors[4] + errors[5]) / 2,
                "halves": losses(fitted[1] - fitted[2]) / 2,
                "swapped": losses(fitted[1] - fitted[3]) / 2,
                "quarters": losses(fitted[4] - fitted[5]) / 2,
                "swap": np.array(swap),
                "causes": np.array(causes, dtype=str),
            }


def refit(data: Dataset, family: Family, candidates: list[Params], seed: int) -> Job[Refits]:
    splits, trained = make_splits(data, seed)
    results = yield [Refit(family, candidates, split, k, seed) for k, split in enumerate(splits)]
    pairs = list(zip(splits, results, strict=True))
    tests = np.bincount(np.concatenate([split.test for split in splits]), minlength=len(data))
    columns = {}
    for name in ("whole", "half", "quarter", "halves", "swapped", "quarters"):
        total = np.zeros((len(data), len(candidates)))
        for split, result in pairs:
            total[split.test] += result[name]
        columns[name] = total / np.where(tests, tests, np.nan)[:, None]
    wholes = np.full((2, len(data), len(candidates), data.y.shape[1]), np.nan)
    for split, result in pairs:
        wholes[split.repeat, split.test] = result["predictions"]
    columns["repeats"] = losses(wholes[0] - wholes[1]) / 2
    for name, values in columns.items():  # one failed fit spoils a candidate's whole measure
        measured = tests > (name == "repeats")
        values[:, ~(values[measured] < _WILD).all(axis=0)] = np.nan

    by_split = [np.average(r["halves"], axis=0, weights=data.weights[s.test]) for s, r in pairs]
    swap = float(np.mean([result["swap"] for result in results]))
    failure = next((str(cause) for result in results for cause in result["causes"]), "")
    return Refits(columns, np.array(by_split), trained, swap, 6 * len(splits), failure)
